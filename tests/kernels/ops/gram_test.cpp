// The kernels of kernels/ops/gram against plain loops, ridge models that are solved by elimination,
// and exact integer arithmetic.
#include <algorithm>
#include <cmath>

#include "tests/kernels/ops/gaussian_test.hpp"

namespace glmsweep::detail {
namespace {

using RidgeKernels = GaussianKernelTest;
GLMSWEEP_TEST_ON_DEVICES(RidgeKernels);

GLMSWEEP_TEST_KERNELS(RidgeKernels, ScalingByTheRidgeMakesThePenaltyAMultipleOfTheIdentity,
                      BuildSpectral, RestoreScales) {
  const Weights weights = weights_near(1, 0);
  const GaussianBatch batch = put_batch(weights, some_coefficients());
  const Mats scaled = blanks(kSplits, kTerms, kTerms);
  launch(BuildSpectral{batch, scaled}, kSplits * kTerms);
  const std::vector<HostMatrix> vectors = several(kSplits, kTerms, 5);
  const Mats restored = put_all(vectors);
  launch(RestoreScales{batch.ridge, restored}, kSplits * 5);
  for (Index k = 0; k < kSplits; ++k) {
    const HostMatrix r = diagonal_matrix(kTerms, [&](Index j) {
      return weights.ridge(j, k) == kLeftOut ? 0 : std::pow(weights.ridge(j, k), -0.5);
    });
    HostMatrix expected = r * train[k].moments * r;
    if (k == kSplits - 1) {
      expected(kLeftOutTerm, kLeftOutTerm) =
          max_over(kTerms, [&](Index j) { return expected(j, j); });
    }
    GLMSWEEP_EXPECT_CLOSE(fetch(scaled[k]), expected) << k;
    GLMSWEEP_EXPECT_CLOSE(fetch(restored[k]), r * vectors[k]) << k;
  }
}

GLMSWEEP_TEST_KERNELS(RidgeKernels, TheFilterDropsEigenvaluesBelowItsFloor, FilterSpectrum) {
  const std::vector<HostMatrix> projections = several(kSplits, kLong, kTargets);
  // Each split's first two eigenvalues are negative, and its third is 0.
  const HostMatrix d = tabulate(
      kLong, kSplits, [](Index j, Index k) { return static_cast<double>((j - 2) * (k + 1)) / 16; });
  // A floor of 0.1 is 6.4 steps above 0. With no floor, only d + lambda must be positive.
  for (const double least : {0.1, -1.0}) {
    const Mats out = blanks(kSplits, kLong, kModelsOfSplit);
    launch(
        FilterSpectrum{put_all(projections), put_array(d.values), least, put_array(lambdas), out},
        kSplits * kModelsOfSplit);
    for (Index k = 0; k < kSplits; ++k) {
      const HostMatrix expected = tabulate(kLong, kModelsOfSplit, [&](Index j, Index m) {
        const double shifted = d(j, k) + lambdas[place_of(m).point];
        const bool is_kept = least > 0 ? j > 8 : shifted > 0;
        return is_kept ? projections[k](j, place_of(m).target) / shifted : 0;
      });
      GLMSWEEP_EXPECT_CLOSE(fetch(out[k]), expected) << k << " " << least;
    }
  }
}

GLMSWEEP_TEST_KERNELS(RidgeKernels, EquilibratedSystemsGiveTheRidgeModelsAndTheirConditions,
                      BuildSystems, ReadSystems) {
  // Systems 1 to 4 of the six are solved, and the one in slot 1 is said to have failed.
  const Index slots = 4;
  const Weights weights = weights_near(1, 0);
  std::vector expected(kSplits, filled(kTerms, kModelsOfSplit, NAN));
  const GaussianBatch batch = put_batch(weights, expected);
  const Mats systems = blanks(slots, kTerms, kTerms);
  const Mats sides = blanks(slots, kTerms, kSystemColumns + kTargets);
  launch(BuildSystems{batch, 1, systems, sides}, slots * kTerms);

  const HostMatrix probes = tabulate(kTerms, [](Index j) {
    return std::fmod((std::sqrt(5.0) - 1) / 2 * static_cast<double>((j + 1) * (j + 1)), 1) - 0.5;
  });
  std::vector<HostMatrix> factors;
  std::vector<HostMatrix> solutions;
  HostMatrix conditions = filled(kSplits * kPoints, 1, NAN);
  for (Index slot = 0; slot < slots; ++slot) {
    const Place at = place_of((1 + slot) * kTargets);
    HostMatrix a = train[at.split].moments +
                   diagonal_matrix(kTerms, [&](Index j) { return ridge_of(weights, at, j); });
    if (at.split == kSplits - 1) a(kLeftOutTerm, kLeftOutTerm) = 1;
    const HostMatrix& c = train[at.split].rhs;
    const HostMatrix system = tabulate(
        kTerms, kTerms, [&](Index i, Index j) { return a(i, j) / std::sqrt(a(i, i) * a(j, j)); });
    const HostMatrix side = tabulate(kTerms, kSystemColumns + kTargets, [&](Index j, Index k) {
      if (k == kSquaredNorms) return dot_product(column_of(system, j), column_of(system, j));
      return k == kProbe ? probes(j, 0) : c(j, k - kSystemColumns) / std::sqrt(a(j, j));
    });
    GLMSWEEP_EXPECT_CLOSE(fetch(systems[slot]), system) << slot;
    GLMSWEEP_EXPECT_CLOSE(fetch(sides[slot]), side) << slot;

    HostMatrix& solution = solutions.emplace_back(left_divide(system, side));
    set_column(solution, kSquaredNorms, column_of(side, kSquaredNorms));
    // Only the pivots of a factor are read. In the last slot, one of them outweighs the probe.
    HostMatrix& factor = factors.emplace_back(filled(kTerms, kTerms, NAN));
    for (Index j = 0; j < kTerms; ++j) factor(j, j) = slot == 3 && j == 20 ? 0.01 : 1;
    const HostMatrix probed = column_of(solution, kProbe);
    const double inverse_norm =
        slot == 3 ? 1e4 : dot_product(probed, probed) / dot_product(probed, probes);
    conditions(at.system(), 0) =
        slot == 1 ? kInfinity : std::sqrt(dot_product(system, system)) * inverse_norm;
    const HostMatrix betas = left_divide(a, c);
    for (Index t = 0; slot != 1 && t < kTargets; ++t) {
      set_column(expected[at.split], at.column() + t, column_of(betas, t));
    }
  }

  const Mat condition = blank(conditions.rows, 1);
  launch(ReadSystems{batch, 1, put_all(factors), put_all(solutions), put_array<int>({0, 9, 0, 0}),
                     condition.data},
         slots);
  GLMSWEEP_EXPECT_CLOSE(fetch(condition), conditions);
  for (Index k = 0; k < kSplits; ++k) {
    GLMSWEEP_EXPECT_CLOSE(fetch(batch.coefficients[k]), expected[k]) << k;
  }
}

GLMSWEEP_TEST_KERNELS(RidgeKernels, ThePenaltysRootsAreStackedBeforeTheFactor, StackPenalty) {
  const HostMatrix factor = random(kTerms + 2, kTerms + 2);
  const HostMatrix roots = positive(kTerms, 1);
  const Mat out = blank(kTerms + 2, 2 * kTerms);
  launch(StackPenalty{put(factor), put(roots).data, out}, kTerms);
  const HostMatrix expected = tabulate(out.rows, out.cols, [&](Index i, Index j) {
    return j >= kTerms ? factor(i, j - kTerms) : i == j ? roots(j, 0) : 0;
  });
  GLMSWEEP_EXPECT_CLOSE(fetch(out), expected, 0);
}

class SpectralKernels : public KernelTest {
 protected:
  static constexpr Index kTerms = 35;
  static constexpr Index kSplits = 3;

