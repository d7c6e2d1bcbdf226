// Calls that an operator's information allows, for the tests that aicsim writes.
#pragma once

#include <string>
#include <vector>

#include "host/packages/op_info.h"

namespace aicsim::host::packages {

struct ExampleTensor {
  std::string dtype;
  std::string format;
  kernels::Shape shape;  // suits the format
};

// A variadic tensor has this many members.
inline constexpr int kExampleMembers = 2;

ExampleTensor example_tensor(const TensorInfo& tensor, size_t column);
// Its default, or else a plain value of its type.
kernels::AttrValue example_value(const kernels::AttrSpec& attr);

enum class Syntax : uint8_t { Json, Python, Ini, Cpp };
std::string spell_value(const kernels::AttrValue& value, Syntax syntax);

// The text of a case file, with a case for each column. In a skeleton an attribute that has no
// default is null. Otherwise the cases are for a new project, whose tensors all have one shape.
std::string example_cases(const std::vector<OpInfo>& infos, bool is_skeleton);

}  // namespace aicsim::host::packages
