// What the passes do for the cube's buffers, nested loops and mixed kernels, as IR text.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "isa/assembly.h"
#include "kernels/ir/text.h"
#include "kernels/passes/passes.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/order_oracle.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

using CubePass = void (*)(ir::Kernel&, const configs::CoreKind&);

ir::Kernel on_cube_core(const std::vector<CubePass>& passes, const std::string& text,
                        const configs::CoreKind& core = default_chip().cube_cores()) {
  ir::Kernel kernel = ir::parse("kernel k for_cube\n" + text);
  for (const CubePass pass : passes) pass(kernel, core);
  return kernel;
}

void expect_statements(ir::Kernel kernel, const std::string& expected) {
  kernel.buffers.clear();
  EXPECT_EQ(ir::print(kernel), ir::print(ir::parse("kernel k for_cube " + expected)));
}

TEST(IrText, KeepsScalarsSectionsAndScopes) {
  const std::string text = R"(kernel demo for_cube own_flags
GM y f16[1000] rewritten
L1 a f16[256] at 0x200 in kernel single
UB t f16[256] in i
set total = 0
for i in 4 stages 2 counting n {
  set total = total + shl(i, 2)
  on vector {
    t[0; 1] as u16 = fill(0x1) over [8]
    scatter_vnchwconv_b16(dst_va=0, src_va=2) reads t writes t
  }
}
)";
  EXPECT_EQ(ir::print(ir::parse(text)), text);
}

TEST(SelectCore, SharesScalarWorkAndSplitsTheRest) {
  const std::string text = R"(GM x f16[999] L1 a f16[256] UB t f16[256]
      n = ld_gm.s32(address=&x)
      for i in n { copy_gm_to_cbuf(dst=&a, src=&x, len_burst=1) on vector { wait_flag_dev(id=i) } }
      if n { on vector { copy_gm_to_ubuf(dst=&t, src=&x, len_burst=1) } })";
  expect_statements(on_cube_core({passes::select_core}, text), R"(
      n = ld_gm.s32(address=&x) for i in n { copy_gm_to_cbuf(dst=&a, src=&x, len_burst=1) })");
  EXPECT_EQ(ir::print(on_cube_core({passes::select_core}, text, default_chip().vector_cores())),
            ir::print(ir::parse(R"(kernel k GM x f16[999] UB t f16[256]
      n = ld_gm.s32(address=&x) for i in n { wait_flag_dev(id=i) }
      if n { copy_gm_to_ubuf(dst=&t, src=&x, len_burst=1) })")));
}

TEST(AllocateMemory, FillsTheCubesBuffersExactlyAroundGivenAddresses) {
  const std::string text = R"(L1 kept f16[16] at 0 L1 x f16[16384] L0A a f16[16384] L0B b f16[16384]
      L0C c f32[16384] BT bias f32[16] BT other f32[240]
      copy_cbuf_to_bt(dst=&other, src=&kept, len_burst=15) copy_cbuf_to_bt(dst=&bias, src=&kept, len_burst=1)
      for i in 4 stages 2 {
        load_cbuf_to_ca(dst=&a, src=&x) load_cbuf_to_cb(dst=&b, src=&x)
        mad.f16(c=&c, a=&a, b=&b, m=128, k=128, n=128, init=0, use_bias=1, bias=&bias) })";
  const ir::Kernel kernel = on_cube_core({passes::double_buffer, passes::allocate_memory}, text);
  EXPECT_EQ(kernel.buffer("x").address, 512);
  EXPECT_EQ(kernel.buffer("bias").address, 960);
  EXPECT_EQ(kernel.buffer("b").bytes(), default_chip().cube_cores().bytes_of(Space::L0B));
  EXPECT_EQ(kernel.buffer("c").bytes(), default_chip().cube_cores().bytes_of(Space::L0C));
}

TEST(AllocateMemory, ABufferDeclaredOutsideALoopSurvivesIt) {
  const auto fits = [](const std::string& scope) {
    ir::Kernel kernel = ir::parse("kernel k UB kept f32[30000] in " + scope + R"(
        UB other f32[30000] in i
        for i in 2 {
          if i == 0 { vector_dup.f32(dst=&kept, scalar=0) }
          vexp.f32(dst=&kept, src=&kept) vector_dup.f32(dst=&other, scalar=0) })");
    passes::allocate_memory(kernel, default_chip().vector_cores());
  };
  EXPECT_NO_THROW(fits("i"));
  EXPECT_THROW(fits("kernel"), passes::BufferOverflow);
}

