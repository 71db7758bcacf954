#include "tests/support/cases.hpp"

#include <cmath>

#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

constexpr Family kBinomial = Family::binomial;
constexpr Family kMultinomial = Family::multinomial;

Case make_case(const char* name, const Recipe& recipe, Options options) {
  options.family = recipe.family;
  options.tolerance = 1e-10;
  options.n_lambdas = 5;
  options.lambda_min_ratio = 0.02;
  if (const auto* folds = std::get_if<KFold>(&options.validation); folds && folds->folds == 10) {
    options.validation = KFold{3};
  }
  return {name, make_table(recipe), std::move(options)};
}

std::vector<Case> brief_cases() {
  return {make_case("Gram matrices", {.rows = 61, .features = 4, .weighted = true},
                    {.l1_ratios = {0, 1}, .keep_path = true, .keep_predictions = true}),
          make_case("the ladder", {.family = kBinomial, .rows = 61, .features = 3},
                    {.lambdas = {0.3, 0.2, 0.1},
                     .metric = Metric::auc,
                     .keep_folds = true,
                     .other_metrics = {Metric::balanced_error},
                     .keep_error = true}),
          make_case("the dual form", {.rows = 12, .features = 257}, {.lambdas = {3, 1}}),
          make_case("targets with one point", {.rows = 31, .features = 3, .targets = 5},
                    {.repeats = 2, .select_shared = true, .keep_predictions = true}),
          make_case(
              "resampling", {.rows = 31, .features = 2},
              {.l1_ratios = {1}, .permutations = 2, .stability = 2, .bootstrap = 4, .nested = 2})};
}

std::vector<Case> further_cases() {
  std::vector<Case> cases = {
      make_case("least squares by QR", {.features = 5}, {.lambdas = {0.1, 0}, .keep_folds = true}),
      make_case("a class with one row", {.family = kMultinomial, .features = 5, .weighted = true},
                {.l1_ratios = {0, 0.5}, .metric = Metric::error, .keep_predictions = true}),
      make_case("groups", {.family = kBinomial, .rows = 1201, .features = 6},
                {.l1_ratios = {0.5},
                 .degrees = {1, 2},
                 .repeats = 2,
                 .verify = true,
                 .keep_error = true}),
      make_case("unpenalised classes", {.family = kBinomial, .features = 3},
                {.penalty_factors = {0, 1, 1}, .lambdas = {0.1, 0}, .validation = Holdout{}}),
      make_case("a time series", {.features = 5},
                {.validation = TimeSeries{4},
                 .metric = Metric::mae,
                 .keep_folds = true,
                 .other_metrics = {Metric::correlation}}),
      make_case("closed-form leave-one-out", {.features = 5, .targets = 2, .weighted = true},
                {.validation = LeaveOneOut{}, .metric = Metric::r2, .keep_predictions = true}),
      make_case("leave-one-out by refits", {.family = kBinomial, .rows = 23, .features = 2},
                {.lambdas = {0.1}, .validation = LeaveOneOut{}, .metric = Metric::auc}),
      make_case("gradient descent", {.features = 4},
                {.l1_ratios = {0.5}, .solver = Solver::gradient_descent}),
      make_case("many targets", {.rows = 101, .features = 12, .targets = 70},
                {.keep_traces = true, .other_metrics = {Metric::r2, Metric::correlation}}),
      make_case("lassos of several targets", {.rows = 2001, .features = 5, .targets = 3},
                {.l1_ratios = {1}, .selection = Selection::one_se, .keep_folds = true}),
      make_case("working sets", {.rows = 41, .features = 300},
                {.l1_ratios = {0.9}, .verify = true, .keep_folds = true, .keep_predictions = true}),
      make_case("working sets of classes", {.family = kBinomial, .rows = 41, .features = 300},
                {.l1_ratios = {0.9}, .validation = KFold{2}, .metric = Metric::auc}),
      make_case("wide targets", {.rows = 21, .features = 300, .targets = 4},
                {.validation = LeaveOneOut{}}),
      make_case(
          "bounded counts",
          {.family = Family::poisson,
           .features = 4,
           .targets = 2,
           .signal = 0.7,
           .has_offset = true},
          {.l1_ratios = {0, 1}, .keep_predictions = true, .lower = {0}, .upper = {1, 1, 0.05, 1}}),
      make_case("survival",
                {.family = Family::cox, .features = 4, .weighted = true, .has_offset = true},
                {.l1_ratios = {0.5}, .metric = Metric::cindex, .keep_predictions = true}),
      make_case("the group lasso", {.family = kMultinomial, .features = 5},
                {.l1_ratios = {1},
                 .keep_folds = true,
                 .class_weights = ClassWeights{.balanced = true},
                 .feature_groups = {3, 1, 3, 1, 0},
                 .group_classes = true}),
      make_case("bands", {.features = 4, .targets = 3, .has_offset = true},
                {.bands = {0, 0, 1, 1}, .band_samples = 3}),
      make_case(
          "resampled classes", {.family = kBinomial, .rows = 81, .features = 3, .weighted = true},
          {.l1_ratios = {0, 1}, .permutations = 20, .stability = 6, .bootstrap = 7, .nested = 4}),
      make_case(
          "a validation set", {.family = kMultinomial, .rows = 61, .features = 3},
          {.other_metrics = {Metric::average_precision, top_k_error(2), Metric::balanced_error},
           .keep_error = true})};
  static const Table held_out =
      make_table({.family = kMultinomial, .rows = 23, .features = 3, .weighted = true, .seed = 2});
  cases.back().options.validation_set = held_out.dataset();
  cases[0].table = cases[0].table.with_columns({0, 1, 2, 3, 3});
  cases[1].table.y.back() = 7;
  cases[1].table.weights[5] = 0;
  for (Index row = 0; row < cases[2].table.rows(); ++row)
    cases[2].options.groups.push_back(row % 37);
  return cases;
}

