// The loads into L1 and L0, against the layouts' formulas.
#include <fmt/format.h>

#include <random>

#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using CubeLoad = BenchCore;
using enum DType;
using enum Space;

TEST_F(CubeLoad, BurstsPassThroughL1) {
  put(UInt16, 0, ramp(64), GM);
  run(R"(copy_gm_to_cbuf 0x100, 0, n_burst=2, len_burst=1, src_gap=2
         copy_cbuf_to_ubuf 0x200, 0x100, len_burst=2
         copy_ubuf_to_cbuf 0x400, 0x220, len_burst=1
         copy_cbuf_to_gm 0x800, 0x400, len_burst=1)");
  EXPECT_EQ(get(UInt16, 0x800, 16, GM), ramp(16, 48));
}

TEST_F(CubeLoad, NdToNzCutsRowsIntoBlocksAndFillsTheLastWithZeros) {
  put(UInt16, 2, ramp(400, 1), GM);
  run(R"(create_cbuf_matrix.b16 0, 999, length=64
         copy_gm_to_cbuf_multi_nd2nz_b16 0, 2, 2, 5, 20, 200, 25, 11, 2, 512)");
  Numbers expected(1024, 999);
  for (int matrix = 0; matrix < 2; ++matrix) {
    for (int row = 0; row < 5; ++row) {
      for (int j = 0; j < 32; ++j) {
        expected[matrix * 512 + (row * 2 + j / 16 * 11) * 16 + j % 16] =
            j < 20 ? 1 + matrix * 200 + row * 25 + j : 0;
      }
    }
  }
  EXPECT_EQ(get(UInt16, 0, 1024, L1), expected);
}

TEST_F(CubeLoad, FractalsAreStridedUpOrDown) {
  gm.resize(8192);
  put(UInt16, 0, ramp(4096), GM);
  run(R"(load_gm_to_cbuf 0, 0, repeat=16
         load_cbuf_to_ca 0, 0, index=1, repeat=2, src_stride=3, dst_gap=1
         load_gm_to_cb 0, 512, index=6, repeat=2, src_stride=2, descending=1)");
  EXPECT_EQ(get(UInt16, 0, 256, L0A), ramp(256, 256));
  EXPECT_EQ(get(UInt16, 1024, 256, L0A), ramp(256, 4 * 256));
  EXPECT_EQ(get(UInt16, 0, 256, L0B), ramp(256, 7 * 256));
  EXPECT_EQ(get(UInt16, 512, 256, L0B), ramp(256, 5 * 256));
  EXPECT_THAT(running("load_cbuf_to_ca 0, 0x1000, index=1, repeat=3, descending=1"),
              faults(Fault::Kind::OutOfBounds, "index -1"));
  EXPECT_THAT(running("load_cbuf_to_ca 32, 0"), faults(Fault::Kind::Misaligned, ""));
}

TEST_F(CubeLoad, SquaresOfEveryWidthAreTransposed) {
  for (const DType dtype : {UInt8, UInt16, UInt32}) {
    const int size = bytes_of(dtype);
    const int side = size == 1 ? 32 : 16;
    const int k0 = 32 / size;
    // The fractal of a square that holds (i, j), and the element's place in it.
    const auto part = [&](int i, int j) { return i / 16 + j / k0; };
    const auto within = [&](int i, int j) { return i % 16 * k0 + j % k0; };
    Numbers source(3 * side * side);
    for (size_t i = 0; i < source.size(); ++i) source[i] = static_cast<double>(i * 7 % 251);
    put(dtype, 0, source, L1);
    run(fmt::format("load_cbuf_to_cb_transpose.b{} 0, 0, index=1, repeat=2, dst_frac_gap=2",
                    8 * size));
    const Numbers loaded = get(dtype, 0, 5 * 16 * k0, L0B);
    for (int at = 0; at < 2 * side * side; ++at) {
      const int square = at / side / side;
      const int i = at / side % side;
      const int j = at % side;
      ASSERT_EQ(loaded[(square + 3 * part(i, j)) * 16 * k0 + within(i, j)],
                source[(square + 1) * side * side + part(j, i) * 16 * k0 + within(j, i)])
          << name_of(dtype) << " " << at;
    }
  }
  EXPECT_THAT(running("load_cbuf_to_ca_transpose.b8 0, 0, repeat=2"),
              faults(Fault::Kind::Illegal, "repeat 1 overwrites"));
}

TEST_F(CubeLoad, FillsCountInTheirBuffersUnit) {
  run("create_ca_matrix.b32 512, f32(1.5), repeat=2, length=1, dst_gap=1");
  for (const int fractal : {0, 1, 2, 3, 4})
    EXPECT_EQ(get(Float32, 512 * fractal, 128, L0A), Numbers(128, fractal % 2 * 1.5));
  EXPECT_EQ(footprint.work.bytes, 1024);
  EXPECT_EQ(footprint.work.from, L0A);
}

