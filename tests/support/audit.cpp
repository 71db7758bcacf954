#include "tests/support/audit.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

void take_worst(Measured& worst, const Measured& other) {
  worst = {std::max(worst.value, other.value), std::max(worst.rounding, other.rounding)};
}

void add_share(Measured& mean, const Measured& other, double share) {
  mean = {mean.value + share * other.value, mean.rounding + share * other.rounding};
}

/// The outputs of a model that belong to one target.
std::vector<double> target_of(const Result& result, const std::vector<double>& fit, Index target) {
  return result.model.family == Family::gaussian ? output_of(result, fit, target) : fit;
}

/// Adds one repeat's cv_mean and cv_se, from its splits' scores and held-out weights.
void add_repeat(std::span<const Measured> scores, std::span<const long double> weights,
                Index repeats, PointAudit& point) {
  long double total = 0;
  for (const long double weight : weights) {
    total += weight;
  }
  Measured mean;
  Measured error;
  for (size_t k = 0; k < scores.size(); ++k) {
    add_share(mean, scores[k], static_cast<double>(weights[k] / total));
    error.rounding = std::max(error.rounding, scores[k].rounding);
  }
  double variance = 0;
  for (size_t k = 0; k < scores.size(); ++k) {
    variance += static_cast<double>(weights[k] / total) * std::pow(scores[k].value - mean.value, 2);
  }
  const auto splits = static_cast<double>(scores.size());
  error.value = splits > 1 ? std::sqrt(variance / (splits - 1)) : kNan;
  add_share(point.cv_mean, mean, 1 / static_cast<double>(repeats));
  add_share(point.cv_se, error, 1 / static_cast<double>(repeats));
}

bool is_closed_form(const Options& options, const Result& result) {
  return std::holds_alternative<LeaveOneOut>(options.validation) && result.fold_path.empty();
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

bool has_default_metric(const Options& options) {
  return !options.metric || options.metric == Metric::mse || options.metric == Metric::logloss;
}

void expect_point(const Options& options, const Result& result, const Point& point,
                  const PointAudit& audited) {
  SCOPED_TRACE(::testing::Message() << "degree " << point.degree << ", l1-ratio " << point.l1_ratio
                                    << ", lambda " << point.lambda);
  expect_certificate(point.kkt, point.converged, audited.kkt, options.tolerance_in_use());
  EXPECT_EQ(point.nonzero, audited.nonzero);
  if (!has_default_metric(options)) {
    return;
  }
  expect_score("train_mean", point.train_mean, audited.train_mean);
  if (!is_closed_form(options, result)) {
    expect_score("cv_mean", point.cv_mean, audited.cv_mean);
    expect_score("cv_se", point.cv_se, audited.cv_se);
  }
}

/// What the result says of one target alone.
void expect_target(const Options& options, const Result& result, Index target,
                   const std::vector<PointAudit>& audited) {
  SCOPED_TRACE(::testing::Message() << "target " << target);
  const Index chosen = result.chosen[target];
  EXPECT_EQ(target_of(result, result.model.coefficients, target),
            target_of(result, full_fit(result, chosen), target));
  expect_certificate(result.model.kkt, result.model.converged, audited.at(chosen).full_fit_kkt,
                     options.tolerance_in_use());
  if (result.model.family == Family::gaussian) {
    expect_score("sigma2", result.sigma2.at(target), audited[chosen].train_mean);
  }
  if (result.chosen.size() == 1) {
    return;
  }
  expect_point(options, result, result.chosen_points.at(target), audited[chosen]);
  if (has_default_metric(options) && !is_closed_form(options, result)) {
    for (size_t i = 0; i < audited.size(); ++i) {
      expect_score("cv_means", result.cv_means.at(i * result.chosen.size() + target),
                   audited[i].cv_mean);
    }
  }
}

}  // namespace

