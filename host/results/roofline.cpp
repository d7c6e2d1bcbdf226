#include "host/results/roofline.h"

#include <algorithm>

namespace aicsim::host {
namespace {

uint64_t excess(uint64_t bytes, uint64_t capacity) { return bytes - std::min(bytes, capacity); }

}  // namespace

double least_cube_cycles(const kernels::Operator& op, const kernels::OpCall& call,
                         const configs::Chip& chip) {
  if (!op.least_cube_macs || !chip.has_cube()) return 0;
  double rate = 0;  // the best that any input's type has
  for (const auto& [name, desc] : call.inputs) {
    rate = std::max(rate, chip.cube_cores().cube.macs_per_cycle(desc.dtype));
  }
  return rate == 0 ? 0 : static_cast<double>(op.least_cube_macs(call)) / rate;
}

double Roofline::microseconds() const { return std::max({cube, vector, l2, hbm}); }

std::string_view Roofline::limit() const {
  if (hbm == microseconds()) return "HBM";
  if (l2 == microseconds()) return "L2";
  return cube == microseconds() ? "cube" : "vector";
}

Roofline roofline_of(const Run& run) {
  const Job& job = run.job;
  const configs::Chip& chip = job.chip;
  uint64_t reads = 0;
  uint64_t writes = 0;
  for (const JobInput& input : job.inputs) reads += input.desc.bytes();
  for (const JobOutput& output : job.outputs) writes += output.desc.bytes();
  uint64_t hbm_reads = job.warm_l2 ? excess(reads, chip.l2.bytes) : reads;
  uint64_t hbm_writes = excess(writes, chip.l2.bytes);
  const bool knows_arithmetic = job.op != nullptr && job.op->least_vector_bytes;
  uint64_t repeats = knows_arithmetic ? job.op->least_vector_bytes(job.call) / kRepeatBytes : 0;
  double cube_cycles = job.op ? least_cube_cycles(*job.op, job.call, chip) : 0;

  // A slice or a gather needs only part of its input, and the user's kernel may leave part of any
  // tensor alone. That part is not their problem.
  const Totals& done = run.totals;
  reads = std::min(reads, std::max(done.gm_read_bytes(), done.memory.hbm_read_bytes));
  hbm_reads = std::min({hbm_reads, reads, done.memory.hbm_read_bytes});
  if (job.has_own_kernel()) {
    writes = std::min(writes, done.gm_write_bytes());
    hbm_writes = std::min({hbm_writes, writes, done.memory.hbm_write_bytes});
    repeats = std::min(repeats, done.pipes[index_of(Pipe::V)].busy_cycles);
    cube_cycles =
        std::min(cube_cycles, static_cast<double>(done.pipes[index_of(Pipe::M)].busy_cycles));
  }

  const auto time = [&](uint64_t amount, double per_cycle) {
    return static_cast<double>(amount) / per_cycle / chip.mhz;
  };
  return {.cube = cube_cycles == 0 ? 0 : cube_cycles / chip.cube_cores().count / chip.mhz,
          .vector = repeats == 0 ? 0 : time(repeats, chip.vector_cores().count),
          .l2 = time(reads + writes, chip.l2.bytes_per_cycle),
          .hbm = time(hbm_reads + hbm_writes, chip.hbm.bytes_per_cycle)};
}

}  // namespace aicsim::host
