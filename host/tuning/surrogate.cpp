// The Cholesky factor grows by a row for each trial, and each point keeps its own solve against it.
#include "host/tuning/surrogate.h"

#include <algorithm>
#include <cmath>

namespace aicsim::host {
namespace {

// Variances, as shares of the square of the doubt.
constexpr double kOffsetShare = 400;  // every prior may be out alike
constexpr double kOwnEffectShare = 0.5;
constexpr double kJointEffectShare = 1;
constexpr double kNoiseShare = 0.01;
// The variance of the slope of cost against prior.
constexpr double kSlopeVariance = 0.05;

}  // namespace

double octaves(double value) {
  constexpr double kOctavesPerNeper = 1.4426950408889634;
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  const double ratio = (fraction - 1) / (fraction + 1);
  double series = 0;
  for (int odd = 13; odd > 0; odd -= 2) series = series * ratio * ratio + 1.0 / odd;
  return exponent + 2 * ratio * series * kOctavesPerNeper;
}

double Surrogate::covariance(const Point& a, const Point& b) const {
  double own = 0;
  double joint = 1;
  for (size_t i = 0; i < a.coordinates.size(); ++i) {
    const double distance = a.coordinates[i] - b.coordinates[i];
    const double likeness = 1 / (1 + distance * distance);
    own += likeness;
    joint *= (1 + 2 * likeness) / 3;
  }
  own /= static_cast<double>(std::max<size_t>(a.coordinates.size(), 1));
  const double middle = points_.front().prior;
  return doubt_ * doubt_ * (kOffsetShare + kOwnEffectShare * own + kJointEffectShare * joint) +
         kSlopeVariance * (a.prior - middle) * (b.prior - middle);
}

void Surrogate::add_loading(Point& point, size_t trial) const {
  const Point& tried = points_[tried_[trial].point];
  double loading = covariance(point, tried);
  for (size_t i = 0; i < trial; ++i) loading -= point.loadings[i] * tried.loadings[i];
  loading /= tried_[trial].spread;
  point.loadings.push_back(loading);
  point.variance -= loading * loading;
  if (trial < surprises_.size()) point.mean += loading * surprises_[trial];
}

void Surrogate::add_point(std::vector<double> coordinates, double prior) {
  Point& point = points_.emplace_back(Point{std::move(coordinates), prior, {}, prior, 0});
  point.variance = covariance(point, point);
  for (size_t trial = 0; trial < tried_.size(); ++trial) add_loading(point, trial);
}

void Surrogate::begin(size_t point) {
  const double noise = kNoiseShare * doubt_ * doubt_;
  tried_.push_back({point, std::sqrt(std::max(points_[point].variance, 0.0) + noise)});
  for (Point& other : points_) add_loading(other, tried_.size() - 1);
}

void Surrogate::end(std::optional<double> cost) {
  const size_t trial = surprises_.size();
  const auto [point, spread] = tried_[trial];
  surprises_.push_back(cost ? (*cost - points_[point].mean) / spread : 0);
  for (Point& other : points_) other.mean += other.loadings[trial] * surprises_.back();
}

void Surrogate::forget() {
  tried_.clear();
  surprises_.clear();
  for (Point& point : points_) {
    point.loadings.clear();
    point.mean = point.prior;
    point.variance = covariance(point, point);
  }
}

double Surrogate::deviation(size_t point) const {
  return std::sqrt(std::max(points_[point].variance, 0.0));
}

}  // namespace aicsim::host
