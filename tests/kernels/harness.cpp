#include "tests/kernels/harness.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "isa/element.h"
#include "sim/device.h"
#include "tests/kernels/order_oracle.h"

namespace aicsim::kernels::testing {

const configs::Chip& default_chip() {
  static const configs::Chip kChip = configs::load_chip("ascend910b1");
  return kChip;
}

double round_to(DType dtype, double value) {
  return isa::decode_element(dtype, isa::encode_element(dtype, value));
}

Cycle execute(const Compiled& compiled, const Arrays& inputs, Arrays& outputs,
              const configs::Chip& chip) {
  sim::Device device(chip);
  std::map<std::string, uint64_t> addresses;
  // Junk shows up a byte that is read before it is written, or never written.
  const auto allocate = [&](const std::string& name, int64_t size) {
    addresses[name] = device.allocate(static_cast<uint64_t>(size), name);
    const std::span<std::byte> bytes = device.bytes_to_write(addresses[name]);
    std::fill(bytes.begin(), bytes.end(), std::byte{0x7E});
    return bytes.data();
  };
  for (const auto& [name, array] : inputs) {
    const auto size = static_cast<size_t>(bytes_of(array.dtype));
    std::byte* at = allocate(name, TensorDesc{array.dtype, array.shape}.bytes());
    for (const double value : array.values) {
      const uint64_t bits = isa::encode_element(array.dtype, value);
      std::memcpy(std::exchange(at, at + size), &bits, size);
    }
  }
  for (const auto& [name, array] : outputs)
    allocate(name, TensorDesc{array.dtype, array.shape}.bytes());
  for (const Workspace& workspace : compiled.workspaces) allocate(workspace.name, workspace.bytes);

  Cycle cycles = 0;
  for (const CompiledLaunch& planned : compiled.launches) {
    const auto kernel = isa::interpret(planned.program, planned.partner);
    sim::Launch launch{.kernel = kernel.get(), .blocks = planned.blocks};
    for (const std::string& name : planned.arguments)
      launch.arguments.push_back(addresses.at(name));
    const sim::LaunchResult result = device.run(launch);
    for (const traces::Finding& finding : result.findings) ADD_FAILURE() << finding.message;
    if (result.completed) {
      EXPECT_EQ(find_ordering_fault(planned.program, planned.blocks, launch.arguments,
                                    {.stores_once = !planned.partner}),
                "");
    }
    cycles += result.cycles;
  }

  for (auto& [name, array] : outputs) {
    const auto size = static_cast<size_t>(bytes_of(array.dtype));
    const std::span<const std::byte> bytes = device.bytes_to_read(addresses[name]);
    array.values.clear();
    for (size_t at = 0; at < bytes.size(); at += size) {
      uint64_t bits = 0;
      std::memcpy(&bits, &bytes[at], size);
      array.values.push_back(isa::decode_element(array.dtype, bits));
    }
  }
  return cycles;
}

Array Dice::array(DType dtype, const Shape& shape, double low, double high) {
  Array result{dtype, shape};
  for (int64_t i = 0; i < element_count(shape); ++i) {
    const double unit = static_cast<double>(bits() >> 11) * 0x1p-53;
    const double value = low + (high - low) * unit;
    result.values.push_back(dtype == DType::Bool ? static_cast<double>(unit < 0.5)
                                                 : round_to(dtype, value));
  }
  return result;
}

Checker vector_checker(const std::string& op) {
  return Checker(op).set_program_check(
      [](const isa::Program& program, uint32_t blocks, size_t arguments) {
        std::vector<uint64_t> addresses;
        while (addresses.size() < arguments) addresses.push_back((addresses.size() + 1) << 40);
        return find_ordering_fault(program, blocks, addresses);
      });
}

Tiling Dice::tiling(const configs::Chip& chip) {
  Tiling result;
  if (!one_in(3)) {
    result["cores"] =
        std::min<int64_t>(pick<int64_t>({1, 1, 2, 3, 5, 7, 24, 48}), chip.vector_cores().count);
  }
  if (!one_in(3)) result["buffers"] = between(1, 4);
  if (!one_in(3)) result["tile"] = pick<int64_t>({40, 64, 100, 256, 500, 1000});
  if (one_in(3)) result["outer_tile"] = pick<int64_t>({1, 2, 5, 16, 40, 100});
  if (one_in(2)) result["expand"] = between(0, 1);
  if (!one_in(3)) result["pack"] = between(1, 2);
  return result;
}

Tiling Dice::window_tiling(const configs::Chip& chip) {
  Tiling result;
  if (one_in(2)) result["cores"] = std::min<int64_t>(between(1, 7), chip.vector_cores().count);
  if (one_in(2)) result["buffers"] = between(1, 3);
  if (one_in(3)) result["tile_images"] = between(1, 3);
  if (one_in(3)) result["tile_channels"] = pick<int64_t>({8, 16, 32});
  if (one_in(2)) result["tile_rows"] = between(1, 4);
  if (one_in(3)) result["tile_columns"] = pick<int64_t>({1, 3, 8, 16, 17});
  if (one_in(3)) result["pack"] = 1;
  return result;
}

DType Dice::float_type(const configs::Chip& chip) {
  const auto dtype = pick<DType>({DType::Float32, DType::Float32, DType::Float16, DType::BFloat16});
  const bool is_lacking = dtype == DType::BFloat16 && !chip.vector_cores().runs("vconv_bf162f32");
  return is_lacking ? DType::Float16 : dtype;
}

uint64_t seeds_to_try(uint64_t usual) {
#ifdef AICSIM_SANITIZED
  usual = (usual + 7) / 8;  // each takes many times as long
#endif
  const char* const more = std::getenv("AICSIM_SEEDS");
  return more != nullptr ? std::stoull(more) : usual;
}

}  // namespace aicsim::kernels::testing
