// The kernels of kernels/ops/dual against plain loops, and leave-one-out against real refits.
#include <cmath>

#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {
namespace {

class DualKernels : public KernelTest {
 protected:
  static constexpr Index kRows = 83;

  /// Rows 11 to 19 are held out, and the last seven are unused. That leaves kLong to train on.
  WeightedSplit put_split() { return {{{11, 20, 76}, nullptr, put(weight).data}, 70}; }

  /// Takes all rows to the training rows, each times the root of its share.
  HostMatrix selection() const {
    return tabulate(kLong, kRows, [&](Index t, Index i) {
      return i == (t < 11 ? t : t + 9) ? std::sqrt(weight(i, 0) / 70) : 0;
    });
  }

  const HostMatrix weight = positive(kRows, 1);
};
GLMSWEEP_TEST_ON_DEVICES(DualKernels);

GLMSWEEP_TEST_KERNELS(DualKernels, TrainingRowsOrColumnsAreWeightedAndTheRestIsZero, KeepTraining) {
  const HostMatrix in = random(kRows, 5);
  const HostMatrix kept = selection() * in;
  const HostMatrix expected =
      tabulate(kLong + 4, 5, [&](Index t, Index c) { return t < kLong ? kept(t, c) : 0; });
  const Mat rows = blank(kLong + 4, 5);
  launch(KeepTraining{put(in), put_split(), false, rows}, rows.cols);
  GLMSWEEP_EXPECT_CLOSE(fetch(rows), expected);
  const Mat columns = blank(5, kLong + 4);
  launch(KeepTraining{put(in.transposed()), put_split(), true, columns}, columns.cols);
  GLMSWEEP_EXPECT_CLOSE(fetch(columns), expected.transposed());
}

GLMSWEEP_TEST_KERNELS(DualKernels, AModelHasTheResidualOfItsSystemAndTheErrorsOfItsRows,
                      MeasureDual) {
  const std::vector lambdas{2.0, 0.5, 0.1};
  const HostMatrix alphas = random(kLong, 6);
  const HostMatrix fitted = random(kRows, 6);
  const HostMatrix targets = random(kRows, 2);
  DualMeasure* out = put_array(std::vector<DualMeasure>(6));
  launch(MeasureDual{put_split(), put(alphas), put(fitted), put(targets), put_array(lambdas), out},
         6);
  const std::vector<DualMeasure> measures = fetch_array(out, 6);
  const HostMatrix select = selection();
  for (Index m = 0; m < 6; ++m) {
    SCOPED_TRACE(m);
    const HostMatrix alpha = column_of(alphas, m);
    const HostMatrix errors = column_of(fitted, m) - column_of(targets, m % 2);
    const HostMatrix kept = select * errors;
    const HostMatrix residual = kept + lambdas[m / 2] * alpha;
    GLMSWEEP_EXPECT_CLOSE(measures[m].residual, std::sqrt(dot_product(residual, residual)));
    GLMSWEEP_EXPECT_CLOSE(measures[m].alpha, std::sqrt(dot_product(alpha, alpha)));
    GLMSWEEP_EXPECT_CLOSE(measures[m].train, 70 * dot_product(kept, kept));
    GLMSWEEP_EXPECT_CLOSE(measures[m].test, sum_over(9, [&](Index k) {
                            return weight(11 + k, 0) * std::pow(errors(11 + k, 0), 2);
                          }));
  }
}

GLMSWEEP_TEST_KERNELS(DualKernels, EntriesAreSquared, SquareEntries) {
  const HostMatrix in = random(kLong, 3);
  const Mat out = blank(kLong, 3);
  launch(SquareEntries{put(in), out}, 3);
  GLMSWEEP_EXPECT_CLOSE(
      fetch(out), tabulate(kLong, 3, [&](Index i, Index j) { return in(i, j) * in(i, j); }), 0);
}

GLMSWEEP_TEST_KERNELS(DualKernels, BothFormsGiveTheResidualsOfRefitsWithoutEachRow, LeaveRowsOut) {
  const Index n = 35;
  const HostMatrix x = random(n, 3);
  const HostMatrix y = random(n, 1);
  const auto identity = [](Index size) { return diagonal_matrix(size, [](Index) { return 1; }); };
  // The matrix that takes y to the ridge coefficients, with row `skipped` left out.
  const auto estimator = [&](double lambda, Index skipped) {
    const HostMatrix weighted =
        tabulate(3, n, [&](Index j, Index i) { return i == skipped ? 0 : weight(i, 0) * x(i, j); });
    return left_divide(weighted * x + lambda * identity(3), weighted);
  };
  const HostMatrix roots = diagonal_matrix(n, [&](Index i) { return std::sqrt(weight(i, 0)); });
  const HostMatrix kernel = roots * x * (roots * x).transposed();

  HostMatrix expected{n, 2};
  HostMatrix residuals{n, 2};
  HostMatrix leverages{n, 2};
  HostMatrix alphas{n, 2};
  HostMatrix diagonals{n, 2};
  for (Index c = 0; c < 2; ++c) {
    const double lambda = c == 0 ? 3 : 0.4;
    const HostMatrix smoother = x * estimator(lambda, -1);
    const HostMatrix inverse = left_divide(kernel + lambda * identity(n), identity(n));
    set_column(residuals, c, y - smoother * y);
    set_column(alphas, c, inverse * (roots * y));
    for (Index i = 0; i < n; ++i) {
      expected(i, c) = (y - x * (estimator(lambda, i) * y))(i, 0);
      leverages(i, c) = smoother(i, i) / weight(i, 0);
      diagonals(i, c) = inverse(i, i);
    }
  }
  // In each form, row 7 is then made to determine its own prediction.
  HostMatrix shares = filled(n, 1, 1);
  shares(7, 0) = 1e-13;
  for (Index c = 0; c < 2; ++c) {
    leverages(7, c) = (1 - 1e-13) / weight(7, 0);
    expected(7, c) = kInfinity;
  }
  const Mat primal = put(residuals);
  launch(LeaveRowsOut{primal, put(leverages), put(weight).data, nullptr}, 2);
  GLMSWEEP_EXPECT_CLOSE(fetch(primal), expected);
  const Mat dual = put(alphas);
  launch(LeaveRowsOut{dual, put(diagonals), put(weight).data, put(shares).data}, 2);
  GLMSWEEP_EXPECT_CLOSE(fetch(dual), expected);
}

}  // namespace
}  // namespace glmsweep::detail
