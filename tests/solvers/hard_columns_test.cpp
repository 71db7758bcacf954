// Constant, duplicated, rare and badly centred columns.
#include <array>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using HardColumns = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(HardColumns);

TEST_P(HardColumns, ConstantColumnsGetExactlyZeroAndChangeNothing) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .features = 3, .weighted = true});
    const Table padded = table.with_new_column([](Index) { return 0.0; })
                             .with_new_column([](Index) { return 0.1; })
                             .with_columns({3, 0, 1, 4, 2});
    Options options = tight_penalties(family, table.rows());
    options.lambdas.push_back(0);
    const Result expected = run(table, options);
    const Result found = run_audited(padded, options);
    for (Index point = 0; point < std::ssize(found.points); ++point) {
      std::vector<double> rest;
      for (Index output = 0; output < found.model.outputs(); ++output) {
        const std::vector<double> b = output_of(found, full_fit(found, point), output);
        EXPECT_EQ(b[1], 0);
        EXPECT_EQ(b[4], 0);
        rest.insert(rest.end(), {b[0], b[2], b[3], b[5]});
      }
      EXPECT_TRUE(all_close(rest, full_fit(expected, point), kSameModel));
    }
  }
}

TEST_P(HardColumns, AColumnConstantOnOneTrainingSetIsZeroThereOnly) {
  for (const Family family : kAllFamilies) {
    for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
      const Table table =
          make_table({.family = family, .features = 3}).with_new_column([](Index row) {
            return row % 6 == 1 ? 5.0 : 0.3;
          });
      Options options = tight_penalties(family, table.rows());
      options.lambdas = {0.02};
      options.solver = solver;
      options.verify = true;
      const Result result = run_audited(table, options);
      EXPECT_NE(fold_fit(result, 0, 0).back(), 0);
      for (Index point = 0; point < std::ssize(result.points); ++point) {
        EXPECT_EQ(fold_fit(result, 1, point).back(), 0);
      }
    }
  }
}

TEST_P(HardColumns, WithoutAnInterceptAConstantColumnStays) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .features = 2});
    const Table padded =
        table.with_new_column([](Index) { return 4.0; }).with_new_column([](Index) { return 0.0; });
    Options options = tight_penalties(family, table.rows());
    options.lambdas = {0.1, 0};
    const Result plain = run(table, options);
    std::vector<double> expected;
    for (Index output = 0; output < plain.model.outputs(); ++output) {
      const std::vector<double> b = output_of(plain, full_fit(plain, 1), output);
      expected.insert(expected.end(), {0, b[1], b[2], b[0] / 4, 0});
    }
    options.intercept = false;
    options.verify = true;
    EXPECT_TRUE(all_close(full_fit(run_audited(padded, options), 1), expected, kSameModel));
  }
}

TEST_P(HardColumns, ASquareThatIsConstantGetsZero) {
  const Table table = make_table({.features = 1}).with_new_column([](Index row) {
    return row % 2 == 0 ? -1.0 : 1.0;
  });
  const Result result =
      run_audited(table, {.degrees = {2}, .lambdas = {0.1, 0}, .validation = KFold{3}});
  EXPECT_EQ(result.model.coefficients.back(), 0);
  EXPECT_EQ(result.points.back().nonzero, 4);
}

TEST_P(HardColumns, ANearlyConstantIndicatorInManyFloat32Rows) {
  const Index rows = is_instrumented() ? 3001 : 1000003;
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .rows = rows, .features = 0})
                            .with_new_column([](Index row) { return row % 7 < 3 ? 2.0 : -1.0; })
                            .with_new_column([](Index row) { return row < 5 ? 0.0 : 1.0; });
    const std::vector<float> narrow(table.x.begin(), table.x.end());
    Options options = tight_options(family, rows);
    options.paths = {{0, {0.1}}, {1, {1e-4}}};
    const Dataset data(MatrixView::row_major(narrow.data(), rows, 2), table.y);
    const Result expected = run_audited(table, options);
    EXPECT_TRUE(same_sweep(run(data, options), expected, kSameModel));
    options.precision = Precision::float32;
    options.tolerance.reset();
    const Result single = run(data, options);
    EXPECT_TRUE(single.model.converged);
    EXPECT_TRUE(all_close(curve(single, &Point::cv_mean), curve(expected, &Point::cv_mean), 1e-4));
  }
}

