#include "host/testing/cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "configs/text_file.h"
#include "host/jobs/sections.h"
#include "host/packages/op_info.h"
#include "host/python/bridge.h"
#include "host/results/json.h"
#include "isa/support/names.h"

namespace aicsim::host::test_runner {
namespace {

using Choices = std::span<const YamlNode>;

constexpr int64_t kMostFuzzCases = 2000;  // as in msopst

constexpr std::array<std::string_view, 10> kCaseKeys{
    "case_name",       "op",     "input_desc", "output_desc",  "attr", "calc_expect_func_file",
    "error_threshold", "expect", "fuzz_impl",  "fuzz_case_num"};
constexpr std::array<std::string_view, 12> kFieldKeys{
    "name",          "type",        "format",          "shape",       "ori_format", "ori_shape",
    "typical_shape", "shape_range", "data_distribute", "value_range", "value",      "is_const"};

YamlNode with_usual_keys(const YamlNode& typed) {
  YamlNode node = typed.respelt(kCaseKeys);
  for (const char* key : {"input_desc", "output_desc", "attr"}) {
    const YamlNode* list = node.is_map() ? node.find(key) : nullptr;
    if (list == nullptr || list->is_scalar()) continue;
    YamlNode usual(YamlNode::Kind::List, list->place());
    for (const YamlNode& item : list->one_or_many()) usual.append(item.respelt(kFieldKeys));
    node.put(key, std::move(usual));
  }
  return node;
}

double count_values(const YamlNode* node) {
  return node ? static_cast<double>(node->count_values()) : 0;
}

// What the file's lists have been expanded to so far.
struct Expansion {
  double cases = 0;
  double values = 0;

  bool is_within_limits() const {
    return limits::kCases.allows(cases) && limits::kValues.allows(values);
  }
};

// Null if it is absent, null or "", all of which the IDE writes.
const YamlNode* find_given(const YamlNode& map, std::string_view key) {
  const YamlNode* node = map.find(key);
  const bool is_blank =
      node == nullptr || node->is_null() || (node->is_scalar() && node->as_string().empty());
  return is_blank ? nullptr : node;
}

// Unknown keys are allowed, but one that is nearly a known key is more likely a slip, which would
// quietly weaken the test.
void refuse_misspelt_keys(const YamlNode& map, const std::vector<std::string>& keys) {
  for (const YamlNode& entry : map.entries()) {
    const std::string& typed = entry.key();
    for (const std::string& key : keys) {
      const bool is_near = map.find(key) == nullptr &&
                           to_lower(typed).starts_with(key.substr(0, 3)) &&
                           std::abs(std::ssize(typed) - std::ssize(key)) <= 2 &&
                           suggest(typed, {key}).starts_with("did you mean");
      if (is_near) entry.fail(fmt::format("unknown key; did you mean '{}'?", key));
    }
  }
}

// One word, or a list of them.
Choices word_choices(const YamlNode* node) { return node ? node->one_or_many() : Choices(); }

// One list, or a list of them.
Choices list_choices(const YamlNode* node) {
  if (node == nullptr) return {};
  return !node->items().empty() && node->items()[0].is_list() ? Choices(node->items())
                                                              : Choices(node, 1);
}

const YamlNode& pick(const Choices& choices, size_t index) {
  return choices[index % choices.size()];
}

Shape read_extents(const YamlNode& node) {
  Shape shape;
  for (const YamlNode& extent : node.items()) shape.push_back(extent.as_integer(-2));
  return shape;
}

// A place in the Cartesian product of a case's lists.
struct Combination {
  size_t format = 0;
  size_t shape = 0;
  size_t type = 0;
  size_t data = 0;  // of distributions and ranges
};

class TensorChoices {
 public:
  explicit TensorChoices(const YamlNode& node)
      : node_(node),
        formats_(word_choices(find_given(node, "format"))),
        shapes_(list_choices(find_given(node, "shape"))),
        types_(word_choices(&node.at("type"))),
        distributions_(word_choices(find_given(node, "data_distribute"))),
        ranges_(list_choices(find_given(node, "value_range"))) {
    refuse_misspelt_keys(node, {"ori_format", "ori_shape", "typical_shape", "shape_range",
                                "data_distribute", "value_range"});
    if (types_.empty()) node.at("type").fail("expected at least one type");
    if (ranges_.size() == 1 && ranges_[0].items().empty()) ranges_ = {};
  }

