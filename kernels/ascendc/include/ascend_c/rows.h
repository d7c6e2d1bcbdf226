// Public header. The high-level calls that broadcast or reduce along an axis of a matrix.
#pragma once

#include <ascend_c/formulas.h>

namespace AscendC {

namespace lowering {

// A matrix whose rows start on blocks.
struct Rows {
  Site site;
  Type type;
  int64_t count;  // at most MAX_REPEAT_TIMES
  int64_t pitch;  // in elements
  int64_t length;

  int64_t size() const { return bytes_of(type); }
  int64_t lanes() const { return ONE_REPEAT_BYTE_SIZE / size(); }
  int64_t pitch_bytes() const { return pitch * size(); }
  int64_t stride() const { return pitch_bytes() / ONE_BLK_SIZE; }
  int64_t repeats() const { return pieces(length, lanes()); }
  // Else an instruction takes a row.
  bool goes_by_columns() const { return stride() <= UINT8_MAX && repeats() <= count; }

  // The mask is the lanes from `column` on.
  void run(const char* mnemonic, int64_t column, Operands operands) const {
    const int64_t used = smaller(lanes(), length - column);
    restore_mask(site, {false, used >= 64 ? FULL_MASK : (uint64_t{1} << used) - 1,
                        used <= 64 ? 0 : FULL_MASK >> (128 - used)});
    issue(site, {mnemonic, type}, operands);
  }

  // d = a op b, where `b` has a block for each row, or is one row for all.
  void combine(const char* mnemonic, Local d, Local a, Local b, bool b_is_row) const {
    if (!goes_by_columns()) {
      for (int64_t row = 0; row < count; ++row) {
        Steps(site, type, length)
            .apply(mnemonic, {d.from(row * pitch_bytes()), a.from(row * pitch_bytes()),
                              b.from(b_is_row ? 0 : row * ONE_BLK_SIZE), 1, 1, 1, b_is_row, 8, 8,
                              b_is_row ? 8 : 0});
      }
      return;
    }
    const Independent columns(site);
    for (int64_t at = 0; at < length; at += lanes()) {
      run(mnemonic, at,
          {d.from(at * size()), a.from(at * size()), b.from(b_is_row ? at * size() : 0), count, 1,
           1, b_is_row, stride(), stride(), !b_is_row});
    }
  }

  // Of `room`, in reduce().
  int64_t room_for_each_row() const { return 2 * padded(repeats() * size(), ONE_REPEAT_BYTE_SIZE); }

