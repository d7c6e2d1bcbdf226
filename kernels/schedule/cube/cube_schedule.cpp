// Takes the products out of a computation one by one, leaving placeholders for their results.
#include "kernels/schedule/cube/cube_schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "isa/support/arithmetic.h"
#include "kernels/dsl/dsl.h"
#include "kernels/launches.h"
#include "kernels/passes/passes.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_tiling.h"
#include "kernels/schedule/cube/repack.h"
#include "kernels/schedule/cube/requirements.h"
#include "kernels/schedule/cube/tiling_search.h"
#include "kernels/tiling_model.h"

namespace aicsim::kernels::schedule::cube {
namespace {

using dsl::Node;
using dsl::Tensor;

void list_below(const Tensor& tensor, std::set<const Node*>& seen, std::vector<Tensor>& listed) {
  if (!seen.insert(&tensor.node()).second) return;
  for (const Tensor& input : tensor.node().inputs) list_below(input, seen, listed);
  listed.push_back(tensor);
}

// Each after its inputs.
std::vector<Tensor> tensors_behind(const std::vector<Output>& outputs) {
  std::set<const Node*> seen;
  std::vector<Tensor> listed;
  for (const Output& output : outputs) list_below(output.tensor, seen, listed);
  return listed;
}

std::vector<Tensor> products_behind(const std::vector<Output>& outputs) {
  std::vector<Tensor> tensors = tensors_behind(outputs);
  std::erase_if(tensors, [](const Tensor& t) { return t.node().kind != Node::Kind::Product; });
  return tensors;
}

bool depends_on(const std::vector<Output>& outputs, const Tensor& tensor) {
  const std::vector<Tensor> tensors = tensors_behind(outputs);
  return std::any_of(tensors.begin(), tensors.end(),
                     [&](const Tensor& other) { return &other.node() == &tensor.node(); });
}

std::vector<Output> with_replaced(std::vector<Output> outputs, const Tensor& old,
                                  const Tensor& by) {
  std::map<const Node*, Tensor> replaced{{&old.node(), by}};
  const std::vector<Tensor> tensors = tensors_behind(outputs);
  const auto update = [&](Tensor& tensor) {
    const auto found = replaced.find(&tensor.node());
    if (found != replaced.end()) tensor = found->second;
    return found != replaced.end();
  };
  for (const Tensor& tensor : tensors) {
    Node node = tensor.node();
    if (std::count_if(node.inputs.begin(), node.inputs.end(), update) > 0) {
      replaced.try_emplace(&tensor.node(), std::move(node));
    }
  }
  for (Output& output : outputs) update(output.tensor);
  return outputs;
}

Workload workload_of(const Tensor& product, DType stored) {
  const std::vector<Tensor>& inputs = product.node().inputs;
  return {*product.node().product, inputs[0].dtype(), stored,
          inputs.size() > 2 ? std::optional(inputs[2].dtype()) : std::nullopt};
}

// For where no bias table adds it.
Tensor with_bias(const Tensor& sums, const Tensor& product, const std::vector<Tensor>& operands) {
  if (operands.size() < 3) return sums;
  const dsl::Where& where = product.node().where;
  const dsl::Product& of = *product.node().product;
  const Tensor& bias = operands[2];
  Shape shape{element_count(bias.shape())};
  if (of.c.group != 0) shape = {shape[0] / of.c.group, 1, 1, of.c.group};
  const Tensor view = dsl::placeholder(shape, bias.dtype(), bias.node().name, where);
  return vadd(sums, cast_to(view, sums.dtype(), where), where);
}

Slab halved(Slab slab) {
  int64_t& longer = slab.rows > dsl::kFractalRows ? slab.rows : slab.columns;
  longer = round_up(longer / 2, dsl::kFractalRows);
  return slab;
}

// With the largest slab that UB has room for, of which each vector unit gets at least two a tile.
TiledKernel tile_to_fit(const CubeKernel& kernel, const TiledProduct& tiled) {
  const configs::Chip& chip = tiled.features.chip;
  const int64_t workers =
      tiled.features.has_fixpipe ? chip.vector_cores().cross_core.group_size : 1;
  Slab slab{round_up(ceil_div(tiled.padded(Side::A), 2 * workers), dsl::kFractalRows),
            tiled.padded(Side::B)};
  for (;; slab = halved(slab)) {
    TiledKernel result = tile_for_cube(kernel, tiled, slab);
    const bool is_smallest = slab.rows == dsl::kFractalRows && slab.columns == dsl::kFractalRows;
    if (is_smallest || (tiled.features.has_fixpipe && !result.vector)) return result;
    try {
      passes::check_fits(result.vector ? *result.vector : result.cube, chip);
      return result;
    } catch (const passes::BufferOverflow&) {
      continue;
    }
  }
}

class CubeScheduler {
 public:
  CubeScheduler(std::vector<Output> outputs, const std::string& name, const configs::Chip& chip,
                const Tiling& tiling, const IrObserver& observer)
      : outputs_(std::move(outputs)),
        name_(name),
        chip_(chip),
        tiling_(tiling),
        observer_(observer) {}

