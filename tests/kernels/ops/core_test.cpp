// The kernels of kernels/ops/core against plain loops, and the penalty against its definition.
#include <array>
#include <cmath>

#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {
namespace {

class CopyKernels : public KernelTest {
 protected:
  enum class Reading { by_rows, in_patches, with_remainders };

  /// Either the first rows of a row-major x, or every other row of an order from a column-major x.
  template <class T, class Real>
  void expect_gathered_rows(Reading reading) {
    const bool is_ordered = reading != Reading::by_rows;
    const Index rows = reading == Reading::in_patches ? GatherRows<T, Real>::kPatchRows + 3 : 5;
    const std::vector<std::array<Index, 3>> products{
        {0, 1, -1}, {2, 2, 5}, {-1, 3, 3}, {66, -1, 4}};
    const Index terms = kLong + std::ssize(products);
    std::vector<Index> factors(4 * kLong, -1);
    for (const auto& [a, b, c] : products) factors.insert(factors.end(), {a, b, c, 7});
    std::vector<Index> order;
    for (Index i = 0; i < 2 * rows; ++i) order.push_back(i * 7 % 11);
    const Index step = is_ordered ? 2 : 1;
    HostMatrix x = (std::is_integral_v<T> ? 100 : 1) * random(11, kLong);
    for (double& value : x.values)
      value = static_cast<T>(std::is_signed_v<T> ? value : value + 128);
    const HostMatrix y = random(2 * rows, 1);
    const HostMatrix centre = random(terms + 2, 1);
    const HostMatrix scale = positive(terms + 2, 1);

    const HostMatrix stored = is_ordered ? x : x.transposed();
    const Matrix<Real> tile = blank<Real>(terms + 2, rows);
    const Mat remainder = reading == Reading::with_remainders ? blank(terms + 2, rows) : Mat{};
    const GatherRows<T, Real> kernel{
        put_array(std::vector<T>(stored.values.begin(), stored.values.end())),
        is_ordered ? 1 : stored.rows,
        is_ordered ? stored.rows : 1,
        kLong,
        {put_array(factors), 3, terms, 4},
        is_ordered ? put_array(order) : nullptr,
        put(y).data,
        step,
        put(centre).data,
        put(scale).data,
        tile,
        remainder};
    EXPECT_EQ(kernel.has_patches(), reading == Reading::in_patches);
    launch(kernel, kernel.items());

    const auto entry = [&]<class Number>(Number one, Index j, Index i) {
      const auto feature = [&](Index k) { return one * x(is_ordered ? order[i * step] : i, k); };
      if (j < kLong) return feature(j);
      return std::array<Number, 6>{
          feature(0) * feature(1), feature(2) * feature(2) * feature(5), 0, feature(66), 1,
          y(i * step, 0)}[j - kLong];
    };
    const HostMatrix expected = tabulate(tile.rows, tile.cols, [&](Index j, Index i) {
      return (entry(1.0, j, i) - centre(j, 0)) * scale(j, 0);
    });
    GLMSWEEP_EXPECT_CLOSE(fetch(tile), expected, kRoundedOnce<Real>);
    if (reading != Reading::with_remainders) return;
    // A float32 tile has no use for remainders.
    const HostMatrix lost = tabulate(tile.rows, tile.cols, [&](Index j, Index i) {
      return std::is_same_v<Real, float>
                 ? NAN
                 : static_cast<double>(entry(1.0L, j, i) - entry(1.0, j, i));
    });
    GLMSWEEP_EXPECT_CLOSE(fetch(remainder), lost, 1e-19);
  }

