// Tile operations that take several instructions, on chips that have different ones. Each runs on
// the simulator, and the bytes that it should leave alone are checked too.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "isa/support/arithmetic.h"
#include "kernels/ir/text.h"
#include "kernels/passes/passes.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

class Mapping : public ::testing::TestWithParam<const char*> {
 protected:
  // Runs a kernel from x to y, and expects element i of y to be element `source(i)` of x, or
  // untouched where that is negative. `one` is a 1 that the compiler cannot see.
  void expect_moves(DType dtype, int64_t x_size, int64_t y_size, const std::string& buffers,
                    const std::string& body, const std::function<int64_t(int64_t)>& source) {
    const std::string text =
        fmt::format("kernel k GM x {0}[{1}] GM y {0}[{2}] {3}\none = get_block_num()\n{4}",
                    suffix_of(dtype), x_size, y_size, buffers, body);
    SCOPED_TRACE(text);
    const Arrays inputs{{"x", dice.array(dtype, {x_size}, -100, 100)}};
    Arrays junk{{"y", {dtype, {1}}}};
    execute({}, {}, junk, chip);
    Arrays outputs{{"y", {dtype, {y_size}}}};
    execute({.launches = {{passes::lower(ir::parse(text), chip), 1, {"x", "y"}}}}, inputs, outputs,
            chip);
    for (int64_t i = 0; i < y_size; ++i) {
      ASSERT_EQ(outputs.at("y").values[i],
                source(i) < 0 ? junk.at("y").values[0] : inputs.at("x").values[source(i)])
          << i;
    }
  }

  std::string extent(int64_t count) {
    return dice.one_in(2)
               ? std::to_string(count)
               : fmt::format("one * {} of {}", count, count + dice.pick<int64_t>({0, 0, 1, 32}));
  }

  DType any_type() {
    return dice.pick<DType>({DType::Int8, DType::Int16, DType::Int16, DType::Int32, DType::Int32});
  }

  configs::Chip chip = configs::load_chip(GetParam());
  Dice dice{11};
};

TEST_P(Mapping, TransfersTouchOnlyTheirRows) {
  for (uint64_t round = 0; round < seeds_to_try(60) && !HasFailure(); ++round) {
    const DType dtype = any_type();
    const int64_t lists = dice.between(1, 2);
    const int64_t rows = dice.extent(40);
    const int64_t length = dice.extent(40);
    const int64_t from_pitch = length + dice.pick<int64_t>({0, 0, 1, 13});
    const int64_t pitch = length + dice.pick<int64_t>({0, 0, 1, 13});
    const int64_t from_list = rows * from_pitch + 3;
    const int64_t list = rows * pitch + dice.between(0, 1);
    const int64_t start = dice.between(0, 40);
    const std::string shape = fmt::format("[{}, {}, {}]", lists, extent(rows), extent(length));
    const int64_t padded = round_up(length + 32, 32);
    const std::string tile = fmt::format("t[0; {}, {}, 1]", (rows + 32) * padded, padded);
    // The last row ends where x does.
    expect_moves(
        dtype, (lists - 1) * from_list + (rows - 1) * from_pitch + length + 1,
        start + lists * list + dice.between(0, 1) * 50,
        fmt::format("UB t {}[{}]", suffix_of(dtype), lists * (rows + 32) * padded),
        fmt::format(
            "{0} = load(x[1; {1}, {2}, 1]) over {3}\ny[{4}; {5}, {6}, 1] = store({0}) over {3}",
            tile, from_list, from_pitch, shape, start, list, pitch),
        [&](int64_t i) -> int64_t {
          i -= start;
          const int64_t row = i % list / pitch;
          const int64_t column = i % list % pitch;
          if (i < 0 || i / list >= lists || row >= rows || column >= length) return -1;
          return 1 + i / list * from_list + row * from_pitch + column;
        });
  }
}

TEST_P(Mapping, ACopySpacesOutPackedRowsAndPacksThemAgain) {
  for (uint64_t round = 0; round < seeds_to_try(30) && !HasFailure(); ++round) {
    const DType dtype = any_type();
    const int64_t rows = dice.extent(300);
    const int64_t length = dice.extent(20);
    const int64_t all = rows * length;
    // The spaced rows go out as they are, and then packed.
    expect_moves(dtype, all, 2 * all,
                 fmt::format("UB a {0}[{1}] UB b {0}[{2}] UB c {0}[{1}]", suffix_of(dtype),
                             (rows + 32) * length, (rows + 32) * 32),
                 fmt::format(R"(a[0; 1] = load(x[0; 1]) over [{0}]
                     b[0; 32, 1] = copy(a[0; {1}, 1]) over [{2}, {1}]
                     y[0; {1}, 1] = store(b[0; 32, 1]) over [{2}, {1}]
                     c[0; {1}, 1] = copy(b[0; 32, 1]) over [{2}, {1}]
                     y[{0}; 1] = store(c[0; 1]) over [{0}])",
                             all, length, extent(rows)),
                 [&](int64_t i) { return i % all; });
  }
}

TEST_P(Mapping, ACopyTransposes) {
  for (const DType dtype : {DType::Int16, DType::Int32}) {
    const int64_t block = kBlockBytes / bytes_of(dtype);
    for (const auto& [down, across] : {std::pair(1, 1), {1, 5}, {3, 1}, {2, 3}, {4, 2}}) {
      const int64_t rows = down * block;
      const int64_t columns = across * block;
      const int64_t matrix = rows * columns;
      expect_moves(
          dtype, 2 * matrix, 2 * matrix,
          fmt::format("UB a {0}[{1}] UB b {0}[{1}]", suffix_of(dtype), 2 * matrix),
          fmt::format(R"(a[0; 1] = load(x[0; 1]) over [{0}]
                       b[0; {1}, {2}, 1] = copy(a[0; {1}, 1, {3}]) over [2, {3}, {2}]
                       y[0; 1] = store(b[0; 1]) over [{0}])",
                      2 * matrix, matrix, rows, columns),
          [&](int64_t i) { return i / matrix * matrix + i % rows * columns + i % matrix / rows; });
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Chips, Mapping,
                         ::testing::Values("ascend910b1", "ascend910a", "ascend310p"),
                         [](const auto& chip) { return std::string(chip.param); });

}  // namespace
}  // namespace aicsim::kernels::testing
