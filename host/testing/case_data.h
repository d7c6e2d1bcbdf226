// The tensors of a system test. As with a job's fills, every host makes the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "host/testing/cases.h"

namespace aicsim::host::test_runner {

using Bytes = std::vector<std::byte>;

// From its `value`, or else drawn from the stream of that name. Throws InputError.
Bytes make_input(const CaseTensor& tensor, const std::filesystem::path& folder, uint64_t seed,
                 std::string_view stream);

// Floats round to nearest, and truncate and saturate into integers.
Bytes cast_to_bytes(const kernels::WideTensor& values, DType dtype);

}  // namespace aicsim::host::test_runner
