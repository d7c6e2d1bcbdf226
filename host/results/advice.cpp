#include "host/results/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace aicsim::host {
namespace {

// Data flows through a core in this order, so a wait against it is for a buffer to be freed.
int stage_of(Pipe pipe) {
  constexpr std::array kFlow{Pipe::S,   Pipe::MTE2, Pipe::MTE1, Pipe::M,
                             Pipe::FIX, Pipe::V,    Pipe::MTE3, Pipe::All};
  return static_cast<int>(std::ranges::find(kFlow, pipe) - kFlow.begin());
}

class Adviser {
 public:
  Adviser(const Run& run, const Analysis& analysis, const Loss& loss)
      : run_(run),
        analysis_(analysis),
        launch_(analysis.view.launches[loss.launch]),
        advice_{loss} {}

  Advice advise() {
    blame(advice_.loss.statement);
    // In the order of LossKind.
    constexpr std::array kWriters{
        &Adviser::no_overlap,      &Adviser::bank_conflict,  &Adviser::short_bursts,
        &Adviser::scalar_overhead, &Adviser::result_latency, &Adviser::memory_traffic,
        &Adviser::uneven_cores,    &Adviser::idle_cores,     &Adviser::launch};
    (this->*kWriters[static_cast<size_t>(advice_.loss.kind)])();
    if (advice_.value) {
      advice_.remedy = fmt::format("Try {}={}: {}.", advice_.knob, *advice_.value, why_knob_);
    } else {
      mention_knobs();
    }
    return std::move(advice_);
  }

 private:
  void say(std::string key, std::string title, std::string cause, std::string remedy) {
    advice_.key = std::move(key);
    advice_.title = std::move(title);
    advice_.cause = std::move(cause);
    advice_.remedy = std::move(remedy);
  }

  void blame(uint32_t number) {
    advice_.loss.statement = number;
    advice_.source.clear();
    culprit_ = place_ = "the kernel";
    if (number == traces::kNoStatement) return;
    const isa::Statement& statement = analysis_.view.statement(number);
    const isa::SourceLine& source = statement.source;
    place_ = fmt::format("instruction {}", number - launch_.first_statement);
    if (!source.file.empty()) {
      advice_.source = Place{source.file, source.line}.to_string();
      place_ = Place{std::filesystem::path(source.file).filename(), source.line}.to_string();
    }
    culprit_ = fmt::format("`{}` at {}", statement.opcode->name, place_);
  }

  const traces::StatementTally& sums() const {
    return analysis_.tally.statement(advice_.loss.launch,
                                     advice_.loss.statement - launch_.first_statement);
  }

  std::optional<int64_t> knob(const std::string& name) const {
    const auto found = run_.plan.tiling.find(name);
    return found == run_.plan.tiling.end() ? std::nullopt : std::optional(found->second);
  }

  // Takes the first suggestion with which the job compiles, and to something else.
  void suggest(const std::string& name, int64_t value, std::string why) {
    if (advice_.value || !knob(name) || knob(name) == value) return;
    Job job = run_.job;
    job.tiling[name] = value;
    try {
      const auto is_same = [](const KernelLaunch& a, const KernelLaunch& b) {
        return a.blocks == b.blocks && a.program == b.program && a.partner == b.partner &&
               a.native == b.native;
      };
      if (std::ranges::equal(make_plan(job).launches, run_.plan.launches, is_same)) return;
    } catch (const InputError&) {
      return;
    }
    advice_.knob = "tiling." + name;
    advice_.value = value;
    why_knob_ = std::move(why);
  }

  // For when there is no value to suggest.
  void mention_knobs() {
    // In the order of LossKind: a part of the names of the knobs that bear on it.
    constexpr std::array<std::string_view, 9> kKnobs{"tile", "expand", "tile",  "tile", "tile",
                                                     "tile", "cores",  "cores", "cores"};
    std::vector<std::string> settings;
    for (const auto& [name, value] : run_.plan.tiling) {
      if (name.find(kKnobs[static_cast<size_t>(advice_.loss.kind)]) == std::string::npos) continue;
      settings.push_back(fmt::format("{} (now {})", name, value));
      if (advice_.knob.empty() || name == "tile") advice_.knob = "tiling." + name;
    }
    if (!settings.empty()) advice_.remedy += fmt::format(" Tiling: {}.", fmt::join(settings, ", "));
  }

