// The kernels of kernels/ops/select and Backend::sort against the definitions of the scores.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {
namespace {

class ScoreKernels : public KernelTest {
 protected:
  /// Two whole chunks and a short one.
  static constexpr Index kRows = 2 * kLong + 17;

  HostMatrix labels(Index rows, Index cols, Index classes) {
    HostMatrix out = positive(rows, cols);
    for (double& y : out.values) y = std::floor((y - 0.5) * static_cast<double>(classes));
    return out;
  }

  /// Multiples of 1 / 8 between -1 and 1, so that many are tied.
  HostMatrix coarse(Index rows, Index cols) {
    HostMatrix out = random(rows, cols);
    for (double& key : out.values) key = std::round(8 * key) / 8;
    return out;
  }

  /// Each column's rows by ascending key, with ties in their own order.
  static std::vector<RankedRow> ranked(const HostMatrix& keys) {
    std::vector<RankedRow> out;
    for (Index j = 0; j < keys.cols; ++j) {
      std::set<std::pair<double, Index>> column;
      for (Index i = 0; i < keys.rows; ++i) column.emplace(keys(i, j), i);
      for (const auto& [key, i] : column) out.push_back({key, (j << RankedRow::kRowBits) + i});
    }
    return out;
  }
};
GLMSWEEP_TEST_ON_DEVICES(ScoreKernels);

GLMSWEEP_TEST_KERNELS(ScoreKernels, SeenClassesShareTheProbabilityThatUnseenOnesLeave,
                      LogProbabilities) {
  // Model 1 has not seen its class 0. The exponentials of model 2 would overflow.
  HostMatrix z = 4 * random(kRows, 9);
  for (Index i = 0; i < kRows; ++i) {
    z(i, 3) = kUnseenMark;
    for (Index c = 6; c < 9; ++c) z(i, c) = 1000 + 10 * z(i, c);
  }
  const ScoredRows all{put(z), 3, kLong};
  launch(LogProbabilities{all, {blank(kRows, 3 * kSoftmaxColumns), kSoftmaxColumns, kLong}}, 9);
  // A nearly certain class has a tiny logarithm, so the comparison is relative.
  const HostMatrix logs = fetch(all.z);
  const HostMatrix ratios = tabulate(kRows, 9, [&](Index i, Index c) {
    if (c == 3) return logs(i, c) / std::log(1e-7);
    const double rivals = sum_over(
        3, [&](Index k) { return k == c % 3 ? 0 : std::exp(z(i, c / 3 * 3 + k) - z(i, c)); });
    return logs(i, c) / (std::log1p(c / 3 == 1 ? -1e-7 : 0) - std::log1p(rivals));
  });
  GLMSWEEP_EXPECT_CLOSE(ratios, filled(kRows, 9, 1));
}

GLMSWEEP_TEST_KERNELS(ScoreKernels, EachChunkHasTheWeightedMeanAndSpreadOfItsLosses,
                      AverageLosses) {
  struct Case {
    Family family;
    Metric metric;
    bool has_target;
    double (*loss)(const double* z, double y);
  };
  using Z = const double*;
  const std::vector<Case> cases{
      {Family::gaussian, Metric::mse, false, [](Z z, double) { return *z * *z; }},
      {Family::gaussian, Metric::mae, false, [](Z z, double) { return std::abs(*z); }},
      {Family::gaussian, Metric::mse, true, [](Z z, double y) { return std::pow(*z - y, 2); }},
      {Family::gaussian, Metric::mae, true, [](Z z, double y) { return std::abs(*z - y); }},
      {Family::binomial, Metric::logloss, true,
       [](Z z, double y) { return std::log(1 + std::exp(*z)) - y * *z; }},
      {Family::binomial, Metric::error, true, [](Z z, double y) { return *z > 0 ? 1 - y : y; }},
      {Family::multinomial, Metric::logloss, true,
       [](Z z, double y) { return -z[std::lround(y)]; }},
      {Family::multinomial, Metric::error, true,
       [](Z z, double y) { return std::max_element(z, z + 3) - z == std::lround(y) ? 0.0 : 1.0; }}};
  const HostMatrix weight = positive(kRows, 1);
  for (const Case& given : cases) {
    SCOPED_TRACE(&given - cases.data());
    const Index outputs = given.family == Family::multinomial ? 3 : 1;
    const HostMatrix by_row = 3 * coarse(3 * outputs, kRows);
    const HostMatrix y = given.family == Family::gaussian
                             ? random(kRows, 3)
                             : labels(kRows, 3, std::max<Index>(outputs, 2));
    // These are models 3 to 5 of paths with two points, so their targets are 1, 2 and 2.
    const Mat targets = put(y);
    const Truth truth{{given.family},
                      given.has_target ? targets.data : nullptr,
                      put(weight).data,
                      targets.ld,
                      2,
                      3};
    Average* out = put_array(std::vector<Average>(9));
    launch(AverageLosses{{put(by_row.transposed()), outputs, kLong}, given.metric, truth, out}, 9);
    const std::vector<Average> averages = fetch_array(out, 9);
    for (Index item = 0; item < 9; ++item) {
      const Index m = item / 3;
      const Index first = item % 3 * kLong;
      const auto weighted_sum = [&](double centre, int power) {
        return sum_over(std::min(kLong, kRows - first), [&](Index k) {
          const Index i = first + k;
          const double loss =
              given.loss(&by_row.values[(3 * i + m) * outputs], y(i, m == 0 ? 1 : 2));
          return weight(i, 0) * std::pow(loss - centre, power);
        });
      };
      const double mean = weighted_sum(0, 1) / weighted_sum(0, 0);
      GLMSWEEP_EXPECT_CLOSE(averages[item].weight, weighted_sum(0, 0)) << item;
      GLMSWEEP_EXPECT_CLOSE(averages[item].mean, mean) << item;
      GLMSWEEP_EXPECT_CLOSE(averages[item].squares, weighted_sum(mean, 2)) << item;
    }
  }
}

GLMSWEEP_TEST_KERNELS(ScoreKernels, EachColumnIsSortedByKeyThenRowWithNanLowest, ListRows) {
  for (const Index rows : {1, 5, 1031}) {
    HostMatrix keys = coarse(rows, 3);
    keys(rows / 2, 0) = kInfinity;
    keys(rows / 3, 1) = -kInfinity;
    keys(rows - 1, 1) = NAN;
    const Matrix<RankedRow> list{put_array(std::vector<RankedRow>(rows * 3)), rows, 3, rows};
    launch(ListRows{put(keys), list}, 3);
    backend().sort(list);
    keys(rows - 1, 1) = -kInfinity;
    const auto is_same = [](RankedRow a, RankedRow b) {
      return a.key == b.key && a.place == b.place;
    };
    EXPECT_TRUE(std::ranges::equal(fetch_array(list.data, rows * 3), ranked(keys), is_same))
        << rows;
  }
}

GLMSWEEP_TEST_KERNELS(ScoreKernels, AnAreaIsTheWeightedShareOfPairsInTheRightOrder, MeasureAreas) {
  // With 259 rows, a running sum has parts of two rows and a last part of one.
  for (const auto& [rows, outputs] : {std::pair<Index, Index>{kLong, 1}, {259, 4}}) {
    // No row is in class 3. Column 0 has no ties, and column 1 has keys that differ by rounding.
    const HostMatrix y = labels(rows, 1, outputs == 1 ? 2 : 3);
    const HostMatrix weight = positive(rows, 1);
    HostMatrix keys = coarse(rows, 4);
    set_column(keys, 0, random(rows, 1));
    HostMatrix rounded = keys;
    for (Index i = 0; i < rows; i += 2) rounded(i, 1) *= 1 + 1e-15;
    HostMatrix under_roc = filled(5, 1, NAN);
    HostMatrix under_precision = filled(5, 1, NAN);
    for (Index j = 0; j < 4; ++j) {
      const auto own = static_cast<double>(outputs == 1 ? 1 : (1 + j) % outputs);
      double pairs = 0;
      double won = 0;
      Average precision;
      for (Index a = 0; a < rows; ++a) {
        Average as_high;
        for (Index b = 0; y(a, 0) == own && b < rows; ++b) {
          const double pair = y(b, 0) == own ? 0 : weight(a, 0) * weight(b, 0);
          pairs += pair;
          won += keys(a, j) > keys(b, j) ? pair : keys(a, j) == keys(b, j) ? pair / 2 : 0;
          if (keys(b, j) >= keys(a, j)) as_high.merge({weight(b, 0), y(b, 0) == own ? 1.0 : 0, 0});
        }
        if (y(a, 0) == own) precision.merge({weight(a, 0), as_high.mean, 0});
      }
      under_roc(1 + j, 0) = pairs > 0 ? won / pairs : -1;
      under_precision(1 + j, 0) = pairs > 0 ? precision.mean : -1;
    }
    for (const bool of_precision : {false, true}) {
      const Mat areas = blank(5, 1);
      launch(MeasureAreas{{put_array(ranked(rounded)), rows, 4, rows},
                          outputs,
                          1,
                          put(y).data,
                          put(weight).data,
                          blank(rows, 8),
                          areas.data,
                          of_precision},
             4);
      GLMSWEEP_EXPECT_CLOSE(fetch(areas), of_precision ? under_precision : under_roc) << rows;
    }
  }
}

GLMSWEEP_TEST_KERNELS(ScoreKernels, ChunksMergeToTheComomentsOfAllRows, MeasureComoments) {
  const HostMatrix weight = positive(kRows, 1);
  const HostMatrix y = random(kRows, 1);
  HostMatrix z = random(kRows, 2);
  set_column(z, 1, filled(kRows, 1, 0.1));
  for (const Family family : {Family::gaussian, Family::poisson}) {
    for (const bool has_residuals : {false, true}) {
      if (has_residuals && family != Family::gaussian) continue;
      Comoments* out = put_array(std::vector<Comoments>(6));
      launch(
          MeasureComoments{
              {put(z), 1, kLong}, {{family}, put(y).data, put(weight).data}, has_residuals, out},
          6);
      const std::vector<Comoments> parts = fetch_array(out, 6);
      std::array<Comoments, 2> found;
      for (size_t item = 0; item < 6; ++item) found.at(item / 3).merge(parts[item]);

      const auto predicted = [&](Index i) {
        return family == Family::poisson ? std::exp(z(i, 0))
                                         : z(i, 0) + (has_residuals ? y(i, 0) : 0);
      };
      const auto centred_sum = [&](auto a, auto b) {
        const auto sum = [&](auto value) {
          return sum_over(kRows, [&](Index i) { return weight(i, 0) * value(i); });
        };
        return sum([&](Index i) { return a(i) * b(i); }) -
               sum(a) * sum(b) / sum([](Index) { return 1; });
      };
      const auto observed = [&](Index i) { return y(i, 0); };
      GLMSWEEP_EXPECT_CLOSE(found[0].predicted.squares, centred_sum(predicted, predicted));
      GLMSWEEP_EXPECT_CLOSE(found[0].observed.squares, centred_sum(observed, observed));
      GLMSWEEP_EXPECT_CLOSE(found[0].products, centred_sum(predicted, observed));
      EXPECT_EQ(found[1].predicted.squares == 0, !has_residuals);
    }
  }
}

}  // namespace
}  // namespace glmsweep::detail
