#include "memory/socket_port.h"

#include <fmt/format.h>

#include <stdexcept>

#include "memory/global_memory.h"

namespace aicsim::memory {

SocketPort::SocketPort(const sc_core::sc_module_name& name, const Clock& clock)
    : sc_module(name), socket("socket"), clock_(clock) {
  socket.bind(static_cast<BlockingInitiator&>(*this));
}

Cycle SocketPort::transact(const Request& request, Cycle now) {
  chunk_.extension.request = request;
  tlm::tlm_generic_payload& payload = chunk_.payload;
  payload.set_command(request.kind == isa::AccessKind::Read ? tlm::TLM_READ_COMMAND
                                                            : tlm::TLM_WRITE_COMMAND);
  payload.set_address(request.runs.address);
  payload.set_data_length(static_cast<unsigned>(request.runs.bytes * request.runs.count));
  sc_core::sc_time delay = clock_.delay_to(now);
  socket->b_transport(payload, delay);
  return clock_.cycle_after(delay);
}

std::byte* SocketPort::bytes_at(uint64_t address) {
  address &= ~kBypassL2;
  chunk_.payload.set_address(address);
  tlm::tlm_dmi region;
  if (!socket->get_direct_mem_ptr(chunk_.payload, region)) {
    throw std::logic_error(fmt::format("the memory gives no direct access to {:#x}", address));
  }
  return reinterpret_cast<std::byte*>(region.get_dmi_ptr()) +
         (address - region.get_start_address());
}

}  // namespace aicsim::memory
