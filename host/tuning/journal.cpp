// Also the text of trials and results, as JSON is slow to compile.
#include "host/tuning/journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "configs/chip_builtin.h"
#include "host/packages/lookup.h"
#include "host/results/json.h"
#include "host/system/files.h"
#include "host/tuning/space.h"

namespace aicsim::host {
namespace {

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json result_json(const TrialResult& result) {
  Json json{{"status", name_of(result.status)},
            {"cycles", result.cycles},
            {"bound", result.bound},
            {"seconds", result.seconds},
            {"simulate_seconds", result.simulate_seconds}};
  if (!result.reason.empty()) json["reason"] = result.reason;
  if (!result.verified_against.empty()) json["verified_against"] = result.verified_against;
  return json;
}

TrialResult read_result(const Json& json) {
  const std::string name = json.at("status");
  auto status = TrialStatus::Ok;
  while (name_of(status) != name) {
    if (status == TrialStatus::Hung) throw InputError("a trial has no status '" + name + "'");
    status = static_cast<TrialStatus>(static_cast<int>(status) + 1);
  }
  return {status,
          json.at("cycles").get<Cycle>(),
          json.at("bound").get<Cycle>(),
          json.value("reason", ""),
          json.value("verified_against", ""),
          json.value("seconds", 0.0),
          json.value("simulate_seconds", 0.0)};
}

// The same on every host.
class Fingerprint {
 public:
  void add(std::string_view bytes) {
    for (size_t at = 0; at < bytes.size(); at += sizeof hash_) {
      uint64_t word = 0;
      std::memcpy(&word, bytes.data() + at, std::min(sizeof word, bytes.size() - at));
      mix(word);
    }
    mix(bytes.size());
  }

  void add_file(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    std::string piece(size_t{64} << 10, '\0');
    while (stream) {
      stream.read(piece.data(), static_cast<std::streamsize>(piece.size()));
      add({piece.data(), static_cast<size_t>(stream.gcount())});
    }
  }

  // What is in the files counts, and not where they are, as shards may have copies of their own.
  void add_job(const Job& job) {
    add(AICSIM_VERSION);
    // A built-in chip's figures may change under the same name.
    for (const configs::BuiltinChip& chip : configs::builtin_chips()) add(chip.text);
    add_node(job.document);
    if (job.op != nullptr) add(packages::identity_of(*job.op));
    add(fmt::format("{} {}", job.chip.name, job.seed));
    if (job.chip_file) add(configs::emit_yaml(configs::load_chip_tree(job.chip_file->string())));
    for (size_t i = 1; i < job.files.size(); ++i) add_file(job.files[i]);
    for (const JobInput& input : job.inputs) {
      const auto* bytes = std::get_if<std::vector<std::byte>>(&input.source);
      if (bytes != nullptr) add({reinterpret_cast<const char*>(bytes->data()), bytes->size()});
    }
  }

  std::string text() const { return fmt::format("{:016x}", hash_); }

 private:
  void mix(uint64_t word) {
    hash_ = (hash_ ^ word) * 0x9E3779B97F4A7C15;
    hash_ ^= hash_ >> 32;
  }

  void add_node(const configs::YamlNode& node) {
    add(node.key());
    if (node.is_scalar()) {
      // A define may well be a quotient.
      const bool may_be_path = node.path().find(".defines.") == std::string::npos;
      const std::string_view text = node.as_string();
      return add(may_be_path ? text.substr(text.rfind('/') + 1) : text);
    }
    for (const configs::YamlNode& child : node.is_list() ? node.items() : node.entries()) {
      add_node(child);
    }
  }

  uint64_t hash_ = 1;
};

std::string print_of(const std::vector<Job>& jobs) {
  Fingerprint print;
  for (const Job& job : jobs) print.add_job(job);
  return print.text();
}

std::vector<std::filesystem::path> journals_under(const std::filesystem::path& folder) {
  if (!std::filesystem::is_directory(folder)) {
    throw InputError({folder.string()}, "there is no such folder of shards");
  }
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with("journal") && name.ends_with(".jsonl")) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

[[noreturn]] void fail_to_record(const std::filesystem::path& path, int error) {
  throw WriteError({path.string()},
                   fmt::format("cannot write the trials here: {}; once that is put right, the same "
                               "command goes on from where it stopped",
                               strerror(error)));
}

}  // namespace

std::string to_text(const Trial& trial) {
  return json_line({{"id", trial.id},
                    {"job", trial.job},
                    {"point", trial.point},
                    {"knobs", trial.knobs},
                    {"cutoff", trial.cutoff},
                    {"verify_below", trial.verify_below},
                    {"timeout", trial.timeout},
                    {"is_final", trial.is_final}});
}

std::string to_text(const TrialResult& result) { return json_line(result_json(result)); }

Trial parse_trial(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    return {json.at("id").get<uint64_t>(),    json.at("job").get<size_t>(),
            json.at("point").get<Settings>(), json.at("knobs").get<Settings>(),
            json.at("cutoff").get<Cycle>(),   json.at("verify_below").get<Cycle>(),
            json.at("timeout").get<double>(), json.at("is_final").get<bool>()};
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("this is not a trial: {}", error.what()));
  }
}

TrialResult parse_trial_result(std::string_view text) {
  try {
    return read_result(Json::parse(text));
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("this is not a trial's result: {}", error.what()));
  }
}

LineFile::LineFile(std::filesystem::path path)
    : path_(std::move(path)),
      file_(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (file_ < 0) fail_to_record(path_, errno);
  const off_t size = lseek(file_, 0, SEEK_END);
  char last = '\n';
  is_torn_ = size > 0 && pread(file_, &last, 1, size - 1) == 1 && last != '\n';
}

