// Keeps the records of a run compactly, so that all that is drawn from them can wait for its end.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "traces/record.h"

namespace aicsim::traces {

class Tally;

struct Retention {
  uint64_t records = 5'000'000;  // about 130 MB
  std::vector<int> first_cores;  // the last to be dropped, the most wanted first
};

struct RecordedLaunch {
  const isa::Kernel* kernel = nullptr;
  Cycle offset = 0;  // from the start of the run
};

// Past its limit it drops whole cores, the highest numbers first, and only tallies their records.
// If one core alone is too long, its beginning is kept.
class Recorder final : public Listener {
 public:
  using Visit = std::function<void(const Record&)>;

  explicit Recorder(Retention retention = {});
  ~Recorder() override;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // The records that follow are of this launch. Its kernel must outlive the recorder's readers.
  void begin_launch(const isa::Kernel& kernel, Cycle offset);
  void on_record(const Record& record) override;

  const std::vector<RecordedLaunch>& launches() const { return launches_; }
  uint64_t limit() const { return retention_.records; }
  int core_count() const { return static_cast<int>(cores_.size()); }
  uint64_t records_seen(int core) const { return core < core_count() ? cores_[core].seen : 0; }
  uint64_t records_kept(int core) const { return core < core_count() ? cores_[core].kept : 0; }
  bool is_whole(int core) const { return records_kept(core) == records_seen(core); }

  // What is kept of one core in one launch, as and in the order that it came, up to `most` records.
  // Returns how many there were.
  uint64_t replay(int core, size_t launch, const Visit& visit, uint64_t most = UINT64_MAX) const;

  // Of every record, kept or not.
  Tally tally() const;

 private:
  struct Page {
    size_t used = 0;
    std::array<std::byte, size_t{16} << 10> bytes;
  };
  // Each record is packed against the one before.
  struct Previous {
    Cycle end = 0;
    uint32_t block = 0;
    isa::ControlRegisters control;
    isa::CubeRegisters cube;
  };
  struct CoreLog {
    Page* page = nullptr;  // being filled
    uint64_t seen = 0;
    uint64_t kept = 0;
    bool is_closed = false;  // its records, the kept ones too, are in `dropped_`
    Previous previous;
    std::vector<std::vector<std::unique_ptr<Page>>> pages;  // by launch
  };

  void pack(const Record& record, CoreLog& log);
  void make_room(int arriving);
  void tally_core(int core, Tally& tally) const;

  const isa::Opcode* opcodes_ = isa::all_opcodes().data();
  Retention retention_;
  uint64_t kept_ = 0;
  std::vector<CoreLog> cores_;
  std::vector<RecordedLaunch> launches_;
  std::unique_ptr<Tally> dropped_;
};

}  // namespace aicsim::traces
