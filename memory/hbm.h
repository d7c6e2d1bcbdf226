#pragma once

#include <cstdint>

#include "configs/chip.h"
#include "memory/bandwidth.h"
#include "memory/clock.h"
#include "memory/global_memory.h"
#include "memory/transaction.h"

namespace aicsim::memory {

// One queue for reads and writes. Not modelled: channels, banks and refresh, except as the
// overheads of a request and as a latency that grows with the load.
class Hbm final : public sc_core::sc_module, private BlockingTarget {
 public:
  Hbm(const sc_core::sc_module_name& name, const configs::HbmDescription& description,
      const Clock& clock, GlobalMemory& contents);

  // Forgets the work that an abandoned launch left queued.
  void drop_backlog() {
    bandwidth_ = {};
    load_ = 0;
    unpaired_reads_ = 0;
  }

  tlm::tlm_target_socket<> socket;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& region) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

  uint64_t overhead_bytes(bool is_read, const LinesExtension* lines) const;
  // How many of these requests turn the bus round.
  uint64_t turnarounds(Cycle now, bool is_read, uint64_t requests);
  // Adds work to the load, and returns how long a request queues at the load that it found.
  Cycle add_load(Cycle now, FineCycles work);

  const configs::HbmDescription description_;
  const FineCycles byte_time_;
  const Clock& clock_;
  GlobalMemory& contents_;
  Bandwidth bandwidth_;
  const double load_per_cycle_;
  double load_ = 0;  // the busy share of recent time, as of `load_at_`
  Cycle load_at_ = 0;
  const double reads_forgotten_per_cycle_;
  double unpaired_reads_ = 0;  // recent ones, as of `load_at_`
};

}  // namespace aicsim::memory
