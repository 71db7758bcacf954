#include "host/reference/quadratic.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "host/reference/model/objective.hpp"

namespace glmsweep::reference {
namespace {

constexpr int kMaxFactorisations = 200;
constexpr int kMinSweeps = 5;
/// How many times a step past the first zero is halved, before the step to that zero is taken.
constexpr int kLongSteps = 12;
constexpr double kMinDamping = 1e-13;

/// Coordinate descent finds which entries are 0, and Newton steps on the others then settle them
/// however ill-conditioned H is.
class Quadratic {
 public:
  Quadratic(const Matrix& hessian, Vector gradient, const Vector& l1, Vector start)
      : hessian_(hessian), l1_(l1), x_(std::move(start)), slope_(std::move(gradient)) {}

  const Vector& x() const { return x_; }

  double certificate() const {
    double worst = 0;
    for (Index j = 0; j < size(); ++j) {
      worst = std::max(worst, std::abs(least_subgradient(slope_[j], l1_[j], x_[j])));
    }
    return worst;
  }

  void sweep() {
    for (Index j = 0; j < size(); ++j) {
      const double unshrunk = hessian_(j, j) * x_[j] - slope_[j];
      move(j, least_subgradient(unshrunk, l1_[j], 0) / hessian_(j, j));
    }
  }

  /// A Newton step that keeps every sign. Returns true if an entry reached 0 and so cut it short.
  bool step_on_support() {
    std::vector<Index> support;
    for (Index j = 0; j < size(); ++j) {
      if (x_[j] != 0 || l1_[j] == 0) support.push_back(j);
    }
    const Vector step = newton_step(support);
    double to_first_zero = 1;
    for (Index j = 0; j < size(); ++j) {
      to_first_zero = std::min(to_first_zero, length_to_zero(j, step));
    }
    // A longer step, with entries stopped at 0, drops many at once.
    for (int halvings = 0; halvings < kLongSteps && std::ldexp(1.0, -halvings) > to_first_zero;
         ++halvings) {
      if (try_step(step, std::ldexp(1.0, -halvings))) return true;
    }
    return try_step(step, to_first_zero) && to_first_zero < 1;
  }

 private:
  Index size() const { return std::ssize(x_); }

  void move(Index j, double to) {
    if (to != x_[j]) {
      add_multiple(to - x_[j], hessian_.row(j), slope_);
      x_[j] = to;
    }
  }

  double length_to_zero(Index j, const Vector& step) const {
    return l1_[j] > 0 && x_[j] * step[j] > 0 ? x_[j] / step[j] : HUGE_VAL;
  }

  /// Solves on the support, scaled to a unit diagonal and damped just enough to factorise.
  Vector newton_step(const std::vector<Index>& support) const {
    const Index count = std::ssize(support);
    Vector norms(count);
    Vector right(count);
    Matrix scaled(count, count);
    for (Index i = 0; i < count; ++i) {
      const Index j = support[i];
      norms[i] = std::sqrt(hessian_(j, j));
      right[i] = least_subgradient(slope_[j], l1_[j], x_[j]) / norms[i];
      for (Index k = 0; k < i; ++k) {
        scaled(i, k) = scaled(k, i) = hessian_(j, support[k]) / norms[i] / norms[k];
      }
    }
    Vector step(size());
    for (int tries = 0; tries < 6; ++tries) {
      for (Index i = 0; i < count; ++i) scaled(i, i) = 1 + kMinDamping * std::pow(100.0, tries);
      if (const std::optional<Vector> solved = solve_definite(scaled, right, 0)) {
        for (Index i = 0; i < count; ++i) step[support[i]] = (*solved)[i] / norms[i];
        break;
      }
    }
    return step;
  }

  /// Moves to x - length * step, with entries stopped at 0, if that is no worse.
  bool try_step(const Vector& step, double length) {
    const Vector old_x = x_;
    const Vector old_slope = slope_;
    for (Index j = 0; j < size(); ++j) {
      move(j, length >= length_to_zero(j, step) ? 0 : x_[j] - length * step[j]);
    }
    double change = 0;
    for (Index j = 0; j < size(); ++j) {
      if (x_[j] != old_x[j]) {
        change += least_subgradient((old_slope[j] + slope_[j]) / 2, l1_[j], old_x[j]) *
                  (x_[j] - old_x[j]);
      }
    }
    if (change <= 0) return true;
    x_ = old_x;
    slope_ = old_slope;
    return false;
  }

  const Matrix& hessian_;
  const Vector& l1_;
  Vector x_;
  /// The gradient of the smooth part at x.
  Vector slope_;
};

}  // namespace

Vector minimise_quadratic(const Matrix& hessian, Vector gradient, const Vector& l1, Vector start,
                          double tolerance) {
  Quadratic quadratic(hessian, std::move(gradient), l1, std::move(start));
  if (std::ranges::all_of(l1, [](double entry) { return entry == 0; })) {
    quadratic.step_on_support();
    return quadratic.x();
  }
  // This many sweeps cost about as much as one factorisation.
  const Index sweeps = kMinSweeps + hessian.rows() / 8;
  bool cut_short = false;
  for (int round = 0; round < kMaxFactorisations; ++round) {
    for (Index sweep = 0; sweep < sweeps && !cut_short; ++sweep) {
      quadratic.sweep();
      if (quadratic.certificate() <= tolerance) return quadratic.x();
    }
    cut_short = quadratic.step_on_support();
  }
  return quadratic.x();
}

}  // namespace glmsweep::reference
