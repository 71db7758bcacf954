// The kernels of kernels/ops/iterative that work on the rows of a pass, against plain loops. The
// models of every pointwise launch differ in their splits, their targets and their weights.
#include <algorithm>
#include <array>
#include <cmath>

#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {
namespace {

class PassKernels : public KernelTest {
 protected:
  /// The block has two whole chunks and a short one, and starts at row kFirstRow of the data.
  static constexpr Index kRows = 2 * kLong + 17;
  static constexpr Index kChunks = 3;
  static constexpr Index kFirstRow = 13;
  static constexpr Index kModels = 4;
  static constexpr std::array<Index, kModels> kReplicateOf{2, 0, 1, 2};
  static constexpr std::array<Split, 3> kSplitOf{{{0, 40, 164}, {70, 101, 155}, {120, 150, 150}}};

  /// For multinomial there are four classes, and replicate 1 has no training row in class 2.
  void draw(Family chosen) {
    family = chosen;
    outputs = family == Family::multinomial ? 4 : 1;
    centre = family == Family::gaussian ? 0.4 : 0;
    weights = positive(kFirstRow + kRows, 3);
    targets = random(kFirstRow + kRows, 3);
    if (family != Family::gaussian) {
      for (double& y : targets.values) y = std::floor(outputs == 1 ? y + 1 : 2 * (y + 1));
    }
    shares = positive(outputs, 3);
    if (outputs > 1) {
      shares(2, 1) = 0;
      for (Index i = 0; i < kRows; ++i) {
        if (trains(i, 2) && target(i, 2) == 2) targets(kFirstRow + i, 1) = 3;
      }
    }
    z = 3 * random(kRows, kModels * outputs);
    coefficients = random(3, kModels * outputs);
  }

  template <class Real>
  Predictions<Real> put_predictions() {
    const Mat y = put(targets);
    const Mat w = put(weights);
    std::vector<Replicate> replicates;
    for (Index r = 0; r < 3; ++r)
      replicates.push_back({kSplitOf[r], y.column(r), w.column(r), centre});
    return {{family},
            put<Real>(z),
            put<Real>(coefficients),
            put_array(std::vector(kReplicateOf.begin(), kReplicateOf.end())),
            put_array(replicates),
            kFirstRow,
            kLong,
            outputs};
  }

  // These take a row i of the block, a model m and an output k.
  static bool tests(Index i, Index m) {
    const Split split = kSplitOf[kReplicateOf[m]];
    return split.test_begin <= kFirstRow + i && kFirstRow + i < split.test_end;
  }
  static bool trains(Index i, Index m) {
    return kFirstRow + i < kSplitOf[kReplicateOf[m]].end && !tests(i, m);
  }
  double target(Index i, Index m) const { return targets(kFirstRow + i, kReplicateOf[m]); }
  double weight(Index i, Index m) const { return weights(kFirstRow + i, kReplicateOf[m]); }
  double train_weight(Index i, Index m) const { return trains(i, m) ? weight(i, m) : 0; }
  bool is_present(Index m, Index k) const { return shares(k, kReplicateOf[m]) > 0; }
  double predictor(Index i, Index m, Index k) const {
    return z(i, m * outputs + k) + coefficients(2, m * outputs + k);
  }
  /// The sum of the exponentials. A binomial model's class 0 has the predictor 0.
  double partition(Index i, Index m) const {
    double sum = outputs == 1 ? 1 : 0;
    for (Index k = 0; k < outputs; ++k) sum += is_present(m, k) ? std::exp(predictor(i, m, k)) : 0;
    return sum;
  }
  double mean(Index i, Index m, Index k) const {
    if (family == Family::gaussian) return predictor(i, m, 0) + centre;
    return is_present(m, k) ? std::exp(predictor(i, m, k)) / partition(i, m) : 0;
  }
  double residual(Index i, Index m, Index k) const {
    if (outputs == 1) return mean(i, m, 0) - target(i, m);
    return mean(i, m, k) - (std::lround(target(i, m)) == k ? 1 : 0);
  }
  double loss(Index i, Index m) const {
    if (family == Family::gaussian) return std::pow(residual(i, m, 0), 2) / 2;
    const double y = target(i, m);
    return std::log(partition(i, m)) -
           (outputs == 1 ? y * predictor(i, m, 0) : predictor(i, m, std::lround(y)));
  }

