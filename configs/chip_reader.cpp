#include "configs/chip_reader.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "isa/support/names.h"
namespace aicsim::configs {
namespace {

constexpr int64_t kMostCycles = 1'000'000;
constexpr size_t kMostCoreKinds = 4;
constexpr int64_t kMostL2Lines = int64_t{1} << 26;
constexpr int64_t kMostPageBytes = int64_t{1} << 20;
constexpr int64_t kMostHbmBytes = int64_t{1} << 44;

// Bandwidth is in GB/s in the file, so that it stays put when a variant changes the cores' clock.
double read_bandwidth(const YamlNode& node, double mhz) {
  return read_real(node, 1, 1e6) * 1000 / mhz;
}

L2Description read_l2(const YamlNode& node, double mhz) {
  node.allow_keys({"bytes", "line_bytes", "sector_bytes", "ways", "gb_per_s", "read_latency",
                   "write_latency", "same_line_cycles"});
  L2Description l2;
  l2.line_bytes = read_power_of_two(node.at("line_bytes"), kBlockBytes, kMostLineBytes);
  l2.sector_bytes = read_power_of_two(node.at("sector_bytes"), 1, l2.line_bytes);
  l2.ways = read_count(node.at("ways"), 1, 64);
  l2.bytes = read_multiple(node.at("bytes"), l2.line_bytes * l2.ways, kMostL2Lines * l2.line_bytes,
                           "line_bytes x ways");
  l2.bytes_per_cycle = read_bandwidth(node.at("gb_per_s"), mhz);
  l2.latency = read_cycles(node.at("read_latency"), 1);
  l2.write_latency = read_cycles(node.at("write_latency"), 1);
  if (const YamlNode* cycles = node.find("same_line_cycles")) {
    l2.same_line_cycles = read_cycles(*cycles);
  }
  return l2;
}

HbmDescription read_hbm(const YamlNode& node, double mhz) {
  node.allow_keys({"bytes", "gb_per_s", "latency", "read_overhead_bytes", "write_overhead_bytes",
                   "same_line_overhead_bytes", "pages", "loaded_latency"});
  HbmDescription hbm{
      .bytes = node.at("bytes").as_integer(1, kMostHbmBytes),
      .bytes_per_cycle = read_bandwidth(node.at("gb_per_s"), mhz),
      .latency = read_cycles(node.at("latency")),
      .read_overhead_bytes = node.at("read_overhead_bytes").as_integer(0, kMostLineBytes),
      .write_overhead_bytes = node.at("write_overhead_bytes").as_integer(0, kMostLineBytes)};
  if (const YamlNode* bytes = node.find("same_line_overhead_bytes")) {
    hbm.same_line_overhead_bytes = bytes->as_integer(0, kMostLineBytes);
  }
  if (const YamlNode* pages = node.find("pages")) {
    pages->allow_keys({"bytes", "overhead_bytes"});
    hbm.page_bytes = read_power_of_two(pages->at("bytes"), kBlockBytes, kMostPageBytes);
    hbm.page_overhead_bytes = pages->at("overhead_bytes").as_integer(0, kMostLineBytes);
  }
  if (const YamlNode* loaded = node.find("loaded_latency")) {
    loaded->allow_keys({"cycles", "window"});
    hbm.loaded_latency = read_cycles(loaded->at("cycles"));
    hbm.load_cycles = read_cycles(loaded->at("window"), 1);
  }
  return hbm;
}

LaunchDescription read_launch(const YamlNode& node) {
  node.allow_keys({"task_cycles", "core_cycles", "first_block_cycles", "next_block_cycles"});
  return {.task_cycles = read_cycles(node.at("task_cycles")),
          .core_cycles = read_cycles(node.at("core_cycles")),
          .first_block_cycles = read_cycles(node.at("first_block_cycles")),
          .next_block_cycles = read_cycles(node.at("next_block_cycles"))};
}

// These times are in microseconds in the file, since they do not follow the cores' clock.
Cycle read_microseconds(const YamlNode& node, double mhz) {
  return static_cast<Cycle>(std::llround(read_real(node, 0, 1e6) * mhz));
}

HostDescription read_host(const YamlNode& node, double mhz) {
  node.allow_keys({"gb_per_s", "copy_us", "submit_us", "event_us", "sync_us"});
  return {.bytes_per_cycle = read_real(node.at("gb_per_s"), 0.001, 1e6) * 1000 / mhz,
          .copy_cycles = read_microseconds(node.at("copy_us"), mhz),
          .submit_cycles = read_microseconds(node.at("submit_us"), mhz),
          .event_cycles = read_microseconds(node.at("event_us"), mhz),
          .sync_cycles = read_microseconds(node.at("sync_us"), mhz)};
}

AiCpuDescription read_ai_cpu(const YamlNode& node, double mhz) {
  node.allow_keys({"cores", "task_us", "operations_per_us", "gb_per_s"});
  return {.cores = read_count(node.at("cores"), 1, 1024),
          .task_cycles = read_microseconds(node.at("task_us"), mhz),
          .operations_per_cycle = read_real(node.at("operations_per_us"), 1, 1e9) / mhz,
          .bytes_per_cycle = read_bandwidth(node.at("gb_per_s"), mhz)};
}

}  // namespace

Cycle read_cycles(const YamlNode& node, int64_t min) {
  return static_cast<Cycle>(node.as_integer(min, kMostCycles));
}

int read_count(const YamlNode& node, int64_t min, int64_t max) {
  return static_cast<int>(node.as_integer(min, max));
}

double read_real(const YamlNode& node, double min, double max) {
  const double value = node.as_double();
  if (value >= min && value <= max) return value;
  node.fail(fmt::format("must be from {} to {}, not {}", min, max, node.as_string()));
}

int64_t read_power_of_two(const YamlNode& node, int64_t min, int64_t max) {
  const int64_t value = node.as_integer(min, max);
  if (!std::has_single_bit(static_cast<uint64_t>(value))) {
    node.fail(fmt::format("must be a power of two, not {}", value));
  }
  return value;
}

int64_t read_multiple(const YamlNode& node, int64_t unit, int64_t max, std::string_view of_what) {
  const int64_t value = node.as_integer(1, max);
  if (value % unit != 0) {
    node.fail(fmt::format("must be a multiple of {} ({}), not {}", unit, of_what, value));
  }
  return value;
}

Chip read_chip(const YamlNode& tree) {
  tree.allow_keys({"format_version", "extends", "name", "description", "mhz", "timer_mhz", "cores",
                   "l2", "hbm", "launch", "host", "ai_cpu", "calibrated", "fit"});
  Chip chip;
  chip.name = tree.at("name").as_string();
  if (const YamlNode* text = tree.find("description")) chip.description = text->as_string();
  if (const YamlNode* text = tree.find("calibrated")) chip.calibrated = text->as_string();
  chip.mhz = read_real(tree.at("mhz"), 10, 100'000);
  chip.timer_mhz = read_real(tree.at("timer_mhz"), 0.001, 100'000);

  const YamlNode& cores = tree.at("cores");
  if (cores.entries().empty() || cores.entries().size() > kMostCoreKinds) {
    cores.fail(fmt::format("a chip has from 1 to {} kinds of core", kMostCoreKinds));
  }
  std::vector<std::string> kinds;
  for (const YamlNode& kind : cores.entries()) {
    // Most likely a variant has misnamed the kind that it means to change.
    if (!kinds.empty() && kind.find("buffers") == nullptr) {
      kind.fail("a new kind of core needs 'buffers' and every other figure; to change a kind, " +
                suggest(kind.key(), kinds));
    }
    chip.core_kinds.push_back(read_core_kind(kind));
    kinds.push_back(kind.key());
  }
  chip.l2 = read_l2(tree.at("l2"), chip.mhz);
  chip.hbm = read_hbm(tree.at("hbm"), chip.mhz);
  chip.launch = read_launch(tree.at("launch"));
  if (const YamlNode* host = tree.find("host")) chip.host = read_host(*host, chip.mhz);
  if (const YamlNode* cpu = tree.find("ai_cpu")) chip.ai_cpu = read_ai_cpu(*cpu, chip.mhz);
  return chip;
}

}  // namespace aicsim::configs
