// Array operations on values, for mappings to build from. Each leaves out a node that would change
// nothing, and deals with empty tensors, which no operator takes.
#pragma once

#include <fmt/format.h>

#include <string>

#include "host/import/value.h"
#include "isa/support/input_error.h"

namespace aicsim::host::importer {

using kernels::element_count;
using kernels::to_string;

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> text, Args&&... args) {
  throw InputError(fmt::format(text, std::forward<Args>(args)...));
}

// A count or a position from the model, once it is known to be no larger than any tensor, so that
// sums of such numbers cannot overflow.
int64_t bounded(int64_t number);
// The product of two such numbers, which is another.
int64_t times(int64_t a, int64_t b);

// first, first + 1, ..., up to but not including `end`
Ints sequence(int64_t first, int64_t end);
Ints part_of(const Ints& all, int64_t first, int64_t end = INT64_MAX);
Ints joined(Ints front, const Ints& back);
// The product of the extents from `first` up to `end`.
int64_t span_of(const Value& x, int64_t first, int64_t end = INT64_MAX);
// Counted from 0, in their order. Refuses one that is named twice.
Ints normal_axes(const Ints& axes, int64_t rank);

Value filled(const TensorDesc& desc, double value);
// A scalar of x's type.
Value like(const Value& x, double value);
Value index_constant(const Ints& elements, DType dtype = DType::Int32);

// The operands broadcast as in NumPy. Integer division truncates.
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator+(const Value& a, double b);
Value operator*(const Value& a, double b);
Value cast(const Value& x, DType dtype);
Value where(const Value& condition, const Value& if_true, const Value& if_false);
// x0 op x1 op x2 ..., from the left.
Value chain(const std::string& op, const Values& operands);
// `op` is ReduceSum or its like. No axes means none.
Value reduce(const std::string& op, const Value& x, const Ints& axes, bool keep_dims);

// [all before, the axis, all after]
Value around_axis(const Value& x, int64_t axis);
// A vector, shaped to broadcast along `axis` of a tensor of that rank.
Value along_axis(const Value& vector, int64_t axis, int64_t rank);
Value squeeze(const Value& x, const Ints& axes);
Value unsqueeze(const Value& x, const Ints& axes);
Value transpose(const Value& x, const Ints& order);
Value move_axis(const Value& x, int64_t from, int64_t to);
Value broadcast_to(const Value& x, const Shape& shape);
Value tile(const Value& x, const Ints& repeats);
Value concat(const Values& parts, int64_t axis);
Value stack(const Values& parts, int64_t axis);
Values split(const Value& x, int64_t axis, const Ints& sizes);
Values unstack(const Value& x, int64_t axis);

// `count` elements of an axis. The step may be negative.
struct Run {
  int64_t first = 0;
  int64_t count = 0;
  int64_t step = 1;
};

// What Python's start:stop:step takes from an axis of `extent`.
Run python_run(int64_t extent, int64_t start, int64_t stop, int64_t step);
std::vector<Run> whole_runs(const Value& x);
Value slice(const Value& x, const std::vector<Run>& runs);
Value slice(const Value& x, int64_t axis, Run run);

Value gather(const Value& x, const Value& indices, int64_t axis, int64_t batch_dims = 0);
// Those entries of an axis.
Value take(const Value& x, int64_t axis, const Ints& entries);
// y[..., i, ...] = x[..., indices[..., i, ...], ...]
Value take_along(const Value& x, const Value& indices, int64_t axis);
// Bool, with a new axis of `depth` that is true at each index.
Value one_hot(const Value& indices, int64_t depth, int64_t axis);

// Negative widths crop.
Value pad(const Value& x, const Ints& before, const Ints& after, double value = 0);
// With a value that a launch may compute, or none for 0.
Value pad_with(const Value& x, const Ints& before, const Ints& after, const Value& value);
// `mode` is edge, wrap, reflect, or symmetric, which repeats the edge as it reflects.
Value pad_from_itself(const Value& x, const Ints& before, const Ints& after,
                      const std::string& mode);

// start, start + delta, ..., short of `limit`
Value range(const Value& start, const Value& limit, const Value& delta);

// The outputs of the operator BatchNorm, also for float64. `parameters` are the scale and the
// offset, and for inference the mean and the variance. The channels are axis 1 or -1.
Values batch_norm(const Value& x, const Values& parameters, double epsilon, int64_t axis);
// Those of LayerNorm, likewise.
Values layer_norm(const Value& x, const Value& gamma, const Value& beta, double epsilon);

struct Product {
  bool transpose_a = false;
  bool transpose_b = false;
  Value bias;
};

// As NumPy's matmul.
Value matmul(const Value& a, const Value& b, const Product& product = {});
Value einsum(const std::string& equation, const Values& operands);

}  // namespace aicsim::host::importer
