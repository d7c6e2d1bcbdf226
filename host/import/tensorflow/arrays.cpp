// Constants, shapes, and operators that move elements.
#include <algorithm>

#include "host/import/tensorflow/mappings.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

Value first_input(const Node& node) { return node.input(0); }

Value squeeze_dims(const Node& node) {
  const Ints axes = node.integers("squeeze_dims", {});
  Shape shape = node.input(0).shape();
  std::erase(shape, 1);
  return axes.empty() ? reshape(node.input(0), shape) : squeeze(node.input(0), axes);
}

Value concat_v2(const Node& node) {
  const int64_t axis = node.input(node.operands.size() - 1).integer();
  return concat({node.operands.begin(), node.operands.end() - 1}, axis);
}

Value concat_v1(const Node& node) {
  const int64_t axis = node.input(0).integer();
  return concat({node.operands.begin() + 1, node.operands.end()}, axis);
}

Values split_evenly(const Node& node) {
  const int64_t axis = node.input(0).integer();
  const int64_t parts = node.integer("num_split");
  const int64_t extent = node.input(1).extent(axis);
  if (parts < 1 || parts > extent) refuse("an axis of {} has no {} parts", extent, parts);
  limits::kGraphEnds.check(parts);
  return split(node.input(1), axis, Ints(parts, extent / parts));
}

Values split_by_sizes(const Node& node) {
  const int64_t axis = node.input(2).integer();
  Ints sizes = node.input(1).integers();
  int64_t rest = node.input(0).extent(axis);
  for (const int64_t size : sizes) rest -= std::clamp<int64_t>(size, 0, rest);
  std::ranges::replace(sizes, int64_t{-1}, rest);
  return split(node.input(0), axis, sizes);
}

Value slice_box(const Node& node) {
  const Ints begin = node.input(1).integers();
  const Ints size = node.input(2).integers();
  std::vector<Run> runs = whole_runs(node.input(0));
  if (begin.size() != runs.size() || size.size() != runs.size())
    refuse("it needs a start and a size for each axis");
  for (size_t i = 0; i < runs.size(); ++i)
    runs[i] = {begin[i], size[i] == -1 ? runs[i].count - bounded(begin[i]) : size[i]};
  return slice(node.input(0), runs);
}

// Python's indexing: each entry is a range, an index, a new axis or the ellipsis.
Value strided_slice(const Node& node) {
  const Value& x = node.input(0);
  const Ints begin = node.input(1).integers();
  const Ints end = node.input(2).integers();
  const Ints steps = node.input(3).integers();
  if (end.size() != begin.size() || steps.size() != begin.size() || begin.size() > 32) {
    refuse("begin, end and strides must be equally long");
  }
  std::vector<Run> runs = whole_runs(x);
  Shape shape;
  int64_t axis = 0;
  const auto marks = [&](const char* mask, size_t i) {
    return (node.integer(mask, 0) >> i & 1) != 0;
  };
  for (size_t i = 0; i < begin.size(); ++i) {
    if (marks("ellipsis_mask", i)) {
      int64_t stop = x.rank();
      for (size_t later = i + 1; later < begin.size(); ++later)
        stop -= marks("new_axis_mask", later) ? 0 : 1;
      while (axis < stop) shape.push_back(x.extent(axis++));
    } else if (marks("new_axis_mask", i)) {
      shape.push_back(1);
    } else if (marks("shrink_axis_mask", i)) {
      runs[x.axis(axis++)] = {begin[i], 1};
    } else {
      const int64_t far = steps[i] > 0 ? INT64_MAX : -INT64_MAX;
      const Run run = python_run(x.extent(axis), marks("begin_mask", i) ? -far : begin[i],
                                 marks("end_mask", i) ? far : end[i], steps[i]);
      runs[axis++] = run;
      shape.push_back(run.count);
    }
  }
  return reshape(slice(x, runs), joined(shape, part_of(x.shape(), axis)));
}

Value reverse_axes(const Node& node) {
  std::vector<Run> runs = whole_runs(node.input(0));
  for (const int64_t axis : normal_axes(node.input(1).integers(), node.input(0).rank())) {
    runs[axis] = {runs[axis].count - 1, runs[axis].count, -1};
  }
  return slice(node.input(0), runs);
}

