// The vendor's data_copy sample. configs/calibration/copy_*.yaml are its cases.
#include "isa/support/arithmetic.h"
#include "kernels/ops/samples.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::ops {
namespace sample_copy {
namespace {

using tik::Expr;
using tik::Tensor;

std::vector<SampleKnob> knobs(const configs::Chip& chip) {
  return {{{"to_l1", "1 loads into L1 as NZ, on cube cores; 0 into UB", 0, 1}, 0},
          {{"tile_rows", "Rows in a tile", 1, 4095}, 64},
          {{"tile_columns", "Columns in a tile", 1, 65535}, 1024},
          {{"passes", "Times that each element is read", 1, 1024}, 1},
          {{"slices", "Of the columns; each has all its passes before the next", 1, 1024}, 1},
          {{"bypass_l2", "1 reads round L2", 0, 1}, 0},
          {{"whole", "1 makes every core read every row, not a band of its own", 0, 1}, 0},
          {{"stagger", "With whole, 1 starts each core a tile below the one before", 0, 1}, 0},
          {{"cores", "Cores; 0 is all of that kind", 0, chip.vector_cores().count}, 0}};
}

Compiled write(const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
               const IrObserver& observer) {
  const Shape& shape = matrix_shape(call, "x");
  const bool to_l1 = tiling.at("to_l1") != 0;
  const bool whole = tiling.at("whole") != 0;
  const int64_t rows = tiling.at("tile_rows");
  const int64_t columns = tiling.at("tile_columns");
  const int64_t slices = tiling.at("slices");

  tik::Kernel kernel("SampleCopy", chip,
                     {.core = to_l1 ? tik::Core::Cube : tik::Core::Vector, .own_flags = true});
  const int64_t cores = tiling.at("cores") != 0 ? tiling.at("cores") : kernel.core().count;
  require_multiple(shape[0], whole ? rows : rows * cores, "inputs.x.shape", "the rows");
  require_multiple(shape[1], slices, "inputs.x.shape", "the columns");
  const int64_t width = shape[1] / slices;
  const int64_t tiles_down = shape[0] / rows / (whole ? 1 : cores);

  const Tensor cached = kernel.global("x", DType::Float16, shape);
  const Tensor x = tiling.at("bypass_l2") != 0 ? cached.bypassing_l2() : cached;
  const Tensor tile = kernel.tensor("tile", to_l1 ? Space::L1 : Space::UB, DType::Float16,
                                    {rows, round_up(columns, 16)}, {.address = 0});
  const Expr first_tile = kernel.launch_blocks(cores) * (whole ? tiling.at("stagger") : tiles_down);

  const auto load = [&](const Tensor& from, const Expr& count) {
    if (to_l1) {
      kernel.call("copy_gm_to_cbuf_multi_nd2nz", {{"dst", tile},
                                                  {"src", from},
                                                  {"n", rows},
                                                  {"d", count},
                                                  {"src_d", shape[1]},
                                                  {"dst_c0_stride", rows}});
    } else {
      kernel.call("copy_gm_to_ubuf_align", {{"dst", tile},
                                            {"src", from},
                                            {"n_burst", rows},
                                            {"len_burst", count * kHalfBytes},
                                            {"src_gap", (shape[1] - count) * kHalfBytes}});
    }
  };
  kernel.for_range(slices, [&](const Expr& slice) {
    kernel.for_range(tiling.at("passes"), [&](const Expr&) {
      kernel.for_range(tiles_down, [&](const Expr& down) {
        const Expr row = (first_tile + down) * rows % shape[0];
        const Tensor left = x + kernel.let("left", row * shape[1] + slice * width);
        kernel.for_range(ceil_div(width, columns), [&](const Expr& i) {
          load(left + i * columns,
               width % columns == 0 ? Expr(columns) : smaller(width - i * columns, columns));
        });
      });
    });
  });
  kernel.barrier(Pipe::All);
  return kernel.compile(observer);
}

}  // namespace
}  // namespace sample_copy

Operator make_sample_copy() {
  return {
      .name = "SampleCopy",
      .description = "Loads x tile by tile and keeps nothing, as the vendor's sample does",
      .inputs = {{"x", {DType::Float16}, "[rows, columns]"}},
      .infer = [](const OpCall&) { return std::vector<TensorDesc>{}; },
      .reference = [](const OpCall&, const WideTensors&) { return std::vector<WideTensor>{}; },
      .algorithms = {sample_algorithm(sample_copy::knobs, sample_copy::write)},
  };
}

}  // namespace aicsim::kernels::ops
