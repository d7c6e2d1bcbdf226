// The table's own consistency, and the pages that describe it.
#include "isa/table/manual.h"

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "isa/assembly.h"
#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using Manual = BenchCore;

std::string doc_path(const std::string& name) { return AICSIM_SOURCE_DIR "/docs/" + name; }

std::string doc_text(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(doc_path(name)).rdbuf();
  return text.str();
}

std::string documented_kernel(const std::string& name) {
  const std::string page = doc_text("assembly.md");
  const size_t start = page.find(".kernel " + name);
  return page.substr(start, page.find("```", start) - start);
}

TEST_F(Manual, TheReferenceIsUpToDate) {
  if (std::getenv("AICSIM_UPDATE_DOCS") != nullptr)
    std::ofstream(doc_path("isa.md")) << instruction_manual();
  EXPECT_TRUE(doc_text("isa.md") == instruction_manual()) << "docs/isa.md is stale; run ./dev docs";
}

TEST_F(Manual, TheWorkedKernelComputesWhatItSays) {
  // This core is block 3 of 5, so it has tile 3 and the short tile 8.
  constexpr int kTile = 2048;
  constexpr int kCount = 8 * kTile + 101;
  gm.resize(0x40000);
  arguments = {0, 0x20000, kCount};
  put(DType::Float32, 0, ramp(kCount + 8), Space::GM);
  run(documented_kernel("scale_and_shift"));
  Numbers expected(kCount + 8);
  for (int i = 0; i < kCount; ++i) {
    if (i / kTile % 5 == 3) expected[i] = 0.5 * i + 1;
  }
  EXPECT_EQ(get(DType::Float32, 0x20000, expected.size(), Space::GM), expected);
}

TEST_F(Manual, TheWorkedMatMulComputesWhatItSays) {
  Numbers a(size_t{32} * 48);
  Numbers b(size_t{48} * 64);
  for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<double>(i * i % 11) - 5;
  for (size_t i = 0; i < b.size(); ++i) b[i] = static_cast<double>(i * i % 13) - 6;
  Numbers c(size_t{32} * 64);
  for (size_t i = 0; i < c.size(); ++i) {
    for (size_t p = 0; p < 48; ++p) c[i] += a[i / 64 * 48 + p] * b[p * 64 + i % 64];
  }
  gm.resize(0x6000);
  arguments = {0, 0x2000, 0x4000};
  put(DType::Float16, 0, a, Space::GM);
  put(DType::Float16, 0x2000, b, Space::GM);
  run(documented_kernel("small_matmul"));
  EXPECT_EQ(get(DType::Float16, 0x4000, c.size(), Space::GM), c);
}

TEST(Table, EveryOpcodeHasWhatItsActionNeeds) {
  for (const Opcode& opcode : all_opcodes()) {
    SCOPED_TRACE(opcode.name);
    EXPECT_EQ(find_opcode(opcode.name), &opcode);
    EXPECT_TRUE(opcode.name.starts_with(opcode.family));
    EXPECT_EQ(opcode.execute != nullptr,
              opcode.action == Action::Control || opcode.action == Action::Vector ||
                  opcode.action == Action::Move || opcode.action == Action::Matrix);
    EXPECT_EQ(opcode.move != nullptr, opcode.action == Action::Transfer);
    EXPECT_EQ(opcode.compute != nullptr,
              opcode.action == Action::Compute && opcode.work != ScalarWork::End);
  }
}

TEST(Table, OperandsHaveDistinctNamesAndLegalDefaults) {
  for (const Opcode& opcode : all_opcodes()) {
    SCOPED_TRACE(opcode.name);
    EXPECT_LE(opcode.operands.size(), kMaxOperands);
    std::set<std::string_view> names{""};
    for (const OperandSpec& spec : opcode.operands) {
      EXPECT_TRUE(names.insert(spec.name).second) << spec.name;
      EXPECT_TRUE(spec.accepts(spec.fallback.value_or(spec.min))) << spec.name;
    }
  }
}

}  // namespace
}  // namespace aicsim::isa
