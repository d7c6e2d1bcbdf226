// What a project's host code declares.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "host/ascendc/api/op_def.h"
#include "host/ascendc/api/tiling_data.h"
#include "host/ascendc/compiler/toolchain.h"
#include "kernels/ops/operator.h"

namespace aicsim::host::ascend_c {

// A class of BEGIN_TILING_DATA_DEF as the plain struct that a kernel sees.
struct TilingStruct {
  std::string owner;  // "Add", or "Add_2" for one tiling key
  std::string name;
  // With those of the structs in it, each after what it needs.
  std::vector<std::pair<std::string, std::string>> definitions;
};

struct ProjectOperator {
  ::ops::OpDef definition;
  Place place;
  std::filesystem::path folder;
  std::vector<TilingStruct> tiling_structs;  // the whole project's

  const std::string& name() const { return definition.op_name; }
  const gert::OpImplRegisterV2& functions() const { return definition.op_core.functions; }
};

struct Project {
  std::vector<std::shared_ptr<const ProjectOperator>> declared;
  std::vector<kernels::Operator> operators;  // in the same order
  std::vector<std::filesystem::path> files;  // its host code, and all under op_kernel/
};

// It lasts until the process ends. Throws InputError.
const Project& load_project(const std::filesystem::path& folder);

// For a project's own headers.
Words include_flags(const std::filesystem::path& folder);
// "add_custom" for AddCustom.
std::string file_name_of(const std::string& operator_name);

}  // namespace aicsim::host::ascend_c
