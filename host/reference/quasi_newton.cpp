#include "host/reference/quasi_newton.hpp"

#include <algorithm>
#include <deque>
#include <utility>

namespace glmsweep::reference {
namespace {

/// Steps in a row that may fail to lower both the objective and the certificate.
constexpr int kMaxIdleSteps = 100;
constexpr size_t kRememberedSteps = 12;

/// A step, and the change in the gradient over it.
struct Secant {
  Vector step;
  Vector change;
};

/// L-BFGS's two-loop recursion on the entries that are free to move. The other entries are left out
/// of the secants, so that it inverts the free entries' own block of the Hessian.
Vector quasi_newton_step(const Penalty& penalty, const Iterate& from, std::deque<Secant> secants) {
  // The first guess at the inverse Hessian is diagonal, and 0 for an entry held at 0.
  Vector diagonal(from.u.size());
  for (size_t entry = 0; entry < diagonal.size(); ++entry) {
    const size_t j = entry % penalty.l1.size();
    if (penalty.l1[j] == 0 || from.u[entry] != 0 || from.at.subgradient[entry] != 0) {
      diagonal[entry] = 1 / (1 + penalty.ridge[j] * penalty.ridge[j]);
      continue;
    }
    for (Secant& secant : secants) secant.step[entry] = secant.change[entry] = 0;
  }
  std::erase_if(secants,
                [](const Secant& secant) { return !(dot(secant.step, secant.change) > 0); });

  Vector step = from.at.subgradient;
  Vector along(secants.size());
  for (size_t i = secants.size(); i-- > 0;) {
    along[i] = dot(secants[i].step, step) / dot(secants[i].step, secants[i].change);
    add_multiple(-along[i], secants[i].change, step);
  }
  double size = 1;
  if (!secants.empty()) {
    const Secant& last = secants.back();
    double squares = 0;
    for (size_t entry = 0; entry < step.size(); ++entry) {
      squares += diagonal[entry] * last.change[entry] * last.change[entry];
    }
    size = dot(last.step, last.change) / squares;
  }
  for (size_t entry = 0; entry < step.size(); ++entry) step[entry] *= size * diagonal[entry];
  for (size_t i = 0; i < secants.size(); ++i) {
    const double back = dot(secants[i].change, step) / dot(secants[i].step, secants[i].change);
    add_multiple(along[i] - back, secants[i].step, step);
  }
  return step;
}

}  // namespace

void quasi_newton(const Problem& problem, const Penalty& penalty, double tolerance,
                  Iterate& current, int max_steps) {
  std::deque<Secant> secants;
  double min_objective = current.at.objective;
  double min_kkt = current.at.kkt;
  int idle = 0;
  for (int steps = 0; steps < max_steps && idle < kMaxIdleSteps && current.at.kkt > tolerance;
       ++steps) {
    std::optional<Iterate> next = backtrack_in_orthant(
        problem, penalty, current, quasi_newton_step(penalty, current, secants));
    if (!next) {
      if (secants.empty()) return;
      secants.clear();
      continue;
    }
    secants.push_back({next->u, next->at.gradient});
    add_multiple(-1, current.u, secants.back().step);
    add_multiple(-1, current.at.gradient, secants.back().change);
    if (secants.size() > kRememberedSteps) secants.pop_front();
    current = std::move(*next);
    idle = current.at.objective < min_objective || current.at.kkt < min_kkt ? 0 : idle + 1;
    min_objective = std::min(min_objective, current.at.objective);
    min_kkt = std::min(min_kkt, current.at.kkt);
  }
}

}  // namespace glmsweep::reference
