#include "sim/device.h"

#include <fmt/format.h>

#include <stdexcept>

#include "isa/support/input_error.h"
#include "sim/chip_module.h"
#include "sim/private_kernel.h"

namespace aicsim::sim {
namespace {

// Nothing else lives in the device's SystemC kernel, so the chip need rarely return to it.
constexpr Cycle kDeviceQuantum = 100'000;

memory::Allocation& allocation_around(memory::GlobalMemory& memory, uint64_t address,
                                      uint64_t bytes) {
  memory::Allocation* found = memory.find_below(address);
  if (found == nullptr || address - found->address > found->bytes) {
    throw InputError(fmt::format("the address {:#x} is in no allocation of the device", address));
  }
  if (bytes > found->bytes - (address - found->address)) {
    throw InputError(fmt::format("{} bytes from byte {} go past the end of '{}', which has {}",
                                 bytes, address - found->address, found->name, found->bytes));
  }
  return *found;
}

}  // namespace

struct Device::Impl {
  explicit Impl(const configs::Chip& description) {
    const PrivateKernel::Scope scope(kernel);
    chip = std::make_unique<ChipModule>("chip", description, kDeviceQuantum);
  }

  ~Impl() {
    const PrivateKernel::Scope scope(kernel);
    chip.reset();
  }

  PrivateKernel kernel;
  std::unique_ptr<ChipModule> chip;
};

Device::Device(const configs::Chip& chip) : impl_(std::make_unique<Impl>(chip)) {}

Device::~Device() = default;

const configs::Chip& Device::chip() const { return impl_->chip->description(); }

uint64_t Device::allocate(uint64_t bytes, const std::string& name) {
  return impl_->chip->global_memory().allocate(bytes, name);
}

void Device::release(uint64_t address) {
  memory::GlobalMemory& memory = impl_->chip->global_memory();
  impl_->chip->l2().invalidate(address, memory.at(address).mapped_bytes);
  memory.release(address);
}

void Device::rename(uint64_t address, const std::string& name) {
  impl_->chip->global_memory().at(address).name = name;
}

std::span<std::byte> Device::bytes_to_write(uint64_t address) {
  memory::Allocation& allocation = impl_->chip->global_memory().at(address);
  impl_->chip->l2().invalidate(address, allocation.mapped_bytes);
  allocation.values = memory::Allocation::Values::Known;
  return {allocation.storage.data(), allocation.bytes};
}

std::span<const std::byte> Device::bytes_to_read(uint64_t address) const {
  const memory::Allocation& allocation = impl_->chip->global_memory().at(address);
  return {allocation.storage.data(), allocation.bytes};
}

std::span<std::byte> Device::bytes_to_write(uint64_t address, uint64_t bytes) {
  memory::Allocation& allocation = allocation_around(impl_->chip->global_memory(), address, bytes);
  impl_->chip->l2().invalidate(address, bytes);
  allocation.values = memory::Allocation::Values::Known;
  return {allocation.storage.data() + (address - allocation.address), bytes};
}

std::span<const std::byte> Device::bytes_to_read(uint64_t address, uint64_t bytes) const {
  const memory::Allocation& allocation =
      allocation_around(impl_->chip->global_memory(), address, bytes);
  return {allocation.storage.data() + (address - allocation.address), bytes};
}

void Device::skip_write(uint64_t address, uint64_t bytes) {
  allocation_around(impl_->chip->global_memory(), address, bytes).note_kernel_write(true);
  impl_->chip->l2().invalidate(address, bytes);
}

void Device::flush_l2() { impl_->chip->l2().flush(); }

LaunchResult Device::run(const Launch& launch) {
  if (impl_->chip->is_busy()) throw std::logic_error("the device has launches in progress");
  try_start(launch);
  return advance(std::nullopt).value().result;
}

Cycle Device::now() const { return impl_->chip->now(); }

bool Device::try_start(const Launch& launch) {
  const PrivateKernel::Scope scope(impl_->kernel);
  return impl_->chip->submit(launch);
}

std::optional<Device::Ended> Device::advance(std::optional<Cycle> until) {
  const PrivateKernel::Scope scope(impl_->kernel);
  impl_->chip->resume(until);
  sc_core::sc_start();
  return impl_->chip->take_ended();
}

void Device::abandon() { impl_->chip->abandon(); }

}  // namespace aicsim::sim
