#include "host/checker/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "host/checker/judge.h"
#include "host/runs/run.h"
#include "host/tensors/convert.h"

namespace aicsim {
namespace {

std::string find_kernel_fault(const host::Run& run) {
  for (const traces::Finding& finding : run.findings) {
    if (finding.severity != traces::Severity::Error) continue;
    return fmt::format("{}: {}", finding.kind, finding.message);
  }
  return run.completed ? "" : "the run did not complete";
}

// The inputs are made again, so a kernel that wrote over one cannot fool the reference.
std::vector<kernels::WideTensor> reference_outputs(const host::Job& job) {
  if (!job.op->reference) return {};
  kernels::WideTensors inputs;
  for (const host::JobInput& input : job.inputs) {
    std::vector<std::byte> bytes(static_cast<size_t>(input.desc.bytes()));
    if (const auto* fill = std::get_if<host::Fill>(&input.source)) {
      host::fill_tensor(*fill, job.seed, input.name, input.desc.dtype, bytes);
    } else {
      bytes = std::get<std::vector<std::byte>>(input.source);
    }
    inputs[input.name] = host::widen({input.desc, bytes});
  }
  return job.op->reference(job.call, inputs);
}

std::string judge_given(const host::Run& run, const Checker::Tensor& given,
                        const host::Limits& limits) {
  const auto output = std::ranges::find(run.outputs, given.name, &host::RunOutput::name);
  if (output == run.outputs.end()) return fmt::format("there is no output '{}'", given.name);
  const host::TensorDesc& desc = output->tensor.desc;
  if (desc.shape != given.shape || desc.elements() != std::ssize(given.values)) {
    return fmt::format("{} is {}, but the test expects the shape {} and gives {} values",
                       given.name, host::describe(desc), kernels::to_string(given.shape),
                       given.values.size());
  }
  kernels::WideTensor wide;
  if (is_float(desc.dtype)) {
    wide.reals = given.values;
  } else {
    for (const double value : given.values) wide.integers.push_back(static_cast<int64_t>(value));
  }
  return host::judge(given.name, output->tensor, wide, limits);
}

Checker::Result result_of(const host::Run& run) {
  Checker::Result result{run.plan.algorithm.value_or(""), run.plan.tiling, run.totals.cycles,
                         run.plan.launches.size()};
  for (const kernels::Workspace& workspace : run.plan.workspaces) {
    result.workspace_bytes += workspace.bytes;
  }
  for (const host::RunOutput& output : run.outputs) {
    kernels::WideTensor wide = host::widen(output.tensor);
    for (const int64_t value : wide.integers) wide.reals.push_back(static_cast<double>(value));
    result.outputs[output.name] = {output.name, output.tensor.desc.shape, std::move(wide.reals)};
  }
  return result;
}

std::string choices_text(const std::string& algorithm, const Checker::Knobs& tiling) {
  std::vector<std::string> knobs;
  for (const auto& [name, value] : tiling) knobs.push_back(fmt::format("{}: {}", name, value));
  return fmt::format("algorithm: {}\ntiling: {{{}}}\n", algorithm, fmt::join(knobs, ", "));
}

}  // namespace

std::vector<host::Job> Checker::job_for_each_algorithm(const Tensors& inputs) const {
  const host::Job job = make_job(inputs);
  if (algorithm_) return {job};
  std::vector<host::Job> jobs;
  Knobs unused = tiling_;
  for (const kernels::Algorithm& algorithm : job.op->algorithms) {
    const bool applies = !algorithm.objection || !algorithm.objection(job.call, job.chip);
    kernels::Tiling own;
    for (const kernels::Knob& knob : algorithm.knobs(job.chip)) {
      if (tiling_.contains(knob.name)) own[knob.name] = tiling_.at(knob.name);
      unused.erase(knob.name);
    }
    if (!applies) continue;
    jobs.push_back(job);
    jobs.back().algorithm = algorithm.name;
    jobs.back().tiling = std::move(own);
  }
  // The job as it stands is then refused, with the reason.
  if (jobs.empty() || !unused.empty()) return {job};
  return jobs;
}

std::string Checker::find_fault(const host::Run& run, const Tensors* expected) const {
  std::string fault = find_kernel_fault(run);
  for (const host::KernelLaunch& launch : run.plan.launches) {
    if (!fault.empty() || !program_check_) break;
    fault = program_check_(launch.program, launch.blocks, launch.arguments.size());
  }
  if (!fault.empty()) return fault;

  const host::Limits limits{tolerance_, bias_limit_, allows_nan_ || expected != nullptr};
  if (expected != nullptr) {
    for (size_t i = 0; i < expected->size() && fault.empty(); ++i) {
      fault = judge_given(run, (*expected)[i], limits);
    }
    return expected->empty() ? "the test gives no output to expect" : fault;
  }
  const std::vector<kernels::WideTensor> reference = reference_outputs(run.job);
  if (reference.size() < run.outputs.size())
    return "the operator has no reference for this call; give the outputs to expect()";
  for (size_t i = 0; i < run.outputs.size() && fault.empty(); ++i) {
    fault = host::judge(run.outputs[i].name, run.outputs[i].tensor, reference.at(i), limits);
  }
  return fault;
}

::testing::AssertionResult Checker::check(const Tensors& inputs, const Tensors* expected) {
  results_.clear();
  std::string choices;
  const auto failure = [&](const std::string& fault) {
    return ::testing::AssertionFailure() << fault << "\nThe job:\n" << job_text(inputs) << choices;
  };
  try {
    for (host::Job& job : job_for_each_algorithm(inputs)) {
      choices = choices_text(job.algorithm, job.tiling);
      const host::Run run =
          host::run_job(std::move(job), {.reference = false, .trace = false, .junk = true});
      results_.push_back(result_of(run));
      choices = choices_text(results_.back().algorithm, results_.back().tiling);
      const std::string fault = find_fault(run, expected);
      if (!fault.empty()) return failure(fault);
    }
  } catch (const InputError& error) {
    return failure("refused: " + error.cause());
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult Checker::run(const Tensors& inputs) { return check(inputs, nullptr); }

::testing::AssertionResult Checker::expect(const Tensors& inputs, const Tensors& outputs) {
  return check(inputs, &outputs);
}

std::string Checker::refusal(const Tensors& inputs) const {
  try {
    host::make_plan(make_job(inputs));
  } catch (const InputError& error) {
    return error.cause();
  }
  return "";
}

uint64_t Checker::cycles(const Tensors& inputs) const {
  const host::Run run = host::run_job(make_job(inputs), {.timing_only = true, .trace = false});
  const std::string fault = find_kernel_fault(run);
  if (!fault.empty()) throw std::runtime_error(fault);
  return run.totals.cycles;
}

}  // namespace aicsim
