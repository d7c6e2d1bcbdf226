// What each pipe of one core knows to have completed, from flags, barriers and dispatch alone.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cores/flags.h"
#include "cores/slot.h"
#include "memory/region.h"
#include "memory/ring.h"
#include "sim/checkers/clock.h"
#include "sim/checkers/sync_audit.h"

namespace aicsim::sim {

class PipeOrder {
 public:
  // Ends the audit too.
  void reset();
  // From now on it traces what each wait tells. What is known already earns no credit.
  void begin_audit(SyncAudit& audit);
  bool is_audited() const { return audit_ != nullptr; }

  // What the scalar unit knows reaches a pipe with the next instruction that it dispatches there.
  void dispatch(const cores::Slot& slot, Pipe pipe) {
    if (!is_told_[index_of(pipe)]) send_news(pipe, slot.dispatched);
  }
  void start(const cores::Slot& slot, Pipe pipe) {
    if (!views_[index_of(pipe)].on_the_way.empty()) receive_news(pipe, slot.dispatched);
  }

  // The epoch of an access that starts now.
  Epoch touch(Pipe pipe) {
    View& view = views_[index_of(pipe)];
    view.is_epoch_used = true;
    return view.closed + 1;
  }
  const Clock& clock(Pipe pipe) const { return views_[index_of(pipe)].known.clock; }
  // Its clock once all that it has started has completed.
  Clock final_clock(Pipe pipe) { return publish(pipe).clock; }

  // Whether a set_flag that starts now follows the wait that cleared its flag. Needs the audit.
  bool is_surely_clear(const isa::Instruction& flag);
  void set_flag(const isa::Instruction& flag, SyncAudit::Site site);
  void wait_flag(const isa::Instruction& flag, SyncAudit::Site site);
  void barrier(Pipe pipe, SyncAudit::Site site);
  // The scalar unit has heard from other cores, perhaps about this one too.
  void hear(const Clock& clock);

  // Unit flags order `mad` and FixPipe on some of L0C.
  void await_units(Pipe pipe, memory::ByteRange units);
  void flip_units(Pipe pipe, memory::ByteRange units);

  // For the audit: an access on `pipe` needs to follow that epoch of `other`; or all that it does.
  void rely_on(Pipe pipe, Pipe other, Epoch epoch);
  void rely_on_all(Pipe pipe);

 private:
  struct News {
    Clock clock;
    std::array<Route, kPipeCount> routes{};  // only for the audit
    SyncAudit::Site setter = SyncAudit::kNoSite;
  };
  struct Dispatched {
    News news;
    Cycle at = 0;
  };
  struct View {
    Epoch closed = 0;  // its own last epoch
    bool is_epoch_used = false;
    memory::Ring<Dispatched> on_the_way;
    News known;
    Clock credited;
    std::array<bool, kPipeCount> is_route_direct{};
  };
  struct Flip {
    Pipe pipe;
    memory::ByteRange units;
    News news;
  };
  struct Flag {
    memory::Ring<News> queue;  // a set_flag can start before the last has been taken
    Epoch cleared = 0;         // of the waiting pipe; only for the audit
  };

  void send_news(Pipe pipe, Cycle dispatched);
  void receive_news(Pipe pipe, Cycle dispatched);
  void publish(Pipe pipe, News& news);
  News publish(Pipe pipe);
  static void trace_routes(View& view, const News& news, SyncAudit::Site site);
  void learn(Pipe pipe, const News& news, SyncAudit::Site site);
  Flag& state_of(const isa::Instruction& flag);
  uint16_t add_flag();

  SyncAudit* audit_ = nullptr;
  std::array<bool, kPipeCount> is_told_{};  // of all that the scalar unit knows
  std::array<View, kPipeCount> views_;
  std::array<uint16_t, cores::Flags::kCount> flag_numbers_{};
  std::vector<Flag> flags_;  // those in use, numbered from 1
  std::vector<Flip> flips_;
};

}  // namespace aicsim::sim
