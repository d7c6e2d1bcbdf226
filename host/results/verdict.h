#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/results/losses.h"
#include "host/runs/run.h"

namespace aicsim::host {

struct Analysis;

// A loss in words, and what to do about it.
struct Advice {
  Loss loss;
  std::string key;    // "bank_conflict"
  std::string title;  // "Bank conflicts"
  std::string cause;
  std::string remedy;
  std::string source;            // FILE:LINE of the instruction that is most to blame, if one is
  std::string knob;              // a dotted job key, if one bears on it
  std::optional<int64_t> value;  // for the knob; the job compiles with it
};

struct Verdict {
  std::string bound;           // "launch", "HBM", "L2", a pipe, "dependencies", or "error"
  std::string explanation;     // of the bound
  std::vector<Advice> advice;  // on the three largest losses, the largest first

  std::string text() const;  // all of it
};

// Takes the analysis with all but its verdict.
Verdict verdict_of(const Run& run, const Analysis& analysis);

}  // namespace aicsim::host
