#include "host/cli/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "host/cli/commands.h"
#include "host/graphs/layer.h"
#include "host/jobs/job_form.h"
#include "host/results/json.h"

namespace aicsim::host {
namespace {

using configs::Form;
using configs::Key;

// The readers take a number in quotes, and to YAML 1.1 even 1e-4 is text.
constexpr const char* kNumberPattern =
    R"(^\s*[-+]?(0[xX][0-9a-fA-F_]+|[0-9_.]+([eE][-+]?[0-9]+)?|\.?([iI][nN][fF]|[nN][aA][nN]))\s*$)";

// JSON Schema's patterns have no flag for letter case.
std::string pattern_in_any_case(const std::vector<std::string>& words) {
  std::string pattern;
  for (const std::string& word : words) {
    pattern += pattern.empty() ? "^(" : "|";
    for (const unsigned char letter : word) {
      if (std::isalpha(letter) != 0) {
        pattern += fmt::format("[{:c}{:c}]", std::tolower(letter), std::toupper(letter));
      } else {
        if (std::string_view(R"(^$\.*+?()[]{}|)").find(letter) != std::string::npos)
          pattern += '\\';
        pattern += static_cast<char>(letter);
      }
    }
  }
  return pattern + ")$";
}

Json text_matching(const std::string& pattern) {
  return {{"type", "string"}, {"pattern", pattern}};
}
Json any_of(Json alternatives) { return {{"anyOf", std::move(alternatives)}}; }
Json having(const char* key) { return {{"required", Json::array({key})}}; }
Json with_keys(const std::vector<std::string>& keys) {
  return {{"propertyNames", {{"enum", keys}}}};
}

Json bound_json(double number) {
  return number == std::floor(number) ? Json(static_cast<int64_t>(number)) : Json(number);
}

Json default_json(const std::string& text) {
  const Json parsed = Json::parse(text, nullptr, false);
  return parsed.is_discarded() ? Json(text) : parsed;
}

class SchemaWriter {
 public:
  Json document(const Form& form, const char* description) {
    Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                {"title", "aicsim " + form.title},
                {"description", description}};
    is_in_chip_ = form.title == "chip";
    schema.update(spelt_out(form));
    schema["type"] = "object";
    return schema;
  }

  Json of(const Form& form) {
    if (form.title.empty()) return spelt_out(form);
    std::string name = form.title;
    std::ranges::replace(name, ' ', '_');
    if (!definitions_.contains(name)) {
      const bool was_in_chip = std::exchange(is_in_chip_, is_in_chip_ || name == "chip");
      Json definition = spelt_out(form);
      definitions_[name] = std::move(definition);
      is_in_chip_ = was_in_chip;
    }
    return {{"$ref", "#/definitions/" + name}};
  }

  std::string finish(Json schema) const {
    schema["definitions"] = definitions_;
    return dump_json(schema);
  }

 private:
  Json spelt_out(const Form& form) {
    using enum Form::Kind;
    switch (form.kind) {
      case Text:
        return text(form);
      case Flag:
        return any_of({{{"type", "boolean"}},
                       {{"type", "integer"}, {"minimum", 0}, {"maximum", 1}},
                       text_matching(pattern_in_any_case(
                           {"true", "false", "yes", "no", "on", "off", "0", "1"}))});
      case Whole:
      case Real:
        return number(form);
      case PowerOfTwo:
        return powers_of_two(form);
      case List:
        return list(form);
      case Map:
        return map(form);
      case Either: {
        Json alternatives;
        for (const Form& part : form.parts) alternatives.push_back(of(part));
        return any_of(alternatives);
      }
      case Any:
        break;
    }
    return Json::object();
  }

  static Json text(const Form& form) {
    Json any{{"type", {"string", "number"}}};
    if (form.choices.empty()) return any;
    std::vector<std::string> words = form.choices;
    words.insert(words.end(), form.aliases.begin(), form.aliases.end());
    return any_of(
        {{{"enum", form.choices}}, form.is_open ? any : text_matching(pattern_in_any_case(words))});
  }

  static Json number(const Form& form) {
    Json schema{{"type", {form.kind == Form::Kind::Whole ? "integer" : "number", "string"}},
                {"pattern", kNumberPattern}};
    if (std::isfinite(form.least)) schema["minimum"] = bound_json(form.least);
    if (std::isfinite(form.most)) schema["maximum"] = bound_json(form.most);
    if (form.unit > 1) schema["multipleOf"] = form.unit;
    return schema;
  }

  static Json powers_of_two(const Form& form) {
    Json powers;
    const auto most = static_cast<int64_t>(form.most);
    for (auto power = static_cast<int64_t>(form.least); power <= most; power *= 2)
      powers.push_back(power);
    return any_of({{{"enum", powers}}, text_matching(kNumberPattern)});
  }

