#include "kernels/recipe/recipe.h"

#include <algorithm>

#include "kernels/launches.h"
#include "kernels/recipe/replay.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_schedule.h"
#include "kernels/schedule/movement/movement.h"
#include "kernels/schedule/window/window.h"

namespace aicsim::kernels::recipe {
namespace {

// What one of the compiler's templates, or the builder, makes into launches.
struct Stage {
  std::vector<Knob> (*knobs)(const configs::Chip&) = nullptr;
  std::function<Compiled(const configs::Chip&, const Tiling&, const IrObserver&)> compile;
  isa::SourceLine where;
};

movement::Move read_move(const Step& step) {
  movement::Move move{.from = step.word(0),
                      .to = step.word(1),
                      .from_offset = step.integer(2),
                      .to_offset = step.integer(3)};
  const Shape extents = step.integers(4);
  const Shape from = step.integers(5);
  const Shape to = step.integers(6);
  for (size_t i = 0; i < extents.size(); ++i)
    move.axes.push_back({extents[i], from.at(i), to.at(i)});
  if (step.arguments.size() > 7) {
    move.lookup = {step.word(7), step.dtype(8), step.integer(9), step.integer(10)};
    const Shape along = step.integers(11);
    for (size_t i = 0; i < extents.size(); ++i) move.axes[i].index_stride = along.at(i);
  }
  return move;
}

window::SlidingWindow read_pooling(const Step& step) {
  const Shape shape = step.integers(5);
  const auto axis = [&](size_t index, int64_t size) {
    const Shape given = step.integers(index);
    return dsl::WindowAxis{size, given.at(0), given.at(1), 1, given.at(2), given.at(3)};
  };
  const auto counted = [&](size_t index) {
    return window::CountedRange{step.integers(index).at(4), step.integers(index).at(5)};
  };
  return {.name = step.word(0),
          .combine = step.word(1) == "max" ? window::Combine::Max : window::Combine::Mean,
          .x = step.word(2),
          .y = step.word(3),
          .dtype = step.dtype(4),
          .format = Format::NC1HWC0,
          .c0 = shape.at(4),
          .batch = shape[0],
          .channels = shape[1] * shape[4],
          .rows = axis(6, shape[2]),
          .columns = axis(7, shape[3]),
          .counted_rows = counted(6),
          .counted_columns = counted(7),
          .where = step.where};
}

class Recipe {
 public:
  explicit Recipe(std::string_view text) : steps_(read_steps(text)) {
    for (auto step = steps_.cbegin(); step != steps_.cend(); ++step) {
      if (step->verb != "kernel") {
        read(*step);
        continue;
      }
      const auto end = std::find_if(step, steps_.cend() - 1,
                                    [](const Step& later) { return later.verb == "compile"; });
      const std::span<const Step> body(step, end);
      stages_.push_back({nullptr,
                         [body](const configs::Chip& chip, const Tiling&, const IrObserver& shown) {
                           return replay_builder(body, chip, shown);
                         },
                         end->where});
      step = end;
    }
  }
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;

  const dsl::Tensor& last_tensor() const { return tensors_.at(tensors_.size() - 1); }

  std::vector<Knob> knobs(const configs::Chip& chip) const {
    const Stage* stage = steered_stage();
    return stage != nullptr ? stage->knobs(chip) : std::vector<Knob>{};
  }

  Compiled compile(const configs::Chip& chip, const Tiling& tiling,
                   const IrObserver& observer) const {
    Compiled all{.workspaces = workspaces_};
    Tiling used;
    std::shared_ptr<const TilingModel> model;
    for (const Stage& stage : stages_) {
      const bool is_steered = &stage == steered_stage();
      Compiled next = compile_stage(stage, chip, is_steered ? tiling : Tiling{}, observer);
      if (is_steered) {
        used = next.tiling;
        model = next.model;
      }
      append_launches(all, std::move(next));
    }
    all.tiling = used;
    all.model = model;
    return all;
  }

 private:
  static Compiled compile_stage(const Stage& stage, const configs::Chip& chip, const Tiling& tiling,
                                const IrObserver& observer) {
    try {
      Compiled compiled = stage.compile(chip, tiling, observer);
      for (const CompiledLaunch& launch : compiled.launches) {
        chip.check_runs(launch.program);
        if (launch.partner) chip.check_runs(*launch.partner);
      }
      return compiled;
    } catch (const InputError& error) {
      if (!error.place().file.empty() || !tiling.empty()) throw;
      throw InputError({stage.where.file, stage.where.line}, error.cause());
    }
  }

  const Stage* steered_stage() const {
    const auto found = std::find_if(stages_.rbegin(), stages_.rend(),
                                    [](const Stage& stage) { return stage.knobs != nullptr; });
    return found == stages_.rend() ? nullptr : &*found;
  }

  void read(const Step& step) {
    if (step.verb == "workspace") {
      workspaces_.push_back({step.word(0), step.integer(1)});
      for (const int64_t byte : step.integers(2)) {
        workspaces_.back().initial.push_back(static_cast<std::byte>(byte));
      }
    } else if (step.verb == "output") {
      outputs_.push_back({step.word(0), tensors_.at(static_cast<size_t>(step.integer(1)))});
    } else if (step.verb == "move") {
      moves_.push_back(read_move(step));
    } else if (step.verb == "schedule") {
      add_schedule(step);
    } else if (step.verb == "movement") {
      const movement::Movement moved{step.word(0), step.dtype(1), std::exchange(moves_, {})};
      stages_.push_back({movement::tiling_knobs,
                         [moved, at = step.where](const auto&... arguments) {
                           return movement::build(moved, arguments..., at);
                         },
                         step.where});
    } else if (step.verb == "pooling") {
      stages_.push_back({window::tiling_knobs,
                         [pooling = read_pooling(step)](const auto&... arguments) {
                           return window::build(pooling, arguments...);
                         },
                         step.where});
    } else {
      tensors_.push_back(replay_dsl(step, tensors_));
    }
  }

  void add_schedule(const Step& step) {
    const bool uses_cube = schedule::cube::has_product(outputs_);
    stages_.push_back(
        {uses_cube ? schedule::cube::tiling_knobs : schedule::tiling_knobs,
         [outputs = std::exchange(outputs_, {}), name = step.word(0)](const auto&... arguments) {
           return schedule::build(schedule::auto_schedule(outputs), name, arguments...);
         },
         step.where});
  }

  std::vector<Step> steps_;
  std::vector<dsl::Tensor> tensors_;
  std::vector<schedule::Output> outputs_;  // since the last `schedule`
  std::vector<movement::Move> moves_;      // since the last `movement`
  std::vector<Workspace> workspaces_;
  std::vector<Stage> stages_;
};

}  // namespace

Algorithm algorithm(std::string text) {
  const auto shared = std::make_shared<const std::string>(std::move(text));
  return {.name = "python",
          .description = "The kernel that the operator's Python function builds",
          .knobs = [shared](const configs::Chip& chip) { return Recipe(*shared).knobs(chip); },
          .compile =
              [shared](const OpCall&, const configs::Chip& chip, const Tiling& tiling,
                       const IrObserver& observer) {
                return Recipe(*shared).compile(chip, tiling, observer);
              }};
}

TensorDesc last_result(std::string_view text) {
  const Recipe recipe(text);
  return {recipe.last_tensor().dtype(), recipe.last_tensor().shape()};
}

}  // namespace aicsim::kernels::recipe
