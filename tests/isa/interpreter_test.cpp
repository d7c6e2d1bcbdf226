#include <bit>

#include "isa/assembly.h"
#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using Scalar = BenchCore;
using Stop = ScalarRun::Stop;

TEST_F(Scalar, EachRowByHand) {
  const std::vector<std::pair<std::string, int64_t>> cases{
      {"mov r0, r200", 0},
      {"add r0, 0x7FFFFFFFFFFFFFFF, 1", INT64_MIN},
      {"sub r0, 3, 5", -2},
      {"mul r0, -4, 1 << 40", -(int64_t{1} << 42)},
      {"div r0, -7, 2", -3},
      {"rem r0, -7, 2", -1},
      {"div r0, 1 << 63, -1", INT64_MIN},
      {"rem r0, 1 << 63, -1", 0},
      {"min r0, -1, 1", -1},
      {"max r0, -1, 1", 1},
      {"and r0, 12, 10", 8},
      {"or r0, 12, 10", 14},
      {"xor r0, 12, 10", 6},
      {"shl r0, 3, 66", 12},
      {"shr r0, -1, 60", 15},
      {"sra r0, -32, 3", -4},
      {"slt r0, -1, 0", 1},
      {"slt r0, 2, 2", 0},
      {"sle r0, 2, 2", 1},
      {"seq r0, 2, 2", 1},
      {"sne r0, 2, 2", 0},
      {"select r0, 2, 10, 20", 10},
      {"select r0, 0, 10, 20", 20},
      {"bcnt0 r0, 7", 61},
      {"bcnt1 r0, 7", 3},
      {"clz r0, 7", 61},
      {"sff0 r0, 7", 3},
      {"sff1 r0, 8", 3},
      {"sff1 r0, 0", -1},
      {"sflbits r0, -8", 60},
      {"fadd r0, 1.5, 0.5", 0x40000000},
      {"fsub r0, inf, inf", 0x7FC00000},
      {"fmul r0, -2, 2", 0xC0800000},
      {"fdiv r0, 1, 0", 0x7F800000},
      {"fmin r0, 0, -0", 0x80000000},
      {"fmax r0, 1, nan", 0x7FC00000},
      {"fsqrt r0, 16", 0x40800000},
      {"fneg r0, 1", 0xBF800000},
      {"fabs r0, -1", 0x3F800000},
      {"flt r0, -2, -1", 1},
      {"fle r0, nan, nan", 0},
      {"feq r0, 0, -0", 1},
      {"cvt_f162f32 r0, 0x3C00", 0x3F800000},
      {"cvt_f322f16 r0, 1e9", 0x7C00},
      {"cvt_f322bf16 r0, 1", 0x3F80},
      {"cvt_s642f32 r0, -2", 0xC0000000},
      {"cvt_s322f32 r0, 0xFFFFFFFE", 0xC0000000},
      {"cvt_f322s64 r0, -2.9", -2},
      {"cvt_f322s32 r0, -1e30", INT32_MIN},
      {"get_block_idx r0", 3},
      {"get_block_num r0", 5},
      {"get_subblockid r0", 0},
      {"get_subblockdim r0", 1},
      {"set_ctrl 5\nset_mask_count\nget_ctrl r0", (int64_t{1} << 56) + 5},
      {"st_ub.s16 2, -2\nld_ub.s8 r0, 2", -2},
      {"st_gm.s16 2, -2\nld_gm.u16 r0, 2", 0xFFFE},
      {"st_gm.f16 2, -1\nld_dev.f16 r0, 2", 0xBC00},
  };
  for (const auto& [text, expected] : cases)
    EXPECT_EQ(static_cast<int64_t>(r0_after(text)), expected) << text;
}

TEST_F(Scalar, BranchesRunEuclid) {
  arguments = {1071, 462};
  EXPECT_EQ(r0_after(R"(get_arg r0, 0
                        get_arg r1, 1
                 again: beq r0, r1, done
                        bge r0, r1, larger
                        sub r1, r1, r0
                        jump again
                larger: sub r0, r0, r1
                        bne r0, 0, again
                  done:)"),
            21U);
}

TEST_F(Scalar, FaultsSayWhy) {
  EXPECT_THAT(running("rem r0, 1, r1"), faults(Fault::Kind::Illegal, "division by zero"));
  EXPECT_THAT(running("get_arg r0, 0"), faults(Fault::Kind::Illegal, "no argument 0"));
  EXPECT_THAT(running("mov r7, 256\nvabs.f32 0, 0, r7"),
              faults(Fault::Kind::Illegal, "repeat is 256 (from r7), but must be 0 to 255"));
  EXPECT_THAT(running("mov r7, -1\nset_flag V, S, r7"), faults(Fault::Kind::Illegal, "id is -1"));
  EXPECT_THAT(running("ld_ub.f32 r0, 2"), faults(Fault::Kind::Misaligned, ""));
}

