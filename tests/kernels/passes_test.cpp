// Each pass as IR text in, IR text out.
#include "kernels/passes/passes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "isa/assembly.h"
#include "kernels/ir/text.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/order_oracle.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

using PassFunction = void (*)(ir::Kernel&, const configs::CoreKind&);

ir::Kernel kernel_after(PassFunction pass, const std::string& text,
                        const configs::CoreKind& core = default_chip().vector_cores()) {
  ir::Kernel kernel = ir::parse("kernel k\n" + text);
  pass(kernel, core);
  return kernel;
}

// The statements alone, in the printer's own spacing.
std::string statements_of(ir::Kernel kernel) {
  kernel.buffers.clear();
  return ir::print(kernel);
}

void expect_pass(PassFunction pass, const std::string& before, const std::string& after) {
  EXPECT_EQ(statements_of(kernel_after(pass, before)),
            statements_of(ir::parse("kernel k " + after)));
}

TEST(IrText, PrintsWhatItRead) {
  const std::string text = R"(kernel demo
GM x f16[1000]
UB t f16[256] slots 2 every 512 by i at 0x100
block = get_block_idx()
let count = min(1000 - block * 256, 256) - (block + 1) % 2
for i in count / 8 stages 2 {
  if i <= 3 {
    t[0; 16, 1] = convert.z(x[i * 8; 100, 1], 0x3c00) over [count of 256, 16]
  }
  independent {
    vsel.f16(dst=&t + 32, src0=&t, src1=&t, mode=2) reads t
    pipe_barrier(pipe=V)
  }
}
)";
  EXPECT_EQ(ir::print(ir::parse(text)), text);
  EXPECT_THAT([] { ir::parse("kernel k\n\nvfoo()"); },
              ThrowsMessage<InputError>(HasSubstr("IR:3: expected an instruction")));
}

TEST(MapInstructions, ContiguousRowsAreOneInstruction) {
  expect_pass(passes::map_instructions, R"(UB a f32[640] UB b f32[640]
      b[0; 64, 1] = mul(a[0; 64, 1], 0x40000000) over [n of 10, 64])",
              R"(independent {
        set_mask_count() set_vector_mask(high=0, low=n * 64)
        vmuls.f32(dst=&b, src=&a, scalar=0x40000000) })");
}

TEST(MapInstructions, ABroadcastRowHasNoRepeatStride) {
  expect_pass(passes::map_instructions, R"(UB a f32[8000] UB c f32[80]
      a[0; 80, 1] = sub(a[0; 80, 1], c[0; 0, 1]) over [7, 80])",
              R"(independent {
        set_mask_norm() set_vector_mask(high=0, low=-1)
        vsub.f32(dst=&a, src0=&a, src1=&c, repeat=7, dst_rep=10, src0_rep=10, src1_rep=0)
        set_mask_norm() set_vector_mask(high=0, low=0xffff)
        vsub.f32(dst=&a + 256, src0=&a + 256, src1=&c + 256, repeat=7, dst_rep=10, src0_rep=10,
                 src1_rep=0) })");
}

TEST(MapInstructions, NarrowRowsBecomeBlocksSoThatNoLaneIdles) {
  expect_pass(passes::map_instructions, R"(UB a f32[3200] UB c f32[16]
      a[0; 16, 1] = sub(a[0; 16, 1], c[0; 0, 1]) over [200, 16])",
              R"(independent {
        set_mask_count() set_vector_mask(high=0, low=1600)
        for i in 2 {
          vsub.f32(dst=&a + i * 32, src0=&a + i * 32, src1=&c + i * 32, dst_blk=2, src0_blk=2,
                   src1_blk=0, dst_rep=16, src0_rep=16, src1_rep=0) } })");
}

TEST(MapInstructions, AnUnalignedStoreMovesExactlyItsBytes) {
  expect_pass(passes::map_instructions, R"(GM y f16[9000] UB t f16[640]
      y[5; 100, 1] = store(t[0; 64, 1]) over [10, 49])",
              R"(independent {
        copy_ubuf_to_gm_align_b16(dst=&y + 10, src=&t, n_burst=10, len_burst=98, dst_gap=102) })");
}

TEST(DropRepeatedMasks, KeepsWhatTheNextIterationNeeds) {
  expect_pass(passes::drop_repeated_masks, R"(
      set_mask_count() set_vector_mask(high=0, low=5)
      for i in n {
        set_mask_count() set_vector_mask(high=0, low=5) set_vector_mask(high=0, low=5)
        set_vector_mask(high=0, low=i) }
      if c { set_mask_norm() }
      set_mask_norm())",
              R"(
      set_mask_count() set_vector_mask(high=0, low=5)
      for i in n { set_vector_mask(high=0, low=5) set_vector_mask(high=0, low=i) }
      if c { set_mask_norm() }
      set_mask_norm())");
}

