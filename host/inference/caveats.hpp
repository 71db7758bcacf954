// The warnings that go with a table of standard errors. Each kind is given once, however many
// targets it concerns.
#pragma once

#include <set>

#include "host/inference/target_fit.hpp"

namespace glmsweep::detail::inference {

class Caveats {
 public:
  void add_terms(const TargetFitter& fitter, const KeptTerms& terms);
  void add_target(Index target, const TargetFit& fit, const KeptTerms& terms);

  /// Adds to the warnings of `result`.
  void report(const Problem& problem, const Clusters& clusters, Result& result) const;

 private:
  /// Indices into Model::terms, or -1 for the intercept.
  std::set<Index> collinear_;
  std::set<Index> understated_;
  double condition_ = 1;
  /// Numbers of targets.
  std::set<Index> without_optimum_;
  std::set<Index> exact_;
};

}  // namespace glmsweep::detail::inference