TEST(SynchronizePipes, OnlySmallAccumulatingMadsWaitAndUnitFlagsNeedNoEvents) {
  expect_statements(on_cube_core({passes::synchronize_pipes}, R"(
      GM y f32[999] L0A a f16[9] at 0 L0B b f16[9] at 0 L0C c f32[9] at 0
      mad.f16(c=&c, a=&a, b=&b, m=16, k=16, n=16, init=1, unit_flag=2)
      mad.f16(c=&c, a=&a, b=&b, m=32, k=16, n=80, init=0, unit_flag=2)
      mad.f16(c=&c, a=&a, b=&b, m=48, k=16, n=48, init=0, unit_flag=2)
      mad.f16(c=&c, a=&a, b=&b, m=rows, k=16, n=32, init=0, unit_flag=3)
      copy_matrix_cc_to_gm.f32(dst=&y, src=&c, n=16, m=16, dst_stride=32, src_stride=16, unit_flag=3))"),
                    R"(
      mad.f16(c=&c, a=&a, b=&b, m=16, k=16, n=16, init=1, unit_flag=2)
      mad.f16(c=&c, a=&a, b=&b, m=32, k=16, n=80, init=0, unit_flag=2)
      pipe_barrier(pipe=M)
      mad.f16(c=&c, a=&a, b=&b, m=48, k=16, n=48, init=0, unit_flag=2)
      if rows / 16 * 2 < 10 { pipe_barrier(pipe=M) }
      mad.f16(c=&c, a=&a, b=&b, m=rows, k=16, n=32, init=0, unit_flag=3)
      copy_matrix_cc_to_gm.f32(dst=&y, src=&c, n=16, m=16, dst_stride=32, src_stride=16, unit_flag=3))");
}

TEST(SynchronizePipes, PipesWithNoFlagsBetweenThemMeetAtABarrier) {
  expect_statements(on_cube_core({passes::synchronize_pipes}, R"(GM y f16[999] L1 a f16[16] at 0
      copy_cbuf_to_gm(dst=&y, src=&a, len_burst=1) n = ld_dev.s32(address=&y))"),
                    R"(
      copy_cbuf_to_gm(dst=&y, src=&a, len_burst=1) pipe_barrier(pipe=ALL) n = ld_dev.s32(address=&y))");
}

TEST(SynchronizePipes, OrdersStoresOnlyWhereTheyMayOverlap) {
  const std::string stores = R"( L1 a f16[16] at 0
      copy_cbuf_to_gm(dst=&y, src=&a, len_burst=1) copy_cbuf_to_gm(dst=&y + 8, src=&a, len_burst=1))";
  const auto waits = [&](const std::string& declaration) {
    return ir::print(on_cube_core({passes::synchronize_pipes}, declaration + stores))
               .find("pipe=MTE3") != std::string::npos;
  };
  EXPECT_FALSE(waits("GM y f16[99]"));
  EXPECT_TRUE(waits("GM y f16[99] rewritten"));
}

const char* const kNestedLoops = R"(GM x f16[999] L1 chunk f16[256] L0A a f16[256]
    n = get_arg(index=1)
    for i in 3 { for j in n stages 2 {
      copy_gm_to_cbuf(dst=&chunk, src=&x, len_burst=16)
      load_cbuf_to_ca(dst=&a, src=&chunk) } })";

TEST(SynchronizePipes, ANestedLoopCarriesItsFlagsIntoItsNextRun) {
  expect_statements(on_cube_core({passes::double_buffer, passes::synchronize_pipes}, kNestedLoops),
                    R"(
      n = get_arg(index=1)
      set_flag(from=MTE1, to=MTE2, id=0) set_flag(from=MTE1, to=MTE2, id=1)
      for i in 3 { for j in n stages 2 counting j.total {
        wait_flag(from=MTE1, to=MTE2, id=j.total % 2)
        copy_gm_to_cbuf(dst=&chunk + j.total % 2 * 262144, src=&x, len_burst=16)
        set_flag(from=MTE2, to=MTE1, id=j.total % 2)
        wait_flag(from=MTE2, to=MTE1, id=j.total % 2)
        load_cbuf_to_ca(dst=&a + j.total % 2 * 512, src=&chunk + j.total % 2 * 262144)
        set_flag(from=MTE1, to=MTE2, id=j.total % 2) } }
      wait_flag(from=MTE1, to=MTE2, id=j.total % 2)
      wait_flag(from=MTE1, to=MTE2, id=(j.total + 1) % 2))");
}

TEST(SynchronizePipes, NestedLoopsHoldForEveryTripCountAndWithOneEventId) {
  configs::CoreKind core = default_chip().cube_cores();
  for (const int ids : {8, 2, 1}) {
    core.event_ids = ids;
    const isa::Program program = passes::emit_program(
        on_cube_core({passes::double_buffer, passes::allocate_memory, passes::synchronize_pipes},
                     kNestedLoops, core),
        core);
    for (uint64_t trips = 0; trips < 6; ++trips) {
      EXPECT_EQ(find_ordering_fault(program, 1, {0, trips}), "");
    }
  }
}

TEST(EmitProgram, LeavesADivisionBehindItsTestAndShiftsWhatCannotBeNegative) {
  const std::string text = isa::disassemble(passes::emit_program(ir::parse(R"(kernel k
      n = get_arg(index=0)
      for i in 9 { if n { set_deqscale(value=i / 4 + 8 / n + n % 2) } })"),
                                                                 default_chip().vector_cores()));
  EXPECT_LT(text.find("beq"), text.find("div"));
  EXPECT_THAT(text, ::testing::AllOf(HasSubstr("sra "), HasSubstr("rem ")));
}

}  // namespace
}  // namespace aicsim::kernels::testing
