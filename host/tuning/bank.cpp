#include "host/tuning/bank.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "host/jobs/sections.h"
#include "host/results/output_folder.h"
#include "host/system/files.h"
#include "host/tuning/settings.h"
#include "isa/support/names.h"
#include "kernels/ops/choice.h"

namespace aicsim::host {
namespace {

constexpr std::string_view kBankHeading =
    "# Tuned tilings, for `aicsim run --bank`. `aicsim tune --bank` rewrites this file.\n";

template <typename Value>
YamlNode value_node(const Value& value) {
  if constexpr (std::is_same_v<Value, DType>) {
    return YamlNode::scalar(std::string(name_of(value)));
  } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    return YamlNode::scalar(fmt::format("{}", value));
  } else {
    YamlNode list(YamlNode::Kind::List);
    for (const auto& item : value) list.append(value_node<typename Value::value_type>(item));
    return list;
  }
}

// What an entry is found by.
YamlNode key_of(const configs::Chip& chip, const kernels::Operator& op, const kernels::OpCall& call,
                bool warm_l2) {
  YamlNode key;
  key.put("chip", value_node(chip.name));
  key.put("op", value_node(op.name));
  YamlNode inputs(YamlNode::Kind::Map);
  for (const auto& [name, desc] : call.inputs) {
    YamlNode input;
    input.put("shape", value_node(desc.shape));
    input.put("dtype", value_node(desc.dtype));
    if (desc.format) {
      input.put("format", value_node(std::string(name_of(*desc.format))));
    }
    inputs.put(name, std::move(input));
  }
  key.put("inputs", std::move(inputs));
  YamlNode attrs;
  for (const auto& [name, value] : call.attrs) {
    attrs.put(name, std::visit([](const auto& held) { return value_node(held); }, value));
  }
  if (!attrs.is_null()) key.put("attrs", std::move(attrs));
  if (warm_l2) key.put("l2", YamlNode::scalar("warm"));
  return key;
}

bool has_attrs(const YamlNode& entry, const kernels::Operator& op, const kernels::OpCall& call) {
  const YamlNode* attrs = entry.find("attrs");
  return std::ranges::all_of(op.attrs, [&](const kernels::AttrSpec& spec) {
    const YamlNode* node = attrs ? attrs->find(spec.name) : nullptr;
    const auto given = call.attrs.find(spec.name);
    if (given == call.attrs.end()) return node == nullptr;
    return (node ? read_attr(spec, *node) : spec.fallback) == given->second;
  });
}

// By what the values mean, and not by how they are spelt.
bool is_entry_for(const YamlNode& entry, const configs::Chip& chip, const kernels::Operator& op,
                  const kernels::OpCall& call, bool warm_l2) {
  const auto is_op = [&](const std::string& name) {
    return equal_ignoring_case(name, entry.at("op").as_string());
  };
  const YamlNode* l2 = entry.find("l2");
  const std::vector<YamlNode>& inputs = entry.at("inputs").entries();
  const auto is_input = [&](const YamlNode& input) {
    const auto given = call.inputs.find(input.key());
    if (given == call.inputs.end()) return false;
    TensorDesc desc;
    try {
      desc = read_desc(input);
    } catch (const InputError&) {
      return false;
    }
    return desc.shape == given->second.shape && desc.dtype == given->second.dtype &&
           desc.format == given->second.format;
  };
  return equal_ignoring_case(entry.at("chip").as_string(), chip.name) &&
         (is_op(op.name) || std::ranges::any_of(op.aliases, is_op)) &&
         (l2 != nullptr && l2->as_choice({"cold", "warm"}) == 1) == warm_l2 &&
         inputs.size() == call.inputs.size() && std::ranges::all_of(inputs, is_input) &&
         has_attrs(entry, op, call);
}

BankEntry read_entry(const YamlNode& node) {
  node.allow_keys(
      {"chip", "op", "inputs", "attrs", "l2", "algorithm", "tiling", "cycles", "default_cycles"});
  node.at("chip").as_string();
  node.at("op").as_string();
  for (const YamlNode& input : node.at("inputs").entries()) {
    input.allow_keys({"shape", "dtype", "format"});
    read_dtype(input.at("dtype"));
    input.at("shape");
  }
  BankEntry entry{.algorithm = "auto", .place = node.place()};
  if (const YamlNode* algorithm = node.find("algorithm")) entry.algorithm = algorithm->as_string();
  for (const YamlNode& knob : entries_of(node, "tiling"))
    entry.tiling[knob.key()] = knob.as_integer();
  if (const YamlNode* cycles = node.find("cycles")) entry.cycles = cycles->as_integer(0);
  return entry;
}

const std::vector<YamlNode>& entry_nodes(const YamlNode& document) {
  static const std::vector<YamlNode> kNone;
  const YamlNode* entries = document.find("entries");
  return entries ? entries->items() : kNone;
}

YamlNode load_bank(const std::filesystem::path& file) {
  YamlNode document = configs::load_yaml(file);
  if (document.is_null()) return document;
  if (!document.is_map() || document.find("entries") == nullptr) {
    document.fail("this is not a tuning bank, which has 'format_version' and 'entries'");
  }
  const YamlNode& version = document.at("format_version");
  if (version.as_integer(1) > kBankFormatVersion) {
    version.fail(fmt::format("this aicsim reads banks up to version {}", kBankFormatVersion));
  }
  document.allow_keys({"format_version", "entries"});
  for (const YamlNode& node : entry_nodes(document)) read_entry(node);
  return document;
}

YamlNode make_entry(const TunedCase& tuned) {
  const Job& job = tuned.job;
  const Job winner = with_settings(job, tuned.best_settings);
  YamlNode entry = key_of(job.chip, *job.op, job.call, job.warm_l2);
  entry.put("algorithm", value_node(winner.algorithm));
  YamlNode tiling(YamlNode::Kind::Map);
  for (const auto& [knob, value] : winner.tiling) tiling.put(knob, value_node(value));
  entry.put("tiling", std::move(tiling));
  entry.put("cycles", value_node(tuned.rows[tuned.best.value()].result.cycles));
  const TrialResult& usual = tuned.rows.front().result;
  if (usual.status == TrialStatus::Ok) entry.put("default_cycles", value_node(usual.cycles));
  return entry;
}

// Its own figure may be from another version of the compiler or of the chip.
bool is_as_fast(const BankEntry& entry, const TunedCase& tuned) {
  const Cycle cycles = tuned.rows[tuned.best.value()].result.cycles;
  const TrialResult result =
      run_trial(tuned.job, {.knobs = to_settings(entry.algorithm, entry.tiling), .cutoff = cycles});
  return result.status == TrialStatus::Ok;
}

// A line for each key of an entry.
std::string bank_text(const std::vector<YamlNode>& entries) {
  std::string text =
      fmt::format("{}format_version: {}\nentries:\n", kBankHeading, kBankFormatVersion);
  for (const YamlNode& entry : entries) {
    std::string_view lead = "  - ";
    for (const YamlNode& field : entry.entries()) {
      text += fmt::format("{}{}: {}\n", std::exchange(lead, "    "), field.key(), flow_text(field));
    }
  }
  return text;
}

}  // namespace