TEST_F(CubeLoad, BiasesCanBeWidened) {
  put(Float16, 0, ramp(96), L1);
  run("copy_cbuf_to_bt 64, 0, n_burst=2, len_burst=1, src_gap=2, dst_gap=1, convert=1");
  EXPECT_EQ(get(Float32, 64, 32, BT), ramp(32));
  EXPECT_EQ(get(Float32, 256, 32, BT), ramp(32, 64));
}

struct Convolution {
  int h, w, channels, filter_h, filter_w, stride_h, stride_w, dilation_h, dilation_w;
  int left, right, top, bottom;
};

class Img2col : public BenchCore {
 protected:
  static constexpr double kPad = 7;

  int pick(int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); }

  // Puts a random feature map in L1, and works out its whole im2col matrix.
  void make_map(DType dtype, int tail) {
    k0 = 32 / bytes_of(dtype);
    c = {pick(5, 9), pick(5, 20), pick(tail == 0 ? 1 : 0, 2) * k0 + tail,
         pick(1, 3), pick(1, 3),  pick(1, 2),
         pick(1, 3), pick(1, 2),  pick(1, 2),
         pick(0, 2), pick(0, 2),  pick(0, 2),
         pick(0, 2)};
    Numbers map(c.h * c.w * c.channels);
    for (double& value : map) value = pick(8, 255);
    put(dtype, 64, map, L1);
    matrix.clear();
    corners.clear();
    for (int y = -c.top; y + (c.filter_h - 1) * c.dilation_h < c.h + c.bottom; y += c.stride_h) {
      for (int x = -c.left; x + (c.filter_w - 1) * c.dilation_w < c.w + c.right; x += c.stride_w) {
        corners.emplace_back(y, x);
        matrix.push_back(patch_at(map, y, x));
      }
    }
    run(fmt::format(
        "set_fmatrix {} | {} << 16 | {} << 32 | {} << 40 | {} << 48 | {} << 56\nset_padding {}",
        c.w, c.h, c.left, c.right, c.top, c.bottom, dtype == UInt8 ? 0x707 : 7));
  }

  Numbers patch_at(const Numbers& map, int top, int left) const {
    Numbers patch;
    for (int first = 0; first < c.channels; first += k0) {
      const int width = std::min(k0, c.channels - first);
      for (int at = 0; at < c.filter_h * c.filter_w * width; ++at) {
        const int y = top + at / width / c.filter_w * c.dilation_h;
        const int x = left + at / width % c.filter_w * c.dilation_w;
        const bool inside = y >= 0 && y < c.h && x >= 0 && x < c.w;
        patch.push_back(inside ? map[first * c.h * c.w + (y * c.w + x) * width + at % width]
                               : kPad);
      }
    }
    return patch;
  }

  double element(size_t row, size_t column) const {
    return row < matrix.size() && column < matrix[0].size() ? matrix[row][column] : kPad;
  }
  std::string filter() const {
    return fmt::format("{}, {}, {}, {}, {}, {}", c.stride_w, c.stride_h, c.filter_w, c.filter_h,
                       c.dilation_w, c.dilation_h);
  }
  // Of (i, p) in a zZ matrix that is `k1` fractals wide.
  int z_offset(int i, int p, int k1) const {
    return (i / 16 * k1 + p / k0) * 16 * k0 + i % 16 * k0 + p % k0;
  }

  std::mt19937_64 random{21};
  Convolution c{};
  int k0 = 0;
  std::vector<Numbers> matrix;
  std::vector<std::pair<int, int>> corners;
};

TEST_F(Img2col, WindowsMatchTheMatrixInEveryLayout) {
  for (int trial = 0; trial < 210; ++trial) {
    const DType dtype = std::array{UInt16, UInt32, UInt8}[trial % 3];
    const int form = dtype == UInt8 ? 0 : pick(0, 2);  // to L0A, to L0A transposed, to L0B
    make_map(dtype, pick(0, 2) == 0 ? std::min(4 << pick(0, 2), 128 / bits_of(dtype)) : 0);
    const int pos_m = pick(0, static_cast<int>(matrix.size()) - 1);
    const int pos_k = pick(0, static_cast<int>(matrix[0].size()) - 1) / k0 * k0;
    const int rows = dtype == UInt32 ? pick(1, 40) : 16 * pick(1, 3);
    const int columns = k0 * pick(1, 5);
    const std::string text =
        fmt::format("img2colv2_cbuf_to_c{}.b{} 0, 64, {}, {}, {}, {}, {}, {}, channels={}",
                    form == 2 ? 'b' : 'a', bits_of(dtype), columns, rows, pos_k, pos_m, filter(),
                    form % 2, c.channels);
    run(text);
    const Numbers loaded =
        get(dtype, 0, footprint.work.bytes / bytes_of(dtype), form == 2 ? L0B : L0A);
    for (int at = 0; at < rows * columns; ++at) {
      const int i = at / columns;
      const int p = at % columns;
      const int offset = form == 0   ? z_offset(i, p, columns / k0)
                         : form == 1 ? z_offset(p, i, (rows + 15) / 16 * 16 / k0)
                                     : (i / k0 * ((columns + 15) / 16) * 16 + p) * k0 + i % k0;
      ASSERT_EQ(loaded.at(offset), element(pos_m + i, pos_k + p))
          << text << " at " << i << ", " << p;
    }
  }
}

