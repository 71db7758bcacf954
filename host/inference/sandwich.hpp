// Robust standard errors. With H the observed information and s_g the summed scores of cluster g,
// a combination a of the coefficients has the variance
//
//     sum_g (s_g . H^-1 a)^2.
//
// That needs only the rows' products with H^-1 a, so the sandwich's middle is never formed.
#pragma once

#include "host/inference/likelihood.hpp"

namespace glmsweep::detail::inference {

/// The groups that have a row of weight above 0, numbered from 0. With no groups given, `count` is
/// 0 and each row is a cluster of its own.
struct Clusters {
  Clusters(const Options& options, const Target& of_all_ranks);

  Index count = 0;
  /// For the data's rows of all ranks.
  std::vector<Index> of_row;
};

/// The standard error of each combination. `directions` has its H^-1 a in a column, in the basis.
std::vector<double> sandwich_errors(const TermBasis& basis, const Likelihood& likelihood,
                                    const Clusters& clusters, const HostMatrix& directions);

}  // namespace glmsweep::detail::inference