Bank::Bank(const std::filesystem::path& file) : file_(file), document_(load_bank(file)) {}

BankLookup Bank::find(const configs::Chip& chip, const kernels::Operator& op,
                      const kernels::OpCall& call, bool warm_l2,
                      std::optional<int64_t> workspace_limit) const {
  BankLookup stale;  // banks that were joined by hand may have a good entry after it
  for (const YamlNode& node : entry_nodes(document_)) {
    try {
      if (!is_entry_for(node, chip, op, call, warm_l2)) continue;
      BankEntry entry = read_entry(node);
      kernels::compile_within(op, call, chip, entry.algorithm, entry.tiling, workspace_limit);
      return {.entry = std::move(entry)};
    } catch (const InputError& error) {
      if (stale.warning) continue;
      stale.warning = traces::Finding{
          .kind = "stale_bank_entry",
          .severity = traces::Severity::Warning,
          .message = fmt::format("the bank's entry for {} no longer fits, and is skipped: {}",
                                 op.name, error.cause()),
          .source = {node.place().file, node.place().line}};
    }
  }
  return stale;
}

std::string Bank::apply(Job& job) const {
  const std::string name = file_.string();
  if (job.has_own_kernel() || job.own_op || job.op == nullptr) {
    return fmt::format("{} is not used, as the job runs its own kernel", name);
  }
  job.files.push_back(file_);
  const auto [entry, warning] = find(job.chip, *job.op, job.call, job.warm_l2, job.workspace_limit);
  if (warning) {
    job.warnings.push_back(*warning);
    return fmt::format("the entry in {} is stale, so the tiling is the default", name);
  }
  if (!entry)
    return fmt::format("{} has no entry for this job, so the tiling is the default", name);
  const bool agrees = (equal_ignoring_case(job.algorithm, "auto") ||
                       equal_ignoring_case(job.algorithm, entry->algorithm)) &&
                      std::ranges::includes(entry->tiling, job.tiling);
  if (!agrees) {
    return fmt::format("the entry in {} is not used, as the job sets another tiling", name);
  }
  job = with_settings(job, to_settings(entry->algorithm, entry->tiling));
  return fmt::format("the tiling is from the bank {}:{}", name, entry->place.line);
}

void check_bank(const std::vector<Job>& jobs, const std::filesystem::path& file) {
  for (const Job& job : jobs) {
    if (!job.has_own_kernel() && !job.own_op) continue;
    job.fail_at("kernel",
                "a bank holds the tilings of operators; for a kernel of your own, leave "
                "out --bank and keep best.yaml");
  }
  if (file.empty()) throw InputError("--bank needs the name of a file");
  OutputFolder::check_writable(
      std::filesystem::weakly_canonical(std::filesystem::absolute(file)).parent_path());
  if (!std::filesystem::exists(file)) return;
  load_bank(file);
  if (access(file.c_str(), W_OK) != 0) throw WriteError(file, errno, "write the bank");
}

size_t add_to_bank(const Tuning& tuning, const std::filesystem::path& file) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::absolute(file).parent_path(), ignored);
  // Writers take turns. Each replaces the file whole, so that readers need no lock.
  const FileLock lock(file, FileLock::Mode::CreateAndWait);
  std::vector<YamlNode> entries = entry_nodes(load_bank(file));
  size_t added = 0;
  for (const TunedCase& tuned : tuning.cases) {
    const Job& job = tuned.job;
    if (!tuned.best || job.has_own_kernel() || job.own_op) continue;
    if (tuned.is_slower_than_default()) continue;
    const auto old = std::ranges::find_if(entries, [&](const YamlNode& node) {
      try {
        return is_entry_for(node, job.chip, *job.op, job.call, job.warm_l2);
      } catch (const InputError&) {
        return false;  // its attributes are of another version of the operator
      }
    });
    if (old != entries.end() && is_as_fast(read_entry(*old), tuned)) continue;
    (old != entries.end() ? *old : entries.emplace_back()) = make_entry(tuned);
    ++added;
  }
  if (added > 0) replace_file(file, bank_text(entries));
  return added;
}

}  // namespace aicsim::host
