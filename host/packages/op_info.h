// An operator's information file: the .ini of a project, or the ops-info JSON that is made from it.
// Whatever finds fault here throws InputError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "configs/yaml.h"
#include "kernels/ops/operator.h"

namespace aicsim::host::packages {

enum class Presence : uint8_t { Required, Optional, Dynamic };

// Types and formats keep the file's spelling, since it may list some that aicsim lacks.
struct TensorInfo {
  std::string name;
  Presence presence = Presence::Required;
  std::vector<std::string> dtypes;   // one for each column, or none if any will do
  std::vector<std::string> formats;  // likewise
};

struct OpInfo {
  std::string type;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<kernels::AttrSpec> attrs;
  size_t columns = 1;    // each is one combination of types and formats that is accepted
  std::string module;    // of the implementation, without .py
  std::string function;  // in it
  Place place;
};

// Both kinds of file as the JSON has it: {Type: {group: {key: text}}}. The groups and keys that
// aicsim reads get the vendor's letter case.
configs::YamlNode load_info_tree(const std::filesystem::path& file);
// Takes one operator's entry in that tree.
OpInfo read_op_info(const configs::YamlNode& entry);
// The items of a setting such as "float16, float". None if it is null.
std::vector<std::string> comma_list(const configs::YamlNode* node);
std::string info_json(const configs::YamlNode& tree);

// The spellings of an attribute's type.
std::string_view info_attr_type(kernels::AttrType type);  // "listInt"
std::string_view case_attr_type(kernels::AttrType type);  // "list_int"
// Takes either.
kernels::AttrType read_attr_type(const configs::YamlNode& node);
// A list may also be text: "[1, 1]", "{1, 1}" or "1,1".
kernels::AttrValue read_attr_default(const kernels::AttrSpec& spec, const configs::YamlNode& node);

// "Conv2DTik" gives "conv2d_tik".
std::string snake_case(std::string_view type);
bool is_identifier(std::string_view text);

}  // namespace aicsim::host::packages
