#include "host/tuning/space.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/runs/plan.h"
#include "host/tuning/settings.h"
#include "isa/assembly.h"
#include "isa/support/names.h"
#include "kernels/schedule/movement/memo.h"

namespace aicsim::host {
namespace {

constexpr uint64_t kLargestSpace = INT64_MAX;

std::string tiling_key(const std::string& knob) { return std::string(kTilingPrefix) + knob; }

kernels::Tiling tiling_in(const Settings& settings) {
  kernels::Tiling tiling;
  for (const auto& [key, value] : settings) {
    if (key.starts_with(kTilingPrefix)) tiling[short_name(key)] = std::stoll(value);
  }
  return tiling;
}

// For an algorithm that has no model: all of a narrow range, or some way either side of its choice.
std::set<int64_t> guess_choices(const kernels::Knob& knob, std::optional<int64_t> usual) {
  constexpr int64_t kNarrow = 8;
  constexpr int64_t kWide = 256;
  constexpr int64_t kLargestGuess = 65536;
  std::set<int64_t> values;
  if (knob.max < knob.min + kNarrow) {
    for (int64_t value = knob.min; value <= knob.max; ++value) values.insert(value);
    return values;
  }
  values = kernels::core_ladder(knob.max);
  if (knob.max > kWide) {
    const int64_t most = usual ? std::min(*usual, INT64_MAX / 4) * 4 : kLargestGuess;
    values = kernels::ladder(usual.value_or(0) / 8, std::clamp(most, knob.min, knob.max));
  }
  values.erase(values.begin(), values.lower_bound(knob.min));
  if (knob.max <= kWide) values.insert(knob.min);
  return values;
}

std::string plan_text(const Plan& plan) {
  std::string text;
  for (const KernelLaunch& launch : plan.launches) {
    text += fmt::format("{}\n{}{}", launch.blocks, isa::disassemble(launch.program),
                        launch.partner ? isa::disassemble(*launch.partner) : "");
  }
  return text;
}

}  // namespace

std::string programs_of(const Job& job) {
  try {
    return plan_text(make_plan(job));
  } catch (const InputError&) {
    return {};
  }
}

uint64_t Space::Branch::size() const {
  uint64_t count = 1;
  for (const Axis& axis : axes) {
    if (count > kLargestSpace / axis.values.size()) return kLargestSpace;
    count *= axis.values.size();
  }
  return count;
}

Space::Space(const Job& job, const TuneRequest& request) : job_(job) {
  if (job.has_own_kernel()) {
    add_kernel_branch(request);
  } else {
    kernels::movement::Memo movements;
    const kernels::movement::Memo::Use use(movements);
    add_algorithms(request);
    find_default_tiling();
  }
  default_is_listed_ = (job.has_own_kernel() || !default_.used.empty()) &&
                       std::ranges::all_of(request.knobs, [&](const KnobRequest& knob) {
                         const auto used = default_.used.find(knob.key);
                         if (used == default_.used.end()) return !job.has_own_kernel();
                         if (knob.key != "algorithm") return knob.allows(used->second);
                         return std::ranges::count(branches_, used->second, &Branch::algorithm) > 0;
                       });
  // A candidate that compiles as such a default does must have a trial of its own, to win with.
  if (!default_is_listed_) default_.kernel.clear();
}

void Space::add_kernel_branch(const TuneRequest& request) {
  Branch& branch = branches_.emplace_back();
  for (const KnobRequest& knob : request.knobs) {
    (knob.follows ? branch.axes.back().followers : branch.axes)
        .push_back({knob.key, knob.values()});
    const configs::YamlNode* written = find_dotted(job_.document, knob.key);
    if (written != nullptr) default_.used[knob.key] = flow_text(*written);
  }
  default_.kernel = describe(default_.used);
}

void Space::add_algorithms(const TuneRequest& request) {
  const KnobRequest* listed = request.find("algorithm");
  const std::vector<std::string> wanted = listed ? listed->values() : std::vector{job_.algorithm};
  const std::string key = listed ? "tune.algorithm" : "algorithm";
  std::vector<std::string> names{"auto"};
  for (const kernels::Algorithm& algorithm : job_.op->algorithms) names.push_back(algorithm.name);
  const auto is_among = [](const std::string& name, const std::vector<std::string>& others) {
    return std::ranges::any_of(
        others, [&](const std::string& other) { return equal_ignoring_case(name, other); });
  };
  for (const std::string& name : wanted) {
    if (is_among(name, names)) continue;
    job_.fail_at(key, fmt::format("{} has no algorithm '{}'; {}", job_.op->name, name,
                                  suggest(name, names)));
  }

  std::vector<std::string> objections;
  for (const kernels::Algorithm& algorithm : job_.op->algorithms) {
    if (!is_among(algorithm.name, wanted) && !is_among("auto", wanted)) continue;
    auto objection = algorithm.objection ? algorithm.objection(job_.call, job_.chip) : std::nullopt;
    const std::vector<kernels::Knob> knobs = algorithm.knobs(job_.chip);
    for (const auto& [name, value] : job_.tiling) {
      if (!objection && request.find(tiling_key(name)) == nullptr &&
          std::ranges::count(knobs, name, &kernels::Knob::name) == 0) {
        objection = fmt::format("it has no knob '{}', which 'tiling' sets", name);
      }
    }
    if (objection) {
      objections.push_back(fmt::format("'{}' does not apply: {}", algorithm.name, *objection));
    } else {
      branches_.push_back(make_branch(algorithm, request));
    }
  }
  if (objections.empty()) objections.push_back(job_.op->name + " has no algorithm to tune");
  if (branches_.empty()) default_.refusal = fmt::format("{}", fmt::join(objections, "; "));
}

Space::Branch Space::make_branch(const kernels::Algorithm& algorithm,
                                 const TuneRequest& request) const {
  Branch branch{.algorithm = algorithm.name, .knobs = algorithm.knobs(job_.chip)};
  kernels::Tiling pinned = job_.tiling;
  std::erase_if(pinned, [&](const auto& knob) { return request.find(tiling_key(knob.first)); });
  for (const kernels::Tiling& tiling : {pinned, kernels::Tiling{}}) {
    try {
      kernels::Compiled compiled = kernels::compile_call(algorithm, job_.call, job_.chip, tiling);
      branch.model = std::move(compiled.model);
      branch.usual = std::move(compiled.tiling);
      break;
    } catch (const InputError&) {
      continue;  // each trial will say why
    }
  }
  kernels::KnobChoices choices;
  if (branch.model) choices = branch.model->choices(job_.chip);
  for (const kernels::Knob& knob : branch.knobs) {
    const auto found = branch.usual.find(knob.name);
    const auto usual = found != branch.usual.end() ? std::optional(found->second) : std::nullopt;
    std::set<int64_t>& values = choices[knob.name];
    std::erase_if(values, [&](int64_t value) { return value < knob.min || value > knob.max; });
    if (values.empty()) values = guess_choices(knob, usual);
    if (usual) values.insert(*usual);
    if (pinned.contains(knob.name)) values = {pinned.at(knob.name)};

    Axis& axis = branch.axes.emplace_back(Axis{tiling_key(knob.name), {}});
    if (const KnobRequest* listed = request.find(axis.key)) {
      axis.values = listed->values(values);
    } else {
      for (const int64_t value : values) axis.values.push_back(std::to_string(value));
    }
  }
  return branch;
}

void Space::find_default_tiling() {
  Plan plan;
  try {
    plan = make_plan(job_);
  } catch (const InputError&) {
    return;  // its trial will say why
  }
  if (!plan.algorithm) return;
  default_.used = to_settings(*plan.algorithm, plan.tiling);
  // Knobs hold for all of an algorithm's kernels, but by default each may have its own.
  default_is_reproducible_ = programs_of(with_settings(job_, default_.used)) == plan_text(plan);
  const auto branch = std::ranges::find(branches_, *plan.algorithm, &Branch::algorithm);
  if (branch == branches_.end()) return;
  const Outlook outlook = look(*branch, default_.used);
  default_.cycles = outlook.cycles;
  if (default_is_reproducible_) default_.kernel = outlook.kernel;
}

uint64_t Space::size() const {
  uint64_t count = 0;
  for (const Branch& branch : branches_) count = std::min(count + branch.size(), kLargestSpace);
  return count;
}

Candidate Space::at(uint64_t index) const {
  Candidate candidate;
  while (index >= branches_[candidate.branch].size()) index -= branches_[candidate.branch++].size();
  const std::vector<Axis>& axes = branches_[candidate.branch].axes;
  candidate.picks.resize(axes.size());
  for (size_t i = axes.size(); i-- > 0; index /= axes[i].values.size()) {
    candidate.picks[i] = index % axes[i].values.size();
  }
  return candidate;
}

Settings Space::settings(const Candidate& candidate) const {
  const Branch& branch = branches_[candidate.branch];
  Settings settings;
  if (!branch.algorithm.empty()) settings["algorithm"] = branch.algorithm;
  for (size_t i = 0; i < branch.axes.size(); ++i) {
    const Axis& axis = branch.axes[i];
    settings[axis.key] = axis.values[candidate.picks[i]];
    for (const Axis& follower : axis.followers)
      settings[follower.key] = follower.values[candidate.picks[i]];
  }
  return settings;
}

Outlook Space::look(const Candidate& candidate) const {
  return look(branches_[candidate.branch], settings(candidate));
}

Outlook Space::look(const Branch& branch, const Settings& settings) const {
  const kernels::Tiling tiling = tiling_in(settings);
  for (const kernels::Knob& knob : branch.knobs) {
    const auto given = tiling.find(knob.name);
    if (given == tiling.end() || (given->second >= knob.min && given->second <= knob.max)) continue;
    return {.refusal = fmt::format("{} is {}, but on {} it must be from {} to {}", knob.name,
                                   given->second, job_.chip.name, knob.min, knob.max)};
  }
  try {
    if (!branch.model) return {.kernel = describe(settings), .used = settings};
    kernels::Forecast forecast = branch.model->forecast(tiling, job_.chip);
    return {.kernel = std::move(forecast.kernel),
            .used = to_settings(branch.algorithm, forecast.tiling),
            .cycles = forecast.cycles,
            .buffer_bytes = forecast.buffer_bytes};
  } catch (const kernels::KeyError& error) {
    return {.refusal = fmt::format("{}: {}", error.key(), error.cause())};
  }
}

std::string Space::overflow(const Candidate& candidate) const {
  const Branch& branch = branches_[candidate.branch];
  try {
    if (branch.model) branch.model->check_fits(tiling_in(settings(candidate)), job_.chip);
    return {};
  } catch (const InputError& error) {
    return error.cause();
  }
}

void Space::snap(Candidate& candidate, const kernels::Tiling& tiling) const {
  const std::vector<Axis>& axes = branches_[candidate.branch].axes;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto wanted = tiling.find(short_name(axes[i].key));
    if (wanted == tiling.end()) continue;
    const auto distance = [&](const std::string& value) {
      const double ratio = (std::stod(value) + 1) / (static_cast<double>(wanted->second) + 1);
      return std::max(ratio, 1 / ratio);
    };
    const std::vector<std::string>& values = axes[i].values;
    candidate.picks[i] =
        static_cast<size_t>(std::ranges::min_element(values, {}, distance) - values.begin());
  }
}

