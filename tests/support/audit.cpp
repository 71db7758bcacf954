#include "tests/support/audit.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

using Wide = long double;

constexpr double kRounding = 16 * std::numeric_limits<double>::epsilon();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// Scores may come from moments, which lose more digits than sums over rows do.
constexpr double kScoreError = 1e-8;
constexpr double kCertificateFloor = 1e-12;

struct Spread {
  Wide mean = 0;
  Wide deviation = 0;
  Wide root_mean_square = 0;
};

/// Some rows, with weights that sum to 1.
struct Rows {
  std::vector<Index> index;
  std::vector<Wide> weight;
  Wide total_weight = 0;

  Spread spread_of(const std::vector<double>& column) const {
    // Measuring from the first value gives a constant column a deviation of exactly 0.
    const Wide origin = column[index.front()];
    Wide offset = 0;
    Wide variance = 0;
    for (size_t i = 0; i < index.size(); ++i) {
      offset += weight[i] * (column[index[i]] - origin);
    }
    for (size_t i = 0; i < index.size(); ++i) {
      const Wide centred = column[index[i]] - origin - offset;
      variance += weight[i] * centred * centred;
    }
    const Wide deviation = std::sqrt(variance);
    return {origin + offset, deviation, std::hypot(origin + offset, deviation)};
  }
};

template <class Keep>
Rows select_rows(const Table& table, const Keep& keep) {
  Rows rows;
  for (Index row = 0; row < table.rows(); ++row) {
    if (table.weight(row) > 0 && keep(row)) {
      rows.index.push_back(row);
      rows.weight.push_back(table.weight(row));
      rows.total_weight += table.weight(row);
    }
  }
  for (Wide& weight : rows.weight) {
    weight /= rows.total_weight;
  }
  return rows;
}

/// The expanded terms, by column, and the target as the loss takes it.
struct Design {
  Design(const Table& table, const Model& model)
      : gaussian(model.family == Family::gaussian), y(table.y) {
    for (const Term& term : model.terms) {
      degrees.push_back(std::ssize(term));
      std::vector<double>& column = columns.emplace_back(table.rows(), 1.0);
      for (Index row = 0; row < table.rows(); ++row) {
        for (const Index feature : term) {
          column[row] *= table.at(row, feature);
        }
      }
    }
    if (!gaussian) {
      for (double& label : y) {
        label = label == model.classes.back() ? 1 : 0;
      }
    }
  }

  bool gaussian;
  std::vector<double> y;
  std::vector<std::vector<double>> columns;
  std::vector<Index> degrees;
};

struct RowFit {
  Wide residual = 0;
  Wide score = 0;
  Wide rounding = 0;  // Of the linear predictor.
};

RowFit fit_row(const Design& design, std::span<const double> b, Index row) {
  const double y = design.y[row];
  Wide z = b[0];
  Wide size = std::abs(b[0]) + std::abs(y);
  for (size_t j = 0; j < design.columns.size(); ++j) {
    const Wide part = Wide{b[1 + j]} * design.columns[j][row];
    z += part;
    size += std::abs(part);
  }
  if (design.gaussian) {
    return {z - y, (z - y) * (z - y), kRounding * size};
  }
  const auto margin = static_cast<double>(y == 1 ? z : -z);
  const double miss = 1 / (1 + std::exp(margin));
  return {y == 1 ? -miss : miss, std::log1p(std::exp(-std::abs(margin))) - std::min(margin, 0.0),
          kRounding * size};
}

Measured score(const Design& design, const Rows& rows, std::span<const double> b) {
  Wide mean = 0;
  Wide rounding = 0;
  for (size_t i = 0; i < rows.index.size(); ++i) {
    const RowFit fit = fit_row(design, b, rows.index[i]);
    mean += rows.weight[i] * fit.score;
    rounding += rows.weight[i] * fit.rounding * (2 * std::abs(fit.residual) + fit.rounding);
  }
  return {static_cast<double>(mean), static_cast<double>(rounding + kScoreError * mean)};
}

