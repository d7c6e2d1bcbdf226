// A file of tuned tilings, by chip, operator, inputs and attributes. docs/tuning.md describes it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/tuning/tuner.h"

namespace aicsim::host {

inline constexpr int kBankFormatVersion = 1;

struct BankEntry {
  std::string algorithm;
  kernels::Tiling tiling;
  Cycle cycles = 0;  // when it was tuned; 0 if the entry does not say
  Place place;
};

struct BankLookup {
  std::optional<BankEntry> entry;
  std::optional<traces::Finding> warning;  // if there is one, but it no longer compiles
};

class Bank {
 public:
  // Throws InputError. Entries for operators that are not installed are let be.
  explicit Bank(const std::filesystem::path& file);

  // For a prepared call. An entry for a warm L2 is apart from that for a cold one.
  BankLookup find(const configs::Chip& chip, const kernels::Operator& op,
                  const kernels::OpCall& call, bool warm_l2 = false,
                  std::optional<int64_t> workspace_limit = {}) const;

  // Gives the job its entry's algorithm and tiling, unless they contradict its own, or adds the
  // warning to its own. Returns a sentence that says which.
  std::string apply(Job& job) const;

 private:
  std::filesystem::path file_;
  configs::YamlNode document_;
};

// Finds before a long search what would stop add_to_bank().
void check_bank(const std::vector<Job>& jobs, const std::filesystem::path& file);

// Makes the file if need be, and adds each winner unless the bank has a faster tiling for its case.
// Any number of processes may do so at once. Returns how many it added. Throws InputError.
size_t add_to_bank(const Tuning& tuning, const std::filesystem::path& file);

}  // namespace aicsim::host