LineFile::~LineFile() { close(file_); }

void LineFile::append(std::string_view lines) {
  if (std::exchange(is_torn_, false)) append("\n");
  while (!lines.empty()) {
    const ssize_t written = write(file_, lines.data(), lines.size());
    if (written < 0 && errno != EINTR) fail_to_record(path_, errno);
    lines.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
  }
}

std::string Journal::file_name(const SearchOptions& options) {
  if (options.shards == 1) return "journal.jsonl";
  return fmt::format("journal-{}-of-{}.jsonl", options.shard + 1, options.shards);
}

bool Journal::may_use(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file)) return !name_exists(file);
  constexpr std::string_view kStart = R"({"format_version":)";
  std::string first;
  std::getline(std::ifstream(file, std::ios::binary), first);
  return first.starts_with(kStart) || kStart.starts_with(first);  // it may be torn
}

void Journal::read(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return;
  std::ifstream stream(file, std::ios::binary);
  for (std::string line; std::getline(stream, line);) {
    try {
      const Json json = Json::parse(line);
      if (json.at("format_version") != kJournalFormatVersion) continue;
      if (json.contains("case")) {
        results_[json.at("case").get<std::string>()][json.at("knobs").get<Settings>()].push_back(
            read_result(json));
        continue;
      }
      ends_.emplace(
          json.at("finished").get<std::string>(),
          SearchOptions{json.at("trials").get<uint64_t>(), json.at("exhaustive").get<bool>(),
                        json.at("prune").get<bool>(), json.at("margin").get<uint64_t>(),
                        json.at("shard").get<uint64_t>() - 1, json.at("shards").get<uint64_t>()});
    } catch (const Json::exception&) {
      continue;
    } catch (const InputError&) {
      continue;
    }
  }
}

SearchOptions Journal::read_shards(const std::vector<std::filesystem::path>& folders,
                                   const std::vector<Job>& jobs) {
  for (const std::filesystem::path& folder : folders) {
    for (const std::filesystem::path& file : journals_under(folder)) read(file);
  }
  // The folders may hold what is left of other searches of the same jobs, and of earlier merges.
  using Search = std::tuple<uint64_t, uint64_t, bool, bool, uint64_t>;
  std::map<Search, std::set<uint64_t>> finished;
  std::optional<SearchOptions> latest;
  const auto search_of = [](const SearchOptions& options) {
    return Search{options.shards, options.trials, options.exhaustive, options.prune,
                  options.margin};
  };
  const auto [first, end] = ends_.equal_range(print_of(jobs));
  for (auto record = first; record != end; ++record) {
    const SearchOptions& options = record->second;
    finished[search_of(options)].insert(options.shard);
    if (!latest || options.shards > 1 || latest->shards == 1) latest = options;
  }
  if (!latest) {
    throw InputError({"--merge"},
                     "these folders hold no finished shard of this job; the shards and the merge "
                     "need the same job, --chip, --set and --seed");
  }
  const auto is_whole = [&](const SearchOptions& options) {
    return finished[search_of(options)].size() == options.shards;
  };
  for (auto record = first; record != end && !is_whole(*latest); ++record) {
    if (record->second.shards > 1 && is_whole(record->second)) latest = record->second;
  }
  for (uint64_t shard = 0; shard < latest->shards; ++shard) {
    if (finished[search_of(*latest)].contains(shard)) continue;
    throw InputError({"--merge"},
                     fmt::format("only {} of {} shards have finished; run --shard {}/{} again, "
                                 "with the same options as the others",
                                 finished[search_of(*latest)].size(), latest->shards, shard + 1,
                                 latest->shards));
  }
  latest->shard = 0;
  latest->shards = 1;
  return *latest;
}

void Journal::set_cases(const std::vector<TunedCase>& cases) {
  for (const TunedCase& tuned : cases) {
    Fingerprint print;
    print.add_job(tuned.job);
    // An operator may change under the same name.
    if (!tuned.job.has_own_kernel()) print.add(programs_of(tuned.job));
    case_prints_.push_back(print.text());
  }
}

std::optional<TrialResult> Journal::recall(const Trial& trial) const {
  const auto of_case = results_.find(case_prints_.at(case_of(trial)));
  if (trial.is_final || of_case == results_.end()) return std::nullopt;
  const auto earlier = of_case->second.find(trial.knobs);
  if (earlier == of_case->second.end()) return std::nullopt;
  // Every shard runs the default, and one of them may have lost its worker.
  std::optional<TrialResult> lost;
  for (const TrialResult& result : earlier->second) {
    std::optional<TrialResult> known = deduce_result(result, trial);
    if (!known) continue;
    if (known->status != TrialStatus::Crashed && known->status != TrialStatus::Hung) return known;
    lost = std::move(known);
  }
  return lost;
}

void Journal::record(const Trial& trial, const TrialResult& result) {
  if (!file_ || trial.is_final) return;
  Json json{{"format_version", kJournalFormatVersion},
            {"case", case_prints_.at(case_of(trial))},
            {"knobs", trial.knobs}};
  json.update(result_json(result));
  file_->append(json_line(json) + "\n");
}

void Journal::record_end(const std::vector<Job>& jobs, const SearchOptions& options) {
  if (!file_) return;
  const Json json{{"format_version", kJournalFormatVersion},
                  {"finished", print_of(jobs)},
                  {"shard", options.shard + 1},
                  {"shards", options.shards},
                  {"trials", options.trials},
                  {"exhaustive", options.exhaustive},
                  {"prune", options.prune},
                  {"margin", options.margin}};
  file_->append(json_line(json) + "\n");
}

}  // namespace aicsim::host
