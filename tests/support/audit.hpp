// Recomputes what a Result reports from its coefficients and the definitions alone, in extended
// precision and in the data's own units. It shares no code with the engine or the reference solver.
#pragma once

#include <vector>

#include "glmsweep/result.hpp"
#include "tests/support/data.hpp"

namespace glmsweep::test {

/// A recomputed value, and by how much float64 rounding could move an honest report of it.
struct Measured {
  double value = 0;
  double rounding = 0;
};

struct PointAudit {
  /// The worst over the splits and the fit to all rows; then that fit's own.
  Measured kkt;
  Measured full_fit_kkt;
  Measured cv_mean;
  Measured cv_se;
  Measured train_mean;
  Index nonzero = 0;
};

/// `result` must have kept its path and folds.
std::vector<PointAudit> audit(const Table& table, const Options& options, const Result& result);

/// Expects every reported certificate and score to match the audit, and the chosen model to be the
/// path's. Points need not have converged, but one that says so must meet the tolerance.
void expect_honest(const Table& table, const Options& options, const Result& result);

}  // namespace glmsweep::test
