// A matrix lies in L1 as NZ of the way it is stored, and the loads into L0 transpose it if need be.
#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/cube/opcodes.h"
#include "kernels/schedule/cube/operands.h"

namespace aicsim::kernels::schedule::cube {
namespace {

using ir::Expr;
using ir::Extent;

// One axis of the fractals, or squares of them, that a step moves. Strides count those in L1, and
// fractals in L0.
struct FractalAxis {
  Extent count;
  int64_t from_stride;
  Expr to_stride;
};

class MatrixOperand : public Operand {
 public:
  MatrixOperand(const TiledProduct& of, ir::Builder& into, Side which, const std::string& tensor)
      : Operand(of, into, which, tensor),
        is_transposed_(of.is_transposed(which)),
        pitch_(is_transposed_ ? of.l1_depth(which) : of.padded(which)),
        load_2d_(which == Side::A ? "load_cbuf_to_ca" : "load_cbuf_to_cb") {
    constexpr int64_t kOneRow = 1 << 16;
    if (!uses_load_3d()) return;
    builder().call(which == Side::A ? "set_fmatrix" : "set_fmatrix_b",
                   {{"value", kOneRow | pitch_}});
  }

  void fetch(const Chunk& chunk, int64_t slot) override {
    const Span& outer = chunk.tile.span(side());
    const L1Load load{.matrix = chunk.tile.batch_offset(tiled().layout(side()).batch_strides),
                      .rows = is_transposed_ ? chunk.depth : outer,
                      .columns = is_transposed_ ? outer : chunk.depth,
                      .buffer = l1_buffer(slot),
                      .pitch = pitch_};
    if (tiled().is_staged(side())) return load_through_ub(chunk.has_depth, load);
    builder().when(chunk.has_depth, [&] { builder().independent([&] { load_directly(load); }); });
  }

  void feed(const Chunk& chunk, int64_t slot, int64_t offset, const Extent& depth,
            const Expr& into) override {
    const Expr first = tiled().is_kept(side()) ? chunk.depth.start + offset : offset;
    const Extent& outer = chunk.tile.span(side()).extent;
    if (uses_load_3d()) return feed_by_load_3d(slot, first, outer, depth, into);

    // Bytes are transposed in squares of two fractals.
    const int64_t k0 = dsl::fractal_depth(dtype());
    const int64_t side_length = is_transposed_ ? k0 : dsl::kFractalRows;
    const int64_t parts = side_length / dsl::kFractalRows;
    FractalAxis across{quotient_up(outer, side_length), is_transposed_ ? pitch_ / k0 : 1, 0};
    FractalAxis along{quotient_up(depth, k0), is_transposed_ ? 1 : pitch_ / dsl::kFractalRows, 1};
    const Expr part_stride = side() == Side::A ? along.count.count : 1;
    across.to_stride = part_stride * parts;
    if (side() == Side::B) along.to_stride = across.count.count * parts;

    const Expr from = Expr::address_of(l1_buffer(slot)) +
                      first * (is_transposed_ ? kBlockBytes : pitch_ * bytes_of(dtype()));
    ir::NamedOperands fixed;
    if (parts > 1) fixed.emplace_back("dst_frac_gap", part_stride - 1);
    if (is_transposed_ && parts == 1) fixed.emplace_back("transpose", 1);
    move_fractals(parts > 1 ? sized_opcode(load_2d_ + "_transpose", dtype()) : load_2d_, fixed,
                  from, into, across, along);
  }

 private:
  // A 3-D load with a 1 x 1 filter moves a step in one instruction, and nothing else can transpose
  // 32-bit elements that lie in NZ. It cannot transpose bytes, and into L0B it always transposes.
  bool uses_load_3d() const {
    return tiled().features.unfolds_whole_steps &&
           (is_transposed_ ? bytes_of(dtype()) > 1 : side() == Side::A);
  }

  void feed_by_load_3d(int64_t slot, const Expr& first, const Extent& outer, const Extent& depth,
                       const Expr& into) {
    const bool is_a = side() == Side::A;
    const int64_t k0 = dsl::fractal_depth(dtype());
    const Expr across = quotient_up(outer.count, dsl::kFractalRows) * dsl::kFractalRows;
    const Expr along = quotient_up(depth.count, k0) * k0;
    builder().call(
        sized_opcode(is_a ? "img2colv2_cbuf_to_ca" : "img2colv2_cbuf_to_cb", dtype()),
        {{"dst", into},
         {"src", Expr::address_of(l1_buffer(slot))},
         {"step_k", is_transposed_ ? across : along},
         {"step_m", is_transposed_ ? along : across},
         {is_transposed_ ? "pos_m" : "pos_k", first},
         {"transpose", is_transposed_ ? 1 : 0},
         {"fmatrix_b", is_a ? 0 : 1},
         {"channels", is_transposed_ ? tiled().padded(side()) : tiled().l1_depth(side())}});
  }

  // The longer axis is the instruction's repeats, and the other a loop.
  void move_fractals(const std::string& opcode, const ir::NamedOperands& fixed, const Expr& from,
                     const Expr& into, FractalAxis repeats, FractalAxis trips) {
    const int64_t both = repeats.count.most * trips.count.most;
    if (trips.to_stride == repeats.to_stride * repeats.count.most && repeats.count.is_fixed() &&
        trips.from_stride == repeats.from_stride * repeats.count.most &&
        both <= operand_limit(opcode, "repeat")) {
      repeats.count = {trips.count.count * repeats.count.most, both};
      trips.count = Extent::fixed(1);
    }
    if (trips.count.most > repeats.count.most) std::swap(repeats, trips);
    if (trips.count.most == 1) trips.count.count = 1;
    builder().loop("i", trips.count, [&](const Expr& trip) {
      ir::NamedOperands operands = fixed;
      operands.insert(operands.end(), {{"dst", into + trip * (trips.to_stride * kFractalBytes)},
                                       {"src", from},
                                       {"index", trip * trips.from_stride},
                                       {"repeat", repeats.count.count},
                                       {"src_stride", repeats.from_stride},
                                       {"dst_gap", repeats.to_stride - 1}});
      builder().call(opcode, operands);
    });
  }

  bool is_transposed_;
  int64_t pitch_;
  std::string load_2d_;
};

}  // namespace

std::unique_ptr<Operand> make_matrix_operand(const TiledProduct& tiled, ir::Builder& builder,
                                             Side side, const std::string& tensor) {
  return std::make_unique<MatrixOperand>(tiled, builder, side, tensor);
}

}  // namespace aicsim::kernels::schedule::cube