TEST_P(HardColumns, ALargeMeanWithASmallSpreadChangesNothing) {
  constexpr std::array kShifts = {46.0, 1.7e9};
  constexpr std::array kScales = {1e-4, 60.0};
  for (const Family family : kAllFamilies) {
    Table plain = make_table({.family = family, .features = 4});
    Table hard = plain;
    for (Index row = 0; row < plain.rows(); ++row) {
      for (Index j = 0; j < std::ssize(kShifts); ++j) {
        hard.at(row, j) = kShifts[j] + kScales[j] * plain.at(row, j);
        plain.at(row, j) = (hard.at(row, j) - kShifts[j]) / kScales[j];  // With the same rounding.
      }
    }
    Options options = tight_penalties(family, plain.rows());
    options.lambdas.push_back(0);
    const Result expected = run(plain, options);
    // A float64 intercept near 1e7 cannot carry a certificate much below this.
    options.tolerance = 1e-7;
    options.verify = true;
    const Result found = run_audited(hard, options);
    EXPECT_FALSE(warns(found, "rank"));
    EXPECT_TRUE(all_close(curve(found, &Point::cv_mean), curve(expected, &Point::cv_mean), 1e-6));
    EXPECT_TRUE(all_close(found.model.predict(hard.x_view()),
                          expected.model.predict(plain.x_view()), 1e-5));
  }
}

TEST_P(HardColumns, DependentColumnsShareTheirCoefficientAtZeroLambda) {
  struct Copy {
    double scale;
    double shift;
  };
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .features = 2});
    Options options = tight_options(family, table.rows());
    options.lambdas = {0};
    const Result plain = run(table, options);
    EXPECT_FALSE(warns(plain, "rank"));

    for (const Copy copy : {Copy{1, 0}, Copy{1, 2}, Copy{-30, 0}}) {
      for (const bool standardize : {true, false}) {
        SCOPED_TRACE(::testing::Message() << family_name(family) << ", " << copy.scale << " x + "
                                          << copy.shift << ", standardize " << standardize);
        options.standardize = standardize;
        options.l1_ratios = {copy.shift == 0 ? 0.0 : 1.0};  // It has no say at lambda 0.
        const Result found = run_audited(table.with_new_column([&](Index row) {
          return copy.scale * table.at(row, 0) + copy.shift;
        }),
                                         options);
        // Least norm in unit-variance units gives each of the two half of the effect.
        std::vector<double> expected;
        for (Index output = 0; output < plain.model.outputs(); ++output) {
          const std::vector<double> b = output_of(plain, plain.model.coefficients, output);
          const double half = b[1] / 2 / copy.scale;
          expected.insert(expected.end(), {b[0] - half * copy.shift, b[1] / 2, b[2], half});
        }
        EXPECT_TRUE(all_close(found.model.coefficients, expected, kSameModel));
        EXPECT_TRUE(warns(found, "rank"));
      }
    }
  }
}

TEST_P(HardColumns, DependentColumnsNeedNoWarningWithAPenalty) {
  for (const Family family : kAllFamilies) {
    const Table table = make_table({.family = family, .features = 3});
    const Table copied = table.with_columns({0, 1, 2, 0});
    const Options options = tight_penalties(family, table.rows());
    const Result plain = run(table, options);
    const Result result = run_audited(copied, options);
    EXPECT_FALSE(warns(result, "rank"));
    for (Index point = 0; point < std::ssize(result.points); ++point) {
      if (result.points[point].l1_ratio < 1) {
        EXPECT_NEAR(full_fit(result, point)[1], full_fit(result, point)[4], kSameModel);
      } else {
        // The lasso may share a coefficient in any way.
        EXPECT_TRUE(all_close(predict_at(result, point, copied.x_view()),
                              predict_at(plain, point, table.x_view()), kSameModel));
      }
    }
  }
}

TEST_P(HardColumns, UnstandardisedScalesReachTheOptimumUnderEveryPenalty) {
  for (const Family family : kAllFamilies) {
    Table table = make_table({.family = family, .rows = 151, .features = 8});
    const std::vector<double> scales = log_spaced(1e-3, 1e4, 8);
    for (size_t entry = 0; entry < table.x.size(); ++entry) {
      table.x[entry] *= scales[entry % scales.size()];
    }
    run_audited(table, {.family = family,
                        .standardize = false,
                        .l1_ratios = penalties(),
                        .lambdas = {100, 0.1, 1e-5},
                        .validation = KFold{2},
                        .verify = true});
  }
}

TEST_P(HardColumns, PowersOfAnIndicatorHaveNoPartInTheFit) {
  for (const Family family : kAllFamilies) {
    Table table = make_table({.family = family, .rows = 61, .features = 1, .weighted = true})
                      .with_new_column([](Index row) { return row % 3 == 0 ? 1 : 0; });
    table.weights[4] = 0;
    table.at(4, 1) = 7;
    Options options{.family = family,
                    .degrees = {3},
                    .lambdas = {0.1},
                    .validation = KFold{2},
                    .tolerance = 1e-10,
                    .verify = true};
    const Result result = run_audited(table, options);
    // The terms are a, f, a^2, a f, f^2, a^3, a^2 f, a f^2 and f^3.
    const std::vector<double> beta = output_of(result, result.model.coefficients, 0);
    ASSERT_EQ(beta.size(), 10);
    EXPECT_EQ(count_nonzero(std::array{beta[5], beta[8], beta[9]}), 0);
    EXPECT_EQ(count_nonzero(beta), 7);
  }
}

}  // namespace
}  // namespace glmsweep::test
