// Random nests of loops and branches through the builder and all of the passes. The values are
// checked against a direct evaluation, and the order of every access by the oracle.
#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/ir/text.h"
#include "kernels/passes/passes.h"
#include "kernels/tik/tik.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

constexpr int64_t kCellBlocks = kFractalBytes / kBlockBytes;
constexpr int64_t kCellElements = kFractalBytes / 2;
constexpr int64_t kInputCells = 7;

// A cell is a tensor of equal elements, which every move keeps so.
struct RandomStep {
  enum class Kind : uint8_t { Declare, Load, Move, Increment, Poke, Multiply, Store, Loop, Branch };
  Kind kind = Kind::Declare;
  size_t cell = 0;
  size_t other = 0;
  int64_t number = 0;
  int64_t buffers = 1;
  std::vector<RandomStep> body;
};
using RandomSteps = std::vector<RandomStep>;

class RandomKernel {
 public:
  RandomKernel(uint64_t seed, configs::Chip chip, tik::Core core)
      : dice_(seed),
        chip_(std::move(chip)),
        k_("random", chip_, {.core = core}),
        steps_(draw_block({}, 0)) {}

  void check() {
    values_.resize(spaces_.size());
    evaluate(steps_, 0);
    const auto stores = std::max<int64_t>(std::ssize(stored_), 1);
    in_ = k_.global("in", DType::Float16, {kInputCells, kCellElements});
    out_ = k_.global("out", DType::Float16, {stores, kCellElements});
    products_ = k_.workspace("products", DType::Float32, {multiplications_ + 1, kCellElements});
    cells_.resize(spaces_.size());
    write(steps_, 0, k_.scalar("stores"), k_.scalar("products"));
    SCOPED_TRACE(ir::print(k_.ir()));

    Array in{DType::Float16, {kInputCells, kCellElements}};
    for (int64_t i = 0; i < kInputCells * kCellElements; ++i) {
      const int64_t cell = i / kCellElements;
      in.values.push_back(static_cast<double>(cell * 100));
    }
    Arrays out{{"out", {DType::Float16, {stores, kCellElements}}}};
    const configs::Chip roomy = chip_;
    execute(dice_.one_in(2) ? k_.compile() : compile_in_least_room(), {{"in", in}}, out, roomy);
    for (size_t i = 0; i < stored_.size(); ++i) {
      ASSERT_EQ(out["out"].values[i * kCellElements], stored_[i]) << "store " << i;
    }
  }

 private:
  using Kind = RandomStep::Kind;

  // Which makes tensors share addresses.
  Compiled compile_in_least_room() {
    for (int64_t room = 0;; room += kResultFractalBytes) {
      for (configs::CoreKind& kind : chip_.core_kinds) {
        for (configs::BufferDescription& buffer : kind.buffers) {
          if (buffer.bytes > 0) buffer.bytes = room + kResultFractalBytes;
        }
      }
      try {
        return k_.compile();
      } catch (const passes::BufferOverflow&) {
        continue;
      }
    }
  }

  RandomSteps draw_block(std::vector<size_t> visible, int depth) {
    RandomSteps block;
    for (int64_t n = dice_.between(depth == 0 ? 1 : 0, 2); n > 0; --n) {
      const bool in_l1 = !k_.core().has(Space::UB) || (k_.core().has(Space::L1) && dice_.one_in(2));
      visible.push_back(spaces_.size());
      spaces_.push_back(in_l1 ? Space::L1 : Space::UB);
      block.push_back({Kind::Declare, visible.back()});
      block.push_back({Kind::Load, visible.back(), 0, dice_.between(0, kInputCells)});
    }
    for (int64_t n = dice_.between(1, 4); n > 0; --n) {
      RandomStep step{static_cast<Kind>(dice_.between(1, 6)), dice_.pick(visible),
                      dice_.pick(visible), dice_.between(0, kInputCells), dice_.between(1, 3)};
      if (depth < 4 && dice_.between(0, 4) >= depth + 1) {
        step.kind = dice_.one_in(3) ? Kind::Branch : Kind::Loop;
        step.body = draw_block(visible, depth + 1);
      }
      block.push_back(is_possible(step) ? step : RandomStep{Kind::Load, step.cell});
    }
    return block;
  }

  bool is_possible(const RandomStep& step) const {
    const bool in_ub = spaces_[step.cell] == Space::UB;
    switch (step.kind) {
      case Kind::Move:
        return step.cell != step.other && (in_ub || spaces_[step.other] == Space::UB);
      case Kind::Increment:
      case Kind::Poke:
        return in_ub;
      case Kind::Multiply:
        return !in_ub && spaces_[step.other] == Space::L1;
      case Kind::Store:
        return in_ub || !k_.core().has(Space::UB);
      default:
        return true;
    }
  }

