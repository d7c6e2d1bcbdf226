// Runs each block's steps as one software pipeline, which does not drain between items.
#include "kernels/ops/flash_attention_score/stages.h"

namespace aicsim::kernels::ops::attention {
namespace {

using tik::Core;

// The items of one block. Causal ones come longest first, so that the blocks' shares even out.
class Items {
 public:
  Items(tik::Kernel& kernel, const Plan& plan)
      : k_(kernel), plan_(plan), first_(kernel.launch_blocks(plan.blocks)) {}

  const Expr& first() const { return first_; }

  Step place_of(const Expr& item) const {
    const int64_t heads = plan_.query.batch * plan_.query.heads;
    const int64_t tiles = plan_.queries.tiles();
    const Expr rest = item / plan_.width.tiles();
    const Expr head = plan_.causal_shift ? rest % heads : rest / tiles;
    return {.batch = plan_.query.batch == 1 ? 0 : head / plan_.query.heads,
            .head = head % plan_.query.heads,
            .query_tile = plan_.causal_shift ? tiles - 1 - rest / heads : rest % tiles,
            .width_tile = item % plan_.width.tiles()};
  }

  Expr is_refined(const Step& item) const {
    return plan_.refined_tiles == 0 ? 0 : is_less(item.query_tile, plan_.refined_tiles);
  }

  Expr steps_of(const Step& item) const { return key_tiles_of(item) << is_refined(item); }

  Expr key_tiles_of(const Step& item) const {
    if (!plan_.causal_shift) return plan_.keys.tiles();
    const Expr end = smaller((item.query_tile + 1) * plan_.queries.tile, plan_.queries.whole);
    return smaller(divide_up(larger(end + *plan_.causal_shift, 1), plan_.keys.tile),
                   plan_.keys.tiles());
  }

  Expr count_steps() const {
    const Expr items = divide_up(plan_.items() - first_, plan_.blocks);
    if (!plan_.causal_shift && plan_.refined_tiles == 0) return items * plan_.keys.tiles();
    const tik::Scalar steps = k_.scalar("steps");
    k_.for_range(items, [&](const Expr& i) {
      k_.set(steps, steps + steps_of(place_of(first_ + i * plan_.blocks)));
    });
    return k_.let("steps", steps);
  }

 private:
  tik::Kernel& k_;
  const Plan& plan_;
  Expr first_;
};

// Goes through the block's steps for one stage, `delay` turns of the loop behind the first.
class Cursor {
 public:
  Cursor(tik::Kernel& kernel, const Plan& plan, const Items& items, Expr steps, int64_t delay)
      : k_(kernel),
        plan_(plan),
        items_(items),
        steps_(std::move(steps)),
        delay_(delay),
        item_(kernel.scalar("item", items.first())),
        done_(kernel.scalar("done")),
        slot_(kernel.scalar("slot")) {}

  Expr is_due(const Expr& turn) const {
    const Expr has_more = is_less(turn, steps_ + delay_);
    return delay_ == 0 ? has_more : has_more & is_at_most(delay_, turn);
  }

  void run(const Expr& turn, const std::function<void(const Step&)>& stage) {
    k_.when(is_due(turn), [&] {
      // It is never negative, and saying so lets divisions become shifts.
      Step step = items_.place_of(k_.let("item", larger(item_, 0)));
      const Expr steps = items_.steps_of(step);
      const Expr done = steps.constant() == 1 ? 0 : k_.let("done", done_);
      step.key_tile = plan_.keys.tiles() == 1 ? 0 : done >> items_.is_refined(step);
      step.is_refinement = done & items_.is_refined(step);
      step.is_first = is_equal(done, 0);
      step.is_last = is_equal(done + 1, steps);
      step.slot = plan_.lag == 0 ? 0 : k_.let("slot", slot_);
      stage(step);
      k_.set(item_, item_ + step.is_last * plan_.blocks);
      k_.set(done_, (done + 1) * (1 - step.is_last));
      k_.set(slot_, (step.slot + 1) * is_less(step.slot, plan_.lag));
    });
  }

