// Single instructions, checked against the table.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "configs/chip.h"
#include "isa/element.h"
#include "isa/support/names.h"
#include "kernels/tik/errors.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::tik {
namespace {

// The name as it is, or with the type of one of its tensors, a source's before a destination's.
const isa::Opcode& find_instruction(std::string_view name, const Operands& operands,
                                    const Where& where) {
  if (const isa::Opcode* exact = isa::find_opcode(name)) return *exact;
  std::vector<DType> types;
  for (const bool is_destination : {false, true}) {
    for (const auto& [operand, value] : operands) {
      if (value.tensor && (operand == "dst" || operand == "c") == is_destination) {
        types.push_back(value.tensor->dtype);
      }
    }
  }
  if (!types.empty()) {
    const std::string_view type = suffix_of(types.front());
    const int bits = bits_of(types.front());
    for (const std::string& typed :
         {fmt::format("{}.{}2{}", name, type, suffix_of(types.back())),
          fmt::format("{}.{}", name, type), fmt::format("{}.b{}", name, bits),
          fmt::format("{}_b{}", name, bits), fmt::format("{}_b{}s", name, bits)}) {
      if (const isa::Opcode* found = isa::find_opcode(typed)) return *found;
    }
  }
  std::vector<std::string> known;
  for (const isa::Opcode& opcode : isa::all_opcodes()) known.push_back(opcode.name);
  refuse(where, fmt::format("there is no instruction '{}'{}; {}", name,
                            types.empty() ? "" : fmt::format(" for {}", name_of(types.front())),
                            suggest(name, known)));
}

Expr encode_operand(const isa::Opcode& opcode, const isa::OperandSpec& spec, const Value& value,
                    const Where& where) {
  const auto fail = [&](const std::string& cause) {
    refuse(where, fmt::format("operand {} of {} {}", spec.name, opcode.name, cause));
  };
  if (spec.role == isa::OperandRole::Element && value.is_number) {
    if (!value.real && !is_float(spec.dtype)) return value.expr;
    const double number = value.real.value_or(static_cast<double>(value.expr.constant().value()));
    return static_cast<int64_t>(isa::encode_element(spec.dtype, number));
  }
  if (value.real) fail(fmt::format("takes an integer, not {}", *value.real));
  if (spec.is_address() && value.tensor && value.tensor->space != spec.space) {
    fail(fmt::format("is in {}, but '{}' is in {}", name_of(spec.space), value.tensor->buffer,
                     name_of(value.tensor->space)));
  }
  const auto known = value.expr.constant();
  if (!known && spec.role == isa::OperandRole::Pipe) fail("must be a constant");
  if (known && !spec.accepts(*known)) {
    fail(fmt::format("is {} to {}, not {}", spec.min, spec.max, *known));
  }
  return value.expr;
}

void check_operand_names(const isa::Opcode& opcode, const Operands& operands, const Where& where) {
  std::vector<std::string> known;
  for (const isa::OperandSpec& spec : opcode.operands) {
    if (spec.role == isa::OperandRole::Label) {
      refuse(where, fmt::format("write {} with for_range or when", opcode.name));
    }
    if (spec.role != isa::OperandRole::Result) known.emplace_back(spec.name);
  }
  std::set<std::string> seen;
  for (const auto& [name, value] : operands) {
    if (value.tensor && (name == "reads" || name == "writes")) continue;
    if (std::find(known.begin(), known.end(), name) == known.end()) {
      refuse(where,
             fmt::format("{} has no operand '{}'; {}", opcode.name, name, suggest(name, known)));
    }
    if (!seen.insert(name).second) {
      refuse(where, fmt::format("operand {} of {} is given twice", name, opcode.name));
    }
  }
}

ir::Call bind_operands(const isa::Opcode& opcode, const Operands& operands, const Where& where) {
  check_operand_names(opcode, operands, where);
  ir::Call call{&opcode};
  for (const isa::OperandSpec& spec : opcode.operands) {
    const auto given = std::find_if(operands.begin(), operands.end(),
                                    [&](const auto& named) { return named.first == spec.name; });
    if (given == operands.end()) {
      if (!spec.fallback && spec.role != isa::OperandRole::Result) {
        refuse(where, fmt::format("{} needs its operand {}", opcode.name, spec.name));
      }
      call.operands.emplace_back(spec.fallback.value_or(0));
      continue;
    }
    call.operands.push_back(encode_operand(opcode, spec, given->second, where));
    // Such as the base of a gather.
    if (given->second.tensor && spec.role == isa::OperandRole::Integer &&
        opcode.footprint != nullptr) {
      call.also_reads.push_back(given->second.tensor->buffer);
    }
  }
  for (const auto& [name, value] : operands) {
    if (name == "reads") call.also_reads.push_back(value.tensor.value().buffer);
    if (name == "writes") call.also_writes.push_back(value.tensor.value().buffer);
  }
  return call;
}

std::string_view mnemonic_of(Space space) {
  constexpr std::array<std::string_view, kSpaceCount> kMnemonics{"gm", "ubuf", "cbuf", "ca",
                                                                 "cb", "cc",   "bt",   "fbuf"};
  return kMnemonics[index_of(space)];
}

std::string scalar_access(std::string_view verb, const Tensor& element, const Where& where) {
  if (element.space != Space::UB && element.space != Space::GM) {
    refuse(where, fmt::format("the scalar unit cannot reach '{}', in {}", element.buffer,
                              name_of(element.space)));
  }
  DType dtype = element.dtype == DType::Bool ? DType::UInt8 : element.dtype;
  if (bits_of(dtype) == 64) dtype = DType::Int64;
  return fmt::format("{}_{}.{}", verb, element.space == Space::UB ? "ub" : "gm", suffix_of(dtype));
}

// The low `count` bits, for a count of 0 to 64.
Expr low_mask(const Expr& count) { return ((Expr(1) << count) - 1) | (0 - is_equal(count, 64)); }

}  // namespace

