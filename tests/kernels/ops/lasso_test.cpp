// The kernels of kernels/ops/lasso against the optimality conditions and plain loops.
#include <algorithm>
#include <cmath>

#include "tests/kernels/ops/gaussian_test.hpp"

namespace glmsweep::detail {
namespace {

class LassoKernels : public GaussianKernelTest {
 protected:
  static constexpr Index kPaths = kSplits * kTargets;
  static constexpr double kTolerance = 1e-12;

  /// Paths start from 0, and their later points are blank.
  static std::vector<HostMatrix> starts() {
    return {kSplits, tabulate(kTerms, kModelsOfSplit,
                              [](Index, Index m) { return m < kTargets ? 0 : NAN; })};
  }
  static Place on_path(Index path, Index point) {
    return {path % kPaths / kTargets, point, path % kTargets};
  }
  HostMatrix fetch_beta(const GaussianBatch& batch, Place at) {
    return fetch(batch.coefficients[at.split].columns(at.column(), 1));
  }
  static Index members_of(const HostMatrix& beta) {
    return kTerms - std::ranges::count(beta.values, 0.0);
  }
};
GLMSWEEP_TEST_ON_DEVICES(LassoKernels);

GLMSWEEP_TEST_KERNELS(LassoKernels, EveryPointOfAPathMeetsTheKktConditions, FollowPaths) {
  // The launch takes the last three paths of a lasso and the first three of an elastic net.
  const std::vector weights{weights_near(0, 1), weights_near(0.5, 0.5)};
  const std::vector batches{put_batch(weights[0], starts()), put_batch(weights[1], starts())};
  std::vector<PointRange> ranges(6, {0, kPoints});
  ranges[1].end = kPoints - 1;
  PointRange* left = put_array(ranges);
  launch(FollowPaths{put_array(batches), 1, empty_bases(6, kTerms), left, kTerms, kTolerance}, 6);

  for (Index k = 0; k < 6; ++k) EXPECT_EQ(fetch_array(left + k, 1)[0].begin, ranges[k].end) << k;
  Index members = 0;
  for (Index path = 0; path < 2 * kPaths; ++path) {
    const Index solved = path >= 1 && path <= 6 ? ranges[path - 1].end : 0;
    for (Index point = 0; point < kPoints; ++point) {
      SCOPED_TRACE(::testing::Message() << "path " << path << ", point " << point);
      const Place at = on_path(path, point);
      const HostMatrix beta = fetch_beta(batches[path / kPaths], at);
      if (point >= solved) {
        GLMSWEEP_EXPECT_CLOSE(beta, column_of(starts()[0], at.column()));
        continue;
      }
      EXPECT_LT(kkt_of(weights[path / kPaths], at, beta), 1.01 * kTolerance);
      members += members_of(beta);
    }
  }
  // The problems are not trivial: of the 17 models' coefficients, many are 0 and many are not.
  EXPECT_TRUE(members > 3 * kTerms && members < 14 * kTerms) << members;
}

GLMSWEEP_TEST_KERNELS(LassoKernels, APathStopsAtTooManyTermsAndCanGoOnFromThere, FollowPaths) {
  const Weights weights = weights_near(0, 1);
  const GaussianBatch batch = put_batch(weights, starts());
  PointRange* left = put_array(std::vector<PointRange>(kPaths, {0, kPoints}));
  FollowPaths kernel{
      put_array<GaussianBatch>({batch}), 0, empty_bases(kPaths, kTerms), left, 15, kTolerance};
  launch(kernel, kPaths);
  const std::vector<PointRange> stops = fetch_array(left, kPaths);
  kernel.max_members = kTerms;
  launch(kernel, kPaths);
  for (Index path = 0; path < kPaths; ++path) {
    EXPECT_TRUE(stops[path].begin > 0 && stops[path].begin < kPoints) << path;
    for (Index point = 0; point < kPoints; ++point) {
      const HostMatrix beta = fetch_beta(batch, on_path(path, point));
      EXPECT_LT(kkt_of(weights, on_path(path, point), beta), 1.01 * kTolerance) << path;
      EXPECT_TRUE(point >= stops[path].begin || members_of(beta) <= 15) << path;
    }
  }
}

GLMSWEEP_TEST_KERNELS(LassoKernels, AnAdmmStepRelaxesTheStateAndShrinksIt, AdmmStep) {
  const std::vector weights{weights_near(0, 1), weights_near(0.5, 0.5)};
  const std::vector betas{some_coefficients(), some_coefficients()};
  const std::vector<AdmmModel> models{
      {{1, 4, 1}, 3, 2, 0.6}, {{0, 0, 1}, 0, 0, 0.9}, {{1, 2, 0}, 2, 1, 0.6}};
  const HostMatrix states = 0.3 * random(kTerms, 4);
  const HostMatrix x = 0.3 * random(kTerms, 3);
  for (const auto& [has_x, continues] : {std::pair{false, true}, {true, true}, {true, false}}) {
    const std::vector batches{put_batch(weights[0], betas[0]), put_batch(weights[1], betas[1])};
    const AdmmStep kernel{put_array(batches),     put_array(models), put(states),
                          has_x ? put(x) : Mat{}, blank(kTerms, 3),  continues};
    launch(kernel, 3);
    HostMatrix new_states = states;
    HostMatrix out{kTerms, 3};
    for (Index m = 0; m < 3; ++m) {
      const auto [b, system, target] = models[m].at;
      const double rho = models[m].rho;
      const Place at = place_of(system * kTargets + target);
      HostMatrix v = column_of(states, models[m].slot);
      if (has_x)
        v = v + 1.8 * (column_of(x, models[m].column) - column_of(betas[b][at.split], at.column()));
      HostMatrix beta{kTerms, 1};
      for (Index j = 0; j < kTerms; ++j) {
        if (weights[b].ridge(j, at.split) == kLeftOut) continue;
        const double size = std::max(rho * std::abs(v(j, 0)) - lasso_of(weights[b], at, j), 0.0);
        beta(j, 0) = std::copysign(size, v(j, 0)) / (rho + ridge_of(weights[b], at, j));
      }
      GLMSWEEP_EXPECT_CLOSE(fetch_beta(batches[b], at), beta) << m;
      set_column(new_states, models[m].slot, v);
      const HostMatrix side = column_of(train[at.split].rhs, target) + rho * (2 * beta - v);
      set_column(out, models[m].column, continues ? side : beta);
    }
    GLMSWEEP_EXPECT_CLOSE(fetch(kernel.states), new_states);
    GLMSWEEP_EXPECT_CLOSE(fetch(kernel.out), out);
  }
}

GLMSWEEP_TEST_KERNELS(LassoKernels, AnAdmmModelsExcessIsThatOfItsCertificateOrOfItsSettling,
                      MeasureAdmm) {
  const std::vector weights{weights_near(1, 1), weights_near(0.5, 0.5)};
  const std::vector betas{some_coefficients(), some_coefficients()};
  const std::vector batches{put_batch(weights[0], betas[0]), put_batch(weights[1], betas[1])};
  const std::vector<AdmmModel> models{
      {{1, 4, 1}, 3, 2, 0.6}, {{0, 0, 1}, 0, 0, 0.9}, {{1, 2, 0}, 2, 1, 0.6}};
  // The certificate decides at the first tolerance, and settling at the second.
  for (const double tolerance : {1e-9, 1e-2}) {
    HostMatrix images{kTerms, 3};
    HostMatrix expected{3, 1};
    for (Index m = 0; m < 3; ++m) {
      const auto [b, system, target] = models[m].at;
      const Place at = place_of(system * kTargets + target);
      const HostMatrix beta = column_of(betas[b][at.split], at.column());
      set_column(images, models[m].column, train[at.split].moments * beta);
      expected(m, 0) = tolerance < 1e-3
                           ? kkt_of(weights[b], at, beta) / tolerance
                           : std::sqrt(100 * unsettled_of(weights[b], at, beta) / tolerance);
    }
    const Mat excess = blank(3, 1);
    launch(MeasureAdmm{put_array(batches), put_array(models), put(images), tolerance, excess.data},
           3);
    GLMSWEEP_EXPECT_CLOSE(fetch(excess), expected) << tolerance;
  }
}

using TermSlotKernels = KernelTest;
GLMSWEEP_TEST_ON_DEVICES(TermSlotKernels);

GLMSWEEP_TEST_KERNELS(TermSlotKernels, JoiningTermsBecomeWeightedTrainingColumnsInTheirSlots,
                      PlaceColumns) {
  const std::vector<Index> slots{4, 0, 2};
  const HostMatrix tile = random(3 + kTileExtras, kLong);
  const HostMatrix weight = positive(kLong, 1);
  HostMatrix columns = random(kLong, 5);
  const PlaceColumns kernel{put(tile),
                            {{11, 20, 61}, nullptr, put(weight).data},
                            put_array(slots),
                            blank(kLong, 4),
                            put(columns)};
  launch(kernel, 4);
  const HostMatrix fresh = tabulate(kLong, 4, [&](Index i, Index k) {
    const bool trains = i < 11 || (i >= 20 && i < 61);
    return trains ? std::sqrt(weight(i, 0)) * tile(k < 3 ? k : 4, i) : 0;
  });
  for (Index k = 0; k < 3; ++k) set_column(columns, slots[k], column_of(fresh, k));
  GLMSWEEP_EXPECT_CLOSE(fetch(kernel.fresh), fresh);
  GLMSWEEP_EXPECT_CLOSE(fetch(kernel.columns), columns);
}

GLMSWEEP_TEST_KERNELS(TermSlotKernels, TheUpdatedGramMatrixIsThatOfTheNewColumns, PlaceProducts) {
  const std::vector<Index> slots{66, 0, 31};
  const HostMatrix fresh = random(5, 4);
  HostMatrix columns = random(5, kLong);
  const Mat gram = put(columns.transposed() * columns);
  std::vector<Index> places(kLong, -1);
  for (Index k = 0; k < 3; ++k) {
    places[slots[k]] = k;
    set_column(columns, slots[k], column_of(fresh, k));
  }
  const Mat rhs = blank(kLong, 1);
  launch(PlaceProducts{put(columns.transposed() * fresh), put_array(slots), put_array(places), gram,
                       rhs.data},
         kLong);
  GLMSWEEP_EXPECT_CLOSE(fetch(gram), columns.transposed() * columns);
  GLMSWEEP_EXPECT_CLOSE(fetch(rhs), columns.transposed() * column_of(fresh, 3));
}

}  // namespace
}  // namespace glmsweep::detail
