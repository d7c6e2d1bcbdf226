#include "sim/checkers/race.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace aicsim::sim {
namespace {

std::string_view verb_of(const Toucher& toucher) {
  if (toucher.kind == isa::AccessKind::Atomic) return "updates atomically";
  return toucher.kind == isa::AccessKind::Read ? "reads" : "writes";
}

std::string name_side(const Race::Side& side, bool with_core, const isa::Kernel& kernel) {
  const isa::SourceLine source = kernel.source_of(side.toucher.pc);
  return fmt::format(
      "{}pipe {}, `{}`{}",
      with_core ? fmt::format("core {} (block {}), ", side.agent->core, side.agent->block) : "",
      name_of(side.toucher.pipe), side.toucher.opcode->name,
      source.file.empty() ? "" : fmt::format(" at {}:{}", source.file, source.line));
}

std::string remedy_for(const Race& race, isa::Kernel::Language language) {
  Pipe from = race.earlier.toucher.pipe;
  Pipe to = race.later.toucher.pipe;
  if (race.is_of_cache_line) {
    return "the data cache writes that whole line back, so give each block lines of its own, or "
           "store through UB";
  }
  if (race.earlier.agent != race.later.agent) {
    if (race.earlier.toucher.kind != isa::AccessKind::Read &&
        race.later.toucher.kind != isa::AccessKind::Read) {
      return "give each block bytes of its own, make both stores atomic, or order them with a "
             "cross-core flag";
    }
    const Pipe first = race.later.toucher.kind == isa::AccessKind::Read ? from : to;
    if (language == isa::Kernel::Language::AscendC) {
      return fmt::format(
          "put `SyncAll()` between them, or `CrossCoreSetFlag<MODE, PIPE_{}>(ID)` after the one "
          "that should come first and `CrossCoreWaitFlag(ID)` before the other",
          name_of(first));
    }
    return fmt::format(
        "put `ffts_cross_core_sync {}` after the one that should come first and `wait_flag_dev` "
        "before the other, or use two launches",
        name_of(first));
  }
  // The program says which should come first, whichever did.
  if (static_cast<int32_t>(race.later.toucher.dispatched - race.earlier.toucher.dispatched) < 0) {
    std::swap(from, to);
  }
  if (language == isa::Kernel::Language::AscendC) {
    if (from == to) return fmt::format("put `PipeBarrier<PIPE_{}>()` between them", name_of(to));
    return fmt::format(
        "pass the tensor through a queue, or put `SetFlag<HardEvent::{0}_{1}>(ID)` after the one "
        "on {0} and `WaitFlag<HardEvent::{0}_{1}>(ID)` before the one on {1}",
        name_of(from), name_of(to));
  }
  if (from == to) return fmt::format("put `pipe_barrier {}` between them", name_of(to));
  return fmt::format(
      "put `set_flag {0}, {1}, ID` after the one on {0} and `wait_flag {0}, {1}, ID` before the "
      "one on {1}",
      name_of(from), name_of(to));
}

// Bandwidth tests load one buffer over and over, and never read it.
traces::Severity severity_of(const Race& race) {
  const Toucher& later = race.later.toucher;
  const bool reloads = race.space != Space::GM && later.pc == race.earlier.toucher.pc &&
                       later.opcode->action == isa::Action::Transfer;
  return reloads ? traces::Severity::Warning : traces::Severity::Error;
}

traces::Finding describe_race(const Race& race, const cores::Task& task) {
  const isa::Kernel& kernel = *task.kernel;
  const traces::Bytes bytes{race.space, race.tensor, race.bytes.first, race.bytes.end};
  return {.kind = "race",
          .severity = severity_of(race),
          .message = fmt::format(
              "{}: it {} {}, which {} {}, and nothing orders the two; {}",
              name_side(race.later, true, kernel), verb_of(race.later.toucher), describe(bytes),
              name_side(race.earlier, race.earlier.agent != race.later.agent, kernel),
              verb_of(race.earlier.toucher), remedy_for(race, kernel.language())),
          .core = race.later.agent->core,
          .pipe = race.later.toucher.pipe,
          .instruction = race.later.toucher.opcode->name,
          .source = kernel.source_of(race.later.toucher.pc),
          .cycle = race.cycle - task.start,
          .bytes = bytes,
          .other_source = kernel.source_of(race.earlier.toucher.pc)};
}

}  // namespace

void report_race(const Race& race, cores::Task& task) {
  const auto [low, high] = std::minmax(race.earlier.toucher.pc, race.later.toucher.pc);
  const uint64_t between_cores = race.earlier.agent != race.later.agent ? 1 : 0;
  task.findings.add("race", severity_of(race), between_cores << 63 | uint64_t{high} << 32 | low,
                    [&] { return describe_race(race, task); });
}

}  // namespace aicsim::sim
