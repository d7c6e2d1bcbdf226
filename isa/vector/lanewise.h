// Builds rows whose every lane is a function of the same lane of the sources.
#pragma once

#include <string>
#include <type_traits>

#include "isa/numerics/lane_types.h"
#include "isa/table/row.h"
#include "isa/vector/forms.h"

namespace aicsim::isa {

// What a row's lambda sees of one lane.
template <class Source, class Result>
struct Lane {
  typename Source::Value a;  // src or src0
  typename Source::Value b;  // src1
  typename Source::Value s;  // the scalar
  typename Result::Value d;  // what dst held
  const Instruction& in;

  // As it would be stored.
  auto rounded(typename Source::Value value) const {
    return Source::load(Source::store(value, in.control.ctrl));
  }
  // Cut to the element's width, whatever CTRL says.
  static auto wrapped(uint64_t bits) { return Source::load(bits); }
};

// In a row's list of types, one whose result has another type than its sources.
template <class From, class To, Rounding kMode = Rounding::NearestEven>
struct Into {};

struct RepeatOperands {
  RepeatData src0;
  RepeatData src1;
  RepeatData dst;
};

using RepeatFunction = void (*)(const Instruction&, uint64_t scalar, RepeatOperands&);

// Each repeat reads all that it needs and then writes, which defines every overlap.
void map_repeats(const Form& form, const Instruction& in, CoreState& state,
                 RepeatFunction function);

// The operands that a form places, with their ranges and defaults.
std::vector<RowOperand> operands_of(const Form& form);
RowOperand repeat_operand();
RowOperand block_stride_operand(std::string_view name, int64_t max);
RowOperand repeat_stride_operand(std::string_view name, int64_t max);

// "f16", or "f162f32" if they differ.
std::string type_suffix(DType source, DType result);

void require_paired_lanes(const Repeats& repeats);

template <const Form& kForm>
void lanewise_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  const Opcode& opcode = *in.opcode;
  const Repeats repeats = masked_repeats(in, kForm.repeat, lanes_of(in));
  footprint.count = 0;
  footprint.steps = repeats.count;
  if (repeats.count == 0) return;
  if (opcode.dtype == DType::Int4 || opcode.result == DType::Int4) require_paired_lanes(repeats);
  add_lanes(footprint, in, strided(in, kForm.dst, opcode.result), repeats);
  if constexpr (kForm.src0.exists()) {
    add_lanes(footprint, in, strided(in, kForm.src0, opcode.dtype), repeats);
  }
  if constexpr (kForm.src1.exists()) {
    add_lanes(footprint, in, strided(in, kForm.src1, opcode.dtype), repeats);
  }
  if constexpr (kForm.reads_dst) {
    add_lanes(footprint, in, strided(in, kForm.dst, opcode.result), repeats).kind =
        AccessKind::Read;
  }
}

template <const Form& kForm, class Op, class Type>
struct Lanewise : Lanewise<kForm, Op, Into<Type, Type>> {};

template <const Form& kForm, class Op, class Source, class Result, Rounding kMode>
struct Lanewise<kForm, Op, Into<Source, Result, kMode>> {
  static constexpr bool kConverts = !std::is_same_v<Source, Result>;

  static void compute(const Instruction& in, uint64_t scalar, RepeatOperands& data) {
    const uint64_t ctrl = in.control.ctrl;
    Lane<Source, Result> x{.s = Source::load(scalar), .in = in};
    for (size_t lane = 0; lane < lanes_of(Source::kType, Result::kType); ++lane) {
      if constexpr (kForm.src0.exists()) x.a = data.src0.get<Source>(lane);
      if constexpr (kForm.src1.exists()) x.b = data.src1.get<Source>(lane);
      if constexpr (kForm.reads_dst) x.d = data.dst.get<Result>(lane);
      if constexpr (kConverts) {
        data.dst.set<Result>(lane, Result::convert(Op{}(x), kMode, ctrl));
      } else {
        data.dst.set<Result>(lane, Result::store(Op{}(x), ctrl));
      }
    }
  }

  static uint64_t execute(const Instruction& in, CoreState& state) {
    map_repeats(kForm, in, state, compute);
    return 0;
  }

  static Variant variant(std::string suffix = "") {
    return {std::move(suffix), Source::kType, Result::kType, execute};
  }
};

// Names the variants: "vadd.f16", or "vmulconv_f162s8" when every one of them converts.
Row lanewise_row(std::string_view mnemonic, const Form& form, FootprintFunction footprint,
                 std::initializer_list<Variant> variants, std::string_view summary);

template <const Form& kForm, class... Types, class Op>
Row lanewise(std::string_view mnemonic, std::string_view summary, Op) {
  return lanewise_row(mnemonic, kForm, lanewise_footprint<kForm>,
                      {Lanewise<kForm, Op, Types>::variant()...}, summary);
}

}  // namespace aicsim::isa
