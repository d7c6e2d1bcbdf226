// Keeps the records of a run compactly, so that all that is drawn from them can wait for its end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "traces/record.h"

namespace aicsim::traces {

class PagePool;
class Tally;

struct Retention {
  uint64_t records = 5'000'000;  // about 160 MB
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
  int core_count() const { return core_count_; }
  uint64_t records_seen(int core) const {
    return core < core_count() ? cores_[core].kept + cores_[core].dropped : 0;
  }
  uint64_t records_kept(int core) const { return core < core_count() ? cores_[core].kept : 0; }
  bool is_whole(int core) const { return records_kept(core) == records_seen(core); }

  // What is kept of one core in one launch, as and in the order that it came, up to `most` records.
  // Returns how many there were.
  uint64_t replay(int core, size_t launch, const Visit& visit, uint64_t most = UINT64_MAX) const;

  // Of every record, kept or not.
  Tally tally() const;

 private:
  struct Pages {
    std::vector<std::byte*> pages;
    uint64_t records_before = 0;  // in the core's earlier launches
  };
  // What a record leaves out while it stays the same.
  struct Previous {
    uint32_t block = 0;
    isa::ControlRegisters control;
    isa::CubeRegisters cube;
  };
  struct alignas(64) CoreLog {
    std::byte* next = nullptr;  // in the page being filled
    std::byte* last = nullptr;  // where a record can start in it
    uint64_t kept = 0;
    Previous previous;
    uint64_t dropped = 0;
    bool is_closed = false;  // its records, the kept ones too, are in `dropped_`
    std::vector<Pages> launches;
  };

  void keep_any(const Record& record);
  // Returns whether the record is to be kept, and then its core's page has room.
  bool prepare_for(const Record& record);
  void make_room(int arriving);
  void tally_core(int core, Tally& tally) const;

  const isa::Opcode* opcodes_ = isa::all_opcodes().data();
  Retention retention_;
  uint64_t kept_ = 0;
  int core_count_ = 0;
  std::vector<CoreLog> cores_;
  std::vector<RecordedLaunch> launches_;
  std::unique_ptr<PagePool> pool_;
  std::unique_ptr<Tally> dropped_;
};

}  // namespace aicsim::traces
