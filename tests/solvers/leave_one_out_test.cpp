// Leave-one-out validation, in closed form and by refits.
#include <cmath>

#include "tests/select/scores.hpp"

namespace glmsweep::test {
namespace {

using LeavingOneOut = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(LeavingOneOut);

/// Each column's weighted standard deviation.
std::vector<double> column_deviations(const Table& table, double total_weight) {
  std::vector<double> deviations(table.features);
  for (Index j = 0; j < table.features; ++j) {
    double mean = 0;
    double square = 0;
    for (Index row = 0; row < table.rows(); ++row) {
      mean += table.weight(row) / total_weight * table.at(row, j);
      square += table.weight(row) / total_weight * table.at(row, j) * table.at(row, j);
    }
    deviations[j] = std::sqrt(square - mean * mean);
  }
  return deviations;
}

/// The left-out models that the closed form stands for, as a fold_path: each keeps the full data's
/// deviations, and its penalty relative to the summed loss.
std::vector<double> refit_without_each_row(const Table& table, const std::vector<double>& lambdas) {
  double total = 0;
  for (Index row = 0; row < table.rows(); ++row) total += table.weight(row);
  const std::vector<double> deviations = column_deviations(table, total);
  Table scaled = table;
  for (size_t k = 0; k < scaled.x.size(); ++k) scaled.x[k] /= deviations[k % table.features];

  std::vector<double> models;
  for (Index row = 0; row < table.rows(); ++row) {
    if (table.weight(row) == 0) continue;
    Options options{.standardize = false,
                    .lambdas = lambdas,
                    .validation = NoValidation{},
                    .device = "cpu",
                    .keep_path = true};
    for (double& lambda : options.lambdas) lambda *= total / (total - table.weight(row));
    scaled.weights = table.weights;
    scaled.weights[row] = 0;
    const std::vector<double> path = sweep(scaled.dataset(), options).path;
    for (size_t k = 0; k < path.size(); ++k) {
      const size_t entry = k % (1 + table.features);
      models.push_back(entry == 0 ? path[k] : path[k] / deviations[entry - 1]);
    }
  }
  return models;
}

TEST_P(LeavingOneOut, TheClosedFormEqualsRefitsWithTheFullDataScaling) {
  for (const Index features : {3, 20, 259}) {
    Table table = make_table({.rows = 14, .features = features, .targets = 3, .weighted = true});
    table.weights[5] = 0;
    const std::vector<double> lambdas = {5, 0.5, 0.01};
    const std::vector<double> refits = refit_without_each_row(table, lambdas);
    for (const Metric metric : metrics_of(Family::gaussian)) {
      const Options options{.lambdas = lambdas,
                            .validation = LeaveOneOut{},
                            .metric = metric,
                            .keep_predictions = true};
      Result result = run(table, options);
      ASSERT_EQ(result.splits, 13);
      EXPECT_TRUE(result.fold_path.empty());
      EXPECT_TRUE(warns(result, "closed form"));
      result.fold_path = refits;
      expect_scores(table, options, result);
    }
  }
}

TEST_P(LeavingOneOut, RefitsPoolAucOverTheRows) {
  const Table table =
      make_table({.family = Family::binomial, .rows = 17, .features = 2, .weighted = true});
  for (const Metric metric : {Metric::logloss, Metric::auc}) {
    const Options options{.lambdas = {1, 0.1},
                          .validation = LeaveOneOut{},
                          .metric = metric,
                          .keep_predictions = true};
    const Result result = run_audited(table, options);
    EXPECT_EQ(result.folds, cyclic_folds(17, 17).ids);
    EXPECT_TRUE(std::isfinite(result.points[0].cv_mean));
    expect_scores(table, options, result);
  }
}

TEST_P(LeavingOneOut, RefitsPoolR2OverTheRows) {
  const Table table = make_table({.rows = 11, .features = 2, .weighted = true});
  const Options options{.lambdas = {1},
                        .validation = LeaveOneOut{},
                        .metric = Metric::r2,
                        .solver = Solver::gradient_descent};
  const Result result = run_audited(table, options);
  EXPECT_TRUE(std::isfinite(result.points[0].cv_se));
  expect_scores(table, options, result);
}

TEST_P(LeavingOneOut, WhatItCannotGiveIsRefused) {
  EXPECT_THROW(run(make_table({.rows = 1}), {.validation = LeaveOneOut{}}), InputError);
  EXPECT_THROW(
      run(make_table({.family = Family::binomial}),
          {.validation = LeaveOneOut{}, .metric = Metric::auc, .selection = Selection::one_se}),
      InputError);
}

}  // namespace
}  // namespace glmsweep::test
