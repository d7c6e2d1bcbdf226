#pragma once

#include <cstdint>

#include "configs/chip.h"
#include "memory/bandwidth.h"
#include "memory/clock.h"
#include "memory/l2_tags.h"
#include "memory/recent_chunks.h"
#include "memory/transaction.h"
#include "traces/counters.h"

namespace aicsim::memory {

// The write-back cache that all cores share. Not modelled: slices, and the distance to them.
class L2 final : public sc_core::sc_module, private BlockingTarget, private BlockingInitiator {
 public:
  // Adds what it does, and what it asks of HBM, to `counters`.
  L2(const sc_core::sc_module_name& name, const configs::L2Description& description,
     int64_t hbm_page_bytes, const Clock& clock, traces::MemoryCounters& counters);

  void flush() { tags_.clear(); }
  void invalidate(uint64_t address, uint64_t bytes);
  // Forgets the work that an abandoned launch left queued.
  void drop_backlog() {
    bandwidth_ = {};
    recent_.clear();
  }

  tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 0> cores;  // takes any number
  tlm::tlm_initiator_socket<> memory;

 private:
  struct Traffic {
    uint64_t requests = 0;
    uint64_t bytes = 0;
    uint64_t pages = 0;
    bool repeated = false;
  };

  // What a request comes to.
  struct Work {
    uint64_t lines = 0;
    uint64_t misses = 0;
    uint64_t sector_bytes = 0;
    Traffic reads;  // of HBM
    Traffic writes;
  };

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& region) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

  Cycle serve(const Request& request, const sc_core::sc_time& delay);
  // Takes several runs only if they are read, and are a whole number of lines apart.
  void add_runs(isa::AccessKind kind, const Runs& runs, Work& work);
  void add_lines(const L2Tags::Lines& lines, bool write, bool fetch, Work& work);
  uint64_t pages_of(const Runs& runs) const;
  Cycle ask_memory(tlm::tlm_command command, const Request& cause, Traffic traffic,
                   sc_core::sc_time delay);

  const configs::L2Description description_;
  const int line_bits_;
  const int page_bits_;
  const FineCycles byte_time_;
  const Clock& clock_;
  traces::MemoryCounters& counters_;
  L2Tags tags_;
  Bandwidth bandwidth_;
  Transaction<LinesExtension> lines_;
  RecentChunks recent_;
};

}  // namespace aicsim::memory
