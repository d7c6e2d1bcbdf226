// Checks a call against an operator's declarations.
#include <fmt/format.h>

#include <algorithm>

#include "isa/support/names.h"
#include "kernels/ops/operator.h"

namespace aicsim::kernels {
namespace {

// The declaration of that name. `section` is the job key that the name stands under.
template <typename Spec>
const Spec& declared(const std::vector<Spec>& specs, const std::string& name,
                     std::string_view section, std::string_view what) {
  std::vector<std::string> names;
  for (const Spec& spec : specs) {
    if (spec.name == name) return spec;
    names.push_back(spec.name);
  }
  throw KeyError(fmt::format("{}.{}", section, name),
                 fmt::format("unknown {} '{}'; {}", what, name, suggest(name, names)));
}

template <typename Choice>
void require_one_of(const std::vector<Choice>& choices, Choice given, const std::string& key,
                    const std::string& subject) {
  if (std::find(choices.begin(), choices.end(), given) != choices.end()) return;
  std::vector<std::string_view> names;
  names.reserve(choices.size());
  for (const Choice choice : choices) names.push_back(name_of(choice));
  throw KeyError(key, fmt::format("{} cannot be {}; it takes {}", subject, name_of(given),
                                  fmt::join(names, ", ")));
}

// Whether `tensor` is `stem` and a number without leading zeros.
bool is_member_of(std::string_view stem, std::string_view tensor) {
  if (!tensor.starts_with(stem)) return false;
  const std::string_view number = tensor.substr(stem.size());
  return !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos &&
         (number.size() == 1 || number.front() != '0');
}

const InputSpec& declared_input(const Operator& op, const OpCall& call, const std::string& name) {
  const InputSpec* spec = op.find_input(name);
  if (spec == nullptr) {
    std::vector<std::string> names;
    for (const InputSpec& input : op.inputs) {
      names.push_back(input.variadic ? input.name + "0" : input.name);
      if (input.variadic) names.push_back(input.name + "1");
    }
    throw KeyError("inputs." + name,
                   fmt::format("unknown input '{}'; {}", name, suggest(name, names)));
  }
  if (spec->variadic) {
    const std::vector<std::string> members = call.members(spec->name);
    if (std::find(members.begin(), members.end(), name) == members.end()) {
      throw KeyError("inputs." + name, fmt::format("{} has '{}' but no '{}{}'", op.name, name,
                                                   spec->name, members.size()));
    }
  }
  return *spec;
}

void check_input(const Operator& op, const InputSpec& spec, const std::string& name,
                 const TensorDesc& tensor) {
  const std::string key = "inputs." + name;
  const std::string subject = fmt::format("{}'s input '{}'", op.name, name);
  std::vector<DType> dtypes = spec.dtypes;
  if (op.ai_cpu) {
    for (const DType dtype : op.ai_cpu->more_dtypes) {
      if (std::ranges::count(dtypes, dtype) == 0) dtypes.push_back(dtype);
    }
  }
  require_one_of(dtypes, tensor.dtype, key + ".dtype", subject);
  if (tensor.format && !op.formats.empty()) {
    require_one_of(op.formats, *tensor.format, key + ".format", subject);
  }
  if (tensor.shape.size() > kMaxRank) {
    throw KeyError(key + ".shape", fmt::format("{} has more than {} axes", subject, kMaxRank));
  }
  const int64_t least = op.ai_cpu && op.ai_cpu->takes_empty ? 0 : 1;
  if (std::ranges::any_of(tensor.shape, [&](int64_t extent) { return extent < least; })) {
    throw KeyError(key + ".shape",
                   fmt::format("{} is empty: {}", subject, to_string(tensor.shape)));
  }
}

void check_attribute(const Operator& op, const std::string& name, AttrValue& value) {
  const AttrSpec& spec = declared(op.attrs, name, "attrs", "attribute");
  if (value.index() != static_cast<size_t>(spec.type)) {
    throw KeyError("attrs." + name, fmt::format("the attribute '{}' has the wrong type", name));
  }
  if (spec.choices.empty()) return;
  auto& text = std::get<std::string>(value);
  for (const std::string& choice : spec.choices) {
    if (!equal_ignoring_case(choice, text)) continue;
    text = choice;
    return;
  }
  throw KeyError("attrs." + name, fmt::format("{} cannot be '{}'; it takes {}", name, text,
                                              fmt::join(spec.choices, ", ")));
}

}  // namespace

std::vector<std::string> OpCall::members(const std::string& name) const {
  std::vector<std::string> names;
  while (inputs.contains(name + std::to_string(names.size()))) {
    names.push_back(name + std::to_string(names.size()));
  }
  return names;
}

const InputSpec* Operator::find_input(std::string_view tensor) const {
  const auto found = std::find_if(inputs.begin(), inputs.end(), [&](const InputSpec& spec) {
    return spec.variadic ? is_member_of(spec.name, tensor) : spec.name == tensor;
  });
  return found == inputs.end() ? nullptr : &*found;
}

std::string Operator::output_name(size_t index) const {
  const size_t last = outputs.size() - 1;
  if (index < last || !outputs[last].variadic) return outputs.at(index).name;
  return outputs[last].name + std::to_string(index - last);
}

std::string_view name_of(Engine engine) { return engine == Engine::AiCore ? "ai_core" : "ai_cpu"; }

std::optional<std::string> why_not_ai_core(const Operator& op, const OpCall& call) {
  if (op.algorithms.empty()) return "it has no AI Core kernel";
  for (const auto& [name, tensor] : call.inputs) {
    if (std::ranges::count(op.find_input(name)->dtypes, tensor.dtype) == 0) {
      return fmt::format("its AI Core kernel does not take {}", name_of(tensor.dtype));
    }
    if (tensor.elements() == 0) return "its AI Core kernel does not take an empty tensor";
  }
  for (const auto& [name, value] : call.attrs) {
    const auto* dtype = std::get_if<DType>(&value);
    if (dtype != nullptr && op.ai_cpu && std::ranges::count(op.ai_cpu->more_dtypes, *dtype) > 0) {
      return fmt::format("its AI Core kernel does not give {}", name_of(*dtype));
    }
  }
  return std::nullopt;
}

void check_indices(const Operator& op, const OpCall& call, const std::string& input,
                   const WideTensor& values) {
  const InputSpec* spec = op.find_input(input);
  if (spec == nullptr || !spec->indexed_entries) return;
  const int64_t entries = spec->indexed_entries(call);
  for (size_t i = 0; i < values.integers.size(); ++i) {
    if (values.integers[i] >= -entries && values.integers[i] < entries) continue;
    throw KeyError("inputs." + input,
                   fmt::format("element {} of {} is {}, but an index must be from {} to {}", i,
                               input, values.integers[i], -entries, entries - 1));
  }
}

std::vector<TensorDesc> prepare_call(const Operator& op, OpCall& call) {
  for (const auto& [name, tensor] : call.inputs) {
    check_input(op, declared_input(op, call, name), name, tensor);
  }
  for (const InputSpec& spec : op.inputs) {
    const std::string first = spec.variadic ? spec.name + "0" : spec.name;
    if (spec.optional || call.inputs.contains(first)) continue;
    throw KeyError("inputs", fmt::format("{} needs the input '{}'", op.name, first));
  }
  for (auto& [name, value] : call.attrs) check_attribute(op, name, value);
  for (const AttrSpec& spec : op.attrs) {
    if (call.attrs.contains(spec.name) || (spec.optional && !spec.fallback)) continue;
    if (!spec.fallback) {
      throw KeyError("attrs", fmt::format("{} needs the attribute '{}'", op.name, spec.name));
    }
    call.attrs.emplace(spec.name, *spec.fallback);
    call.defaulted_attrs.insert(spec.name);
  }
  return op.infer(call);
}

const Algorithm& choose_algorithm(const Operator& op, const OpCall& call, const configs::Chip& chip,
                                  std::string_view name) {
  const bool is_automatic = equal_ignoring_case(name, "auto");
  std::vector<std::string> names{"auto"};
  std::vector<std::string> objections;
  const Algorithm* fallback = nullptr;
  for (const Algorithm& algorithm : op.algorithms) {
    names.push_back(algorithm.name);
    if (!is_automatic && !equal_ignoring_case(name, algorithm.name)) continue;
    const auto objection = algorithm.objection ? algorithm.objection(call, chip) : std::nullopt;
    if (objection) {
      objections.push_back(fmt::format("'{}' does not apply: {}", algorithm.name, *objection));
    } else if (!is_automatic || !algorithm.is_preferred || algorithm.is_preferred(call, chip)) {
      return algorithm;
    } else if (fallback == nullptr) {
      fallback = &algorithm;
    }
  }
  if (fallback != nullptr) return *fallback;
  throw KeyError("algorithm", objections.empty() ? fmt::format("{} has no algorithm '{}'; {}",
                                                               op.name, name, suggest(name, names))
                                                 : fmt::format("{}", fmt::join(objections, "; ")));
}

Compiled compile_call(const Algorithm& algorithm, const OpCall& call, const configs::Chip& chip,
                      const Tiling& tiling, const IrObserver& observer) {
  const std::vector<Knob> knobs = algorithm.knobs(chip);
  for (const auto& [name, value] : tiling) {
    const Knob& knob = declared(knobs, name, "tiling", "knob");
    if (value >= knob.min && value <= knob.max) continue;
    throw KeyError("tiling." + name, fmt::format("{} is {}, but on {} it must be from {} to {}",
                                                 name, value, chip.name, knob.min, knob.max));
  }
  return algorithm.compile(call, chip, tiling, observer);
}

}  // namespace aicsim::kernels
