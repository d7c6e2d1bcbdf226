#include "cores/cube_costs.h"

#include <algorithm>
#include <bit>

namespace aicsim::cores {
namespace {

using memory::to_fine;
using memory::whole_cycles;

// A fill goes as fast as the widest path into its buffer.
configs::PathDescription fill_path(const configs::CoreKind& kind, Space space) {
  configs::PathDescription widest{.bytes_per_cycle = kBlockBytes};
  for (size_t index = 0; index < kSpaceCount; ++index) {
    const auto from = static_cast<Space>(index);
    const double width = kind.bandwidth(from, space);
    if (width < widest.bytes_per_cycle) continue;
    widest = kind.path(from, space);
    widest.bytes_per_cycle = width;
  }
  return widest;
}

Cycle window_cycles(const configs::Img2colDescription& costs, const isa::Work& work) {
  const uint64_t fractals = work.bytes / kFractalBytes;
  const Cycle most = fractals * costs.most_cycles;
  const uint32_t stride = work.window_stride;
  if (!std::has_single_bit(stride) || stride > static_cast<uint32_t>(costs.widest_stride)) {
    return most;
  }
  return std::min(
      most, fractals * (stride - 1) * costs.stride_cycles + work.window_rows * costs.row_cycles);
}

}  // namespace

WorkCost matrix_cost(const configs::CoreKind& kind, const isa::Instruction& instruction,
                     const isa::Work& work) {
  const configs::CubeDescription& cube = kind.cube;
  const DType dtype = instruction.opcode->dtype;
  const bool is_hf32 = dtype == DType::Float32 && cube.hf32_step_cycles > 0 &&
                       (instruction.control.ctrl & isa::kCtrlHf32) != 0;
  const double step_cycles = is_hf32 ? cube.hf32_step_cycles : cube.step_cycles.at(dtype);
  const uint64_t steps = uint64_t{work.m} * work.k * work.n;
  return {cube.instruction_cycles + whole_cycles(steps * to_fine(step_cycles)), cube.latency};
}

WorkCost move_cost(const configs::CoreKind& kind, const isa::Footprint& footprint) {
  const isa::Work& work = footprint.work;
  const configs::PathDescription path =
      work.from == work.to ? fill_path(kind, work.to) : kind.path(work.from, work.to);
  // Results leave L0C no faster for being narrowed on the way.
  const uint64_t bytes = work.from == Space::L0C ? bytes_in(footprint.accesses[1]) : work.bytes;
  Cycle cycles = path.instruction_cycles + whole_cycles(bytes * to_fine(1 / path.bytes_per_cycle) +
                                                        work.bursts * to_fine(path.burst_cycles));
  if (work.window_stride != 0) cycles += window_cycles(kind.cube.img2col, work);
  return {cycles, path.latency};
}

memory::DmaEngine::Path transfer_path(const configs::CoreKind& kind, const isa::Opcode& opcode,
                                      const isa::Footprint& footprint) {
  const isa::Access& to = footprint.accesses[0];
  const isa::Access& from = footprint.accesses[1];
  const bool converts = to.space == Space::L1 && opcode.family.ends_with("nd2nz");
  const configs::PathDescription& path = converts ? kind.nd_to_nz : kind.path(from.space, to.space);
  if (path.bytes_per_cycle == 0) return {};
  // Their width is in bytes of the buffer: those of L0C, and a conversion's whole blocks.
  const isa::Access& global = from.space == Space::GM ? from : to;
  uint64_t carried = from.space == Space::L0C ? bytes_in(from) : bytes_in(global);
  if (converts) {
    carried +=
        (kBlockBytes - global.run_bytes % kBlockBytes) % kBlockBytes * global.runs * global.repeats;
  }
  const double widening = static_cast<double>(carried) / static_cast<double>(bytes_in(global));
  return {.byte_time = to_fine(widening / path.bytes_per_cycle),
          .burst_time = to_fine(path.burst_cycles),
          .instruction_cycles = path.instruction_cycles,
          .latency = path.latency};
}

}  // namespace aicsim::cores
