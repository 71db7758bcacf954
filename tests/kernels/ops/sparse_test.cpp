// The kernels of a sparse matrix against the dense matrix that it stands for.
#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {
namespace {

class SparseKernels : public KernelTest {
 protected:
  static constexpr Index kRows = 300;
  static constexpr Index kTerms = 9;

  /// The rows of `lines` as lines, each cut into `parts` pieces.
  template <class Real = double>
  CompressedLines<Real> compress(const HostMatrix& lines, Index parts = 1) {
    std::vector<Index> starts = {0};
    std::vector<std::int32_t> indices;
    std::vector<Real> values;
    for (Index piece = 0; piece < lines.rows * parts; ++piece) {
      const Index part = piece % parts;
      for (Index j = lines.cols * part / parts; j < lines.cols * (part + 1) / parts; ++j) {
        if (lines(piece / parts, j) == 0) continue;
        indices.push_back(static_cast<std::int32_t>(j));
        values.push_back(static_cast<Real>(lines(piece / parts, j)));
      }
      starts.push_back(std::ssize(values));
    }
    return {put_array(starts), put_array(indices), put_array(values)};
  }

  /// The last stored column is empty, and stands for the constant.
  void draw() {
    stored = sparse(kRows, kTerms + 1);
    factors = positive(kTerms + 1, 1);
    shifts = random(kTerms + 1, 1);
    set_column(stored, kTerms, filled(kRows, 1, 0));
    shifts(kTerms, 0) = -1;
    const HostMatrix y = random(kRows, 1);
    scaling = {put(factors).data, put(shifts).data};
    target = {put(y).data, 0.25, 2};
    dense = tabulate(kRows, kTerms + 2, [&](Index i, Index j) {
      return j > kTerms ? (y(i, 0) - 0.25) * 2 : stored(i, j) * factors(j, 0) - shifts(j, 0);
    });
  }

  /// Z = X W, with each row in this many pieces.
  template <class Real>
  void expect_product(Index models, Index parts) {
    const HostMatrix w = random(kTerms + 1, models);
    const Index lanes = std::min(kMaxLanes<Real>, kLanes<Real> * ceil_div(models, kLanes<Real>));
    const Index count = ceil_div(models, lanes);
    const Batch<Real> panels = put_all<Real>(std::vector(count, filled(lanes, kTerms + 1, NAN)));
    const Mats totals = blanks(1, models, 1);
    launch(Interleave<Real>{put<Real>(w), scaling, nullptr, panels, totals}, count);

    std::vector<std::int32_t> destinations(kRows * parts);
    for (int k = 0; k < kRows * parts; ++k) destinations[k] = parts == 1 ? k : -1 - k;
    const HostMatrix before = random(kRows, models);
    const LineSums<Real> sums{put<Real>(before), 0, true, {}, totals.first.data};
    const Matrix<Real> partial = blank<Real>(kRows * parts, models);
    launch(SumLines<Real>{compress<Real>(stored, parts),
                          put_array(destinations),
                          put_array(std::vector<Index>{0, 7, kRows * parts}),
                          2,
                          {0, kRows * parts},
                          {0, kTerms + 1},
                          parts > 1,
                          panels,
                          sums,
                          partial},
           2 * count);
    if (parts > 1) {
      std::vector<Index> rows = sequence(kRows + 1);
      for (Index& row : rows) row *= parts;
      launch(AddPieces<Real>{put_array(sequence(kRows)), put_array(rows), partial, sums}, kRows);
    }
    const auto leading = [&](Index i, Index j) { return dense(i, j); };
    GLMSWEEP_EXPECT_CLOSE(fetch(sums.out), before + tabulate(kRows, kTerms + 1, leading) * w,
                          100 * kRoundedOnce<Real>);
  }

