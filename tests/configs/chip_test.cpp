#include "configs/chip.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

#include "configs/yaml.h"

namespace aicsim::configs {
namespace {

class ChipFiles : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = (std::filesystem::temp_directory_path() / "chips.XXXXXX").string();
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }

  std::string complaint(const std::string& name) const {
    try {
      load_chip(name, folder);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  std::filesystem::path folder;
};

TEST_F(ChipFiles, TheBuiltInChipLoadsInAnyLetterCase) {
  const Chip chip = load_chip("Ascend910B1");
  EXPECT_EQ(chip.name, "ascend910b1");
  const CoreKind& cores = chip.vector_cores();
  EXPECT_EQ(cores.count, 48);
  EXPECT_EQ(cores.buffers[index_of(Space::UB)].bytes, 192 * 1024);
  EXPECT_TRUE(cores.has(Pipe::MTE3));
  EXPECT_FALSE(cores.has(Pipe::M));
  EXPECT_TRUE(cores.flag_pairs[index_of(Pipe::MTE3)][index_of(Pipe::MTE2)]);
  EXPECT_DOUBLE_EQ(chip.hbm.bytes_per_cycle * chip.mhz, 1.8e6);
  EXPECT_EQ(cores.vector.timing_of("vexp").repeat_cycles_b16, 4);
  EXPECT_EQ(cores.vector.timing_of("vadd").latency, cores.vector_latency);
}

TEST_F(ChipFiles, EveryBuiltInChipIsNamedAsItsFileAndSurvivesPrinting) {
  for (const std::string& name : builtin_chip_names()) {
    write("printed.yaml", emit_yaml(load_chip_tree(name)));
    EXPECT_EQ(load_chip("printed.yaml", folder).name, name);
    EXPECT_EQ(emit_yaml(load_chip_tree("printed.yaml", folder)), emit_yaml(load_chip_tree(name)));
  }
}

// The vendor's ratings: dense float16, in TFLOPS.
TEST(BuiltInChips, ReachTheirRatedPeaks) {
  const std::map<std::string, double> peaks{{"ascend910b1", 363.7}, {"ascend910b2", 353.9},
                                            {"ascend910b3", 294.9}, {"ascend910b4", 270.3},
                                            {"ascend910a", 262.1},  {"ascend310p", 69.5},
                                            {"ascend310", 11.0}};
  for (const std::string& name : builtin_chip_names()) {
    const Chip chip = load_chip(name);
    const CoreKind& cores = chip.cube_cores();
    const double macs = cores.cube.macs_per_cycle(DType::Float16);
    EXPECT_NEAR(2 * macs * cores.count * chip.mhz / 1e6, peaks.at(name), 0.05) << name;
    EXPECT_EQ(cores.cube.macs_per_cycle(DType::Int8), 2 * macs);
  }
}

TEST(BuiltInChips, ResultsLeaveTheCubeThroughFixPipeOrThroughUb) {
  for (const std::string& name : builtin_chip_names()) {
    SCOPED_TRACE(name);
    const Chip chip = load_chip(name);
    const CoreKind& cores = chip.cube_cores();
    EXPECT_EQ(chip.is_coupled(), !name.starts_with("ascend910b"));
    EXPECT_EQ(cores.runs("copy_matrix_cc_to_ubuf.f32"), chip.is_coupled());
    EXPECT_EQ(chip.mixed_groups(), chip.is_coupled() ? 0 : cores.count);
    for (const char* newer : {"copy_matrix_cc_to_gm.f32", "copy_gm_to_cbuf_multi_nd2nz_b16",
                              "mad.bf16", "mad.f32", "copy_cbuf_to_bt", "wait_flag_dev"}) {
      EXPECT_NE(cores.runs(newer), chip.is_coupled()) << newer;
    }
    EXPECT_NE(cores.runs("img2col_cbuf_to_ca.b16") && name != "ascend310p",
              cores.runs("img2colv2_cbuf_to_ca.b16"));
    EXPECT_TRUE(chip.vector_cores().runs_with(*isa::find_opcode("vsel.f16"), "mode", 0));
  }
}

TEST_F(ChipFiles, ExtendsMergesAtEveryDepthAndFollowsRelativePaths) {
  write("base/few.yaml", "extends: ascend910b1\ncores: {vector: {count: 8}}\nmhz: 900");
  write("base/wide.yaml", "extends: few.yaml\ncores: {vector: {pipes: {V: {queue_depth: 7}}}}");
  write("mine.yaml", "format_version: 1\nextends: base/wide.yaml\nhbm: {gb_per_s: 900}");
  const Chip chip = load_chip("mine.yaml", folder);
  EXPECT_EQ(chip.name, "mine");
  EXPECT_EQ(chip.vector_cores().count, 8);
  EXPECT_EQ(chip.vector_cores().pipes[index_of(Pipe::V)].queue_depth, 7);
  EXPECT_EQ(chip.vector_cores().pipes[index_of(Pipe::MTE2)].queue_depth, 16);
  EXPECT_EQ(chip.hbm.bytes_per_cycle, 1000);
}

TEST_F(ChipFiles, ACycleIsRefused) {
  write("a.yaml", "extends: b.yaml");
  write("b.yaml", "extends: ./a.yaml");
  EXPECT_THAT(complaint("a.yaml"), ::testing::HasSubstr("cycle"));
}

TEST_F(ChipFiles, AMistakeIsRefusedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"mzh: 1000", "did you mean 'mhz'"},
      {"format_version: 2", "version 1, not 2"},
      {"mhz: 0", "must be from 10"},
      {"mhz: .nan", "mhz"},
      {"l2: {line_bytes: 500}", "power of two"},
      {"l2: {bytes: 1000}", "multiple of 8192"},
      {"hbm: {latency: soon}", "hbm.latency"},
      {"cores: {vector: {count: 0}}", "cores.vector.count"},
      {"cores: {vector: {pipes: {MTE4: {}}}}", "MTE"},
      {"cores: {vector: {pipes: {V: {queue_depth: 0}}}}", "queue_depth"},
      {"cores: {vector: {scalar: {taken_branch: 0}}}", "taken_branch"},
      {"cores: {vector: {vector: {families: {vexpp: {}}}}}", "did you mean 'vexp'"},
      {"cores: {vector: {flags: {between: [[V, M]]}}}", "between"},
      {"cores: {cubes: {count: 2}}", "to change a kind, did you mean 'cube'"},
      {"cores: {cube: {paths: {L1_to_UB: {bytes_per_cycle: 1}}}}", "L1_to_"},
      {"cores: {cube: {cube: {step_cycles: {fp64: 1}}}}", "float16"},
      {"cores: {vector: {cube: {latency: 1}}}", "without the pipe M"},
      {"cores: {vector: {lacks: [vexpp.f16]}}", "did you mean 'vexp.f16'"},
      {"cores: {vector: {limits: {vsel: {mod: [0, 0]}}}}", "did you mean 'mode'"},
      {"cores: {vector: {limits: {vsel: {mode: [1, 0]}}}}", "vsel.mode"},
      {"cores: []", "cores"},
  };
  for (const auto& [line, says] : mistakes) {
    write("bad.yaml", "extends: ascend910b1\n" + line);
    EXPECT_THAT(complaint("bad.yaml"), ::testing::HasSubstr("bad.yaml:2:")) << line;
    EXPECT_THAT(complaint("bad.yaml"), ::testing::HasSubstr(says));
  }
}

TEST_F(ChipFiles, WhatIsNoChipFileIsRefused) {
  EXPECT_THAT(complaint("acend910b1"), ::testing::HasSubstr("did you mean 'ascend910b1'"));
  write("orphan.yaml", "\nextends: gone.yaml");
  EXPECT_THAT(complaint("orphan.yaml"), ::testing::HasSubstr("orphan.yaml:2:"));
  for (const char* text : {"", "- a list", "mhz: 1000"}) {
    write("odd.yaml", text);
    EXPECT_THAT(complaint("odd.yaml"), ::testing::HasSubstr("odd.yaml")) << text;
  }
  EXPECT_NE(complaint("."), "accepted");
}

}  // namespace
}  // namespace aicsim::configs
