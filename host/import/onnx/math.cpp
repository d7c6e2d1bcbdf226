// Element-wise operators and reductions.
#include <limits>

#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

// Before opset 7 the second operand could be lined up with any axis of the first.
Value lined_up(const Node& node) {
  const Value& b = node.input(1);
  if (!node.flag("broadcast") || !node.has("axis")) return b;
  const int64_t trailing =
      node.input(0).rank() - node.input(0).axis(node.integer("axis")) - b.rank();
  return reshape(b, joined(b.shape(), Shape(std::max<int64_t>(trailing, 0), 1)));
}

Value power(const Node& node) {
  const Value& x = node.input(0);
  const Value y = lined_up(node);
  if (y.is_constant() && y.elements() == 1 && y.rank() <= x.rank() && y.real() == 2) {
    return emit("Square", {x});
  }
  const DType dtype = is_float(y.dtype()) && !is_float(x.dtype()) ? DType::Float64 : x.dtype();
  return cast(emit("Pow", {cast(x, dtype), cast(y, dtype)}), x.dtype());
}

// ONNX leaves the rounding to bfloat16 open. The conformance case of the Cast before opset 19
// truncates, and the current one rounds.
Value convert(const Node& node) {
  const Value& x = node.input(0);
  const DType to = node.type == "Cast" ? node.dtype("to") : node.input(1).dtype();
  if (node.opset >= 19 || x.dtype() != DType::Float32 || to != DType::BFloat16) return cast(x, to);
  return emit("Cast", {x}, {{"dst_type", to}, {"truncate", true}});
}

Value clip(const Node& node) {
  const Value& x = node.input(0);
  Values inputs{x};
  Attrs attrs;
  for (const std::string name : {"min", "max"}) {
    Value bound = node.optional_input(inputs.size());
    if (node.has(name)) attrs[name] = node.real(name);
    if (bound && bound.is_constant() && bound.elements() == 1 && is_float(x.dtype())) {
      attrs[name] = bound.real();
      bound = {};
    }
    inputs.push_back(bound);
  }
  return emit("Clip", inputs, attrs);
}

// Before opset 7 a vector of slopes had one for each channel.
Value parametric_relu(const Node& node) {
  const Value& x = node.input(0);
  const bool is_by_channel = node.opset < 7 && node.input(1).rank() == 1 && x.rank() > 2;
  const Value slope = is_by_channel ? along_axis(node.input(1), 1, x.rank()) : node.input(1);
  return where(emit("Less", {x, like(x, 0)}), x * slope, x);
}

Value shrink(const Node& node) {
  const Value& x = node.input(0);
  const Value limit = like(x, node.real("lambd", 0.5));
  const Value bias = like(x, node.real("bias", 0));
  const Value above = where(emit("Greater", {x, limit}), x - bias, like(x, 0));
  return where(emit("Less", {x, like(x, -node.real("lambd", 0.5))}), x + bias, above);
}

Value is_infinite(const Node& node) {
  const Value& x = node.input(0);
  const double infinity = std::numeric_limits<double>::infinity();
  Values tests;
  if (node.flag("detect_positive", true)) tests.push_back(emit("Equal", {x, like(x, infinity)}));
  if (node.flag("detect_negative", true)) tests.push_back(emit("Equal", {x, like(x, -infinity)}));
  return tests.empty() ? filled({DType::Bool, x.shape()}, 0) : chain("LogicalOr", tests);
}

Value elu(const Value& x, double alpha, double scale, double input_scale) {
  return emit("Elu", {x}, {{"alpha", alpha}, {"scale", scale}, {"input_scale", input_scale}});
}

Value fold(const Node& node, const std::string& op, const Value& x) {
  Ints axes = listed(node, "axes", 1).value_or(Ints());
  if (axes.empty() && !node.flag("noop_with_empty_axes")) axes = sequence(0, x.rank());
  return reduce(op, x, axes, node.flag("keepdims", true));
}

// Integers are widened for a function that only floats have.
Value through_floats(const std::string& op, const Value& x) {
  return is_float(x.dtype()) ? emit(op, {x}) : cast(emit(op, {cast(x, DType::Float64)}), x.dtype());
}

Value log_sum_exp(const Node& node) {
  const Value& x = node.input(0);
  Node kept = node;
  kept.attrs["keepdims"] = int64_t{1};
  // An infinite maximum would leave NaN when it is subtracted.
  const Value largest = fold(kept, "ReduceMax", x);
  const Value shift = where(emit("IsFinite", {largest}), largest, like(x, 0));
  const Value total = fold(node, "ReduceSum", emit("Exp", {x - shift}));
  return emit("Log", {total}) + reshape(shift, total.shape());
}

Value arg_extreme(const Node& node) {
  const int64_t axis = node.integer("axis", 0);
  const int64_t last = node.input(0).extent(axis) - 1;
  const bool from_the_end = node.flag("select_last_index");
  const Value x = from_the_end ? slice(node.input(0), axis, {last, last + 1, -1}) : node.input(0);
  const Value index = emit(
      node.type, {x},
      {{"dimension", axis}, {"keep_dims", node.flag("keepdims", true)}, {"dtype", DType::Int64}});
  return from_the_end ? like(index, static_cast<double>(last)) - index : index;
}

void register_onnx_patterns() {
  // One to one.
  register_mapping({.type = "Add", .first_opset = 7, .op = "Add"});
  // An attribute under another name. Its float32 is widened, so no bit of it is lost.
  register_mapping({.type = "LeakyRelu", .op = "LeakyRelu", .convert = [](const SourceNode& node) {
                      return Attrs{{"negative_slope", node.real("alpha", 0.01F)}};
                    }});
  // One to many.
  register_mapping({.type = "AddN", .domain = "*", .expand = [](const Node& node) {
                      return Values{chain("Add", node.operands)};
                    }});
}

