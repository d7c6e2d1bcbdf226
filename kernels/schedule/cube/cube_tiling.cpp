// All of a core's chunks, of all of its tiles, are one loop. Its body is unrolled over L1's slots
// and each chunk's steps, so that every slot is a buffer of its own:
//
//   for each round:
//     for each slot:
//       fetch a chunk into the slot
//       for each step of the chunk in the next slot, which is the oldest: feed L0, and mad
//       if that chunk ends a tile: empty L0C
//
// So the fetches run ahead however short the pipes' queues are, and from one tile into the next.
#include "kernels/schedule/cube/cube_tiling.h"

#include <array>
#include <memory>

#include "kernels/schedule/cube/opcodes.h"
#include "kernels/schedule/cube/operands.h"

namespace aicsim::kernels::schedule::cube {
namespace {

using ir::Expr;
using ir::Extent;

std::string declare_tensor(ir::Builder& builder, const dsl::Tensor& tensor) {
  return builder.buffer(tensor.node().name, Space::GM, tensor.dtype(),
                        element_count(tensor.shape()));
}

std::vector<std::string> declare_operands(ir::Builder& builder, const CubeKernel& kernel) {
  builder.set_source(kernel.where);
  std::vector<std::string> buffers;
  buffers.reserve(kernel.operands.size());
  for (const dsl::Tensor& operand : kernel.operands) {
    buffers.push_back(declare_tensor(builder, operand));
  }
  return buffers;
}

// Buffers that take turns.
class Slots {
 public:
  Slots() = default;
  Slots(ir::Builder& builder, std::string_view hint, Space space, DType dtype, int64_t elements,
        int64_t count) {
    while (std::ssize(names_) < count)
      names_.push_back(builder.buffer(hint, space, dtype, elements));
  }

  const std::string& name(int64_t turn) const {
    return names_[static_cast<size_t>(turn) % names_.size()];
  }
  Expr address(int64_t turn) const { return Expr::address_of(name(turn)); }

 private:
  std::vector<std::string> names_;
};

class PipelineWriter {
 public:
  // Empties the L0C buffer that holds a finished tile.
  using Finish = std::function<void(const TileWalk&, const Tile&, const std::string& sums)>;

  PipelineWriter(const TiledProduct& tiled, ir::Builder& builder,
                 const std::vector<std::string>& tensors)
      : tiled_(tiled),
        builder_(builder),
        walk_(tiled, builder),
        a_(tiled.work.product.window ? make_feature_map_operand(tiled, builder, tensors[0])
                                     : make_matrix_operand(tiled, builder, Side::A, tensors[0])),
        b_(make_matrix_operand(tiled, builder, Side::B, tensors[1])),
        l0a_(builder, "a.l0", Space::L0A, dtype(), tiled.l0_elements(Side::A), tiled.l0_slots()),
        l0b_(builder, "b.l0", Space::L0B, dtype(), tiled.l0_elements(Side::B), tiled.l0_slots()),
        sums_(builder, "c.l0", Space::L0C, dsl::accumulator_of(dtype()),
              tiled.padded(Side::A) * tiled.padded(Side::B), tiled.accumulators()) {
    if (tensors.size() < 3) return;
    bias_ = tensors[2];
    const int64_t elements = tiled.bias_elements();
    const DType widened = dsl::accumulator_of(dtype());
    const bool has_room =
        tiled.l1_slots() * elements * bytes_of(widened) <= tiled.features.core.bytes_of(Space::BT);
    l1_bias_ = {builder, "bias.l1", Space::L1, tiled.work.bias.value(), elements, tiled.l1_slots()};
    table_ = {builder, "bias.bt", Space::BT, widened, elements, has_room ? tiled.l1_slots() : 1};
  }

  void write(const Finish& finish) {
    if (tiled_.is_kept(Side::A)) fetch_whole(*a_);
    if (tiled_.is_kept(Side::B)) fetch_whole(*b_);
    const int64_t slots = tiled_.l1_slots();
    const Extent& tiles = walk_.own_tiles();
    const Extent turns{tiles.count * tiled_.chunks() + (slots - 1),
                       tiles.most * tiled_.chunks() + (slots - 1)};
    builder_.loop("round", quotient_up(turns, slots), [&](const Expr& round) {
      for (int64_t slot = 0; slot < slots; ++slot) {
        const Chunk newest = walk_.chunk(round, slot);
        fetch(newest, slot);
        if (slot == 0) first_of_round_ = newest;
        const Chunk oldest =
            slot == slots - 1 ? first_of_round_ : walk_.chunk(round, slot + 1 - slots);
        multiply(oldest, (slot + 1) % slots);
        builder_.when(oldest.is_last,
                      [&] { finish(walk_, oldest.tile, sums_.name((slot + 1) % slots)); });
      }
    });
  }