TEST_F(Img2col, RepeatedWindowsFollowEachOther) {
  make_map(UInt16, 0);
  for (const int along_k : {0, 1}) {
    run(
        fmt::format("set_l3d_rpt 1 | 2 << 16 | {} << 24\n"
                    "img2colv2_cbuf_to_ca.b16 0, 64, 16, 16, 0, 0, {}, channels={}",
                    along_k, filter(), c.channels));
    const Numbers second = get(UInt16, 512, 256, L0A);
    for (int at = 0; at < 256; ++at)
      ASSERT_EQ(second[at], element(16 * (1 - along_k) + at / 16, 16 * along_k + at % 16));
  }
}

TEST_F(Img2col, TheOlderFormStepsAlongEitherAxis) {
  for (int trial = 0; trial < 60; ++trial) {
    make_map(UInt16, 0);
    const int mode = trial % 2;
    const bool to_b = trial % 3 == 0;
    const int row = pick(0, static_cast<int>(matrix.size()) - 1);
    const int taps = c.filter_h * c.filter_w;
    const int block = pick(0, taps * c.channels / 16 - 1);
    const int repeat = mode == 1 ? 3 : taps * c.channels / 16 - block;
    const std::string text =
        fmt::format("img2col_cbuf_to_c{}.b16 0, 64, {}, {}, {}, {}, {}, {}, 2, {}, {}",
                    to_b ? 'b' : 'a', block % c.filter_w, block % taps / c.filter_w,
                    corners[row].second, corners[row].first, block / taps, filter(), mode, repeat);
    run(text);
    for (int r = 0; r < repeat; ++r) {
      const Numbers fractal = get(UInt16, 512 * r * (1 + mode), 256, to_b ? L0B : L0A);
      for (int at = 0; at < 256; ++at) {
        ASSERT_EQ(fractal[to_b ? at % 16 * 16 + at / 16 : at],
                  element(row + 16 * r * mode + at / 16, 16 * (block + r * (1 - mode)) + at % 16))
            << text;
      }
    }
  }
}

TEST_F(Img2col, ReportsWhatItsTimeDependsOnAndReadsOnlyItsRows) {
  // Rows 16-31 of outputs 20 wide span two rows of the map, and rows 0-15 one.
  run("set_fmatrix 40 | 8 << 16\nimg2colv2_cbuf_to_ca.b16 0, 0, 48, 32, stride_w=2, channels=48");
  EXPECT_EQ(footprint.work.bytes, 6 * 512);
  EXPECT_EQ(footprint.work.window_stride, 2);
  EXPECT_EQ(footprint.work.window_rows, 3 * 2);

  run("img2colv2_cbuf_to_ca.b16 0, 0, 32, 16, 16, 48, channels=64");
  const Access& source = footprint.accesses[1];
  EXPECT_EQ(source.base, (320 + 48) * 32);
  EXPECT_EQ(source.run_bytes, 16 * 32);
  EXPECT_EQ(source.runs, 2);
}

TEST_F(Img2col, ImpossibleWindowsAreRefused) {
  const auto refuses = [&](const std::string& operands, const std::string& why) {
    EXPECT_THAT(running("img2colv2_cbuf_to_ca.b16 0, 0, " + operands),
                faults(Fault::Kind::Illegal, why));
  };
  refuses("16, 16, channels=16", "set_fmatrix");
  run("set_fmatrix 8 | 8 << 16");
  refuses("16, 16, filter_w=9, channels=16", "the filter spans 1 x 9");
  refuses("16, 16, channels=19", "leaves 3");
  refuses("16, 16, pos_m=64, channels=16", "the matrix is 64 x 16");
  refuses("16, 10, channels=16", "step_m is 10");
  refuses("16, 16, pos_k=8, channels=32", "pos_k is 8");
  EXPECT_THAT(
      running("img2col_cbuf_to_ca.b16 0, 0, left=1, top=0, stride_w=2"),
      faults(Fault::Kind::Illegal, "left is 1, but the filter starts at 0 to 6 in steps of 2"));
}

}  // namespace
}  // namespace aicsim::isa
