#include "isa/assembly.h"

#include <gmock/gmock.h>

#include <random>

#include "isa/element.h"
#include "isa/support/input_error.h"

namespace aicsim::isa {
namespace {

using testing::HasSubstr;

Program without_sources(Program program) {
  for (Statement& statement : program.statements) statement.source = {};
  return program;
}

Program assembled(const std::string& text, const Defines& defines = {}) {
  return without_sources(assemble(text, "folder/k.s", defines).at(0));
}

int64_t operand_value(const std::string& text, size_t operand, const Defines& defines = {}) {
  return assembled(text, defines).statements.at(0).operands.at(operand).value;
}

std::string assembly_error(const std::string& text) {
  try {
    assemble(text, "k.s");
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Assembler, TakesFilesAsPeopleWriteThem) {
  const Program plain = assembled("top: vadd.f16 0x40, r1, 0, 2\nset_flag MTE2, V, 0\njump top");
  EXPECT_EQ(plain.name, "k");
  EXPECT_EQ(assembled("\xEF\xBB\xBF# caf\xC3\xA9\r\nTop:\r\n\tVADD.F16\xC2\xA0 0X40 ,R1, Repeat = "
                      "2, src1=0 ; why\r\n"
                      "\r\nset_flag pipe_mte2, PIPE_V, 0 // so\rJump TOP\n\n"),
            plain);
  EXPECT_EQ(assemble("\r\n\r\ndsb", "k.s")[0].statements[0].source, (SourceLine{"k.s", 3}));
  EXPECT_TRUE(assembled("").statements.empty());
}

TEST(Assembler, ExpressionsFollowC) {
  const std::vector<std::pair<std::string, int64_t>> cases{{"2 + 3 * 4 - 1", 13},
                                                           {"(2 + 3) * -4", -20},
                                                           {"1 << 2 + 1", 8},
                                                           {"1 | 6 & 3 ^ 8", 11},
                                                           {"-7 / 2", -3},
                                                           {"100 / 10 / 5 % 3", 2},
                                                           {"-16 >> 2", -4},
                                                           {"~0xF", -16},
                                                           {"0x1e+1", 31},
                                                           {"010", 10},
                                                           {"0b101", 5},
                                                           {"(1 << 63) - 1", INT64_MAX},
                                                           {"-9223372036854775808", INT64_MIN},
                                                           {"0xFFFFFFFFFFFFFFFF", -1},
                                                           {"f32(1.5)", 0x3FC00000},
                                                           {"f16(1) << 16 | bf16(1)", 0x3C003F80}};
  for (const auto& [text, value] : cases)
    EXPECT_EQ(operand_value("mov r0, " + text, 1), value) << text;
}

TEST(Assembler, DecimalIsANumberAndHexadecimalIsBits) {
  const std::vector<std::pair<std::string, int64_t>> cases{
      {"2", 0x4000},    {"2.0", 0x4000}, {"0x4000", 0x4000},         {"0x2", 2},
      {"1/4", 0x3400},  {".25", 0x3400}, {"2.5e-1", 0x3400},         {"-0", 0x8000},
      {"-INF", 0xFC00}, {"NaN", 0x7E00}, {"f16(2) | 0x8000", 0xC000}};
  for (const auto& [text, bits] : cases)
    EXPECT_EQ(operand_value("vector_dup.f16 0, " + text, 1), bits) << text;
  EXPECT_EQ(operand_value("vector_dup.s16 0, -1", 1), 0xFFFF);
  EXPECT_EQ(operand_value("vector_dup.s16 0, 0xFFFF", 1), 0xFFFF);
  EXPECT_EQ(operand_value("fadd r0, r0, 2", 2), 0x40000000);
  EXPECT_EQ(operand_value(".equ N, 9 / 2\nvector_dup.f16 0, 1 / N", 1), 0x3400);
}

TEST(Assembler, DefinesOverrideEqu) {
  const std::string text = ".equ TILE, 4\n.equ BYTES, tile * 2\nmov r0, BYTES";
  EXPECT_EQ(operand_value(text, 1), 8);
  EXPECT_EQ(operand_value(text, 1, {{"Tile", 5}}), 10);
  EXPECT_THROW(assemble("", "k.s", {{"n", 1}, {"N", 2}}), InputError);
}

TEST(Assembler, KernelsHaveTheirOwnLabelsAndConstants) {
  const auto programs = assemble(R"(.equ N, 1
                                    .kernel first
                                    .core cube
                                    .equ N, 2
                                    x: beq N, 0, x
                                    .kernel "second one"
                                    beq N, 0, x
                                    x:)",
                                 "k.s");
  ASSERT_EQ(programs.size(), 2U);
  EXPECT_EQ(disassemble(without_sources(programs[0])),
            ".kernel first\n.core cube\nL0:\n    beq 2, 0, L0\n");
  EXPECT_EQ(disassemble(without_sources(programs[1])),
            ".kernel \"second one\"\n.core vector\n    beq 1, 0, L1\nL1:\n");
}

TEST(Assembler, ErrorsGiveThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\n  vdad.f16 0, 0, 0", "k.s:2:3: unknown instruction 'vdad.f16'; did you mean 'vadd.f16'?"},
      {"vdiv.s32 0, 0, 0", "expected one of vdiv.f16, vdiv.f32"},
      {"vdiv 0, 0, 0", "expected one of vdiv.f16, vdiv.f32"},
      {"vabs.f16 0, 0, repaet=2", "1:16: vabs.f16 has no operand 'repaet'; did you mean 'repeat'?"},
      {"vabs.f16 0, 0, 256", "1:16: repeat is 256, but must be 0 to 255"},
      {"vabs.f16 0", "1:11: operand 'src' is missing"},
      {"vabs.f16 0 0", "1:12: expected ','"},
      {"vabs.f16 0, 0,", "expected an operand after the comma"},
      {"vabs.f16 0, dst=0", "'dst' is given twice"},
      {"vabs.f16 dst=0, 0", "needs its name too"},
      {"dsb 1", "too many operands"},
      {"mov 1, 1", "1:5: rd must be a register"},
      {"mov r256, 1", "there is no register 'r256'"},
      {"mov r0, r1 + 1", "1:9: register 'r1' cannot be part of a constant expression"},
      {"mov r0, 1.5", "write f32(1.5)"},
      {"mov r0, 12ab", "'12ab' is not a number"},
      {"mov r0, 0x", "'0x' is not a number"},
      {"mov r0, 18446744073709551616", "does not fit in 64 bits"},
      {"mov r0, 0xFFFFFFFFFFFFFFFF * 0xFFFFFFFFFFFFFFFF", "does not fit in 64 bits"},
      {"mov r0, 1 / 0", "1:11: division by zero"},
      {"mov r0, 1 << 99", "0 to 64 bits"},
      {"mov r0, 1.0 << 1", "only on whole numbers"},
      {"mov r0, (1", "expected ')'"},
      {"mov r0, " + std::string(1000, '('), "limit of 100 brackets"},
      {"mov r0, \xE2\x88\x92"
       "1",
       "1:9: unexpected byte 0xe2"},
      {"vector_dup.f16 0, 1e6", "1:19: 1000000 is too large for f16"},
      {"vector_dup.f16 0, 0x10000", "not a pattern of the 16 bits"},
      {"vector_dup.f16 0, -0x4000", "not a pattern of the 16 bits"},
      {"vector_dup.s16 0, 40000", "holds -32768 to 32767"},
      {"vector_dup.s16 0, 0.5", "whole number"},
      {"pipe_barrier PIPE_S", "must be one of V, M, MTE1, MTE2, MTE3, FIX, ALL"},
      {"set_flag ALL, V, 0", "'from' of set_flag must be one of S, V,"},
      {"loop: jump lopo", "1:12: unknown label 'lopo'; did you mean 'loop'?"},
      {"jump 3", "must be a label"},
      {"a:\nA:", "2:1: label 'A' is already defined, on line 1"},
      {".equ TILE, 1\nmov r0, TIEL", "did you mean 'TILE'?"},
      {".equ N, 1\n.equ N, 2", "already defined, on line 1"},
      {".equ r1, 2", "a name for the constant"},
      {".kernal k", "did you mean '.kernel'?"},
      {".kernel \"k", "not closed"},
      {".kernel a b", "expected the end of the line"},
      {"dsb\n.kernel k", "2:1: the first .kernel must come before"},
      {"\xFF\xFEm", "UTF-16"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(assembly_error(text), HasSubstr(message));
}

TEST(Disassembler, LeavesDefaultsOutAndShowsEachNewSource) {
  Program program = assembled(R"(copy_gm_to_ubuf 256, r0, 1, 8, 0, 0
                                 vmuls.f32 0, 32, 0.1, 2, 1, 1, 8, 0
                                 vconv_f162f32 0, 0, 1, 1, 1, 8, 4
                                 set_vector_mask 0, 255)");
  program.statements[1].source = program.statements[2].source = {"op\n.cpp", 7};
  EXPECT_EQ(disassemble(program), R"(.kernel k
.core vector
    copy_gm_to_ubuf 0x100, r0, len_burst=8
    vmuls.f32 0x0, 0x20, 0.1, repeat=2, src_rep=0                       # op\x0a.cpp:7
    vconv_f162f32 0x0, 0x0
    set_vector_mask 0, 0xff
)");
}

Operand random_written_operand(const OperandSpec& spec, size_t statements,
                               std::mt19937_64& random) {
  const auto number = [](uint64_t value) { return Operand{false, static_cast<int64_t>(value)}; };
  if (spec.role == OperandRole::Label) return number(random() % (statements + 1));
  if (spec.role == OperandRole::Result || (spec.role != OperandRole::Pipe && random() % 4 == 0)) {
    return {true, static_cast<int64_t>(random() % kRegisterCount)};
  }
  if (spec.role == OperandRole::Element) return number(random() & element_mask(spec.dtype));
  if (spec.fallback && random() % 2 == 0) return number(*spec.fallback);
  if (spec.min == INT64_MIN) return number(static_cast<int64_t>(random()) >> random() % 64);
  return number(spec.min + random() % (spec.max - spec.min + 1));
}

TEST(Disassembler, RandomProgramsOverEveryOpcodeRoundTrip) {
  std::mt19937_64 random(7);
  std::vector<Program> programs;
  std::string text;
  for (const char* name :
       {"plain", "", "two words", "1st", "a\"b\\c#d\n", "\xE6\xA0\xB8", "plain", "r1"}) {
    Program& program = programs.emplace_back(Program{.name = name});
    for (const Opcode& opcode : all_opcodes()) {
      Statement& statement = program.statements.emplace_back(
          Statement{&opcode, {}, {name, static_cast<int>(random() % 2)}});
      for (const OperandSpec& spec : opcode.operands) {
        statement.operands.push_back(random_written_operand(spec, all_opcodes().size(), random));
      }
    }
    text += disassemble(program);
  }
  const std::vector<Program> again = assemble(text, "k.s");
  ASSERT_EQ(again.size(), programs.size());
  for (size_t i = 0; i < again.size(); ++i) {
    EXPECT_TRUE(without_sources(again[i]) == without_sources(programs[i])) << i;
  }
}

TEST(Disassembler, EveryHalfRoundTrips) {
  Program program = assembled("");
  for (int64_t bits = 0; bits < 0x10000; ++bits) {
    program.statements.push_back({find_opcode("st_ub.f16"), {{false, 0}, {false, bits}}});
  }
  EXPECT_TRUE(assembled(disassemble(program)) == program);
}

TEST(Assembler, DamagedTextAssemblesOrIsRefusedWithAPlace) {
  const std::string good =
      ".equ N, f16(1e1) << 2\n.kernel \"a\\x41\"\nx: vadds.f32 r1, (N), -.5, repeat=3\njump x\n";
  std::mt19937_64 random(8);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = good;
    for (int i = 0; i < 2; ++i) {
      text[random() % text.size()] =
          trial % 4 == 0 ? static_cast<char>(random()) : good[random() % good.size()];
    }
    const std::string error = assembly_error(text);
    ASSERT_TRUE(error == "no error" || error.starts_with("k.s:")) << error;
  }
}

}  // namespace
}  // namespace aicsim::isa
