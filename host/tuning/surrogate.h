// A Gaussian process over the knobs, which learns by how much the cost model is out, and where.
// It is all sums, products and square roots, so that it ranks alike on every host.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace aicsim::host {

// Within 1e-6 of log2, without the host's libm.
double octaves(double value);

// Costs are in octaves of cycles.
class Surrogate {
 public:
  // `doubt` is about how far the priors may be out.
  explicit Surrogate(double doubt) : doubt_(doubt) {}

  // Points whose coordinates differ by 1 are half alike in that one. They are numbered in order.
  void add_point(std::vector<double> coordinates, double prior);

  // A trial has begun, so that its surroundings are no longer in doubt.
  void begin(size_t point);
  // The cost of the oldest trial that has begun and not ended; nothing if it told nothing.
  void end(std::optional<double> cost);
  // Keeps the points, but forgets every trial.
  void forget();
  size_t trials() const { return tried_.size(); }

  double mean(size_t point) const { return points_[point].mean; }
  double deviation(size_t point) const;

 private:
  struct Point {
    std::vector<double> coordinates;
    double prior = 0;
    // Its covariance with each trial, less what the earlier trials explain.
    std::vector<double> loadings;
    double mean = 0;
    double variance = 0;
  };
  struct Tried {
    size_t point = 0;
    double spread = 0;  // of its cost, given the earlier trials
  };

  double covariance(const Point& a, const Point& b) const;
  void add_loading(Point& point, size_t trial) const;

  double doubt_;
  std::vector<Point> points_;
  std::vector<Tried> tried_;
  std::vector<double> surprises_;  // of the trials that have ended, in their spreads
};

}  // namespace aicsim::host
