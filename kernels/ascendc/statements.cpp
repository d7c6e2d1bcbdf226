#include "kernels/ascendc/statements.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace aicsim::ascendc {
namespace {

static_assert(static_cast<DType>(Type::U64) == DType::UInt64 &&
              static_cast<DType>(Type::S4) == DType::Int4);
static_assert(static_cast<Pipe>(Unit::All) == Pipe::All &&
              static_cast<Space>(Memory::FB) == Space::FB);

size_t hash_of(const CallName& name) {
  const uint64_t key = reinterpret_cast<uintptr_t>(name.row) ^
                       reinterpret_cast<uintptr_t>(name.file) << 8 ^
                       static_cast<uint64_t>(name.line) << 24;
  return key * 0x9E3779B97F4A7C15 >> 40;
}

const isa::Opcode* opcode_for(const Mnemonic& mnemonic) {
  if (mnemonic.type == Type::None) return isa::find_opcode(mnemonic.name);
  const auto type = static_cast<DType>(mnemonic.type);
  std::vector<std::string> suffixes;
  if (mnemonic.result != Type::None) {
    const auto result = static_cast<DType>(mnemonic.result);
    suffixes.push_back(fmt::format("{}2{}", suffix_of(type), suffix_of(result)));
    if (mnemonic.rounding != 0) suffixes.back() += mnemonic.rounding;
    if (bits_of(result) == 8) suffixes.push_back(fmt::format("{}2b8", suffix_of(type)));
  }
  if (mnemonic.result == Type::None || mnemonic.result == mnemonic.type) {
    suffixes.emplace_back(suffix_of(type));
    suffixes.push_back(fmt::format("b{}", bits_of(type)));
    suffixes.push_back(fmt::format("b{}s", bits_of(type)));
  }
  for (const std::string& suffix : suffixes) {
    for (const char separator : {'.', '_'}) {
      const std::string name = fmt::format("{}{}{}", mnemonic.name, separator, suffix);
      if (const isa::Opcode* opcode = isa::find_opcode(name)) return opcode;
    }
  }
  return nullptr;
}

}  // namespace

std::string explain_absence(const Mnemonic& mnemonic) {
  if (mnemonic.type == Type::None) return fmt::format("there is no `{}`", mnemonic.name);
  std::string text = fmt::format("the chip has no `{}` for {}", mnemonic.name,
                                 name_of(static_cast<DType>(mnemonic.type)));
  if (mnemonic.result != Type::None) {
    text += fmt::format(" to {}", name_of(static_cast<DType>(mnemonic.result)));
  }
  if (std::string_view(mnemonic.name) == "vconv") text += " with this RoundMode";
  return text;
}

Call& Statements::look_up(Site site, const Mnemonic& mnemonic, size_t operands, bool is_implied) {
  const CallName name(site, mnemonic, operands, is_implied);
  for (size_t slot = hash_of(name);; ++slot) {
    Call* call = slots_[slot & (slots_.size() - 1)];
    if (call == nullptr) return add(name, mnemonic, is_implied);
    if (call->name == name) return *call;
  }
}

Call& Statements::add(const CallName& name, const Mnemonic& mnemonic, bool is_implied) {
  Call& call =
      calls_.emplace_back(Call{.name = name, .mnemonic = mnemonic, .is_implied = is_implied});
  if (const isa::Opcode* opcode = opcode_for(mnemonic)) {
    call.opcode = opcode;
    call.specs = opcode->operands;
    call.first_source = opcode->has_result() ? 1 : 0;
    call.is_short = call.specs.size() <= Call::kFewOperands && opcode->footprint == nullptr &&
                    !opcode->steers_addresses &&
                    std::ranges::none_of(call.specs, &isa::OperandSpec::is_address);
    call.needs = part(opcode->pipe);
    for (size_t i = 0; i < call.specs.size(); ++i) {
      const isa::OperandSpec& spec = call.specs[i];
      call.usual[i] = spec.fallback.value_or(0);
      if (!spec.is_address() && !spec.is_data) call.shaping |= static_cast<OperandSet>(1U << i);
      if (spec.is_address() && !spec.fallback) call.needs |= part(spec.space);
    }
  }
  if (calls_.size() * 2 > slots_.size()) {
    slots_.assign(slots_.size() * 4, nullptr);
    for (Call& known : calls_) place(known);
  } else {
    place(call);
  }
  return call;
}

void Statements::place(Call& call) {
  size_t slot = hash_of(call.name);
  while (slots_[slot & (slots_.size() - 1)] != nullptr) ++slot;
  slots_[slot & (slots_.size() - 1)] = &call;
}

void Statements::number(Call& call) {
  isa::Statement statement{.opcode = call.opcode, .source = {call.name.file, call.name.line}};
  for (size_t i = 0; i < call.opcode->operands.size(); ++i) {
    const bool is_result = call.opcode->operands[i].role == isa::OperandRole::Result;
    statement.operands.push_back({is_result, is_result ? 0 : call.usual[i]});
  }
  call.pc = pc_of(std::move(statement), &call);
  if (call.scalar_pc == Call::kNoPc) call.scalar_pc = call.pc;
}

uint32_t Statements::scalar_pc(const isa::SourceLine& source) {
  return pc_of({isa::find_opcode("add"), {{true, 0}, {true, 0}, {true, 1}}, source}, nullptr);
}

const Call& Statements::scalar_code(Site site) {
  Call& call = look_up(site, "add", 0, false);
  if (call.pc == Call::kNoPc) {
    call.pc = call.scalar_pc = scalar_pc(isa::SourceLine{site.file, site.line});
  }
  return call;
}

uint32_t Statements::pc_of(isa::Statement statement, const Call* call) {
  const bool is_implied = call != nullptr && call->is_implied;
  std::string name = statement.opcode->name;
  // Flags between different pipes are different statements.
  for (size_t i = 0; i < statement.operands.size(); ++i) {
    if (statement.opcode->operands[i].role == isa::OperandRole::Pipe) {
      name += std::to_string(statement.operands[i].value);
    }
  }
  const auto [entry, is_new] =
      numbers_.try_emplace({statement.source.file, statement.source.line, name, is_implied},
                           static_cast<uint32_t>(statements_.size()));
  if (is_new) {
    statements_.push_back(std::move(statement));
    is_implied_.push_back(is_implied);
  }
  return entry->second;
}

}  // namespace aicsim::ascendc
