// The vendor's add_high_performance sample. configs/calibration/add_*.yaml are its steps.
#include <fmt/format.h>

#include "isa/support/arithmetic.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/samples.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::ops {
namespace sample_add {
namespace {

using tik::Expr;
using tik::Tensor;

constexpr int64_t kPerBlock = kBlockBytes / kHalfBytes;

std::vector<SampleKnob> knobs(const configs::Chip& chip) {
  const configs::CoreKind& cores = chip.vector_cores();
  const int64_t ub = cores.bytes_of(Space::UB);
  std::vector<SampleKnob> all{
      {{"cores", "Cores, each with a band of rows", 1, cores.count}, cores.count},
      {{"tile", "Elements in a tile", kPerBlock, ub / kHalfBytes}, 4096},
      {{"buffers", "Sets of buffers, which take turns", 1, 2}, 1},
      {{"bypass_l2", "1 reads the inputs round L2", 0, 1}, 0},
      {{"scalar", "1 adds on the scalar unit", 0, 1}, 0}};
  int64_t address = 0;
  for (const char* name : {"x_at", "y_at", "z_at", "next_x_at", "next_y_at", "next_z_at"}) {
    all.push_back({{name, "The buffer's address in UB", 0, ub}, address});
    address += 0x8000;
  }
  return all;
}

struct Buffers {
  Tensor x;
  Tensor y;
  Tensor z;
};

void add_on_scalar_unit(tik::Kernel& kernel, const Buffers& ub, const Expr& count) {
  kernel.for_range(count, [&](const Expr& i) {
    const Expr x = kernel.call("cvt_f162f32", {{"a", kernel.load(ub.x + i)}});
    const Expr y = kernel.call("cvt_f162f32", {{"a", kernel.load(ub.y + i)}});
    kernel.store(ub.z + i, kernel.call("cvt_f322f16", {{"a", Expr::binary("fadd", x, y)}}));
  });
}

Compiled write(const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
               const IrObserver& observer) {
  const Shape& shape = matrix_shape(call, "x");
  const int64_t tile = tiling.at("tile");
  const int64_t cores = tiling.at("cores");
  const int64_t sets = tiling.at("buffers");
  require_multiple(shape[1], kPerBlock, "inputs.x.shape", "a row");
  require_multiple(tile, kPerBlock, "tiling.tile", "tile");
  const Pipe adder = tiling.at("scalar") != 0 ? Pipe::S : Pipe::V;

  tik::Kernel kernel("SampleAdd", chip, {.own_flags = true});
  const auto input = [&](const std::string& name) {
    const Tensor tensor = kernel.global(name, DType::Float16, shape);
    return tiling.at("bypass_l2") != 0 ? tensor.bypassing_l2() : tensor;
  };
  const Tensor x = input("x");
  const Tensor y = input("y");
  const Tensor z = kernel.global("z", DType::Float16, shape);
  std::vector<Buffers> buffers;
  for (int64_t set = 0; set < sets; ++set) {
    const auto place = [&](std::string_view operand) {
      const std::string knob = fmt::format("{}{}_at", set == 0 ? "" : "next_", operand);
      return kernel.tensor(knob, Space::UB, DType::Float16, {tile}, {.address = tiling.at(knob)});
    };
    buffers.push_back({place("x"), place("y"), place("z")});
  }

  // The first cores take a row more than the rest.
  const Expr core = kernel.launch_blocks(cores);
  const auto start_of = [&](const Expr& band) {
    return (band * (shape[0] / cores) + smaller(band, shape[0] % cores)) * shape[1];
  };
  const tik::Scalar at = kernel.scalar("at", start_of(core));
  const Expr end = kernel.let("end", start_of(core + 1));

  const auto add_tile = [&](int64_t set) {
    const Buffers& ub = buffers[set];
    const Expr count = kernel.let("count", smaller(end - at, tile));
    const Expr blocks = kernel.let("blocks", count >> 4);
    kernel.wait_flag(adder, Pipe::MTE2, set);
    kernel.data_move(ub.x, x + at, 1, blocks);
    kernel.data_move(ub.y, y + at, 1, blocks);
    kernel.set_flag(Pipe::MTE2, adder, set);

    kernel.wait_flag(Pipe::MTE2, adder, set);
    kernel.wait_flag(Pipe::MTE3, adder, set);
    if (adder == Pipe::S) {
      add_on_scalar_unit(kernel, ub, count);
    } else {
      kernel.mask_count(count);
      kernel.call("vadd", {{"dst", ub.z}, {"src0", ub.x}, {"src1", ub.y}});
    }
    kernel.set_flag(adder, Pipe::MTE2, set);
    kernel.set_flag(adder, Pipe::MTE3, set);

    kernel.wait_flag(adder, Pipe::MTE3, set);
    kernel.data_move(z + at, ub.z, 1, blocks);
    kernel.set_flag(Pipe::MTE3, adder, set);
    kernel.set(at, at + count);
  };

  for (int64_t set = 0; set < sets; ++set) {
    kernel.set_flag(adder, Pipe::MTE2, set);
    kernel.set_flag(Pipe::MTE3, adder, set);
  }
  kernel.for_range(ceil_div(ceil_div(shape[0], cores) * shape[1], sets * tile), [&](const Expr&) {
    for (int64_t set = 0; set < sets; ++set) kernel.when(is_less(at, end), [&] { add_tile(set); });
  });
  for (int64_t set = 0; set < sets; ++set) {
    kernel.wait_flag(adder, Pipe::MTE2, set);
    kernel.wait_flag(Pipe::MTE3, adder, set);
  }
  kernel.barrier(Pipe::All);
  return kernel.compile(observer);
}

}  // namespace
}  // namespace sample_add

Operator make_sample_add() {
  return {
      .name = "SampleAdd",
      .description = "z = x + y, as the vendor's optimisation sample does it",
      .inputs = {{"x", {DType::Float16}, "[rows, columns], in whole blocks a row"},
                 {"y", {DType::Float16}, "Like x"}},
      .outputs = {{"z", "Like x"}},
      .infer =
          [](const OpCall& call) {
            require_shape_of(call, "y", "x");
            return std::vector<TensorDesc>{call.input("x")};
          },
      .reference =
          [](const OpCall&, const WideTensors& inputs) {
            WideTensor z = inputs.at("x");
            const std::vector<double>& y = inputs.at("y").reals;
            for (size_t i = 0; i < y.size(); ++i) z.reals[i] += y[i];
            return only(std::move(z));
          },
      .least_vector_bytes = [](const OpCall& call) { return call.input("x").bytes(); },
      .algorithms = {sample_algorithm(sample_add::knobs, sample_add::write)},
  };
}

}  // namespace aicsim::kernels::ops
