#include <fmt/format.h>

#include "host/cli/commands.h"
#include "host/cli/listings.h"
#include "host/results/summary.h"

namespace aicsim::host {
namespace {

struct ChipsArguments {
  std::optional<std::string> name;  // describes that one; lists all if there is none
  bool json = false;
};

std::string describe_cube(const configs::Chip& chip, const configs::CoreKind& kind) {
  std::vector<std::string> peaks;
  for (const auto& [dtype, cycles] : kind.cube.step_cycles) {
    const double operations = 2 * kind.cube.macs_per_cycle(dtype) * kind.count * chip.mhz / 1e6;
    peaks.push_back(fmt::format("{:.1f} {} in {}", operations, is_float(dtype) ? "TFLOPS" : "TOPS",
                                name_of(dtype)));
  }
  return fmt::format("{}", fmt::join(peaks, ", "));
}

std::string describe_paths(const configs::CoreKind& kind) {
  std::vector<std::string> paths;
  for (size_t from = 0; from < kSpaceCount; ++from) {
    for (size_t to = 0; to < kSpaceCount; ++to) {
      // The port to GM serves every buffer that an instruction can reach through it.
      const bool is_main = to == index_of(Space::UB) || to == index_of(Space::L1);
      const bool listed = kind.paths[from][to].bytes_per_cycle > 0 ||
                          (from == index_of(Space::GM) && is_main) ||
                          (from == index_of(Space::UB) && to == index_of(Space::GM));
      const double width = kind.bandwidth(static_cast<Space>(from), static_cast<Space>(to));
      if (!listed || width == 0) continue;
      paths.push_back(fmt::format("{}->{} {}", kSpaceNames[from], kSpaceNames[to], width));
    }
  }
  return fmt::format("{} bytes a cycle", fmt::join(paths, ", "));
}

void print_chip(const configs::Chip& chip) {
  const auto print_row = [](std::string_view label, const std::string& text) {
    fmt::print("{}", summary_row(label, text));
  };
  const auto describe_memory = [&](int64_t bytes, double bytes_per_cycle, Cycle latency) {
    return fmt::format("{} MiB, {}/s at its peak, latency {} cycles", bytes >> 20,
                       describe_bytes(bytes_per_cycle * chip.mhz * 1e6), latency);
  };
  fmt::print("{}: {}\n", chip.name, chip.description);
  print_row("timings", chip.calibration());
  print_row("clock", fmt::format("{} MHz", chip.mhz));
  for (const configs::CoreKind& kind : chip.core_kinds) {
    std::string text = fmt::format("{} {} cores, each with the pipes", kind.count, kind.name);
    for (size_t i = 0; i < kPipeCount; ++i) {
      if (kind.has(static_cast<Pipe>(i))) text += fmt::format(" {}", kPipeNames[i]);
    }
    for (size_t i = 0; i < kSpaceCount; ++i) {
      const auto kib = static_cast<double>(kind.buffers[i].bytes) / 1024;
      if (kib > 0) text += fmt::format(", {} KiB of {}", kib, kSpaceNames[i]);
    }
    print_row("cores", text);
    if (kind.has(Pipe::M)) print_row("  cube", describe_cube(chip, kind));
    print_row("  paths", describe_paths(kind));
  }
  print_row("L2", describe_memory(chip.l2.bytes, chip.l2.bytes_per_cycle, chip.l2.latency));
  print_row("HBM", describe_memory(chip.hbm.bytes, chip.hbm.bytes_per_cycle, chip.hbm.latency));
}

ExitStatus chips_command(const ChipsArguments& arguments) {
  if (arguments.name && arguments.json) {
    fmt::print("{}", dump_json(chip_json(*arguments.name)));
  } else if (arguments.name) {
    print_chip(configs::load_chip(*arguments.name));
  } else if (arguments.json) {
    fmt::print("{}", builtin_chips_json());
  } else {
    for (const std::string& name : configs::builtin_chip_names()) {
      const configs::Chip chip = configs::load_chip(name);
      fmt::print("{:<14} {}; {}\n", name, chip.description, chip.calibration());
    }
  }
  return ExitStatus::Fine;
}

}  // namespace

void declare_chips(Command& command) {
  auto& arguments = command.make<ChipsArguments>();
  command.add("chip", "NAME|FILE", arguments.name, "A built-in chip or a chip file");
  command.add_flag("--json", arguments.json, "Print JSON");
  command.action = [&arguments] { return chips_command(arguments); };
}

}  // namespace aicsim::host