  template <class Real>
  void expect_weighed_rows() {
    const HostMatrix tile = random(kLong, 5);
    const HostMatrix weight = positive(5, 1);
    const Matrix<Real> out = blank<Real>(kLong, 5);
    launch(WeighRows<Real>{put(tile), put(weight).data, out}, 5);
    const HostMatrix roots = diagonal_matrix(5, [&](Index i) { return std::sqrt(weight(i, 0)); });
    GLMSWEEP_EXPECT_CLOSE(fetch(out), tile * roots, kRoundedOnce<Real>);
    launch(WeighRows<Real>{put(tile), nullptr, out}, 5);
    GLMSWEEP_EXPECT_CLOSE(fetch(out), tile, kRoundedOnce<Real>);
  }

  template <class Real>
  void expect_picked_columns() {
    const HostMatrix in = random(3 * kLong, 5);
    const Matrix<Real> out = blank<Real>(kLong, 6);
    launch(PickColumns<Real>{put(in), put_array<Index>({4, 1}), out}, 6);
    HostMatrix expected{kLong, 6, column_of(in, 4).values};
    for (const double value : column_of(in, 1).values) expected.values.push_back(value);
    GLMSWEEP_EXPECT_CLOSE(fetch(out), expected, kRoundedOnce<Real>);
  }
};
GLMSWEEP_TEST_ON_DEVICES(CopyKernels);

GLMSWEEP_TEST_KERNELS(CopyKernels, ATileHoldsCentredAndScaledTermsThenOneAndTheTarget,
                      GatherRows<double, double>, GatherRows<float, double>,
                      GatherRows<double, float>, GatherRows<float, float>,
                      GatherRows<std::int8_t, double>, GatherRows<std::int8_t, float>,
                      GatherRows<std::uint8_t, double>, GatherRows<std::uint8_t, float>) {
  for (const Reading reading : {Reading::by_rows, Reading::in_patches, Reading::with_remainders}) {
    SCOPED_TRACE(static_cast<int>(reading));
    const auto expect_both = [&]<class T>(T /*kind*/) {
      expect_gathered_rows<T, double>(reading);
      expect_gathered_rows<T, float>(reading);
    };
    expect_both(0.0);
    expect_both(0.0F);
    expect_both(std::int8_t{});
    expect_both(std::uint8_t{});
  }
}

GLMSWEEP_TEST_KERNELS(CopyKernels, RowsAreMultipliedByTheRootsOfTheirWeights, WeighRows<double>,
                      WeighRows<float>) {
  expect_weighed_rows<double>();
  expect_weighed_rows<float>();
}

GLMSWEEP_TEST_KERNELS(CopyKernels, PickedColumnsAreCutIntoGroups, PickColumns<double>,
                      PickColumns<float>) {
  expect_picked_columns<double>();
  expect_picked_columns<float>();
}

GLMSWEEP_TEST_KERNELS(CopyKernels, RowsArePickedInAnyOrderAndMayRepeatOrBeZero, PickRows) {
  const HostMatrix in = random(41, 3);
  std::vector<Index> picks;
  for (Index i = 0; i < kLong; ++i) picks.push_back(i * 7 % 42 - 1);
  const Mat out = blank(kLong, 3);
  launch(PickRows{put(in), put_array(picks), out}, 3);
  GLMSWEEP_EXPECT_CLOSE(
      fetch(out),
      tabulate(kLong, 3, [&](Index i, Index j) { return picks[i] < 0 ? 0 : in(picks[i], j); }), 0);
}

GLMSWEEP_TEST_KERNELS(CopyKernels, ATransposeMayTakeTheUpperTriangleOfAShortMatrix, Transpose) {
  const HostMatrix in = random(5, kLong);
  const Mat whole = blank(kLong, 5);
  launch(Transpose{put(in), whole}, 5);
  GLMSWEEP_EXPECT_CLOSE(fetch(whole), in.transposed(), 0);

  const Mat triangle = blank(kLong, 9);
  launch(Transpose{put(in), triangle, true}, 9);
  HostMatrix expected{kLong, 9, in.transposed().lower().values};
  expected.values.resize(kLong * 9);
  GLMSWEEP_EXPECT_CLOSE(fetch(triangle), expected, 0);
}

GLMSWEEP_TEST_KERNELS(CopyKernels, AShiftIsAddedToTheDiagonalOfAMatrixOrOfNothing, ShiftDiagonal) {
  const HostMatrix in = random(kLong, kLong);
  const HostMatrix shift = diagonal_matrix(kLong, [](Index) { return 0.3; });
  const Mat out = blank(kLong, kLong);
  launch(ShiftDiagonal{put(in), 0.3, out}, kLong);
  GLMSWEEP_EXPECT_CLOSE(fetch(out), in + shift, 0);
  launch(ShiftDiagonal{{}, 0.3, out}, kLong);
  GLMSWEEP_EXPECT_CLOSE(fetch(out), shift, 0);
}

class PartialSums : public KernelTest {
 protected:
  struct Case {
    Index parts;
    double keep;
    bool is_symmetric = false;
    /// Whether the first part is also the output.
    bool is_in_place = false;
  };

