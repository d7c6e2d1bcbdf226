// The simulated chip of a host program, and the run that its launches add up to. The results are
// written as the program ends.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "host/ascendc/api/acl.h"
#include "host/ascendc/program/memory.h"
#include "host/runs/run.h"

namespace aicsim::host::ascend_c {

struct ProgramLaunch {
  KernelLaunch planned;                // without its arguments
  std::vector<const void*> arguments;  // into buffers that have their names
};

class Session {
 public:
  // Made on first use. Callers hold mutex().
  static Session& get();
  static std::recursive_mutex& mutex();

  Runtime& runtime() { return runtime_; }
  ProgramMemory& memory() { return memory_; }
  const configs::Chip& chip() const { return run_.job.chip; }
  // For the copies that the host waits for, which belong to none of the program's streams.
  StreamId own_stream() const { return own_stream_; }

  // Throws InputError.
  void launch(StreamId stream, ProgramLaunch launch);
  // Does `waiting`, and reports what the launches that ended found. An error if one of them failed.
  aclError wait(const std::function<void()>& waiting);
  void warn(const std::string& kind, const Place& place, const std::string& message);
  // Once no launch needs it, and the host has waited.
  void release_when_idle(const Buffer& buffer) { temporaries_.push_back(buffer.data); }
  // The program will end with status 2.
  void note_refusal() { was_refused_ = true; }

 private:
  Session();
  Job replay_of(const ProgramLaunch& launch);
  void note_tensors(const std::vector<Buffer*>& buffers);
  void finish_launch(const KernelLaunch& planned, const sim::LaunchResult& result);
  void report_findings();
  void write_results();
  static void at_exit(int status, void* unused);

  Run run_;
  std::filesystem::path folder_;
  Runtime runtime_;
  ProgramMemory memory_;
  StreamId own_stream_;
  EventId last_launch_;
  std::set<std::string> replayed_kernels_;
  std::vector<std::pair<Job, Cycle>> replays_;  // that are due, and when each launch began
  std::vector<const void*> temporaries_;
  size_t findings_reported_ = 0;
  bool has_new_failure_ = false;
  bool was_refused_ = false;
  bool has_ended_ = false;
  int process_;
};

// Runs one of the vendor's calls. If it throws InputError, says so at the program's line, and gives
// `failure`.
aclError guard_call(const char* call, const std::function<aclError(Session&)>& work,
                    aclError failure = ACL_ERROR_INVALID_PARAM);
// The same for a launch, which a program often does not check, so that it sets the exit status.
aclError guard_launch(const std::function<Place()>& place,
                      const std::function<void(Session&)>& work);
// The line of the program from which it has called aicsim.
Place place_of_program();
// What those last said.
const std::string& latest_error();

StreamId stream_of(aclrtStream stream);

}  // namespace aicsim::host::ascend_c