 private:
  tik::Kernel& k_;
  const Plan& plan_;
  const Items& items_;
  Expr steps_;
  int64_t delay_;
  tik::Scalar item_;
  tik::Scalar done_;  // steps of that item
  tik::Scalar slot_;
};

Arguments declare_arguments(tik::Kernel& k, const Plan& plan) {
  const auto declare = [&](const char* name, DType dtype, const Heads& heads, int64_t size) {
    return k.global(name, dtype, {heads.batch, heads.heads, heads.length, size});
  };
  return {declare("query", plan.dtype, plan.query, plan.query.size),
          declare("key", plan.dtype, plan.key, plan.key.size),
          declare("value", plan.dtype, plan.value, plan.value.size),
          plan.mask
              ? std::optional(declare("atten_mask", DType::UInt8, *plan.mask, plan.mask->size))
              : std::nullopt,
          declare("softmax_max", DType::Float32, plan.out, kStatisticCopies),
          declare("softmax_sum", DType::Float32, plan.out, kStatisticCopies),
          declare("attention_out", plan.dtype, plan.out, plan.out.size)};
}

Tensor float_tile(tik::Kernel& k, const Plan& plan, const char* name, const Cut& columns) {
  return k.tensor(name, Space::UB, DType::Float32,
                  {columns.groups(), plan.rows_each() * kFractalRows});
}

// Tiles go between the cores through slots in GM, with a cross-core flag for each kind of tile. No
// flag says that a slot is free: by the time that a core comes back to one, it has had the answer
// to what it left there.
void write_for_split_cores(tik::Kernel& k, const Plan& plan) {
  enum Flag : int64_t { Scores, Weights, Product };
  const Arguments arguments = declare_arguments(k, plan);
  const Items items(k, plan);
  const Expr steps = items.count_steps();
  const auto slots = [&](const char* name, DType dtype, const Cut& columns, int64_t group) {
    return k.workspace(name, dtype,
                       {plan.blocks, plan.lag + 1, columns.tile / group,
                        plan.queries.tile * group})[items.first()];
  };
  const Tensor scores = slots("scores", DType::Float32, plan.keys, kFractalRows);
  const Tensor weights = slots("weights", plan.dtype, plan.keys, plan.block_elements());
  const Tensor products = slots("products", DType::Float32, plan.width, kFractalRows);
  const tik::LoopOptions overlapped{.buffers = plan.lag == 0 ? 1 : 2};
  Cursor early(k, plan, items, steps, 0);
  Cursor late(k, plan, items, steps, plan.lag);

  k.on(Core::Cube, [&] {
    CubeStages cube(k, plan, arguments);
    const auto send = [&](const Tensor& slot, const Tensor& result, Flag flag) {
      k.call("copy_matrix_cc_to_gm",
             {{"dst", slot},
              {"src", result},
              {"n", result.shape[1].most},
              {"m", plan.queries.tile},
              {"dst_stride", slot.strides[0] * bytes_of(slot.dtype) / kBlockBytes},
              {"src_stride", plan.queries.tile}});
      k.signal_cores(Pipe::FIX, tik::Audience::OtherKind, flag);
    };
    const auto turn = [&](const Expr& t) {
      early.run(t, [&](const Step& step) { send(scores[step.slot], cube.score(step), Scores); });
      late.run(t, [&](const Step& step) {
        cube.fetch_values(step);
        k.wait_cores(Weights);
        send(products[step.slot], cube.weigh_values(weights[step.slot]), Product);
      });
    };
    k.for_range(steps + plan.lag, turn, overlapped);
  });

  k.on(Core::Vector, [&] {
    const Expr first_row = k.call("get_subblockid") * plan.rows_each();
    VectorStages vector(k, plan, arguments, first_row);
    const auto own_rows = [&](const Tensor& slot) {
      const int64_t group = slot.shape[1].most / plan.queries.tile;
      return slot.slice(1, first_row * group, plan.rows_each() * group);
    };
    const auto receive = [&](const Tensor& tile, const Tensor& slot, Flag flag) {
      k.wait_cores(flag);
      k.copy(tile, own_rows(slot));
      return tile;
    };
    const auto turn = [&](const Expr& t) {
      early.run(t, [&](const Step& step) {
        const Tensor tile =
            receive(float_tile(k, plan, "scores", plan.keys), scores[step.slot], Scores);
        k.copy(own_rows(weights[step.slot]), vector.softmax(step, tile));
        k.signal_cores(Pipe::MTE3, tik::Audience::OtherKind, Weights);
      });
      late.run(t, [&](const Step& step) {
        vector.accumulate(step, receive(float_tile(k, plan, "product", plan.width),
                                        products[step.slot], Product));
      });
    };
    // Its two loads take turns, so each has the other's stage to hide behind.
    k.for_range(steps + plan.lag, turn);
  });
}

// With a lag, the cube makes the next scores during a softmax, and a product during the next.
void write_for_coupled_cores(tik::Kernel& k, const Plan& plan) {
  const Arguments arguments = declare_arguments(k, plan);
  const Items items(k, plan);
  const Expr steps = items.count_steps();
  CubeStages cube(k, plan, arguments);
  VectorStages vector(k, plan, arguments, 0);
  Cursor scoring(k, plan, items, steps, 0);
  Cursor softening(k, plan, items, steps, plan.lag);
  Cursor adding(k, plan, items, steps, 2 * plan.lag);
  const auto fetch = [&](const Tensor& tile, const Tensor& result) {
    k.call("copy_matrix_cc_to_ubuf", {{"dst", tile},
                                      {"src", result},
                                      {"len_burst", tile.shape[0].most * plan.queries.groups()}});
  };
  k.for_range(steps + 2 * plan.lag, [&](const Expr& t) {
    const Tensor scores = float_tile(k, plan, "scores", plan.keys);
    const auto score = [&] { scoring.run(t, [&](const Step& step) { cube.score(step); }); };
    const auto add = [&] {
      adding.run(t, [&](const Step& step) {
        const Tensor product = float_tile(k, plan, "product", plan.width);
        fetch(product, cube.product());
        vector.accumulate(step, product);
      });
    };
    if (plan.lag == 0) score();
    k.when(softening.is_due(t), [&] { fetch(scores, cube.scores()); });
    if (plan.lag > 0) score();
    std::optional<Tensor> weights;
    softening.run(t, [&](const Step& step) {
      cube.fetch_values(step);
      weights = vector.softmax(step, scores);
    });
    if (plan.lag > 0) add();
    k.when(softening.is_due(t), [&] { cube.weigh_values(weights.value()); });
    if (plan.lag == 0) add();
  });
}

}  // namespace

void write_kernel(tik::Kernel& kernel, const Plan& plan) {
  if (kernel.chip().is_coupled()) {
    write_for_coupled_cores(kernel, plan);
  } else {
    write_for_split_cores(kernel, plan);
  }
}

}  // namespace aicsim::kernels::ops::attention