  // Widens `counts` to its own lists, each of which has one item or as many as the others'.
  void count(Combination& counts) const {
    const auto agree = [&](size_t& most, const Choices& choices, const char* key) {
      if (choices.size() > 1 && most > 1 && choices.size() != most) {
        node_.at(key).fail(
            fmt::format("this lists {}, but an earlier tensor lists {}", choices.size(), most));
      }
      most = std::max(most, choices.size());
    };
    agree(counts.format, formats_, "format");
    agree(counts.shape, shapes_, "shape");
    agree(counts.type, types_, "type");
    counts.data = std::max(counts.data, std::max<size_t>(distributions_.size(), 1) *
                                            std::max<size_t>(ranges_.size(), 1));
  }

  CaseTensor choose(const Combination& at) const {
    const YamlNode* name = find_given(node_, "name");
    CaseTensor tensor{.name = name ? name->as_string() : "",
                      .place = node_.place(),
                      .type = pick(types_, at.type).as_string()};
    tensor.is_absent = equal_ignoring_case(tensor.type, "UNDEFINED");
    if (tensor.is_absent) return tensor;
    tensor.desc = {read_dtype(pick(types_, at.type)), choose_shape(at.shape),
                   choose_format(formats_, at.format)};
    try {
      check_size(tensor.desc);
    } catch (const InputError& error) {
      node_.at("shape").fail(error.cause());
    }
    tensor.original = tensor.desc;
    if (const Choices formats = word_choices(find_given(node_, "ori_format")); !formats.empty()) {
      tensor.original.format = choose_format(formats, at.format);
    }
    if (const Choices shapes = list_choices(find_given(node_, "ori_shape")); !shapes.empty()) {
      const Shape shape = read_extents(pick(shapes, at.shape));
      if (!shape.empty() && !is_dynamic(shape)) tensor.original.shape = shape;
    }
    choose_data(at.data, tensor);
    return tensor;
  }

 private:
  static bool is_dynamic(const Shape& shape) {
    return std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; });
  }

  static std::optional<kernels::Format> choose_format(const Choices& choices, size_t index) {
    if (choices.empty()) return std::nullopt;
    const std::vector<std::string> names = kernels::format_names();
    return kernels::parse_format(names[pick(choices, index).as_choice(names)]);
  }

  Shape choose_shape(size_t index) const {
    if (shapes_.empty()) node_.fail("a tensor needs a 'shape'");
    Shape shape = read_extents(pick(shapes_, index));
    if (!is_dynamic(shape)) return shape;
    const Choices typicals = list_choices(find_given(node_, "typical_shape"));
    if (typicals.empty())
      pick(shapes_, index).fail("a dynamic shape needs a 'typical_shape' to run");
    const YamlNode& node = pick(typicals, index);
    Shape typical = read_extents(node);
    if (shape == Shape{-2}) return typical;
    const Choices bounds = list_choices(find_given(node_, "shape_range"));
    bool fits = typical.size() == shape.size();
    for (size_t axis = 0, open = 0; fits && axis < shape.size(); ++axis) {
      fits = shape[axis] == -1 || shape[axis] == typical[axis];
      if (shape[axis] != -1 || bounds.empty()) continue;
      const Shape range = read_extents(pick(bounds, bounds.size() == shape.size() ? axis : open++));
      fits = range.size() != 2 ||
             (typical[axis] >= range[0] && (range[1] < 0 || typical[axis] <= range[1]));
    }
    if (!fits) node.fail("this does not fit 'shape' and 'shape_range'");
    return typical;
  }

  void choose_data(size_t index, CaseTensor& tensor) const {
    if (!distributions_.empty()) {
      const YamlNode& node = pick(distributions_, index / std::max<size_t>(ranges_.size(), 1));
      tensor.distribution = static_cast<Distribution>(node.as_choice(distribution_names()));
    }
    if (!ranges_.empty()) {
      const YamlNode& range = pick(ranges_, index);
      if (range.items().size() != 2) range.fail("expected two numbers, as in [0.1, 1.0]");
      tensor.a = range.items()[0].as_double();
      tensor.b = range.items()[1].as_double();
      if (!std::isfinite(tensor.a) || !std::isfinite(tensor.b))
        range.fail("expected finite numbers");
      const bool is_range = tensor.distribution == Distribution::Uniform ||
                            tensor.distribution >= Distribution::Triangular;
      if (is_range && tensor.a > tensor.b) range.fail("the low bound is above the high one");
    }
    if (const YamlNode* value = find_given(node_, "value")) tensor.value = *value;
    if (const YamlNode* is_const = find_given(node_, "is_const"))
      tensor.is_const = is_const->as_bool();
  }