  Compiled run() {
    while (has_product(outputs_)) take_out(products_behind(outputs_).front());
    if (!outputs_.empty()) add_vector_launches(outputs_);
    return std::move(compiled_);
  }

  Tiling preview() const {
    const Tensor product = products_behind(outputs_).at(0);
    const Workload work = workload_of(product, outputs_.front().tensor.dtype());
    return to_knobs(choose_tiling(work, checked_features(work, chip_), tiling_));
  }

  double estimate() const {
    const Workload work =
        workload_of(products_behind(outputs_).at(0), outputs_.front().tensor.dtype());
    checked_features(work, chip_);
    return product_model(work, tiling_)->forecast({}, chip_).cycles;
  }

 private:
  std::string next_kernel_name() const {
    const size_t number = compiled_.launches.size();
    return number == 0 ? name_ : fmt::format("{}_{}", name_, number);
  }

  Tensor new_workspace(const Shape& shape, DType dtype, const dsl::Where& where) {
    const std::string name = fmt::format("{}_workspace_{}", name_, compiled_.workspaces.size());
    compiled_.workspaces.push_back({name, TensorDesc{dtype, shape}.bytes()});
    return dsl::placeholder(shape, dtype, name, where);
  }

  void add_vector_launches(const std::vector<Output>& outputs) {
    append_launches(compiled_, schedule::build(auto_schedule(outputs), next_kernel_name(), chip_,
                                               {}, observer_));
  }

  Tensor in_memory(const Tensor& tensor) {
    if (tensor.node().kind == Node::Kind::Placeholder) return tensor;
    Tensor stored = new_workspace(tensor.shape(), tensor.dtype(), tensor.node().where);
    add_vector_launches({{stored.node().name, tensor}});
    return stored;
  }

  void add_repacking(Sides sides, const CubeFeatures& features, Workload& work,
                     std::vector<Tensor>& operands) {
    if (sides == 0) return;
    movement::Movement launch{next_kernel_name(), work.dtype};
    for (const Side side : {Side::A, Side::B}) {
      if ((sides & side_bit(side)) == 0) continue;
      Tensor& operand = operands[side == Side::A ? 0 : 1];
      const Repacked repacked = repack(work, side, features);
      const Tensor packed = new_workspace({repacked.elements}, work.dtype, operand.node().where);
      for (movement::Move move : repacked.moves) {
        move.from = operand.node().name;
        move.to = packed.node().name;
        launch.moves.push_back(move);
      }
      operand = packed;
    }
    append_launches(compiled_, movement::build(launch, chip_, {}, observer_));
  }

