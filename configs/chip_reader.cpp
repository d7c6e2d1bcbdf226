#include "configs/chip_reader.h"

#include <fmt/format.h>

#include <cmath>

#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

constexpr size_t kMostCoreKinds = 4;
constexpr int64_t kMostL2Lines = int64_t{1} << 26;

// Bandwidth is in GB/s in the file, so that it stays put when a variant changes the cores' clock.
double read_bandwidth(const Section& section, double mhz) {
  return section.real("gb_per_s") * 1000 / mhz;
}

L2Description read_l2(const Section& section, double mhz) {
  L2Description l2;
  l2.line_bytes = section.whole("line_bytes");
  l2.sector_bytes = section.whole("sector_bytes");
  section.node().at("sector_bytes").as_integer(1, l2.line_bytes);
  l2.ways = section.count("ways");
  section.node().at("bytes").as_integer(1, kMostL2Lines * l2.line_bytes);
  l2.bytes = read_multiple(section, "bytes", l2.line_bytes * l2.ways, "line_bytes x ways");
  l2.bytes_per_cycle = read_bandwidth(section, mhz);
  l2.latency = section.cycles("read_latency");
  l2.write_latency = section.cycles("write_latency");
  l2.same_line_cycles = section.cycles("same_line_cycles");
  return l2;
}

HbmDescription read_hbm(const Section& section, double mhz) {
  HbmDescription hbm{.bytes = section.whole("bytes"),
                     .bytes_per_cycle = read_bandwidth(section, mhz),
                     .latency = section.cycles("latency"),
                     .read_overhead_bytes = section.whole("read_overhead_bytes"),
                     .write_overhead_bytes = section.whole("write_overhead_bytes"),
                     .same_line_overhead_bytes = section.whole("same_line_overhead_bytes")};
  if (const auto pages = section.find("pages")) {
    hbm.page_bytes = pages->whole("bytes");
    hbm.page_overhead_bytes = pages->whole("overhead_bytes");
  }
  if (const auto loaded = section.find("loaded_latency")) {
    hbm.loaded_latency = loaded->cycles("cycles");
    hbm.load_cycles = loaded->cycles("window");
  }
  if (const auto turnaround = section.find("turnaround")) {
    hbm.turnaround_bytes = turnaround->whole("overhead_bytes");
    hbm.turnaround_cycles = turnaround->cycles("window");
  }
  return hbm;
}

LaunchDescription read_launch(const Section& section) {
  return {.task_cycles = section.cycles("task_cycles"),
          .core_cycles = section.cycles("core_cycles"),
          .first_block_cycles = section.cycles("first_block_cycles"),
          .next_block_cycles = section.cycles("next_block_cycles")};
}

// These times are in microseconds in the file, since they do not follow the cores' clock.
Cycle read_microseconds(const Section& section, std::string_view key, double mhz) {
  return static_cast<Cycle>(std::llround(section.real(key) * mhz));
}

HostDescription read_host(const Section& section, double mhz) {
  return {.bytes_per_cycle = read_bandwidth(section, mhz),
          .copy_cycles = read_microseconds(section, "copy_us", mhz),
          .submit_cycles = read_microseconds(section, "submit_us", mhz),
          .event_cycles = read_microseconds(section, "event_us", mhz),
          .sync_cycles = read_microseconds(section, "sync_us", mhz)};
}

AiCpuDescription read_ai_cpu(const Section& section, double mhz) {
  return {.cores = section.count("cores"),
          .task_cycles = read_microseconds(section, "task_us", mhz),
          .operations_per_cycle = section.real("operations_per_us") / mhz,
          .bytes_per_cycle = read_bandwidth(section, mhz)};
}

std::vector<CoreKind> read_core_kinds(const Section& section) {
  const YamlNode& cores = section.node();
  if (cores.entries().empty() || cores.entries().size() > kMostCoreKinds) {
    cores.fail(fmt::format("a chip has from 1 to {} kinds of core", kMostCoreKinds));
  }
  std::vector<CoreKind> kinds;
  std::vector<std::string> names;
  for (const YamlNode& kind : cores.entries()) {
    // Most likely a variant has misnamed the kind that it means to change.
    if (!names.empty() && kind.find("buffers") == nullptr) {
      kind.fail("a new kind of core needs 'buffers' and every other figure; to change a kind, " +
                suggest(kind.key(), names));
    }
    kinds.push_back(read_core_kind(section.at(kind.key())));
    names.push_back(kind.key());
  }
  return kinds;
}

}  // namespace

int64_t read_multiple(const Section& section, std::string_view key, int64_t unit,
                      std::string_view of_what) {
  const int64_t value = section.whole(key);
  if (value % unit == 0) return value;
  section.node().at(key).fail(
      fmt::format("must be a multiple of {} ({}), not {}", unit, of_what, value));
}

Chip read_chip(const YamlNode& tree) {
  const Section top(tree, chip_form());
  Chip chip;
  chip.name = tree.at("name").as_string();
  if (const YamlNode* text = tree.find("description")) chip.description = text->as_string();
  if (const YamlNode* text = tree.find("calibrated")) chip.calibrated = text->as_string();
  chip.mhz = top.real("mhz");
  chip.timer_mhz = top.real("timer_mhz");
  chip.core_kinds = read_core_kinds(top.at("cores"));
  chip.l2 = read_l2(top.at("l2"), chip.mhz);
  chip.hbm = read_hbm(top.at("hbm"), chip.mhz);
  chip.launch = read_launch(top.at("launch"));
  if (const auto host = top.find("host")) chip.host = read_host(*host, chip.mhz);
  if (const auto cpu = top.find("ai_cpu")) chip.ai_cpu = read_ai_cpu(*cpu, chip.mhz);
  return chip;
}

}  // namespace aicsim::configs
