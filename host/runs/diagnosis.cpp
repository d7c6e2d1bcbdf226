#include "host/runs/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <string_view>

#include "isa/numerics/non_finite.h"
#include "sim/checkers/value_probe.h"

namespace aicsim::host {
namespace {

using ProbedPlace = sim::ValueProbe::Place;

// What a replay left in each output; nothing if it did not complete.
using OutputHashes = std::vector<size_t>;

OutputHashes replay(const Run& run, const LaunchMaker& make_launch, sim::ValueProbe& probe) {
  sim::Device device(run.job.chip);
  DeviceTensors tensors(run.job, run.plan, false, device);
  tensors.load_inputs();
  Cycle offset = 0;
  for (size_t i = 0; i < run.plan.launches.size(); ++i) {
    sim::Launch launch = make_launch(i, tensors);
    launch.checks = {.observer = &probe};
    launch.listeners = {};
    // Other values may send it round a loop for ever.
    launch.max_cycles = 4 * run.launches[i].cycles;
    probe.begin_launch(i, offset);
    const sim::LaunchResult result = device.run(launch);
    if (!result.completed) return {};
    offset += result.cycles;
  }
  OutputHashes hashes;
  for (const JobOutput& output : run.job.outputs) {
    const std::span<const std::byte> bytes = tensors.view(output.name, output.desc).bytes;
    hashes.push_back(
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  }
  return hashes;
}

bool has_non_finite(const RunOutput& output) {
  if (output.comparison) return output.comparison->has_non_finite;
  return isa::find_non_finite(output.tensor.desc.dtype, output.tensor.bytes).has_value();
}

// A forgotten tail, most often. A replay has its tensors at the same addresses as the run.
void report_gaps(const Run& run, const DeviceTensors& tensors, const sim::ValueProbe& probe,
                 std::vector<traces::Finding>& findings) {
  for (const RunOutput& output : run.outputs) {
    if (!output.comparison || output.comparison->passed() || run.job.find_input(output.name))
      continue;
    std::optional<traces::Bytes> gap =
        probe.first_unwritten(tensors.address_of(output.name), output.tensor.bytes.size());
    if (!gap) continue;
    gap->tensor = output.name;
    findings.push_back({.kind = "uninitialized",
                        .message = "no instruction writes " + describe(*gap),
                        .bytes = gap});
  }
}

class UnwrittenSearch {
 public:
  UnwrittenSearch(const Run& run, const LaunchMaker& make_launch, OutputHashes harmless)
      : run_(run), make_launch_(make_launch), harmless_(std::move(harmless)) {}

  // Finds, by halving, one of these reads whose bytes reach an output, and ends its message.
  std::optional<ProbedPlace> find_one(std::span<const ProbedPlace> places,
                                      std::string& consequence) const {
    std::optional<std::string> found = consequence_of(places);
    while (found && places.size() > 1) {
      const size_t half = places.size() / 2;
      const std::optional<std::string> of_first = consequence_of(places.first(half));
      places = of_first ? places.first(half) : places.subspan(half);
      if (of_first) found = of_first;
    }
    if (!found) return std::nullopt;
    consequence = *found;
    return places.front();
  }

 private:
  std::optional<std::string> consequence_of(std::span<const ProbedPlace> places) const {
    if (places.empty()) return std::nullopt;
    // NaN or -1, and then a large number, since NaN fails the same comparisons as a small one.
    OutputHashes poisoned = harmless_;
    for (const std::byte poison : {std::byte{0xFF}, std::byte{0x77}}) {
      sim::ValueProbe probe({places.begin(), places.end()}, poison);
      if (poisoned == harmless_) poisoned = replay(run_, make_launch_, probe);
    }
    if (poisoned == harmless_) return std::nullopt;
    if (poisoned.empty() || harmless_.empty()) return ", and they decide whether the kernel ends";
    const auto differs = std::ranges::mismatch(poisoned, harmless_).in1 - poisoned.begin();
    return fmt::format(", and they reach the output '{}'", run_.job.outputs[differs].name);
  }

  const Run& run_;
  const LaunchMaker& make_launch_;
  OutputHashes harmless_;
};

}  // namespace

std::vector<traces::Finding> diagnose(const Run& run, const DeviceTensors& tensors,
                                      const LaunchMaker& make_launch) {
  const bool is_non_finite = std::ranges::any_of(run.outputs, has_non_finite);
  const bool is_wrong = !run.matches_reference().value_or(true);
  // A comparison or an integer can hide the NaN that buffers start with, though not from a
  // reference.
  const bool is_unjudged =
      std::ranges::any_of(run.outputs, [](const RunOutput& output) { return !output.comparison; });
  const bool is_own_and_suspect =
      run.is_hand_written() &&
      std::ranges::any_of(run.launches, [&](const sim::LaunchResult& launch) {
        return launch.loaded_unwritten || (is_unjudged && launch.read_unwritten_buffer);
      });
  if (!is_non_finite && !is_wrong && !is_own_and_suspect) return {};

  sim::ValueProbe probe;
  const OutputHashes harmless = replay(run, make_launch, probe);
  const UnwrittenSearch search(run, make_launch, harmless);
  std::vector<traces::Finding> findings;
  if (is_wrong && !harmless.empty()) report_gaps(run, tensors, probe, findings);
  if (probe.first_overflow() && (is_non_finite || is_wrong)) {
    findings.push_back(*probe.first_overflow());
  }
  if (!is_own_and_suspect && run.matches_reference().value_or(false)) return findings;

  constexpr int kMostReported = 3;  // each takes several replays
  std::vector<ProbedPlace> places;
  for (const auto& [place, finding] : probe.unwritten_reads()) places.push_back(place);
  for (int i = 0; i < kMostReported; ++i) {
    std::string consequence;
    const std::optional<ProbedPlace> place = search.find_one(places, consequence);
    if (!place) break;
    findings.push_back(probe.unwritten_reads().at(*place));
    findings.back().message += consequence;
    std::erase(places, *place);
  }
  return findings;
}

}  // namespace aicsim::host
