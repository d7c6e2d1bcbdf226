// Completes a job's keys and their values, from the readers' tables and from the job itself. It
// reads no more than the job's text, so it compiles nothing and runs none of the job's code.
#include <algorithm>
#include <span>
#include <utility>

#include "host/cli/completion.h"
#include "host/graphs/layer.h"
#include "host/jobs/job.h"
#include "host/jobs/job_form.h"
#include "kernels/ops/registry.h"

namespace aicsim::host {
namespace {

using configs::Form;
using configs::YamlNode;

// All that is known of the value at some key: the forms that it fits, and what files give it.
class Position {
 public:
  void add(const Form& form) {
    if (form.kind != Form::Kind::Either) return forms_.push_back(&form);
    for (const Form& alternative : form.parts) add(alternative);
  }

  void add(const YamlNode& node) { nodes_.push_back(&node); }

  Position below(const std::string& key) const {
    Position next;
    const std::optional<int64_t> index = configs::parse_integer(key);
    for (const Form* form : forms_) {
      if (const configs::Key* listed = form->find(key)) {
        next.add(listed->form);
      } else if (!form->parts.empty() && (form->kind == Form::Kind::Map || index)) {
        next.add(form->parts.front());
      }
    }
    for (const YamlNode* node : nodes_) {
      for (const YamlNode& child : children(*node)) {
        if (child.key() == key) next.add(child);
      }
    }
    return next;
  }

  Position at(std::string_view dotted) const {
    const size_t dot = dotted.find('.');
    const Position next = below(std::string(dotted.substr(0, dot)));
    return dot == std::string::npos ? next : next.at(dotted.substr(dot + 1));
  }

  // With their meanings.
  std::map<std::string, std::string> keys() const {
    std::map<std::string, std::string> keys;
    for (const Form* form : forms_) {
      for (const configs::Key& key : form->keys) {
        for (const std::string& name : key.each_name()) keys.emplace(name, key.meaning);
      }
    }
    for (const YamlNode* node : nodes_) {
      for (const YamlNode& child : children(*node)) keys.emplace(child.key(), "");
    }
    return keys;
  }

  // What follows its key: "." if it has keys of its own, and "=" if not. `chip` takes either.
  std::vector<std::string> endings() const {
    const bool is_map_now = std::ranges::any_of(nodes_, &YamlNode::is_map);
    if (!is_map_now && !has(Form::Kind::Map)) return {"="};
    const bool has_choices =
        std::ranges::any_of(forms_, [](const Form* form) { return !form->choices.empty(); });
    if (has_choices || (!is_map_now && (has(Form::Kind::Real) || has(Form::Kind::List))))
      return {".", "="};
    return {"."};
  }

  Completions values() const {
    Completions found;
    if (has(Form::Kind::Flag) && !has(Form::Kind::Real))
      found.words = {{"true", ""}, {"false", ""}};
    for (const Form* form : forms_) {
      for (const std::string& choice : form->choices) found.words[choice];
      if (form->names_file) found.paths = Completions::Paths::Files;
    }
    return found;
  }

 private:
  static std::span<const YamlNode> children(const YamlNode& node) {
    if (node.is_list()) return node.items();
    return node.is_map() ? node.entries() : std::span<const YamlNode>();
  }

  bool has(Form::Kind kind) const { return std::ranges::count(forms_, kind, &Form::kind) > 0; }

  std::vector<const Form*> forms_;
  std::vector<const YamlNode*> nodes_;
};

// As much of a job as can be read. It is often unfinished, or not named yet.
class KnownJob {
 public:
  explicit KnownJob(const CompletionContext& context) {
    const std::filesystem::path file = context.job;
    is_model_ = file.extension() == ".onnx" || file.extension() == ".pb";
    try {
      if (!is_model_ && std::filesystem::is_regular_file(file))
        document_ = configs::load_yaml(file);
    } catch (const InputError&) {
      document_ = {};
    }
    if (!document_.is_map()) document_ = {};
    const YamlNode* chip = document_.find("chip");
    if (chip != nullptr && chip->is_map()) chip = chip->find("extends");
    try {
      figures_.put("chip", context.chip ? configs::load_chip_tree(*context.chip)
                           : chip ? configs::load_chip_tree(chip->as_string(), file.parent_path())
                                  : configs::load_chip_tree(std::string(kDefaultChip)));
      read_operation();
    } catch (const InputError&) {
      own_form_ = {};
    }
  }

