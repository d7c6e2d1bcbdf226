#include "traces/profile/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace aicsim::traces {
namespace {

constexpr double kVendorKilobyte = 1 << 10;
constexpr double kVendorGigabyte = 1 << 30;

// In the order of Pipe.
constexpr std::array<std::string_view, kPipeCount> kUnitNames{"scalar", "vec",  "cube",   "mte1",
                                                              "mte2",   "mte3", "fixpipe"};

class FigureWriter {
 public:
  FigureWriter(const CoreSums& sums, double mhz) : sums_(sums), tally_(sums.tally), mhz_(mhz) {}

  Figures write() {
    time("time(us)", sums_.cycles);
    count("total_cycles", sums_.cycles);
    pipes();
    arithmetic();
    bandwidths();
    paths();
    l2();
    return std::move(figures_);
  }

 private:
  static double quotient(uint64_t part, uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }
  void real(const std::string& name, double value) { figures_[name] = six_decimals(value); }
  void count(const std::string& name, uint64_t value) { figures_[name] = std::to_string(value); }
  void time(const std::string& name, Cycle cycles) {
    real(name, quotient(cycles, sums_.cores) / mhz_);
  }
  void ratio(const std::string& name, Cycle cycles) { real(name, quotient(cycles, sums_.cycles)); }
  void rate(const std::string& name, uint64_t bytes, Cycle cycles) {
    real(name + "(GB/s)", quotient(bytes, cycles) * mhz_ * 1e6 / kVendorGigabyte);
  }
  void rate(const std::string& name, uint64_t bytes) { rate(name, bytes, sums_.cycles); }

  uint64_t moved(Space from, Space to) const {
    return tally_.path_bytes[index_of(from)][index_of(to)];
  }
  uint64_t moved_from(Space from) const {
    const auto& row = tally_.path_bytes[index_of(from)];
    return std::accumulate(row.begin(), row.end(), uint64_t{0}) - moved(from, from);
  }
  uint64_t moved_to(Space to) const {
    uint64_t bytes = 0;
    for (const auto& row : tally_.path_bytes) bytes += row[index_of(to)];
    return bytes;
  }

  void pipes() {
    for (size_t i = 0; i < kPipeCount; ++i) {
      const std::string unit(kUnitNames[i]);
      const PipeCounters& counters = sums_.pipes[i];
      const PipeTally& pipe = tally_.pipes[i];
      const Cycle waiting = sums_.times[i].waiting_within_core();
      time(unit + "_time(us)", counters.active_cycles());
      ratio(unit + "_ratio", counters.active_cycles());
      ratio(unit + "_wait_ratio", waiting);
      time(unit + "_wait_time(us)", waiting);
      rate(unit + "_active_bw", pipe.bytes, counters.active_cycles());
      count(unit + "_instructions", pipe.work_instructions);
      time("scalar_" + (unit == "vec" ? "vector" : unit) + "_stall_time(us)", counters.full_cycles);
    }
    figures_["mac_time(us)"] = figures_["cube_time(us)"];
    figures_["mac_ratio"] = figures_["cube_ratio"];
    ratio("vec_total_cflt_ratio", sums_.pipes[index_of(Pipe::V)].conflict_cycles);
  }

  void arithmetic() {
    const auto cycles = [](const ArithmeticTally& unit, DType dtype) {
      return unit.cycles[static_cast<size_t>(dtype)];
    };
    const ArithmeticTally& cube = tally_.cube;
    ratio("cube_fp16_ratio", cycles(cube, DType::Float16));
    ratio("cube_int8_ratio", cycles(cube, DType::Int8));
    count("cube_fops", cube.float_operations);
    count("cube_total_instr_number", cube.float_instructions + cube.integer_instructions);
    count("cube_fp_instr_number", cube.float_instructions);
    count("cube_int_instr_number", cube.integer_instructions);

    Cycle other = sums_.pipes[index_of(Pipe::V)].busy_cycles;
    for (const auto& [name, dtype] :
         {std::pair("fp32", DType::Float32), std::pair("fp16", DType::Float16),
          std::pair("int32", DType::Int32), std::pair("int16", DType::Int16)}) {
      ratio(fmt::format("vec_{}_ratio", name), cycles(tally_.vector, dtype));
      other -= std::min(other, cycles(tally_.vector, dtype));
    }
    ratio("vec_misc_ratio", other);
    count("vec_fops", tally_.vector.float_operations);
  }

