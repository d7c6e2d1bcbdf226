// Element-wise operators, reductions and products.
#include <algorithm>

#include "host/import/registry.h"
#include "host/import/tensorflow/mappings.h"

namespace aicsim::host::importer {
namespace {

Value reduce_along_input(const Node& node, const std::string& op) {
  Ints axes = node.input(1).integers();
  for (int64_t& axis : axes) axis = node.input(0).axis(axis);
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return reduce(op, node.input(0), axes, node.flag("keep_dims"));
}

Value index_of_extreme(const Node& node) {
  return emit(
      node.type, {node.input(0)},
      {{"dimension", node.input(1).integer()}, {"dtype", node.dtype("output_type", DType::Int64)}});
}

Value cast_or_truncate(const Node& node) {
  const Value& x = node.input(0);
  const DType to = node.dtype("DstT");
  const bool loses_bits = is_float(x.dtype()) && is_float(to) && bytes_of(to) < bytes_of(x.dtype());
  if (!loses_bits || !node.flag("Truncate")) return cast(x, to);
  return emit("Cast", {x}, {{"dst_type", to}, {"truncate", true}});
}

Value floor_divide(const Node& node) {
  const Value& a = node.input(0);
  const Value& b = node.input(1);
  return is_float(a.dtype()) ? emit("Floor", {a / b}) : (a - emit("FloorMod", {a, b})) / b;
}

// In the first version a vector of conditions has one for each row.
Value select_rows(const Node& node) {
  const Value& condition = node.input(0);
  return where(condition.rank() == 1 ? along_axis(condition, 0, node.input(1).rank()) : condition,
               node.input(1), node.input(2));
}

Value batch_product(const Node& node) {
  return matmul(node.input(0), node.input(1), {node.flag("adj_x"), node.flag("adj_y")});
}

}  // namespace

TensorFlowRow::TensorFlowRow(const char* type, Value (*expand)(const Node&))
    : mapping{.framework = Framework::TensorFlow,
              .type = type,
              .expand = [expand](const Node& node) { return Values{expand(node)}; }} {}

TensorFlowRow::TensorFlowRow(const char* type, Values (*expand)(const Node&))
    : mapping{.framework = Framework::TensorFlow, .type = type, .expand = expand} {}

TensorFlowRow::TensorFlowRow(const char* type, const char* op, Engine engine)
    : mapping{.framework = Framework::TensorFlow,
              .type = type,
              .engine = engine,
              .op = op,
              .convert = [](const SourceNode&) { return Attrs(); }} {}

void register_tensorflow_rows(const std::vector<TensorFlowRow>& rows) {
  for (const TensorFlowRow& row : rows) register_mapping(row.mapping);
}

void register_tensorflow_mappings() {
  register_tensorflow_math();
  register_tensorflow_arrays();
  register_tensorflow_layers();
  register_decode_bbox_fusion();
}

void register_tensorflow_math() {
  for (const char* type :
       {"Abs",        "Acos",         "Acosh",   "Add",        "AddV2",       "Asin",
        "Asinh",      "Atan",         "Atanh",   "BitwiseAnd", "BitwiseOr",   "BitwiseXor",
        "Ceil",       "ClipByValue",  "Cos",     "Cosh",       "Div",         "Elu",
        "Equal",      "Erf",          "Exp",     "Expm1",      "Floor",       "FloorMod",
        "Greater",    "GreaterEqual", "Invert",  "IsFinite",   "IsNan",       "LeftShift",
        "Less",       "LessEqual",    "Log",     "Log1p",      "LogSoftmax",  "LogicalAnd",
        "LogicalNot", "LogicalOr",    "Maximum", "Minimum",    "Mod",         "Mul",
        "Neg",        "NotEqual",     "Pow",     "RealDiv",    "Reciprocal",  "Relu",
        "RightShift", "Round",        "Rsqrt",   "SelectV2",   "Sigmoid",     "Sign",
        "Sin",        "Sinh",         "Softmax", "Softplus",   "Softsign",    "Sqrt",
        "Square",     "Sub",          "Tan",     "Tanh",       "TruncateDiv", "TruncateMod"}) {
    register_tensorflow_rows({{type, type}});
  }
  register_mapping({.framework = Framework::TensorFlow,
                    .type = "LeakyRelu",
                    .convert = [](const SourceNode& node) {
                      return Attrs{{"negative_slope", node.real("alpha", 0.2F)}};
                    }});
  register_tensorflow_rows({
      {"Inv", "Reciprocal"},
      {"Rint", "Round"},
      {"AddN", [](const Node& n) { return chain("Add", n.operands); }},
      {"Cast", cast_or_truncate},
      {"Relu6",
       [](const Node& n) {
         return emit("Clip", {n.input(0)}, {{"min", 0.0}, {"max", 6.0}});
       }},
      {"Selu",
       [](const Node& n) {
         return emit("Elu", {n.input(0)},
                     {{"alpha", 1.6732632423543772}, {"scale", 1.0507009873554805}});
       }},
      {"SquaredDifference",
       [](const Node& n) { return emit("Square", {n.input(0) - n.input(1)}); }},
      {"FloorDiv", floor_divide},
      {"Select", select_rows},
      {"Sum", [](const Node& n) { return reduce_along_input(n, "ReduceSum"); }},
      {"Mean", [](const Node& n) { return reduce_along_input(n, "ReduceMean"); }},
      {"Prod", [](const Node& n) { return reduce_along_input(n, "ReduceProd"); }},
      {"Max", [](const Node& n) { return reduce_along_input(n, "ReduceMax"); }},
      {"Min", [](const Node& n) { return reduce_along_input(n, "ReduceMin"); }},
      {"Any", [](const Node& n) { return reduce_along_input(n, "ReduceMax"); }},
      {"All", [](const Node& n) { return reduce_along_input(n, "ReduceMin"); }},
      {"ArgMax", index_of_extreme},
      {"ArgMin", index_of_extreme},
      {"Cumsum",
       [](const Node& n) {
         return emit("Cumsum", {n.input(0)},
                     {{"axis", n.input(1).integer()},
                      {"exclusive", n.flag("exclusive")},
                      {"reverse", n.flag("reverse")}});
       }},
      {"MatMul",
       [](const Node& n) {
         return matmul(n.input(0), n.input(1), {n.flag("transpose_a"), n.flag("transpose_b")});
       }},
      {"BatchMatMul", batch_product},
      {"BatchMatMulV2", batch_product},
      {"BatchMatMulV3", batch_product},
      {"Einsum", [](const Node& n) { return einsum(n.text("equation"), n.operands); }},
  });
}

}  // namespace aicsim::host::importer
