#pragma once

#include <cstdint>

#include "configs/chip.h"
#include "memory/bandwidth.h"
#include "memory/clock.h"
#include "memory/global_memory.h"
#include "memory/transaction.h"

namespace aicsim::memory {

// One queue for reads and writes. Not modelled: channels, banks, rows and refresh, except as the
// overhead of a request.
class Hbm final : public sc_core::sc_module, private BlockingTarget {
 public:
  Hbm(const sc_core::sc_module_name& name, const configs::HbmDescription& description,
      const Clock& clock, GlobalMemory& contents);

  // Forgets the work that an abandoned launch left queued.
  void drop_backlog() { bandwidth_ = {}; }

  tlm::tlm_target_socket<> socket;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& region) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

  const configs::HbmDescription description_;
  const FineCycles byte_time_;
  const Clock& clock_;
  GlobalMemory& contents_;
  Bandwidth bandwidth_;
};

}  // namespace aicsim::memory