  /// Sums in float64 are rounded once, so they can be compared bit for bit.
  template <class Real, class Total>
  void expect_sum(Index rows, Index cols, Case given) {
    SCOPED_TRACE(::testing::Message() << rows << " rows, " << given.parts << " parts, keep "
                                      << given.keep << ", in place " << given.is_in_place);
    // One more than is summed, which must not be read.
    const std::vector<HostMatrix> parts = several(given.parts + 1, rows, cols);
    const HostMatrix before = given.keep == 0 ? filled(rows, cols, NAN) : parts.back();
    const Batch<Real> placed = put_all<Real>(parts).slice(0, given.parts);
    SumParts<Real, Total> kernel{placed, given.keep, put<Total>(before), given.is_symmetric};
    if constexpr (std::is_same_v<Real, Total>) {
      if (given.is_in_place) kernel.out = placed.first;
    }
    launch(kernel, kernel.items());

    HostMatrix expected{rows, cols};
    for (Index j = 0; j < cols; ++j) {
      for (Index i = given.is_symmetric ? j : 0; i < rows; ++i) {
        double sum = given.keep == 0 ? 0 : static_cast<Total>(before(i, j));
        for (Index k = 0; k < given.parts; ++k) sum += static_cast<Real>(parts[k](i, j));
        expected(i, j) = static_cast<Total>(sum);
        if (given.is_symmetric) expected(j, i) = expected(i, j);
      }
    }
    GLMSWEEP_EXPECT_CLOSE(fetch(kernel.out), expected, 0);
  }
};
GLMSWEEP_TEST_ON_DEVICES(PartialSums);

GLMSWEEP_TEST_KERNELS(PartialSums, AnyNumberOfPartsIsAddedInOrderAndInFloat64, SumParts<double>,
                      SumParts<float>, SumParts<float, float>) {
  for (const Case given : {Case{0, 0}, Case{0, 1}, Case{1, 0}, Case{1, 1}, Case{5, 0}, Case{5, 1},
                           Case{5, 0, false, true}, Case{3, 1, true}}) {
    // A column of 517 rows has three pieces.
    const Index rows = given.is_symmetric ? 13 : 517;
    const Index cols = given.is_symmetric ? 13 : 3;
    expect_sum<double, double>(rows, cols, given);
    expect_sum<float, double>(rows, cols, given);
    expect_sum<float, float>(rows, cols, given);
  }
}

GLMSWEEP_TEST_KERNELS(PartialSums, ASymmetricSumMirrorsTheLowerTriangleAcrossPieces,
                      SumParts<double>) {
  for (const Case given : {Case{0, 1, true}, Case{1, 0, true, true}, Case{3, 0, true}}) {
    expect_sum<double, double>(259, 259, given);
  }
}

class MomentKernels : public KernelTest {
 protected:
  static constexpr Index kSegments = 4;
  static constexpr Index kSegmentRows = 5;
  static constexpr Index kRows = kSegments * kSegmentRows;