  /// [Far; Near] for a split, from the lower triangle of M.
  HostMatrix sorted_by_gaps(const HostMatrix& m, Index split) const {
    return tabulate(2 * kTerms, kTerms, [&](Index row, Index k) {
      const Index j = row % kTerms;
      const double entry = m(std::max(j, k), std::min(j, k));
      const bool is_near = j == k || std::max(j, k) < 3;
      if (row >= kTerms) return is_near ? entry : 0;
      return is_near ? 0 : entry / (values(k, split) - values(j, split));
    });
  }

  /// The first three eigenvalues of a split are equal or nearly so. The others are far apart.
  const HostMatrix values = tabulate(kTerms, kSplits, [](Index j, Index split) {
    const double step = 0.05 * static_cast<double>(split + 1);
    return j < 2 ? step : j == 2 ? step + 1e-9 : step * static_cast<double>(j);
  });
};
GLMSWEEP_TEST_ON_DEVICES(SpectralKernels);

GLMSWEEP_TEST_KERNELS(SpectralKernels, OnlyEntriesOfDistantEigenvaluesAreDividedByTheirGaps,
                      SortByGaps) {
  const std::vector<HostMatrix> moments = several(kSplits, kTerms, kTerms);
  const Mats out = blanks(kSplits, 2 * kTerms, kTerms);
  launch(SortByGaps{put_all(moments), put_array(values.values), 0.01, out}, kSplits * kTerms);
  for (Index k = 0; k < kSplits; ++k) {
    GLMSWEEP_EXPECT_CLOSE(fetch(out[k]), sorted_by_gaps(moments[k], k)) << k;
  }
}

GLMSWEEP_TEST_KERNELS(SpectralKernels, EachRowOfTheEigenproblemsResidualHasItsLength,
                      MeasureSpectra) {
  const std::vector<HostMatrix> products = several(kSplits, kTerms, kTerms);
  const std::vector<HostMatrix> vectors = several(kSplits, kTerms, kTerms);
  HostMatrix ridge = positive(kTerms, kSplits);
  ridge(4, 1) = kLeftOut;
  double* lengths = put_array(std::vector<double>(kTerms * kSplits));
  launch(MeasureSpectra{put_all(products), put_all(vectors), put_array(values.values), put(ridge),
                        lengths},
         kTerms * kSplits);
  ridge(4, 1) = 0;
  const HostMatrix expected = tabulate(kTerms, kSplits, [&](Index j, Index s) {
    return std::sqrt(sum_over(kTerms, [&](Index k) {
      return std::pow(products[s](k, j) - ridge(j, s) * vectors[s](j, k) * values(k, s), 2);
    }));
  });
  GLMSWEEP_EXPECT_CLOSE(fetch(Mat{lengths, kTerms, kSplits, kTerms}), expected);
}

GLMSWEEP_TEST_KERNELS(SpectralKernels, ScoresAreThoseOfTheModelsThatAreNeverFormed, ScoreSpectra) {
  const std::vector lambdas{2.0, 0.5, 0.1};
  const Index targets = 2;
  const Index models = kSplits * 3 * targets;
  const HostMatrix ridge = positive(kTerms, kSplits);
  const HostMatrix lengths = positive(kTerms, kSplits);
  const std::vector<HostMatrix> rhs = several(kSplits, kTerms, targets);
  std::vector<HostMatrix> projections;
  std::vector<HostMatrix> rebuilt;
  std::vector<HostMatrix> test_projections;
  std::vector<HostMatrix> coupled;
  std::vector<HostMatrix> couplings;
  std::vector<TargetScalars> scalars;
  std::vector<GaussianMeasure> expected;
  for (Index s = 0; s < kSplits; ++s) {
    // A is made from its eigenvectors V, which are those of a reflection.
    const auto ridge_to = [&](double power) {
      return diagonal_matrix(kTerms, [&](Index j) { return std::pow(ridge(j, s), power); });
    };
    const HostMatrix normal = random(kTerms, 1);
    const HostMatrix v =
        ridge_to(0) - 2 / dot_product(normal, normal) * normal * normal.transposed();
    const HostMatrix d = diagonal_matrix(kTerms, [&](Index j) { return values(j, s); });
    const HostMatrix half = ridge_to(0.5) * v;
    const HostMatrix a = half * d * half.transposed();
    const HostMatrix w = ridge_to(-0.5) * v;
    const HostMatrix test_x = 0.3 * random(9, kTerms);
    const HostMatrix test_y = random(9, targets);
    const HostMatrix rotated = (test_x * w).transposed();
    const HostMatrix m = rotated * rotated.transposed();

    const HostMatrix& z = projections.emplace_back(w.transposed() * rhs[s]);
    // W z misses c by 0.25 in one entry of each target.
    rebuilt.push_back(w * z);
    test_projections.push_back(rotated * test_y);
    couplings.push_back(sorted_by_gaps(m, s));
    coupled.push_back(couplings[s] * z);
    for (Index t = 0; t < targets; ++t) {
      rebuilt[s](t, t) += 0.25 / ridge(t, s);
      const HostMatrix y = column_of(test_y, t);
      scalars.push_back({1, 50 + static_cast<double>(s + t), dot_product(y, y)});
    }
    for (const double lambda : lambdas) {
      const HostMatrix betas = left_divide(a + lambda * ridge_to(1), rhs[s]);
      for (Index t = 0; t < targets; ++t) {
        const TargetScalars y = scalars[s * targets + t];
        const HostMatrix beta = column_of(betas, t);
        const HostMatrix errors = test_x * beta - column_of(test_y, t);
        const double squares = dot_product(beta, ridge_to(1) * beta);
        const auto cancelled = [&](const HostMatrix& matrix) {
          return squares * sum_over(kTerms, [&](Index j) { return matrix(j, j); }) / kTerms;
        };
        const double fractions = sum_over(kTerms, [&](Index j) {
          return 2 * std::abs(z(j, t) * coupled[s](j, t)) / (values(j, s) + lambdas.back());
        });
        expected.push_back(
            {max_over(kTerms, [&](Index j) { return lengths(j, s); }) * std::sqrt(squares) + 0.25,
             {dot_product(beta, a * beta - 2 * column_of(rhs[s], t)) + y.train_square,
              cancelled(d) + y.train_square},
             {dot_product(errors, errors), cancelled(m) + fractions + y.test_square}});
        // The last split holds no rows out.
        if (s == kSplits - 1) expected.back().test = {};
      }
    }
  }

  GaussianMeasure* out = put_array(std::vector<GaussianMeasure>(models));
  launch(ScoreSpectra{put_all(rhs), put_all(projections), put_all(rebuilt),
                      put_all(test_projections).slice(0, 2), put_all(coupled).slice(0, 2),
                      put_all(couplings).slice(0, 2), put(ridge), put_array(values.values),
                      put_array(lengths.values), put_array(lambdas), 3, put_array(scalars), out},
         kSplits * targets);
  const std::vector<GaussianMeasure> measures = fetch_array(out, models);
  for (Index m = 0; m < models; ++m) {
    SCOPED_TRACE(m);
    GLMSWEEP_EXPECT_CLOSE(measures[m].kkt, expected[m].kkt);
    GLMSWEEP_EXPECT_CLOSE(measures[m].train.value, expected[m].train.value);
    GLMSWEEP_EXPECT_CLOSE(measures[m].train.magnitude, expected[m].train.magnitude);
    GLMSWEEP_EXPECT_CLOSE(measures[m].test.value, expected[m].test.value);
    GLMSWEEP_EXPECT_CLOSE(measures[m].test.magnitude, expected[m].test.magnitude);
  }
}

/// The numbers are integers of 56 bits, so 128 bits hold their sums of products exactly. Such a sum
/// has about 115 bits. Plain doubles would get it wrong by about 2^60.
class CompensatedKernels : public KernelTest {
 protected:
  static constexpr Index kRows = kExactChunk + 45;
  static constexpr double kAllowedError = 0x1p20;

