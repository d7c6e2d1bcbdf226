#include "host/ascendc/program/session.h"

#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "host/ascendc/program/settings.h"
#include "host/cli/output.h"
#include "host/cli/terminal.h"
#include "host/results/write.h"
#include "host/runs/native_sources.h"
#include "host/runs/stopwatch.h"
#include "isa/numerics/non_finite.h"
#include "isa/support/names.h"
#include "kernels/ascendc/crash_line.h"
#include "kernels/ascendc/kernel.h"

namespace aicsim::host::ascend_c {
namespace {

std::string& error_text() {
  static auto* const kText = new std::string;  // outlives the program's own destructors
  return *kText;
}

void say_error(const Place& place, const std::string& message) {
  error_text() = message;
  fmt::print(stderr, "{}: error: {}\n", place.file.empty() ? "aicsim" : place.to_string(), message);
}

TensorDesc desc_of(const Buffer& buffer) {
  const bool is_whole = buffer.bytes % bytes_of(buffer.dtype) == 0;
  const DType dtype = is_whole ? buffer.dtype : DType::UInt8;
  return {dtype, {static_cast<int64_t>(buffer.bytes) / bytes_of(dtype)}};
}

bool looks_wrong(const sim::LaunchResult& result, const std::vector<Buffer*>& buffers) {
  if (!result.completed) return false;
  return result.loaded_unwritten || result.read_unwritten_buffer ||
         std::ranges::any_of(buffers, [](const Buffer* buffer) {
           return isa::find_non_finite(desc_of(*buffer).dtype, {buffer->data, buffer->bytes})
               .has_value();
         });
}

// A program does not say which tensors are its results. They are those that the launch has changed,
// but for a workspace.
void keep_results(Job& replay, const std::vector<Buffer*>& buffers) {
  std::erase_if(replay.outputs, [&](const JobOutput& output) {
    const Buffer& buffer = **std::ranges::find(buffers, output.name, &Buffer::name);
    const std::span now(buffer.data, buffer.bytes);
    const JobInput* before = replay.find_input(output.name);
    const bool is_result =
        to_lower(output.name).find("workspace") == std::string::npos &&
        (before != nullptr
             ? !std::ranges::equal(now, std::get<std::vector<std::byte>>(before->source))
             : std::ranges::any_of(now, [](std::byte byte) { return byte != std::byte{0}; }));
    if (!is_result && before == nullptr)
      replay.workspaces.push_back({output.name, output.desc.bytes()});
    return !is_result;
  });
}

}  // namespace

Session::Session()
    : run_{.job = {.name = program_settings().name, .chip = program_settings().chip},
           .completed = true},
      folder_(std::filesystem::absolute(program_settings().folder)),
      runtime_(run_.job.chip),
      memory_(runtime_),
      own_stream_(runtime_.create_stream()),
      last_launch_(runtime_.create_event()),
      process_(getpid()) {
  run_.recorder = std::make_unique<traces::Recorder>();
  on_exit(at_exit, nullptr);
}

Session& Session::get() {
  static auto* const kSession = new Session;  // the program's own destructors may still free memory
  return *kSession;
}

std::recursive_mutex& Session::mutex() {
  static auto* const kMutex = new std::recursive_mutex;
  return *kMutex;
}

// The launch as a job on a copy of its tensors, which run_job can diagnose as it does any other.
// It has no launch if that cannot be made, or costs too much.
Job Session::replay_of(const ProgramLaunch& launch) {
  constexpr uint64_t kMostCopiedBytes = uint64_t{256} << 20;
  Job job{.chip = chip(), .launches = {launch.planned}};
  uint64_t copied = 0;
  for (const void* pointer : launch.arguments) {
    const Buffer& buffer = *memory_.find(pointer);
    if (buffer.data != pointer) return {};
    job.launches[0].arguments.emplace_back(buffer.name);
    if (std::ranges::count(job.outputs, buffer.name, &JobOutput::name) > 0) continue;
    job.outputs.push_back({buffer.name, desc_of(buffer)});
    if (!buffer.was_copied_to && !buffer.was_passed) continue;
    copied += buffer.bytes;
    if (copied > kMostCopiedBytes) return {};
    job.inputs.push_back(
        {buffer.name, desc_of(buffer), std::vector(buffer.data, buffer.data + buffer.bytes)});
  }
  return job;
}

void Session::note_tensors(const std::vector<Buffer*>& buffers) {
  for (Buffer* buffer : buffers) {
    if (std::exchange(buffer->was_passed, true)) continue;
    if (buffer->was_copied_to)
      run_.job.inputs.push_back({buffer->name, desc_of(*buffer)});
    else
      run_.job.outputs.push_back({buffer->name, desc_of(*buffer)});
  }
}

void Session::launch(StreamId stream, ProgramLaunch launch) {
  // What the hooks share. It goes when the launch has ended or been dropped.
  struct Pending {
    ProgramLaunch launch;
    std::shared_ptr<const isa::Kernel> kernel;
    std::vector<Buffer*> buffers;
    Job replay;
  };
  const std::shared_ptr<Pending> pending(new Pending{std::move(launch)}, [](Pending* ended) {
    for (Buffer* buffer : ended->buffers) --buffer->pending_launches;
    delete ended;
  });
  const KernelLaunch& planned = pending->launch.planned;
  pending->kernel = make_kernel(planned);
  sim::Launch task{.kernel = pending->kernel.get(),
                   .blocks = planned.blocks,
                   .listeners = {run_.recorder.get()},
                   .checks = {.audit = true, .poison_buffers = true}};
  int64_t bytes = 0;
  for (const void* pointer : pending->launch.arguments) {
    Buffer* buffer = memory_.find(pointer);
    pending->buffers.push_back(buffer);
    ++buffer->pending_launches;
    task.arguments.push_back(buffer->address_of(pointer));
    bytes += static_cast<int64_t>(buffer->bytes);
  }
  const configs::CoreKind* kind = chip().find_core_kind(task.kernel->core_kind());
  task.max_cycles = program_settings().max_cycles.value_or(default_cycle_limit(
      bytes, std::min<int64_t>(planned.blocks, kind != nullptr ? kind->count : 1)));

  const auto on_start = [this, pending](Cycle /*start*/) {
    // A kernel that is launched in a loop is replayed only the first time.
    if (replayed_kernels_.insert(pending->kernel->name()).second)
      pending->replay = replay_of(pending->launch);
    note_tensors(pending->buffers);
    run_.kernels.push_back(pending->kernel);
    run_.recorder->begin_launch(*pending->kernel, run_.totals.cycles);
  };
  const auto on_end = [this, pending](const TaskRecord& record) {
    if (pending->replay.has_own_kernel() && looks_wrong(record.result, pending->buffers)) {
      keep_results(pending->replay, pending->buffers);
      replays_.emplace_back(std::move(pending->replay), run_.totals.cycles);
    }
    finish_launch(pending->launch.planned, record.result);
  };
  // A run's launches follow one another, whatever their streams.
  runtime_.wait(stream, last_launch_);
  runtime_.launch(stream, std::move(task), {on_start, on_end});
  runtime_.record(stream, last_launch_);
  on_exit(at_exit, nullptr);  // ahead of the destructors of whatever this has made
}

void Session::finish_launch(const KernelLaunch& planned, const sim::LaunchResult& result) {
  for (traces::Finding finding : result.findings) {
    finding.cycle += run_.totals.cycles;
    if (finding.kind == "max_cycles")
      finding.message += " (if the kernel does end, raise AICSIM_MAX_CYCLES)";
    run_.findings.push_back(std::move(finding));
  }
  run_.plan.launches.push_back(planned);
  run_.launches.push_back(result);
  run_.totals.add(result, chip());
  run_.completed = run_.completed && result.completed;
  has_new_failure_ = has_new_failure_ || !result.completed;
}

aclError Session::wait(const std::function<void()>& waiting) {
  const size_t launches = run_.launches.size();
  Stopwatch watch;
  try {
    waiting();
  } catch (const InputError&) {
    was_refused_ = was_refused_ || run_.kernels.size() > run_.launches.size();
    run_.kernels.resize(run_.launches.size());
    throw;
  }
  run_.wall.simulate += watch.lap();
  for (auto& [job, offset] : std::exchange(replays_, {})) {
    const ascendc::Silence silence;
    for (traces::Finding& finding : run_job(std::move(job), {.trace = false}).findings) {
      finding.cycle += offset;
      if (finding.kind == "uninitialized" || finding.kind == "overflow")
        run_.findings.push_back(std::move(finding));
    }
  }
  run_.wall.reference += watch.lap();
  report_findings();
  if (std::ranges::none_of(temporaries_, [&](const void* data) {
        return memory_.find(data)->pending_launches > 0;
      })) {
    for (const void* data : std::exchange(temporaries_, {})) memory_.release(data);
  }
  if (run_.launches.size() > launches && !has_ended_) on_exit(at_exit, nullptr);
  if (!std::exchange(has_new_failure_, false)) return ACL_SUCCESS;
  error_text() = "a kernel failed; see its findings";
  return ACL_ERROR_RT_AICORE_EXCEPTION;
}

void Session::warn(const std::string& kind, const Place& place, const std::string& message) {
  run_.findings.push_back({.kind = kind,
                           .severity = traces::Severity::Warning,
                           .message = message,
                           .source = {place.file, place.line},
                           .cycle = run_.totals.cycles});
  report_findings();
}

// Prints the new findings. One that a kernel in a loop repeats only adds to the count of the first.
void Session::report_findings() {
  std::vector<traces::Finding>& all = run_.findings;
  Run news;
  for (size_t at = findings_reported_; at < all.size(); ++at) {
    const auto known = std::ranges::find_if(
        all.begin(), all.begin() + findings_reported_, [&](const traces::Finding& old) {
          return old.kind == all[at].kind && old.source == all[at].source &&
                 old.instruction == all[at].instruction;
        });
    if (known == all.begin() + findings_reported_)
      news.findings.push_back(all[at]);
    else
      known->count += all[at].count;
  }
  all.resize(findings_reported_);
  all.insert(all.end(), news.findings.begin(), news.findings.end());
  findings_reported_ = all.size();
  for (const std::string& line : diagnostics(news)) fmt::print(stderr, "{}\n", line);
}

void Session::write_results() {
  run_.job.launches = run_.plan.launches;
  add_native_sources(run_);
  const ProgramSettings& settings = program_settings();
  const Analysis analysis = analyse(run_);
  const Uninterrupted guard;
  const Written written = write_run(run_, analysis, folder_, {.enabled = settings.trace});
  mention_backups(written);
  if (settings.quiet) return;
  fmt::print(
      stderr, "{}{}", summary_text(run_, analysis, written.timelines),
      summary_row("files",
                  (settings.folder / (settings.trace ? "report.html" : "summary.json")).string()));
}

void Session::at_exit(int status, void* /*unused*/) {
  const std::lock_guard lock(mutex());
  Session& session = get();
  if (session.process_ != getpid() || std::exchange(session.has_ended_, true)) return;
  std::cout.flush();
  std::fflush(nullptr);
  guard_launch([] { return Place{}; },
               [](Session& self) {
                 self.wait([&] { self.runtime_.synchronize(); });
                 if (!self.run_.launches.empty()) self.write_results();
               });
  if (status != 0 || (!session.was_refused_ && session.run_.passed())) return;
  // The C library lets a handler call exit again: the other handlers still run, and this status
  // holds.
  std::exit(session.was_refused_ ? 2 : 1);
}

Place place_of_program() {
  std::vector<void*> frames(32);
  frames.resize(backtrace(frames.data(), static_cast<int>(frames.size())));
  std::vector<uintptr_t> calls;  // each is just before where it returns to
  calls.reserve(frames.size());
  for (void* frame : frames) calls.push_back(reinterpret_cast<uintptr_t>(frame) - 1);
  const isa::SourceLine line = ascendc::users_line(calls).value_or(isa::SourceLine{});
  return {line.file, line.line};
}

aclError guard_call(const char* call, const std::function<aclError(Session&)>& work,
                    aclError failure) {
  const std::lock_guard lock(Session::mutex());
  try {
    return work(Session::get());
  } catch (const InputError& error) {
    say_error(error.place().file.empty() ? place_of_program() : error.place(),
              fmt::format("{}: {}", call, error.cause()));
    return failure;
  }
}

aclError guard_launch(const std::function<Place()>& place,
                      const std::function<void(Session&)>& work) {
  const std::lock_guard lock(Session::mutex());
  try {
    work(Session::get());
    return ACL_SUCCESS;
  } catch (const InputError& error) {
    say_error(error.place().file.empty() ? place() : error.place(), error.cause());
    Session::get().note_refusal();
    return ACL_ERROR_INVALID_PARAM;
  }
}

const std::string& latest_error() { return error_text(); }

StreamId stream_of(aclrtStream stream) {
  const auto number = reinterpret_cast<uintptr_t>(stream);
  return static_cast<StreamId>(std::min<uintptr_t>(number, UINT32_MAX));
}

}  // namespace aicsim::host::ascend_c
