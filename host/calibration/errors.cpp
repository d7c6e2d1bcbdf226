#include "host/calibration/errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "traces/profile/csv.h"

namespace aicsim::host {
namespace {

double percent_off(const Timing& timing, const Times& times, size_t column = kTaskColumn) {
  return 100 * (times[column] / timing.measured[column] - 1);
}

// Of the columns from `first` up to `end`.
std::string spread_text(const std::vector<Timing>& timings, const Series& series, size_t first,
                        size_t end) {
  std::vector<double> sizes;
  for (size_t job = 0; job < timings.size(); ++job) {
    for (size_t column = first; column < end; ++column) {
      if (timings[job].measured[column] == 0) continue;
      sizes.push_back(std::abs(percent_off(timings[job], series.times[job], column)));
    }
  }
  if (sizes.empty()) return "none measured";
  std::ranges::sort(sizes);
  const double median = (sizes[sizes.size() / 2] + sizes[(sizes.size() - 1) / 2]) / 2;
  return fmt::format("median {:.1f}%, worst {:.1f}% of {}", median, sizes.back(), sizes.size());
}

size_t longest_name(const std::vector<Timing>& timings) {
  size_t longest = 3;
  for (const Timing& timing : timings) longest = std::max(longest, timing.name.size());
  return longest;
}

std::string svg_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&') {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return escaped;
}

}  // namespace

std::string errors_text(const std::vector<Timing>& timings, const std::vector<Series>& series) {
  const size_t width = longest_name(timings);
  std::string text =
      fmt::format("{:<{}} {:>12} {:>12}", "job", width, "measured us", "simulated us");
  for (const Series& one : series) text += fmt::format(" {:>9}", one.name);
  text += "  pipes\n";
  for (size_t job = 0; job < timings.size(); ++job) {
    const Timing& timing = timings[job];
    const Times& times = series.front().times[job];
    text += fmt::format("{:<{}} {:>12.2f} {:>12.2f}", timing.name, width,
                        timing.measured[kTaskColumn], times[kTaskColumn]);
    for (const Series& one : series) {
      text += fmt::format(" {:>+8.1f}%", percent_off(timing, one.times[job]));
    }
    for (size_t column = kTaskColumn + 1; column < times.size(); ++column) {
      if (timing.measured[column] == 0) continue;
      text += fmt::format("  {} {:+.0f}%", name_of(kTimeColumns[column].pipe),
                          percent_off(timing, times, column));
    }
    text += '\n';
  }
  text += '\n';
  for (const Series& one : series) {
    text += fmt::format("{:<9} tasks: {}; pipes: {}\n", one.name,
                        spread_text(timings, one, kTaskColumn, kTaskColumn + 1),
                        spread_text(timings, one, kTaskColumn + 1, kTimeColumns.size()));
  }
  return text;
}

std::string errors_csv(const std::vector<Timing>& timings, const std::vector<Series>& series) {
  std::string text = "name,series,time,measured_us,simulated_us,error_percent\n";
  for (const Series& one : series) {
    for (size_t job = 0; job < timings.size(); ++job) {
      const Timing& timing = timings[job];
      for (size_t column = 0; column < kTimeColumns.size(); ++column) {
        if (timing.measured[column] == 0) continue;
        text += fmt::format("{},{},{},{},{:.3f},{:.2f}\n", traces::csv_text(timing.name), one.name,
                            kTimeColumns[column].name, timing.measured[column],
                            one.times[job][column], percent_off(timing, one.times[job], column));
      }
    }
  }
  return text;
}

// A row for each job, with a dot for each series.
std::string errors_svg(const std::vector<Timing>& timings, const std::vector<Series>& series) {
  constexpr std::array kColours{"#0072b2", "#999999", "#d55e00"};
  constexpr size_t kRow = 20;
  constexpr size_t kTop = 64;
  constexpr size_t kHalfWidth = 250;
  double reach = 10;  // percent, to either side
  for (const Series& one : series) {
    for (size_t job = 0; job < timings.size(); ++job) {
      reach =
          std::max(reach, 10 * std::ceil(std::abs(percent_off(timings[job], one.times[job])) / 10));
    }
  }
  const size_t left = 8 * longest_name(timings) + 24;
  const size_t bottom = kTop + kRow * timings.size();
  const auto x_of = [&](double percent) { return left + kHalfWidth * (1 + percent / reach); };

  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="13">)"
      R"(<rect width="100%" height="100%" fill="white"/>)"
      R"(<text x="{}" y="20" font-weight="bold">Simulated task time against measured</text>)",
      left + 2 * kHalfWidth + 40, bottom + 32, left);
  for (int tick = -2; tick <= 2; ++tick) {
    const double percent = reach * tick / 2;
    svg += fmt::format(R"(<path d="M{0:.1f} {1}V{2}" stroke="{3}"/>)"
                       R"(<text x="{0:.1f}" y="{4}" text-anchor="middle">{5:+.0f}%</text>)",
                       x_of(percent), kTop - 8, bottom, tick == 0 ? "black" : "#ddd", bottom + 18,
                       percent);
  }
  for (size_t job = 0; job < timings.size(); ++job) {
    svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="end">{}</text>)"
                       R"(<path d="M{} {}h{}" stroke="#eee"/>)",
                       left - 12, kTop + kRow * job + 10, svg_text(timings[job].name), left,
                       kTop + kRow * job + 6, 2 * kHalfWidth);
  }
  for (size_t i = series.size(); i-- > 0;) {
    svg += fmt::format(R"(<g fill="{}"><text x="{}" y="42">&#9679; {}</text>)",
                       kColours[i % kColours.size()], left + 100 * i, series[i].name);
    for (size_t job = 0; job < timings.size(); ++job) {
      const double percent = percent_off(timings[job], series[i].times[job]);
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{}" r="5"><title>{:+.1f}%</title></circle>)",
                         x_of(percent), kTop + kRow * job + 6, percent);
    }
    svg += "</g>";
  }
  return svg + "</svg>\n";
}

}  // namespace aicsim::host
