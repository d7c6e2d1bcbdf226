#include "host/tuning/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <fstream>

#include "host/jobs/job_form.h"
#include "host/jobs/sections.h"
#include "host/tuning/settings.h"
#include "isa/support/names.h"
#include "kernels/tiling_model.h"

namespace aicsim::host {
namespace {

constexpr size_t kMostValues = 4096;
constexpr size_t kMostCases = 4096;
constexpr int64_t kWidestWholeRange = 64;

bool is_range(const YamlNode& node) {
  return node.is_map() && std::ranges::any_of(node.entries(), [](const YamlNode& entry) {
           return entry.key() == "min" || entry.key() == "max" || entry.key() == "step" ||
                  entry.key() == "factor";
         });
}

bool has_spacing(const YamlNode& range) {
  return range.find("step") != nullptr || range.find("factor") != nullptr;
}

std::vector<std::string> spaced_values(const YamlNode& range) {
  const YamlNode* step = range.find("step");
  const YamlNode* factor = range.find("factor");
  if (step != nullptr && factor != nullptr) range.fail("give 'step' or 'factor', but not both");
  if (step != nullptr && !(step->as_double() > 0)) step->fail("expected a number above 0");
  if (factor != nullptr && !(factor->as_double() > 1)) factor->fail("expected a number above 1");
  const double least = range.at("min").as_double();
  const double most = range.at("max").as_double();
  if (factor != nullptr && least <= 0) range.at("min").fail("with a factor, it must be above 0");
  std::vector<std::string> values;
  // Adding up tenths falls a little short or long.
  for (double value = least; value <= most + std::abs(most) * 1e-13;) {
    if (values.size() == kMostValues) {
      range.fail(fmt::format("the range has more than {} values", kMostValues));
    }
    values.push_back(fmt::format("{:.13g}", value));
    value = step ? least + static_cast<double>(values.size()) * step->as_double()
                 : value * factor->as_double();
  }
  return values;
}

std::vector<std::string> range_values(const YamlNode& range, const std::set<int64_t>& usual) {
  range.allow_keys(job_keys(JobPart::Range));
  if (!(range.at("min").as_double() <= range.at("max").as_double())) {
    range.fail(fmt::format("the range is empty, as min {} is above max {}",
                           range.at("min").as_string(), range.at("max").as_string()));
  }
  if (has_spacing(range)) return spaced_values(range);
  constexpr int64_t kLargest = int64_t{1} << 60;
  const int64_t least = range.at("min").as_integer(-kLargest, kLargest);
  const int64_t most = range.at("max").as_integer(-kLargest, kLargest);
  std::set<int64_t> numbers{least, most};
  if (most - least < kWidestWholeRange) {
    for (int64_t value = least; value < most; ++value) numbers.insert(value);
  } else {
    numbers.insert(usual.lower_bound(least), usual.upper_bound(most));
    numbers.merge(kernels::ladder(least, most));
  }
  std::vector<std::string> values;
  values.reserve(numbers.size());
  for (const int64_t number : numbers) values.push_back(std::to_string(number));
  return values;
}

// `blocks, args.3: [[4, 2048], [8, 1024]]`
void split_linked(const YamlNode& entry, const std::string& prefix,
                  std::vector<KnobRequest>& leaves) {
  const std::string& names = entry.key();
  const auto count = static_cast<size_t>(std::ranges::count(names, ',')) + 1;
  for (size_t at = 0, column = 0; column < count; ++column) {
    std::string name = names.substr(at, names.find(',', at) - at);
    at += name.size() + 1;
    std::erase(name, ' ');
    YamlNode values(YamlNode::Kind::List, entry.place());
    for (const YamlNode& item : entry.items()) {
      if (!item.is_list() || item.items().size() != count) {
        item.fail(fmt::format("expected a list of {} values, one for each knob", count));
      }
      values.append(item.items()[column]);
    }
    leaves.push_back({prefix + name, std::move(values), column == 0, column > 0});
  }
}

// `tune: {chip: {l2: {bytes: [...]}}}` is the same as `tune: {chip.l2.bytes: [...]}`.
void flatten(const YamlNode& map, const std::string& prefix, std::vector<KnobRequest>& leaves) {
  for (const YamlNode& entry : map.entries()) {
    if (entry.is_map() && !is_range(entry) && !entry.entries().empty()) {
      flatten(entry, prefix + entry.key() + ".", leaves);
    } else if (entry.key().find(',') != std::string::npos) {
      split_linked(entry, prefix, leaves);
    } else {
      leaves.push_back({prefix + entry.key(), entry});
    }
  }
}

bool is_under(std::string_view key, std::string_view section) {
  return key.substr(0, key.find('.')) == section;
}

// These change the problem or the machine, so each value is a case of its own.
bool is_swept(std::string_view key) {
  return std::ranges::any_of(std::array{"chip", "inputs", "outputs", "attrs", "l2"},
                             [&](std::string_view section) { return is_under(key, section); });
}

void list_named_values(const YamlNode& node, std::vector<std::string>& keys) {
  if (!node.is_list() && !node.is_map()) return;
  for (const YamlNode& child : node.is_list() ? node.items() : node.entries()) {
    if (child.is_scalar() && node.is_map()) keys.push_back(child.path());
    list_named_values(child, keys);
  }
}

std::string last_part(const std::string& key) { return key.substr(key.rfind('.') + 1); }

bool has_word(std::string_view text, std::string_view word) {
  const auto is_letter = [&](size_t at) {
    return at < text.size() &&
           (text[at] == '_' || std::isalnum(static_cast<unsigned char>(text[at])) != 0);
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

// A C++ compiler takes any macro without a word. One that the job sets may be for a library.
bool native_source_mentions(const Job& job, const std::string& key) {
  if (find_dotted(job.document, key) != nullptr) return true;
  return std::ranges::any_of(job.files, [&](const std::filesystem::path& file) {
    constexpr std::array<std::string_view, 4> kNoSources{".yaml", ".yml", ".npy", ".bin"};
    if (file == job.files.front() ||
        std::ranges::count(kNoSources, file.extension().string()) > 0) {
      return false;
    }
    std::ifstream stream(file, std::ios::binary);
    for (std::string line; std::getline(stream, line);) {
      if (has_word(line, last_part(key))) return true;
    }
    return false;
  });
}

// A define that only the source gives a value is a knob too.
bool source_mentions(const Job& job, const KnobRequest& knob, const std::string& key) {
  if (has_native_kernel(job)) return native_source_mentions(job, key);
  const std::string quoted = fmt::format("'{}'", last_part(key));
  const std::string value = knob.values().front();
  try {
    return std::ranges::none_of(
        with_settings(job, {{key, value}}).warnings, [&](const traces::Finding& warning) {
          return warning.kind == "unused_define" && warning.message.ends_with(quoted);
        });
  } catch (const InputError&) {
    return true;  // the value made a difference
  }
}

std::string kernel_key(const Job& job, const KnobRequest& knob) {
  const YamlNode& kernel = job.document.at("kernel");
  std::vector<std::string> named;
  list_named_values(kernel, named);
  if (kernel.is_map() && kernel.find("blocks") == nullptr) named.emplace_back("kernel.blocks");
  std::vector<std::string> matches;
  for (const std::string& key : named) {
    const std::string name = "." + knob.key;
    if (key == knob.key || key.ends_with(name) || without_stated_type(key).ends_with(name)) {
      matches.push_back(key);
    }
  }
  if (matches.size() > 1) {
    knob.node.fail(fmt::format("this could be {}; give the whole key", fmt::join(matches, " or ")));
  }
  std::string key = matches.empty() ? knob.key : matches.front();
  if (key.find('.') == std::string::npos && kernel.is_map()) key = "defines." + key;
  if (!is_under(key, "kernel") && !is_under(key, "workspaces")) key = "kernel." + key;
  const bool is_define = key.find(".defines.") != std::string::npos;
  const bool exists = find_dotted(job.document, key) != nullptr;
  const bool is_blocks = key.ends_with(".blocks") &&
                         find_dotted(job.document, key.substr(0, key.rfind('.'))) != nullptr;
  if (is_define ? source_mentions(job, knob, key) : exists || is_blocks) return key;
  if (exists) knob.node.fail(fmt::format("the source never mentions '{}'", last_part(key)));

  std::vector<std::string> known;
  for (const std::string& name : named) {
    if (!name.ends_with(".source") && !name.ends_with(".entry")) known.push_back(short_name(name));
  }
  knob.node.fail(
      fmt::format("unknown knob '{}'; {}", knob.key, suggest(last_part(knob.key), known)));
}

std::string operator_key(const Job& job, const KnobRequest& knob) {
  if (knob.key == "algorithm") return knob.key;
  const std::string name = knob.key.starts_with(kTilingPrefix) ? short_name(knob.key) : knob.key;
  std::vector<std::string> known{"algorithm", "shapes"};
  for (const kernels::Algorithm& algorithm : job.op->algorithms) {
    if (!algorithm.knobs) continue;
    for (const kernels::Knob& declared : algorithm.knobs(job.chip)) {
      if (declared.name == name) return std::string(kTilingPrefix) + name;
      if (std::ranges::count(known, declared.name) == 0) known.push_back(declared.name);
    }
  }
  knob.node.fail(
      fmt::format("unknown knob '{}' of {}; {}", name, job.op->name, suggest(name, known)));
}

// A bare shape is for the first input, and for every tensor that has the same shape as that.
Settings read_bare_shape(const Job& job, const YamlNode& shape) {
  if (job.inputs.empty()) shape.fail("the job has no input to take this shape");
  Settings point;
  const auto add = [&](const char* section, const auto& tensor) {
    const std::string key = fmt::format("{}.{}.shape", section, tensor.name);
    if (tensor.desc.shape != job.inputs.front().desc.shape) return;
    if (find_dotted(job.document, key) != nullptr) point[key] = flow_text(shape);
  };
  for (const JobInput& input : job.inputs) add("inputs", input);
  for (const JobOutput& output : job.outputs) add("outputs", output);
  if (point.empty()) shape.fail("the first input has no 'shape' for this to replace");
  return point;
}

Settings read_shape(const Job& job, const YamlNode& item) {
  if (item.is_list()) return read_bare_shape(job, item);
  if (!item.is_map()) item.fail("expected a shape, or shapes by name as in {x: [8, 64]}");
  Settings point;
  for (const YamlNode& entry : item.entries()) {
    std::string key = entry.key();
    if (job.find_input(key) != nullptr) {
      key.insert(0, "inputs.");
    } else if (std::ranges::count(job.outputs, key, &JobOutput::name) > 0) {
      key.insert(0, "outputs.");
    } else if (!is_swept(key) && !is_under(key, "kernel") && !is_under(key, "workspaces")) {
      entry.fail(
          fmt::format("the job has no tensor '{}'; {}", key, suggest(key, names_of(job.inputs))));
    }
    if (key != entry.key() && entry.is_list()) key += ".shape";
    if (!entry.is_map()) point[key] = flow_text(entry);
    if (!entry.is_map()) continue;
    for (const YamlNode& part : entry.entries()) point[key + "." + part.key()] = flow_text(part);
  }
  return point;
}

void multiply(std::vector<Settings>& points, const std::vector<Settings>& by,
              const YamlNode& node) {
  if (points.size() * by.size() > kMostCases) {
    node.fail(fmt::format("the shapes and chips make more than {} cases", kMostCases));
  }
  std::vector<Settings> product;
  for (const Settings& point : points) {
    for (Settings more : by) {
      more.insert(point.begin(), point.end());
      product.push_back(std::move(more));
    }
  }
  points = std::move(product);
}

}  // namespace

std::vector<std::string> KnobRequest::values(const std::set<int64_t>& usual) const {
  std::vector<std::string> given;
  if (is_range(node)) {
    given = range_values(node, usual);
  } else if (node.is_list()) {
    for (const YamlNode& item : node.items()) {
      if (item.is_null()) item.fail("expected a value");
      given.push_back(flow_text(item));
    }
  } else if (node.is_scalar()) {
    given.push_back(flow_text(node));
  }
  if (given.empty()) {
    node.fail(
        "the range is empty; give a list such as [1, 2], or a range such as {min: 1, max: 4}");
  }
  std::vector<std::string> distinct;
  for (std::string& value : given) {
    if (key.starts_with(kTilingPrefix)) {
      const std::optional<int64_t> number = configs::parse_integer(value);
      if (!number) node.fail(fmt::format("expected whole numbers, not {}", value));
      value = std::to_string(*number);
    }
    if (leads || follows || std::ranges::count(distinct, value) == 0) distinct.push_back(value);
  }
  return distinct;
}

bool KnobRequest::allows(const std::string& value) const {
  const std::optional<int64_t> number = configs::parse_integer(value);
  return std::ranges::count(number ? values({*number}) : values(), value) > 0;
}

bool has_native_kernel(const Job& job) {
  return std::ranges::any_of(job.launches,
                             [](const KernelLaunch& launch) { return launch.native != nullptr; });
}

const KnobRequest* TuneRequest::find(std::string_view key) const {
  const auto found = std::ranges::find(knobs, key, &KnobRequest::key);
  return found == knobs.end() ? nullptr : &*found;
}

TuneRequest read_tune_request(const Job& job) {
  TuneRequest request{.points = {{}}};
  std::vector<KnobRequest> leaves;
  if (const YamlNode* block = job.document.find("tune")) {
    flatten(*block, "", leaves);
    if (const YamlNode* list = block->find("shapes")) {
      std::vector<Settings> shapes;
      for (const YamlNode& item : list->items()) shapes.push_back(read_shape(job, item));
      if (shapes.empty()) list->fail("the list is empty");
      multiply(request.points, shapes, *list);
    }
  }
  for (KnobRequest& leaf : leaves) {
    if (leaf.key == "shapes") continue;
    if ((leaf.leads || leaf.follows) && (is_swept(leaf.key) || !job.has_own_kernel())) {
      leaf.node.fail(
          "only the knobs of your own kernel can move together; for other keys that "
          "do, list the cases under 'shapes'");
    }
    if (is_swept(leaf.key)) {
      std::vector<Settings> choices;
      for (const std::string& value : leaf.values()) choices.push_back({{leaf.key, value}});
      multiply(request.points, choices, leaf.node);
      continue;
    }
    leaf.key = job.has_own_kernel() ? kernel_key(job, leaf) : operator_key(job, leaf);
    if (request.find(leaf.key) != nullptr) leaf.node.fail("the knob is given twice");
    leaf.values();
    request.knobs.push_back(std::move(leaf));
  }
  if (job.has_own_kernel() && leaves.empty()) {
    job.fail_at("tune",
                "a kernel of your own has only the knobs that you name here, as in "
                "'tune: {blocks: [8, 16], TILE: [256, 512]}'");
  }
  return request;
}

Job job_at(const Job& job, const Settings& point) {
  Settings settings = point;
  std::vector<std::string> figures;
  for (const auto& [key, value] : point) {
    if (key.starts_with("chip.")) figures.push_back(key.substr(key.find('.') + 1) + "=" + value);
  }
  try {
    // A bank tells chips apart by their names.
    if (!figures.empty() && !point.contains("chip.name")) {
      const std::string base = point.contains("chip")
                                   ? with_settings(job, {*point.find("chip")}).chip.name
                                   : job.chip.name;
      settings["chip.name"] =
          flow_text(YamlNode::scalar(fmt::format("{}+{}", base, fmt::join(figures, "+"))));
    }
    return with_settings(job, settings);
  } catch (const InputError& error) {
    job.fail_at("tune", fmt::format("with {}: {}", describe(point), error.cause()));
  }
}

const YamlNode* find_dotted(const YamlNode& root, const std::string& key) {
  const YamlNode& nearest = root.nearest(key);
  return nearest.path() == key ? &nearest : nullptr;
}

}  // namespace aicsim::host
