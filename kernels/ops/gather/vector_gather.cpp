// Gather of single elements: rows of x stay in UB, and `vgather` picks from them.
#include <fmt/format.h>

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/ops/gather/gather.h"
#include "kernels/schedule/movement/movement.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::ops {
namespace {

constexpr int64_t kOffsetBytes = 4;

std::string vgather_for(DType dtype) { return fmt::format("vgather.b{}", bits_of(dtype)); }

// A tile is `rows` rows of x, and `picks` elements of each.
struct PickTiling {
  int64_t cores = 1;
  int64_t buffers = 2;
  int64_t most = 1;  // the limit on rows x picks
  int64_t rows = 1;
  int64_t picks = 1;
};

class VectorGather {
 public:
  VectorGather(const OpCall& call, const configs::Chip& chip)
      : g_(gather_geometry(call)),
        dtype_(call.input("x").dtype),
        index_dtype_(call.input("indices").dtype),
        chip_(chip),
        lanes_(kRepeatBytes / bytes_of(dtype_)) {}

  std::optional<std::string> objection() const {
    const configs::CoreKind& core = chip_.vector_cores();
    if (g_.inner != 1) return "it takes single elements, so the axis must be the last";
    for (const std::string& opcode : {vgather_for(dtype_), std::string("vmins.s32"),
                                      std::string(is_wide() ? "vconv_s642s32" : "vmaxs.s32")}) {
      if (!core.runs(opcode)) return fmt::format("{} has no {}", chip_.name, opcode);
    }
    if (!fits({.picks = lanes_})) return "a row of x does not fit the unified buffer";
    return std::nullopt;
  }

  // Otherwise the repeats are mostly empty, or most of each row is loaded for nothing.
  bool is_preferred() const { return g_.picks >= lanes_ / 2 && g_.picks >= g_.entries / lanes_; }

  Compiled compile(const Tiling& given, const IrObserver& observer) const {
    const PickTiling tiling = choose(given);
    tik::Kernel kernel("Gather", chip_);
    write(kernel, tiling);
    Compiled compiled = kernel.compile(observer);
    compiled.tiling = {{"cores", tiling.cores}, {"buffers", tiling.buffers}, {"tile", tiling.most}};
    return compiled;
  }

 private:
  bool is_wide() const { return index_dtype_ == DType::Int64; }
  bool has_one_row() const { return g_.batches * g_.outer == 1; }
  int64_t pitch(int64_t elements) const {
    return round_up(elements, kBlockBytes / bytes_of(dtype_));
  }

  bool fits(const PickTiling& tiling) const {
    constexpr int64_t kSlack = 32 * kRepeatBytes;  // for rounding each buffer up
    const int64_t tables = (has_one_row() ? 1 : tiling.buffers) * tiling.rows * pitch(g_.entries);
    const int64_t results = tiling.buffers * tiling.rows * pitch(tiling.picks);
    const int64_t indices =
        tiling.picks * (tiling.buffers * bytes_of(index_dtype_) + 3 * kOffsetBytes);
    return (tables + results) * bytes_of(dtype_) + indices + kSlack <=
           chip_.vector_cores().bytes_of(Space::UB);
  }

  PickTiling choose(const Tiling& given) const {
    const auto knob = [&](const std::string& name, int64_t fallback) {
      return given.contains(name) ? given.at(name) : fallback;
    };
    const int64_t elements = g_.batches * g_.outer * g_.picks;
    constexpr int64_t kLeastRepeatsACore = 32;
    const int64_t cores = std::clamp<int64_t>(elements / (lanes_ * kLeastRepeatsACore), 1,
                                              chip_.vector_cores().count);
    PickTiling tiling{.cores = knob("cores", cores), .buffers = knob("buffers", 2)};
    const int64_t room = chip_.vector_cores().bytes_of(Space::UB) / bytes_of(dtype_);
    tiling.most = knob("tile", std::min(room, ceil_div(elements, tiling.cores * tiling.buffers)));
    tiling.picks = std::min(g_.picks, round_up(tiling.most, lanes_));
    while (tiling.picks > lanes_ && !fits(tiling))
      tiling.picks = round_up(tiling.picks / 2, lanes_);
    if (!fits(tiling)) {
      throw KeyError("tiling.buffers",
                     fmt::format("{} copies of a row of x do not fit the unified buffer (UB)",
                                 tiling.buffers));
    }
    for (PickTiling more = tiling;
         ++more.rows <= std::min(g_.outer, tiling.most / tiling.picks) && fits(more);) {
      tiling = more;
    }
    return tiling;
  }