void register_onnx_one_to_one() {
  for (const char* type :
       {"Abs",        "Acos",      "Acosh",      "Asin", "Asinh", "Atan",       "Atanh",
        "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Ceil", "Cos",   "Cosh",       "Erf",
        "Exp",        "Floor",     "Log",        "Mish", "Neg",   "Reciprocal", "Relu",
        "Round",      "Sigmoid",   "Sign",       "Sin",  "Sinh",  "Softplus",   "Softsign",
        "Sqrt",       "Tan",       "Tanh"}) {
    register_rows({{type, "", type}});
  }
  const std::map<std::string, std::string> binary{
      {"Add", "Add"},        {"Sub", "Sub"},      {"Mul", "Mul"},
      {"And", "LogicalAnd"}, {"Or", "LogicalOr"}, {"Xor", "NotEqual"},
      {"Equal", "Equal"},    {"Less", "Less"},    {"Greater", "Greater"}};
  for (const auto& [type, op] : binary) {
    register_rows({{type, "", op.c_str()}});
    register_mapping({.type = type, .last_opset = 6, .expand = [name = op](const Node& node) {
                        return add_node(name, {node.input(0), lined_up(node)});
                      }});
  }
  register_rows({
      {"LessOrEqual", "", "LessEqual"},
      {"GreaterOrEqual", "", "GreaterEqual"},
      {"Not", "", "LogicalNot"},
      {"BitwiseNot", "", "Invert"},
      {"IsNaN", "", "IsNan"},
      {"Where", "", "Select"},
      {"HardSwish", "", "HardSwish"},
      {"Gelu", "approximate", "Gelu"},
      {"com.microsoft::Gelu", "", "Gelu"},
  });
}

void register_onnx_reductions() {
  constexpr std::string_view kAttrs = "axes keepdims noop_with_empty_axes";
  for (const char* type : {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"}) {
    register_rows({{type, kAttrs, [](const Node& n) { return fold(n, n.type, n.input(0)); }}});
  }
  register_rows({
      {"ReduceL1", kAttrs,
       [](const Node& n) { return fold(n, "ReduceSum", emit("Abs", {n.input(0)})); }},
      {"ReduceL2", kAttrs,
       [](const Node& n) {
         return through_floats("Sqrt", fold(n, "ReduceSum", emit("Square", {n.input(0)})));
       }},
      {"ReduceSumSquare", kAttrs,
       [](const Node& n) { return fold(n, "ReduceSum", emit("Square", {n.input(0)})); }},
      {"ReduceLogSum", kAttrs,
       [](const Node& n) { return through_floats("Log", fold(n, "ReduceSum", n.input(0))); }},
      {"ReduceLogSumExp", kAttrs, log_sum_exp},
      {"ArgMax", "axis keepdims select_last_index", arg_extreme},
      {"ArgMin", "axis keepdims select_last_index", arg_extreme},
  });
}

}  // namespace

void register_onnx_math() {
  register_onnx_one_to_one();
  register_onnx_patterns();
  register_onnx_reductions();
  register_rows({
      {"Div", "broadcast axis", [](const Node& n) { return n.input(0) / lined_up(n); }},
      {"Pow", "broadcast axis", power},
      {"Mod", "fmod",
       [](const Node& n) { return emit(n.flag("fmod") ? "Mod" : "FloorMod", n.operands); }},
      {"BitShift", "direction",
       [](const Node& n) {
         return emit(n.text("direction") == "LEFT" ? "LeftShift" : "RightShift", n.operands);
       }},
      {"Sum", "", [](const Node& n) { return chain("Add", n.operands); }},
      {"Max", "", [](const Node& n) { return chain("Maximum", n.operands); }},
      {"Min", "", [](const Node& n) { return chain("Minimum", n.operands); }},
      {"Mean", "",
       [](const Node& n) {
         return chain("Add", n.operands) * (1.0 / static_cast<double>(n.operands.size()));
       }},
      {"Cast", "to saturate round_mode", convert},
      {"CastLike", "saturate round_mode", convert},
      {"Clip", "min max", clip},
      {"IsInf", "detect_positive detect_negative", is_infinite},
      {"PRelu", "", parametric_relu},
      {"Shrink", "bias lambd", shrink},
      {"Elu", "alpha", [](const Node& n) { return elu(n.input(0), n.real("alpha", 1), 1, 1); }},
      {"Selu", "alpha gamma",
       [](const Node& n) {
         return elu(n.input(0), n.real("alpha", 1.67326319F), n.real("gamma", 1.05070102F), 1);
       }},
      {"Celu", "alpha",
       [](const Node& n) {
         return elu(n.input(0), n.real("alpha", 1), 1, 1 / n.real("alpha", 1));
       }},
      {"HardSigmoid", "alpha beta",
       [](const Node& n) {
         return emit("HardSigmoid", {n.input(0)},
                     {{"alpha", n.real("alpha", 0.2F)}, {"beta", n.real("beta", 0.5)}});
       }},
      {"Swish", "alpha",
       [](const Node& n) {
         return emit("Swish", {n.input(0)}, {{"scale", n.real("alpha", 1)}});
       }},
      {"ThresholdedRelu", "alpha",
       [](const Node& n) {
         const Value& x = n.input(0);
         return where(emit("Greater", {x, like(x, n.real("alpha", 1))}), x, like(x, 0));
       }},
  });
}

}  // namespace aicsim::host::importer
