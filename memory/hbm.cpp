#include "memory/hbm.h"

#include <algorithm>
#include <cstring>

namespace aicsim::memory {

Hbm::Hbm(const sc_core::sc_module_name& name, const configs::HbmDescription& description,
         const Clock& clock, GlobalMemory& contents)
    : sc_module(name),
      socket("socket"),
      description_(description),
      byte_time_(to_fine(1 / description.bytes_per_cycle)),
      clock_(clock),
      contents_(contents),
      load_per_cycle_(1 / static_cast<double>(description.load_cycles)),
      reads_forgotten_per_cycle_(1 / static_cast<double>(description.turnaround_cycles)) {
  socket.bind(static_cast<BlockingTarget&>(*this));
}

void Hbm::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const auto* lines = payload.get_extension<LinesExtension>();
  if (lines == nullptr && transport_dbg(payload) != payload.get_data_length()) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  const Cycle now = clock_.cycle_after(delay);
  const uint64_t turns =
      turnarounds(now, payload.is_read(), lines != nullptr ? lines->requests : 1);
  const uint64_t bytes = payload.get_data_length() + overhead_bytes(payload.is_read(), lines) +
                         turns * static_cast<uint64_t>(description_.turnaround_bytes);
  Cycle done = bandwidth_.reserve(now, bytes * byte_time_);
  const Cycle queueing = add_load(now, bytes * byte_time_);
  const Cycle issued = now + (lines != nullptr ? lines->issue_cycles : 0);
  const bool posted = lines != nullptr && lines->posted;
  done = posted ? std::max(done, issued) : std::max(done, issued + queueing) + description_.latency;
  delay = clock_.delay_to(done);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

uint64_t Hbm::overhead_bytes(bool is_read, const LinesExtension* lines) const {
  auto each = static_cast<uint64_t>(is_read ? description_.read_overhead_bytes
                                            : description_.write_overhead_bytes);
  if (lines == nullptr) return each;
  if (lines->repeated) each += static_cast<uint64_t>(description_.same_line_overhead_bytes);
  return lines->requests * each +
         lines->pages * static_cast<uint64_t>(description_.page_overhead_bytes);
}

// A stream in one direction never turns the bus round, and a mixed one does so at the pace of
// whichever direction is the rarer. So each write pays if there is a recent read to pair it with.
uint64_t Hbm::turnarounds(Cycle now, bool is_read, uint64_t requests) {
  const auto elapsed = static_cast<double>(now - std::min(now, load_at_));
  unpaired_reads_ *= std::max(0.0, 1 - elapsed * reads_forgotten_per_cycle_);
  if (is_read) {
    unpaired_reads_ += static_cast<double>(requests);
    return 0;
  }
  const uint64_t pairs = std::min(requests, static_cast<uint64_t>(unpaired_reads_));
  unpaired_reads_ -= static_cast<double>(pairs);
  return pairs;
}

// Lines fall unevenly on the channels, so a busy memory has queues well before it is saturated.
Cycle Hbm::add_load(Cycle now, FineCycles work) {
  const auto elapsed = static_cast<double>(now - std::min(now, load_at_));
  const double load = load_ * std::max(0.0, 1 - elapsed * load_per_cycle_);
  load_ = load + static_cast<double>(work) / kFineCycle * load_per_cycle_;
  load_at_ = now;
  return static_cast<Cycle>(std::min(load, 1.0) * static_cast<double>(description_.loaded_latency));
}

bool Hbm::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& region) {
  const Allocation* allocation = contents_.find_below(payload.get_address());
  if (allocation == nullptr) return false;
  const uint64_t last = allocation->address + allocation->mapped_bytes - 1;
  if (payload.get_address() > last) return false;
  region.set_dmi_ptr(reinterpret_cast<unsigned char*>(allocation->storage.data()));
  region.set_start_address(allocation->address);
  region.set_end_address(last);
  region.allow_read_write();
  return true;
}

unsigned Hbm::transport_dbg(tlm::tlm_generic_payload& payload) {
  const unsigned length = payload.get_data_length();
  tlm::tlm_dmi region;
  if (!get_direct_mem_ptr(payload, region) ||
      payload.get_address() + length - 1 > region.get_end_address()) {
    return 0;
  }
  unsigned char* bytes =
      region.get_dmi_ptr() + (payload.get_address() - region.get_start_address());
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), bytes, length);
  if (payload.is_write()) std::memcpy(bytes, payload.get_data_ptr(), length);
  return length;
}

}  // namespace aicsim::memory
