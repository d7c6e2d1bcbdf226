// Random instances of every transfer, move and matrix row: footprints against what execution really
// does, pieces against the whole, and SIMD kernels against the plain rows.
#include <algorithm>
#include <cstring>

#include "isa/cube/results.h"
#include "isa/simd/kernels.h"
#include "tests/isa/bench_core.h"
#include "tests/isa/random_instruction.h"

namespace aicsim::isa {
namespace {

// All the spaces, one after another.
using Memories = std::vector<std::byte>;
constexpr size_t kSpaceBytes = 2 * kRandomUbBytes;

// Many times faster than ==.
bool same_bytes(const Memories& a, const Memories& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size()) == 0;
}

Memories awkward_memories(DType dtype, std::mt19937_64& random) {
  Memories all;
  const Memories elements = awkward_elements(dtype, random);
  for (size_t shift = 0; all.size() < kSpaceCount * kSpaceBytes; shift += 52) {
    all.insert(all.end(), elements.begin() + shift, elements.end());
    all.insert(all.end(), elements.begin(), elements.begin() + shift);
  }
  return all;
}

int64_t plausible_operand(const OperandSpec& spec, std::mt19937_64& random) {
  const auto up_to = [&](int64_t most) { return static_cast<int64_t>(random() % (most + 1)); };
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, spec.name) != names.end();
  };
  if (spec.is_address()) return 1024 * up_to(2) + (up_to(3) == 0 ? 32 * up_to(3) : 0);
  if (spec.role == OperandRole::Element) return up_to(0xFFFF);
  if (spec.fallback && up_to(1) == 0) return *spec.fallback;
  if (is_one_of({"left", "top"})) return up_to(4) - 2;
  if (is_one_of({"m", "k", "n", "d", "step_k", "step_m", "pos_k", "pos_m", "channels"})) {
    return up_to(1) == 0 ? 16 * up_to(3) : up_to(1) == 0 ? 4 * up_to(10) : up_to(40);
  }
  if (is_one_of({"src_d", "dst_stride", "dst_c0_stride"})) return 1 + up_to(80);
  if (is_one_of({"src_matrix_stride", "dst_matrix_stride"})) return 32 * up_to(40);
  if (spec.name == "src_stride" && !spec.fallback) return 16 * up_to(3);
  if (spec.name == "len_burst" && spec.max > 65535) return 4 * up_to(30);
  return std::clamp(up_to(std::min<int64_t>(spec.max, 3)), spec.min, spec.max);
}

CubeRegisters random_cube_registers(std::mt19937_64& random) {
  const auto map = [&] { return 0x10001 + (random() & 0x0101010100070007) * 2 - random() % 2; };
  return {.fmatrix = map(),
          .fmatrix_b = map(),
          .padding = random(),
          .window_repeats = 0x10000 + (random() & 0x1010003),
          .nd_matrices = uint64_t{2048} << 32 | (1 + (random() & 0x30001)),
          .quantisation = (random() & ~uint64_t{0x7F800000}) | 0x3E000000,
          .leaky_slope = 0x3E800000,
          .column_tables = random() & 0x0707};
}

RandomInstruction random_cube_instruction(const Opcode& opcode, std::mt19937_64& random) {
  for (int attempt = 0; attempt < 5000; ++attempt) {
    RandomInstruction trial{
        .instruction = {.opcode = &opcode, .cube = random_cube_registers(random)}};
    Instruction& in = trial.instruction;
    in.control.ctrl = random() & (kCtrlKeepInfinity | kCtrlHf32 | kCtrlHf32TiesToZero);
    in.control.deq_scale = 0x3400;
    for (size_t i = 0; i < opcode.operands.size(); ++i)
      in.operands.at(i) = plausible_operand(opcode.operands[i], random);
    try {
      opcode.footprint(in, {}, trial.footprint);
      check_footprint(trial.footprint, kSpaceBytes, kSpaceBytes);
      return trial;
    } catch (const Fault&) {
      continue;
    }
  }
  throw std::runtime_error("found no legal " + opcode.name);
}

Memories after(const RandomInstruction& trial, Memories all, ExecuteFunction execute = nullptr,
               uint64_t piece_bytes = UINT64_MAX) {
  CoreState state;
  for (size_t space = index_of(Space::UB); space < kSpaceCount; ++space)
    state.buffers[space] = {&all[space * kSpaceBytes], kSpaceBytes};
  const Instruction& in = trial.instruction;
  if (in.opcode->action == Action::Transfer) {
    move_in_pieces(in, state, trial.footprint, all.data(), piece_bytes);
  } else {
    (execute != nullptr ? execute : in.opcode->execute_plain)(in, state);
  }
  return all;
}

// Calls visit(offset in Memories, bytes) for each run.
template <class Visit>
void for_each_run(const Footprint& footprint, AccessKind kind, Visit visit) {
  for (const Access& access : footprint) {
    for (uint64_t run = 0; access.kind == kind && run < uint64_t{access.repeats} * access.runs;
         ++run) {
      const uint64_t start =
          run / access.runs * access.repeat_stride + run % access.runs * access.run_stride;
      if (start >= access.extent) continue;
      visit(index_of(access.space) * kSpaceBytes + access.base + start,
            std::min(access.run_bytes, access.extent - start));
    }
  }
}

Memories overlaid(Memories under, const Memories& over, const Footprint& footprint,
                  AccessKind kind) {
  for_each_run(footprint, kind,
               [&](size_t at, size_t bytes) { std::memcpy(&under[at], &over[at], bytes); });
  return under;
}