  // An element of `d` for each row.
  void reduce(ReduceType kind, Local d, Local a, Room room) const {
    const bool sums = kind == ReduceType::SUM;
    const char* across = sums ? "vcadd" : kind == ReduceType::MAX ? "vcmax" : "vcmin";
    const int order = sums ? 0 : static_cast<int>(ReduceOrder::ORDER_ONLY_VALUE);
    if (repeats() <= 1) return run(across, 0, {d, a, count, 1, 1, stride(), order});
    Rows partial = *this;
    partial.length = goes_by_columns() ? lanes() : repeats();
    partial.pitch = padded(partial.length, ONE_BLK_SIZE / size());
    const Local part = room.take(count * partial.pitch_bytes());
    if (goes_by_columns()) {
      const char* along = sums ? "vadd" : kind == ReduceType::MAX ? "vmax" : "vmin";
      run("vcopy", 0, {part, a, count, 1, 1, 8, stride()});
      for (int64_t at = lanes(); at < length; at += lanes()) {
        run(along, at, {part, part, a.from(at * size()), count, 1, 1, 1, 8, 8, stride()});
      }
    } else {
      for (int64_t row = 0; row < count; ++row) {
        Steps(site, type, length)
            .apply(across, {part.from(row * partial.pitch_bytes()), a.from(row * pitch_bytes()), 1,
                            1, 1, 8, order});
      }
    }
    partial.reduce(kind, d, part, room);
  }
};

// Calls `body(first row, rows, room)` for as many rows at a time as there is room for.
template <class Body>
void for_groups_of_rows(Site site, const Local& tmp, int64_t rows, int64_t bytes_of_each,
                        const Body& body) {
  constexpr int64_t kMostRows = 224;
  constexpr int64_t kForRoundingUp = 2048;
  const Room room(site, tmp, bytes_of_each + kForRoundingUp);
  const int64_t group = smaller(kMostRows, (room.bytes() - kForRoundingUp) / bytes_of_each);
  for (int64_t first = 0; first < rows; first += group) {
    body(first, smaller(group, rows - first), room);
  }
}

inline void reduce_rows(Site site, Type type, ReduceType kind, const Local& dst, const Local& src,
                        const Local& tmp, int64_t rows, int64_t pitch, int64_t length,
                        bool averages) {
  const VectorCall call(site);
  if (!call) return;
  Rows matrix{site, type, 0, pitch, length};
  if (matrix.pitch_bytes() % ONE_BLK_SIZE != 0 && rows > 1) {
    fail(site, "misaligned", "the rows of this reduction must start on blocks of 32 bytes");
  }
  for_groups_of_rows(site, tmp, rows, matrix.room_for_each_row(),
                     [&](int64_t first, int64_t count, Room room) {
                       matrix.count = count;
                       matrix.reduce(kind, dst.from(first * matrix.size()),
                                     src.from(first * matrix.pitch_bytes()), room);
                     });
  if (averages) Steps(site, type, rows).mul(dst, dst, 1.0 / static_cast<double>(length));
}

inline void reduce_columns(Site site, Type type, ReduceType kind, const Local& dst,
                           const Local& src, int64_t rows, int64_t pitch, int64_t length,
                           bool averages) {
  const VectorCall call(site);
  if (!call) return;
  const char* mnemonic = kind == ReduceType::SUM   ? "vadd"
                         : kind == ReduceType::MAX ? "vmax"
                                                   : "vmin";
  const Steps steps(site, type, length);
  steps.apply("vcopy", {dst, src});
  for (int64_t row = 1; row < rows; row += MAX_REPEAT_TIMES) {
    const Rows matrix{site, type, smaller(MAX_REPEAT_TIMES, rows - row), pitch, length};
    const Local from = src.from(row * matrix.pitch_bytes());
    if (!matrix.goes_by_columns()) {
      for (int64_t i = 0; i < matrix.count; ++i) {
        steps.apply(mnemonic, {dst, from.from(i * matrix.pitch_bytes()), dst});
      }
      continue;
    }
    const Independent columns(site);
    for (int64_t at = 0; at < length; at += matrix.lanes()) {
      const Local sums = dst.from(at * matrix.size());
      matrix.run(mnemonic, at,
                 {sums, from.from(at * matrix.size()), sums, matrix.count, 1, 1, 1, 0,
                  matrix.stride(), 0});
    }
  }
  if (averages) steps.mul(dst, dst, 1.0 / static_cast<double>(rows));
}

// Dense rows, each made of one block again and again, or all of the same row.
inline void repeat_into_rows(const Rows& rows, const Local& dst, const Local& src, bool is_row) {
  if (rows.pitch_bytes() % ONE_BLK_SIZE != 0 && rows.count > 1) {
    constexpr int kKeepAll = 7;
    Steps(rows.site, rows.type, rows.length)
        .apply("vreducev2", {dst, src, 0, rows.count, is_row, kKeepAll, !is_row, 0});
  } else if (rows.goes_by_columns()) {
    const Independent columns(rows.site);
    for (int64_t at = 0; at < rows.length; at += rows.lanes()) {
      rows.run("vcopy", at,
               {dst.from(at * rows.size()), src.from(is_row ? at * rows.size() : 0), rows.count, 1,
                is_row, rows.stride(), !is_row});
    }
  } else {
    for (int64_t row = 0; row < rows.count; ++row) {
      Steps(rows.site, rows.type, rows.length)
          .apply("vcopy", {dst.from(row * rows.pitch_bytes()),
                           src.from(is_row ? 0 : row * ONE_BLK_SIZE), 1, 1, is_row, 8, is_row * 8});
    }
  }
}

inline void broadcast(Site site, Type type, const Local& dst, const Local& src, const Local& tmp,
                      int64_t rows, int64_t columns, int64_t src_rows, int64_t src_columns) {
  constexpr int64_t kGroup = 128;  // so that each group of dense rows starts on a block
  const VectorCall call(site);
  if (!call) return;
  const int64_t size = bytes_of(type);
  if (size == 1) {
    // The vector unit has no 8-bit moves.
    const int64_t elements = src_rows * src_columns;
    Room room(site, tmp, 2 * (elements + rows * columns) + (kGroup + 2) * ONE_BLK_SIZE);
    const Local before = room.take(2 * elements);
    const Local after = room.take(2 * rows * columns);
    Steps(site, type, elements).convert(before, Type::F16, src, type);
    broadcast(site, Type::F16, after, before, room.take(room.bytes()), rows, columns, src_rows,
              src_columns);
    return Steps(site, type, rows * columns).convert(dst, type, after, Type::F16);
  }
  if (src_rows * src_columns == rows * columns) {
    return Steps(site, type, rows * columns).apply("vcopy", {dst, src});
  }
  if (src_rows * src_columns == 1) {
    columns *= rows;
    rows = 1;
  }
  const bool is_row = src_columns > 1;
  const Local blocks =
      is_row ? src : Room(site, tmp, padded(smaller(rows, kGroup), 8) * ONE_BLK_SIZE).take(0);
  for (int64_t first = 0; first < rows; first += kGroup) {
    const Rows group{site, type, smaller(kGroup, rows - first), columns, columns};
    if (!is_row) {
      issue(site, {"vbrcb", type}, {blocks, src.from(first * size), 1, 8, pieces(group.count, 8)});
    }
    repeat_into_rows(group, dst.from(first * columns * size), blocks, is_row);
  }
}

}  // namespace lowering

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW,
};

