#include "cores/context.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/opcode.h"

namespace aicsim::cores {
namespace {

uint32_t count_queues(const configs::CoreKind& kind) {
  return static_cast<uint32_t>(std::ranges::count_if(
      kind.pipes, [](const configs::PipeDescription& pipe) { return pipe.queue_depth > 0; }));
}

std::string text_of(const Culprit& who, const isa::Kernel& kernel) {
  const isa::Instruction& instruction = *who.instruction;
  return instruction.opcode ? isa::to_string(instruction) : kernel.text_of(instruction.pc);
}

}  // namespace

Context::Context(int core_id, const Wiring& wiring)
    : Wiring(wiring), agenda(count_queues(wiring.kind)), id(core_id) {}

std::string Context::describe(const Culprit& who) const {
  const isa::SourceLine source = task->kernel->source_of(who.instruction->pc);
  return fmt::format("core {} (block {}), pipe {}, `{}`{}", id, block, name_of(who.pipe),
                     text_of(who, *task->kernel),
                     source.file.empty() ? "" : fmt::format(" at {}:{}", source.file, source.line));
}

traces::Finding Context::finding(const std::string& finding_kind, traces::Severity severity,
                                 const Culprit& who, const std::string& cause, Cycle now) const {
  return {.kind = finding_kind,
          .severity = severity,
          .message = describe(who) + ": " + cause,
          .core = id,
          .pipe = who.pipe,
          .instruction = text_of(who, *task->kernel),
          .source = task->kernel->source_of(who.instruction->pc),
          .cycle = now - task->start};
}

}  // namespace aicsim::cores