  // The compiler has already weighed a tile that it chose itself.
  void suggest_larger_tiles(const std::string& why) {
    for (const auto& [name, value] : run_.job.tiling) {
      if (name.find("tile") == std::string::npos) continue;
      for (const int64_t factor : {4, 2}) suggest(name, value * factor, why);
    }
  }

  void no_overlap() {
    const Pipe bottleneck = bottleneck_of(analysis_, advice_.loss.launch).pipe;
    const auto& handovers = analysis_.path.handovers;
    const auto end = handovers.lower_bound(launch_.first_statement + launch_.statements.size());
    auto worst = end;
    for (auto at = handovers.lower_bound(launch_.first_statement); at != end; ++at) {
      const traces::Handover& handover = at->second;
      const bool comes_round =
          handover.count > 1 && stage_of(handover.from) > stage_of(handover.to);
      if (comes_round && (worst == end || handover.waited > worst->second.waited)) worst = at;
    }
    if (worst != end) return take_turns(worst->first, worst->second);
    say("no_overlap", "Filling and draining",
        fmt::format(
            "The busiest pipe, {}, has nothing to do until its first tile is ready or after "
            "its last; most of that time is in {}.",
            name_of(bottleneck), culprit_),
        "Cut each core's share into more, smaller tiles and double-buffer them.");
    if (knob("buffers") > 1)
      advice_.remedy =
          "Smaller tiles fill the pipes sooner, and more work for each core spreads the cost.";
    if (knob("buffers") == 1) suggest("buffers", 2, "it loads one tile while it computes another");
  }

  void take_turns(uint32_t number, const traces::Handover& handover) {
    blame(number);
    const isa::Action action = analysis_.view.statement(number).opcode->action;
    const auto times = fmt::group_digits(handover.count);
    if (action == isa::Action::WaitCores) {
      say("no_overlap", "Cores take turns",
          fmt::format("{} waits for another core {} times on the critical path.", culprit_, times),
          "Double-buffer what the cores hand over, so that each can run a step ahead.");
    } else if (action == isa::Action::Barrier) {
      say("no_overlap", "Pipes take turns",
          fmt::format("{} drains every pipe, {} times on the critical path.", culprit_, times),
          "Replace it with flags between the pipes that share data, and double-buffer the tiles.");
    } else if (handover.to == Pipe::S) {
      say("no_overlap", "Pipes take turns",
          fmt::format("At {} the scalar unit waits for {}, {} times on the critical path, and can "
                      "dispatch nothing meanwhile.",
                      place_, name_of(handover.from), times),
          "Dispatch the next tile's work before this wait, or keep the value in a buffer.");
    } else {
      say("no_overlap", "Pipes take turns",
          fmt::format("At {} {} waits for {} to free a buffer, {} times on the critical path.",
                      place_, name_of(handover.to), name_of(handover.from), times),
          "Double-buffer it: with another set of buffers and flags, the next tile can start while "
          "this one is in use.");
    }
    const int64_t buffers = knob("buffers").value_or(0);
    if (buffers == 1)
      suggest("buffers", 2, "double buffering loads one tile while it computes another");
    suggest_larger_tiles("fewer, larger tiles wait less often");
    if (buffers < 2) return;
    advice_.remedy = fmt::format(
        "It has {} buffers already. More would let the pipes run further apart, but only if the "
        "tiles need not shrink.",
        buffers);
    if (run_.job.tiling.contains("buffers") && run_.job.tiling.contains("tile")) {
      suggest("buffers", buffers + 1, "another buffer lets the pipes run further apart");
    }
  }

  void l1_bank_conflict() {
    say("bank_conflict", "Bank conflicts",
        fmt::format("{} waits for a bank of L1 for {:.0f}% of its time.", culprit_,
                    100 * std::min(1.0, share(sums().conflict_cycles, sums().added_cycles))),
        "A bank cannot be read while it is written, so put the two copies of each buffer in "
        "different halves of L1.");
  }

