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

void check_input(const Operator& op, const std::string& name, const TensorDesc& tensor) {
  const InputSpec& spec = declared(op.inputs, name, "inputs", "input");
  const std::string key = "inputs." + name;
  const std::string subject = fmt::format("{}'s input '{}'", op.name, name);
  require_one_of(spec.dtypes, tensor.dtype, key + ".dtype", subject);
  if (tensor.format && !op.formats.empty()) {
    require_one_of(op.formats, *tensor.format, key + ".format", subject);
  }
  if (tensor.shape.size() > kMaxRank) {
    throw KeyError(key + ".shape", fmt::format("{} has more than {} axes", subject, kMaxRank));
  }
  if (std::any_of(tensor.shape.begin(), tensor.shape.end(), [](int64_t n) { return n < 1; })) {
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

std::vector<TensorDesc> prepare_call(const Operator& op, OpCall& call) {
  for (const auto& [name, tensor] : call.inputs) check_input(op, name, tensor);
  for (const InputSpec& spec : op.inputs) {
    if (spec.optional || call.inputs.contains(spec.name)) continue;
    throw KeyError("inputs", fmt::format("{} needs the input '{}'", op.name, spec.name));
  }
  for (auto& [name, value] : call.attrs) check_attribute(op, name, value);
  for (const AttrSpec& spec : op.attrs) {
    if (call.attrs.contains(spec.name)) continue;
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
  for (const Algorithm& algorithm : op.algorithms) {
    names.push_back(algorithm.name);
    if (!is_automatic && !equal_ignoring_case(name, algorithm.name)) continue;
    const auto objection = algorithm.objection ? algorithm.objection(call, chip) : std::nullopt;
    if (!objection) return algorithm;
    objections.push_back(fmt::format("'{}' does not apply: {}", algorithm.name, *objection));
  }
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