// The one row that may list bytes that it does not write.
bool writes_with_gaps(const Instruction& in) {
  return in.opcode->family.ends_with("nd2nz") && in.operands[2] > 1 && in.operands[7] > 1 &&
         in.operands[8] > 1;
}

// Where a transfer's runs overlap, the order of its pieces matters.
bool overwrites_itself(const Instruction& in, const Footprint& footprint) {
  if (writes_with_gaps(in)) return true;
  std::vector<bool> written(kSpaceCount * kSpaceBytes);
  bool twice = in.opcode->family.ends_with("nd2nz") && in.operands[7] == in.operands[8];
  for_each_run(footprint, AccessKind::Write, [&](size_t at, size_t bytes) {
    for (; bytes > 0; --bytes, ++at) {
      twice = twice || written[at];
      written[at] = true;
    }
  });
  return twice;
}

bool is_outside_vector_unit(const Opcode& opcode) {
  return opcode.action == Action::Transfer || opcode.action == Action::Move ||
         opcode.action == Action::Matrix;
}

// Two memories that agree only where the footprint reads must end up agreeing exactly where it
// reads or writes, and neither may change anywhere else.
TEST(Footprint, OfTransfersMovesAndMadIsAllThatIsReadAndJustWhatIsWritten) {
  std::mt19937_64 random(11);
  const Memories first = awkward_memories(DType::Float32, random);
  Memories opposite = first;
  for (std::byte& byte : opposite) byte = ~byte;
  for (const Opcode& opcode : all_opcodes()) {
    if (!is_outside_vector_unit(opcode)) continue;
    int with_work = 0;
    for (int i = 0; i < 40 || (with_work < 10 && i < 1000); ++i) {
      const RandomInstruction trial = random_cube_instruction(opcode, random);
      const Footprint& footprint = trial.footprint;
      const Memories second = overlaid(opposite, first, footprint, AccessKind::Read);
      const Memories a = after(trial, first);
      const Memories b = after(trial, second);
      ASSERT_TRUE(same_bytes(a, overlaid(first, a, footprint, AccessKind::Write)))
          << trial.description();
      if (!writes_with_gaps(trial.instruction)) {
        ASSERT_TRUE(same_bytes(b, overlaid(second, a, footprint, AccessKind::Write)))
            << trial.description();
      }
      with_work += footprint.count > 0 ? 1 : 0;
    }
    EXPECT_GE(with_work, 10) << opcode.name;
  }
}

TEST(Transfers, GiveTheSameBytesInPiecesOfAnySize) {
  std::mt19937_64 random(12);
  const Memories before = awkward_memories(DType::Float32, random);
  for (const Opcode& opcode : all_opcodes()) {
    for (int i = 0; opcode.action == Action::Transfer && i < 40; ++i) {
      const RandomInstruction trial = random_cube_instruction(opcode, random);
      if (overwrites_itself(trial.instruction, trial.footprint)) continue;
      const uint64_t piece = bytes_of(opcode.result) * (1 + random() % 70);
      ASSERT_TRUE(same_bytes(after(trial, before, nullptr, piece), after(trial, before)))
          << trial.description() << " in pieces of " << piece;
    }
  }
}

// Nearly every sum of awkward elements is NaN, so half the trials have ordinary ones.
TEST(SimdMad, AgreesWithThePlainRow) {
  std::mt19937_64 random(13);
  for (const simd::Target& target : simd::supported_targets()) {
    for (const auto& [name, execute] : target.kernels) {
      const Opcode& opcode = *find_opcode(name);
      if (opcode.action != Action::Matrix) continue;
      const Memories awkward = awkward_memories(opcode.dtype, random);
      Memories ordinary = awkward;
      for (size_t at = 1; at < ordinary.size(); at += 2)
        ordinary[at] = (ordinary[at] & std::byte{0x83}) | std::byte{0x3C};
      for (int i = 0; i < 160; ++i) {
        RandomInstruction trial = random_cube_instruction(opcode, random);
        auto& operands = trial.instruction.operands;
        if (i % 4 == 0) {  // few rows, of enough columns for the widest tile
          operands = {0, 0, 0, 1 + i % 15, 1 + i % 23, 49 + i % 101, i % 3 / 2, i % 3};
        }
        const Memories& before = random() % 2 == 0 ? awkward : ordinary;
        ASSERT_TRUE(same_bytes(after(trial, before, execute), after(trial, before)))
            << target.name << " differs on " << trial.description();
      }
    }
  }
}

TEST(SimdNarrowing, AgreesWithThePlainVersion) {
  std::mt19937_64 random(14);
  const Memories sums = awkward_elements(DType::Float32, random);
  for (const simd::Target& target : simd::supported_targets()) {
    for (const DType to : {DType::Float16, DType::BFloat16, DType::Float32}) {
      for (int mode = 0; mode < 4; ++mode) {
        const auto result_of = [&](NarrowFunction narrow) {
          Memories out(sums.size());
          narrow({sums.data(), 64, out.data(), 64, sums.size() / 64}, to, mode % 2 != 0,
                 mode / 2 * kCtrlKeepInfinity);
          return out;
        };
        EXPECT_TRUE(result_of(target.narrow_sums) == result_of(narrow_sums_plain))
            << target.name << " to " << name_of(to) << " in mode " << mode;
      }
    }
  }
}

}  // namespace
}  // namespace aicsim::isa