  HostMatrix stored;
  HostMatrix factors;
  HostMatrix shifts;
  /// [rows, terms + 2], scaled.
  HostMatrix dense;
  LineScaling scaling;
  ScaledTarget target{};
};
GLMSWEEP_TEST_ON_DEVICES(SparseKernels);

GLMSWEEP_TEST_KERNELS(SparseKernels, AProductIsThatOfTheCentredMatrix, Interleave<double>,
                      Interleave<float>, SumLines<double>, SumLines<float>, AddPieces<double>,
                      AddPieces<float>) {
  draw();
  for (const auto& [models, parts] : {std::pair(1, 1), {11, 2}, {19, 1}, {35, 1}}) {
    expect_product<double>(models, parts);
    expect_product<float>(models, parts);
  }
}

GLMSWEEP_TEST_KERNELS(SparseKernels, ValuesAreNarrowedOrSquared, NarrowValues) {
  const HostMatrix values = random(NarrowValues::kChunk + 3, 1);
  for (const bool squares : {false, true}) {
    const Mat32 out = blank<float>(values.rows, 1);
    launch(NarrowValues{put(values).data, values.rows, squares, out.data}, 2);
    const auto expected = [&](Index i) { return std::pow(values(i, 0), squares ? 2 : 1); };
    GLMSWEEP_EXPECT_CLOSE(fetch(out), tabulate(values.rows, expected), kRoundedOnce<float>);
  }
}

GLMSWEEP_TEST_KERNELS(SparseKernels, RowsAreWrittenOut, ScatterRows<double>, ScatterRows<float>) {
  draw();
  const Mat wide = blank(kTerms + 2, 5);
  const Mat32 narrow = blank<float>(kTerms + 2, 5);
  launch(ScatterRows<double>{compress(stored), scaling, target, 4, 3, wide}, 5);
  launch(ScatterRows<float>{compress(stored), scaling, target, 4, 3, narrow}, 5);
  const HostMatrix rows =
      tabulate(kTerms + 2, 5, [&](Index j, Index i) { return dense(4 + 3 * i, j); });
  GLMSWEEP_EXPECT_CLOSE(fetch(wide), rows);
  GLMSWEEP_EXPECT_CLOSE(fetch(narrow), rows, kRoundedOnce<float>);
}

GLMSWEEP_TEST_KERNELS(SparseKernels, MomentsOfSomeRowsCountTheirZeros, SummariseColumns,
                      WeighTarget, AddSparseGram) {
  constexpr Index kFirst = 20;
  constexpr Index kSize = kTerms + 2;
  draw();
  const HostMatrix weights = positive(kLong, 1);
  const double total = sum_over(kLong, [&](Index i) { return weights(i, 0); });
  const HostMatrix x =
      tabulate(kLong, kSize, [&](Index i, Index j) { return dense(kFirst + i, j); });
  const HostMatrix gram =
      x.transposed() * diagonal_matrix(kLong, [&](Index i) { return weights(i, 0); }) * x;
  const IndexRange rows{kFirst, kFirst + kLong};
  const CompressedLines<double> columns = compress(stored.transposed());

  const Mat summary = put(filled(kSize, kSummaryColumns, 0));
  launch(SummariseColumns{columns, scaling, target, rows, put(weights).data, total, summary},
         kSize);
  GLMSWEEP_EXPECT_CLOSE(
      fetch(summary), tabulate(kSize, kSummaryColumns, [&](Index j, Index part) {
        if (part == kSum) return gram(j, kTerms);
        if (part == kSumOfSquares) return gram(j, j);
        const double sign = part == kLowest ? -1 : 1;
        return sign * std::max(0.0, max_over(kLong, [&](Index i) { return sign * x(i, j); }));
      }));

  const Mat weighed = blank(kLong, 3);
  launch(WeighTarget{target, kFirst, put(weights).data, weighed}, 1);
  GLMSWEEP_EXPECT_CLOSE(column_of(fetch(weighed), 2), column_of(x, kSize - 1));
  const Mat sums = put(x.transposed() * fetch(weighed));
  const Mat out = put(filled(kSize, kSize, 0));
  launch(AddSparseGram{columns, compress(stored), scaling, rows, put(weights).data, sums.data,
                       put_array(std::vector{total}), out, sums.column(1)},
         kSize);
  GLMSWEEP_EXPECT_CLOSE(fetch(out), tabulate(kSize, kSize, [&](Index i, Index j) {
                          return i >= j ? gram(i, j) : 0;
                        }));
}

}  // namespace
}  // namespace glmsweep::detail
