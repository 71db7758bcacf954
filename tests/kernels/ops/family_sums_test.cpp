// The kernels that take whole columns of rows, against the reference solver's losses.
#include <cmath>

#include "host/data/risk_scanner.hpp"
#include "host/reference/model/families.hpp"
#include "host/reference/model/survival.hpp"
#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {
namespace {

using FamilySums = KernelTest;
GLMSWEEP_TEST_ON_DEVICES(FamilySums);

GLMSWEEP_TEST_KERNELS(FamilySums, NullSumsAreTheLossAndItsDerivativesOnTheTrainingRows, NullSums) {
  constexpr Index kRows = kLong + 9;
  const Split split{10, 30, 70};
  const HostMatrix weight = positive(kRows, 1);
  const HostMatrix offset = 3 * random(kRows, 1);
  for (const FamilySpec spec : {FamilySpec{Family::poisson},
                                {Family::gamma},
                                {Family::tweedie, 1.3},
                                {Family::negative_binomial, 0.7}}) {
    // Some means are very near to y, where the deviance's terms cancel.
    const HostMatrix y = tabulate(kRows, [&](Index i) {
      return i % 5 == 0 && spec.family != Family::gamma
                 ? 0
                 : std::exp(0.4 + offset(i, 0)) * (1 + std::pow(0.7, i));
    });
    const Replicate own{split, put(y).data, put(weight).data, 0, put(offset).data};
    const Mat out = blank(3, 2);
    launch(
        NullSums{spec, put_array(std::vector{own}), put_array(std::vector{0.4}), kRows, kLong, out},
        2);
    HostMatrix expected = filled(3, 2, 0);
    for (Index i = 0; i < kRows; ++i) {
      const reference::RowLoss loss = reference::row_loss(spec, y(i, 0), 0.4 + offset(i, 0));
      const double share = split.trains(i) ? weight(i, 0) : 0;
      expected(0, i / kLong) += share * loss.value;
      expected(1, i / kLong) += share * loss.slope;
      expected(2, i / kLong) += share * loss.curvature;
    }
    GLMSWEEP_EXPECT_CLOSE(fetch(out), expected);
  }
}

GLMSWEEP_TEST_KERNELS(FamilySums, ScanRisksGivesCoxsLossAndItsDerivatives, ScanRisks<double>,
                      ScanRisks<float>) {
  constexpr Index kRows = 3 * kLong;
  const Split split{20, 60, kRows};
  const HostMatrix y = tabulate(kRows, 2, [](Index i, Index j) {
    return static_cast<double>(j == 0 ? i * 7 % 61 : std::min<Index>(i % 4, 1));
  });
  const HostMatrix strata = tabulate(kRows, [](Index i) { return i % 7 == 0 ? 1 : 0; });
  const HostMatrix weight = positive(kRows, 1);
  const HostMatrix z = 2 * random(kRows, 1);
  const HostMatrix direction = random(kRows, 1);
  for (const double efron : {0.0, 1.0}) {
    const auto evaluate = [&](HostMatrix& at, bool with_held_out) {
      std::vector<reference::Subject> subjects;
      for (Index i = 0; i < kRows; ++i)
        subjects.push_back({strata(i, 0), y(i, 0), y(i, 1) > 0,
                            with_held_out || split.trains(i) ? weight(i, 0) : 0});
      return reference::PartialLikelihood(subjects, efron > 0).evaluate(at.values);
    };
    const Target target(
        {MatrixView::column_major(y.values.data(), kRows, 2), {}, {}, strata.values},
        {Family::cox, efron});
    const RiskOrder order(backend(), target, sequence(kRows));
    const MatricesOf<RiskSum> of_times(backend(), order.sets().time_count, 3);
    const auto scan = [&]<class Real>(RiskOutput output, Matrix<Real> in, Mat sums) {
      const Index* first = put_array(std::vector<Index>{0});
      launch(ScanRisks<Real>{order.sets(), output, in, first,
                             put_array(std::vector{Replicate{split, nullptr, put(weight).data}}),
                             sums, put_array(std::vector{ReplicateScalars{1, 1, 1, 1, false}}),
                             put<Real>(z), first, blanks(1, kRows, 5), of_times.all()},
             1);
      return fetch(in);
    };

    HostMatrix gradient = z;
    HostMatrix of_all = z;
    const double loss = evaluate(gradient, false);
    const Mat sums = blank(kLossEntries, 1);
    GLMSWEEP_EXPECT_CLOSE(scan(RiskOutput::residuals, put(z), sums), gradient);
    GLMSWEEP_EXPECT_CLOSE(fetch(sums)(kTrainLoss, 0), loss);
    GLMSWEEP_EXPECT_CLOSE(fetch(sums)(kTestLoss, 0), evaluate(of_all, true) - loss);

    HostMatrix ahead = z + 1e-5 * direction;
    HostMatrix behind = z - 1e-5 * direction;
    evaluate(ahead, false);
    evaluate(behind, false);
    GLMSWEEP_EXPECT_CLOSE(scan(RiskOutput::products, put<float>(direction), {}),
                          5e4 * (ahead - behind), 1e-5);
    const HostMatrix events =
        tabulate(kRows, [&](Index i) { return split.trains(i) ? weight(i, 0) * y(i, 1) : 0; });
    GLMSWEEP_EXPECT_CLOSE(scan(RiskOutput::curvatures, put(z), {}), gradient + events);
  }
}

}  // namespace
}  // namespace glmsweep::detail
