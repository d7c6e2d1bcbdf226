#include "kernels/schedule/reduction_tree.h"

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
      if (tile_.result_strides[axis] == 0) fold_until(axis, 1);
    }
    if (tile_.result_strides[last] != 0) {
      finish(ir::Op::Copy, {});
      return;
    }
    // The scalar unit finishes what has no reduction instruction, so leave it little to do.
    const bool has_instruction = is_float(dtype_) && tile_.combine != ir::Op::Mul;
    fold_until(last, has_instruction ? block_ * kBlocksPerRepeat : block_);
    finish(ir::Op::Reduce, std::string(ir::name_of(tile_.combine)));
  }

 private:
  ir::View source_from(size_t axis, int64_t first) const {
    return {tile_.source, first * tile_.source_strides[axis], tile_.source_strides};
  }

  // `count` along `axis`. Rows that are not being folded take in their padding, to be contiguous.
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

  void fold_until(size_t axis, int64_t unit) {
    while (tile_.extents[axis] > unit) {
      const int64_t kept = round_up(ceil_div(tile_.extents[axis], 2), unit);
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
    // A vector operand starts on a block, so copy from the block that the pairs end in, and do it
    // before the pairs are written.
    const int64_t first = axis + 1 == tile_.extents.size() ? paired / block_ * block_ : paired;
    into.offset = first * into.strides[axis];
    builder_.append(
        ir::TileOp{ir::Op::Copy, {}, part(axis, kept - first), into, {source_from(axis, first)}});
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

}  // namespace

void write_reduction_tree(ir::Builder& builder, TileReduction reduction) {
  TreeWriter(builder, std::move(reduction)).write();
}

}  // namespace aicsim::kernels::schedule