  // Byte offsets in a row. That of a bad index is far outside UB, which makes it a finding.
  tik::Tensor offsets_of(tik::Kernel& k, const tik::Tensor& indices) const {
    using enum ir::Op;
    const tik::Count count = indices.shape[0];
    const auto vector = [&](const std::string& name, DType dtype) {
      return k.tensor(name, Space::UB, dtype, {count.most}).slice(0, 0, count);
    };
    const auto clamp = [&](const tik::Tensor& to, const tik::Tensor& from, int64_t low,
                           int64_t high) {
      k.compute(Max, to, {from, low});
      k.compute(Min, to, {to, high});
    };
    tik::Tensor index = vector("indices", index_dtype_);
    k.copy(index, indices);
    const tik::Tensor entry = vector("entries", DType::Int32);
    tik::Tensor offsets = vector("offsets", DType::Int32);
    if (is_wide()) {
      k.cast(entry, index);
      index = entry;
    }
    clamp(offsets, index, -1, 0);
    k.compute(Mul, offsets, {offsets, g_.entries});
    k.compute(Sub, entry, {index, offsets});
    clamp(offsets, entry, 0, g_.entries - 1);
    k.compute(Sub, entry, {entry, offsets});
    clamp(entry, entry, -1, 1);
    k.compute(Mul, entry, {entry, 1 << 30});
    k.compute(Mul, offsets, {offsets, bytes_of(dtype_)});
    k.compute(Add, offsets, {offsets, entry});
    return offsets;
  }

  tik::Tensor load_rows(tik::Kernel& k, const tik::Tensor& rows) const {
    tik::Tensor table =
        k.tensor("table", Space::UB, dtype_, {rows.shape[0].most, pitch(g_.entries)})
            .view(rows.shape, {pitch(g_.entries), 1});
    k.copy(table, rows);
    return table;
  }

  void write(tik::Kernel& k, const PickTiling& tiling) const {
    const tik::Tensor x = k.global("x", dtype_, {g_.batches, g_.outer, g_.entries});
    const tik::Tensor indices = k.global("indices", index_dtype_, {g_.batches, g_.picks});
    const tik::Tensor y = k.global("y", dtype_, {g_.batches, g_.outer, g_.picks});
    const int64_t across = ceil_div(g_.picks, tiling.picks);
    const int64_t down = ceil_div(g_.outer, tiling.rows);
    // What every tile shares is made once.
    std::optional<tik::Tensor> the_table;
    std::optional<tik::Tensor> the_offsets;
    if (has_one_row()) the_table = load_rows(k, x[0]);
    if (g_.batches * across == 1) the_offsets = offsets_of(k, indices[0]);

    const auto part = [](const ir::Expr& first, int64_t size, int64_t whole) {
      return whole % size == 0 ? tik::Count(size) : tik::Count(smaller(whole - first, size), size);
    };
    const auto each_tile = [&](const ir::Expr& tile) {
      const ir::Expr batch = g_.batches == 1 ? 0 : tile / (across * down);
      const ir::Expr row = tile / across % down * tiling.rows;
      const ir::Expr pick = tile % across * tiling.picks;
      const tik::Count rows = part(row, tiling.rows, g_.outer);
      const tik::Count picks = part(pick, tiling.picks, g_.picks);
      const tik::Tensor offsets =
          the_offsets ? *the_offsets : offsets_of(k, indices[batch].slice(0, pick, picks));
      const tik::Tensor table = the_table ? *the_table : load_rows(k, x[batch].slice(0, row, rows));
      const tik::Tensor picked =
          k.tensor("picked", Space::UB, dtype_, {tiling.rows, pitch(tiling.picks)})
              .view({rows, picks}, {pitch(tiling.picks), 1});
      k.mask_count(picks.count);
      k.independent([&] {
        k.for_range(rows.count, [&](const ir::Expr& i) {
          k.call(vgather_for(dtype_),
                 {{"dst", picked[i]}, {"offsets", offsets}, {"base", table[i]}});
        });
      });
      k.copy(y[batch].slice(0, row, rows).slice(1, pick, picks), picked);
    };
    k.for_range(g_.batches * down * across, each_tile,
                {.buffers = tiling.buffers, .blocks = tiling.cores});
  }

  GatherGeometry g_;
  DType dtype_;
  DType index_dtype_;
  const configs::Chip& chip_;
  int64_t lanes_;
};

}  // namespace

Algorithm vector_gather_algorithm() {
  return {
      .name = "vector_gather",
      .description = "For the last axis: keeps rows of x in UB, and picks with vgather",
      .objection = [](const OpCall& call,
                      const configs::Chip& chip) { return VectorGather(call, chip).objection(); },
      .knobs = movement::tiling_knobs,
      .compile =
          [](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
             const IrObserver& observer) {
            return VectorGather(call, chip).compile(tiling, observer);
          },
      .is_preferred =
          [](const OpCall& call, const configs::Chip& chip) {
            return VectorGather(call, chip).is_preferred();
          }};
}

}  // namespace aicsim::kernels::ops
