// Copies between rows that are packed end to end and rows that start on blocks.
//
// The rows are dealt out in groups that each start on a block. Transposed, every halfword of 16
// groups is a block of its own, and can be copied anywhere.
#include <algorithm>
#include <numeric>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using ir::Extent;

constexpr int64_t kHalfwords = kBlockBytes / 2;  // in a block, and the groups in a square

class Packer {
 public:
  Packer(Mapper& mapper, const StridedLoop& loop)
      : mapper_(mapper),
        loop_(loop),
        rows_(loop.outer.back()),
        length_(loop.row.extent.most * bytes_of(loop.dtypes[0]) / 2) {
    for (size_t d = 0; d + 1 < loop.outer.size(); ++d) lists_ *= loop.outer[d].extent.most;
    const int64_t least = kHalfwords / std::gcd(length_, kHalfwords);
    const int64_t dealt =
        round_up(ceil_div(rows_.extent.most, ceil_div(kHalfwords, lists_)), least);
    group_ = rows_.extent.most;
    for (const int64_t rows : {dealt, least}) {
      if (all_groups(rows) * rows * 9 < all_groups(group_) * group_ * 8) group_ = rows;
    }
  }

  void map() {
    const Extent groups = Extent::fixed(all_groups(group_));
    const Strided source = by_group(1);
    copy_groups(1, source);
    const Strided before = transposed("before", 1, source, groups);
    const Strided after = mapper_.scratch("after", DType::UInt16, columns(0, groups));
    const auto spaced = [&](Strided of, size_t side) {
      of.strides.insert(of.strides.begin() + 1, pitch(side) * kBlockBytes);
      return of;
    };
    mapper_.copy(
        {squares(groups), Extent::fixed(group_), Extent::fixed(length_), Extent::fixed(kHalfwords)},
        spaced(after, 0), spaced(before, 1));
    const Strided result = by_group(0);
    const std::vector<Extent> shape = columns(0, groups);
    mapper_.copy(
        {shape[0], shape[2], shape[1]},
        {DType::UInt16, result.base, {kHalfwords * result.strides[0], result.strides[0], 2}},
        {DType::UInt16, after.base, {after.strides[0], 2, kBlockBytes}});
    copy_groups(0, result);
  }

 private:
  int64_t all_groups(int64_t rows) const {
    return round_up(lists_ * ceil_div(rows_.extent.most, rows), kHalfwords);
  }
  static Extent squares(const Extent& groups) { return Extent::fixed(groups.most / kHalfwords); }

  // In halfwords, on the destination's side (0) or the source's (1).
  int64_t pitch(size_t side) const {
    return rows_.strides[side] == 2 * length_ ? length_ : round_up(length_, kHalfwords);
  }
  int64_t group_halfwords(size_t side) const { return round_up(group_ * pitch(side), kHalfwords); }

  std::vector<Extent> columns(size_t side, const Extent& groups) const {
    return {squares(groups), Extent::fixed(group_halfwords(side)), Extent::fixed(kHalfwords)};
  }

  // An odd number of blocks keeps the groups out of each other's banks.
  Strided by_group(size_t side) {
    return mapper_.scratch(
        "groups", DType::UInt16,
        {Extent::fixed(all_groups(group_)), Extent::fixed(group_halfwords(side) | kHalfwords)});
  }

  Strided transposed(std::string_view hint, size_t side, const Strided& from,
                     const Extent& groups) {
    Strided result = mapper_.scratch(hint, DType::UInt16, columns(side, groups));
    mapper_.copy(columns(side, groups), result,
                 {DType::UInt16, from.base, {kHalfwords * from.strides[0], 2, from.strides[0]}});
    return result;
  }

  // Between an operand and its groups: the whole ones, and then the last.
  void copy_groups(size_t side, const Strided& groups) {
    Strided tile = loop_.operand(side);
    tile.dtype = DType::UInt16;
    if (tile.strides.back() != 0) tile.strides.back() = 2;
    tile.strides.insert(tile.strides.end() - 2, group_ * rows_.strides[side]);
    Strided dealt{DType::UInt16, groups.base, {groups.strides[0], 2 * pitch(side), 2}};
    int64_t stride = groups.strides[0] * ceil_div(rows_.extent.most, group_);
    for (size_t d = loop_.outer.size() - 1; d-- > 0; stride *= loop_.outer[d].extent.most) {
      dealt.strides.insert(dealt.strides.begin(), stride);
    }
    const auto copy = [&](const Expr& first, const Extent& count, const Extent& rows) {
      if (count.most == 0 || rows.count == 0) return;
      std::vector<Extent> extents = loop_.extents();
      extents.resize(extents.size() - 2);
      extents.insert(extents.end(), {count, rows, Extent::fixed(pitch(side))});
      const Strided here = tile.from(first * group_ * rows_.strides[side]);
      const Strided there = dealt.from(first * groups.strides[0]);
      mapper_.copy(extents, side == 0 ? here : there, side == 0 ? there : here);
    };
    const Extent& rows = rows_.extent;
    if (group_ >= rows.most) {
      copy(0, Extent::fixed(1), rows);
      return;
    }
    mapper_.builder().independent([&] {
      copy(0, {rows.count / group_, rows.most / group_}, Extent::fixed(group_));
      copy(rows.count / group_, Extent::fixed(1),
           {rows.count % group_, rows.is_fixed() ? rows.most % group_ : group_});
    });
  }

