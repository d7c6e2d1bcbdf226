// A compiled kernel with the values that it is called with, from which a launch is made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "configs/chip.h"
#include "host/ascendc/api/launch.h"

namespace aicsim::host::ascend_c {

// The part of a workspace that comes before the user's.
inline constexpr int64_t kSystemWorkspaceBytes = int64_t{16} << 20;

using Bytes = std::vector<std::byte>;
using Number = std::variant<int64_t, double>;

Bytes bytes_at(const void* value, size_t count);
// As the compiler spells it.
std::string name_of(const abi::Type& type);
// The element type that it is, if any. A half is a class, and known by its name.
std::optional<DType> dtype_of(const abi::Type& type);
// As a C++ conversion would. Empty if the type is not a number's.
std::optional<Bytes> encode(const abi::Type& type, Number number);
// As ACLRT_LAUNCH_KERNEL passes a value, with a pointer for a struct. Empty if it cannot.
std::optional<Bytes> convert(const abi::Type& from, const void* value, const abi::Type& to);

struct KernelCall {
  abi::Entry entry{};
  std::vector<Bytes> values;  // one for each parameter, and then the functor if there is one
  // For each argument of the launch, the parameter that is its pointer. A negative one is only for
  // `prepare`.
  std::vector<int> pointers;
  std::function<void(std::span<void* const>)> prepare;  // as each block starts
  const abi::Entry* cube_entry = nullptr;               // in place of the site's
  abi::Cores default_cores = abi::Cores::Unstated;
  uint64_t tiling_key = 0;
  std::optional<int> workspace;  // in place of the site's

  // Fills `values` with zeros.
  static KernelCall of(const abi::Entry& entry);

  // These throw InputError.
  const abi::Site& site() const;
  // That of the source, or "argument 3".
  std::string parameter_name(size_t index) const;
  std::shared_ptr<const isa::Kernel> make_kernel(const configs::Chip& chip) const;
};

}  // namespace aicsim::host::ascend_c