class Certifier {
 public:
  Certifier(const Design& design, const Options& options, const Rows& rows)
      : design_(design), options_(options), rows_(rows), target_(rows.spread_of(design.y)) {
    for (const std::vector<double>& column : design.columns) {
      terms_.push_back(rows.spread_of(column));
    }
  }

  Measured certify(const Point& point, std::span<const double> b) const {
    if (!std::ranges::all_of(b, [](double value) { return std::isfinite(value); })) {
      return {kInfinity, 0};
    }
    if (!design_.gaussian && options_.intercept && target_.deviation == 0) {
      return {gives_absent_class_its_floor(b) ? 0 : kInfinity, 0};
    }
    std::vector<Wide> weighted_residuals;
    Wide total = 0;
    Wide squared_rounding = 0;
    for (size_t i = 0; i < rows_.index.size(); ++i) {
      const RowFit fit = fit_row(design_, b, rows_.index[i]);
      weighted_residuals.push_back(rows_.weight[i] * fit.residual);
      total += weighted_residuals.back();
      squared_rounding += rows_.weight[i] * fit.rounding * fit.rounding;
    }
    Wide worst = options_.intercept ? std::abs(total) : must_be_zero(b[0]);
    for (size_t j = 0; j < terms_.size(); ++j) {
      worst = std::max(worst, term_slope(j, point, b[1 + j], weighted_residuals));
    }
    const Wide divisor = design_.gaussian && unit(target_) > 0 ? unit(target_) : 1;
    return {static_cast<double>(worst / divisor),
            static_cast<double>(std::sqrt(squared_rounding) / divisor) + kCertificateFloor};
  }

 private:
  static double must_be_zero(double coefficient) { return coefficient == 0 ? 0 : kInfinity; }

  Wide unit(const Spread& spread) const {
    return options_.intercept ? spread.deviation : spread.root_mean_square;
  }

  bool gives_absent_class_its_floor(std::span<const double> b) const {
    const double absent = 1 / (1 + std::exp(target_.mean == 1 ? b[0] : -b[0]));
    return std::abs(absent / 1e-7 - 1) < 1e-6 && count_nonzero(b.subspan(1)) == 0;
  }

  Wide term_slope(size_t j, const Point& point, double coefficient,
                  const std::vector<Wide>& weighted_residuals) const {
    const Spread& term = terms_[j];
    if (design_.degrees[j] > point.degree || unit(term) == 0) {
      return must_be_zero(coefficient);
    }
    const Wide centre = options_.intercept ? term.mean : 0;
    const Wide s = options_.standardize && term.deviation > 0 ? term.deviation : 1;
    Wide slope = point.lambda * s * s * coefficient;
    for (size_t i = 0; i < rows_.index.size(); ++i) {
      slope += weighted_residuals[i] * (design_.columns[j][rows_.index[i]] - centre);
    }
    return std::abs(slope) / unit(term);
  }

  const Design& design_;
  const Options& options_;
  const Rows& rows_;
  Spread target_;
  std::vector<Spread> terms_;
};

void summarise_folds(const std::vector<Measured>& scores, const std::vector<double>& shares,
                     PointAudit& point) {
  double variance = 0;
  for (size_t k = 0; k < scores.size(); ++k) {
    point.cv_mean.value += shares[k] * scores[k].value;
    point.cv_mean.rounding += shares[k] * scores[k].rounding;
    point.cv_se.rounding = std::max(point.cv_se.rounding, scores[k].rounding);
  }
  for (size_t k = 0; k < scores.size(); ++k) {
    variance += shares[k] * std::pow(scores[k].value - point.cv_mean.value, 2);
  }
  const auto splits = static_cast<double>(scores.size());
  point.cv_se.value = splits > 1 ? std::sqrt(variance / (splits - 1)) : kNan;
  if (scores.empty()) {
    point.cv_mean.value = kNan;
  }
}

