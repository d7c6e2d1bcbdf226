#include "kernels/ascendc/product_pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/support/arithmetic.h"
#include "kernels/ascendc/block.h"

namespace aicsim::ascendc {
namespace {

constexpr int64_t kLongestChunk = 16384;
constexpr int64_t kLongestPitch = 65535;
constexpr int64_t kScaleBytes = 8;
constexpr int kHf32Shift = 46;

int64_t size_of(Type type) { return bytes_of(static_cast<DType>(type)); }
int64_t per_block_of(Type type) { return kBlockBytes / size_of(type); }
Type sums_of(Type type) { return type == Type::S8 ? Type::S32 : Type::F32; }

// Copies move any type as bits of its width.
Type width_of(Type type) {
  return size_of(type) == 1 ? Type::U8 : size_of(type) == 2 ? Type::U16 : Type::U32;
}

Operand global_at(uint64_t pointer, int64_t bytes) {
  return {pointer + static_cast<uint64_t>(bytes), Memory::Pointer};
}

}  // namespace

// Bytes are transposed in squares of two fractals.
int64_t ProductPipeline::granule_of(Side side) const {
  return has_rows_along_k(side) && size_of(product_.a.type) == 1 ? kBlockBytes : kFractalRows;
}

ProductPipeline::Layout ProductPipeline::plan() const {
  const Product& product = product_;
  const auto capacity = [&](Memory memory) { return std::ssize(block_.buffer(memory)); };
  const int64_t size = size_of(product.a.type);
  const int64_t k0 = std::max(kFractalRows, per_block_of(product.a.type));
  const std::array extents{round_up(product.base_m, granule_of(A)),
                           round_up(product.base_n, granule_of(B))};
  const Local l1 = block_.pools().unreserved(Memory::L1);
  Layout layout{.l1_start = l1.address,
                .l1_buffers = {product.a_buffers, product.b_buffers},
                .result_bytes = extents[A] * extents[B] * 4};
  if (product.bias.pointer != 0 || product.column_scales != 0) {
    layout.table_bytes = round_up(extents[B] * kScaleBytes, kFractalBytes);
  }
  for (const Side side : {A, B}) {
    layout.l0_bytes[side] = extents[side] * round_up(product.base_k, k0) * size;
  }
  const int64_t copies_in_l0 = std::min(capacity(Memory::L0A) / layout.l0_bytes[A],
                                        capacity(Memory::L0B) / layout.l0_bytes[B]);
  layout.l0_buffers = std::min<int64_t>(product.l0_buffers, copies_in_l0);
  layout.result_buffers =
      std::min<int64_t>(product.result_buffers, capacity(Memory::L0C) / layout.result_bytes);
  layout.uses_unit_flags = product.may_use_unit_flags && layout.result_buffers == 1 &&
                           product.c.pointer != 0 && !product.continues &&
                           product.c.callback == nullptr && product.m % granule_of(A) == 0 &&
                           product.n % granule_of(B) == 0;

  // Steps shrink to what fits, and only then does double buffering go.
  std::array steps{
      std::clamp<int64_t>(product.step_ka, 1, ceil_div(kLongestChunk, product.base_k)),
      std::clamp<int64_t>(product.step_kb, 1, ceil_div(kLongestChunk, product.base_k))};
  for (const Side side : {A, B}) {
    if (matrix_of(side).callback != nullptr) steps[side] = 1;
  }
  constexpr std::array<int64_t, 2> kSingle{1, 1};
  const auto fits_in_l1 = [&] { return layout.l1_total() + 2 * layout.table_bytes <= l1.bytes; };
  for (;;) {
    for (const Side side : {A, B}) {
      layout.chunk_k[side] = steps[side] * product.base_k;
      layout.l1_bytes[side] = extents[side] * round_up(layout.chunk_k[side], k0) * size;
    }
    int64_t& longer = steps[steps[A] >= steps[B] ? A : B];
    if (fits_in_l1() || (longer == 1 && layout.l1_buffers == kSingle)) break;
    if (longer > 1) {
      --longer;
    } else {
      layout.l1_buffers = kSingle;
    }
  }
  if (layout.l0_buffers == 0 || layout.result_buffers == 0 || !fits_in_l1()) {
    block_.fail(site_, "out_of_bounds",
                fmt::format("Matmul's baseM {}, baseN {} and baseK {} do not fit in {}",
                            product.base_m, product.base_n, product.base_k,
                            layout.l0_buffers == 0       ? "L0A and L0B"
                            : layout.result_buffers == 0 ? "L0C"
                                                         : "the free part of L1"));
  }
  return layout;
}

void ProductPipeline::run(Site site, const Product& product) {
  const Composite composite;
  site_ = site;
  product_ = product;
  const Layout layout = plan();
  if (!is_drained_ && layout_ != layout && !product.continues) {
    drain();
    block_.barrier(site, Unit::All, Block::Origin::Implied);
  }
  if (is_drained_) l1_ = {};
  if (is_drained_ || !product.continues) layout_ = layout;
  is_drained_ = false;

  const uint64_t ctrl = block_.control().ctrl;
  if (product.hf32_mode != 0) issue(site, "set_ctrl", {ctrl | product.hf32_mode << kHf32Shift});
  if (product.atomic != 0) {
    issue(site, {"set_atomic", product.c.type});
    issue(site, product.atomic == 1   ? "set_atomic_add"
                : product.atomic == 2 ? "set_atomic_max"
                                      : "set_atomic_min");
  }
  for (int64_t batch = 0; batch < product.batches; ++batch) {
    for (const auto matrix : {&Product::a, &Product::b, &Product::c, &Product::bias}) {
      const GlobalMatrix& first = product.*matrix;
      if (first.pointer == 0) continue;
      (product_.*matrix).pointer =
          first.pointer + static_cast<uint64_t>(batch / first.batch_uses * first.batch_step);
    }
    run_tiles();
  }
  if (block_.control().ctrl != ctrl) issue(site, "set_ctrl", {ctrl});
}

void ProductPipeline::run_tiles() {
  const Product& product = product_;
  const int64_t rows = ceil_div(product.m, product.base_m);
  const int64_t columns = ceil_div(product.n, product.base_n);
  for (int64_t i = 0; i < rows * columns; ++i) {
    const int64_t m = (product.goes_along_n ? i / columns : i % rows) * product.base_m;
    const int64_t n = (product.goes_along_n ? i % columns : i / rows) * product.base_n;
    run_tile({product.first_m + m, product.first_n + n, std::min(product.base_m, product.m - m),
              std::min(product.base_n, product.n - n)});
  }
}

void ProductPipeline::drain() {
  if (is_drained_) return;
  Pools& pools = block_.pools();
  for (auto& side : l1_) {
    for (L1Buffer& buffer : side) pools.await(site_, buffer.freed);
  }
  for (Pools::Flag& flag : l0_freed_) pools.await(site_, flag);
  for (Pools::Flag& flag : results_freed_) pools.await(site_, flag);
  for (Pools::Flag* flag : {&bias_read_, &bias_used_, &scales_read_}) pools.await(site_, *flag);
  // The flags order all but FixPipe's last reads under a unit flag.
  if (layout_.uses_unit_flags) pass(Unit::FIX, Unit::M);
  is_drained_ = true;
}

void ProductPipeline::pass(Unit from, Unit to) { order(site_, {from, to}); }

void ProductPipeline::fill_l0(const Tile& tile, int64_t k, int64_t depth, size_t l0) {
  const Product& product = product_;
  Pools& pools = block_.pools();
  const bool is_last = k + depth == product.k;
  for (const Side side : {A, B}) {
    if (k % layout_.chunk_k[side] != 0) continue;
    fetch(side, {matrix_of(side).pointer, matrix_of(side).version,
                 side == A ? tile.first_m : tile.first_n, side == A ? tile.m : tile.n, k,
                 std::min(layout_.chunk_k[side], product.k - k)});
  }
  pools.await(site_, l0_freed_[l0]);
  for (const Side side : {A, B}) {
    feed(side, k % layout_.chunk_k[side], depth,
         l0 * static_cast<uint64_t>(layout_.l0_bytes[side]));
  }
  // Only after both moves, as on the card: with single buffers, its loads never overlap them.
  for (const Side side : {A, B}) {
    if (!is_last && (k + depth) % layout_.chunk_k[side] != 0) continue;
    l1_[side][current_l1_[side]].freed = pools.raise(site_, {Unit::MTE1, Unit::MTE2});
  }
}

void ProductPipeline::run_tile(const Tile& tile) {
  const Product& product = product_;
  Pools& pools = block_.pools();
  const auto turn = static_cast<size_t>(tiles_ % layout_.result_buffers);
  const uint64_t results = turn * static_cast<uint64_t>(layout_.result_bytes);
  const bool has_bias = product.bias.pointer != 0 && !product.continues;
  if (has_bias) load_bias(tile);
  pools.await(site_, results_freed_[turn]);

  // With one row, `mad` would take A as a plain vector.
  const int64_t m = round_up(tile.m, granule_of(A));
  const int64_t n = granule_of(B) > kFractalRows ? round_up(tile.n, granule_of(B)) : tile.n;
  const bool is_small = m * n < isa::kFractalsThatNeedNoBarrier * kFractalRows * kFractalRows;
  for (int64_t k = 0; k < product.k; k += product.base_k, ++steps_) {
    const int64_t depth = std::min(product.base_k, product.k - k);
    const bool is_last = k + depth == product.k;
    const auto l0 = static_cast<size_t>(steps_ % layout_.l0_buffers);
    fill_l0(tile, k, depth, l0);
    pass(Unit::MTE1, Unit::M);
    const bool starts = k == 0 && !product.continues;
    if (is_small && !starts) block_.barrier(site_, Unit::M, Block::Origin::Implied);
    issue(site_, {"mad", product.a.type},
          {{results, Memory::L0C},
           {l0 * static_cast<uint64_t>(layout_.l0_bytes[A]), Memory::L0A},
           {l0 * static_cast<uint64_t>(layout_.l0_bytes[B]), Memory::L0B},
           m,
           depth,
           n,
           starts && !has_bias,
           starts && has_bias,
           0,
           layout_.uses_unit_flags ? 2 + static_cast<int>(is_last) : 0,
           has_rows_along_k(A) && size_of(product.a.type) == 4});
    l0_freed_[l0] = pools.raise(site_, {Unit::M, Unit::MTE1});
    if (starts && has_bias) bias_used_ = pools.raise(site_, {Unit::M, Unit::MTE1});
  }
  if (product.c.pointer == 0) return;
  if (!layout_.uses_unit_flags) pass(Unit::M, Unit::FIX);
  store(tile, results);
  if (!layout_.uses_unit_flags) results_freed_[turn] = pools.raise(site_, {Unit::FIX, Unit::M});
  ++tiles_;
}

uint64_t ProductPipeline::l1_address(Side side) const {
  const auto buffer = static_cast<int64_t>(current_l1_[side]);
  return static_cast<uint64_t>(layout_.l1_start + buffer * layout_.l1_bytes[side] +
                               (side == B ? layout_.l1_buffers[A] * layout_.l1_bytes[A] : 0));
}

uint64_t ProductPipeline::table_address() const {
  return static_cast<uint64_t>(layout_.l1_start + layout_.l1_total());
}

// L1 holds a chunk as NZ of the way that it is stored.
void ProductPipeline::fetch(Side side, const Chunk& chunk) {
  const auto buffers = static_cast<size_t>(layout_.l1_buffers[side]);
  size_t& current = current_l1_[side];
  current %= buffers;
  if (l1_[side][current].holds != chunk) current = (current + 1) % buffers;
  L1Buffer& buffer = l1_[side][current];
  block_.pools().await(site_, buffer.freed);
  if (buffer.holds == chunk) return;
  buffer.holds = chunk;
  if (matrix_of(side).callback != nullptr) {
    load_by_callback(side, chunk);
  } else if (has_rows_along_k(side)) {
    load_rows(matrix_of(side), l1_address(side), chunk.first_k, chunk.first, chunk.depth,
              chunk.extent, round_up(chunk.depth, granule_of(side)));
  } else {
    load_rows(matrix_of(side), l1_address(side), chunk.first, chunk.first_k, chunk.extent,
              chunk.depth, round_up(chunk.extent, kFractalRows));
  }
  pass(Unit::MTE2, Unit::MTE1);
}

void ProductPipeline::load_by_callback(Side side, const Chunk& chunk) {
  const int64_t base = side == A ? product_.base_m : product_.base_n;
  BaseTile tile{.pointer = chunk.pointer,
                .address = static_cast<uint32_t>(l1_address(side)),
                .bytes = static_cast<uint32_t>(layout_.l1_bytes[side]),
                .row = static_cast<int>(chunk.first / base),
                .column = static_cast<int>(chunk.first_k / product_.base_k),
                .rows = static_cast<int>(chunk.extent),
                .columns = static_cast<int>(chunk.depth)};
  if (side == B) {
    std::swap(tile.row, tile.column);
    std::swap(tile.rows, tile.columns);
  }
  matrix_of(side).callback(product_, tile);
}

void ProductPipeline::load_rows(const GlobalMatrix& matrix, uint64_t to, int64_t row,
                                int64_t column, int64_t rows, int64_t columns, int64_t pitch) {
  const int64_t size = size_of(matrix.type);
  if (matrix.is_nz) {
    const Operand from =
        global_at(matrix.pointer, column * size * matrix.pitch + row * kBlockBytes);
    return issue(site_, "copy_gm_to_cbuf",
                 {{to, Memory::L1},
                  from,
                  ceil_div(columns * size, kBlockBytes),
                  rows,
                  matrix.pitch - rows,
                  pitch - rows});
  }
  const int64_t at_once = matrix.pitch > kLongestPitch ? 1 : rows;
  for (int64_t i = 0; i < rows; i += at_once) {
    issue(site_, {"copy_gm_to_cbuf_multi_nd2nz", width_of(matrix.type)},
          {{to + static_cast<uint64_t>(i * kBlockBytes), Memory::L1},
           global_at(matrix.pointer, ((row + i) * matrix.pitch + column) * size),
           1,
           at_once,
           columns,
           0,
           at_once == 1 ? columns : matrix.pitch,
           pitch});
  }
}

void ProductPipeline::feed(Side side, int64_t first_k, int64_t depth, uint64_t to) {
  const Chunk& chunk = l1_[side][current_l1_[side]].holds;
  const Type type = width_of(product_.a.type);
  const int64_t k0 = per_block_of(type);
  const bool turns = has_rows_along_k(side);
  const int64_t across = round_up(chunk.extent, granule_of(side));
  const int64_t along = round_up(depth, k0);
  const int64_t pitch = turns ? round_up(chunk.depth, granule_of(side)) : across;
  const Memory l0 = side == A ? Memory::L0A : Memory::L0B;
  const Operand from(l1_address(side), Memory::L1);

  // A 3-D load with a filter of 1 x 1 takes a whole step. It cannot transpose bytes, and into L0B
  // it always transposes.
  if (turns ? type != Type::U8 : side == A) {
    constexpr int64_t kOneRow = 1 << 16;
    issue(site_, side == A ? "set_fmatrix" : "set_fmatrix_b", {kOneRow | pitch});
    return issue(site_, {side == A ? "img2colv2_cbuf_to_ca" : "img2colv2_cbuf_to_cb", type},
                 {{to, l0},
                  from,
                  turns ? across : along,
                  turns ? along : across,
                  turns ? 0 : first_k,
                  turns ? first_k : 0,
                  1,
                  1,
                  1,
                  1,
                  1,
                  1,
                  turns,
                  side == B,
                  turns ? across : round_up(chunk.depth, k0)});
  }
  if (!turns) {
    return issue(site_, "load_cbuf_to_cb",
                 {{to, l0},
                  from,
                  first_k / k0 * (across / kFractalRows),
                  along / k0 * (across / kFractalRows)});
  }
  const int64_t squares = across / k0;
  const int64_t fractals_along = along / k0;
  for (int64_t step = 0; step < fractals_along; ++step) {
    const int64_t fractal = side == A ? step : step * 2 * squares;
    issue(site_, {side == A ? "load_cbuf_to_ca_transpose" : "load_cbuf_to_cb_transpose", type},
          {{to + static_cast<uint64_t>(fractal * kFractalBytes), l0},
           from,
           first_k / k0 + step,
           squares,
           pitch / k0,
           side == A ? 2 * fractals_along - 1 : 1,
           0,
           side == A ? fractals_along - 1 : 0});
  }
}

void ProductPipeline::load_bias(const Tile& tile) {
  constexpr int64_t kBiasUnit = 64;
  Pools& pools = block_.pools();
  const Type type = product_.bias.type;
  pools.await(site_, bias_read_);
  load_rows(product_.bias, table_address(), 0, tile.first_n, 1, tile.n, 1);
  pass(Unit::MTE2, Unit::MTE1);
  pools.await(site_, bias_used_);
  issue(site_, "copy_cbuf_to_bt",
        {{0, Memory::BT},
         {table_address(), Memory::L1},
         1,
         ceil_div(tile.n * size_of(type), kBiasUnit),
         0,
         0,
         type == Type::F16});
  bias_read_ = pools.raise(site_, {Unit::MTE1, Unit::MTE2});
}

void ProductPipeline::load_scales(const Tile& tile) {
  constexpr int64_t kScaleUnit = 128;
  constexpr uint64_t kSignedResult = uint64_t{1} << 46;
  const Product& product = product_;
  const GlobalMatrix& c = product.c;
  const Type sums = sums_of(product.a.type);
  if (product.column_scales != 0) {
    const uint64_t table = table_address() + static_cast<uint64_t>(layout_.table_bytes);
    block_.pools().await(site_, scales_read_);
    load_rows({product.column_scales, Type::U32}, table, 0, 2 * tile.first_n, 1, 2 * tile.n, 1);
    pass(Unit::MTE2, Unit::FIX);
    block_.barrier(site_, Unit::FIX, Block::Origin::Implied);
    issue(site_, "copy_cbuf_to_fbuf",
          {{0, Memory::FB}, {table, Memory::L1}, 1, ceil_div(tile.n * kScaleBytes, kScaleUnit)});
    scales_read_ = block_.pools().raise(site_, {Unit::FIX, Unit::MTE2});
    block_.barrier(site_, Unit::FIX, Block::Origin::Implied);
    issue(site_, "set_fpc", {0});
  } else if (c.type != sums && (sums == Type::S32 || size_of(c.type) == 1)) {
    issue(site_, "set_quant_pre", {product.scale | (c.type == Type::S8 ? kSignedResult : 0)});
  }
}

void ProductPipeline::store(const Tile& tile, uint64_t results) {
  const Product& product = product_;
  const GlobalMatrix& c = product.c;
  const Type sums = sums_of(product.a.type);
  const int64_t row = tile.first_m - product.first_m;
  const int64_t column = tile.first_n - product.first_n;
  const int64_t size = size_of(c.type);
  const int64_t group = std::max(kFractalRows, per_block_of(c.type));
  const int64_t rows_in_l0c = round_up(tile.m, granule_of(A));
  const Operand to = global_at(
      c.pointer, size * (c.is_nz ? column * c.pitch + row * group : row * c.pitch + column));
  load_scales(tile);
  if (c.callback != nullptr) {
    const int64_t bytes = rows_in_l0c * round_up(tile.n, kFractalRows) * size_of(sums);
    return c.callback(product, {.pointer = static_cast<uint64_t>(to.value),
                                .address = static_cast<uint32_t>(results),
                                .bytes = static_cast<uint32_t>(bytes),
                                .row = static_cast<int>(tile.first_m / product.base_m),
                                .column = static_cast<int>(tile.first_n / product.base_n),
                                .rows = static_cast<int>(tile.m),
                                .columns = static_cast<int>(tile.n)});
  }
  if (!c.is_nz) issue(site_, "set_nd_para", {1});
  issue(site_, {"copy_matrix_cc_to_gm", sums, c.type},
        {to,
         {results, Memory::L0C},
         c.is_nz ? round_up(tile.n, kFractalRows) : tile.n,
         tile.m,
         c.is_nz ? c.pitch * group * size / kBlockBytes : c.pitch,
         rows_in_l0c,
         layout_.uses_unit_flags ? 3 : 0,
         product.column_scales != 0,
         0,
         0,
         !c.is_nz});
}

}  // namespace aicsim::ascendc
