// Generated kernels against the best kernel that only copies the same bytes, in simulated cycles.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>

#include "isa/assembly.h"
#include "kernels/ops/operator.h"
#include "sim/device.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

// Blocks take tiles in turn. Each reads IN bytes into a slot of the buffer, and writes OUT from it.
constexpr std::string_view kCopyKernel = R"(
    get_arg r0, 0
    get_arg r1, 1
    get_block_idx r2
    get_block_num r3
  tile:
    mul r7, r5, SLOT
    mul r8, r2, IN
    add r8, r8, r0
    mul r9, r2, OUT
    add r9, r9, r1
    blt r4, BUFFERS, free
    wait_flag MTE3, MTE2, r5
  free:
    copy_gm_to_ubuf r7, r8, len_burst=IN / 32
    set_flag MTE2, MTE3, r5
    wait_flag MTE2, MTE3, r5
    copy_ubuf_to_gm r9, r7, len_burst=OUT / 32
    mul r10, r3, BUFFERS
    add r10, r10, r2
    bge r10, TILES, last
    set_flag MTE3, MTE2, r5
  last:
    add r4, r4, 1
    add r5, r5, 1
    blt r5, BUFFERS, next
    mov r5, 0
  next:
    add r2, r2, r3
    blt r2, TILES, tile
    end
)";

Cycle time_copy(int64_t read, int64_t written, int64_t tiles, uint32_t cores, int64_t buffers) {
  const isa::Defines defines{{"TILES", tiles},
                             {"IN", read / tiles},
                             {"OUT", written / tiles},
                             {"SLOT", std::max(read, written) / tiles},
                             {"BUFFERS", buffers}};
  const isa::Program program = isa::assemble(kCopyKernel, "copy.s", defines).at(0);
  const auto kernel = isa::interpret(program);
  sim::Device device(default_chip());
  const sim::LaunchResult result =
      device.run({.kernel = kernel.get(),
                  .blocks = cores,
                  .arguments = {device.allocate(static_cast<uint64_t>(read), "x"),
                                device.allocate(static_cast<uint64_t>(written), "y")},
                  .timing_only = true});
  EXPECT_TRUE(result.completed && result.findings.empty());
  return result.cycles;
}

// Of a kernel that reads and writes that many bytes for each element.
Cycle best_copy(int64_t elements, int64_t in, int64_t out) {
  static std::map<Shape, Cycle> known;
  Cycle& best = known.try_emplace({elements, in, out}, UINT64_MAX).first->second;
  if (best != UINT64_MAX) return best;
  for (const uint32_t cores : {24, 32, 48}) {
    for (const int64_t tile : {2048, 4096, 8192, 16384}) {
      for (const int64_t buffers : {2, 4}) {
        if (tile * std::max(in, out) * buffers > default_chip().vector_cores().bytes_of(Space::UB))
          continue;
        best = std::min(best,
                        time_copy(elements * in, elements * out, elements / tile, cores, buffers));
      }
    }
  }
  return best;
}

double times_a_copy(const std::string& label, Cycle cycles, Cycle copy) {
  const double ratio = static_cast<double>(cycles) / static_cast<double>(copy);
  std::cout << label << ": " << ratio << " times the best copy's " << copy << " cycles\n";
  return ratio;
}

TEST(GeneratedCode, InferenceBatchNormIsCloseToACopy) {
  const std::map<Format, Shape> layouts{{Format::NCHW, {32, 64, 56, 56}},
                                        {Format::NHWC, {32, 56, 56, 64}},
                                        {Format::NC1HWC0, {32, 4, 56, 56, 16}}};
  for (const DType dtype : {DType::Float32, DType::Float16}) {
    for (const auto& [format, shape] : layouts) {
      Checker checker("BatchNorm");
      checker.set_dtype(dtype).set_format("x", format).set_attr("is_training", false);
      const Cycle cycles = checker.cycles(
          {{"x", shape}, {"scale", {64}}, {"offset", {64}}, {"mean", {64}}, {"variance", {64}}});
      const Cycle copy = best_copy(element_count(shape), bytes_of(dtype), bytes_of(dtype));
      EXPECT_LE(times_a_copy(std::string(name_of(dtype)) + " " + std::string(name_of(format)),
                             cycles, copy),
                1.25);
    }
  }
}

// With every input that the operator needs at that size.
double elementwise_times_a_copy(const std::string& name, DType dtype, int64_t elements) {
  const Operator& op = *find_operator(name);
  Checker checker(name);
  checker.set_dtype(dtype);
  int64_t in = 0;
  int64_t out = op.outputs[0].description.starts_with("bool") ? 1 : bytes_of(dtype);
  Checker::Tensors inputs;
  for (const InputSpec& input : op.inputs) {
    if (input.optional) continue;
    inputs.push_back({input.name, {elements}});
    in += input.name == "condition" ? 1 : bytes_of(dtype);
  }
  if (name == "Cast") {
    const DType other = dtype == DType::Float32 ? DType::Float16 : DType::Float32;
    checker.set_attr("dst_type", other);
    out = bytes_of(other);
  }
  return times_a_copy(name + " " + std::string(name_of(dtype)), checker.cycles(inputs),
                      best_copy(elements, in, out));
}

// The outputs fit L2, so a copy pays HBM only for its reads. That leaves the least time to compute.
TEST(GeneratedCode, FullSizeElementwiseOperatorsAreCloseToACopy) {
  constexpr int64_t kElements = int64_t{1} << 24;
  for (const char* op :
       {"Add",      "Sub",  "Mul",       "RealDiv", "Maximum",      "Minimum",   "Neg",  "Abs",
        "Exp",      "Log",  "Sqrt",      "Rsqrt",   "Relu",         "LeakyRelu", "Clip", "Equal",
        "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual", "Select",    "Cast"}) {
    for (const DType dtype : {DType::Float32, DType::Float16}) {
      EXPECT_LE(elementwise_times_a_copy(op, dtype, kElements), 1.2);
    }
  }
  // With half the bytes, these are bound by the vector unit.
  for (const char* op : {"Sigmoid", "Swish"}) {
    EXPECT_LE(elementwise_times_a_copy(op, DType::Float32, kElements), 1.2);
  }
}

}  // namespace
}  // namespace aicsim::kernels::testing