  void bank_conflict() {
    if (advice_.loss.statement != traces::kNoStatement &&
        analysis_.view.statement(advice_.loss.statement).opcode->action != isa::Action::Vector) {
      return l1_bank_conflict();
    }
    const configs::BufferDescription& ub =
        run_.job.chip.vector_cores().buffers[index_of(Space::UB)];
    const int64_t row = ub.bank_groups * kBlockBytes;
    std::string remedy = fmt::format(
        "Move one source by {} bytes, as sources that are a multiple of {} bytes apart share bank "
        "groups, and keep the destination in other banks than theirs.",
        row / 2, row);
    if (advice_.loss.statement != traces::kNoStatement) {
      const isa::Statement& statement = analysis_.view.statement(advice_.loss.statement);
      for (size_t i = 0; i < statement.operands.size(); ++i) {
        const std::string_view name = statement.opcode->operands[i].name;
        const auto [is_register, stride] = statement.operands[i];
        if (!name.ends_with("blk") || is_register || stride < 2 || stride % 2 != 0) continue;
        remedy = fmt::format(
            "Pad the rows so that {} is odd: a stride of {} blocks returns to the same few of the "
            "{} "
            "bank groups.",
            name, stride, ub.bank_groups);
      }
    }
    say("bank_conflict", "Bank conflicts",
        fmt::format("{} waits for UB's banks for {:.0f}% of its time.", culprit_,
                    100 * std::min(1.0, share(sums().conflict_cycles, sums().added_cycles))),
        remedy);
    if (run_.job.tiling.contains("expand")) {
      suggest("expand", 1, "it copies broadcast operands out to whole tiles");
    }
  }

  void short_bursts() {
    const uint64_t bursts = std::max<uint64_t>(sums().bursts, 1);
    const int core = launch_.slowest_core()->core;
    const int64_t request = analysis_.view.kind_of(core).pipes[index_of(Pipe::MTE2)].request.bytes;
    const uint64_t length = sums().bytes / bursts;
    const std::string why =
        length < static_cast<uint64_t>(request)
            ? fmt::format("a part of a {}-byte request to memory takes as long as the whole",
                          request)
            : fmt::format(
                  "each instruction, and each burst that is not whole {}-byte lines, costs extra",
                  request);
    say("short_bursts", "Short bursts",
        fmt::format("{} moves {} bytes a burst, and {}.", culprit_, fmt::group_digits(length), why),
        fmt::format("Move more at once, in longer bursts that start on a multiple of {} bytes.",
                    request));
    suggest_larger_tiles("larger tiles make longer bursts");
  }

  void scalar_overhead() {
    say("scalar_overhead", "Scalar overhead",
        fmt::format("The pipes wait for the scalar unit, most of all for the code from {} on.",
                    place_),
        "Hoist scalar arithmetic out of the loop, or give each instruction more to do with repeats "
        "and strides.");
    suggest_larger_tiles("larger tiles take fewer trips round the loop");
  }

  void result_latency() {
    say("result_latency", "Dependent instructions",
        fmt::format("The pipe stands empty until the result of {} is there.", culprit_),
        "Give each instruction more repeats, or put independent work between it and the barrier.");
    suggest_larger_tiles("longer instructions wait less often");
  }

  void memory_traffic() {
    constexpr double kWasteful = 1.2;
    uint64_t tensors = 0;
    for (const JobInput& input : run_.job.inputs) tensors += input.desc.bytes();
    for (const JobOutput& output : run_.job.outputs) tensors += output.desc.bytes();
    const Totals& totals = run_.totals;
    const uint64_t moved = totals.gm_read_bytes() + totals.gm_write_bytes();
    const auto bytes = [](uint64_t count) { return describe_bytes(static_cast<double>(count)); };
    if (share(moved, tensors) > kWasteful) {
      say("memory_traffic", "Memory traffic",
          fmt::format("The cores queue for memory, longest in {}. They move {}, {:.1f} times the "
                      "tensors' size.",
                      culprit_, bytes(moved), share(moved, tensors)),
          "Keep data in the cores' buffers from one use to the next.");
      suggest_larger_tiles("larger tiles are loaded again less often");
    } else {
      say("memory_traffic", "Memory traffic",
          fmt::format("The cores queue for memory, longest in {}. HBM reads {} and writes {}, and "
                      "loses some of its peak on every request.",
                      culprit_, bytes(totals.memory.hbm_read_bytes),
                      bytes(totals.memory.hbm_write_bytes)),
          "Only fewer bytes help: use a narrower type, or fuse it with the operator before or "
          "after.");
    }
  }

