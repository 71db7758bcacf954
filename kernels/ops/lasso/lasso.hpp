// The gaussian lasso and elastic net by an active-set method. Each lambda starts from the last.
#pragma once

#include "kernels/ops/core/active_set.hpp"
#include "kernels/ops/core/gaussian_batch.hpp"

namespace glmsweep::detail {

/// The points of a path from `begin` to before `end`.
struct PointRange {
  Index begin = 0;
  Index end = 0;
};

/// Solves paths, from the coefficients that their first points have. Item k is path first + k,
/// counted by batch, then split, then target, and uses basis k.
struct FollowPaths {
  static constexpr bool kIsMostlyScalar = true;

  /// They differ only in their penalties and coefficients.
  const GaussianBatch* batches;
  Index first;
  Bases bases;
  /// Each item's points. If a path comes to select over `max_members` terms, it stops, and its
  /// range becomes the points that are left.
  PointRange* ranges;
  Index max_members;
  double tolerance = 0;

  /// The solver's gradient drifts by rounding, so it is formed afresh and checked.
  static constexpr int kMaxRounds = 6;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index k) const {
    const Index paths = batches[0].splits() * batches[0].targets();
    const GaussianBatch& batch = batches[(first + k) / paths];
    // This kernel is at the limit of a GPU's registers, so its counters are short.
    const auto target = static_cast<int>((first + k) % batch.targets());
    const Index top = (first + k) % paths / batch.targets() * batch.points();
    const auto end = static_cast<int>(top + ranges[k].end);
    ConjugateBasis basis(bases, k);
    // Whether kSearchImage holds H beta.
    bool has_image = false;
    int repeats = 0;
    auto system = static_cast<int>(top + ranges[k].begin);
    for (; system < end; ++system) {
      const GaussianModel model(batch, system, target);
      double* beta = batch.beta(system, target);
      double* gradient = basis.vector(kCallersVector);
      ActiveSet solver(model, basis, beta, gradient);
      for (int round = 0; round < kMaxRounds; ++round) {
        // The basis grows less exact as the ridge shrinks. It is rebuilt once the extra steps have
        // cost as much as rebuilding does.
        if (repeats > basis.size() / 4) {
          basis.clear(team);
          repeats = 0;
        }
        if (solver.match_support(team) || !has_image) {
          double* members = basis.vector(kBasisWeights);
          team.for_each(basis.size(), [&](Index c) { members[c] = beta[basis.member(c)]; });
          solver.times_hessian(team, members, basis.size());
          has_image = true;
        }
        const double* image = basis.vector(kSearchImage);
        team.for_each(batch.terms(), [&](Index j) {
          gradient[j] = image[j] + model.penalty(j).ridge * beta[j] - model.rhs[j];
        });
        const double violation = solver.largest_violation(team);
        const double goal = violation > tolerance ? tolerance
                                                  : goal_to_settle(team, {batch, system, target},
                                                                   beta, image, violation);
        if (violation <= goal) break;
        repeats += static_cast<int>(solver.solve(team, goal / 2, max_members));
        has_image = false;
        if (basis.size() > max_members) break;
      }
      if (basis.size() > max_members) break;
      if (system + 1 < end) {
        double* next = batch.beta(system + 1, target);
        team.for_each(batch.terms(), [&](Index j) { next[j] = beta[j]; });
      }
    }
    team.once([&] { ranges[k].begin = ranges[k].end - (end - system); });
    basis.store(team);
  }

  /// The largest subgradient at which a model that has this one would settle.
  template <class Team>
  GLMSWEEP_DEVICE double goal_to_settle(Team& team, const GaussianModel& model, const double* beta,
                                        const double* image, double violation) const {
    constexpr double kRounding = 1e-14;
    constexpr double kMargin = 5;
    const double excess = excess_of(model.unsettled(team, beta, image), tolerance);
    return excess <= 1 ? violation : greater(violation / (kMargin * excess), kRounding);
  }
};

}  // namespace glmsweep::detail
