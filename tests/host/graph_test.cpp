#include <gmock/gmock.h>

#include <random>

#include "host/graphs/layer.h"
#include "host/graphs/passes/cut.h"
#include "host/graphs/run_network.h"
#include "host/tensors/convert.h"
#include "kernels/ops/elementwise.h"

namespace aicsim::host::graphs {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

NetworkRun run_nodes(const std::string& nodes, const std::string& more = "") {
  return run_network(parse_job("{inputs: {x: {shape: [4, 32], dtype: float32}}, " + more +
                               "graph: {outputs: y, nodes: [" + nodes + "]}}"),
                     {.run = {.trace = false, .junk = true}});
}

// y = x, by an AI Core kernel that is 1% out and an AI CPU kernel that is right.
void register_faulty_copy() {
  kernels::Operator op = kernels::ops::unary_operator(
      {.name = "FaultyCopy",
       .dtypes = {DType::Float32},
       .compute = [](const kernels::dsl::Tensor& x) { return vmuls(x, 1.01); },
       .real = [](double x) { return x; }});
  op.ai_cpu = {.run = [](const kernels::OpCall&,
                         const kernels::WideTensors& in) { return std::vector{in.at("x")}; },
               .more_dtypes = {DType::Float64}};
  register_operator(op);
}

TEST(Networks, AMismatchNamesTheFirstWrongNodeAndNoOther) {
  register_faulty_copy();
  const NetworkRun run = run_nodes(
      "{op: Softmax, inputs: x, outputs: a}, {op: FaultyCopy, name: culprit, inputs: a, outputs: "
      "b},"
      "{op: Softmax, inputs: b, outputs: y}");
  EXPECT_FALSE(run.passed());
  EXPECT_EQ(run.first_wrong_node, 1);
  EXPECT_TRUE(run.checks.at(2).value().comparison.passed());
  ASSERT_EQ(run.findings.size(), 1);
  EXPECT_THAT(run.findings[0].message, HasSubstr("the first wrong node is 'culprit'"));
}

TEST(Networks, WhatTheCompilerDidIsCheckedAgainstTheModel) {
  const Job job = parse_job(
      "{graph: MatMul, inputs: {x1: {shape: [4, 32], dtype: float32}, "
      "x2: {shape: [32, 8], dtype: float32, constant: true}}}");
  CompiledNetwork compiled = compile_network(job, load_model(job));
  for (Slot& slot : compiled.schedule.slots) {
    if (slot.constant) slot.constant = make_data(std::vector<std::byte>(slot.bytes));
  }
  EXPECT_EQ(run_compiled(job, compiled).first_wrong_node, 0);
}

TEST(Networks, ATensorOverwrittenTooSoonFailsItsReader) {
  const Job job = parse_job(
      "{inputs: {x: {shape: [4, 32], dtype: float32}}, graph: {outputs: y, nodes: ["
      "{op: Softmax, inputs: x, outputs: a}, {op: LogSoftmax, inputs: x, outputs: b},"
      "{op: Add, inputs: [a, b], outputs: y}]}}");
  CompiledNetwork compiled = compile_network(job, load_model(job));
  compiled.schedule.buffers.at(2).slot = compiled.schedule.buffers.at(1).slot;
  EXPECT_EQ(run_compiled(job, compiled).first_wrong_node, 2);
}

TEST(Networks, TheAiCpuIsMarkedAndCostsWhatTheChipSays) {
  register_faulty_copy();
  const std::string chip =
      "chip: {extends: ascend910b1, mhz: 1000, "
      "ai_cpu: {task_us: 2, operations_per_us: 100, gb_per_s: 1}}, ";
  const NetworkRun run = run_nodes("{op: FaultyCopy, engine: ai_cpu, inputs: x, outputs: y}", chip);
  EXPECT_TRUE(run.passed());
  EXPECT_EQ(run.tasks.at(1).kind, TaskKind::AiCpu);
  EXPECT_EQ(run.tasks.at(1).cycles(), 2000 + 256 * 10 + 1024);

  const host::Run alone =
      run_job(parse_job("{" + chip + "op: FaultyCopy, inputs: {x: {shape: [8], dtype: float64}}}"));
  EXPECT_TRUE(alone.passed());
  EXPECT_EQ(alone.plan.why_ai_cpu, "its AI Core kernel does not take float64");
  EXPECT_EQ(alone.totals.cycles, 2000 + 16 * 10 + 128);
}

TEST(Networks, AShapeMayDependOnValues) {
  const auto positives = [](const kernels::WideTensors& inputs) {
    kernels::WideTensor y = inputs.at("x");
    std::erase_if(y.reals, [](double x) { return x <= 0; });
    return y;
  };
  const auto compute = [=](const kernels::OpCall&, const kernels::WideTensors& inputs) {
    return std::vector{positives(inputs)};
  };
  kernels::register_operator(
      {.name = "Positives",
       .inputs = {{.name = "x", .dtypes = {DType::Float32}, .decides_shape = true}},
       .outputs = {{"y"}},
       .infer =
           [=](const kernels::OpCall& call) {
             return std::vector<TensorDesc>{
                 {DType::Float32, {std::ssize(positives(call.values).reals)}}};
           },
       .reference = compute,
       .ai_cpu = kernels::CpuKernel{compute}});
  const NetworkRun run = run_nodes(
      "{op: Neg, inputs: x, outputs: a}, {op: Positives, inputs: a, outputs: b},"
      "{op: Sqrt, inputs: b, outputs: y}");
  const Value& x = run.compiled.model.value(0);
  const auto negatives =
      std::ranges::count_if(widen({x.desc, *x.data}).reals, [](double v) { return v < 0; });
  EXPECT_TRUE(run.passed());
  EXPECT_THAT(run.outputs.at(0).tensor.desc.shape, ElementsAre(negatives));
}

TEST(Layers, OneInCppTakesParametersAndIsHeldToItsShapeFunction) {
  register_layer({.name = "Repeat",
                  .inputs = {"x"},
                  .outputs = {"y"},
                  .parameters = R"({"times": null})",
                  .build =
                      [](LayerBuilder& layer) {
                        const Operands copies(layer.parameters().at("times").as_integer(),
                                              layer.input("x"));
                        return layer.add("Concat", copies, "{concat_dim: 0}");
                      },
                  .infer =
                      [](const LayerBuilder&) {
                        return std::vector<TensorDesc>{{DType::Float32, {12, 32}}};
                      }});
  EXPECT_TRUE(run_nodes("{op: repeat, params: {times: 3}, inputs: x, outputs: y}").passed());
  EXPECT_THROW(run_nodes("{op: Repeat, params: {times: 2}, inputs: x, outputs: y}"), InputError);
  EXPECT_THROW(run_nodes("{op: Repeat, inputs: x, outputs: y}"), InputError);
  EXPECT_THROW(register_layer({.name = "Relu"}), InputError);
}

Graph random_graph(std::mt19937& random, size_t nodes) {
  Graph graph;
  graph.add_input("x", {DType::Float32, {8}});
  while (graph.nodes().size() < nodes) {
    const size_t count = graph.values().size();
    graph.add({.op = "Add", .inputs = {{"x1", random() % count}, {"x2", random() % count}}});
  }
  graph.add_output("y", nodes);
  graph.add_output("z", random() % nodes);
  return graph;
}

TEST(Cut, NoChoiceNeedsFewerConversions) {
  constexpr size_t kNodes = 8;
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const Graph graph = random_graph(random, kNodes);
    std::vector<Change> changes;
    uint32_t always = 0;
    uint32_t never = 0;
    for (size_t i = 0; i < kNodes; ++i) {
      const auto need = static_cast<Change::Need>((random() % 4 + 1) / 2);
      changes.push_back({need, {"x1", "x2"}, {i + 1}});
      always |= need == Change::Need::Always ? 1U << i : 0;
      never |= need == Change::Need::Never ? 1U << i : 0;
    }
    const auto conversions = [&](uint32_t changed) {
      std::vector<int> forms(kNodes + 1);  // a bit for each form of each value
      forms[0] = forms[graph.outputs()[0].value] = forms[graph.outputs()[1].value] = 1;
      for (size_t i = 0; i < kNodes; ++i) {
        const Node& node = graph.nodes()[i];
        for (const ValueId id : {node.inputs.at("x1"), node.inputs.at("x2"), node.outputs[0]}) {
          forms[id] |= 1 << (changed >> i & 1);
        }
      }
      return std::ranges::count(forms, 3);
    };
    const auto is_allowed = [&](uint32_t changed) {
      return (changed & (always | never)) == always;
    };
    const std::vector<bool> chosen = cheapest_changes(graph, changes, [](ValueId) { return 1; });
    uint32_t ours = 0;
    for (size_t i = 0; i < kNodes; ++i) ours |= chosen[i] ? 1U << i : 0;
    ASSERT_TRUE(is_allowed(ours));
    for (uint32_t other = 0; other < 1U << kNodes; ++other) {
      ASSERT_TRUE(!is_allowed(other) || conversions(ours) <= conversions(other));
    }
  }
}