// From [[before, after], ...], after `leading` axes that have none.
std::pair<Ints, Ints> pairs_of(const Value& paddings, size_t leading = 0, int64_t sign = 1) {
  std::pair<Ints, Ints> sides{Ints(leading), Ints(leading)};
  for (const int64_t width : paddings.integers()) {
    (sides.first.size() == sides.second.size() ? sides.first : sides.second)
        .push_back(times(sign, width));
  }
  return sides;
}

Value pad_pairs(const Node& node) {
  const auto [before, after] = pairs_of(node.input(1));
  if (node.type != "MirrorPad")
    return pad_with(node.input(0), before, after, node.optional_input(2));
  return pad_from_itself(node.input(0), before, after,
                         node.text("mode") == "REFLECT" ? "reflect" : "symmetric");
}

// These two surround a convolution that TensorFlow dilates.
Value regroup_batch(const Node& node) {
  const Value& x = node.input(0);
  const Ints block = node.input(1).integers();
  if (x.rank() != 4 || block.size() != 2 || std::ranges::min(block) < 1 ||
      std::ranges::max(block) > INT16_MAX) {
    refuse("only blocks of the two spatial axes of NHWC are supported");
  }
  const bool is_to_batch = node.type == "SpaceToBatchND";
  auto [before, after] = pairs_of(node.input(2), 1, is_to_batch ? 1 : -1);
  before.push_back(0);
  after.push_back(0);
  const int64_t channels = x.extent(3);
  if (is_to_batch) {
    const Value y = pad(x, before, after);
    const Shape small{y.extent(1) / block[0], y.extent(2) / block[1]};
    const Value apart = reshape(y, {x.extent(0), small[0], block[0], small[1], block[1], channels});
    return reshape(transpose(apart, {2, 4, 0, 1, 3, 5}), {-1, small[0], small[1], channels});
  }
  const Value apart = reshape(x, {block[0], block[1], -1, x.extent(1), x.extent(2), channels});
  const Shape whole{-1, x.extent(1) * block[0], x.extent(2) * block[1], channels};
  return pad(reshape(transpose(apart, {2, 3, 0, 4, 1, 5}), whole), before, after);
}

Value regroup_depth(const Node& node) {
  const Value& x = node.input(0);
  const int64_t b = node.integer("block_size");
  if (x.rank() != 4 || b < 1 || b > INT16_MAX || node.text("data_format", "NHWC") != "NHWC") {
    refuse("only blocks of NHWC are supported");
  }
  const auto [n, h, w] = std::tuple(x.extent(0), x.extent(1), x.extent(2));
  const bool is_to_space = node.type == "DepthToSpace";
  const Value apart = reshape(
      x, is_to_space ? Shape{n * h, w, b, -1} : Shape{n * (h / b), b, w / b, b * x.extent(3)});
  return reshape(move_axis(apart, 2, 1),
                 is_to_space ? Shape{n, h * b, w * b, -1} : Shape{n, h / b, w / b, -1});
}

Value gather_v2(const Node& node) {
  const int64_t axis = node.optional_input(2) ? node.input(2).integer() : 0;
  return gather(node.input(0), node.input(1), axis, node.integer("batch_dims", 0));
}

Value scatter_into_zeros(const Node& node) {
  const Value zeros = filled({node.input(1).dtype(), node.input(2).integers()}, 0);
  return emit("ScatterNdAdd", {zeros, node.input(0), node.input(1)});
}

Values unique_elements(const Node& node) {
  Values found =
      add_node(node.type, {node.input(0)}, {{"out_idx", node.dtype("out_idx", DType::Int32)}});
  found.resize(node.type == "Unique" ? 2 : 3);
  return found;
}

Value suppress_one_list(const Node& node) {
  Attrs attrs{{"max_output_size", node.input(2).integer()},
              {"iou_threshold", node.input(3).real()}};
  if (node.optional_input(4)) attrs["score_threshold"] = node.input(4).real();
  const Value rows = emit("NonMaxSuppression",
                          {unsqueeze(node.input(0), {0}), unsqueeze(node.input(1), {0, 1})}, attrs);
  return cast(squeeze(slice(rows, 1, {2, 1}), {1}), DType::Int32);
}

}  // namespace