TEST(DoubleBuffer, RotatesOnlyWhatTheLoopTransfers) {
  const ir::Kernel kernel = kernel_after(passes::double_buffer, R"(
      GM x f32[9999] UB in f32[200] UB total f32[200]
      vector_dup.f32(dst=&total, scalar=0)
      for i in 9 stages 2 {
        copy_gm_to_ubuf(dst=&in, src=&x, len_burst=25)
        vadd.f32(dst=&total, src0=&total, src1=&in)
        copy_ubuf_to_gm(dst=&x, src=&total, len_burst=25) })");
  EXPECT_THAT(ir::print(kernel),
              AllOf(HasSubstr("UB in f32[200] slots 2 every 1024 by i\nUB total f32[200]\n"),
                    HasSubstr("vadd.f32(dst=&total, src0=&total, src1=&in + i % 2 * 1024)")));
}

TEST(AllocateMemory, ReusesDeadBuffersAndSeparatesBanks) {
  const ir::Kernel kernel = kernel_after(passes::allocate_memory, R"(
      UB a f32[16000] UB b f32[16000] UB c f32[16000] UB d f32[16000]
      vector_dup.f32(dst=&a, scalar=0) vector_dup.f32(dst=&b, scalar=0)
      vadd.f32(dst=&c, src0=&a, src1=&b)
      vexp.f32(dst=&d, src=&c))");
  const auto address = [&](const char* name) { return kernel.buffer(name).address.value(); };
  EXPECT_EQ(std::abs(address("a") - address("b")) % 512, 256);
  EXPECT_EQ(address("d"), address("a"));
}

TEST(AllocateMemory, WhatEntersALoopSurvivesIt) {
  const std::string text = R"(UB kept f32[20000] UB a f32[20000] UB b f32[20000]
      vector_dup.f32(dst=&kept, scalar=0)
      for i in 2 { vexp.f32(dst=&a, src=&kept) vexp.f32(dst=&b, src=&a) })";
  EXPECT_THAT([&] { kernel_after(passes::allocate_memory, text); },
              ThrowsMessage<passes::BufferOverflow>(HasSubstr("needs 240384 bytes, and 196608")));
}

const char* const kStreamingLoop = R"(GM x f32[9999] GM y f32[9999]
    UB in f32[64] slots 2 every 512 by i at 0 UB out f32[64] slots 2 every 512 by i at 1024
    n = get_arg(index=2)
    for i in n stages 2 {
      copy_gm_to_ubuf(dst=&in + i % 2 * 512, src=&x, len_burst=8)
      vexp.f32(dst=&out + i % 2 * 512, src=&in + i % 2 * 512)
      copy_ubuf_to_gm(dst=&y + i * 256, src=&out + i % 2 * 512, len_burst=8) })";

TEST(SynchronizePipes, ADoubleBufferedLoopNeedsFourFlagsAndNoBarrier) {
  expect_pass(passes::synchronize_pipes, kStreamingLoop, R"(
      n = get_arg(index=2)
      for i in n stages 2 {
        if 2 <= i { wait_flag(from=V, to=MTE2, id=i % 2) }
        copy_gm_to_ubuf(dst=&in + i % 2 * 512, src=&x, len_burst=8)
        set_flag(from=MTE2, to=V, id=i % 2)
        wait_flag(from=MTE2, to=V, id=i % 2)
        if 2 <= i { wait_flag(from=MTE3, to=V, id=i % 2) }
        vexp.f32(dst=&out + i % 2 * 512, src=&in + i % 2 * 512)
        set_flag(from=V, to=MTE3, id=i % 2)
        if i < n - 2 { set_flag(from=V, to=MTE2, id=i % 2) }
        wait_flag(from=V, to=MTE3, id=i % 2)
        copy_ubuf_to_gm(dst=&y + i * 256, src=&out + i % 2 * 512, len_burst=8)
        if i < n - 2 { set_flag(from=MTE3, to=V, id=i % 2) } })");
}