struct TransposeParamsExt {
  uint16_t nSize = 0;
  uint16_t cSize = 0;
  uint16_t hSize = 0;
  uint16_t wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

// A gather, whose offsets the vector unit works out.
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& tmp, const TransposeParamsExt& shape, AICSIM_SITE) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4, "Transpose takes elements of 16 or 32 bits");
  if (shape.transposeType <= TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(dst, src, site);
  const lowering::VectorCall call(site);
  if (!call) return;
  const int64_t image = shape.cSize * shape.hSize * shape.wSize;
  const int64_t rows =
      shape.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC ? shape.cSize : image / shape.cSize;
  lowering::Room room(site, tmp.local(), 2 * ONE_REPEAT_BYTE_SIZE);
  const int64_t length = room.bytes() / (2 * ONE_REPEAT_BYTE_SIZE) * B32_DATA_NUM_PER_REPEAT;
  const lowering::Local at = room.take(length * 4), column = room.take(length * 4);
  for (int64_t done = 0; done < image; done += length) {
    const lowering::Steps steps(site, lowering::Type::F32, lowering::smaller(length, image - done));
    const auto count = static_cast<uint32_t>(steps.count);
    CreateVecIndex(LocalTensor<float>(at), static_cast<float>(done), count, site);
    // Element i comes from row i % rows and column i / rows.
    steps.affine(column, at, 1.0 / rows, 0.5 / rows);
    steps.round(column, column, RoundMode::CAST_FLOOR);
    steps.apply("vaxpy", {at, column, steps.bits(-rows)});
    steps.mul(at, at, image / rows);
    steps.add(at, at, column);
    steps.mul(at, at, sizeof(T));
    steps.convert(at, lowering::Type::S32, at, lowering::Type::F32, RoundMode::CAST_RINT);
    for (int64_t n = 0; n < shape.nSize; ++n) {
      Gather(dst[n * image + done], src[n * image], LocalTensor<uint32_t>(at), 0, count, site);
    }
  }
}

struct SumParams {
  uint32_t outter = 1;
  uint32_t inner = 0;
  uint32_t n = 0;
};
struct MeanParams {
  uint32_t outter = 1;
  uint32_t inner = 0;
  uint32_t n = 0;
};

namespace Pattern::Reduce {
struct AR {};  // along the last axis
struct RA {};  // along the first
}  // namespace Pattern::Reduce

namespace lowering {

// Some rows of a call that works in float. A statistic is a block of floats for each row.
class FloatRows {
 public:
  // Calls `body(FloatRows&)`, which may take so many matrices and statistics.
  template <class Body>
  static void for_each(Site site, const Local& tmp, int64_t rows, int64_t pitch, int64_t length,
                       int matrices, int statistics, const Body& body) {
    const VectorCall call(site);
    if (!call || length == 0) return;
    Rows shape{site, Type::F32, 0, pitch, length};
    if (pitch % B32_DATA_NUM_PER_BLOCK != 0 && rows > 1) {
      fail(site, "misaligned", "the rows of this call must start on blocks of 32 bytes");
    }
    const int64_t bytes = matrices * padded(shape.pitch_bytes(), ONE_BLK_SIZE) +
                          statistics * ONE_BLK_SIZE + shape.room_for_each_row() + sizeof(float);
    for_groups_of_rows(site, tmp, rows, bytes, [&](int64_t first, int64_t count, Room room) {
      shape.count = count;
      FloatRows group(shape, first, room);
      body(group);
    });
  }