Expr Kernel::call(std::string_view instruction, const Operands& operands, const Where& where) {
  for (const auto& [name, value] : operands) {
    if (value.tensor) check_reachable(*value.tensor, where);
  }
  const isa::Opcode& opcode = find_instruction(instruction, operands, where);
  const bool is_flag =
      opcode.action == isa::Action::SetFlag || opcode.action == isa::Action::WaitFlag;
  if (is_flag && !kernel_.has_own_flags) {
    refuse(where, "the compiler chooses this kernel's flags; set own_flags to write them all");
  }
  if (const auto reason = core().why_not(opcode)) {
    refuse(where,
           fmt::format("{}: a {} core of {} {}", opcode.name, core().name, chip_.name, *reason));
  }
  ir::Call made = bind_operands(opcode, operands, where);
  if (opcode.has_result()) made.result = builder_.unique_name("value");
  Expr result = opcode.has_result() ? Expr::variable(made.result) : 0;
  write(std::move(made), where);
  return result;
}

Expr Kernel::load(const Tensor& element, const Where& where) {
  return call(scalar_access("ld", element, where), {{"address", element}}, where);
}

void Kernel::store(const Tensor& element, const Value& value, const Where& where) {
  call(scalar_access("st", element, where), {{"address", element}, {"value", value}}, where);
}

void Kernel::data_move(const Tensor& dst, const Tensor& src, const Expr& bursts, const Expr& length,
                       const Expr& src_gap, const Expr& dst_gap, const Where& where) {
  const std::string name =
      fmt::format("copy_{}_to_{}", mnemonic_of(src.space), mnemonic_of(dst.space));
  if (isa::find_opcode(name) == nullptr) {
    refuse(where,
           fmt::format("no burst copy goes from {} to {}", name_of(src.space), name_of(dst.space)));
  }
  call(name,
       {{"dst", dst},
        {"src", src},
        {"n_burst", bursts},
        {"len_burst", length},
        {"src_gap", src_gap},
        {"dst_gap", dst_gap}},
       where);
}

void Kernel::mask_lanes(const Expr& lanes, const Where& where) {
  constexpr int64_t kWordBits = 64;
  const int64_t known = lanes.constant().value_or(0);
  if (known < 0 || known > 2 * kWordBits) {
    refuse(where, fmt::format("a mask has 0 to {} lanes, not {}", 2 * kWordBits, known));
  }
  call("set_mask_norm", {}, where);
  call("set_vector_mask",
       {{"high", low_mask(larger(lanes - kWordBits, 0))},
        {"low", low_mask(smaller(lanes, kWordBits))}},
       where);
}

void Kernel::mask_count(const Expr& elements, const Where& where) {
  call("set_mask_count", {}, where);
  call("set_vector_mask", {{"high", 0}, {"low", elements}}, where);
}

void Kernel::transpose_blocks(const std::vector<Tensor>& dst, const std::vector<Tensor>& src,
                              const Operands& operands, const Where& where) {
  constexpr size_t kEach = 8;  // addresses in a register
  if (dst.size() != 2 * kEach || src.size() != 2 * kEach) {
    refuse(where, "transpose_blocks takes 16 destination blocks and 16 source blocks");
  }
  Operands transpose = operands;
  for (size_t va = 0; va < 4; ++va) {
    Operands addresses{{"va", va}};
    for (size_t i = 0; i < kEach; ++i) {
      const Tensor& block = (va < 2 ? dst : src)[va % 2 * kEach + i];
      addresses.emplace_back(fmt::format("a{}", i), block);
      transpose.emplace_back(va < 2 ? "writes" : "reads", block);
    }
    call("set_va_reg_sb", addresses, where);
  }
  transpose.insert(transpose.end(), {{"dst_va", 0}, {"src_va", 2}});
  call("scatter_vnchwconv", transpose, where);
}

void Kernel::set_flag(Pipe from, Pipe to, const Expr& id, const Where& where) {
  call("set_flag", {{"from", from}, {"to", to}, {"id", id}}, where);
}

void Kernel::wait_flag(Pipe from, Pipe to, const Expr& id, const Where& where) {
  call("wait_flag", {{"from", from}, {"to", to}, {"id", id}}, where);
}

void Kernel::barrier(Pipe pipe, const Where& where) {
  call("pipe_barrier", {{"pipe", pipe}}, where);
}

void Kernel::signal_cores(Pipe after, Audience audience, const Expr& id, const Where& where) {
  const Expr message = (id << 8) + (1 + (static_cast<int64_t>(audience) << 4));
  call("ffts_cross_core_sync", {{"pipe", after}, {"message", message}}, where);
}

void Kernel::wait_cores(const Expr& id, const Where& where) {
  call("wait_flag_dev", {{"id", id}}, where);
}

}  // namespace aicsim::kernels::tik
