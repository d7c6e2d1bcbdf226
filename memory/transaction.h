// What passes through the chip's TLM-2.0 sockets.
//
// The data of a transfer lands long after it was asked for, so cores move bytes through DMI, and
// b_transport only takes their time: one transaction stands for a whole chunk, which an extension
// describes. A transaction without an extension is an ordinary one, and its data is moved too.
#pragma once

#include <cstdint>
#include <tlm>

#include "memory/port.h"

namespace aicsim::memory {

template <typename Derived>
struct CopyableExtension : tlm::tlm_extension<Derived> {
  tlm::tlm_extension_base* clone() const override {
    return new Derived(static_cast<const Derived&>(*this));
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    static_cast<Derived&>(*this) = static_cast<const Derived&>(other);
  }
};

// From a core to L2.
struct ChunkExtension final : CopyableExtension<ChunkExtension> {
  Request request;
};

// From L2 to HBM: the payload's length is spread over this many requests.
struct LinesExtension final : CopyableExtension<LinesExtension> {
  uint64_t requests = 0;
  uint64_t pages = 0;      // that they open
  Cycle issue_cycles = 0;  // from the first of them to the last
  bool repeated = false;   // earlier requests for the same lines are still waiting
  bool posted = false;     // nothing waits for the data, only for room in the queue
};

// A payload that is used over and over, with its extension.
template <typename Extension>
struct Transaction {
  Transaction() { payload.set_extension(&extension); }
  ~Transaction() { payload.clear_extension(&extension); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  Extension extension;
  tlm::tlm_generic_payload payload;
};

// The backward path of an initiator that only blocks, and keeps no DMI pointer past a launch.
struct BlockingInitiator : tlm::tlm_bw_transport_if<> {
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                     tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}
};

// A target whose b_transport never waits, and so can answer a non-blocking call at once.
struct BlockingTarget : tlm::tlm_fw_transport_if<> {
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) override {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  }
};

}  // namespace aicsim::memory
