#include "tests/ascendc/bench.h"

#include <algorithm>
#include <cmath>

namespace aicsim::testing {

Floats random_floats(size_t count, float low, float high, unsigned seed) {
  Floats values(count);
  uint64_t state = seed;
  for (float& value : values) {
    state = state * 6364136223846793005 + 1442695040888963407;
    value = half(low + (high - low) * static_cast<float>(state >> 40) / 0x1p24F);
  }
  return values;
}

::testing::AssertionResult are_near(const Floats& got, const Floats& expected, double tolerance,
                                    double floor) {
  if (got.size() != expected.size() || got.empty()) {
    return ::testing::AssertionFailure() << got.size() << " values for " << expected.size();
  }
  for (size_t i = 0; i < got.size(); ++i) {
    const double scale = std::max<double>(floor, std::fabs(expected[i]));
    const bool agree =
        got[i] == expected[i] || (std::isnan(got[i]) && std::isnan(expected[i])) ||
        (std::isfinite(scale) && std::fabs(got[i] - expected[i]) <= tolerance * scale);
    if (!agree) {
      return ::testing::AssertionFailure()
             << "element " << i << " is " << got[i] << ", not " << expected[i];
    }
  }
  return ::testing::AssertionSuccess();
}

Bench::Bench(const std::string& chip) : device(configs::load_chip(chip)) {
  definition.name = "test";
  definition.print = [this](std::string_view text) { printed += text; };
  launch.max_cycles = 20'000'000;
  launch.checks.poison_buffers = true;
}

void* Bench::place(const void* bytes, size_t count) {
  std::byte* data = device.bytes_to_write(device.allocate(count, "tensor")).data();
  return std::memcpy(data, bytes, count);
}

sim::LaunchResult Bench::run(const std::function<void()>& body, uint32_t blocks) {
  definition.body = [&body](std::span<void* const>) { body(); };
  const auto kernel = ascendc::make_kernel(definition, device.chip());
  sim::Launch now = launch;
  now.kernel = kernel.get();
  now.blocks = blocks;
  listing.clear();
  if (keeps_listing) now.listeners.push_back(this);
  return device.run(now);
}

sim::LaunchResult Bench::run_clean(const std::function<void()>& body, uint32_t blocks) {
  sim::LaunchResult result = run(body, blocks);
  EXPECT_TRUE(result.completed);
  for (const traces::Finding& finding : result.findings) ADD_FAILURE() << finding.message;
  return result;
}

traces::Finding Bench::only_finding(const std::function<void()>& body, uint32_t blocks) {
  const sim::LaunchResult result = run(body, blocks);
  std::string all;
  for (const traces::Finding& finding : result.findings) all += finding.message + '\n';
  EXPECT_EQ(result.findings.size(), 1U) << all;
  return result.findings.empty() ? traces::Finding{} : result.findings.front();
}

void Bench::on_record(const traces::Record& record) {
  if (record.instruction == nullptr || record.block != 0) return;
  listing.emplace_back(record.pipe, isa::to_string(*record.instruction));
}

}  // namespace aicsim::testing
