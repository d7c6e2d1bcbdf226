// Least squares on relative errors. A figure moves in shares of its range, and the sensitivities
// are measured once: each further round simulates, and corrects what they got wrong.
#include "host/calibration/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace aicsim::host {
namespace {

using configs::YamlNode;
using Vector = std::vector<double>;

constexpr double kProbeShare = 0.08;  // of a figure's range
// Moving a figure across its range counts like this error, so one that the times barely show stays.
constexpr double kInertia = 0.03;
constexpr double kPipeWeight = 0.5;  // of a pipe that is always busy, against the task
constexpr double kOutlier = 0.1;     // errors beyond this count linearly
constexpr int kRounds = 4;
constexpr int kSweeps = 500;

double rounded(const Figure& figure, double value) {
  const double near = figure.is_whole ? std::round(value) : std::round(value * 1000) / 1000;
  return std::clamp(near, figure.least, figure.most);
}

configs::Chip chip_with(YamlNode chip, const std::vector<Figure>& figures, const Vector& values) {
  set_figures(chip, figures, values);
  return configs::read_chip(chip);
}

void read_bounds(const YamlNode& bounds, Figure& figure) {
  if (bounds.items().size() != 2) bounds.fail("expected [least, most]");
  figure.least = bounds.items()[0].as_double();
  figure.most = bounds.items()[1].as_double();
}

Figure read_figure(const YamlNode& chip, const std::string& request) {
  const size_t equals = request.find('=');
  Figure figure{.key = request.substr(0, equals)};
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("cannot fit '{}': {}", figure.key, cause));
  };
  const YamlNode& node = chip.nearest(figure.key);
  const auto start = node.is_scalar() ? configs::parse_real(node.as_string()) : std::nullopt;
  if (node.path() != figure.key || !start) {
    refuse("the chip has no such number; `aicsim chips NAME --json` shows those that it has");
  }
  figure.start = start.value_or(0);
  figure.least = figure.start / 2;
  figure.most = figure.start * 2;
  const YamlNode* listed = chip.find("fit");
  if (equals != std::string::npos) {
    const std::string range = request.substr(equals + 1);
    const size_t colon = std::min(range.find(':'), range.size());
    figure.least = configs::parse_real(range.substr(0, colon)).value_or(NAN);
    figure.most = configs::parse_real((range + ' ').substr(colon + 1, range.size() - colon - 1))
                      .value_or(NAN);
  } else if (listed != nullptr && listed->find(figure.key) != nullptr) {
    read_bounds(listed->at(figure.key), figure);
  }

  // The reader knows which figures are whole numbers, and how far each may go.
  try {
    chip_with(chip, {figure}, {figure.start + (figure.start > figure.least ? -0.001 : 0.001)});
  } catch (const InputError&) {
    figure.is_whole = true;
    figure.least = std::ceil(figure.least);
    figure.most = std::floor(figure.most);
  }
  if (!std::isfinite(figure.most - figure.least) || figure.least >= figure.most) {
    refuse(fmt::format("it needs a range, as in {}=LEAST:MOST", figure.key));
  }
  try {
    for (const double value :
         {figure.least, std::min(figure.least + 1, figure.most), figure.most}) {
      chip_with(chip, {figure}, {value});
    }
  } catch (const InputError& error) {
    refuse(fmt::format("not all of {} to {} is allowed: {}", figure.least, figure.most,
                       error.cause()));
  }
  return figure;
}

class Fitter {
 public:
  Fitter(const YamlNode& chip, const std::vector<Figure>& figures,
         const std::vector<Timing>& timings)
      : chip_(chip), figures_(figures), timings_(timings) {
    for (size_t job = 0; job < timings.size(); ++job) {
      const Times& measured = timings[job].measured;
      for (size_t column = 0; column < measured.size(); ++column) {
        const double share = std::min(1.0, measured[column] / measured[kTaskColumn]);
        if (share > 0)
          terms_.push_back({job, column, column == kTaskColumn ? 1 : kPipeWeight * share});
      }
    }
  }

  std::vector<Times> simulate(const Vector& values) const {
    const configs::Chip chip = chip_with(chip_, figures_, values);
    std::vector<Times> times;
    for (const Timing& timing : timings_) times.push_back(simulate_times(timing, chip));
    return times;
  }

  // Measures how the errors follow the next figure. Returns whether any does.
  bool probe(Vector values, const std::vector<Times>& times) {
    const size_t index = slopes_.size();
    const Figure& figure = figures_[index];
    const double from = values[index];
    const double range = figure.most - figure.least;
    const double step = std::max(kProbeShare * range, figure.is_whole ? 1 : 0.001);
    values[index] = rounded(figure, from + step <= figure.most ? from + step : from - step);
    const std::vector<Times> probed = simulate(values);
    Vector& slopes = slopes_.emplace_back();
    for (const Term& term : terms_) {
      slopes.push_back((error(term, probed) - error(term, times)) / (values[index] - from));
    }
    return std::ranges::any_of(slopes, [](double slope) { return slope != 0; });
  }