  // A block of a mixed launch takes one core of the scarcer kind.
  uint32_t blocks_at_once(const Balance& balance) const {
    const int others = static_cast<int>(launch_.counters->cores.size()) - balance.cores;
    return others > 0 ? std::min(others, balance.cores) : balance.cores;
  }

  void uneven_cores() {
    const Balance balance = balance_of(analysis_, advice_.loss.launch);
    const bool has_odd_round = launch_.blocks % blocks_at_once(balance) != 0;
    say("uneven_cores", "Uneven cores",
        fmt::format("Core {} works for {} cycles, and the average of the {} cores for {}.",
                    balance.slowest_core, fmt::group_digits(balance.slowest), balance.cores,
                    fmt::group_digits(balance.average())),
        has_odd_round
            ? fmt::format("Balance the load: launch a multiple of {} blocks instead of {}.",
                          blocks_at_once(balance), launch_.blocks)
            : "Balance the load: give every block an equal share of the work.");
    if (run_.job.has_own_kernel()) advice_.knob = "kernel.blocks";
    if (const auto tile = run_.job.tiling.find("tile"); tile != run_.job.tiling.end()) {
      suggest("tile", tile->second / 2, "smaller tiles share out more evenly");
    }
  }

  void idle_cores() {
    const Balance balance = balance_of(analysis_, advice_.loss.launch);
    say("idle_cores", "Idle cores",
        fmt::format("It uses {} of the {} {} cores.", balance.cores, balance.kind->count,
                    balance.kind->name),
        "The problem has too few tiles for more; a larger one would use them.");
    suggest("cores", balance.best_cores, "more cores share the work");
  }

  void launch() {
    const Balance balance = balance_of(analysis_, advice_.loss.launch);
    const configs::LaunchDescription& costs = run_.job.chip.launch;
    const size_t launches = analysis_.view.launches.size();
    std::string cause = fmt::format("The {} cores start {} cycles apart.",
                                    launch_.counters->cores.size(), costs.core_cycles);
    std::string remedy = "Give each launch more work: a larger batch, or several operators fused.";
    if (launch_.blocks > blocks_at_once(balance)) {
      cause +=
          fmt::format(" Each further block of the {} costs a core {} cycles and drains its pipes.",
                      fmt::group_digits(launch_.blocks), costs.next_block_cycles);
      remedy = fmt::format("Launch {} blocks, and loop inside each.", blocks_at_once(balance));
      if (run_.job.has_own_kernel()) advice_.knob = "kernel.blocks";
    }
    if (launches > 1) {
      cause += fmt::format(" Each of the {} launches costs {} cycles before its first instruction.",
                           launches, fmt::group_digits(run_.job.chip.launch_overhead(1)));
    }
    say("launch", "Launching", cause, remedy);
    if (run_.job.tiling.contains("cores") && balance.best_cores < balance.cores) {
      suggest("cores", balance.best_cores, "so little work is done sooner on fewer cores");
    }
  }

  const Run& run_;
  const Analysis& analysis_;
  const traces::LaunchView& launch_;
  Advice advice_;
  std::string place_;    // "add.s:12"
  std::string culprit_;  // "`vadd.f16` at add.s:12"
  std::string why_knob_;
};

}  // namespace

std::string_view role_of(Pipe pipe) {
  constexpr std::array<std::string_view, kPipeCount> kRoles{
      "the scalar unit", "the vector unit", "the cube",     "moves into L0 (MTE1)",
      "loads (MTE2)",    "stores (MTE3)",   "FixPipe (FIX)"};
  return kRoles[index_of(pipe)];
}

Advice advise(const Run& run, const Analysis& analysis, const Loss& loss) {
  return Adviser(run, analysis, loss).advise();
}

}  // namespace aicsim::host
