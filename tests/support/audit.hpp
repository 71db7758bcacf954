// Recomputes what a Result reports from its coefficients and the definitions alone.
#pragma once

#include <vector>

#include "glmsweep/result.hpp"
#include "tests/support/data.hpp"
#include "tests/support/definitions.hpp"

namespace glmsweep::test {

/// Scores are mean squared errors or log-losses, whatever the sweep's metric.
struct PointAudit {
  /// The worst over the splits and the fit to all rows; then that fit's own.
  Measured kkt;
  Measured full_fit_kkt;
  Measured cv_mean;
  Measured cv_se;
  Measured train_mean;
  Index nonzero = 0;
};

/// The points as one target sees them. `result` must have kept its path and folds. Closed-form
/// leave-one-out keeps no fold models, and then cv_mean and cv_se are NaN.
std::vector<PointAudit> audit(const Table& table, const Options& options, const Result& result,
                              Index target = 0);

/// Expects every reported certificate to match the audit, every score too if the metric is the
/// default, and the chosen model to be the path's. Points need not have converged, but one that
/// says so must meet the tolerance.
void expect_honest(const Table& table, const Options& options, const Result& result);

}  // namespace glmsweep::test
