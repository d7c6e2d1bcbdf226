// Generated kernels against the best kernel that only copies the same bytes, in simulated cycles.
#include <gtest/gtest.h>

#include <algorithm>

#include "isa/assembly.h"
#include "kernels/ops/operator.h"
#include "sim/device.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

// Blocks take tiles in turn. The last tile is cut short.
constexpr std::string_view kCopyKernel = R"(
    get_arg r0, 0
    get_arg r1, 1
    get_block_idx r2
    get_block_num r3
    mul r2, r2, TILE
    mul r3, r3, TILE
    bge r2, BYTES, done
  tile:
    sub r6, BYTES, r2
    min r6, r6, TILE
    shr r6, r6, 5
    mul r7, r5, TILE
    add r8, r0, r2
    add r9, r1, r2
    blt r4, BUFFERS, free
    wait_flag MTE3, MTE2, r5
  free:
    copy_gm_to_ubuf r7, r8, len_burst=r6
    set_flag MTE2, MTE3, r5
    wait_flag MTE2, MTE3, r5
    copy_ubuf_to_gm r9, r7, len_burst=r6
    mul r10, r3, BUFFERS
    add r10, r10, r2
    bge r10, BYTES, last
    set_flag MTE3, MTE2, r5
  last:
    add r4, r4, 1
    add r5, r5, 1
    blt r5, BUFFERS, next
    mov r5, 0
  next:
    add r2, r2, r3
    blt r2, BYTES, tile
  done:
    end
)";

Cycle time_cold(const CompiledLaunch& planned, const std::map<std::string, int64_t>& bytes) {
  sim::Device device(default_chip());
  const auto kernel = isa::interpret(planned.program);
  sim::Launch launch{.kernel = kernel.get(), .blocks = planned.blocks, .timing_only = true};
  for (const std::string& name : planned.arguments) {
    launch.arguments.push_back(device.allocate(static_cast<uint64_t>(bytes.at(name)), name));
  }
  const sim::LaunchResult result = device.run(launch);
  EXPECT_TRUE(result.completed && result.findings.empty());
  return result.cycles;
}

Cycle best_copy(int64_t bytes) {
  Cycle best = UINT64_MAX;
  for (const uint32_t cores : {16, 24, 32, 48}) {
    for (const int64_t tile : {8192, 16384, 32768, 49152}) {
      for (const int64_t buffers : {2, 4}) {
        const isa::Defines defines{{"BYTES", bytes}, {"TILE", tile}, {"BUFFERS", buffers}};
        best = std::min(
            best,
            time_cold({isa::assemble(kCopyKernel, "copy.s", defines).at(0), cores, {"x", "y"}},
                      {{"x", bytes}, {"y", bytes}}));
      }
    }
  }
  return best;
}

Cycle time_operator(const std::string& name, OpCall call) {
  const Operator& op = *find_operator(name);
  const std::vector<TensorDesc> outputs = prepare_call(op, call);
  const Compiled compiled =
      compile_call(choose_algorithm(op, call, default_chip(), "auto"), call, default_chip(), {});
  std::map<std::string, int64_t> bytes;
  for (const auto& [input, desc] : call.inputs) bytes[input] = desc.bytes();
  for (size_t i = 0; i < outputs.size(); ++i) bytes[op.outputs[i].name] = outputs[i].bytes();
  EXPECT_EQ(compiled.launches.size(), 1);
  return time_cold(compiled.launches.front(), bytes);
}

TEST(GeneratedCode, InferenceBatchNormIsCloseToACopy) {
  const std::map<Format, Shape> layouts{{Format::NCHW, {32, 64, 56, 56}},
                                        {Format::NHWC, {32, 56, 56, 64}},
                                        {Format::NC1HWC0, {32, 4, 56, 56, 16}}};
  for (const DType dtype : {DType::Float32, DType::Float16}) {
    const Cycle copy = best_copy(TensorDesc{dtype, layouts.at(Format::NCHW)}.bytes());
    for (const auto& [format, shape] : layouts) {
      OpCall call{{{"x", {dtype, shape, format}}}, {{"is_training", false}}};
      for (const char* name : {"scale", "offset", "mean", "variance"})
        call.inputs[name] = {DType::Float32, {64}};
      const double ratio =
          static_cast<double>(time_operator("BatchNorm", call)) / static_cast<double>(copy);
      std::cout << name_of(dtype) << ' ' << name_of(format) << ": " << ratio
                << " times the best copy's " << copy << " cycles\n";
      EXPECT_LE(ratio, 1.25);
    }
  }
}

}  // namespace
}  // namespace aicsim::kernels::testing
