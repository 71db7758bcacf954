#include "host/reference/proximal_gradient.hpp"

#include <cmath>

namespace glmsweep::reference {
namespace {

/// Minimises sum_e (c_e (x_e - v_e)^2 / 2) + |l1 x| over a group's entries, in place of v. The
/// solution is x_e = v_e c_e n / (c_e n + l1_e^2), where its own norm n is found by bisection.
void shrink_group(const Penalty& penalty, std::span<const Index> entries, const Vector& c,
                  Vector& v) {
  constexpr int kHalvings = 64;
  const auto per_norm = [&](Index e, double norm) {
    return v[e] * c[e] / (c[e] * norm + penalty.l1_of(e) * penalty.l1_of(e));
  };
  const auto is_too_small = [&](double norm) {
    double squares = 0;
    for (const Index e : entries) squares += std::pow(penalty.l1_of(e) * per_norm(e, norm), 2);
    return squares > 1;
  };
  double low = 0;
  double high = is_too_small(0) ? penalty.group_norm(entries, v) : 0;
  for (int k = 0; k < kHalvings && high > 0; ++k) {
    const double middle = (low + high) / 2;
    (is_too_small(middle) ? low : high) = middle;
  }
  for (const Index e : entries) v[e] = high * per_norm(e, high);
}

/// The proximal step from `from`, if the loss has this curvature in every direction.
Vector land(const Penalty& penalty, const Iterate& from, double curvature) {
  Vector v = from.u;
  Vector c(v.size());
  for (size_t e = 0; e < v.size(); ++e) {
    const size_t j = e % penalty.l1.size();
    c[e] = curvature + penalty.ridge[j] * penalty.ridge[j];
    v[e] -= from.at.gradient[e] / c[e];
    if (!penalty.groups.empty()) continue;
    v[e] -= std::clamp(v[e], -penalty.l1[j] / c[e], penalty.l1[j] / c[e]);
    v[e] = penalty.within_bounds(j, v[e]);
  }
  for (const std::vector<Index>& entries : penalty.groups) shrink_group(penalty, entries, c, v);
  return v;
}

/// The loss's mean curvature between two points. Unlike their objectives, their gradients show it
/// down to the shortest steps.
double curvature_between(const Penalty& penalty, const Iterate& from, const Iterate& to) {
  double bend = 0;
  double squares = 0;
  for (size_t e = 0; e < from.u.size(); ++e) {
    const double step = to.u[e] - from.u[e];
    bend += step * (to.at.gradient[e] - from.at.gradient[e]) -
            std::pow(penalty.ridge[e % penalty.l1.size()] * step, 2);
    squares += step * step;
  }
  return squares > 0 ? bend / squares : 0;
}

}  // namespace

Vector proximal_gradient(const Problem& problem, const Penalty& penalty, double tolerance,
                         Vector start, int max_steps) {
  for (size_t e = 0; e < start.size(); ++e)
    start[e] = penalty.within_bounds(e % penalty.l1.size(), start[e]);
  Iterate current = iterate_at(problem, penalty, std::move(start));
  Iterate ahead = current;
  double curvature = problem.null_curvature();
  double age = 0;
  for (int steps = 0; steps < max_steps && current.at.kkt > tolerance; ++steps) {
    Iterate next = iterate_at(problem, penalty, land(penalty, ahead, curvature));
    if (!(curvature_between(penalty, ahead, next) <= curvature)) {
      curvature *= 2;
      ahead = current;
      age = 0;
      continue;
    }
    Vector step = next.u;
    add_multiple(-1, current.u, step);
    Vector pull = next.u;
    add_multiple(-1, ahead.u, pull);
    age = dot(step, pull) < 0 ? 0 : age + 1;
    Vector u = next.u;
    add_multiple(age / (age + 3), step, u);
    ahead = iterate_at(problem, penalty, std::move(u));
    current = std::move(next);
  }
  return std::move(current.u);
}

}  // namespace glmsweep::reference
