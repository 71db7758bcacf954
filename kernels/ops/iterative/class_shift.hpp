// Adding one number to a term's coefficient in every class does not change the multinomial loss.
// Quasi-Newton steps cannot see along that direction, so the penalty is minimised there exactly.
#pragma once

#include "kernels/ops/iterative/model_objective.hpp"

namespace glmsweep::detail {

/// Entry j of every class that is present, in a model's vector. One member of a team works on it.
class ClassEntries {
 public:
  GLMSWEEP_DEVICE ClassEntries(const ModelObjective& objective, Index j)
      : objective_(objective), j_(j) {}

  /// f(e) for each such entry.
  template <class F>
  GLMSWEEP_DEVICE void for_each(F f) const {
    for (Index k = 0; k < objective_.outputs(); ++k) {
      if (objective_.share(k) > 0) f(k * objective_.width() + j_);
    }
  }

  /// Makes them sum to 0.
  GLMSWEEP_DEVICE void centre(double* vector) const {
    double sum = 0;
    double classes = 0;
    for_each([&](Index e) {
      sum += vector[e];
      ++classes;
    });
    for_each([&](Index e) { vector[e] -= sum / classes; });
  }

  /// Subtracts the c nearest 0 that minimises the sum of lasso |b - c| + ridge (b - c)^2 / 2,
  /// within the bounds.
  GLMSWEEP_DEVICE void minimise_penalty(double* beta) const {
    const TermPenalty own = objective_.penalty(j_);
    const double lasso = own.lasso;
    const double ridge = own.ridge;
    if (lasso == 0) return;
    // At most one side goes downhill. It is followed from one kink to the next.
    for (int turn = 0; turn < 2; ++turn) {
      const double side = turn == 0 ? 1 : -1;
      for (bool is_at_kink = true; is_at_kink;) {
        double sum = 0;
        double classes = 0;
        double behind_less_ahead = 0;
        double kink = kInfinity;
        for_each([&](Index e) {
          const double b = side * beta[e];
          sum += b;
          ++classes;
          behind_less_ahead += b > 0 ? -1 : 1;
          kink = lesser(kink, fabs(own.next_kink(beta[e], -side) - beta[e]));
        });
        const double slope = lasso * behind_less_ahead - ridge * sum;
        if (!(slope < 0 && kink > 0)) break;
        is_at_kink = -slope >= kink * ridge * classes;
        const double c = side * (is_at_kink ? kink : -slope / (ridge * classes));
        for_each([&](Index e) { beta[e] = own.land(beta[e], -c); });
      }
    }
  }

 private:
  const ModelObjective& objective_;
  Index j_;
};

}  // namespace glmsweep::detail
