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

TEST(ExtremeChips, EachFigureIsRefusedOrWorks) {
  const configs::YamlNode base =
      configs::load_chip_tree(AICSIM_SOURCE_DIR "/tests/sim/round_chip.yaml");
  std::vector<std::string> paths;
  collect_figures(base, paths);
  int accepted = 0;
  for (const std::string& path : paths) {
    for (const char* value : {"-1", "0", "0.01", "1", "32", "1000", "1e6", "1e18", ".inf"}) {
      SCOPED_TRACE(path + "=" + value);
      configs::YamlNode tree = base;
      tree.set(path, configs::YamlNode::scalar(value));
      try {
        expect_increment_works(configs::read_chip(tree));
        ++accepted;
      } catch (const InputError&) {
        // Refused, or its memory is too small for the tensor.
      }
    }
  }
  EXPECT_GT(accepted, 200);
}

}  // namespace
}  // namespace aicsim::testing
