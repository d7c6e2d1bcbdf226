#include "memory/outside_memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/support/input_error.h"

namespace aicsim::memory {
namespace {

// A payload's length has 32 bits.
constexpr size_t kMostPayloadBytes = size_t{1} << 30;

void fill_payload(tlm::tlm_generic_payload& payload, tlm::tlm_command command, uint64_t address,
                  std::span<std::byte> data) {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(data.data()));
  payload.set_data_length(static_cast<unsigned>(data.size()));
  payload.set_streaming_width(static_cast<unsigned>(data.size()));
}

[[noreturn]] void throw_refusal(const tlm::tlm_generic_payload& payload, uint64_t bus_address,
                                const Allocation& tensor, std::string_view answer) {
  throw InputError(fmt::format("the platform's memory refused to {} {} bytes of '{}' at {:#x}: {}",
                               payload.is_read() ? "read" : "write", payload.get_data_length(),
                               tensor.name, bus_address, answer));
}

}  // namespace

OutsideMemory::OutsideMemory(const sc_core::sc_module_name& name, GlobalMemory& allocations,
                             bool use_dmi)
    : sc_module(name), l2("l2"), bus("bus"), allocations_(allocations), use_dmi_(use_dmi) {
  l2.bind(static_cast<BlockingTarget&>(*this));
  bus.bind(static_cast<BlockingInitiator&>(*this));
}

uint64_t OutsideMemory::map(const std::string& name, uint64_t bus_address, uint64_t bytes) {
  if (bytes == 0) throw InputError(fmt::format("'{}' has no bytes to map", name));
  // Neither L2 nor the checkers would know that two addresses are the same byte.
  for (const auto& [address, window] : windows_) {
    const Allocation& other = allocations_.at(address);
    if (bus_address < window.bus_address + other.bytes && window.bus_address < bus_address + bytes)
      throw InputError(fmt::format("'{}' overlaps '{}', which is mapped", name, other.name));
  }
  const uint64_t address = allocations_.allocate(bytes, name);
  allocations_.at(address).values = Allocation::Values::Known;
  windows_[address] = {.bus_address = bus_address};
  return address;
}

uint64_t OutsideMemory::unmap(uint64_t address) {
  if (windows_.erase(address) == 0)
    throw InputError(fmt::format("{:#x} is not the address of a mapped tensor", address));
  const uint64_t freed = allocations_.at(address).mapped_bytes;
  allocations_.release(address);
  return freed;
}

void OutsideMemory::acquire() {
  for (auto& [address, window] : windows_) {
    const Allocation& tensor = allocations_.at(address);
    // A core may touch the padding after a tensor, so the pointer must cover that too.
    window.direct = use_dmi_ ? ask_for_pointer(window.bus_address, tensor.mapped_bytes) : nullptr;
    if (window.direct != nullptr) continue;
    window.fetched.resize(tensor.bytes);
    move_untimed(tlm::TLM_READ_COMMAND, tensor, 0, window.fetched);
    std::ranges::copy(window.fetched, tensor.storage.data());
  }
}

// Only the bytes that changed, so that what others wrote meanwhile is kept.
void OutsideMemory::write_back() {
  for (const auto& [address, window] : windows_) {
    const Allocation& tensor = allocations_.at(address);
    std::byte* copy = tensor.storage.data();
    const std::vector<std::byte>& before = window.fetched;
    if (std::equal(before.begin(), before.end(), copy)) continue;
    carried_.resize(before.size());
    move_untimed(tlm::TLM_READ_COMMAND, tensor, 0, carried_);
    for (size_t i = 0; i < before.size(); ++i) {
      if (copy[i] != before[i]) carried_[i] = copy[i];
    }
    move_untimed(tlm::TLM_WRITE_COMMAND, tensor, 0, carried_);
  }
}

void OutsideMemory::release() {
  for (auto& [address, window] : windows_) window = {.bus_address = window.bus_address};
}

// L2 tells how many bytes an access costs, but not which lines: the transaction is put at the
// access's own address, and kept within its tensor.
void OutsideMemory::b_transport(tlm::tlm_generic_payload& lines, sc_core::sc_time& delay) {
  const Allocation& tensor = *allocations_.find_below(lines.get_address());
  carried_.resize(std::min<uint64_t>(lines.get_data_length(), tensor.bytes));
  const uint64_t offset =
      std::min<uint64_t>(lines.get_address() - tensor.address, tensor.bytes - carried_.size());
  // The cores deliver the values, so a write must leave the memory as it is.
  if (lines.is_write()) move_untimed(tlm::TLM_READ_COMMAND, tensor, offset, carried_);

  const uint64_t bus_address = windows_.at(tensor.address).bus_address + offset;
  tlm::tlm_generic_payload payload;
  fill_payload(payload, lines.get_command(), bus_address, carried_);
  bus->b_transport(payload, delay);
  if (payload.is_response_error()) {
    throw_refusal(payload, bus_address, tensor, payload.get_response_string());
  }
  lines.set_response_status(tlm::TLM_OK_RESPONSE);
}

bool OutsideMemory::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& region) {
  const Allocation* tensor = allocations_.find_below(payload.get_address());
  if (tensor == nullptr) return false;
  std::byte* direct = windows_.at(tensor->address).direct;
  region.set_dmi_ptr(reinterpret_cast<unsigned char*>(direct ? direct : tensor->storage.data()));
  region.set_start_address(tensor->address);
  region.set_end_address(tensor->address + tensor->mapped_bytes - 1);
  region.allow_read_write();
  return true;
}

// Transfers in flight hold the pointer, and cannot give it back.
void OutsideMemory::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  for (const auto& [address, window] : windows_) {
    const Allocation& tensor = allocations_.at(address);
    if (window.direct == nullptr || last < window.bus_address ||
        first >= window.bus_address + tensor.mapped_bytes) {
      continue;
    }
    throw InputError(fmt::format(
        "the platform withdrew DMI to '{}' during a launch; build the chip with use_dmi = false",
        tensor.name));
  }
}

std::byte* OutsideMemory::ask_for_pointer(uint64_t bus_address, uint64_t bytes) {
  tlm::tlm_generic_payload payload;
  fill_payload(payload, tlm::TLM_WRITE_COMMAND, bus_address, {});
  tlm::tlm_dmi region;
  if (!bus->get_direct_mem_ptr(payload, region) || !region.is_read_write_allowed() ||
      region.get_start_address() > bus_address ||
      region.get_end_address() < bus_address + bytes - 1) {
    return nullptr;
  }
  return reinterpret_cast<std::byte*>(region.get_dmi_ptr()) +
         (bus_address - region.get_start_address());
}

void OutsideMemory::move_untimed(tlm::tlm_command command, const Allocation& tensor,
                                 uint64_t offset, std::span<std::byte> data) {
  const Window& window = windows_.at(tensor.address);
  if (window.direct != nullptr && command == tlm::TLM_READ_COMMAND) {
    std::copy_n(window.direct + offset, data.size(), data.begin());
    return;
  }
  // A target may move less than it is asked to, as at the end of a page or a bank.
  for (uint64_t bus_address = window.bus_address + offset; !data.empty();) {
    tlm::tlm_generic_payload payload;
    fill_payload(payload, command, bus_address,
                 data.first(std::min(data.size(), kMostPayloadBytes)));
    const size_t moved = std::min<size_t>(bus->transport_dbg(payload), data.size());
    if (moved == 0) throw_refusal(payload, bus_address, tensor, "transport_dbg moved nothing");
    bus_address += moved;
    data = data.subspan(moved);
  }
}

}  // namespace aicsim::memory
