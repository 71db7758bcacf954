// The gaussian lasso and elastic net, down a path: each model starts from the one before.
#pragma once

#include "kernels/ops/active_set.hpp"
#include "kernels/ops/gaussian_batch.hpp"

namespace glmsweep::detail {

/// Solves whole paths, from the coefficients that their first points have. Item k is path
/// first + k, counted by split and then target, and uses basis k.
struct FollowPaths {
  static constexpr bool kIsMostlyScalar = true;

  GaussianBatch batch;
  Index first;
  Bases bases;
  /// If not null: each path's first point, and its basis is kept from launch to launch.
  const Index* starts = nullptr;
  double tolerance = 0;

  /// The solver's gradient drifts by rounding, so it is formed afresh and checked.
  static constexpr int kMostRounds = 4;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index k) const {
    const Index target = (first + k) % batch.targets();
    const Index top = (first + k) / batch.targets() * batch.points();
    const Index start = starts != nullptr ? top + starts[k] : top;
    ConjugateBasis basis(bases, k);
    if (starts == nullptr) basis.clear(team);
    double* gradient = basis.vector(kCallersVector);
    Index repeats = 0;
    for (Index system = start; system < top + batch.points(); ++system) {
      const GaussianModel model(batch, system, target);
      double* beta = batch.beta(system, target);
      if (system > start) {
        const double* before = batch.beta(system - 1, target);
        team.for_each(batch.terms(), [&](Index j) { beta[j] = before[j]; });
      }
      ActiveSet solver(model, basis, beta, gradient);
      for (int round = 0; round < kMostRounds; ++round) {
        // The basis ages as the ridge shrinks. It is rebuilt once that has cost as much.
        if (4 * repeats > basis.size()) {
          basis.clear(team);
          repeats = 0;
        }
        solver.match_support(team);
        double* members = basis.vector(kBasisWeights);
        team.for_each(basis.size(), [&](Index c) { members[c] = beta[basis.member(c)]; });
        const double* image = solver.times_hessian(team, members, basis.size());
        team.for_each(batch.terms(), [&](Index j) {
          gradient[j] = image[j] + model.ridge(j) * beta[j] - model.side[j];
        });
        if (solver.largest_slack(team) <= tolerance) break;
        repeats += solver.solve(team, tolerance / 2);
      }
    }
    basis.store(team);
  }
};

}  // namespace glmsweep::detail
