// Every model of every kind of sweep meets its certificate when that is recomputed.
#include <array>
#include <cmath>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using Optimality = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(Optimality);

constexpr Index kRows = 151;

struct Setting {
  bool weighted = false;
  bool intercept = false;
  bool standardize = false;
  bool quadratic = false;
};

std::vector<Setting> all_settings() {
  std::vector<Setting> settings(16);
  for (unsigned bits = 0; bits < settings.size(); ++bits) {
    settings[bits] = {(bits & 1U) != 0, (bits & 2U) != 0, (bits & 4U) != 0, (bits & 8U) != 0};
  }
  return settings;
}

std::array<Validation, 4> all_validations() {
  FoldIds with_training_rows = cyclic_folds(kRows, 4);
  for (Index& id : with_training_rows.ids) {
    id -= 1;
  }
  return {KFold{3}, with_training_rows, Holdout{0.3}, NoValidation{}};
}

class EverySetting : public SweepTest {
 protected:
  static void check(Family family, Solver solver) {
    std::uint64_t seed = 0;
    for (const Setting& setting : all_settings()) {
      for (const Validation& validation : all_validations()) {
        SCOPED_TRACE(::testing::Message()
                     << "weighted " << setting.weighted << ", intercept " << setting.intercept
                     << ", standardize " << setting.standardize << ", quadratic "
                     << setting.quadratic << ", validation " << validation.index());
        const Table table = make_table({.family = family,
                                        .rows = kRows,
                                        .features = 3,
                                        .weighted = setting.weighted,
                                        .seed = ++seed});
        const Result result =
            run_audited(table, {.family = family,
                                .intercept = setting.intercept,
                                .standardize = setting.standardize,
                                .degrees = setting.quadratic ? std::vector{1, 2} : std::vector{1},
                                .lambdas = {3, 0.3, 0.03},
                                .validation = validation,
                                .solver = solver,
                                .verify = true});
        EXPECT_EQ(used_method(result, "gd"), solver == Solver::gradient_descent);
        if (HasFailure()) {
          return;
        }
      }
    }
  }
};
GLMSWEEP_TEST_ON_DEVICES(EverySetting);

TEST_P(EverySetting, Ridge) { check(Family::gaussian, Solver::automatic); }
TEST_P(EverySetting, Logistic) { check(Family::binomial, Solver::automatic); }
TEST_P(EverySetting, RidgeByGradientDescent) { check(Family::gaussian, Solver::gradient_descent); }
TEST_P(EverySetting, LogisticByGradientDescent) {
  check(Family::binomial, Solver::gradient_descent);
}

TEST_P(Optimality, OneLambdaTakesCholesky) {
  const Table table = make_table({.weighted = true});
  EXPECT_TRUE(
      used_method(run_audited(table, {.lambdas = {0.1}, .validation = KFold{4}}), "cholesky"));
}

TEST_P(Optimality, ManyLambdasShareAnEigendecomposition) {
  const Table table = make_table({.weighted = true});
  for (const bool standardize : {true, false}) {
    const Result result = run_audited(table, {.standardize = standardize,
                                              .lambdas = log_spaced(100, 1e-4, 151),
                                              .validation = KFold{3},
                                              .tolerance = 1e-11});
    EXPECT_TRUE(used_method(result, "eigen"));
  }
}

TEST_P(Optimality, LogisticPathsOfAnyLength) {
  const Table table = make_table({.family = Family::binomial});
  for (const int length : {1, 2, 3, 8, 9, 10, 17, 34}) {
    SCOPED_TRACE(length);
    run_audited(table, {.lambdas = log_spaced(1, 1e-4, length), .validation = KFold{3}});
  }
}

TEST_P(Optimality, IrregularLambdasDownToZero) {
  for (const Family family : kFamilies) {
    run_audited(make_table({.family = family, .features = 7}),
                {.lambdas = {1e4, 9999, 5, 0.1000001, 0.1, 0.0999999, 1e-3, 9e-4, 1e-9, 1e-10, 0},
                 .validation = KFold{4},
                 .verify = true});
  }
}

TEST_P(Optimality, TightToleranceIsReached) {
  for (const Family family : kFamilies) {
    run_audited(make_table({.family = family}),
                {.n_lambdas = 12, .validation = KFold{3}, .tolerance = 1e-12, .verify = true});
  }
}