  template <class Real>
  void expect_residuals() {
    SCOPED_TRACE(::testing::Message() << outputs << " outputs, " << sizeof(Real) << " bytes");
    const Predictions<Real> all = put_predictions<Real>();
    std::vector<HostMatrix> expected = several(kChunks, kLossEntries + outputs, kModels);
    const Mats sums = put_all(expected);
    if (outputs == 1) {
      launch(Residuals<Real>{all, sums}, kChunks * kModels);
    } else {
      const Matrix<Real> scratch = blank<Real>(kRows, kModels * kSoftmaxColumns);
      launch(SoftmaxResiduals<Real>{all, put(shares), scratch, sums}, kChunks * kModels);
    }
    HostMatrix residuals{kRows, kModels * outputs};
    for (Index m = 0; m < kModels; ++m) {
      for (Index i = 0; i < kRows; ++i) {
        HostMatrix& sum = expected[i / kLong];
        sum(kTrainLoss, m) += train_weight(i, m) * loss(i, m);
        sum(kTestLoss, m) += tests(i, m) ? weight(i, m) * loss(i, m) : 0;
        for (Index k = 0; k < outputs; ++k) {
          residuals(i, m * outputs + k) = train_weight(i, m) * residual(i, m, k);
          sum(kLossEntries + k, m) += residuals(i, m * outputs + k);
        }
      }
    }
    const bool is_float32 = std::is_same_v<Real, float>;
    GLMSWEEP_EXPECT_CLOSE(fetch(all.z), residuals, is_float32 ? 2e-6 : 1e-13);
    for (Index k = 0; k < kChunks; ++k) {
      GLMSWEEP_EXPECT_CLOSE(fetch(sums[k]), expected[k], is_float32 ? 2e-5 : 1e-12) << k;
    }
  }