 private:
  DType dtype() const { return tiled_.work.dtype; }

  void fetch_whole(Operand& operand) {
    operand.fetch(
        {.tile = walk_.tile(0), .has_depth = 1, .depth = {0, Extent::fixed(tiled_.work.product.k)}},
        0);
  }

  void fetch(const Chunk& chunk, int64_t slot) {
    if (!bias_.empty()) builder_.when(chunk.is_first, [&] { fetch_bias(chunk.tile, slot); });
    if (!tiled_.is_kept(Side::A)) a_->fetch(chunk, slot);
    if (!tiled_.is_kept(Side::B)) b_->fetch(chunk, slot);
  }

  void fetch_bias(const Tile& tile, int64_t slot) {
    const DType type = tiled_.work.bias.value();
    const Expr offset = tile.batch_offset(tiled_.work.product.bias_strides) + tile.columns.start;
    builder_.call(nd_to_nz_opcode(type),
                  {{"dst", l1_bias_.address(slot)},
                   {"src", Expr::address_of(bias_) + offset * bytes_of(type)},
                   {"n", 1},
                   {"d", tile.columns.extent.count},
                   {"src_d", tile.columns.extent.most},
                   {"dst_c0_stride", 1}});
  }

  void feed_bias(const Tile& tile, int64_t slot) {
    constexpr int64_t kBurstBytes = 64;
    const DType type = tiled_.work.bias.value();
    builder_.call("copy_cbuf_to_bt",
                  {{"dst", table_.address(slot)},
                   {"src", l1_bias_.address(slot)},
                   {"len_burst", quotient_up(mad_columns(tile), kBurstBytes / bytes_of(type))},
                   {"convert", type == DType::Float16 ? 1 : 0}});
  }

  void multiply(const Chunk& chunk, int64_t slot) {
    const int64_t size = tiled_.tiling.l0_k;
    const Extent& whole = chunk.depth.extent;
    a_->begin_feeding(chunk);
    for (int64_t offset = 0; offset < whole.most; offset += size, ++l0_turn_) {
      const Expr runs =
          offset == 0 ? chunk.has_depth : both_hold(chunk.has_depth, is_less(offset, whole.count));
      const Extent depth{smaller(whole.count - offset, size), std::min(whole.most - offset, size)};
      builder_.when(runs, [&] {
        builder_.independent([&] {
          a_->feed(chunk, slot, offset, depth, l0a_.address(l0_turn_));
          b_->feed(chunk, slot, offset, depth, l0b_.address(l0_turn_));
        });
      });
      if (offset == 0 && !bias_.empty()) {
        builder_.when(chunk.is_first, [&] { feed_bias(chunk.tile, slot); });
      }
      builder_.when(runs, [&] { write_mad(chunk, slot, offset, depth); });
    }
  }

  // As wide as the loads have left B.
  Expr mad_columns(const Tile& tile) const {
    const int64_t k0 = dsl::fractal_depth(dtype());
    const Expr& columns = tile.columns.extent.count;
    const bool is_in_squares = tiled_.is_transposed(Side::B) && k0 > dsl::kFractalRows;
    return is_in_squares ? quotient_up(columns, k0) * k0 : columns;
  }

  void write_mad(const Chunk& chunk, int64_t slot, int64_t offset, const Extent& depth) {
    constexpr int64_t kKeepsUnitsEmpty = 2;
    const Expr starts = offset == 0 ? chunk.is_first : 0;
    const Expr ends = is_at_most(chunk.depth_left, depth.count + offset);
    ir::NamedOperands operands{
        {"c", sums_.address(slot)},
        {"a", l0a_.address(l0_turn_)},
        {"b", l0b_.address(l0_turn_)},
        {"m", larger(chunk.tile.rows.extent.count, 2)},  // one row would be read as a vector
        {"k", depth.count},
        {"n", mad_columns(chunk.tile)},
        {"init", bias_.empty() ? starts : 0},
        {"unit_flag", tiled_.tiling.unit_flag != 0 ? ends + kKeepsUnitsEmpty : 0},
        {"k_align", tiled_.is_transposed(Side::A) && bytes_of(dtype()) == 4 ? 1 : 0}};
    if (!bias_.empty() && starts != 0) {
      operands.insert(operands.end(), {{"use_bias", starts}, {"bias", table_.address(slot)}});
    }
    builder_.call(mad_opcode(dtype()), operands);
  }

