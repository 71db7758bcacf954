#include "host/solvers/core/null_model.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

NullModel null_softmax(std::span<const double> shares, bool has_intercept) {
  double classes = 0;
  double logs = 0;
  double entropy = 0;
  double spread = 0;
  for (const double share : shares) {
    if (share == 0) continue;
    ++classes;
    logs += std::log(share);
    entropy -= share * std::log(share);
    spread += share * (1 - share);
  }
  // On vectors that sum to 0, the inverse of the Hessian diag(p) - p p' is that of diag(p).
  const double curvature = classes > 1 ? std::max(spread, 1e-16) / (classes - 1) : 1;
  NullModel null{{}, {}, curvature, entropy};
  for (const double share : shares) {
    null.z.push_back(share > 0 && has_intercept ? std::log(share) - logs / classes : 0);
    null.shares.push_back(share / curvature);
  }
  return null;
}

}  // namespace

NullModel null_model(const Design& design, Index split) {
  const Problem& problem = design.problem();
  if (problem.traits().is_softmax) {
    return null_softmax(design.class_shares(split), problem.options.intercept);
  }
  const Scaling& scaling = design.scalings()[split];
  const Index y = scaling.target();
  return with_family(problem.target().family(), [&](auto family) {
    const double mean = family.null_mean(scaling.centre(y), scaling.is_target_constant());
    const double z = problem.options.intercept ? family.link(mean) : 0;
    return NullModel{
        {z}, {1}, family.curvature(mean, z), family.null_score(mean, scaling.sd[y], z)};
  });
}

}  // namespace glmsweep::detail
