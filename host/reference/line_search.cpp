#include "host/reference/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace glmsweep::reference {
namespace {

constexpr int kMaxHalvings = 50;
constexpr double kSufficientDecrease = 1e-4;

double objective_rounding(const Iterate& point) {
  return 64 * std::numeric_limits<double>::epsilon() * point.at.objective;
}

/// The change in the objective from u to v if its smooth part were linear with this gradient.
double linear_change(const Penalty& penalty, const Vector& gradient, const Vector& u,
                     const Vector& v) {
  double change = 0;
  for (size_t entry = 0; entry < u.size(); ++entry) {
    if (u[entry] != v[entry]) {
      change += gradient[entry] * (v[entry] - u[entry]) +
                penalty.l1[entry % penalty.l1.size()] * (std::abs(v[entry]) - std::abs(u[entry]));
    }
  }
  return change;
}

Vector stepped(Vector u, double length, const Vector& step) {
  add_multiple(-length, step, u);
  return u;
}

}  // namespace

Iterate iterate_at(const Problem& problem, const Penalty& penalty, Vector u) {
  Evaluation at = evaluate(problem, penalty, u);
  return {std::move(u), std::move(at)};
}

std::optional<Iterate> backtrack(const Problem& problem, const Penalty& penalty,
                                 const Iterate& from, const Vector& step) {
  const double slope = -linear_change(penalty, from.at.gradient, from.u, stepped(from.u, 1, step));
  const double rounding = objective_rounding(from);
  for (int halvings = 0; halvings < kMaxHalvings; ++halvings) {
    const double length = std::ldexp(1.0, -halvings);
    Iterate to = iterate_at(problem, penalty, stepped(from.u, length, step));
    const double decrease = from.at.objective - to.at.objective;
    if (decrease > std::max(kSufficientDecrease * length * slope, rounding) ||
        (std::abs(decrease) <= rounding && to.at.kkt < from.at.kkt)) {
      return to;
    }
    if (length * slope <= rounding) break;
  }
  return std::nullopt;
}

std::optional<Iterate> backtrack_in_orthant(const Problem& problem, const Penalty& penalty,
                                            const Iterate& from, const Vector& step) {
  for (int halvings = 0; halvings < kMaxHalvings; ++halvings) {
    Vector u = stepped(from.u, std::ldexp(1.0, -halvings), step);
    for (size_t entry = 0; entry < u.size(); ++entry) {
      const double side = from.u[entry] != 0 ? from.u[entry] : -from.at.subgradient[entry];
      if (penalty.l1[entry % penalty.l1.size()] > 0 && u[entry] * side <= 0) u[entry] = 0;
    }
    const double promised = -linear_change(penalty, from.at.gradient, from.u, u);
    if (!(promised > 0)) continue;
    Iterate to = iterate_at(problem, penalty, std::move(u));
    double decrease = from.at.objective - to.at.objective;
    if (std::abs(decrease) <= objective_rounding(from)) {
      decrease = (promised - linear_change(penalty, to.at.gradient, from.u, to.u)) / 2;
    }
    if (decrease > kSufficientDecrease * promised) return to;
  }
  return std::nullopt;
}

}  // namespace glmsweep::reference
