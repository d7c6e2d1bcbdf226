#include "sim/device.h"

#include "sim/chip_module.h"
#include "sim/private_kernel.h"

namespace aicsim::sim {
namespace {

// Nothing else lives in the device's SystemC kernel, so the chip need rarely return to it.
constexpr Cycle kDeviceQuantum = 100'000;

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

void Device::flush_l2() { impl_->chip->l2().flush(); }

LaunchResult Device::run(const Launch& launch) {
  const PrivateKernel::Scope scope(impl_->kernel);
  impl_->chip->submit(launch);
  sc_core::sc_start();
  return impl_->chip->take_result();
}

}  // namespace aicsim::sim
