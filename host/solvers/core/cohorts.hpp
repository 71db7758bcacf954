// Which replicates share their Hessians. Only a cohort's leader has any formed, at the coarse
// points of a path, and the followers take their steps with those.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// This many shuffles repay the Hessians that they share.
inline constexpr Index kShufflesPerCohort = 64;

struct Cohort {
  Index leader;
  std::vector<Index> followers;
};

/// Whether that many shuffles are best solved fold by fold. With L1 they are not, since a cohort's
/// models must also select much the same terms.
inline bool shares_among_shuffles(const Problem& problem, const GridPath& path, Index shuffles) {
  return path.penalty.is_quadratic() && problem.splits() > 1 && shuffles > problem.splits();
}

/// The folds of a target have much the same curvature as its fit to all rows, so that leads them.
///
/// Many shuffles of one target are more alike across the shuffles: in one fold they have the same
/// rows, and their y differ only by chance. So each fold is a cohort. Their fits to all rows are in
/// none, since a shuffle is wanted for its held-out scores alone.
inline std::vector<Cohort> plan_cohorts(const Designs& designs, const GridPath& path) {
  const Index splits = designs.problem().splits();
  const Index folds = splits - 1;
  const bool by_fold =
      designs.are_shuffles() && shares_among_shuffles(designs.problem(), path, designs.size());
  std::vector<Cohort> cohorts;
  for (Index k = 0; k < (by_fold ? folds : designs.size()); ++k) {
    Cohort& cohort = cohorts.emplace_back(Cohort{by_fold ? k : k * splits + folds, {}});
    for (Index m = 0; m < (by_fold ? designs.size() - 1 : folds); ++m)
      cohort.followers.push_back(by_fold ? (m + 1) * splits + k : k * splits + m);
  }
  return cohorts;
}

}  // namespace glmsweep::detail
