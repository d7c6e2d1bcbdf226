#include "kernels/schedule/reduction_tree.h"

#include <numeric>

#include "isa/support/arithmetic.h"

namespace aicsim::kernels::schedule {
namespace {

std::vector<ir::Extent> fixed_extents(const std::vector<int64_t>& counts) {
  std::vector<ir::Extent> extents;
  extents.reserve(counts.size());
  for (const int64_t count : counts) extents.push_back(ir::Extent::fixed(count));
  return extents;
}

class TreeWriter {
 public:
  TreeWriter(ir::Builder& builder, TileReduction reduction)
      : builder_(builder),
        tile_(std::move(reduction)),
        dtype_(builder.kernel().buffer(tile_.source).dtype),
        block_(kBlockBytes / bytes_of(dtype_)) {}

  void write() {
    const size_t last = tile_.extents.size() - 1;
    for (size_t axis = 0; axis < last; ++axis) {
      if (tile_.result_strides[axis] == 0) fold(axis);
    }
    if (tile_.result_strides[last] != 0) {
      finish(ir::Op::Copy, {});
      return;
    }
    finish(ir::Op::Reduce, std::string(ir::name_of(tile_.combine)));
  }

 private:
  ir::View source_from(size_t axis, int64_t first) const {
    return {tile_.source, first * tile_.source_strides[axis], tile_.source_strides};
  }

  // `count` along `axis`. Rows take in their padding, to be contiguous.
  std::vector<ir::Extent> part(size_t axis, int64_t count) const {
    std::vector<int64_t> counts = tile_.extents;
    counts.back() = round_up(counts.back(), block_);
    counts[axis] = count;
    return fixed_extents(counts);
  }

  ir::View make_scratch(size_t axis, int64_t count) {
    const std::vector<ir::Extent> extents = part(axis, count);
    std::vector<int64_t> strides(extents.size());
    int64_t elements = 1;
    for (size_t i = extents.size(); i-- > 0;) {
      strides[i] = elements;
      elements *= extents[i].most;
    }
    return {builder_.buffer("fold", Space::UB, dtype_, elements), 0, strides};
  }

  void fold(size_t axis) {
    while (tile_.extents[axis] > 1) {
      const int64_t kept = ceil_div(tile_.extents[axis], 2);
      const int64_t paired = tile_.extents[axis] - kept;
      const ir::View into =
          tile_.may_overwrite_source ? source_from(axis, 0) : make_scratch(axis, kept);
      if (!tile_.may_overwrite_source) copy_unpaired(axis, paired, kept, into);
      builder_.append(ir::TileOp{tile_.combine,
                                 {},
                                 part(axis, paired),
                                 into,
                                 {source_from(axis, 0), source_from(axis, kept)}});
      tile_.source = into.buffer;
      tile_.source_strides = into.strides;
      tile_.may_overwrite_source = true;
      tile_.extents[axis] = kept;
    }
  }

  void copy_unpaired(size_t axis, int64_t paired, int64_t kept, ir::View into) {
    if (paired == kept) return;
    into.offset = paired * into.strides[axis];
    builder_.append(ir::TileOp{ir::Op::Copy, {}, part(axis, 1), into, {source_from(axis, paired)}});
  }

  void finish(ir::Op op, std::string mode) {
    builder_.append(ir::TileOp{op,
                               std::move(mode),
                               fixed_extents(tile_.extents),
                               {tile_.result, 0, tile_.result_strides},
                               {source_from(0, 0)}});
  }

  ir::Builder& builder_;
  TileReduction tile_;
  DType dtype_;
  int64_t block_;
};

// A new buffer for the extents, with rows of whole blocks, and no stride along an extent of 1.
ir::View padded_buffer(ir::Builder& builder, DType dtype, const std::vector<int64_t>& extents) {
  std::vector<int64_t> strides(extents.size());
  int64_t elements = 1;
  for (size_t i = extents.size(); i-- > 0;) {
    strides[i] = extents[i] > 1 ? elements : 0;
    elements = round_up(elements * extents[i], kBlockBytes / bytes_of(dtype));
  }
  return {builder.buffer("fold", Space::UB, dtype, elements), 0, strides};
}

// Folds all that it can with the rows end to end, and spaces out only those that are left.
void reduce_packed_rows(ir::Builder& builder, DType dtype, TileReduction tile) {
  const size_t last = tile.extents.size() - 1;
  const int64_t length = tile.extents[last];
  const int64_t period = kBlockBytes / std::gcd(length * bytes_of(dtype), kBlockBytes);
  const bool folds_periods =
      tile.result_strides[last - 1] == 0 && tile.extents[last - 1] % period == 0;
  const int64_t rows = folds_periods ? period : tile.extents[last - 1];

  TileReduction runs = tile;
  runs.extents[last - 1] /= rows;
  runs.extents[last] *= rows;
  runs.source_strides[last - 1] *= rows;
  if (tile.result_strides[last - 1] != 0 && tile.result_strides[last] != 0) {
    TreeWriter(builder, runs).write();
    return;
  }
  std::vector<int64_t> left = runs.extents;
  for (size_t axis = 0; axis < last; ++axis) {
    if (tile.result_strides[axis] == 0) left[axis] = 1;
  }
  ir::View packed{tile.source, 0, tile.source_strides};
  if (left != runs.extents) {
    packed = padded_buffer(builder, dtype, left);
    runs.result = packed.buffer;
    runs.result_strides = packed.strides;
    TreeWriter(builder, runs).write();
    packed.strides[last - 1] = length;
  }
  left[last - 1] = rows;
  left[last] = length;
  const ir::View spaced = padded_buffer(builder, dtype, left);
  builder.append(ir::TileOp{ir::Op::Copy, {}, fixed_extents(left), spaced, {packed}});
  TreeWriter(builder, {tile.combine, spaced.buffer, true, left, spaced.strides, tile.result,
                       tile.result_strides})
      .write();
}

}  // namespace

void write_reduction_tree(ir::Builder& builder, TileReduction reduction) {
  const DType dtype = builder.kernel().buffer(reduction.source).dtype;
  const size_t rank = reduction.extents.size();
  if (rank > 1 && reduction.source_strides[rank - 2] * bytes_of(dtype) % kBlockBytes != 0) {
    reduce_packed_rows(builder, dtype, std::move(reduction));
  } else {
    TreeWriter(builder, std::move(reduction)).write();
  }
}

}  // namespace aicsim::kernels::schedule
