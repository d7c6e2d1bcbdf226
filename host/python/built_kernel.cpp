#include "host/python/built_kernel.h"

#include <algorithm>
#include <memory>
#include <set>

#include "host/jobs/job.h"
#include "kernels/recipe/recipe.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_schedule.h"
#include "kernels/tiling_model.h"

namespace aicsim::host {
namespace {

using configs::Chip;
using kernels::Knob;
using kernels::OpCall;
using kernels::Tiling;

struct BuildKind {
  const char* name;
  const char* description;
  std::vector<Knob> (*knobs)(const Chip&);
};

std::vector<Knob> no_schedule_knobs(const Chip& /*chip*/) { return {}; }

constexpr BuildKind kVectorBuild{"auto_schedule", "For a Python function that uses the DSL",
                                 kernels::schedule::tiling_knobs};
constexpr BuildKind kCubeBuild{"cube_schedule", "For one whose DSL has a matmul or a convolution",
                               kernels::schedule::cube::tiling_knobs};
constexpr BuildKind kExplicitBuild{"tik", "For one that uses TIK", no_schedule_knobs};

const BuildKind& kind_of_build(const PythonBuild& built, const Chip& chip) {
  const std::vector<Knob> knobs = kernels::recipe::algorithm(built.recipe).knobs(chip);
  if (knobs.empty()) return kExplicitBuild;
  const bool is_vector =
      std::ranges::equal(knobs, kVectorBuild.knobs(chip), {}, &Knob::name, &Knob::name);
  return is_vector ? kVectorBuild : kCubeBuild;
}

// A job's chip may be in no file, so Python is given this name for it.
constexpr std::string_view kChipOfBuild = "<the job's chip>";
thread_local const Chip* chip_of_build = nullptr;

std::set<std::string>& python_kernel_sources() {
  static std::set<std::string> files;
  return files;
}

Json entry_to_python(const PythonEntry& entry) {
  return {{"file", entry.file.string()},
          {"function", entry.function},
          {"root", entry.root.string()},
          {"declaration", entry.declaration}};
}

// Those of @aicsim.knobs, after `others`.
std::vector<Knob> with_own_knobs(const PythonEntry& entry, std::vector<Knob> others) {
  for (const Json& knob :
       ask_python("aicsim._entries:knobs_of", {{"entry", entry_to_python(entry)}})) {
    const std::string name = knob["name"];
    std::erase_if(others, [&](const Knob& other) { return other.name == name; });
    others.push_back({name, "A parameter of the function", knob["min"], knob["max"]});
  }
  return others;
}

// A DSL function with knobs of its own has a scheduler's model for each of their values.
class OwnKnobsModel final : public kernels::TilingModel {
 public:
  using Model = std::shared_ptr<const kernels::TilingModel>;

  OwnKnobsModel(PythonEntry entry, Json arguments, const Tiling& usual, Model model)
      : entry_(std::move(entry)),
        arguments_(std::move(arguments)),
        usual_(usual),
        models_{{usual, std::move(model)}} {}

  kernels::KnobChoices choices(const Chip& chip) const override {
    kernels::KnobChoices all = models_.at(usual_)->choices(chip);
    for (const auto& [name, value] : usual_) all.erase(name);
    return all;
  }

  kernels::Forecast forecast(const Tiling& tiling, const Chip& chip) const override {
    const auto [own, others] = split(tiling);
    kernels::Forecast forecast = model_for(own, chip).forecast(others, chip);
    for (const auto& [name, value] : own) {
      forecast.tiling[name] = value;
      forecast.kernel += " " + std::to_string(value);
    }
    return forecast;
  }

  void check_fits(const Tiling& tiling, const Chip& chip) const override {
    const auto [own, others] = split(tiling);
    model_for(own, chip).check_fits(others, chip);
  }

 private:
  std::pair<Tiling, Tiling> split(Tiling tiling) const {
    Tiling own = usual_;
    for (auto& [name, value] : own) {
      if (const auto given = tiling.extract(name)) value = given.mapped();
    }
    return {own, tiling};
  }

  const kernels::TilingModel& model_for(const Tiling& own, const Chip& chip) const {
    Model& model = models_[own];
    try {
      if (!model) {
        const PythonBuild built = build_in_python(entry_, arguments_, chip, own);
        model = kernels::recipe::algorithm(built.recipe).compile({}, chip, {}, {}).model;
      }
    } catch (const InputError& error) {
      throw kernels::KeyError("tiling", error.what());
    }
    if (!model) throw kernels::KeyError("tiling", "the function builds another kind of kernel");
    return *model;
  }