  void take_out(const Tensor& product) {
    const dsl::Where& where = product.node().where;
    Workload work = workload_of(product, outputs_.front().tensor.dtype());
    const CubeFeatures features = checked_features(work, chip_);
    const TiledProduct tiled{work, features, choose_tiling(work, features, tiling_)};
    // One model cannot speak for several products.
    compiled_.model = compiled_.tiling.empty() ? product_model(work, tiling_) : nullptr;
    if (compiled_.tiling.empty()) compiled_.tiling = to_knobs(tiled.tiling);

    std::vector<Tensor> operands;
    for (const Tensor& input : product.node().inputs) operands.push_back(in_memory(input));
    add_repacking(tiled.tiling.repack, features, work, operands);
    Shape shape = product.shape();
    if (tiled.tiling.split_k > 1) shape.insert(shape.begin(), tiled.tiling.split_k);
    // No tensor of a job can have this name.
    const Tensor sums = dsl::placeholder(shape, product.dtype(), "(sums)", where);
    const bool has_table = tiled.bias_elements() > 0;
    CubeKernel kernel{.operands = {operands.begin(), operands.begin() + (has_table ? 3 : 2)},
                      .where = where};

    if (tiled.tiling.split_k > 1) {
      // Unlike atomic adds, this needs no zeroed memory and its bits do not depend on timing.
      const Tensor parts = new_workspace(shape, product.dtype(), where);
      kernel.tail = find_tail({{parts.node().name, sums}}, sums, work.product, features).value();
      outputs_ = with_replaced(outputs_, product,
                               with_bias(sum(parts, {0}, false, where), product, operands));
    } else {
      outputs_ =
          with_replaced(outputs_, product, has_table ? sums : with_bias(sums, product, operands));
      kernel.tail = take_tail(sums, work.product, features);
    }
    kernel.name = next_kernel_name();
    add_cube_launch(tile_to_fit(kernel, tiled), tiled.tiling.cores);
  }

  // All that is left, if it can be fused. Otherwise up to the last tensor that can, and through
  // which alone the rest depends on the sums; at the least the sums themselves.
  Tail take_tail(const Tensor& sums, const dsl::Product& product, const CubeFeatures& features) {
    const auto fuse = [&](const std::vector<Output>& outputs) -> std::optional<Tail> {
      if (has_product(outputs) || !depends_on(outputs, sums)) return std::nullopt;
      std::optional<Tail> tail = find_tail(outputs, sums, product, features);
      const bool is_stuck = features.has_fixpipe && chip_.mixed_groups() == 0;
      return tail && is_stuck && !tail->direct_store() ? std::nullopt : tail;
    };
    if (auto tail = fuse(outputs_)) {
      outputs_.clear();
      return *tail;
    }
    const std::vector<Tensor> tensors = tensors_behind(outputs_);
    const Tensor last = *std::find_if(tensors.rbegin(), tensors.rend(), [&](const Tensor& tensor) {
      const Tensor cut = dsl::placeholder(tensor.shape(), tensor.dtype(), "");
      return !depends_on(with_replaced(outputs_, tensor, cut), sums) && fuse({{"last", tensor}});
    });
    const auto output = std::find_if(outputs_.begin(), outputs_.end(), [&](const Output& o) {
      return &o.tensor.node() == &last.node();
    });
    const dsl::Where& where = last.node().where;
    const Tensor stored = output != outputs_.end()
                              ? dsl::placeholder(last.shape(), last.dtype(), output->name, where)
                              : new_workspace(last.shape(), last.dtype(), where);
    if (output != outputs_.end()) outputs_.erase(output);
    outputs_ = with_replaced(outputs_, last, stored);
    return fuse({{stored.node().name, last}}).value();
  }

  void add_cube_launch(TiledKernel kernel, int64_t cores) {
    CompiledLaunch launch{passes::lower(std::move(kernel.cube), chip_, observer_),
                          static_cast<uint32_t>(cores), kernel.arguments};
    if (kernel.vector) {
      kernel.vector->name += "_vector";
      launch.partner = passes::lower(std::move(*kernel.vector), chip_, observer_);
      launch.partner->name = launch.program.name;
    }
    append_launches(compiled_, {{std::move(launch)}, kernel.workspaces});
  }

  std::vector<Output> outputs_;  // that are still to be computed
  const std::string& name_;
  const configs::Chip& chip_;
  const Tiling& tiling_;
  const IrObserver& observer_;
  Compiled compiled_;
};

}  // namespace

bool has_product(const std::vector<Output>& outputs) { return !products_behind(outputs).empty(); }

Tiling preview_tiling(const std::vector<Output>& outputs, const configs::Chip& chip,
                      const Tiling& tiling) {
  return CubeScheduler(outputs, {}, chip, tiling, {}).preview();
}

double preview_cycles(const std::vector<Output>& outputs, const configs::Chip& chip) {
  return CubeScheduler(outputs, {}, chip, {}, {}).estimate();
}

Compiled build(const std::vector<Output>& outputs, const std::string& name,
               const configs::Chip& chip, const Tiling& tiling, const IrObserver& observer) {
  return CubeScheduler(outputs, name, chip, tiling, observer).run();
}

}  // namespace aicsim::kernels::schedule::cube
