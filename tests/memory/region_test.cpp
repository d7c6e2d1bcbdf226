#include "memory/region.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "memory/overlaps.h"

namespace aicsim::memory {
namespace {

struct Sample {
  Region region;
  std::bitset<16384> bytes;  // worked out the long way
};

Sample random_sample(std::mt19937_64& dice) {
  const auto below = [&](uint64_t limit) { return dice() % limit; };
  const bool is_masked = below(3) == 0;
  isa::Instruction instruction{};
  instruction.control.mask_low = below(2) == 0 ? dice() | 1 : ~uint64_t{0} >> below(64);
  isa::Access access{.masked_bits = static_cast<uint8_t>(is_masked ? 32 : 0),
                     .runs = static_cast<uint32_t>(is_masked ? 8 : 1 + below(8)),
                     .repeats = static_cast<uint32_t>(1 + below(4)),
                     .base = 4 * below(1024),
                     .run_bytes = is_masked ? 32 : 1 + below(48),
                     .run_stride = below(2) == 0 ? 512 : 32 * below(4),
                     .repeat_stride = below(2) == 0 ? 512 : 32 * below(40)};
  Sample sample;
  for (uint64_t repeat = 0; repeat < access.repeats; ++repeat) {
    for (uint64_t i = 0; i < access.runs * access.run_bytes; ++i) {
      if (is_masked && (instruction.control.mask_low >> i / 4 & 1) == 0) continue;
      const uint64_t offset = repeat * access.repeat_stride +
                              i / access.run_bytes * access.run_stride + i % access.run_bytes;
      sample.bytes.set(access.base + offset);
      access.extent = std::max(access.extent, offset + 1);
    }
  }
  sample.region = Region::of(access, instruction);
  return sample;
}

TEST(Regions, OverlapJustWhereTheirBytesDo) {
  std::mt19937_64 dice(1);
  std::vector<Sample> samples(300);
  for (Sample& sample : samples) sample = random_sample(dice);
  std::ranges::sort(samples, {}, [](const Sample& sample) { return sample.region.base; });
  std::vector<SweptRegion> swept;
  swept.reserve(samples.size());
  for (const Sample& sample : samples) swept.push_back({&sample.region, dice() % 2 == 0});
  const std::vector<std::vector<uint32_t>> overlaps = find_overlaps(swept);

  for (uint32_t i = 0; i < samples.size(); ++i) {
    for (uint32_t j = 0; j < i; ++j) {
      const auto both = samples[i].bytes & samples[j].bytes;
      const std::optional<ByteRange> common = common_bytes(samples[i].region, samples[j].region);
      ASSERT_EQ(common.has_value(), both.any()) << i << " " << j;
      ASSERT_TRUE(!common || (both[common->first] && both[common->end - 1]));
      ASSERT_EQ(std::ranges::count(overlaps[i], j),
                both.any() && (swept[i].is_written || swept[j].is_written) ? 1 : 0);
    }
  }
}

}  // namespace
}  // namespace aicsim::memory