void register_tensorflow_arrays() {
  for (const char* type : {"Identity", "StopGradient", "Snapshot", "PreventGradient",
                           "CheckNumerics", "EnsureShape", "PlaceholderWithDefault"}) {
    register_tensorflow_rows({{type, first_input}});
  }
  for (const char* type : {"Variable", "VariableV2", "VarHandleOp"}) {
    register_tensorflow_rows(
        {{type, [](const Node&) -> Value {
            refuse("the graph is not frozen; turn its variables into constants first");
          }}});
  }
  for (const std::string kind : {"Update", "Add", "Sub", "Max", "Min"}) {
    const std::string op = "ScatterNd" + kind;
    register_tensorflow_rows({{op.c_str(), op.c_str(), Engine::AiCpu},
                              {("TensorScatter" + kind).c_str(), op.c_str(), Engine::AiCpu}});
  }
  register_tensorflow_rows({
      {"Const", [](const Node& n) { return constant(n.tensor("value")); }},
      {"IdentityN", [](const Node& n) { return n.operands; }},
      {"Shape",
       [](const Node& n) {
         return index_constant(n.input(0).shape(), n.dtype("out_type", DType::Int32));
       }},
      {"Size",
       [](const Node& n) {
         return integer_constant({n.dtype("out_type", DType::Int32), {}}, {n.input(0).elements()});
       }},
      {"Rank",
       [](const Node& n) {
         return integer_constant({DType::Int32, {}}, {n.input(0).rank()});
       }},
      {"Range", [](const Node& n) { return range(n.input(0), n.input(1), n.input(2)); }},
      {"Fill", [](const Node& n) { return broadcast_to(n.input(1), n.input(0).integers()); }},
      {"ZerosLike", [](const Node& n) { return filled(n.input(0).desc(), 0); }},
      {"OnesLike", [](const Node& n) { return filled(n.input(0).desc(), 1); }},
      {"Reshape", [](const Node& n) { return reshape(n.input(0), n.input(1).integers()); }},
      {"ExpandDims", [](const Node& n) { return unsqueeze(n.input(0), n.input(1).integers()); }},
      {"Squeeze", squeeze_dims},
      {"Transpose", [](const Node& n) { return transpose(n.input(0), n.input(1).integers()); }},
      {"BroadcastTo",
       [](const Node& n) { return broadcast_to(n.input(0), n.input(1).integers()); }},
      {"Tile", [](const Node& n) { return tile(n.input(0), n.input(1).integers()); }},
      {"Concat", concat_v1},
      {"ConcatV2", concat_v2},
      {"Pack", [](const Node& n) { return stack(n.operands, n.integer("axis", 0)); }},
      {"Unpack", [](const Node& n) { return unstack(n.input(0), n.integer("axis", 0)); }},
      {"Split", split_evenly},
      {"SplitV", split_by_sizes},
      {"Slice", slice_box},
      {"StridedSlice", strided_slice},
      {"ReverseV2", reverse_axes},
      {"Pad", pad_pairs},
      {"PadV2", pad_pairs},
      {"MirrorPad", pad_pairs},
      {"SpaceToBatchND", regroup_batch},
      {"BatchToSpaceND", regroup_batch},
      {"SpaceToDepth", regroup_depth},
      {"DepthToSpace", regroup_depth},
      {"Gather", gather_v2},
      {"GatherV2", gather_v2},
      {"GatherNd", "GatherNd", Engine::AiCpu},
      {"ScatterNd", scatter_into_zeros},
      {"OneHot",
       [](const Node& n) {
         return where(
             one_hot(cast(n.input(0), DType::Int32), n.input(1).integer(), n.integer("axis", -1)),
             n.input(2), n.input(3));
       }},
      {"Where",
       [](const Node& n) {
         return transpose(emit("NonZero", {n.input(0)}), {1, 0});
       }},
      {"Unique", unique_elements},
      {"UniqueWithCounts", unique_elements},
      {"TopKV2",
       [](const Node& n) {
         return add_node(
             "TopK", {n.input(0)},
             {{"k", n.input(1).integer()}, {"indices_dtype", n.dtype("index_type", DType::Int32)}});
       }},
      {"NonMaxSuppressionV2", suppress_one_list},
      {"NonMaxSuppressionV3", suppress_one_list},
  });
}

}  // namespace aicsim::host::importer
