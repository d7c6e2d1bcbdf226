#pragma once

#include "memory/clock.h"
#include "memory/port.h"
#include "memory/transaction.h"

namespace aicsim::memory {

// A core's initiator socket.
class SocketPort final : public sc_core::sc_module, public Port, private BlockingInitiator {
 public:
  SocketPort(const sc_core::sc_module_name& name, const Clock& clock);

  Cycle transact(const Request& request, Cycle now) override;
  std::byte* bytes_at(uint64_t address) override;

  tlm::tlm_initiator_socket<> socket;

 private:
  const Clock& clock_;
  Transaction<ChunkExtension> chunk_;
};

}  // namespace aicsim::memory