  // A key with no value is an empty list, or an empty map.
  Json list(const Form& form) {
    Json schema{{"type", form.least > 0 ? Json("array") : Json{"array", "null"}},
                {"items", of(form.parts.front())}};
    if (form.least > 0) schema["minItems"] = bound_json(form.least);
    if (std::isfinite(form.most)) schema["maxItems"] = bound_json(form.most);
    return schema;
  }

  Json map(const Form& form) {
    Json schema{{"type", {"object", "null"}}};
    for (const Key& key : form.keys) {
      Json value = of(key.form);
      // Draft 7 passes over whatever stands beside a reference.
      if (value.contains("$ref")) value = {{"allOf", Json::array({value})}};
      if (!key.meaning.empty()) value["description"] = key.meaning;
      if (key.fallback && *key.fallback != '\0') value["default"] = default_json(key.fallback);
      for (const std::string& name : key.each_name()) {
        schema["properties"][name] = value;
        // A chip's figure may come from the file that it extends.
        if (!key.fallback) schema[is_in_chip_ ? "x-required" : "required"].push_back(name);
      }
    }
    schema["additionalProperties"] = form.parts.empty() ? Json(false) : of(form.parts.front());
    return schema;
  }

  Json definitions_ = Json::object();
  bool is_in_chip_ = false;
};

// All the keys of a chip that extends none.
Json required_throughout(const Form& form) {
  Json schema = Json::object();
  if (form.kind != Form::Kind::Map) return schema;
  for (const Key& key : form.keys) {
    const Json inner = required_throughout(key.form);
    for (const std::string& name : key.each_name()) {
      if (!key.fallback) schema["required"].push_back(name);
      // This pipe may go without a port.
      if (!inner.empty() && name != "MTE1") schema["properties"][name] = inner;
    }
  }
  if (!form.parts.empty()) schema["additionalProperties"] = required_throughout(form.parts.front());
  return schema;
}

// A project or a file of layers may give a built-in name another meaning.
Json job_that_names(const std::vector<std::string>& names) {
  return {{"properties", {{"op", text_matching(pattern_in_any_case(names))}}},
          {"required", Json::array({"op"})},
          {"not", any_of(Json::array({having("project"), having("layers")}))}};
}

Json rule(Json condition, Json consequence) {
  return {{"if", std::move(condition)}, {"then", std::move(consequence)}};
}

}  // namespace

std::string job_schema() {
  SchemaWriter writer;
  Json schema = writer.document(job_form(), "A job for `aicsim run`, `compile` or `tune`");
  Json names = Json::array();
  Json rules = Json::array({any_of(Json::array({having("op"), having("kernel"), having("project"),
                                                having("model"), having("graph")})),
                            rule(having("model"), with_keys(job_keys(JobPart::ModelJob))),
                            rule(having("graph"), with_keys(job_keys(JobPart::GraphJob))),
                            rule(having("kernel"), with_keys(job_keys(JobPart::OperatorJob)))});
  const configs::Chip chip = configs::load_chip(std::string(kDefaultChip));
  for (const kernels::Operator* op : kernels::all_operators()) {
    names.push_back({{"const", op->name}, {"description", op->description}});
    std::vector<std::string> spellings = op->aliases;
    spellings.insert(spellings.begin(), op->name);
    Json own = writer.of(job_form(*op, chip));
    own.update(with_keys(job_keys(JobPart::OperatorJob)));
    // A kernel in Python has knobs of its own.
    Json compiled = Json::object();
    for (const char* key : {"algorithm", "tiling"}) {
      compiled["properties"][key] = own["properties"][key];
      own["properties"].erase(key);
    }
    own.update(rule({{"not", having("kernel")}}, compiled));
    rules.push_back(rule(job_that_names(spellings), own));
  }
  for (const graphs::Layer* layer : graphs::all_layers()) {
    names.push_back({{"const", layer->name}, {"description", layer->description}});
    Json own = writer.of(job_form(*layer));
    own.update(with_keys(job_keys(JobPart::GraphJob)));
    rules.push_back(rule(job_that_names({layer->name}), own));
  }
  names.push_back({{"type", "string"}});  // of a package that is deployed later
  schema["properties"]["op"]["anyOf"] = names;
  schema["allOf"] = rules;
  return writer.finish(schema);
}

std::string chip_schema() {
  SchemaWriter writer;
  Json schema = writer.document(
      configs::chip_form(),
      "A chip for aicsim. Sizes are in bytes, times in the cores' cycles unless the key says "
      "microseconds, and bandwidths in 10^9 bytes a second");
  schema.update(rule({{"not", having("extends")}}, required_throughout(configs::chip_form())));
  return writer.finish(schema);
}

void declare_schema(Command& command) {
  auto& kind = command.make<std::string>();
  command.add("kind", "job|chip", kind, "The kind of file").required();
  command.action = [&kind] {
    const bool is_job = configs::YamlNode::scalar(kind).as_choice({"job", "chip"}) == 0;
    fmt::print("{}", is_job ? job_schema() : chip_schema());
    return ExitStatus::Fine;
  };
}

}  // namespace aicsim::host
