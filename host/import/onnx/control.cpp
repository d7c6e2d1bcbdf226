// Control flow. A graph is static, so a branch is chosen and a loop is unrolled as it is imported.
#include <algorithm>

#include "host/import/onnx/mappings.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

Values branch(const Node& node) {
  return node.inline_graph(node.input(0).integer() != 0 ? "then_branch" : "else_branch", {});
}

// What a loop carries from each iteration to the next, and what it collects from them.
struct Iterations {
  Values carried;
  std::vector<Values> collected;

  void take(const Values& results) {
    if (results.size() < carried.size()) refuse("its body gives too few outputs");
    std::copy_n(results.begin(), carried.size(), carried.begin());
    collected.resize(results.size() - carried.size());
    for (size_t i = 0; i < collected.size(); ++i)
      collected[i].push_back(results[carried.size() + i]);
  }
};

Values loop(const Node& node) {
  const int64_t trips = node.optional_input(0) ? node.input(0).integer() : INT64_MAX;
  const bool is_conditional = static_cast<bool>(node.optional_input(1));
  Iterations state{{is_conditional ? node.input(1) : filled({DType::Bool, {}}, 1)}};
  for (size_t i = 2; i < node.operands.size(); ++i) state.carried.push_back(node.input(i));
  int64_t done = 0;
  for (; done < trips && (!is_conditional || state.carried[0].integer() != 0); ++done) {
    limits::kIterations.check(is_conditional ? done + 1 : trips);
    Values inputs = state.carried;
    inputs.insert(inputs.begin(), integer_constant({DType::Int64, {}}, {done}));
    state.take(node.inline_graph("body", inputs));
  }
  Values outputs(state.carried.begin() + 1, state.carried.end());
  if (done == 0 && node.outputs.size() > outputs.size())
    refuse("it never runs, so what it collects has no shape");
  for (const Values& parts : state.collected) outputs.push_back(stack(parts, 0));
  return outputs;
}

Values scan_one(const Node& node, const Values& operands) {
  const int64_t scanned = node.integer("num_scan_inputs");
  if (scanned < 1 || scanned > std::ssize(operands)) refuse("it cannot scan {} inputs", scanned);
  const auto entry = [&](const char* attr, size_t i) {
    const Ints list = node.integers(attr, {});
    return i < list.size() ? list[i] : 0;
  };
  Iterations state{{operands.begin(), operands.end() - scanned}};
  std::vector<Values> sequences;
  for (size_t i = 0; i < static_cast<size_t>(scanned); ++i) {
    sequences.push_back(unstack(operands[state.carried.size() + i], entry("scan_input_axes", i)));
    if (entry("scan_input_directions", i) + entry("directions", i) != 0)
      std::ranges::reverse(sequences.back());
    if (sequences.back().size() != sequences.front().size()) refuse("its inputs differ in length");
  }
  for (size_t step = 0; step < sequences.front().size(); ++step) {
    Values inputs = state.carried;
    for (const Values& sequence : sequences) inputs.push_back(sequence[step]);
    state.take(node.inline_graph("body", inputs));
  }
  for (size_t i = 0; i < state.collected.size(); ++i) {
    if (entry("scan_output_directions", i) != 0) std::ranges::reverse(state.collected[i]);
    state.carried.push_back(stack(state.collected[i], entry("scan_output_axes", i)));
  }
  return state.carried;
}

// In opset 8 every tensor has a batch axis first.
Values scan(const Node& node) {
  if (node.opset > 8) return scan_one(node, node.operands);
  if (node.optional_input(0)) refuse("sequence_lens is not supported");
  limits::kIterations.check(node.input(1).extent(0));
  Iterations batch;
  for (int64_t entry = 0; entry < node.input(1).extent(0); ++entry) {
    Values operands;
    for (size_t i = 1; i < node.operands.size(); ++i) {
      operands.push_back(squeeze(slice(node.input(i), 0, {entry, 1}), {0}));
    }
    batch.take(scan_one(node, operands));
  }
  Values outputs;
  for (const Values& parts : batch.collected) outputs.push_back(stack(parts, 0));
  return outputs;
}

}  // namespace

void register_onnx_control() {
  register_rows({
      {"If", "then_branch else_branch", branch},
      {"Loop", "body", loop},
      {"Scan",
       "body num_scan_inputs directions scan_input_axes scan_input_directions scan_output_axes "
       "scan_output_directions",
       scan},
  });
}

}  // namespace aicsim::host::importer