  Steps all() const { return {rows.site, Type::F32, (rows.count - 1) * rows.pitch + rows.length}; }
  Steps blocks() const { return {rows.site, Type::F32, rows.count * B32_DATA_NUM_PER_BLOCK}; }
  Local new_matrix() { return room_.take(rows.count * rows.pitch_bytes()); }
  Local new_statistic() { return room_.take(padded(rows.count, 8) * ONE_BLK_SIZE); }

  // These rows of a tensor, as floats: where they are, or else in `own`.
  Local load(const Source& tensor, const Local& own) const {
    if (tensor.type == Type::F32) return part_of(tensor);
    all().convert(own, Type::F32, part_of(tensor), tensor.type);
    return own;
  }
  // Where to make the rows that store() puts in the tensor.
  Local place_for(const Source& tensor) {
    return tensor.type == Type::F32 ? part_of(tensor) : new_matrix();
  }
  void store(const Source& tensor, const Local& place) const {
    if (tensor.type != Type::F32) all().convert(part_of(tensor), tensor.type, place, Type::F32);
  }

  Local reduce(ReduceType kind, const Local& matrix) {
    const Local statistic = new_statistic();
    Room spare = room_;
    const Local dense = spare.take(rows.count * sizeof(float));
    rows.reduce(kind, dense, matrix, spare);
    issue(rows.site, {"vbrcb", Type::F32}, {statistic, dense, 1, 8, pieces(rows.count, 8)});
    return statistic;
  }

  // The tensor has a block for each row too, which for half is twice the elements.
  Local load_statistic(const Source& tensor) {
    const Local statistic = new_statistic();
    Local from = tensor.local.from(first_ * ONE_BLK_SIZE);
    const bool widens = tensor.type != Type::F32;
    if (widens) {
      const Local wide = Room(room_).take(0);
      twice_the_blocks().convert(wide, Type::F32, from, tensor.type);
      from = wide;
    }
    copy_blocks(rows.site, statistic, from, {static_cast<uint16_t>(rows.count), 1, widens, 0});
    return statistic;
  }
  void store_statistic(const Source& tensor, const Local& statistic) const {
    if (tensor.type == Type::None) return;
    store_blocks(tensor.local.from(first_ * ONE_BLK_SIZE), tensor.type, statistic);
  }
  // The tensor has an element for each row, so these rows' need not start on a block.
  void store_densely(const Source& tensor, const Local& statistic) const {
    const Local blocks = Room(room_).take(0).from(2 * rows.count * ONE_BLK_SIZE);
    store_blocks(blocks, tensor.type, statistic);
    Rows{rows.site, tensor.type, rows.count, ONE_BLK_SIZE / bytes_of(tensor.type), 1}.reduce(
        ReduceType::MAX, tensor.local.from(first_ * bytes_of(tensor.type)), blocks, room_);
  }
  // One row for all, such as gamma.
  Local load_row(const Source& tensor, const Local& own) const {
    if (tensor.type == Type::F32) return tensor.local;
    Steps(rows.site, Type::F32, rows.length).convert(own, Type::F32, tensor.local, tensor.type);
    return own;
  }

  const Rows rows;

 private:
  FloatRows(const Rows& shape, int64_t first, const Room& room)
      : rows(shape), first_(first), room_(room) {}

  Local part_of(const Source& tensor) const {
    return tensor.local.from(first_ * rows.pitch * bytes_of(tensor.type));
  }
  Steps twice_the_blocks() const {
    return {rows.site, Type::F32, rows.count * B16_DATA_NUM_PER_BLOCK};
  }
  void store_blocks(const Local& dst, Type type, const Local& statistic) const {
    const auto count = static_cast<uint16_t>(rows.count);
    if (type == Type::F32) return copy_blocks(rows.site, dst, statistic, {1, count, 0, 0});
    const Local wide = Room(room_).take(0);
    copy_blocks(rows.site, wide, statistic, {count, 1, 0, 1});
    copy_blocks(rows.site, wide.from(ONE_BLK_SIZE), statistic, {count, 1, 0, 1});
    twice_the_blocks().convert(dst, type, wide, Type::F32);
  }

