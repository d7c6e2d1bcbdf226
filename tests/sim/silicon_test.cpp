// The built-in chip against the vendor's published timings of its add_high_performance, data_copy
// and matmul_basic_api_high_performance samples. It prints the table of docs/timing.md.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "isa/element.h"
#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

struct Sample {
  std::string name;
  std::string file;
  uint32_t cores;
  isa::Defines defines;
  double measured_us;
  double error_percent;  // the most that is allowed: today's error, rounded up
};

std::string sample_text(const std::string& file) {
  std::ostringstream text;
  text << std::ifstream(AICSIM_SOURCE_DIR "/tests/sim/kernels/" + file).rdbuf();
  return text.str();
}

isa::Defines defines_with(isa::Defines defines, const isa::Defines& more) {
  defines.insert(more.begin(), more.end());
  return defines;
}

void expect_about_as_long(const std::vector<Sample>& samples) {
  const configs::Chip chip = configs::load_chip("ascend910b1");
  for (const Sample& sample : samples) {
    Rig rig(chip);
    const uint64_t bytes = sample.file.starts_with("copy") ? 12288 * 12288 * 2 : 8192 * 8192 * 2;
    for (const char* name : {"x", "y", "z"}) {
      rig.options.arguments.push_back(rig.device.allocate(bytes, name));
    }
    rig.options.timing_only = true;
    rig.options.checks.races = false;  // the copies overwrite one buffer without a barrier
    rig.listen = false;
    rig.defines = sample.defines;
    const auto result = rig.run(sample_text(sample.file), sample.cores);
    const double simulated_us = chip.to_microseconds(result.cycles);
    const double error = 100 * (simulated_us / sample.measured_us - 1);
    fmt::print("| {} | {:.1f} | {:.1f} | {:+.1f}% |\n", sample.name, sample.measured_us,
               simulated_us, error);
    EXPECT_TRUE(result.findings.empty()) << sample.name;
    EXPECT_LE(std::abs(error), sample.error_percent) << sample.name;
  }
}

TEST(Silicon, PublishedKernelsTakeAboutAsLong) {
  const isa::Defines doubled{{"TILE", 16384}, {"SETS", 2}};
  const isa::Defines apart{{"TILE", 16256}, {"SETS", 2},     {"BYPASS", 1},   {"Y0", 0x7F00},
                           {"Z0", 0x20000}, {"X1", 0x10000}, {"Y1", 0x17F00}, {"Z1", 0x27F00}};
  const isa::Defines shared{{"ROWS", 6144},       {"COLUMNS", 512}, {"TILE_ROWS", 128},
                            {"TILE_COLUMNS", 64}, {"WHOLE", 1},     {"BYPASS", 1}};
  const std::vector<Sample> samples{
      {"Add, one core", "add.s", 1, {}, 6909.6, 1},
      {"Add, 4,096-element tiles", "add.s", 48, {}, 306.58, 16},
      {"Add, 16,384-element tiles", "add.s", 48, {{"TILE", 16384}}, 268.5, 4},
      {"Add, double-buffered", "add.s", 48, doubled, 264.02, 3},
      {"Add, reads bypass L2", "add.s", 48, defines_with(doubled, {{"BYPASS", 1}}), 187.68, 3},
      {"Add, no bank conflicts", "add.s", 48, apart, 184.52, 1},
      {"Copy, 1x64 tiles", "copy.s", 48, {{"TILE_ROWS", 1}, {"TILE_COLUMNS", 64}}, 564.84, 4},
      {"Copy, 64x64 tiles", "copy.s", 48, {{"TILE_COLUMNS", 64}}, 233.54, 12},
      {"Copy, odd row pitch", "copy.s", 48, {{"COLUMNS", 12287}}, 275.3, 5},
      {"Copy, four passes", "copy.s", 48, {{"PASSES", 4}}, 828.06, 2},
      {"Copy, all read the same rows", "copy.s", 48, shared, 539.42, 42},
      {"Copy, the same but staggered", "copy.s", 48, defines_with(shared, {{"STAGGER", 1}}), 328.88,
       5},
  };
  expect_about_as_long(samples);
}

TEST(Silicon, FullSizeCubeKernelsTakeAboutAsLong) {
  const isa::Defines sliced{{"TILE_COLUMNS", 1024}, {"SLICES", 4}, {"PASSES", 4}};
  expect_about_as_long({
      {"Copy to L1, 64x256 tiles", "copy_l1.s", 24, {}, 230.24, 11},
      {"Copy to L1, odd row pitch", "copy_l1.s", 24, {{"COLUMNS", 12287}}, 438.76, 8},
      {"Copy to L1, four passes by quarters", "copy_l1.s", 24, sliced, 414.96, 12},
      {"MatMul", "matmul.s", 24, {}, 4121.16, 17},
  });
}

// The kernel that is timed above, with small whole numbers so that every sum is exact.
TEST(Silicon, TheMatMulSampleMultiplies) {
  constexpr size_t kSize = 1024;
  const auto a_at = [](size_t row, size_t k) { return (row + k) % 97 == 0 ? 1 + row % 3 : 0; };
  const auto b_at = [](size_t column, size_t k) { return (7 * column + k * k) % 11; };
  const auto half = [](size_t value) {
    return static_cast<uint16_t>(isa::encode_element(DType::Float16, static_cast<double>(value)));
  };
  std::vector<uint16_t> a(kSize * kSize);
  std::vector<uint16_t> b(kSize * kSize);
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = half(a_at(i / kSize, i % kSize));
    b[i] = half(b_at(i / kSize, i % kSize));
  }
  Rig rig(configs::load_chip("ascend910b1"));
  rig.options.arguments = {rig.tensor("a", a), rig.tensor("b", b), rig.tensor("c", 2 * a.size())};
  rig.defines.insert({{"SIZE", kSize}, {"BAND_ROWS", 256}, {"BAND_COLUMNS", 512}});
  EXPECT_TRUE(rig.run(sample_text("matmul.s"), 8).findings.empty());
  const std::vector<uint16_t> c = rig.read<uint16_t>("c");
  for (size_t i = 0; i < c.size(); i += 251) {
    size_t sum = 0;
    for (size_t k = 0; k < kSize; ++k) sum += a_at(i / kSize, k) * b_at(i % kSize, k);
    ASSERT_EQ(c[i], half(sum)) << i;
  }
}

TEST(Silicon, HitsInL2ReachAboutSixTerabytesASecond) {
  const configs::Chip chip = configs::load_chip("ascend910b1");
  Rig rig(chip);
  const uint64_t bytes = 3072 * 12288 * 2;
  rig.options.arguments = {rig.device.allocate(bytes, "x")};
  rig.options.timing_only = true;
  rig.defines = {{"ROWS", 3072}};
  rig.run(sample_text("copy.s"), 48);
  const auto result = rig.run(sample_text("copy.s"), 48);
  const double busy_us = chip.to_microseconds(counters_of(result, Pipe::MTE2).busy_cycles);
  fmt::print("L2 hits: {:.2f} TB/s\n", bytes / busy_us / 1e6);
  EXPECT_NEAR(bytes / busy_us / 1e6, 6.0, 0.15);
}

}  // namespace
}  // namespace aicsim::testing
