// Operators that look elements up, put them in place, or search for them.
#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

Value scatter_nd(const Node& node) {
  const std::map<std::string, std::string> operators{{"none", "ScatterNdUpdate"},
                                                     {"add", "ScatterNdAdd"},
                                                     {"mul", "ScatterNdMul"},
                                                     {"max", "ScatterNdMax"},
                                                     {"min", "ScatterNdMin"}};
  const auto found = operators.find(node.text("reduction", "none"));
  if (found == operators.end()) refuse("there is no reduction '{}'", node.text("reduction"));
  return emit(found->second, node.operands);
}

Value one_hot_values(const Node& node) {
  const int64_t depth = node.input(1).integer();
  const Value given = cast(node.input(0), DType::Int32);
  const Value indices =
      where(emit("Less", {given, like(given, 0)}), given + static_cast<double>(depth), given);
  const Values off_and_on = unstack(reshape(node.input(2), {2}), 0);
  return where(one_hot(indices, depth, node.integer("axis", -1)), off_and_on[1], off_and_on[0]);
}

Value triangle(const Node& node) {
  const Value& x = node.input(0);
  if (x.elements() == 0) return x;
  const Value rows = unsqueeze(index_constant(sequence(0, x.extent(-2))), {1});
  const Value diagonals = index_constant(sequence(0, x.extent(-1))) - rows;
  const Value k =
      node.optional_input(1) ? cast(reshape(node.input(1), {}), DType::Int32) : like(rows, 0);
  return where(emit(node.flag("upper", true) ? "GreaterEqual" : "LessEqual", {diagonals, k}), x,
               like(x, 0));
}

Value compress(const Node& node) {
  const Value kept = reshape(emit("NonZero", {node.input(1)}), {-1});
  if (node.has("axis")) return gather(node.input(0), kept, node.integer("axis"));
  return gather(reshape(node.input(0), {-1}), kept, 0);
}

Value reverse_sequences(const Node& node) {
  const Value x = move_axis(node.input(0), node.integer("batch_axis", 1), 0);
  const Value times = index_constant(sequence(0, x.extent(1)));
  const Value lengths = unsqueeze(cast(node.input(1), DType::Int32), {1});
  const Value source = where(emit("Less", {times, lengths}), lengths + -1.0 - times, times);
  return move_axis(gather(x, source, 1, 1), 0, node.integer("batch_axis", 1));
}

Values top_k(const Node& node) {
  const int64_t k = node.has("k") ? node.integer("k") : node.input(1).integer();
  return add_node("TopK", {node.input(0)},
                  {{"k", k},
                   {"dim", node.integer("axis", -1)},
                   {"largest", node.flag("largest", true)},
                   {"indices_dtype", DType::Int64}});
}

Values unique(const Node& node) {
  const bool has_axis = node.has("axis");
  const Values found =
      add_node("UniqueWithCounts", {has_axis ? node.input(0) : reshape(node.input(0), {-1})},
               {{"axis", node.integer("axis", 0)},
                {"sorted", node.flag("sorted", true)},
                {"out_idx", DType::Int64}});
  return {found[0], found[3], found[1], found[2]};
}

Value cumulative_sum(const Node& node) {
  return emit("Cumsum", {node.input(0)},
              {{"axis", node.input(1).integer()},
               {"exclusive", node.flag("exclusive")},
               {"reverse", node.flag("reverse")}});
}

Value suppress_boxes(const Node& node) {
  const auto is_given = [&](size_t i) {
    return node.optional_input(i) && node.input(i).elements() > 0;
  };
  Attrs attrs{{"center_point_box", node.flag("center_point_box")},
              {"max_output_size", is_given(2) ? node.input(2).integer() : 0},
              {"iou_threshold", is_given(3) ? node.input(3).real() : 0}};
  if (is_given(4)) attrs["score_threshold"] = node.input(4).real();
  return emit("NonMaxSuppression", {node.input(0), node.input(1)}, attrs);
}

}  // namespace

void register_onnx_indexing() {
  register_rows({
      {"Gather", "axis",
       [](const Node& n) { return gather(n.input(0), n.input(1), n.integer("axis", 0)); }},
      {"GatherElements", "axis",
       [](const Node& n) { return take_along(n.input(0), n.input(1), n.integer("axis", 0)); }},
      {"GatherND", "batch_dims", "GatherNd", Engine::AiCpu},
      {"Scatter", "axis", "ScatterElements", Engine::AiCpu},
      {"ScatterElements", "axis reduction", "ScatterElements", Engine::AiCpu},
      {"ScatterND", "reduction", scatter_nd},
      {"OneHot", "axis", one_hot_values},
      {"Trilu", "upper", triangle},
      {"Compress", "axis", compress},
      {"ReverseSequence", "batch_axis time_axis", reverse_sequences},
      {"NonZero", "", "NonZero", Engine::AiCpu},
      {"TopK", "axis k largest sorted", top_k},
      {"Unique", "axis sorted", unique},
      {"CumSum", "exclusive reverse", cumulative_sum},
      {"NonMaxSuppression", "center_point_box", suppress_boxes},
  });
}

}  // namespace aicsim::host::importer