  static __int128 exact(DoubleDouble x) {
    return static_cast<__int128>(x.high) + static_cast<__int128>(x.low);
  }
  static double error_of(DoubleDouble x, __int128 expected) {
    return std::abs(static_cast<double>(exact(x) - expected));
  }

  HostMatrix integers(Index rows, Index cols, double largest) {
    HostMatrix out = largest * random(rows, cols);
    for (double& value : out.values) value = std::round(value);
    return out;
  }
  std::vector<DoubleDouble> long_integers(Index count) {
    std::vector<DoubleDouble> out;
    for (const double high : integers(count, 1, 0x1p56).values) {
      out.push_back({high, integers(1, 1, 4)(0, 0)});
    }
    return out;
  }
  __int128 entry(Index j, Index i) const { return exact({values(j, i), remainder(j, i)}); }

  const HostMatrix values = integers(7, kRows, 0x1p56);
  const HostMatrix remainder = integers(7, kRows, 4);
};
GLMSWEEP_TEST_ON_DEVICES(CompensatedKernels);

GLMSWEEP_TEST_KERNELS(CompensatedKernels, ResidualsKeepTwiceTheDigitsOfADouble, ExactResiduals) {
  const std::vector<DoubleDouble> beta = long_integers(7);
  const HostMatrix weight = filled(kRows, 1, 3) + integers(kRows, 1, 2);
  DoubleDouble* out = put_array(std::vector<DoubleDouble>(kRows));
  launch(ExactResiduals{{put(values), put(remainder)}, put(weight).data, put_array(beta), out}, 2);
  const std::vector<DoubleDouble> residuals = fetch_array(out, kRows);
  for (Index i = 0; i < kRows; ++i) {
    __int128 sum = 0;
    for (Index j = 0; j < 7; ++j) sum += exact(beta[j]) * entry(j, i);
    EXPECT_LT(error_of(residuals[i], sum * exact({weight(i, 0)})), kAllowedError) << i;
  }
}

GLMSWEEP_TEST_KERNELS(CompensatedKernels, GradientsKeepTwiceTheDigitsOfADouble, ExactGradient) {
  const std::vector<DoubleDouble> residuals = long_integers(kRows);
  const std::vector<DoubleDouble> before = long_integers(20);
  const Matrix<DoubleDouble> sums{put_array(before), 7, 2, 10};
  launch(ExactGradient{{put(values), put(remainder)}, put_array(residuals), sums}, 2);
  std::vector<__int128> expected;
  for (const DoubleDouble sum : before) expected.push_back(exact(sum));
  for (Index i = 0; i < kRows; ++i) {
    for (Index j = 0; j < 7; ++j) {
      expected[j + i / kExactChunk * sums.ld] += exact(residuals[i]) * entry(j, i);
    }
  }
  const std::vector<DoubleDouble> after = fetch_array(sums.data, 20);
  for (Index k = 0; k < 20; ++k) EXPECT_LT(error_of(after[k], expected[k]), kAllowedError) << k;
}

}  // namespace
}  // namespace glmsweep::detail