void expect_score(const char* name, double reported, const Measured& measured) {
  if (std::isnan(measured.value)) {
    EXPECT_TRUE(std::isnan(reported)) << name << " is " << reported;
  } else {
    EXPECT_NEAR(reported, measured.value, measured.rounding) << name;
  }
}

void expect_certificate(double reported, bool converged, const Measured& measured,
                        double tolerance) {
  EXPECT_LE(measured.value, 1.01 * reported + measured.rounding) << "kkt is understated";
  if (converged) {
    EXPECT_LE(reported, tolerance) << "said to have converged";
  }
}

}  // namespace

std::vector<PointAudit> audit(const Table& table, const Options& options, const Result& result) {
  const Design design(table, result.model);
  const Index count = std::ssize(result.points);
  std::vector<PointAudit> points(count);

  const Rows all = select_rows(table, [](Index) { return true; });
  const Certifier on_all_rows(design, options, all);
  for (Index point = 0; point < count; ++point) {
    const std::vector<double> b = full_fit(result, point);
    points[point].kkt = points[point].full_fit_kkt = on_all_rows.certify(result.points[point], b);
    points[point].train_mean = score(design, all, b);
    points[point].nonzero = count_nonzero(std::span(b).subspan(1));
  }

  const Rows ever_held =
      select_rows(table, [&](Index row) { return result.splits > 0 && result.folds.at(row) >= 0; });
  std::vector<std::vector<Measured>> scores(count);
  std::vector<double> shares;
  for (Index split = 0; split < result.splits; ++split) {
    const Rows train = select_rows(table, [&](Index row) { return result.folds[row] != split; });
    const Rows held = select_rows(table, [&](Index row) { return result.folds[row] == split; });
    shares.push_back(static_cast<double>(held.total_weight / ever_held.total_weight));
    const Certifier on_split(design, options, train);
    for (Index point = 0; point < count; ++point) {
      const std::vector<double> b = fold_fit(result, split, point);
      const Measured kkt = on_split.certify(result.points[point], b);
      Measured& worst = points[point].kkt;
      worst = {std::max(worst.value, kkt.value), std::max(worst.rounding, kkt.rounding)};
      scores[point].push_back(score(design, held, b));
    }
  }
  for (Index point = 0; point < count; ++point) {
    summarise_folds(scores[point], shares, points[point]);
  }
  return points;
}

void expect_honest(const Table& table, const Options& options, const Result& result) {
  const size_t width = 1 + result.model.terms.size();
  ASSERT_EQ(result.models, std::ssize(result.points) * (result.splits + 1));
  ASSERT_EQ(result.path.size(), result.points.size() * width);
  ASSERT_EQ(result.fold_path.size(), result.splits * result.path.size());
  ASSERT_EQ(result.chosen.size(), 1U);

  const std::vector<PointAudit> audited = audit(table, options, result);
  for (size_t i = 0; i < audited.size(); ++i) {
    const Point& point = result.points[i];
    SCOPED_TRACE(::testing::Message() << "degree " << point.degree << ", lambda " << point.lambda);
    expect_certificate(point.kkt, point.converged, audited[i].kkt, options.tolerance);
    expect_score("cv_mean", point.cv_mean, audited[i].cv_mean);
    expect_score("cv_se", point.cv_se, audited[i].cv_se);
    expect_score("train_mean", point.train_mean, audited[i].train_mean);
    EXPECT_EQ(point.nonzero, audited[i].nonzero);
  }

  SCOPED_TRACE("the chosen model");
  const Model& model = result.model;
  const PointAudit& chosen = audited.at(result.chosen[0]);
  EXPECT_EQ(model.coefficients, full_fit(result, result.chosen[0]));
  expect_certificate(model.kkt, model.converged, chosen.full_fit_kkt, options.tolerance);
  if (model.family == Family::gaussian) {
    ASSERT_EQ(result.sigma2.size(), 1U);
    expect_score("sigma2", result.sigma2[0], chosen.train_mean);
  }
}

}  // namespace glmsweep::test