/// NaN must be in the same places.
::testing::AssertionResult close_or_undefined(std::vector<double> found,
                                              std::vector<double> expected) {
  constexpr double kAgreement = 1e-6;
  for (size_t k = 0; k < std::min(found.size(), expected.size()); ++k) {
    if (std::isnan(found[k]) && std::isnan(expected[k])) found[k] = expected[k] = 0;
  }
  return all_close(found, expected, kAgreement);
}

std::vector<double> traced(const Result& result) {
  std::vector<double> values;
  for (const Trace& trace : result.traces) {
    values.insert(values.end(), trace.coefficients.begin(), trace.coefficients.end());
  }
  return values;
}

std::vector<double> other_scores(const Result& result) {
  std::vector<double> values = {result.error.value_or(NAN)};
  for (const OtherScores& other : result.other_scores) {
    values.insert(values.end(), other.cv_means.begin(), other.cv_means.end());
    values.insert(values.end(), other.chosen.begin(), other.chosen.end());
  }
  return values;
}

}  // namespace

std::vector<Case> every_method(bool is_brief) {
  std::vector<Case> cases = brief_cases();
  if (!is_brief) std::ranges::move(further_cases(), std::back_inserter(cases));
  return cases;
}

::testing::AssertionResult same_result(const Result& found, const Result& expected) {
  const auto arrays = [](const Result& result) {
    return std::vector<std::pair<const char*, std::vector<double>>>{
        {"lambda", curve(result, &Point::lambda)},
        {"cv_se", curve(result, &Point::cv_se)},
        {"train_mean", curve(result, &Point::train_mean)},
        {"cv_means", result.cv_means},
        {"other_scores", other_scores(result)},
        {"coefficients", result.model.coefficients},
        {"sigma2", result.sigma2},
        {"path", result.path},
        {"fold_path", result.fold_path},
        {"predictions", result.predictions},
        {"traces", traced(result)},
        {"permutations", result.permutations.value_or(Permutations()).scores},
        {"p_values", result.permutations.value_or(Permutations()).p_values},
        {"stability", result.stability.value_or(Stability()).frequencies},
        {"bootstrap", result.bootstrap.value_or(Bootstrap()).coefficients},
        {"nested", result.nested.value_or(Nested()).scores}};
  };
  const auto own = arrays(found);
  const auto other = arrays(expected);
  for (size_t k = 0; k < own.size(); ++k) {
    if (auto same = close_or_undefined(own[k].second, other[k].second); !same) {
      return same << ", in " << own[k].first;
    }
  }
  const auto exact = [](const Result& result) {
    // Only several ranks have anything to say of how they divide the work.
    std::vector<std::string> warnings = result.warnings;
    std::erase(warnings, warning_with(result, "the ranks divided"));
    return std::tuple(result.chosen, result.folds, warnings, result.model.converged,
                      curve(result, &Point::converged), curve(result, &Point::nonzero),
                      result.verification && result.verification->passed);
  };
  if (exact(found) == exact(expected)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << ::testing::PrintToString(exact(found)) << "\nis not\n"
                                       << ::testing::PrintToString(exact(expected));
}

}  // namespace glmsweep::test
