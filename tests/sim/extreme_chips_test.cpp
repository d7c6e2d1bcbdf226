// Whatever figures a chip file is allowed to give, the chip runs and computes the same values.
#include <gmock/gmock.h>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

void collect_figures(const configs::YamlNode& node, std::vector<std::string>& paths) {
  if (node.is_map()) {
    for (const configs::YamlNode& entry : node.entries()) collect_figures(entry, paths);
  } else if (node.is_scalar()) {
    paths.push_back(node.path());
  }
}

void expect_increment_works(const configs::Chip& chip) {
  Rig rig(chip);
  rig.listen = false;
  rig.tensor("X", std::vector<int32_t>(1500, 1));
  const auto result = rig.run(R"(
      ld_gm.s32 r1, X + 4
      copy_gm_to_ubuf_align_b32 0, X + 4, len_burst=5996
      set_flag MTE2, V, 0
      wait_flag MTE2, V, 0
      vadds.s32 0, 0, r1, repeat=24
      pipe_barrier ALL
      copy_ubuf_to_gm_align_b32 X, 0, len_burst=5996)");
  if (chip.vector_cores().buffers[index_of(Space::UB)].bytes < 24 * 256) {
    EXPECT_EQ(result.findings.at(0).kind, "out_of_bounds");
  } else {
    EXPECT_EQ(std::ranges::count(rig.read<int32_t>("X"), 2), 1499);
  }
}

void expect_product_works(const configs::Chip& chip) {
  Rig rig(chip);
  rig.listen = false;
  rig.tensor("X", std::vector<uint16_t>(256, 0x3C00));
  rig.tensor("Y", 1024);
  const auto result = rig.run(R"(.core cube
      copy_gm_to_cbuf_multi_nd2nz_b16 0, X, n=16, d=16, src_d=16, dst_c0_stride=16
      pipe_barrier ALL
      set_fmatrix 4 | 4 << 16
      img2colv2_cbuf_to_ca.b16 0, 0, step_k=16, step_m=16, channels=16
      load_cbuf_to_cb 0, 0
      pipe_barrier ALL
      mad.f16 0, 0, 0, m=16, k=16, n=16, init=1, unit_flag=3
      copy_matrix_cc_to_gm.f32 Y, 0, n=16, m=16, dst_stride=32, src_stride=16, unit_flag=3
      mad.f16 0, 0, 0, m=16, k=16, n=16, init=0, unit_flag=2)");
  if (result.completed) {
    EXPECT_THAT(rig.read<float>("Y"), ::testing::Each(16));
  } else {
    EXPECT_THAT(result.findings.at(0).message, ::testing::HasSubstr("this core has 32 bytes"));
  }
}

// Gives each figure under `key` each of some values, and returns how many chips were accepted.
int try_extremes(const std::string& file, const std::string& key,
                 void (*expect_works)(const configs::Chip&)) {
  const configs::YamlNode base = configs::load_chip_tree(file, AICSIM_SOURCE_DIR "/tests/sim");
  std::vector<std::string> paths;
  collect_figures(key.empty() ? base : base.nearest(key), paths);
  int accepted = 0;
  for (const std::string& path : paths) {
    for (const char* value : {"-1", "0", "0.01", "1", "32", "1000", "1e6", "1e18", ".inf"}) {
      SCOPED_TRACE(path + "=" + value);
      configs::YamlNode tree = base;
      tree.set(path, configs::YamlNode::scalar(value));
      try {
        expect_works(configs::read_chip(tree));
        ++accepted;
      } catch (const InputError&) {
        // Refused, or its memory is too small for the tensor.
      }
    }
  }
  return accepted;
}

TEST(ExtremeChips, EachFigureIsRefusedOrWorks) {
  EXPECT_GT(try_extremes("round_chip.yaml", "", expect_increment_works), 200);
}

TEST(ExtremeChips, EachFigureOfTheCubeIsRefusedOrWorks) {
  for (const char* key : {"buffers", "paths", "cube"}) {
    EXPECT_GT(try_extremes("round_cube_chip.yaml", std::string("cores.cube.") + key,
                           expect_product_works),
              10);
  }
}

}  // namespace
}  // namespace aicsim::testing
