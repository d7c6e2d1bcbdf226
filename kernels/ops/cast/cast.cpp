#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/dsl/nodes.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

TensorDesc cast_result(const OpCall& call) {
  const DType to = call.attr<DType>("dst_type");
  if (to == DType::Int4) throw KeyError("attrs.dst_type", "no tensor can be int4");
  if (call.attr<bool>("truncate") &&
      (call.input("x").dtype != DType::Float32 || to != DType::BFloat16)) {
    throw KeyError("attrs.truncate", "only float32 can be truncated, to bfloat16");
  }
  return {to, call.input("x").shape, call.input("x").format};
}

int64_t truncate_saturating(double value, DType to) {
  if (to == DType::UInt64 && value >= 0x1p63) {
    return value >= 0x1p64 ? -1 : static_cast<int64_t>(static_cast<uint64_t>(value));
  }
  const int magnitude_bits = std::min(bits_of(to) - (is_signed_integer(to) ? 1 : 0), 63);
  const auto most = static_cast<int64_t>((uint64_t{1} << magnitude_bits) - 1);
  const int64_t least = is_signed_integer(to) ? -most - 1 : 0;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<double>(most)) return most;
  return value <= static_cast<double>(least) ? least : static_cast<int64_t>(value);
}

std::vector<WideTensor> cast_reference(const OpCall& call, const WideTensors& inputs) {
  const DType to = call.attr<DType>("dst_type");
  const WideTensor& x = inputs.at("x");
  WideTensor y;
  if (is_float(to)) {
    y.reals = x.reals;
    for (double& value : y.reals) {
      if (!call.attr<bool>("truncate") || std::isnan(value)) continue;
      value = std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(value)) & 0xFFFF0000);
    }
    for (const int64_t value : x.integers) {
      y.reals.push_back(call.input("x").dtype == DType::UInt64 ? static_cast<double>(bits_in(value))
                                                               : static_cast<double>(value));
    }
  } else if (to == DType::Bool) {
    for (const double value : x.reals) y.integers.push_back(value != 0 ? 1 : 0);
    for (const int64_t value : x.integers) y.integers.push_back(value != 0 ? 1 : 0);
  } else {
    for (const double value : x.reals) y.integers.push_back(truncate_saturating(value, to));
    for (const int64_t value : x.integers) {
      y.integers.push_back(wrap_integer(to, static_cast<uint64_t>(value)));
    }
  }
  return only(std::move(y));
}

Outputs cast_compute(const OpCall& call) {
  if (call.attr<bool>("truncate")) {
    return {{"y", dsl::map_node(ir::Op::Convert, {input_of(call, "x")}, DType::BFloat16,
                                dsl::here(), "z")}};
  }
  return {{"y", cast_to(input_of(call, "x"), call.attr<DType>("dst_type"))}};
}

}  // namespace

Operator make_cast() {
  return {
      .name = "Cast",
      .description =
          "Converts x to dst_type. Floats round to nearest even, and truncate and saturate into "
          "integers; integers wrap",
      .inputs = {{"x", storable_dtypes(), "Any shape"}},
      .outputs = {{"y", "Of x's shape"}},
      .attrs = {{"dst_type", AttrType::Type, std::nullopt, "The type of y"},
                {"truncate", AttrType::Bool, false,
                 "Whether float32 is cut to bfloat16, and not rounded"}},
      .infer = [](const OpCall& call) { return std::vector{cast_result(call)}; },
      .reference = Separable{by_element, cast_reference},
      .least_vector_bytes =
          [](const OpCall& call) {
            const TensorDesc& x = call.input("x");
            const TensorDesc y = cast_result(call);
            // Between types of one byte, the bits may already be right.
            const bool is_a_copy = x.dtype == y.dtype || x.bytes() + y.bytes() == 2 * x.elements();
            return is_a_copy ? 0 : std::max(x.bytes(), y.bytes());
          },
      .algorithms = {dsl_algorithm("Cast", cast_compute)},
  };
}

}  // namespace aicsim::kernels::ops
