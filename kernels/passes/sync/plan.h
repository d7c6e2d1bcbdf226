// Chooses the flags and barriers for one block of statements, each taken as a whole.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <vector>

#include "isa/machine.h"

namespace aicsim::kernels::passes {

// Indexed by pipe_pair(from, to).
using PipePairs = std::bitset<kPipeCount * kPipeCount>;
using IdCounts = std::array<int64_t, kPipeCount * kPipeCount>;

constexpr size_t pipe_pair(size_t from, size_t to) { return from * kPipeCount + to; }

// Indexed by Pipe, Pipe::All included.
using Barriers = std::bitset<kPipeCount + 1>;

struct SyncProblem {
  size_t statements = 0;
  bool is_loop = false;
  int64_t slots = 1;  // of the buffers that rotate with the loop
  // [i * statements + j]: whose work in statement i must finish before whose in a later run of j;
  // first when the two use the same slots, then when they do not.
  std::array<std::vector<PipePairs>, 2> hazards;
  std::vector<Barriers> given_barriers;  // for each statement, those that it is itself
  IdCounts ids_taken{};                  // by flags inside the statements, counted from 0
  int64_t event_ids = 0;
  PipePairs has_flags;  // other pairs are ordered by barriers of all pipes
};

// Set after statement `source`, and waited for before `sink`, `distance` iterations later.
// Iteration n's set uses the id first_id + n mod ids.
struct PlannedFlag {
  size_t from = 0;
  size_t to = 0;
  size_t source = 0;
  size_t sink = 0;
  int64_t distance = 0;
  int64_t first_id = 0;
  int64_t ids = 1;
};

struct SyncPlan {
  std::vector<PlannedFlag> flags;
  std::vector<Barriers> barriers;  // before each statement
  IdCounts ids_taken{};
  bool ran_short = false;  // of event ids
};

// Adds nothing that is already implied, and never lets a flag be set while it may still be set.
// When the event ids run out, it falls back on barriers of all pipes.
SyncPlan plan_synchronization(const SyncProblem& problem);

}  // namespace aicsim::kernels::passes
