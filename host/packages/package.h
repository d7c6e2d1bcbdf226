// Public header: see "What stays compatible" in docs/architecture.md.
//
// What a C++ package is built against. Each of its libraries has this once:
//
//   AICSIM_PACKAGE(package) { package.add(make_my_operator()); }
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "host/import/plugin.h"
#include "kernels/dsl/functions.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/operator.h"

namespace aicsim {

struct Package {
  std::vector<kernels::Operator> operators;

  void add(kernels::Operator op) { operators.push_back(std::move(op)); }
};

// For references that compute every type in float64. Integers truncate and saturate.
std::vector<double> reals_of(const kernels::WideTensor& tensor);
kernels::WideTensor wide_tensor(DType dtype, std::vector<double> values);

// A library that was built with other numbers is rebuilt from its package's sources.
struct PackageInterface {
  uint64_t version;  // raised whenever a library must be built again
  uint64_t layout;   // differs by itself for most such changes, and for another standard library
};

constexpr PackageInterface package_interface() {
  uint64_t layout = 0;
  for (const size_t bytes :
       {sizeof(std::string), sizeof(Package), sizeof(kernels::Operator), sizeof(kernels::InputSpec),
        sizeof(kernels::OutputSpec), sizeof(kernels::AttrSpec), sizeof(kernels::OpCall),
        sizeof(kernels::Algorithm), sizeof(kernels::TensorDesc), sizeof(kernels::Knob),
        sizeof(kernels::Compiled), sizeof(kernels::CompiledLaunch), sizeof(kernels::Workspace),
        sizeof(kernels::dsl::Node), sizeof(configs::Chip), sizeof(configs::CoreKind),
        sizeof(isa::Statement), sizeof(host::importer::Mapping), sizeof(host::importer::Node)}) {
    layout = layout * 1000003 + bytes;
  }
  return {.version = 2, .layout = layout};
}

}  // namespace aicsim

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a parameter
#define AICSIM_PACKAGE(package)                                                                \
  extern "C"                                                                                   \
      [[gnu::visibility("default")]] const aicsim::PackageInterface aicsim_package_interface = \
          aicsim::package_interface();                                                         \
  extern "C" [[gnu::visibility("default")]] void aicsim_declare_package(aicsim::Package& package)
// NOLINTEND(bugprone-macro-parentheses)
