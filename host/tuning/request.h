// The `tune:` block of a job.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/tuning/trial.h"

namespace aicsim::host {

// A knob that the block names, and what it says of its values.
struct KnobRequest {
  std::string key;  // in full
  configs::YamlNode node;
  // Of knobs that move together, the first leads, and each takes the nth of its values with it.
  bool leads = false;
  bool follows = false;

  // A wide range without a step gives its ends and the `usual` values between them, or else a
  // ladder. Throws InputError.
  std::vector<std::string> values(const std::set<int64_t>& usual = {}) const;
  // Whether it is in the list, or between the ends of such a range.
  bool allows(const std::string& value) const;
};

struct TuneRequest {
  std::vector<KnobRequest> knobs;
  std::vector<Settings> points;  // every shape on every chip; at least one

  const KnobRequest* find(std::string_view key) const;
};

// Throws InputError.
TuneRequest read_tune_request(const Job& job);

// The job at one of the request's points. Throws InputError.
Job job_at(const Job& job, const Settings& point);

// Whether the job's own kernel is C++, which a new define must compile afresh.
bool has_native_kernel(const Job& job);

// Null if there is none at that dotted key.
const configs::YamlNode* find_dotted(const configs::YamlNode& root, const std::string& key);

}  // namespace aicsim::host