  Position top() const {
    Position top;
    for (const Form* form : {&job_form(), &own_form_}) top.add(*form);
    for (const YamlNode* node : {&document_, &figures_}) top.add(*node);
    return top;
  }

  bool takes(const std::string& key) const {
    if (document_.is_null() && !is_model_) return true;
    const JobPart kind = is_model_ || document_.find("model")   ? JobPart::ModelJob
                         : is_layer_ || document_.find("graph") ? JobPart::GraphJob
                                                                : JobPart::OperatorJob;
    return std::ranges::count(job_keys(kind), key) > 0;
  }

 private:
  void read_operation() {
    const YamlNode* name = document_.find(document_.find("graph") ? "graph" : "op");
    if (name == nullptr || !name->is_scalar()) return;
    if (const graphs::Layer* layer = graphs::find_layer(name->as_string())) {
      is_layer_ = true;
      own_form_ = job_form(*layer);
    } else if (const kernels::Operator* op = kernels::find_operator(name->as_string())) {
      own_form_ = job_form(*op, configs::read_chip(figures_.at("chip")));
    }
  }

  YamlNode document_;
  YamlNode figures_;  // {chip: ...}
  Form own_form_;
  bool is_model_ = false;
  bool is_layer_ = false;
};

// The keys that may follow the last dot of `typed`, each after all that comes before it.
Completions complete_key(const Position& top, std::string_view typed) {
  const size_t dot = typed.rfind('.');
  const std::string lead(typed.substr(0, dot + 1));
  const Position parent = dot == std::string::npos ? top : top.at(typed.substr(0, dot));
  Completions found;
  for (const auto& [key, meaning] : parent.keys()) {
    for (const std::string& ending : parent.below(key).endings())
      found.words[(lead + key).append(ending)] = meaning;
  }
  return found;
}

}  // namespace

Completions complete_setting(const CompletionContext& context, std::string_view typed) {
  const KnownJob job(context);
  const size_t equals = typed.find('=');
  if (equals == std::string::npos) {
    Completions found = complete_key(job.top(), typed);
    std::erase_if(found.words, [&job](const auto& word) {
      return !job.takes(word.first.substr(0, word.first.find_first_of(".=")));
    });
    return found;
  }
  const std::string_view key = typed.substr(0, equals);
  Completions found = key == "op" ? complete_operation() : job.top().at(key).values();
  for (const auto& [value, meaning] : std::exchange(found.words, {}))
    found.words[std::string(key) + "=" + value] = meaning;
  return found;
}

Completions complete_figure(const CompletionContext& context, std::string_view typed) {
  const KnownJob job({.chip = context.chip});
  Completions found = complete_key(job.top().below("chip"), typed);
  for (const auto& [key, meaning] : std::exchange(found.words, {}))
    found.words[key.substr(0, key.find('='))] = meaning;
  return found;
}

Completions complete_tensor(const CompletionContext& context, const std::string& section) {
  const KnownJob job(context);
  Completions found;
  for (const auto& [name, meaning] : job.top().below(section).keys())
    found.words[name + "="] = meaning;
  return found;
}

Completions complete_operation() {
  Completions found;
  for (const std::string& name : kernels::operator_names()) {
    const kernels::Operator* op = kernels::find_builtin_operator(name);
    found.words[name] = op ? op->description : "";
  }
  for (const graphs::Layer* layer : graphs::all_layers())
    found.words[layer->name] = layer->description;
  return found;
}

}  // namespace aicsim::host