std::vector<PointAudit> audit(const Table& table, const Options& options, const Result& result,
                              Index target) {
  const Design design(table, result.model, target);
  const Index count = std::ssize(result.points);
  std::vector<PointAudit> points(count);
  std::vector<std::vector<double>> factors;

  const RowSet all(table, [](Index) { return true; });
  const Certifier on_all_rows(design, options, all);
  for (Index point = 0; point < count; ++point) {
    const std::vector<double> b = target_of(result, full_fit(result, point), target);
    factors.push_back(term_factors(options, result.model, result.points[point]));
    points[point].kkt = points[point].full_fit_kkt =
        on_all_rows.certify(result.points[point], factors[point], b);
    points[point].train_mean = mean_score(design, all, b, on_all_rows.fitted());
    for (Index output = 0; output < std::ssize(design.y); ++output) {
      const std::vector<double> own = output_of(result, b, output);
      points[point].nonzero += count_nonzero(std::span(own).subspan(1));
    }
  }
  if (result.splits == 0 || is_closed_form(options, result)) {
    for (PointAudit& point : points) {
      point.cv_mean.value = point.cv_se.value = kNan;
    }
    return points;
  }

  const bool in_time = std::holds_alternative<TimeSeries>(options.validation);
  const Index splits = result.splits / result.repeats;
  for (Index repeat = 0; repeat < result.repeats; ++repeat) {
    const auto fold = [&](Index row) { return result.folds.at(repeat * table.rows() + row); };
    std::vector<std::vector<Measured>> scores(count);
    std::vector<long double> weights;
    for (Index split = repeat * splits; split < (repeat + 1) * splits; ++split) {
      const RowSet held(table, [&](Index row) { return fold(row) == split; });
      const RowSet train(
          table, [&](Index row) { return in_time ? row < held.index.at(0) : fold(row) != split; });
      weights.push_back(held.total_weight);
      const Certifier on_split(design, options, train);
      for (Index point = 0; point < count; ++point) {
        const std::vector<double> b = target_of(result, fold_fit(result, split, point), target);
        take_worst(points[point].kkt, on_split.certify(result.points[point], factors[point], b));
        scores[point].push_back(mean_score(design, held, b, on_split.fitted()));
      }
    }
    for (Index point = 0; point < count; ++point) {
      add_repeat(scores[point], weights, result.repeats, points[point]);
    }
  }
  return points;
}

void expect_honest(const Table& table, const Options& options, const Result& result) {
  const Index outputs =
      result.model.family == Family::multinomial ? std::ssize(result.model.classes) : table.targets;
  const size_t width = outputs * (1 + result.model.terms.size());
  ASSERT_EQ(result.models, std::ssize(result.points) * (result.splits + 1) * table.targets);
  ASSERT_EQ(result.model.coefficients.size(), width);
  ASSERT_EQ(result.path.size(), result.points.size() * width);
  if (!is_closed_form(options, result)) {
    ASSERT_EQ(result.fold_path.size(), result.splits * result.path.size());
  }
  ASSERT_EQ(std::ssize(result.chosen), table.targets);

  const double share = 1 / static_cast<double>(table.targets);
  std::vector<PointAudit> overall(result.points.size());
  for (Index target = 0; target < table.targets; ++target) {
    const std::vector<PointAudit> audited = audit(table, options, result, target);
    expect_target(options, result, target, audited);
    for (size_t i = 0; i < overall.size(); ++i) {
      take_worst(overall[i].kkt, audited[i].kkt);
      add_share(overall[i].cv_mean, audited[i].cv_mean, share);
      add_share(overall[i].cv_se, audited[i].cv_se, share);
      add_share(overall[i].train_mean, audited[i].train_mean, share);
      overall[i].nonzero += audited[i].nonzero;
    }
  }
  for (size_t i = 0; i < overall.size(); ++i) {
    expect_point(options, result, result.points[i], overall[i]);
  }
}

}  // namespace glmsweep::test
