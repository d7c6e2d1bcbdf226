// Runs a lambda as an Ascend C kernel. It may use the test's own variables.
#pragma once

#include <gtest/gtest.h>
#include <kernel_operator.h>

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "kernels/ascendc/kernel.h"
#include "sim/device.h"

namespace aicsim::testing {

using ascendc::KernelType;
using Floats = std::vector<float>;

// Seeded, and exact in 16 bits.
Floats random_floats(size_t count, float low = -2, float high = 2, unsigned seed = 1);
// Each within `tolerance` x the larger of the expected value and `floor`.
::testing::AssertionResult are_near(const Floats& got, const Floats& expected, double tolerance,
                                    double floor = 1);

template <typename To, typename From>
std::vector<To> converted(const std::vector<From>& values) {
  return {values.begin(), values.end()};
}

class Bench : private traces::Listener {
 public:
  explicit Bench(const std::string& chip = "ascend910b1");

  template <typename T>
  AscendC::GlobalTensor<T> global(const std::vector<T>& values) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(static_cast<T*>(place(values.data(), values.size() * sizeof(T))),
                           values.size());
    return tensor;
  }
  template <typename T>
  AscendC::GlobalTensor<T> zeros(size_t count) {
    return global(std::vector<T>(count));
  }

  sim::LaunchResult run(const std::function<void()>& body, uint32_t blocks = 1);
  // The same, for a kernel that must end with no finding.
  sim::LaunchResult run_clean(const std::function<void()>& body, uint32_t blocks = 1);
  // For one that must have exactly one.
  traces::Finding only_finding(const std::function<void()>& body, uint32_t blocks = 1);

  sim::Device device;
  ascendc::KernelDefinition definition;
  sim::Launch launch;
  std::string printed;
  // Of the last run: each instruction of block 0 but the scalar work, in program order by pipe.
  bool keeps_listing = false;
  std::vector<std::pair<Pipe, std::string>> listing;

 private:
  void* place(const void* bytes, size_t count);
  void on_record(const traces::Record& record) override;
};

template <typename T>
std::vector<T> values_of(const AscendC::GlobalTensor<T>& tensor) {
  return {tensor.GetPhyAddr(), tensor.GetPhyAddr() + tensor.GetSize()};
}

// Within a kernel: tensors in UB that the test fills and reads through their pointers.
class Ub {
 public:
  template <typename T>
  AscendC::LocalTensor<T> empty(size_t count) {
    AscendC::TBuf<> buffer;
    pipe.InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
  }
  template <typename T>
  AscendC::LocalTensor<T> from(const std::vector<T>& values) {
    const AscendC::LocalTensor<T> tensor = empty<T>(values.size());
    std::memcpy(reinterpret_cast<void*>(tensor.GetPhyAddr()), values.data(),
                values.size() * sizeof(T));
    return tensor;
  }
  template <typename T>
  static std::vector<T> read(const AscendC::LocalTensor<T>& tensor, size_t count) {
    AscendC::PipeBarrier<PIPE_ALL>();
    const auto* first = reinterpret_cast<const T*>(tensor.GetPhyAddr());
    return {first, first + count};
  }
  template <typename T>
  static Floats floats(const AscendC::LocalTensor<T>& tensor, size_t count) {
    return converted<float>(read(tensor, count));
  }

  AscendC::TPipe pipe;
};

}  // namespace aicsim::testing