// For each step, a bit for each step that its stream or its events put before it.
std::vector<uint64_t> steps_before(const Schedule& schedule) {
  std::vector<uint64_t> before;
  for (const Step& step : schedule.steps) {
    uint64_t bits = 0;
    for (size_t other = 0; other < before.size(); ++other) {
      if (schedule.steps[other].stream == step.stream ||
          std::ranges::count(step.awaited, other) > 0) {
        bits |= before[other] | uint64_t{1} << other;
      }
    }
    before.push_back(bits);
  }
  return before;
}

TEST(Schedule, OrdersEveryReadAfterItsWriteAndBeforeItsMemoryIsReused) {
  std::mt19937 random(2);
  for (int streams = 1; streams <= 12; ++streams) {
    const Schedule schedule = make_schedule(random_graph(random, 40),
                                            std::vector(40, NodeNeeds{true, {{"w", 64}}}), streams);
    const std::vector<uint64_t> before = steps_before(schedule);
    std::map<size_t, const Buffer*> tenants;
    for (const Buffer& buffer : schedule.buffers) {
      const size_t writer = buffer.steps.front();
      for (const size_t step : buffer.steps)
        EXPECT_TRUE(step == writer || (before[step] >> writer & 1) != 0);
      if (const Buffer* earlier = std::exchange(tenants[buffer.slot], &buffer)) {
        for (const size_t step : earlier->steps) EXPECT_NE(before[writer] >> step & 1, 0);
      }
      EXPECT_LE(buffer.bytes, schedule.slots[buffer.slot].bytes);
    }
    EXPECT_LT(schedule.working_bytes(), schedule.bytes_without_reuse());
  }
}

}  // namespace
}  // namespace aicsim::host::graphs