  double loss(const Vector& values, const std::vector<Times>& times) const {
    double sum = 0;
    for (const Term& term : terms_) {
      const double size = std::abs(error(term, times));
      sum += size <= kOutlier ? size * size : kOutlier * (2 * size - kOutlier);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const double moved = values[i] - figures_[i].start;
      sum += stiffness(i) * moved * moved;
    }
    return sum;
  }

  // The best values by the slopes alone, one figure at a time so that each stays within its bounds.
  Vector solve(Vector values, const std::vector<Times>& times, size_t left_out = SIZE_MAX) const {
    Vector errors;
    for (const Term& term : terms_) errors.push_back(error(term, times));
    for (size_t turn = 0; turn < kSweeps * values.size(); ++turn) {
      const size_t i = turn % values.size();
      const Vector& slopes = slopes_[i];
      double curvature = stiffness(i);
      double gradient = curvature * (values[i] - figures_[i].start);
      for (size_t t = 0; t < terms_.size(); ++t) {
        if (terms_[t].job == left_out) continue;
        const double trust = kOutlier / std::max(kOutlier, std::abs(errors[t]));
        gradient += trust * slopes[t] * errors[t];
        curvature += trust * slopes[t] * slopes[t];
      }
      const double value =
          std::clamp(values[i] - gradient / curvature, figures_[i].least, figures_[i].most);
      for (size_t t = 0; t < terms_.size(); ++t) errors[t] += slopes[t] * (value - values[i]);
      values[i] = value;
    }
    for (size_t i = 0; i < values.size(); ++i) values[i] = rounded(figures_[i], values[i]);
    return values;
  }

 private:
  struct Term {
    size_t job;
    size_t column;
    double weight;
  };

  double error(const Term& term, const std::vector<Times>& times) const {
    return term.weight *
           (times[term.job][term.column] / timings_[term.job].measured[term.column] - 1);
  }

  double stiffness(size_t figure) const {
    const double per_unit = kInertia / (figures_[figure].most - figures_[figure].least);
    return per_unit * per_unit;
  }

  const YamlNode& chip_;
  const std::vector<Figure>& figures_;
  const std::vector<Timing>& timings_;
  std::vector<Term> terms_;
  std::vector<Vector> slopes_;  // by figure, then by term
};

}  // namespace

std::vector<Figure> choose_figures(const YamlNode& chip, const std::vector<std::string>& requests) {
  std::vector<Figure> figures;
  for (const std::string& request : requests) {
    const Figure figure = read_figure(chip, request);
    std::erase_if(figures, [&](const Figure& earlier) { return earlier.key == figure.key; });
    figures.push_back(figure);
  }
  if (const YamlNode* listed = chip.find("fit"); listed != nullptr && requests.empty()) {
    for (const YamlNode& entry : listed->entries())
      figures.push_back(read_figure(chip, entry.key()));
  }
  if (figures.empty()) {
    throw InputError(
        "the chip lists no figures under 'fit'; name some, as in --figure hbm.latency");
  }
  return figures;
}

void set_figures(YamlNode& chip, const std::vector<Figure>& figures, const Vector& values) {
  for (size_t i = 0; i < figures.size(); ++i) {
    chip.set(figures[i].key, YamlNode::scalar(fmt::format("{}", values[i])));
  }
}

Fit fit_figures(const YamlNode& chip, const std::vector<Figure>& figures,
                const std::vector<Timing>& timings,
                const std::function<void(std::string_view)>& on_stage) {
  Fitter fitter(chip, figures, timings);
  Fit fit;
  Vector starts;
  for (const Figure& figure : figures) {
    starts.push_back(figure.start);
    fit.values.push_back(std::clamp(figure.start, figure.least, figure.most));
  }
  fit.before = fitter.simulate(starts);
  fit.after = fit.values == starts ? fit.before : fitter.simulate(fit.values);
  for (const Figure& figure : figures) {
    on_stage("varying " + figure.key);
    fit.matters.push_back(fitter.probe(fit.values, fit.after));
  }

  double reach = 1;
  for (int round = 1; round <= kRounds; ++round) {
    Vector values = fitter.solve(fit.values, fit.after);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = rounded(figures[i], std::lerp(fit.values[i], values[i], reach));
    }
    if (values == fit.values) break;
    on_stage(fmt::format("round {} of {}", round, kRounds));
    std::vector<Times> times = fitter.simulate(values);
    if (fitter.loss(values, times) < fitter.loss(fit.values, fit.after)) {
      fit.values = std::move(values);
      fit.after = std::move(times);
    } else {
      reach /= 2;
    }
  }

  on_stage("leaving each job out");
  for (size_t job = 0; job < timings.size(); ++job) {
    const Vector values = fitter.solve(fit.values, fit.after, job);
    fit.left_out.push_back(simulate_times(timings[job], chip_with(chip, figures, values)));
  }
  return fit;
}

}  // namespace aicsim::host
