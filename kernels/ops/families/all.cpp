#include <fmt/format.h>

#include <algorithm>

#include "kernels/ops/families/families.h"

namespace aicsim::kernels::ops {
namespace {

struct IdleAttribute {
  std::vector<std::string_view> operators;
  std::string name;
  AttrValue value;
  std::string_view shown;  // empty if every value of its type changes nothing
};

}  // namespace

Operator& operator_called(std::vector<Operator>& all, std::string_view name) {
  return all.at(static_cast<size_t>(std::ranges::find(all, name, &Operator::name) - all.begin()));
}

void attach_idle_attributes(std::vector<Operator>& all) {
  const std::vector<IdleAttribute> rows{
      {{"Conv2D", "MatMul", "BatchMatMul"}, "offset_x", int64_t{0}, "0"},
      {{"FlashAttentionScore"}, "keep_prob", 1.0, "1"},
      {{"Softmax"}, "half_to_float", false, "false"},
      {{"BatchNorm"}, "exponential_avg_factor", 1.0, "1"},
      {{"Gather"}, "validate_indices", true},
      {{"ScatterNdUpdate", "ScatterNdAdd", "ScatterNdSub", "ScatterNdMul", "ScatterNdMax",
        "ScatterNdMin"},
       "use_locking",
       false}};
  for (const IdleAttribute& row : rows) {
    for (const std::string_view name : row.operators) {
      Operator& op = operator_called(all, name);
      op.attrs.push_back({.name = row.name,
                          .type = static_cast<AttrType>(row.value.index()),
                          .description = row.shown.empty()
                                             ? "Changes nothing"
                                             : fmt::format("Only {} is supported", row.shown),
                          .optional = true});
      if (row.shown.empty()) continue;
      op.infer = [row, infer = op.infer](const OpCall& call) {
        // Nothing is averaged in inference.
        const bool is_unused =
            call.attrs.contains("is_training") && !call.attr<bool>("is_training");
        if (call.attrs.contains(row.name) && call.attrs.at(row.name) != row.value && !is_unused) {
          throw KeyError("attrs." + row.name,
                         fmt::format("{} can only be {}", row.name, row.shown));
        }
        return infer(call);
      };
    }
  }
}

void add_families(std::vector<Operator>& all) {
  add_elementary_functions(all);
  add_activations(all);
  add_logic_and_division(all);
  add_copies_and_folds(all);
  add_scatters(all);
  add_searches(all);
  add_detection(all);
  attach_cpu_elementwise(all);
  attach_cpu_reductions(all);
  attach_idle_attributes(all);
}

}  // namespace aicsim::kernels::ops