  // `path` is the sum of the loops' indices, on which counts, conditions and addresses depend.
  void evaluate(const RandomSteps& block, int64_t path) {
    for (const RandomStep& step : block) {
      double& value = values_[step.cell];
      const int64_t choice = path + step.number;
      if (step.kind == Kind::Load) value = static_cast<double>(choice % kInputCells * 100);
      if (step.kind == Kind::Move || step.kind == Kind::Poke) {
        if (spaces_[step.other] == Space::UB || step.kind == Kind::Move)
          value = values_[step.other];
      }
      if (step.kind == Kind::Increment) value = round_to(DType::Float16, value + 1);
      if (step.kind == Kind::Multiply) ++multiplications_;
      if (step.kind == Kind::Store) stored_.push_back(value);
      if (step.kind == Kind::Branch && choice % 3 != 0) evaluate(step.body, path);
      for (int64_t i = 0; step.kind == Kind::Loop && i < choice % 5; ++i) {
        evaluate(step.body, path + i);
      }
    }
  }

  void write_product(const tik::Tensor& left, const tik::Tensor& right, const tik::Scalar& count) {
    const tik::Tensor a = k_.tensor("a", Space::L0A, DType::Float16, {kCellElements});
    const tik::Tensor b = k_.tensor("b", Space::L0B, DType::Float16, {kCellElements});
    const tik::Tensor c = k_.tensor("c", Space::L0C, DType::Float32, {kCellElements});
    k_.call("load_cbuf_to_ca", {{"dst", a}, {"src", left}});
    k_.call("load_cbuf_to_cb", {{"dst", b}, {"src", right}});
    for (const int init : {1, 0}) {
      k_.call("mad",
              {{"c", c}, {"a", a}, {"b", b}, {"m", 16}, {"k", 16}, {"n", 16}, {"init", init}});
    }
    if (k_.core().has(Pipe::FIX)) {
      k_.call("copy_matrix_cc_to_gm", {{"dst", products_[count]},
                                       {"src", c},
                                       {"n", 16},
                                       {"m", 16},
                                       {"dst_stride", 32},
                                       {"src_stride", 16}});
    } else {
      const tik::Tensor result = k_.tensor("result", Space::UB, DType::Float32, {kCellElements});
      k_.call("copy_matrix_cc_to_ubuf", {{"dst", result}, {"src", c}, {"len_burst", 1}});
    }
    k_.set(count, count + 1);
  }

  void write(const RandomSteps& block, const ir::Expr& path, const tik::Scalar& stores,
             const tik::Scalar& products) {
    for (const RandomStep& step : block) {
      tik::Tensor& cell = cells_[step.cell];
      const tik::Tensor& other = cells_[step.other];
      const ir::Expr choice = path + step.number;
      switch (step.kind) {
        case Kind::Declare:
          cell = k_.tensor("cell", spaces_[step.cell], DType::Float16, {kCellElements});
          break;
        case Kind::Load:
          k_.data_move(cell, in_[choice % kInputCells], 1, kCellBlocks);
          break;
        case Kind::Move:
          k_.data_move(cell, other, 1, kCellBlocks);
          break;
        case Kind::Increment:
          k_.compute(tik::Op::Add, cell, {cell, 1});
          break;
        case Kind::Poke:  // only the first element is ever checked
          if (other.space == Space::UB) k_.store(cell, k_.load(other));
          break;
        case Kind::Multiply:
          write_product(cell, other, products);
          break;
        case Kind::Store:
          k_.data_move(out_[stores], cell, 1, kCellBlocks);
          k_.set(stores, stores + 1);
          break;
        case Kind::Loop:
          k_.for_range(choice % 5,
                       [&](const ir::Expr& i) { write(step.body, path + i, stores, products); },
                       {.buffers = step.buffers});
          break;
        case Kind::Branch:
          k_.when(choice % 3, [&] { write(step.body, path, stores, products); });
      }
    }
  }

  Dice dice_;
  configs::Chip chip_;
  tik::Kernel k_;
  std::vector<Space> spaces_;  // of each cell
  RandomSteps steps_;
  std::vector<double> values_;
  std::vector<double> stored_;
  int64_t multiplications_ = 0;
  std::vector<tik::Tensor> cells_;
  tik::Tensor in_;
  tik::Tensor out_;
  tik::Tensor products_;
};

void check_random_kernels(const configs::Chip& chip, tik::Core core) {
  for (uint64_t seed = 0; seed < 40 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomKernel(seed, chip, core).check();
  }
}

TEST(RandomKernels, OnAVectorCore) { check_random_kernels(default_chip(), tik::Core::Vector); }

TEST(RandomKernels, OnACubeCore) { check_random_kernels(default_chip(), tik::Core::Cube); }

TEST(RandomKernels, OnACoupledCoreWithFourEventIds) {
  check_random_kernels(configs::load_chip("ascend910a"), tik::Core::Cube);
}

}  // namespace
}  // namespace aicsim::kernels::testing