  void bandwidths() {
    rate("l1_read_bw", moved_from(Space::L1));
    rate("l1_write_bw", moved_to(Space::L1));
    rate("main_mem_read_bw", moved_from(Space::GM));
    rate("main_mem_write_bw", moved_to(Space::GM));
    rate("ub_to_gm_bw", moved(Space::UB, Space::GM));
    rate("gm_to_ub_bw", moved(Space::GM, Space::UB));
    rate("l0a_read_bw", tally_.cube.bytes_read[index_of(Space::L0A)]);
    rate("l0b_read_bw", tally_.cube.bytes_read[index_of(Space::L0B)]);
    rate("l0a_write_bw", moved_to(Space::L0A));
    rate("l0b_write_bw", moved_to(Space::L0B));
    rate("l0c_read_bw_cube", tally_.cube.bytes_read[index_of(Space::L0C)]);
    rate("l0c_write_bw_cube", tally_.cube.bytes_written[index_of(Space::L0C)]);
    rate("l0c_read_bw", moved(Space::L0C, Space::UB));
    rate("l0c_write_bw", moved(Space::UB, Space::L0C));
    rate("ub_read_bw_vector", tally_.vector.bytes_read[index_of(Space::UB)]);
    rate("ub_write_bw_vector", tally_.vector.bytes_written[index_of(Space::UB)]);
    rate("ub_read_bw_scalar", tally_.scalar_bytes_read);
    rate("ub_write_bw_scalar", tally_.scalar_bytes_written);
  }

  void paths() {
    const auto volume = [&](const std::string& name, uint64_t bytes) {
      real(name, static_cast<double>(bytes) / kVendorKilobyte);
    };
    volume("read_main_memory_datas(KB)", moved_from(Space::GM));
    volume("write_main_memory_datas(KB)", moved_to(Space::GM));
    using enum Space;
    for (const auto& [from, to] : {std::pair(GM, L1), std::pair(L1, GM), std::pair(L0C, L1),
                                   std::pair(L0C, GM), std::pair(GM, UB), std::pair(UB, GM)}) {
      const std::string path = fmt::format("{}_to_{}", name_of(from), name_of(to));
      const std::string_view note = from == L1 ? "(estimate)" : "";
      const std::string bytes_column = fmt::format("{}_datas(KB){}", path, note);
      const std::string usage_column = fmt::format("{}_bw_usage_rate(%){}", path, note);
      const double peak = sums_.kind->bandwidth(from, to);
      if (peak > 0) {
        volume(bytes_column, moved(from, to));
        real(usage_column, std::min(100.0, 100 * quotient(moved(from, to), sums_.cycles) / peak));
      } else {
        figures_[bytes_column] = figures_[usage_column] = "NA";
      }
    }
  }

  // The model has one read channel.
  void l2() {
    const PipeCounters& reads = sums_.pipes[index_of(Pipe::MTE2)];
    uint64_t hits = 0;
    uint64_t misses = 0;
    for (const PipeCounters& pipe : sums_.pipes) {
      hits += pipe.l2_hits;
      misses += pipe.l2_misses;
    }
    const auto hit_rate = [&](const std::string& name, uint64_t hit, uint64_t missed) {
      real(name + "_hit_rate(%)", 100 * quotient(hit, hit + missed));
    };
    count("r0_read_cache_hit", reads.l2_hits);
    count("r0_read_cache_miss_allocate", reads.l2_misses);
    count("write_cache_hit", hits - reads.l2_hits);
    count("write_cache_miss_allocate", misses - reads.l2_misses);
    hit_rate("read", reads.l2_hits, reads.l2_misses);
    hit_rate("write", hits - reads.l2_hits, misses - reads.l2_misses);
    hit_rate("total", hits, misses);
    hit_rate("l2_cache", hits, misses);
  }

  const CoreSums& sums_;
  const CoreTally& tally_;
  double mhz_;
  Figures figures_;
};

}  // namespace

void CoreSums::add(const CoreCounters& counters, const CoreTally& core_tally) {
  cycles += counters.end - std::min(counters.start, counters.end);
  tally += core_tally;
  for (size_t i = 0; i < kPipeCount; ++i) {
    times[i] += split_pipe_time(*kind, counters, core_tally, static_cast<Pipe>(i));
    const PipeCounters& part = counters.pipes[i];
    pipes[i].instructions += part.instructions;
    pipes[i].busy_cycles += part.busy_cycles;
    pipes[i].unit_wait_cycles += part.unit_wait_cycles;
    pipes[i].conflict_cycles += part.conflict_cycles;
    pipes[i].full_cycles += part.full_cycles;
    pipes[i].l2_hits += part.l2_hits;
    pipes[i].l2_misses += part.l2_misses;
  }
}

Figures figures_of(const CoreSums& sums, double mhz) { return FigureWriter(sums, mhz).write(); }

std::string six_decimals(double value) {
  const auto millionths = std::llround(value * 1e6);  // much faster than formatting a double
  return fmt::format("{}.{:06}", millionths / 1'000'000, millionths % 1'000'000);
}

}  // namespace aicsim::traces