  int64_t first_;
  Room room_;
};

inline void average_in_float(Site site, const Local& dst, const Local& src, const Local& tmp,
                             int64_t rows, int64_t pitch, int64_t length) {
  FloatRows::for_each(site, tmp, rows, pitch, length, 1, 1, [&](FloatRows& group) {
    const Local x = group.load(LocalTensor<half>(src), group.new_matrix());
    const Local mean = group.reduce(ReduceType::SUM, x);
    group.blocks().mul(mean, mean, 1.0 / static_cast<double>(length));
    group.store_densely(LocalTensor<half>(dst), mean);
  });
}

}  // namespace lowering

#define AICSIM_BROADCAST(How, Name)                                                               \
  template <class T, int32_t kDims, int32_t kAxis, bool = false>                                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[kDims], \
            const uint32_t srcShape[kDims], AICSIM_##How##_PARAMETER AICSIM_SITE) {               \
    static_assert(kDims <= 2 && sizeof(T) <= 4, #Name " takes 1 or 2 axes, and at most 32 bits"); \
    lowering::broadcast(site, lowering::kType<T>, dst.local(), src.local(), AICSIM_##How##_TMP,   \
                        kDims == 2 ? dstShape[0] : 1, dstShape[kDims - 1],                        \
                        kDims == 2 ? srcShape[0] : 1, srcShape[kDims - 1]);                       \
  }
#define AICSIM_REDUCE_AXIS(How, Name, kind, averages)                                             \
  template <class T, class Axes, bool = false>                                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                 \
            AICSIM_##How##_PARAMETER const uint32_t shape[], bool /*srcInnerPad*/, AICSIM_SITE) { \
    const int64_t pitch = lowering::padded(shape[1], lowering::kPerBlock<T>);                     \
    if (std::is_same_v<Axes, Pattern::Reduce::RA>) {                                              \
      return lowering::reduce_columns(site, lowering::kType<T>, ReduceType::kind, dst.local(),    \
                                      src.local(), shape[0], pitch, shape[1], averages);          \
    }                                                                                             \
    lowering::reduce_rows(site, lowering::kType<T>, ReduceType::kind, dst.local(), src.local(),   \
                          AICSIM_##How##_TMP, shape[0], pitch, shape[1], averages);               \
  }
#define AICSIM_AXIS_CALLS(How)                                                                 \
  AICSIM_BROADCAST(How, Broadcast)                                                             \
  AICSIM_BROADCAST(How, BroadCast)                                                             \
  AICSIM_REDUCE_AXIS(How, ReduceSum, SUM, false)                                               \
  AICSIM_REDUCE_AXIS(How, ReduceMean, SUM, true)                                               \
  AICSIM_REDUCE_AXIS(How, ReduceMax, MAX, false)                                               \
  AICSIM_REDUCE_AXIS(How, ReduceMin, MIN, false)                                               \
  template <class T, int32_t = -1, bool = false, bool = false>                                 \
  void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src,                               \
           AICSIM_##How##_PARAMETER const SumParams& shape, AICSIM_SITE) {                     \
    lowering::reduce_rows(site, lowering::kType<T>, ReduceType::SUM, dst.local(), src.local(), \
                          AICSIM_##How##_TMP, shape.outter, shape.inner, shape.n, false);      \
  }                                                                                            \
  template <class T, class Sums = T, bool = false, bool = false, int32_t = -1>                 \
  void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src,                              \
            AICSIM_##How##_PARAMETER const MeanParams& shape, AICSIM_SITE) {                   \
    if (sizeof(Sums) > sizeof(T)) {                                                            \
      return lowering::average_in_float(site, dst.local(), src.local(), AICSIM_##How##_TMP,    \
                                        shape.outter, shape.inner, shape.n);                   \
    }                                                                                          \
    lowering::reduce_rows(site, lowering::kType<T>, ReduceType::SUM, dst.local(), src.local(), \
                          AICSIM_##How##_TMP, shape.outter, shape.inner, shape.n, true);       \
  }

AICSIM_AXIS_CALLS(WITH)
AICSIM_AXIS_CALLS(WITHOUT)
#undef AICSIM_AXIS_CALLS
#undef AICSIM_REDUCE_AXIS
#undef AICSIM_BROADCAST

}  // namespace AscendC