  const YamlNode& node_;
  Choices formats_;
  Choices shapes_;
  Choices types_;
  Choices distributions_;
  Choices ranges_;
};

// "file.py:function". The file may start with a drive's letter.
PythonFunction read_function(const YamlNode& node, const std::string& usual_name) {
  std::string file = node.as_string();
  std::string name;
  if (const size_t colon = file.rfind(':'); colon != std::string::npos && colon > 1) {
    name = file.substr(colon + 1);
    file.resize(colon);
  }
  const auto folder = std::filesystem::path(node.place().file).parent_path();
  std::filesystem::path path = read_path(YamlNode::scalar(file, node.place()), folder);
  // The IDE writes the whole path, which holds only on the machine where it ran.
  if (!std::filesystem::exists(path) && std::filesystem::exists(folder / path.filename())) {
    path = folder / path.filename();
  }
  return {path, name.empty() ? usual_name : name};
}

// All that its lists do not affect.
SystemCase read_settings(const YamlNode& node) {
  refuse_misspelt_keys(node,
                       {"calc_expect_func_file", "error_threshold", "fuzz_case_num", "input_desc"});
  SystemCase common{.family = node.at("case_name").as_string(),
                    .place = node.place(),
                    .op = node.at("op").as_string()};
  for (const YamlNode& attr : word_choices(find_given(node, "attr"))) {
    const YamlNode* value = attr.find("value");
    common.attrs.push_back(
        {{attr.at("name").as_string(), packages::read_attr_type(attr.at("type"))},
         value ? *value : YamlNode(YamlNode::Kind::Null, attr.place())});
  }
  if (const YamlNode* function = find_given(node, "calc_expect_func_file")) {
    common.expectation = read_function(*function, common.op);
  }
  if (const YamlNode* pair = find_given(node, "error_threshold"))
    common.thresholds = read_thresholds(*pair);
  if (const YamlNode* expect = find_given(node, "expect")) {
    common.expects_failure = expect->as_choice({"success", "failed"}) == 1;
  }
  return common;
}

std::vector<SystemCase> expand_case(const YamlNode& node, Expansion& so_far,
                                    const std::string& suffix = "") {
  const SystemCase common = read_settings(node);
  const Choices input_nodes = word_choices(find_given(node, "input_desc"));
  const Choices output_nodes = word_choices(&node.at("output_desc"));
  const std::vector<TensorChoices> inputs(input_nodes.begin(), input_nodes.end());
  const std::vector<TensorChoices> outputs(output_nodes.begin(), output_nodes.end());
  if (outputs.empty()) node.at("output_desc").fail("a case needs an output");
  Combination counts{1, 1, 1, 1};
  for (const TensorChoices& tensor : inputs) tensor.count(counts);
  for (const TensorChoices& tensor : outputs) tensor.count(counts);
  double count = 1;
  for (const size_t factor : {counts.format, counts.shape, counts.type, counts.data})
    count *= static_cast<double>(factor);
  double copied = count_values(node.find("attr"));  // into each case
  for (const Choices tensors : {input_nodes, output_nodes}) {
    for (const YamlNode& tensor : tensors) copied += 1 + count_values(tensor.find("value"));
  }
  limits::kCases.check(so_far.cases += count, node.place());
  limits::kValues.check(so_far.values += count * copied, node.place());

  std::vector<SystemCase> cases(counts.format * counts.shape * counts.type * counts.data, common);
  for (size_t i = 0; i < cases.size(); ++i) {
    const Combination at{i / counts.data / counts.type / counts.shape,
                         i / counts.data / counts.type % counts.shape,
                         i / counts.data % counts.type, i % counts.data};
    SystemCase& one = cases[i];
    for (const TensorChoices& tensor : inputs) one.inputs.push_back(tensor.choose(at));
    for (const TensorChoices& tensor : outputs) one.outputs.push_back(tensor.choose(at));
    one.name = fmt::format(
        "{}{}_{}case_{:03}_{}_{}", one.family, suffix, cases.size() > 1 ? "sub_" : "", i + 1,
        name_of(one.outputs[0].desc.format.value_or(kernels::Format::ND)), one.outputs[0].type);
  }
  return cases;
}