  /// A tile before centring, and its coordinates in each segment and in each of four splits.
  struct Coordinates {
    HostMatrix tile, scale, pivot, base, offset, stretch;

    double in_segment(Index j, Index i) const {
      return (tile(j, i) - pivot(j, i / kSegmentRows)) * scale(j, 0);
    }
    double in_split(Index j, Index i, Index k) const {
      return (tile(j, i) - base(j, k) - offset(j, k)) * scale(j, 0) * stretch(j, k);
    }
  };

  Coordinates draw_coordinates(Index height) {
    Coordinates out{random(height, kRows), positive(height, 1), random(height, kSegments),
                    random(height, 4),     random(height, 4),   positive(height, 4)};
    // The constant is 1 in all coordinates.
    const auto set_constant = [&](HostMatrix& matrix, double value) {
      for (Index k = 0; k < matrix.cols; ++k) matrix(height - 2, k) = value;
    };
    for (HostMatrix* matrix : {&out.tile, &out.scale, &out.stretch}) set_constant(*matrix, 1);
    for (HostMatrix* matrix : {&out.pivot, &out.base, &out.offset}) set_constant(*matrix, 0);
    return out;
  }

  Rescaling put_rescaling(const Coordinates& of) {
    return {put(of.scale).data, put(of.pivot), put(of.base), put(of.offset), put(of.stretch)};
  }
};
GLMSWEEP_TEST_ON_DEVICES(MomentKernels);

GLMSWEEP_TEST_KERNELS(MomentKernels, EachChunkAddsItsRowsToItsOwnSummary, SummariseRows) {
  const Index rows = kSummaryRows + 11;
  const Index entries = SummariseRows::kPiece + kLong;
  const HostMatrix tile = random(entries, rows);
  const HostMatrix weight = positive(rows, 1);
  std::vector<HostMatrix> expected = several(2, entries, kSummaryColumns);
  const Mats summaries = put_all(expected);
  launch(SummariseRows{put(tile), put(weight).data, summaries}, 4);
  for (Index i = 0; i < rows; ++i) {
    HostMatrix& summary = expected[i / kSummaryRows];
    for (Index j = 0; j < entries; ++j) {
      summary(j, kSum) += weight(i, 0) * tile(j, i);
      summary(j, kSumOfSquares) += weight(i, 0) * tile(j, i) * tile(j, i);
      summary(j, kLowest) = std::min(summary(j, kLowest), tile(j, i));
      summary(j, kHighest) = std::max(summary(j, kHighest), tile(j, i));
    }
  }
  for (Index k = 0; k < 2; ++k) GLMSWEEP_EXPECT_CLOSE(fetch(summaries[k]), expected[k]) << k;
}

GLMSWEEP_TEST_KERNELS(MomentKernels, SummariesMergeIntoSumsAndExtremes, CollectSummaries) {
  const std::vector<HostMatrix> parts = several(kLong, 5, kSummaryColumns);
  const Mat out = blank(5, kSummaryColumns);
  launch(CollectSummaries{put_all(parts), out}, 5);
  const HostMatrix expected = tabulate(5, kSummaryColumns, [&](Index j, Index c) {
    if (c == kLowest) return -max_over(kLong, [&](Index k) { return -parts[k](j, c); });
    return (c == kHighest ? max_over : sum_over)(kLong, [&](Index k) { return parts[k](j, c); });
  });
  GLMSWEEP_EXPECT_CLOSE(fetch(out), expected);
}

GLMSWEEP_TEST_KERNELS(MomentKernels, SegmentsMergeIntoTheMomentsOfASplitsRows, MergeMoments) {
  const Coordinates a = draw_coordinates(kLong);
  const Coordinates b = draw_coordinates(5);
  const HostMatrix weight = positive(kRows, 1);
  std::vector<HostMatrix> grams(kSegments, HostMatrix{kLong, 5});
  for (Index i = 0; i < kRows; ++i) {
    HostMatrix& gram = grams[i / kSegmentRows];
    gram = gram + tabulate(kLong, 5, [&](Index r, Index c) {
             return weight(i, 0) * a.in_segment(r, i) * b.in_segment(c, i);
           });
  }
  // The launch starts at split 1. The last split holds nothing out, so that mean is 0.
  const std::vector<Split> splits{{0, 1, 4}, {1, 3, 4}, {2, 3, 3}, {0, 0, 4}};
  const std::vector<std::string> roles{"hTTT", "ThhT", "TTh-", "TTTT"};
  for (const bool held_out : {false, true}) {
    const Mats out = blanks(3, kLong, 5);
    launch(MergeMoments{put_all(grams),
                        {},
                        SegmentRuns::of(kSegments),
                        put_rescaling(a),
                        put_rescaling(b),
                        put_array(splits),
                        1,
                        held_out,
                        false,
                        out},
           out.count * 5);
    for (Index k = 1; k < 4; ++k) {
      const HostMatrix w = tabulate(kRows, [&](Index i) {
        return roles[k][i / kSegmentRows] == (held_out ? 'h' : 'T') ? weight(i, 0) : 0;
      });
      const double total = sum_over(kRows, [&](Index i) { return w(i, 0); });
      const HostMatrix sums =
          tabulate(kLong, kRows, [&](Index j, Index i) { return w(i, 0) * a.in_split(j, i, k); }) *
          tabulate(kRows, 5, [&](Index i, Index j) { return b.in_split(j, i, k); });
      GLMSWEEP_EXPECT_CLOSE(fetch(out[k - 1]), (total > 0 ? 1 / total : 0) * sums) << k;
    }
  }
}

TEST(RunsOfSegments, CoverEachSplitOnceInFewParts) {
  for (const Index segments : {3, 16, 47, 1000}) {
    const SegmentRuns parts = SegmentRuns::of(segments);
    for (const Split split :
         {Split{0, 0, segments}, {1, 2, segments}, {segments / 2, segments - 1, segments - 1}}) {
      for (const bool held_out : {false, true}) {
        std::vector<int> visits(segments);
        Index count = 0;
        parts.for_each_part(split, held_out, [&](Index part) {
          const bool is_run = part >= segments;
          const Index first = is_run ? (part - segments) * parts.length : part;
          for (Index s = first; s < first + (is_run ? parts.length : 1); ++s) ++visits.at(s);
          ++count;
        });
        for (Index s = 0; s < segments; ++s)
          EXPECT_EQ(visits[s], held_out ? split.tests(s) : split.trains(s));
        EXPECT_LT(count, 100);
      }
    }
  }
}

GLMSWEEP_TEST_KERNELS(MomentKernels, WeightedRowsMoveFromASegmentsCoordinatesToASplits, ShiftRows) {
  const Coordinates of = draw_coordinates(kLong);
  const HostMatrix root = positive(kSegmentRows, 1);
  const Index first = 2 * kSegmentRows;
  const HostMatrix rows = tabulate(kLong, kSegmentRows, [&](Index j, Index i) {
    return root(i, 0) * of.in_segment(j, first + i);
  });
  const Mat out = blank(kLong, kSegmentRows);
  launch(ShiftRows{put(rows), put_rescaling(of), 2, 3, 0.7, out}, kSegmentRows);
  const HostMatrix expected = tabulate(kLong, kSegmentRows, [&](Index j, Index i) {
    return 0.7 * root(i, 0) * of.in_split(j, first + i, 3);
  });
  GLMSWEEP_EXPECT_CLOSE(fetch(out), expected);
}

/// Calls check(penalty, b, g) for penalties with either, both or no part, and a grid of numbers.
void for_each_penalty(const std::function<void(TermPenalty, double, double)>& check) {
  for (const TermPenalty penalty : {TermPenalty{0, 0}, {0.7, 0}, {0, 0.5}, {0.7, 0.5}}) {
    for (const double b : {-2.3, -0.5, -0.1, 0.0, 0.2, 0.5, 1.9}) {
      for (const double g : {-1.7, -0.5, -0.3, 0.0, 0.4, 0.5, 2.1}) {
        SCOPED_TRACE(::testing::Message() << "ridge " << penalty.ridge << ", lasso "
                                          << penalty.lasso << ", b " << b << ", g " << g);
        check(penalty, b, g);
      }
    }
  }
}

TEST(PenaltyOfATerm, HasTheValueAndTheSlopeOfTheElasticNet) {
  const TermPenalty penalty{0.5, 3};
  EXPECT_EQ(penalty.value(-2), 7);
  EXPECT_EQ(penalty.nonsmooth_change(-2, 0.5), -4.5);
  EXPECT_EQ(penalty.curvature_at(2) * 2, 0.5 * 2 + 3);
  EXPECT_FALSE(penalty.is_smooth());
  EXPECT_TRUE((TermPenalty{0.5, 0}.is_smooth()));
}

TEST(PenaltyOfATerm, KeepsItsValueWhenTheTermAndTheTargetAreStandardised) {
  for_each_penalty([](TermPenalty penalty, double b, double) {
    EXPECT_NEAR(penalty.standardised(1.0 / 3, 1.0 / 7).value(b * 3 / 7), penalty.value(b) / 49,
                1e-15);
  });
}

// A convex function is least where 0 is a subgradient. At the kink, that needs an exact 0.
TEST(PenaltyOfATerm, ProxMinimisesThePenaltyPlusTheSquaredDistance) {
  for_each_penalty([](TermPenalty penalty, double v, double g) {
    const double rho = std::exp(g);
    const double b = penalty.prox(v, rho);
    EXPECT_NEAR(least_subgradient(b, penalty.ridge * b + rho * (b - v), penalty.lasso), 0, 1e-14);
  });
}

TEST(PenaltyOfATerm, AProximalStepMinimisesTheLinearisedObjectiveNearItsStart) {
  for_each_penalty([](TermPenalty penalty, double b, double g) {
    const double landing = b - penalty.proximal_step(b, g, 0.8);
    EXPECT_NEAR(least_subgradient(landing, g + (landing - b) / 0.8, penalty.lasso), 0, 1e-14);
  });
}

TEST(PenaltyOfATerm, TheViolationIsTheSubgradientOfLeastSize) {
  for_each_penalty([](TermPenalty penalty, double b, double g) {
    EXPECT_EQ(penalty.violation(b, g), least_subgradient(b, g, penalty.lasso));
  });
  EXPECT_TRUE(std::isnan(TermPenalty{0, 1}.violation(0, NAN)));
}

TEST(PenaltyOfATerm, TheKktRatioIsTheLeastLambdaThatKeepsATermOut) {
  EXPECT_EQ((TermPenalty{0.7, 0.5}.kkt_ratio(-2)), 4);
  EXPECT_EQ((TermPenalty{0.7, 0}.kkt_ratio(-2)), 0);
}

TEST(PenaltyOfATerm, OnlyAnL1PenaltyStopsACoefficientAtZero) {
  for_each_penalty([](TermPenalty penalty, double b, double near) {
    EXPECT_EQ(penalty.stop_at_kink(near, b), penalty.lasso == 0 || near * b > 0 ? b : 0);
  });
}

TEST(PenaltyOfATerm, StaysFiniteForAnyLambdaAndWeight) {
  EXPECT_EQ(penalty_at(0.5, 3), 1.5);
  EXPECT_EQ(penalty_at(1e300, 1e300), 1e300);
  EXPECT_EQ(penalty_at(0, kInfinity), 0);
}

}  // namespace
}  // namespace glmsweep::detail