class Source : public testing::Test {
 protected:
  void start(const std::string& text, ScalarCosts costs = {}) {
    source.reset();
    kernel = interpret(assemble(text, "test.s").at(0));
    source = kernel->start({.costs = costs});
  }

  // Loads r1 with a value that is not known, and then runs `text` to its end.
  std::function<void()> after_unknown_load(const std::string& text) {
    return [this, text] {
      start("ld_ub.s32 r1, 0\n" + text);
      source->next(out, 100);
      source->deliver(std::nullopt);
      while (source->next(out, 100).stop != Stop::Finished) source->deliver(1);
    };
  }

  std::unique_ptr<Kernel> kernel;
  std::unique_ptr<InstructionSource> source;
  Instruction out;
};

TEST_F(Source, CountsInstructionsAndCyclesBetweenYields) {
  start(R"(top: add r1, r1, 1
                blt r1, 3, top
                mul r2, r1, 32
                div r3, r2, 2
                fadd r4, 1, 2
                vadds.f16 r2, 0x100, r4, repeat=r3
                end
                dsb)",
        {.alu = 1, .multiply = 10, .divide = 100, .floating = 1000, .taken_branch = 10000});
  ScalarRun run = source->next(out, UINT64_MAX);
  EXPECT_EQ(run.stop, Stop::Yielded);
  EXPECT_EQ(run.instructions, 9U);
  EXPECT_EQ(run.cycles, 21114U);
  EXPECT_EQ(to_string(out), "vadds.f16 0x60, 0x100, 0.0, repeat=48");
  EXPECT_EQ(out.operands[2], 0);  // the low 16 bits of r4
  EXPECT_EQ(kernel->source_of(out.pc), (SourceLine{"test.s", 6}));

  run = source->next(out, UINT64_MAX);
  EXPECT_EQ(run.stop, Stop::Finished);
  EXPECT_EQ(run.first_pc, 6U);
  EXPECT_EQ(run.instructions, 1U);
  EXPECT_EQ(source->next(out, UINT64_MAX).instructions, 0U);
}

TEST_F(Source, AnEndlessLoopStopsAtItsBudget) {
  start("again: jump again", {.taken_branch = 0});
  const ScalarRun run = source->next(out, 50);
  EXPECT_EQ(run.stop, Stop::OutOfBudget);
  EXPECT_EQ(run.cycles, 50U);
}

TEST_F(Source, AFaultNamesItsInstruction) {
  start("mov r1, 8\ndiv r0, r1, r2");
  EXPECT_THROW(source->next(out, 100), Fault);
  EXPECT_EQ(out.pc, 1U);
  EXPECT_EQ(to_string(out), "div r0, 8, 0");
}

TEST_F(Source, UnknownValuesMayBeData) {
  EXPECT_NO_THROW(
      after_unknown_load("div r2, 5, r1\nfmul r3, r2, r2\nst_ub.f32 0, r3\nvmuls.f32 0, 0, r3")());
  EXPECT_TRUE(out.has_unknown_data);
  EXPECT_NO_THROW(after_unknown_load("add r2, r1, 1\nmov r1, 4\nvmuls.f32 0, 0, r1, repeat=r1")());
  EXPECT_FALSE(out.has_unknown_data);
  EXPECT_NO_THROW(after_unknown_load("ld_gm.s32 r1, 0\nbeq r1, 0, done\ndone:")());
  EXPECT_THAT(after_unknown_load("div r2, r1, 0"), faults(Fault::Kind::Illegal, "zero"));
}

TEST_F(Source, UnknownValuesMayNotSteer) {
  for (const char* use :
       {"blt 0, r2, done\ndone:", "vabs.f32 r2, 0", "vabs.f32 0, 0, r2", "set_vector_mask 0, r2",
        "ld_gm.s32 r3, r2", "get_arg r3, r2", "wait_flag V, S, r2"}) {
    EXPECT_THAT(after_unknown_load(std::string("select r2, 1, r1, 0\n") + use),
                faults(Fault::Kind::NeedsValues, "(r2)"))
        << use;
  }
}

TEST(Interpret, RefusesWhatTheAssemblerWould) {
  const auto interpreting = [](const char* name, std::vector<Operand> operands) {
    interpret({.statements = {{find_opcode(name), std::move(operands)}}});
  };
  EXPECT_NO_THROW(interpreting("jump", {{false, 1}}));
  EXPECT_THROW(interpreting("jump", {{false, 2}}), std::invalid_argument);
  EXPECT_THROW(interpreting("mov", {{true, 0}}), std::invalid_argument);
  EXPECT_THROW(interpreting("mov", {{true, 256}, {false, 0}}), std::invalid_argument);
  EXPECT_THROW(interpreting("mov", {{false, 0}, {false, 0}}), std::invalid_argument);
  EXPECT_THROW(interpreting("wait_flag_dev", {{false, 16}}), std::invalid_argument);
}

}  // namespace
}  // namespace aicsim::isa