Candidate Space::complete(Candidate candidate, const std::vector<bool>& kept) const {
  const Branch& branch = branches_[candidate.branch];
  if (!branch.model) return candidate;
  Settings fixed{{"algorithm", branch.algorithm}};
  for (size_t i = 0; i < branch.axes.size(); ++i) {
    const Axis& axis = branch.axes[i];
    if (kept[i] || axis.values.size() == 1) fixed[axis.key] = axis.values[candidate.picks[i]];
  }
  kernels::Tiling chosen = tiling_in(look(branch, fixed).used);
  std::erase_if(chosen, [&](const auto& knob) { return fixed.contains(tiling_key(knob.first)); });
  snap(candidate, chosen);
  return candidate;
}

Candidate Space::usual(size_t branch) const {
  const std::vector<Axis>& axes = branches_[branch].axes;
  Candidate candidate{branch, {}};
  for (const Axis& axis : axes) {
    const auto written = default_.used.find(axis.key);
    const auto found = written == default_.used.end()
                           ? axis.values.end()
                           : std::ranges::find(axis.values, written->second);
    candidate.picks.push_back(found != axis.values.end()
                                  ? static_cast<size_t>(found - axis.values.begin())
                                  : axis.values.size() / 2);
  }
  snap(candidate, branches_[branch].usual);
  return candidate;
}

}  // namespace aicsim::host
