// Turns preprocessed Ascend C into C++ that calls api/launch.h, leaving every line where it was.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/ascendc/compiler/tokens.h"

namespace aicsim::host::ascend_c {

// A source that tests __DAV_C220_VEC__ or __DAV_C220_CUBE__ is compiled once with each.
enum class Pass : uint8_t { Only, Vector, Cube };

struct DialectOptions {
  Pass pass = Pass::Only;
  bool auto_sync = true;
  bool has_workspace = false;  // HAVE_WORKSPACE: it is the last parameter
  bool has_tiling = false;     // HAVE_TILING: but for this one
  bool is_cube_only = false;   // ASCENDC_CUBE_ONLY
  bool drops_launchers = false;
  std::string tiling_struct;  // unless the source registers one
};

struct DefinedKernel {
  std::string name;
  std::string scope;  // "::a::"
  bool is_template = false;
  std::vector<bool> takes_type;  // for each template parameter
};

struct Translation {
  std::string text;
  Pass pass = Pass::Only;
  std::vector<DefinedKernel> kernels;
  std::string tiling_struct;  // empty if the source neither registers nor reads one
  bool has_device_code = false;
};

// The -D flags that carry the dialect's words through the preprocessor.
std::vector<std::string> marker_flags();

// Throws InputError for a launch or a kernel's type that cannot be read.
Translation translate(Tokens& tokens, const DialectOptions& options);

// The abi::Entry that follows each kernel which is not a template, and its function's type.
std::string entry_symbol(std::string_view kernel, Pass pass);
std::string entry_type(const DefinedKernel& kernel);

}  // namespace aicsim::host::ascend_c
