// Public header. CumSum. It adds in float, one row or column after another.
#pragma once

#include <ascend_c/formulas.h>

namespace AscendC {

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
  bool isLastAxis = true;
  bool isReuseSource = false;
  bool outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;  // of later chips
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

struct CumSumInfo {
  uint32_t outter = 0;
  uint32_t inner = 0;
};

namespace lowering {

struct RunningSums {
  Site site;
  Type type;
  Local dst;
  Local src;
  int64_t rows;
  int64_t columns;

  Local at(const Local& matrix, int64_t row, int64_t column) const {
    return matrix.from((row * columns + column) * bytes_of(type));
  }

  void down_columns(const Local& tmp) const {
    if (type == Type::F32) {
      const Steps steps(site, type, columns);
      steps.apply("vcopy", {dst, src});
      for (int64_t row = 1; row < rows; ++row) {
        steps.add(at(dst, row, 0), at(dst, row - 1, 0), at(src, row, 0));
      }
      return;
    }
    Room room(site, tmp, 2 * ONE_REPEAT_BYTE_SIZE);
    const int64_t most = room.bytes() / (2 * ONE_REPEAT_BYTE_SIZE) * B32_DATA_NUM_PER_REPEAT;
    const Local sums = room.take(most * sizeof(float)), wide = room.take(most * sizeof(float));
    for (int64_t column = 0; column < columns; column += most) {
      const Steps steps(site, Type::F32, smaller(most, columns - column));
      for (int64_t row = 0; row < rows; ++row) {
        steps.convert(row == 0 ? sums : wide, Type::F32, at(src, row, column), type);
        if (row > 0) steps.add(sums, sums, wide);
        steps.convert(at(dst, row, column), type, sums, Type::F32);
      }
    }
  }

  // Gathers turn a tile, so that a column is one repeat, and turn its sums back.
  void along_rows(const Local& tmp) const {
    constexpr int64_t kLanes = B32_DATA_NUM_PER_REPEAT, kRepeat = ONE_REPEAT_BYTE_SIZE;
    constexpr int64_t kFewestColumns = 16;
    const int64_t size = bytes_of(type);
    const bool widens = type != Type::F32;
    const int64_t column_bytes = kRepeat + (widens ? kLanes * size : 0) + sizeof(int32_t);
    Room room(site, tmp, 2 * kRepeat + kFewestColumns * column_bytes);
    const Local to_rows = room.take(kRepeat), carried = room.take(kRepeat);
    const int64_t most =
        smaller(columns, room.bytes() / column_bytes / kFewestColumns * kFewestColumns);
    const Local to_columns = room.take(most * sizeof(int32_t)), sums = room.take(most * kRepeat);
    const Local turned = widens ? room.take(most * kLanes * size) : sums;
    const auto count_by = [&](const Local& offsets, int64_t step, int64_t count) {
      ArithProgression(LocalTensor<int32_t>(offsets), 0, static_cast<int32_t>(step),
                       static_cast<int32_t>(count), site);
    };
    const auto gather = [&](int64_t count, const Local& to, const Local& offsets, Local from) {
      also_touches(from, false);
      Steps(site, type, count).apply("vgather", {to, offsets, from.address});
    };
    count_by(to_rows, columns * size, kLanes);
    count_by(to_columns, kLanes * size, most);

    const Steps lanes(site, Type::F32, kLanes);
    for (int64_t row = 0; row < rows; row += kLanes) {
      const int64_t height = smaller(kLanes, rows - row);
      // The spare lanes take the last row again.
      if (height < kLanes) {
        Steps(site, Type::S32, kLanes).at_most(to_rows, to_rows, (height - 1) * columns * size);
      }
      for (int64_t column = 0; column < columns; column += most) {
        const int64_t width = smaller(most, columns - column);
        const Steps tile(site, Type::F32, width * kLanes);
        {
          const Independent gathers(site);
          for (int64_t i = 0; i < width; ++i) {
            gather(kLanes, turned.from(i * kLanes * size), to_rows, at(src, row, column + i));
          }
        }
        if (widens) tile.convert(sums, Type::F32, turned, type);
        if (column > 0) lanes.add(sums, sums, carried);
        for (int64_t i = kRepeat; i < width * kRepeat; i += kRepeat) {
          lanes.add(sums.from(i), sums.from(i), sums.from(i - kRepeat));
        }
        if (column + width < columns) {
          lanes.apply("vcopy", {carried, sums.from((width - 1) * kRepeat)});
        }
        if (widens) tile.convert(turned, type, sums, Type::F32);
        const Independent gathers(site);
        for (int64_t i = 0; i < height; ++i) {
          gather(width, at(dst, row + i, column), to_columns, turned.from(i * size));
        }
      }
    }
  }

  void run(const CumSumConfig& config, const Local& last_row, const Local& tmp) const {
    const VectorCall call(site);
    if (!call || rows * columns == 0) return;
    if (columns * bytes_of(type) % ONE_BLK_SIZE != 0) {
      fail(site, "misaligned", "the rows of CumSum must be whole blocks of 32 bytes");
    }
    config.isLastAxis ? along_rows(tmp) : down_columns(tmp);
    if (!config.outputLastRow) return;
    Steps(site, type, columns).apply("vcopy", {last_row, at(dst, rows - 1, 0)});
  }
};

}  // namespace lowering

#define AICSIM_CUM_SUM(How)                                                                        \
  template <class T, const CumSumConfig& kConfig = defaultCumSumConfig>                            \
  void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src, \
              AICSIM_##How##_PARAMETER const CumSumInfo& shape, AICSIM_SITE) {                     \
    static_assert(SupportType<T, half, float>(), "CumSum takes half or float");                    \
    lowering::RunningSums{site,        lowering::kType<T>, dst.local(),                            \
                          src.local(), shape.outter,       shape.inner}                            \
        .run(kConfig, lastRow.local(), AICSIM_##How##_TMP);                                        \
  }
AICSIM_CUM_SUM(WITH)
AICSIM_CUM_SUM(WITHOUT)
#undef AICSIM_CUM_SUM

}  // namespace AscendC
