#include "tests/kernels/builder_example.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <iostream>

#include "configs/text_file.h"
#include "isa/assembly.h"
#include "sim/device.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

TEST(BuilderExample, MultipliesMatrices) {
  constexpr int64_t kRows = 384;
  constexpr int64_t kColumns = 256;
  constexpr int64_t kDepth = 768;
  configs::Chip chip = default_chip();
  for (configs::CoreKind& kind : chip.core_kinds) kind.count = 2;  // so that one has two tiles
  // Small whole numbers, whose sums are exact in any order.
  Dice dice(3);
  const Array a{
      DType::Float16, {kRows, kDepth}, dice.array(DType::Int8, {kRows, kDepth}, -3, 3).values};
  const Array b{DType::Float16,
                {kColumns, kDepth},
                dice.array(DType::Int8, {kColumns, kDepth}, -3, 3).values};
  Arrays out{{"c", {DType::Float16, {kRows, kColumns}}}};
  execute(tik::multiply(kRows, kColumns, kDepth, chip), {{"a", a}, {"b", b}}, out, chip);
  for (size_t i = 0; i < kRows * kColumns; i += 13) {
    double sum = 0;
    for (size_t p = 0; p < kDepth; ++p) {
      sum += a.values[i / kColumns * kDepth + p] * b.values[i % kColumns * kDepth + p];
    }
    ASSERT_EQ(out["c"].values[i], sum) << i;
  }
}

TEST(BuilderExample, KeepsTheCubeBusyAtFullSize) {
  constexpr int64_t kSide = 4096;
  const CompiledLaunch planned = tik::multiply(kSide, kSide, kSide, default_chip()).launches.at(0);
  EXPECT_THAT(isa::disassemble(planned.program),
              ::testing::Not(::testing::HasSubstr("pipe_barrier M")));

  sim::Device device(default_chip());
  const auto kernel = isa::interpret(planned.program);
  sim::Launch launch{.kernel = kernel.get(), .blocks = planned.blocks};
  launch.timing_only = true;
  for (const std::string& name : planned.arguments) {
    launch.arguments.push_back(device.allocate(kSide * kSide * 2, name));
  }
  const sim::LaunchResult result = device.run(launch);
  ASSERT_TRUE(result.completed);
  const configs::CoreKind& cores = default_chip().cube_cores();
  const double share = static_cast<double>(kSide * kSide * kSide) /
                       cores.cube.macs_per_cycle(DType::Float16) / cores.count /
                       static_cast<double>(result.cycles);
  std::cout << result.cycles << " cycles, " << share << " of the cube's peak\n";
  EXPECT_GT(share, 0.85);
}

TEST(BuilderExample, IsWhatTheManualShows) {
  const std::string source =
      configs::read_text_file(AICSIM_SOURCE_DIR "/tests/kernels/builder_example.h");
  const size_t first = source.find("// c[m, n]");
  const std::string example = source.substr(first, source.find("\n}\n") + 3 - first);
  EXPECT_NE(configs::read_text_file(AICSIM_SOURCE_DIR "/docs/builder.md").find(example),
            std::string::npos);
}

}  // namespace
}  // namespace aicsim::kernels::testing
