// Keeps the records of a run, compactly and within a budget, for pictures drawn afterwards.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "traces/record.h"

namespace aicsim::traces {

// About 15 MB in memory and 100 MB as a trace, which Perfetto still opens with ease.
inline constexpr uint64_t kDefaultRecordBudget = 500'000;

struct RecordedLaunch {
  const isa::Kernel* kernel = nullptr;
  Cycle offset = 0;  // from the start of the run
};

// What the budget allowed.
struct Coverage {
  uint64_t budget = 0;
  uint64_t records_seen = 0;
  uint64_t records_kept = 0;
  std::vector<int> cores_kept;
  std::vector<int> cores_left_out;
  bool cut_short = false;  // even one core was too much, so only its beginning is kept

  bool is_complete() const { return records_kept == records_seen; }
};

// Past its budget it drops whole cores, the highest numbers first.
class Recorder final : public Listener {
 public:
  explicit Recorder(uint64_t budget = kDefaultRecordBudget) : budget_(budget) {}

  // The records that follow are of this launch. Its kernel must outlive the recorder's readers.
  void begin_launch(const isa::Kernel& kernel, Cycle offset);
  void on_record(const Record& record) override;

  const std::vector<RecordedLaunch>& launches() const { return launches_; }
  Coverage coverage() const;

  // One core's records, as and in the order that they came, each with the index of its launch.
  void replay(int core, const std::function<void(const Record&, size_t launch)>& visit) const;

 private:
  struct Page {
    size_t used = 0;
    std::array<std::byte, size_t{16} << 10> bytes;
  };
  struct CoreLog {
    std::vector<std::unique_ptr<Page>> pages;
    Cycle last_end = 0;
    uint64_t seen = 0;
    uint64_t kept = 0;
  };

  void make_room();

  const isa::Opcode* opcodes_ = isa::all_opcodes().data();
  uint64_t budget_;
  uint64_t kept_ = 0;
  size_t first_closed_core_ = SIZE_MAX;  // from here up, cores take no more records
  std::vector<CoreLog> cores_;
  std::vector<RecordedLaunch> launches_;
};

}  // namespace aicsim::traces
