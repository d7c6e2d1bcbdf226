// The record of a folder's trials: a line of JSON for each, added as it finishes. A search that is
// run again, or that merges shards, deduces from it all that it can.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/tuning/tuner.h"

namespace aicsim::host {

inline constexpr int kJournalFormatVersion = 1;

// A file that only ever grows by whole lines, but for a last one that a crash has torn.
class LineFile {
 public:
  // These throw InputError.
  explicit LineFile(std::filesystem::path path);
  ~LineFile();
  LineFile(const LineFile&) = delete;
  LineFile& operator=(const LineFile&) = delete;
  void append(std::string_view lines);

 private:
  std::filesystem::path path_;
  int file_ = -1;
  bool is_torn_ = false;
};

class Journal {
 public:
  // "journal.jsonl", or "journal-2-of-8.jsonl"
  static std::string file_name(const SearchOptions& options);

  // Whether the file is absent or starts as a journal does, and so may be added to or removed.
  static bool may_use(const std::filesystem::path& file);
  // Lines that it cannot read are passed over.
  void read(const std::filesystem::path& file);
  // Reads the shards' journals at any depth of the folders, and returns the options of their
  // search. Throws InputError unless every shard of these jobs has finished.
  SearchOptions read_shards(const std::vector<std::filesystem::path>& folders,
                            const std::vector<Job>& jobs);
  // Says what the trials will be of, so that those of another job or another chip are not mistaken
  // for theirs.
  void set_cases(const std::vector<TunedCase>& cases);
  std::optional<TrialResult> recall(const Trial& trial) const;

  void open(const std::filesystem::path& file) { file_.emplace(file); }
  // These do nothing unless it is open.
  void record(const Trial& trial, const TrialResult& result);
  void record_end(const std::vector<Job>& jobs, const SearchOptions& options);

 private:
  std::vector<std::string> case_prints_;
  std::map<std::string, std::map<Settings, std::vector<TrialResult>>> results_;  // by those
  std::multimap<std::string, SearchOptions> ends_;  // by the print of all the jobs
  std::optional<LineFile> file_;
};

}  // namespace aicsim::host