  const TiledProduct& tiled_;
  ir::Builder& builder_;
  TileWalk walk_;
  std::unique_ptr<Operand> a_;
  std::unique_ptr<Operand> b_;
  Slots l0a_;
  Slots l0b_;
  Slots sums_;
  std::string bias_;  // in GM, if the bias table adds it
  Slots l1_bias_;
  Slots table_;
  Chunk first_of_round_;
  int64_t l0_turn_ = 0;
};

void write_conversion_registers(ir::Builder& builder, const Drain& drain) {
  if (drain.scale) builder.call("set_quant_pre", {{"value", static_cast<int64_t>(*drain.scale)}});
  if (drain.negatives == Drain::Scaled) {
    builder.call("set_lrelu_alpha", {{"value", static_cast<int64_t>(drain.slope)}});
  }
}

void add_arguments(TiledKernel& result, const std::vector<std::string>& tensors) {
  result.arguments.insert(result.arguments.end(), tensors.begin(), tensors.end());
}

void write_vector_side(const CubeKernel& kernel, const TiledProduct& tiled, const Slab& slab,
                       TiledKernel& result) {
  ir::Builder builder(result.vector.emplace(ir::Kernel{kernel.name}));
  declare_operands(builder, kernel);
  Handover handover(tiled, kernel.tail.drain.to, builder);
  TailWriter tail(tiled, kernel.tail, slab, builder);
  result.workspaces.push_back({kernel.name + "_handover", handover.bytes()});
  add_arguments(result, {result.workspaces.back().name});
  add_arguments(result, tail.tensors());

  TileWalk walk(tiled, builder);
  const int64_t workers = tiled.features.chip.vector_cores().cross_core.group_size;
  const Expr worker = workers > 1 ? builder.call_for_value("worker", "get_subblockid") : 0;
  builder.loop("tile", walk.own_tiles(), [&](const Expr& trip) {
    const Tile tile = walk.tile(trip);
    handover.receive(walk, tile, [&](const Expr& offset) {
      tail.write_from_gm(tile, handover, offset, worker, workers);
    });
  });
}

}  // namespace

TiledKernel tile_for_cube(const CubeKernel& kernel, const TiledProduct& tiled, const Slab& slab) {
  TiledKernel result{.cube = {.name = kernel.name, .core = ir::Core::Cube}};
  for (const dsl::Tensor& operand : kernel.operands) add_arguments(result, {operand.node().name});
  ir::Builder builder(result.cube);
  const std::vector<std::string> tensors = declare_operands(builder, kernel);
  const Drain& drain = kernel.tail.drain;
  const auto address = [&](const std::string& buffer, const Expr& offset) {
    return Expr::address_of(buffer) + offset * bytes_of(drain.to);
  };
  write_conversion_registers(builder, drain);
  PipelineWriter pipeline(tiled, builder, tensors);

  if (!tiled.features.has_fixpipe) {
    TailWriter tail(tiled, kernel.tail, slab, builder);
    add_arguments(result, tail.tensors());
    pipeline.write([&](const TileWalk&, const Tile& tile, const std::string& sums) {
      tail.write_from_l0c(tile, sums);
    });
  } else if (const auto stored = kernel.tail.direct_store()) {
    const Dataflow& flow = kernel.tail.flow;
    const std::string c =
        builder.buffer(*stored, Space::GM, drain.to, flow.elements(flow.all_axes()));
    add_arguments(result, {*stored});
    pipeline.write([&](const TileWalk&, const Tile& tile, const std::string& sums) {
      write_fixpipe(builder, tiled, drain, tile, sums, address(c, result_offset(tiled, tile)),
                    tiled.work.product.c);
    });
  } else {
    Handover handover(tiled, drain.to, builder);
    pipeline.write([&](const TileWalk& walk, const Tile& tile, const std::string& sums) {
      handover.send(walk, tile, [&](const Expr& offset) {
        write_fixpipe(builder, tiled, drain, tile, sums, address(handover.buffer(), offset),
                      handover.layout());
      });
    });
    write_vector_side(kernel, tiled, slab, result);
  }
  return result;
}

}  // namespace aicsim::kernels::schedule::cube
