#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "cores/crew.h"
#include "cores/sequencer.h"
#include "isa/instruction_source.h"
#include "traces/finding.h"
#include "traces/record.h"

namespace aicsim::cores {

class Effects;
class LaunchObserver;

// Keeps one finding of a kind for each instruction, and counts the rest.
class FindingLog {
 public:
  // `describe` makes the finding, and is called only the first time. `pc` may hold two.
  template <typename Describe>
  void add(const std::string& kind, traces::Severity severity, uint64_t pc, Describe describe) {
    const auto [entry, is_new] = index_.try_emplace({kind, severity, pc}, findings_.size());
    if (is_new) {
      findings_.push_back(describe());
    } else {
      ++findings_[entry->second].count;
    }
  }

  void add(traces::Finding finding) { findings_.push_back(std::move(finding)); }

  bool empty() const { return findings_.empty(); }

  std::vector<traces::Finding> take() {
    std::ranges::stable_sort(findings_, {}, &traces::Finding::cycle);
    return std::move(findings_);
  }

 private:
  std::map<std::tuple<std::string, traces::Severity, uint64_t>, size_t> index_;
  std::vector<traces::Finding> findings_;
};

// One launch, as the cores see it. Cycles here and in the cores count from the chip's power-on.
struct Task {
  const isa::Kernel* kernel = nullptr;
  uint32_t blocks = 1;
  Crew crew;
  std::span<const uint64_t> arguments;
  bool timing_only = false;
  std::span<traces::Listener* const> listeners;
  Effects* effects = nullptr;
  LaunchObserver* observer = nullptr;
  bool poisons_buffers = false;
  bool lines_up_sets = false;  // see isa::NativeKernel
  Cycle start = 0;
  Cycle deadline = kNever - 1;  // the last cycle that it may reach

  uint64_t instructions = 0;
  uint64_t flag_serials = 0;
  FindingLog findings;
};

}  // namespace aicsim::cores