  Family family = Family::gaussian;
  Index outputs = 1;
  double centre = 0;
  /// These three have a column for each replicate.
  HostMatrix targets, weights, shares;
  HostMatrix z, coefficients;
};
GLMSWEEP_TEST_ON_DEVICES(PassKernels);

GLMSWEEP_TEST_KERNELS(PassKernels, ResidualsAndLossesFollowEachModelsReplicate, Residuals<double>,
                      Residuals<float>, SoftmaxResiduals<double>, SoftmaxResiduals<float>) {
  for (const Family chosen : {Family::gaussian, Family::binomial, Family::multinomial}) {
    draw(chosen);
    expect_residuals<double>();
    expect_residuals<float>();
  }
}

GLMSWEEP_TEST_KERNELS(PassKernels, AHessianProductWeighsEachRowByItsCurvature, RowCurvatures,
                      WeighCurvatures, ApplyCurvature) {
  const std::vector<ReplicateScalars> scalars{
      {2, 1, 1, 1, true}, {3, 1, 1, 1, true}, {5, 1, 1, 1, true}};
  // Models 0 and 3 have one replicate, so each may take the other's curvature.
  const std::vector<Index> places{3, 1, 2, 0};
  for (const Family chosen : {Family::gaussian, Family::binomial, Family::multinomial}) {
    draw(chosen);
    const Predictions<float> at = put_predictions<float>();
    const Mat32 scratch = blank<float>(kRows, kModels * kSoftmaxColumns);
    launch(RowCurvatures{at, put(shares), scratch}, kChunks * kModels);
    const HostMatrix means = tabulate(
        kRows, z.cols, [&](Index i, Index c) { return mean(i, c / outputs, c % outputs); });

    const Predictions<float> diagonal = put_predictions<float>();
    launch(WeighCurvatures{diagonal, put_array(scalars), at.z}, kChunks * kModels);
    GLMSWEEP_EXPECT_CLOSE(fetch(diagonal.z),
                          tabulate(kRows, z.cols,
                                   [&](Index i, Index c) {
                                     const double p = means(i, c);
                                     return train_weight(i, c / outputs) /
                                            scalars[kReplicateOf[c / outputs]].weight *
                                            (family == Family::gaussian ? 1 : p * (1 - p));
                                   }),
                          2e-6);

    z = random(kRows, kModels * outputs);
    const Predictions<float> all = put_predictions<float>();
    launch(ApplyCurvature{all, put_array(scalars), at.z, put_array(places), scratch},
           kChunks * kModels);
    const HostMatrix expected = tabulate(kRows, z.cols, [&](Index i, Index c) {
      const Index m = c / outputs;
      const auto p = [&](Index k) { return means(i, places[m] * outputs + k); };
      const double along = sum_over(outputs, [&](Index k) { return p(k) * predictor(i, m, k); });
      const double own = predictor(i, m, c % outputs);
      return train_weight(i, m) / scalars[kReplicateOf[m]].weight *
             (family == Family::gaussian ? own : p(c % outputs) * (own - along));
    });
    GLMSWEEP_EXPECT_CLOSE(fetch(all.z), expected, 2e-6) << outputs;
  }
}

GLMSWEEP_TEST_KERNELS(PassKernels, CurvaturesFollowEachModelsReplicate, Curvatures) {
  const std::vector<ReplicateScalars> scalars{
      {2, 1, 1, 1, true}, {3, 1, 1, 1, true}, {5, 1, 1, 1, true}};
  for (const auto& [chosen, is_coupled] : {std::pair{Family::gaussian, false},
                                           {Family::binomial, false},
                                           {Family::multinomial, false},
                                           {Family::multinomial, true}}) {
    draw(chosen);
    ReplicateScalings scalings{};
    scalings.shares = put(shares);
    scalings.scalars = put_array(scalars);
    const Predictions<double> all = put_predictions<double>();
    const Mat scratch = outputs > 1 ? blank(kRows, kModels * kSoftmaxColumns) : Mat{};
    launch(Curvatures{all, scalings, scratch, is_coupled}, kChunks * kModels);

    // Without coupling, only a model's first column has a meaning.
    const HostMatrix actual = fetch(all.z);
    HostMatrix expected = actual;
    for (Index m = 0; m < kModels; ++m) {
      const double directions = outputs == 1 ? 1 : kReplicateOf[m] == 1 ? 2 : 3;
      for (Index i = 0; i < kRows; ++i) {
        const double share = train_weight(i, m) / scalars[kReplicateOf[m]].weight;
        const double trace =
            sum_over(outputs, [&](Index k) { return mean(i, m, k) * (1 - mean(i, m, k)); });
        expected(i, m * outputs) = share * (family == Family::gaussian ? 1 : trace / directions);
        for (Index k = 0; is_coupled && k < outputs; ++k) {
          expected(i, m * outputs + k) = std::sqrt(share) * mean(i, m, k);
        }
      }
    }
    GLMSWEEP_EXPECT_CLOSE(actual, expected, 1e-13) << outputs << " " << is_coupled;
  }
}

GLMSWEEP_TEST_KERNELS(PassKernels, EvidenceOfSeparationFollowsEachModelsReplicate,
                      SeparationEvidence) {
  for (const Family chosen : {Family::binomial, Family::multinomial}) {
    draw(chosen);
    // Models 2 and 3 separate their training rows and no others, and 3 is certain of half of them.
    // The class that model 2 lacks would beat every other.
    for (Index i = 0; i < kRows; ++i) {
      for (const Index m : {2, 3}) {
        const double lead = !trains(i, m) ? -10 : m == 3 && i % 2 == 0 ? 50 : 10;
        const Index own = std::lround(target(i, m));
        z(i, m * outputs + (outputs == 1 ? 0 : own)) += outputs == 1 && own == 0 ? -lead : lead;
      }
      if (outputs > 1) z(i, 2 * outputs + 2) = 30;
    }
    const HostMatrix moves = random(kRows, kModels * outputs);
    const HostMatrix steps = random(3, kModels * outputs);
    // Earlier blocks have left evidence in one place.
    std::vector expected(kChunks, HostMatrix{kEvidenceEntries, kModels});
    expected[1](kMisclassified, 3) = 1;
    expected[1](kEscape, 0) = 100;
    const Mats out = put_all(expected);
    launch(SeparationEvidence{put_predictions<double>(), put(shares), put(moves), put(steps), out},
           kChunks * kModels);

    for (Index m = 0; m < kModels; ++m) {
      for (Index i = 0; i < kRows; ++i) {
        const Index own = std::lround(target(i, m));
        // A binomial model's only output is that of class 1.
        const auto lead_over = [&](Index rival, const HostMatrix& rows, const HostMatrix& last) {
          const auto of = [&](Index k) {
            return rows(i, m * outputs + k) + last(2, m * outputs + k);
          };
          return outputs > 1 ? of(own) - of(rival) : own == 1 ? of(0) : -of(0);
        };
        for (Index rival = 0; trains(i, m) && rival < std::max<Index>(outputs, 2); ++rival) {
          if (rival == own || (outputs > 1 && !is_present(m, rival))) continue;
          HostMatrix& evidence = expected[i / kLong];
          const double margin = lead_over(rival, z, coefficients);
          if (margin <= 0) evidence(kMisclassified, m) = 1;
          const double gain =
              lead_over(rival, moves, steps) / (outputs == 1 ? 1 + std::exp(-margin) : 1);
          if (margin < 36) evidence(kEscape, m) = std::max(evidence(kEscape, m), gain);
        }
      }
    }
    EXPECT_TRUE(expected[0](kMisclassified, 0) == 1 && expected[0](kMisclassified, 2) == 0);
    for (Index k = 0; k < kChunks; ++k) {
      GLMSWEEP_EXPECT_CLOSE(fetch(out[k]), expected[k]) << outputs << " " << k;
    }
  }
}

GLMSWEEP_TEST_KERNELS(PassKernels, APassHasABlockForEachOutputAndThenTheLosses, CollectPass) {
  const Index width = kLong + 1;
  const std::vector<HostMatrix> gradients = several(2, kLong, kModels * 3);
  const std::vector<HostMatrix> sums = several(kLong, kLossEntries + 3, kModels);
  const Mat out = blank(3 * width + kLossEntries, kModels);
  launch(CollectPass{put_all(gradients), put_all(sums), out}, kModels * 3);
  const HostMatrix expected = tabulate(out.rows, kModels, [&](Index e, Index m) {
    const Index k = e / width;
    const Index j = e % width;
    if (k < 3 && j < kLong) return gradients[0](j, 3 * m + k) + gradients[1](j, 3 * m + k);
    return sum_over(kLong, [&](Index part) { return sums[part](k < 3 ? kLossEntries + k : j, m); });
  });
  GLMSWEEP_EXPECT_CLOSE(fetch(out), expected);
}

GLMSWEEP_TEST_KERNELS(PassKernels, ExpandedRowsAndCouplingGiveTheMultinomialHessian, ExpandRows,
                      CoupleClasses) {
  const Index width = 35;
  const Index size = 3 * width;
  const HostMatrix tile = random(width, 3);
  const HostMatrix p{3, 3, {0.2, 0.7, 0.1, 0.5, 0.05, 0.3, 0.3, 0.25, 0.6}};
  const Mat out = blank(size, 3);
  launch(ExpandRows{put(tile), put(p), out}, 3);
  const HostMatrix expanded =
      tabulate(size, 3, [&](Index e, Index i) { return p(i, e / width) * tile(e % width, i); });
  GLMSWEEP_EXPECT_CLOSE(fetch(out), expanded, 0);

  const Mat hessian = put(expanded * expanded.transposed());
  launch(CoupleClasses{hessian, width}, size);
  const HostMatrix expected = tabulate(size, size, [&](Index e, Index f) {
    return sum_over(3, [&](Index i) {
      const double coupling =
          p(i, e / width) * ((e / width == f / width ? 1 : 0) - p(i, f / width));
      return coupling * tile(e % width, i) * tile(f % width, i);
    });
  });
  GLMSWEEP_EXPECT_CLOSE(fetch(hessian), expected);
}

}  // namespace
}  // namespace glmsweep::detail