// Replaces each field that says "fuzz" in a list of tensors or attributes by what was drawn.
YamlNode fill_fuzzed(const YamlNode& list, const YamlNode& drawn) {
  YamlNode filled(YamlNode::Kind::List, list.place());
  for (const YamlNode& item : list.items()) {
    YamlNode copy = item;
    for (const YamlNode& field : item.entries()) {
      const Choices words = word_choices(&field);
      if (words.size() != 1 || !words[0].is_scalar() || words[0].as_string() != "fuzz") continue;
      const std::string key = fmt::format("{}.{}", list.key(), item.at("name").as_string());
      const YamlNode* value = &drawn.nearest(key + "." + field.key());
      const bool is_bare = list.key() == "attr" && value->path() == key;
      if (!is_bare && value->path() != key + "." + field.key()) {
        field.fail(fmt::format("the fuzzing function gives no {}.{}", key, field.key()));
      }
      copy.put(field.key(), *value);
    }
    filled.append(std::move(copy));
  }
  return filled;
}

std::vector<SystemCase> expand_fuzzed(const YamlNode& node, const YamlNode& function_node,
                                      uint64_t seed, Expansion& so_far) {
  const PythonFunction function = read_function(function_node, "fuzz_branch");
  const YamlNode* count = find_given(node, "fuzz_case_num");
  std::vector<SystemCase> cases;
  for (int64_t i = 1; i <= (count ? count->as_integer(1, kMostFuzzCases) : 1); ++i) {
    const Json request{
        {"file", function.file.string()}, {"name", function.name}, {"seed", {seed, i}}};
    const YamlNode drawn = configs::parse_yaml(
        call_python("aicsim.system_tests:fuzz", dump_json(request)).json, function.file.string());
    YamlNode filled = node;
    for (const char* key : {"input_desc", "output_desc", "attr"}) {
      if (const YamlNode* list = find_given(node, key)) filled.put(key, fill_fuzzed(*list, drawn));
    }
    for (SystemCase& one : expand_case(filled, so_far, fmt::format("_fuzz_{:03}", i)))
      cases.push_back(std::move(one));
  }
  return cases;
}

}  // namespace

std::string SystemCase::seed_name() const {
  const CaseTensor& named = outputs.at(0);
  return name.substr(0, name.size() - named.type.size()).append(name_of(named.desc.dtype));
}

std::vector<std::string> distribution_names() {
  return {"uniform", "normal",  "laplace", "beta",   "triangular",
          "relu",    "sigmoid", "tanh",    "softmax"};
}

bool looks_like_cases(const std::filesystem::path& file) {
  const std::string extension = to_lower(file.extension().string());
  if (extension != ".json" && extension != ".yaml" && extension != ".yml") return false;
  try {
    const std::string text = to_lower(configs::read_text_file(file));
    return text.find("case_name") != std::string::npos &&
           text.find("output_desc") != std::string::npos &&
           text.find("report_list") == std::string::npos;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<SystemCase> load_cases(const std::filesystem::path& file, uint64_t seed) {
  const YamlNode root = configs::load_yaml(file);
  std::vector<YamlNode> nodes;
  for (const YamlNode& node : root.one_or_many()) nodes.push_back(with_usual_keys(node));
  const auto is_case = [](const YamlNode& node) {
    return node.is_map() && node.find("case_name") != nullptr;
  };
  if (std::ranges::none_of(nodes, is_case)) {
    root.fail("expected a list of test cases, each with case_name, op, input_desc and output_desc");
  }
  std::vector<SystemCase> cases;
  Expansion so_far;
  for (const YamlNode& node : nodes) {
    try {
      const YamlNode* fuzz = find_given(node, "fuzz_impl");
      for (SystemCase& one :
           fuzz ? expand_fuzzed(node, *fuzz, seed, so_far) : expand_case(node, so_far)) {
        cases.push_back(std::move(one));
      }
    } catch (const InputError& error) {
      if (!so_far.is_within_limits()) throw;
      const bool has_name = is_case(node) && node.at("case_name").is_scalar();
      const std::string name = has_name ? node.at("case_name").as_string() : "case " + node.key();
      cases.push_back({.name = name, .family = name, .place = node.place(), .fault = error});
    }
  }
  return cases;
}

}  // namespace aicsim::host::test_runner