TEST(SynchronizePipes, SharedAddressesAreHazardsAndImpliedOrderIsFree) {
  expect_pass(passes::synchronize_pipes, R"(
      GM x f32[64] UB a f32[64] at 0 UB b f32[64] at 256 UB c f32[64] at 0 UB d f32[64] at 512
      vexp.f32(dst=&b, src=&a) vexp.f32(dst=&b, src=&b) vector_dup.f32(dst=&d, scalar=0)
      copy_ubuf_to_gm(dst=&x, src=&b, len_burst=8)
      copy_gm_to_ubuf(dst=&c, src=&x, len_burst=8))",
              R"(
      vexp.f32(dst=&b, src=&a) pipe_barrier(pipe=V) vexp.f32(dst=&b, src=&b)
      set_flag(from=V, to=MTE3, id=0)
      vector_dup.f32(dst=&d, scalar=0)
      wait_flag(from=V, to=MTE3, id=0)
      copy_ubuf_to_gm(dst=&x, src=&b, len_burst=8)
      set_flag(from=MTE3, to=MTE2, id=0) wait_flag(from=MTE3, to=MTE2, id=0)
      copy_gm_to_ubuf(dst=&c, src=&x, len_burst=8))");
}

TEST(SynchronizePipes, HoldsForEveryTripCountAndWithOneEventId) {
  configs::CoreKind core = default_chip().vector_cores();
  for (const int ids : {8, 1}) {
    core.event_ids = ids;
    const ir::Kernel kernel = kernel_after(passes::synchronize_pipes, kStreamingLoop, core);
    EXPECT_EQ(ir::print(kernel).find("pipe=ALL") != std::string::npos, ids == 1);
    for (uint64_t trips = 0; trips < 6; ++trips) {
      EXPECT_EQ(find_ordering_fault(passes::emit_program(kernel, core), 1, {0, 4096, trips}), "");
    }
  }
}

TEST(OrderOracle, NoticesEachFlagThatIsTakenAway) {
  const configs::CoreKind& core = default_chip().vector_cores();
  const isa::Program whole =
      passes::emit_program(kernel_after(passes::synchronize_pipes, kStreamingLoop), core);
  const std::vector<std::pair<Pipe, Pipe>> pairs{
      {Pipe::MTE2, Pipe::V}, {Pipe::V, Pipe::MTE2}, {Pipe::V, Pipe::MTE3}, {Pipe::MTE3, Pipe::V}};
  for (const auto& [from, to] : pairs) {
    isa::Program broken = whole;
    for (isa::Statement& statement : broken.statements) {
      if (statement.opcode->name.ends_with("_flag") &&
          statement.operands[0].value == static_cast<int64_t>(from) &&
          statement.operands[1].value == static_cast<int64_t>(to)) {
        statement = {isa::find_opcode("set_mask_norm")};
      }
    }
    EXPECT_THAT(find_ordering_fault(broken, 1, {0, 4096, 5}), Not(""));
  }
}

TEST(EmitProgram, HoistsAndSharesArithmetic) {
  const isa::Program program = passes::emit_program(ir::parse(R"(kernel k
      GM x f32[9999] UB t f32[64] at 512
      block = get_block_idx()
      for i in 4 {
        copy_gm_to_ubuf(dst=&t + 32, src=&x + block * 1024 + i * 256, len_burst=8)
        if i == 3 { copy_ubuf_to_gm(dst=&x + block * 1024 + i * 256, src=&t, len_burst=8) } })"),
                                                    default_chip().vector_cores());
  std::vector<isa::Program> expected = isa::assemble(R"(.kernel k
        get_arg r0, 0
        get_block_idx r1
        mul r1, r1, 1024
        add r0, r0, r1
        mov r1, 0
      top:
        mul r2, r1, 256
        add r2, r0, r2
        copy_gm_to_ubuf 544, r2, len_burst=8
        bne r1, 3, skip
        copy_ubuf_to_gm r2, 512, len_burst=8
      skip:
        add r1, r1, 1
        blt r1, 4, top
        end)",
                                                     "");
  for (isa::Statement& statement : expected[0].statements) statement.source = {};
  EXPECT_EQ(isa::disassemble(program), isa::disassemble(expected[0]));
}

TEST(EmitProgram, WritesOutAFewIndependentTurnsOfOneInstruction) {
  const auto emitted = [](const std::string& body) {
    return passes::emit_program(ir::parse("kernel k UB t f32[512] at 512 " + body),
                                default_chip().vector_cores())
        .statements;
  };
  const std::string turn = " { vector_dup.f32(dst=&t + i * 256, scalar=0) }";
  const std::vector<isa::Statement> code = emitted("independent { for i in 3" + turn + " }");
  ASSERT_EQ(code.size(), 4);
  for (int64_t i = 0; i < 3; ++i) EXPECT_EQ(code[i].operands[0].value, 512 + 256 * i);
  const size_t as_loop = emitted("for i in 500" + turn).size();
  EXPECT_EQ(emitted("independent { for i in 5" + turn + " }").size(), as_loop);
  EXPECT_EQ(emitted("for i in 3" + turn).size(), as_loop);
}

}  // namespace
}  // namespace aicsim::kernels::testing