  PythonEntry entry_;
  Json arguments_;
  Tiling usual_;
  mutable std::map<Tiling, Model> models_;
};

kernels::Compiled compile_in_python(const PythonEntry& entry, const Json& arguments,
                                    const Chip& chip, Tiling tiling,
                                    const kernels::IrObserver& observer) {
  const PythonBuild built = build_in_python(entry, arguments, chip, tiling);
  for (const auto& [name, value] : built.knobs) tiling.erase(name);
  kernels::Compiled compiled =
      kernels::recipe::algorithm(built.recipe).compile({}, chip, tiling, observer);
  compiled.tiling.insert(built.knobs.begin(), built.knobs.end());
  if (compiled.model && !built.knobs.empty()) {
    compiled.model = std::make_shared<OwnKnobsModel>(entry, arguments, built.knobs, compiled.model);
  }
  // An operator may have fewer outputs than its implementation, whose others then go nowhere.
  for (const auto& [name, desc] : built.unwanted)
    compiled.workspaces.push_back({name, desc.bytes()});
  return compiled;
}

NamedTensors tensors_from_python(const Json& list) {
  NamedTensors tensors;
  for (const Json& tensor : list) tensors.emplace_back(tensor["name"], desc_from_python(tensor));
  return tensors;
}

std::vector<TensorDesc> infer_by_building(const kernels::Operator& op, const PythonEntry& entry,
                                          const OpCall& call) {
  NamedTensors declared;
  for (size_t i = 0; i < op.outputs.size() || op.outputs.back().variadic; ++i) {
    const auto found = call.declared_outputs.find(op.output_name(i));
    if (found == call.declared_outputs.end()) break;
    declared.emplace_back(*found);
  }
  if (declared.size() < op.outputs.size()) {
    // Shapes do not depend on the chip, and inference is not told which it is.
    const Json arguments = python_arguments(op, call, declared);
    declared =
        build_in_python(entry, arguments, configs::load_chip(std::string(kDefaultChip))).outputs;
  }
  std::vector<TensorDesc> outputs;
  for (const auto& [name, desc] : declared) outputs.push_back(desc);
  return outputs;
}

}  // namespace

PythonBuild build_in_python(const PythonEntry& entry, Json arguments, const Chip& chip,
                            const Tiling& tiling) {
  arguments["entry"] = entry_to_python(entry);
  const Lent lent(chip_of_build, chip);
  arguments["chip"] = kChipOfBuild;
  arguments["tiling"] = tiling;
  const Json reply = ask_python("aicsim._entries:build", arguments);
  PythonBuild built{.name = reply["name"],
                    .recipe = reply["recipe"],
                    .outputs = tensors_from_python(reply["outputs"]),
                    .unwanted = tensors_from_python(reply["unwanted"]),
                    .knobs = reply["knobs"],
                    .files = reply["files"]};
  python_kernel_sources().insert(built.files.begin(), built.files.end());
  return built;
}

Json python_arguments(const kernels::Operator& op, const OpCall& call,
                      const NamedTensors& outputs) {
  Json described = Json::object();
  for (const kernels::OutputSpec& spec : op.outputs) described[spec.name] = nullptr;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const kernels::OutputSpec& spec = op.outputs[std::min(i, op.outputs.size() - 1)];
    (spec.variadic ? described[spec.name].emplace_back() : described[spec.name]) =
        tensor_to_python(call, outputs[i].first, outputs[i].second);
  }
  return {{"inputs", inputs_to_python(op, call)},
          {"outputs", described},
          {"attrs", attrs_to_python(op, call)},
          {"defaulted", call.defaulted_attrs}};
}

kernels::Algorithm algorithm_of_build(const PythonEntry& entry, const Json& arguments,
                                      const PythonBuild& built, const Chip& chip) {
  const BuildKind& kind = kind_of_build(built, chip);
  return {.name = kind.name,
          .description = kind.description,
          .knobs = [entry, &kind](const Chip& on) { return with_own_knobs(entry, kind.knobs(on)); },
          .compile =
              [entry, arguments](const OpCall& /*call*/, const Chip& on, const Tiling& tiling,
                                 const kernels::IrObserver& observer) {
                return compile_in_python(entry, arguments, on, tiling, observer);
              }};
}

std::vector<kernels::Algorithm> python_algorithms(const kernels::Operator& declarations,
                                                  const PythonEntry& entry) {
  const auto op = std::make_shared<const kernels::Operator>(declarations);
  const auto arguments = [op, entry](const OpCall& call) {
    NamedTensors outputs;
    for (const TensorDesc& desc :
         op->infer ? op->infer(call) : infer_by_building(*op, entry, call)) {
      outputs.emplace_back(op->output_name(outputs.size()), desc);
    }
    return python_arguments(*op, call, outputs);
  };
  std::vector<kernels::Algorithm> algorithms;
  for (const BuildKind* kind : {&kVectorBuild, &kCubeBuild, &kExplicitBuild}) {
    kernels::Algorithm& algorithm = algorithms.emplace_back();
    algorithm.name = kind->name;
    algorithm.description = kind->description;
    algorithm.objection = [=](const OpCall& call, const Chip& chip) -> std::optional<std::string> {
      const BuildKind& actual = kind_of_build(build_in_python(entry, arguments(call), chip), chip);
      if (&actual == kind) return std::nullopt;
      return std::string("what the function builds takes ") + actual.name;
    };
    algorithm.knobs = [=](const Chip& chip) {
      try {
        return with_own_knobs(entry, kind->knobs(chip));
      } catch (const InputError&) {
        return kind->knobs(chip);  // so that it can be listed; a call will say what is wrong
      }
    };
    algorithm.compile = [=](const OpCall& call, const Chip& chip, const Tiling& tiling,
                            const kernels::IrObserver& observer) {
      return compile_in_python(entry, arguments(call), chip, tiling, observer);
    };
  }
  return algorithms;
}

std::function<std::vector<TensorDesc>(const OpCall&)> python_infer(
    const kernels::Operator& declarations, const PythonEntry& entry) {
  return [op = std::make_shared<const kernels::Operator>(declarations), entry](const OpCall& call) {
    return infer_by_building(*op, entry, call);
  };
}

Chip load_chip_for_python(const std::string& name) {
  return name == kChipOfBuild && chip_of_build != nullptr ? *chip_of_build
                                                          : configs::load_chip(name);
}

bool is_python_kernel_source(const std::string& file) {
  return python_kernel_sources().contains(file);
}

}  // namespace aicsim::host