  Mapper& mapper_;
  const StridedLoop& loop_;
  const Dimension& rows_;
  int64_t length_;  // of a row, in halfwords
  int64_t lists_ = 1;
  int64_t group_ = 1;  // its rows
};

// Packs those that fill whole blocks, and repeats that.
void pack_equal_rows(Mapper& mapper, const StridedLoop& loop, int64_t period) {
  const Extent rows = loop.outer.back().extent;
  const int64_t length = loop.row.extent.most;
  std::vector<Extent> extents = loop.extents();
  const size_t last = extents.size() - 1;
  std::vector<Extent> runs(extents.begin(), extents.end() - 1);
  runs.back() = Extent::fixed(period * length);
  Strided packed = mapper.scratch("period", loop.dtypes[0], runs);
  packed.strides.insert(packed.strides.end() - 1, loop.outer.back().strides[0]);
  extents[last - 1] = Extent::fixed(period);
  mapper.copy(extents, packed, loop.operand(1));

  Strided to = loop.operand(0);
  to.strides[last - 1] *= period;
  packed.strides[last - 1] = 0;
  extents[last - 1] = {rows.count / period, rows.most / period};
  extents[last] = runs.back();
  mapper.copy(extents, to, packed);
  if (rows.count % period == 0) return;
  extents[last - 1] = Extent::fixed(1);
  extents[last] = {rows.count % period * length,
                   (rows.is_fixed() ? rows.most % period : period) * length};
  mapper.copy(extents, to.from(rows.count / period * to.strides[last - 1]), packed);
}

// float16 holds every byte.
void pack_odd_bytes(Mapper& mapper, const StridedLoop& loop) {
  const std::vector<Extent> extents = loop.extents();
  const size_t last = extents.size() - 1;
  const int64_t length = extents[last].most;
  std::vector<Strided> wide;
  std::vector<StridedLoop> conversions;
  for (size_t side = 0; side < 2; ++side) {
    Strided bytes = loop.operand(side);
    bytes.dtype = DType::UInt8;
    const int64_t pitch =
        bytes.strides[last - 1] == length ? length : round_up(length, kBlockBytes);
    std::vector<Extent> runs(extents.begin(), extents.end() - 1);
    runs.back() = Extent::fixed(round_up(runs.back().most * pitch, kBlockBytes));
    wide.push_back(mapper.scratch("wide", DType::Float16, runs));
    wide.back().strides.insert(wide.back().strides.end() - 1, 2 * pitch);
    std::vector<Extent> shape = extents;
    shape.back() = Extent::fixed(pitch);
    conversions.push_back(
        loop_over(shape, side == 0 ? std::vector{bytes, wide[0]} : std::vector{wide[1], bytes}));
  }
  mapper.map({ir::Op::Convert}, conversions[1]);
  mapper.copy(extents, wide[0], wide[1]);
  mapper.map({ir::Op::Convert}, conversions[0]);
}

}  // namespace

bool map_packing(Mapper& mapper, const StridedLoop& loop) {
  const int64_t size = bytes_of(loop.dtypes[0]);
  const int64_t bytes = loop.row.extent.most * size;
  if (!loop.row.extent.is_fixed() || loop.row.strides[0] != size) return false;
  if (loop.row.strides[1] != size && (loop.row.strides[1] != 0 || size == 1)) return false;
  for (const Dimension& dimension : loop.outer) {
    for (const int64_t stride : dimension.strides) {
      if (stride % kBlockBytes != 0 && (&dimension != &loop.outer.back() || stride != bytes))
        return false;
    }
  }
  const Dimension& rows = loop.outer.back();
  const int64_t period = kBlockBytes / std::gcd(bytes, kBlockBytes);
  if (rows.strides[1] == 0 && rows.extent.most > period) {
    pack_equal_rows(mapper, loop, period);
  } else if (bytes % 2 == 0) {
    Packer(mapper, loop).map();
  } else {
    pack_odd_bytes(mapper, loop);
  }
  return true;
}

}  // namespace aicsim::kernels::passes
