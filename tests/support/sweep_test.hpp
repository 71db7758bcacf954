// The fixture of the whole-sweep tests.
#pragma once

#include "glmsweep/glmsweep.hpp"
#include "tests/support/audit.hpp"
#include "tests/support/data.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {

/// How closely two sweeps with tight_options() agree: a coefficient's error is about kkt / lambda.
inline constexpr double kSameModel = 1e-7;

/// A given grid, given folds and a tight tolerance, for comparing one sweep with another.
Options tight_options(Family family, Index rows);

class SweepTest : public DeviceTest {
 protected:
  /// The l1-ratios of ridge, an elastic net and the lasso. The emulated GPU is slow, and leaves out
  /// the elastic net.
  static std::vector<double> penalties();
  /// tight_options() with those ratios, and a few lambdas over which the lasso fills up.
  static Options tight_penalties(Family family, Index rows);

  /// Sweeps on the test's device and keeps every model.
  static Result run(const Dataset& data, Options options);
  static Result run(const Table& table, const Options& options);

  /// Also expects every model to have converged, and the whole result to pass the audit.
  /// Where that is quick, the default route, which may form no models, must give the same.
  static Result run_audited(const Table& table, const Options& options);

  /// The same by the reference solver alone, for the models that the audit does not know: log
  /// links, offsets, class weights, bounds and groups.
  static Result run_verified(const Dataset& data, Options options);

 private:
  static void expect_same_without_keeping(const Table& table, Options options, const Result& kept);
};

}  // namespace glmsweep::test
