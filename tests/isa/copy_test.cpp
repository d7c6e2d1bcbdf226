#include <cmath>

#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using enum DType;
using testing::Each;
using testing::ElementsAre;

// Every test runs whole, and in pieces that split the bursts.
class Copy : public BenchCore, public testing::WithParamInterface<uint64_t> {
 protected:
  Copy() { piece_bytes = GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Pieces, Copy, testing::Values(6, 4096));

TEST_P(Copy, BurstsSkipTheirGaps) {
  put(UInt8, 1, ramp(255, 1), Space::GM);
  run("copy_gm_to_ubuf 0x0, 1, n_burst=2, len_burst=2, src_gap=1, dst_gap=3");
  EXPECT_EQ(get(UInt8, 0, 64), ramp(64, 1));
  EXPECT_THAT(get(UInt8, 64, 96), Each(0));
  EXPECT_EQ(get(UInt8, 160, 64), ramp(64, 97));
  EXPECT_EQ(footprint.accesses[0].extent, 224U);
  EXPECT_EQ(footprint.accesses[1].extent, 160U);

  run("copy_ubuf_to_ubuf 0x400, 0x0, 2, 2, 3, 0\ncopy_ubuf_to_gm 1000, 0x400, 4, 1, 0, 1");
  EXPECT_EQ(get(UInt8, 1064, 32, Space::GM), ramp(32, 33));
  EXPECT_THAT(get(UInt8, 1096, 32, Space::GM), Each(0));
  EXPECT_EQ(get(UInt8, 1128, 32, Space::GM), ramp(32, 97));
}

TEST_P(Copy, PaddingSurroundsEachBurst) {
  put(Int16, 0, ramp(64, 1), Space::GM);
  run(R"(set_mov_pad_val -9
         copy_gm_to_ubuf_align_b16 0x0, 2, 2, 10, left_pad=2, right_pad=10, src_gap=4, dst_gap=1)");
  Numbers expected(96, -9);
  std::fill(expected.begin() + 32, expected.begin() + 48, 0);
  std::fill(expected.begin() + 80, expected.end(), 0);
  for (int i = 0; i < 5; ++i) {
    expected[2 + i] = 2 + i;
    expected[50 + i] = 9 + i;
  }
  EXPECT_EQ(get(Int16, 0, 96), expected);
  EXPECT_EQ(footprint.accesses[0].extent, 160U);
}

TEST_P(Copy, WithoutPadsTheFillerIsTheFirstElement) {
  put(Int32, 0, ramp(6, 1), Space::GM);
  run("set_mov_pad_val 77\ncopy_gm_to_ubuf_align_b32 0x0, 0, 2, 12");
  EXPECT_THAT(get(Int32, 0, 17), ElementsAre(1, 2, 3, 1, 1, 1, 1, 1, 4, 5, 6, 4, 4, 4, 4, 4, 0));
}

TEST_P(Copy, ExactlyTheBytesAskedForReachGm) {
  put(UInt8, 0, ramp(128, 1));
  run("copy_ubuf_to_gm_align_b8 1, 0x0, 2, 3, src_gap=1, dst_gap=2");
  EXPECT_THAT(get(UInt8, 0, 10, Space::GM), ElementsAre(0, 1, 2, 3, 0, 0, 65, 66, 67, 0));
  EXPECT_THAT(running("copy_ubuf_to_gm_align_b32 0, 0, 1, 6"),
              faults(Fault::Kind::Illegal, "4-byte"));
}

TEST_P(Copy, AtomicStoresCombineInEveryType) {
  for (const DType dtype : {Float32, Float16, BFloat16, Int32, Int16, Int8}) {
    for (const auto& [operation, expected] : {std::pair{"add", Numbers{6, -5, 0, 0}},
                                              {"max", {5, 2, 7, 0}},
                                              {"min", {1, -7, -7, 0}},
                                              {"none", {5, -7, 7, 0}}}) {
      put(dtype, 0, {1, 2, -7, 0}, Space::GM);
      put(dtype, 0, {5, -7, 7, 9});
      run("set_atomic_" + std::string(suffix_of(dtype)) + "\nset_atomic_" + operation +
          "\ncopy_ubuf_to_gm_align_b8 0, 0, 1, " + std::to_string(3 * bytes_of(dtype)));
      EXPECT_EQ(get(dtype, 0, 4, Space::GM), expected) << suffix_of(dtype) << operation;
      EXPECT_EQ(footprint.accesses[0].kind,
                operation[0] == 'n' ? AccessKind::Write : AccessKind::Atomic);
    }
  }
}

TEST_P(Copy, AtomicStoresFollowCtrlAndNeedWholeElements) {
  put(Float16, 0, {60000}, Space::GM);
  put(Float16, 0, {60000});
  run("set_ctrl 0\nset_atomic_add\nset_atomic_f16\ncopy_ubuf_to_gm 0, 0, len_burst=1");
  EXPECT_THAT(get(Float16, 0, 1, Space::GM), ElementsAre(65504));
  EXPECT_THAT(running("copy_ubuf_to_gm 1, 0, len_burst=1"), faults(Fault::Kind::Misaligned, ""));
  EXPECT_THAT(running("copy_ubuf_to_gm_align_b8 0, 0, 1, 3"),
              faults(Fault::Kind::Illegal, "atomic"));
  EXPECT_THAT(running("set_ctrl 0x7C0\ncopy_ubuf_to_gm 0, 0, 1, 1"),
              faults(Fault::Kind::Illegal, "type 7"));
}

}  // namespace
}  // namespace aicsim::isa
