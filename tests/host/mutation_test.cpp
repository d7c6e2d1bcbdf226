// Takes the synchronisation out of generated kernels, piece by piece.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>

#include "host/runs/device_tensors.h"
#include "isa/assembly.h"
#include "tests/host/slow_race_judge.h"

namespace aicsim::host {
namespace {

using isa::Action;
using Statements = std::vector<isa::Statement*>;

// Each barrier, and each flag with all the statements that set it or wait for it.
std::map<std::string, Statements> synchronisation_of(KernelLaunch& launch) {
  std::map<std::string, Statements> pieces;
  for (isa::Program* program : {&launch.program, launch.partner ? &*launch.partner : nullptr}) {
    for (size_t pc = 0; program != nullptr && pc < program->statements.size(); ++pc) {
      isa::Statement& statement = program->statements[pc];
      const Action action = statement.opcode->action;
      const auto operand = [&](size_t index) {
        return statement.operands[index].is_register ? -1 : statement.operands[index].value;
      };
      if (action == Action::Barrier) {
        pieces[fmt::format("{} barrier at {}", program->core, pc)].push_back(&statement);
      } else if (action == Action::SetFlag || action == Action::WaitFlag) {
        pieces[fmt::format("{} flag {} {} {}", program->core, operand(0), operand(1), operand(2))]
            .push_back(&statement);
      } else if (action == Action::WaitCores) {
        pieces[fmt::format("{} cross-core wait at {}", program->core, pc)].push_back(&statement);
      }
    }
  }
  return pieces;
}

struct Tally {
  int removals = 0;
  int races = 0;
};

void mutate(const std::string& job_text, Tally& tally) {
  const Job job = parse_job(job_text);
  Plan plan = make_plan(job);
  sim::Device device(job.chip);
  const DeviceTensors tensors(job, plan, true, device);
  const isa::Statement nothing = isa::assemble("mov r255, 0", "nothing.s")[0].statements[0];

  for (KernelLaunch& planned : plan.launches) {
    // Checks that the two agree, and returns whether there is a race.
    const auto judge = [&](bool is_intact) {
      const auto kernel = isa::interpret(planned.program, planned.partner);
      sim::Launch launch{.kernel = kernel.get(), .blocks = planned.blocks, .timing_only = true};
      for (const Argument& argument : planned.arguments) {
        launch.arguments.push_back(tensors.address_of(std::get<std::string>(argument)));
      }
      device.flush_l2();
      const sim::LaunchResult result = device.run(launch);
      SlowRaceJudge slow;
      launch.checks.observer = &slow;
      device.flush_l2();
      device.run(launch);
      const auto race = std::ranges::find(result.findings, "race", &traces::Finding::kind);
      EXPECT_EQ(race != result.findings.end(), slow.found_race())
          << (slow.found_race() ? "" : race->message);
      EXPECT_TRUE(!is_intact || result.findings.empty()) << result.findings[0].message;
      return slow.found_race();
    };
    judge(true);
    for (const auto& [name, statements] : synchronisation_of(planned)) {
      SCOPED_TRACE("without the " + name);
      std::vector<isa::Statement> originals;
      for (isa::Statement* statement : statements) {
        originals.push_back(std::exchange(*statement, nothing));
      }
      ++tally.removals;
      tally.races += judge(false) ? 1 : 0;
      for (size_t i = 0; i < statements.size(); ++i) *statements[i] = originals[i];
    }
  }
}

TEST(MutationFullSize, EveryRemovalThatLeavesARaceIsReportedAndNoOther) {
  const std::vector<std::string> jobs{
      R"({op: BatchNorm, attrs: {data_format: NCHW}, tiling: {cores: 2, tile: 256}, inputs: {
          x: {shape: [3, 5, 300], dtype: float16}, scale: {shape: [5], dtype: float32},
          offset: {shape: [5], dtype: float32}}})",
      R"({op: BatchNorm, algorithm: streamed, tiling: {cores: 3, tile: 512}, inputs: {
          x: {shape: [4, 9, 9, 20], dtype: float32}, scale: {shape: [20], dtype: float32},
          offset: {shape: [20], dtype: float32}}})",
      R"({op: MatMul, tiling: {cores: 2}, inputs: {x1: {shape: [300, 700], dtype: float16},
          x2: {shape: [700, 520], dtype: float16}, bias: {shape: [520], dtype: float16}}})",
      R"({op: MatMul, chip: ascend310p, tiling: {cores: 1}, inputs: {
          x1: {shape: [48, 700], dtype: float16}, x2: {shape: [700, 80], dtype: float16}}})",
      R"({op: FlashAttentionScore, attrs: {input_layout: BNSD}, tiling: {cores: 1}, inputs: {
          query: {shape: [1, 2, 130, 32], dtype: float16},
          key: {shape: [1, 2, 1100, 32], dtype: float16},
          value: {shape: [1, 2, 1100, 32], dtype: float16}}})"};
  for (const std::string& job : jobs) {
    SCOPED_TRACE(job);
    Tally tally;
    mutate(job, tally);
    fmt::print("{} of {} removals leave a race\n", tally.races, tally.removals);
    EXPECT_GE(tally.races, 10);  // or the job has too little to remove
  }
}

}  // namespace
}  // namespace aicsim::host
