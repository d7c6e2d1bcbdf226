#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "memory/global_memory.h"
#include "memory/transaction.h"

namespace aicsim::memory {

// Stands behind L2 in HBM's place, and turns what L2 asks into base-protocol transactions for
// somebody else's memory. The cores need pointers, so they work in place where that memory grants
// DMI, and elsewhere on a copy that lasts for one launch. Throws InputError.
class OutsideMemory final : public sc_core::sc_module,
                            private BlockingTarget,
                            private BlockingInitiator {
 public:
  OutsideMemory(const sc_core::sc_module_name& name, GlobalMemory& allocations, bool use_dmi);

  // Makes an allocation that stands for those bytes of the bus, and returns its address.
  uint64_t map(const std::string& name, uint64_t bus_address, uint64_t bytes);
  // Returns how many addresses that frees.
  uint64_t unmap(uint64_t address);

  // Around each launch.
  void acquire();
  void write_back();
  // Gives up the direct pointers, also after a launch that failed.
  void release();

  tlm::tlm_target_socket<> l2;
  tlm::tlm_initiator_socket<> bus;

 private:
  struct Window {
    uint64_t bus_address = 0;
    std::byte* direct = nullptr;
    std::vector<std::byte> fetched;  // without `direct`: what the copy held before the launch
  };

  void b_transport(tlm::tlm_generic_payload& lines, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& region) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;

  std::byte* ask_for_pointer(uint64_t bus_address, uint64_t bytes);
  void move_untimed(tlm::tlm_command command, const Allocation& tensor, uint64_t offset,
                    std::span<std::byte> data);

  GlobalMemory& allocations_;
  const bool use_dmi_;
  std::map<uint64_t, Window> windows_;  // by the allocation's address
  std::vector<std::byte> carried_;      // by the transaction in progress
};

}  // namespace aicsim::memory