TEST_P(Optimality, RandomShapesWeightsAndGrids) {
  for (std::uint64_t seed = 1; seed <= 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Random random(seed);
    const Family family = kFamilies[seed % 2];
    const Table table = make_table({.family = family,
                                    .rows = random.integer(25, 300),
                                    .features = random.integer(1, 40),
                                    .weighted = random.coin(),
                                    .signal = random.uniform(0, 4),
                                    .seed = seed});
    run_audited(table, {.family = family,
                        .intercept = random.coin(),
                        .standardize = random.coin(),
                        .n_lambdas = static_cast<int>(random.integer(1, 14)),
                        .validation = KFold{static_cast<int>(random.integer(2, 6))},
                        .seed = seed,
                        .verify = true});
  }
}

TEST_P(Optimality, RandomProblemsOverTheWholeModelSpace) {
  const std::uint64_t seeds = is_instrumented() ? 6 : 60;
  for (std::uint64_t seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Random random(seed);
    const Family family = kAllFamilies[seed % 3];
    const bool wide = seed % 4 == 0;
    const Table table =
        make_table({.family = family,
                    .rows = wide ? random.integer(20, 40) : random.integer(120, 250),
                    .features = wide ? random.integer(257, 300) : random.integer(1, 25),
                    .classes = random.integer(2, 5),
                    .targets = random.integer(1, 3),
                    .weighted = random.coin(),
                    .signal = random.uniform(0, 2),
                    .seed = seed});
    const std::array<Validation, 4> validations = {KFold{2}, Holdout{0.3}, TimeSeries{2},
                                                   NoValidation{}};
    Options options{.family = family,
                    .intercept = random.coin(),
                    .standardize = random.coin(),
                    .l1_ratios = {random.uniform(), random.coin() ? 1.0 : 0.0},
                    .n_lambdas = static_cast<int>(random.integer(1, 6)),
                    .lambda_min_ratio = random.uniform(0.003, 0.1),
                    .validation = validations.at(random.integer(0, 3)),
                    .seed = seed,
                    .verify = true};
    if (std::holds_alternative<KFold>(options.validation)) {
      options.repeats = 2;
    }
    // On few rows, even one unpenalised term could separate the classes.
    for (Index feature = 0; seed % 5 < 2 && feature < table.features; ++feature) {
      options.penalty_factors.push_back(feature == 1 && !wide ? 0 : std::exp(random.normal()));
    }
    EXPECT_EQ(used_method(run_audited(table, options), "working-set"), wide);
  }
}

TEST_P(Optimality, GradientDescentFitsEveryFamilyAndPenalty) {
  for (const Family family : kAllFamilies) {
    run_audited(
        make_table({.family = family, .rows = 101, .features = 5, .targets = 2, .weighted = true}),
        {.family = family,
         .penalty_factors = {0, 1, 2, 0.5, 1},
         .l1_ratios = penalties(),
         .lambdas = {0.2, 0.03},
         .validation = KFold{2},
         .solver = Solver::gradient_descent,
         .verify = true});
  }
}

TEST_P(Optimality, LeaveOneOutVerifiesInClosedFormAndByRefits) {
  for (const Family family : kAllFamilies) {
    for (const double l1_ratio : {0.0, 1.0}) {
      run_audited(make_table({.family = family, .rows = 13, .features = 3}),
                  {.family = family,
                   .paths = {{l1_ratio, {0.1}}},
                   .validation = LeaveOneOut{},
                   .verify = true});
    }
  }
}

TEST_P(Optimality, IterativeCertificatesAreMeasuredNotBounded) {
  const Table table = make_table({.family = Family::binomial});
  for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
    const Options options{.lambdas = log_spaced(1, 0.01, 12),
                          .validation = KFold{3},
                          .tolerance = 1e-3,
                          .solver = solver};
    const Result result = run_audited(table, options);
    const std::vector<PointAudit> audited = audit(table, options, result);
    for (size_t i = 0; i < audited.size(); ++i) {
      EXPECT_NEAR(result.points[i].kkt, audited[i].kkt.value, 1e-11);
    }
  }
}

TEST_P(Optimality, RunningOutOfIterationsIsReportedNotThrown) {
  const std::array<std::pair<Family, Solver>, 3> iterative = {
      {{Family::binomial, Solver::automatic},
       {Family::binomial, Solver::gradient_descent},
       {Family::gaussian, Solver::gradient_descent}}};
  for (const auto& [family, solver] : iterative) {
    SCOPED_TRACE(family_name(family));
    const Table table = make_table({.family = family});
    const Options options{.lambdas = {1e-2, 1e-3},
                          .validation = KFold{3},
                          .tolerance = 1e-12,
                          .max_iterations = 2,
                          .solver = solver,
                          .verify = true};
    const Result result = run(table, options);
    expect_honest(table, options, result);
    EXPECT_EQ(curve(result, &Point::converged), std::vector<bool>(2, false));
    EXPECT_TRUE(result.verification.value_or(Verification{}).passed);
  }
}

}  // namespace
}  // namespace glmsweep::test
