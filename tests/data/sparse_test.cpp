// A sparse x gives what its dense copy gives.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/scratch.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Sparse : public SweepTest {
 protected:
  static Dataset dataset(const Table& table, const MatrixView& x) {
    return {x, table.y_view(), table.dataset().weights()};
  }

  /// The dense copy is solved on the CPU, and the sparse result is audited from the definitions.
  static Result expect_as_dense(const Table& table, Options options, bool by_columns = false) {
    const Compressed x(table, by_columns);
    Result found = run(dataset(table, x.view()), options);
    EXPECT_TRUE(found.plan.is_sparse);
    EXPECT_THAT(curve(found, &Point::converged), ::testing::Each(true));
    expect_honest(table, options, found);
    options.device = "cpu";
    options.keep_path = options.keep_folds = true;
    const Result expected = sweep(table.dataset(), options);
    EXPECT_FALSE(expected.plan.is_sparse);
    if (std::holds_alternative<LeaveOneOut>(options.validation)) {
      EXPECT_TRUE(all_close(found.cv_means, expected.cv_means, 1e-9));
      EXPECT_TRUE(all_close(found.path, expected.path, 1e-9));
    } else {
      EXPECT_TRUE(same_sweep(found, expected, 1e-5));
    }
    EXPECT_TRUE(all_close(found.term_scales, expected.term_scales, 1e-12));
    EXPECT_TRUE(
        all_close(found.model.predict(x.view()), found.model.predict(table.x_view()), 1e-9));
    EXPECT_EQ(found.warnings, expected.warnings);
    return found;
  }

  static Options small_grid(Family family, Index rows, double l1_ratio) {
    return {.family = family,
            .l1_ratios = {l1_ratio},
            .lambdas = {0.2, 0.1},
            .validation = cyclic_folds(rows, 2),
            .tolerance = 1e-9};
  }

  /// Far too large to be dense. Each row has a few frequent features, and two of its own.
  struct Hashed {
    Hashed(Index rows, Index features) : columns(features) {
      Random random(3);
      for (Index i = 0; i < rows; ++i) {
        y.push_back(random.normal());
        for (Index k = 0; k < 5; ++k) {
          const Index word = k < 3 ? random.integer(0, 30) : 31 + 2 * i + k;
          indices.push_back(word * 7919 % columns);
          data.push_back(1);
          y.back() += word < 4 ? 2 : 0;
        }
        indptr.push_back(std::ssize(data));
      }
    }
    MatrixView x() const {
      return MatrixView::csr(data.data(), indices.data(), indptr.data(), std::ssize(y), columns,
                             std::ssize(data));
    }

    Index columns;
    std::vector<float> data;
    std::vector<Index> indices;
    std::vector<Index> indptr = {0};
    std::vector<double> y;
  };
};
GLMSWEEP_TEST_ON_DEVICES(Sparse);

TEST_P(Sparse, RandomSweepsEqualThoseOfTheDenseCopy) {
  for (int seed = 0; seed < (is_instrumented() ? 6 : 60); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Family family = kAllFamilies[seed % 3];
    const Table table =
        make_sparse_table({.family = family,
                           .rows = random.integer(60, 140),
                           .features = random.integer(40, 70),
                           .targets = family == Family::gaussian && random.coin() ? 3 : 1,
                           .weighted = random.coin(),
                           .seed = static_cast<std::uint64_t>(seed)});
    Options options = small_grid(family, table.rows(), seed / 3 % 2 == 0 ? 0 : 0.6);
    options.intercept = random.integer(0, 3) > 0;
    options.standardize = random.coin();
    for (Index j = 0; seed % 4 == 3 && j < table.features; ++j)
      options.penalty_factors.push_back(j == 2 ? 0 : random.uniform(0.5, 2));
    const std::vector<Validation> kinds = {KFold{3}, Holdout{0.3}, TimeSeries{2}, NoValidation{}};
    options.validation = kinds[random.integer(0, 3)];
    expect_as_dense(table, options, random.coin());
  }
}

TEST_P(Sparse, WideDataEqualsItsDenseCopyByEachMethod) {
  struct Case {
    Family family;
    double l1_ratio;
    const char* method;
  };
  for (const auto& [family, l1_ratio, method] :
       {Case{Family::gaussian, 0, "dual"}, Case{Family::gaussian, 0.5, "working-set"},
        Case{Family::binomial, 0, "newton-cg"}, Case{Family::binomial, 0.5, "working-set"},
        Case{Family::multinomial, 0, "newton-cg"}, Case{Family::multinomial, 0.5, "working-set"}}) {
    SCOPED_TRACE(::testing::Message() << family_name(family) << ' ' << l1_ratio);
    const Table table =
        make_sparse_table({.family = family, .rows = 50, .features = 800, .weighted = true});
    Options options = small_grid(family, table.rows(), l1_ratio);
    if (is_instrumented()) options.lambdas = {0.5};
    EXPECT_TRUE(used_method(expect_as_dense(table, options), method));
  }
}

TEST_P(Sparse, LeaveOneOutAndAutomaticListsEqualThoseOfTheDenseCopy) {
  for (const Index features : {40, 400}) {
    const Table table = make_sparse_table({.rows = 70, .features = features});
    expect_as_dense(table, {.n_lambdas = 4, .lambda_min_ratio = 1e-3, .validation = LeaveOneOut{}});
  }
  // It is wide only with its empty columns, which shortens an automatic list.
  const Table table = make_sparse_table({.rows = 60, .features = 64});
  expect_as_dense(table,
                  {.l1_ratios = {0.5}, .n_lambdas = 3, .validation = KFold{2}, .tolerance = 1e-9});
}

TEST_P(Sparse, PolynomialTermsEqualThoseOfTheDenseCopy) {
  Table table = make_sparse_table({.rows = 150, .features = 15});
  for (Index i = 0; i < table.rows(); ++i) {
    table.at(i, 1) = table.at(i, 1) != 0 ? 1 : 0;
    table.at(i, 2) = 0;
  }
  Options options = small_grid(Family::gaussian, table.rows(), 0);
  options.degrees = {1, 2};
  expect_as_dense(table, options);
}

TEST_P(Sparse, TooManyPolynomialTermsAreRefusedWithTheirCount) {
  const Hashed data(20, 10'000);
  EXPECT_THAT(
      [&] {
        run({data.x(), data.y}, {.degrees = {2}});
      },
      ThrowsMessage<InputError>(HasSubstr("gives 50015000 terms")));
  const Table table = make_sparse_table({.rows = 400, .features = 100});
  const Compressed x(table);
  EXPECT_THAT([&] { run(dataset(table, x.view()), {.degrees = {3}, .memory = 1 << 20}); },
              ThrowsMessage<InputError>(HasSubstr("gives 176850 terms")));
}

TEST_P(Sparse, OtherMetricsAndPredictionsEqualThoseOfTheDenseCopy) {
  const Table table = make_sparse_table({.family = Family::binomial, .rows = 80, .features = 300});
  const Compressed x(table);
  Options options = small_grid(Family::binomial, table.rows(), 0.5);
  options.metric = Metric::error;
  options.keep_predictions = options.keep_traces = true;
  const Result found = run(dataset(table, x.view()), options);
  options.device = "cpu";
  const Result expected = sweep(table.dataset(), options);
  EXPECT_TRUE(all_close(found.cv_means, expected.cv_means, 1e-12));
  EXPECT_TRUE(all_close(found.predictions, expected.predictions, 1e-6));
  ASSERT_FALSE(found.traces.empty());
  EXPECT_EQ(found.traces[0].term, expected.traces[0].term);
  EXPECT_TRUE(all_close(found.model.score(dataset(table, x.view()), Metric::logloss),
                        expected.model.score(table.dataset(), Metric::logloss), 1e-6));
}

TEST_P(Sparse, ATermFarFromZeroKeepsItsDigits) {
  Table table = make_sparse_table({.family = Family::binomial, .rows = 120, .features = 40});
  const Options options = small_grid(Family::binomial, table.rows(), 0);
  const Result near = run(table, options);
  for (Index i = 0; i < table.rows(); ++i) table.at(i, 2) += 1e8;
  const Result far = run(dataset(table, Compressed(table).view()), options);
  EXPECT_TRUE(far.model.converged);
  EXPECT_TRUE(all_close(far.cv_means, near.cv_means, 1e-7));
}

TEST_P(Sparse, TheArithmeticFollowsTheCostAndNotTheForm) {
  const Table full = make_table({});
  const Options options = small_grid(Family::gaussian, full.rows(), 0);
  const Result found = run(dataset(full, Compressed(full).view()), options);
  EXPECT_FALSE(found.plan.is_sparse);
  EXPECT_TRUE(same_sweep(found, run(full, options), 0));
  if (is_instrumented()) return;
  const Table tall = make_sparse_table({.rows = 4000, .features = 300});
  const Result from_dense = run_audited(tall, small_grid(Family::gaussian, tall.rows(), 0));
  EXPECT_TRUE(from_dense.plan.is_sparse);
  EXPECT_TRUE(used_method(from_dense, "cholesky") || used_method(from_dense, "eigen"));
}

TEST_P(Sparse, UnsortedAndRepeatedIndicesAndStoredZerosMeanWhatTheyDoInScipy) {
  const Table table = make_sparse_table({.rows = 60, .features = 40});
  const Compressed tidy(table);
  Compressed untidy = tidy;
  untidy.data.clear();
  untidy.indices.clear();
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index k = tidy.indptr[i + 1]; k-- > tidy.indptr[i];) {
      untidy.data.insert(untidy.data.end(), {tidy.data[k] / 2, 0, tidy.data[k] / 2});
      untidy.indices.insert(untidy.indices.end(), {tidy.indices[k], 5, tidy.indices[k]});
    }
    untidy.indptr[i + 1] = static_cast<std::int32_t>(untidy.data.size());
  }
  const Compressed before = untidy;
  const Options options = small_grid(Family::gaussian, table.rows(), 0);
  EXPECT_TRUE(same_sweep(run(dataset(table, untidy.view()), options),
                         run(dataset(table, tidy.view()), options), 0));
  EXPECT_EQ(untidy.indices, before.indices);
  EXPECT_EQ(untidy.view()(7, 2), table.at(7, 2));
}

TEST_P(Sparse, BrokenArraysAreRefusedWithThePlace) {
  const std::vector<double> y = {1, 2, 4};
  const auto error = [&](std::vector<double> data, std::vector<int> indices,
                         std::vector<int> indptr) {
    try {
      run({MatrixView::csr(data.data(), indices.data(), indptr.data(), 3, 9, 3), y},
          {.validation = NoValidation{}});
    } catch (const InputError& refusal) {
      return std::string(refusal.what());
    }
    return std::string();
  };
  EXPECT_EQ(error({1, 2, 3}, {0, 8, 1}, {0, 1, 2, 3}), "");
  EXPECT_THAT(error({1, 2, 3}, {0, 9, 1}, {0, 1, 2, 3}), HasSubstr("in row 2: indices[1] is 9"));
  EXPECT_THAT(error({1, 2, 3}, {0, 1, -1}, {0, 1, 2, 3}), HasSubstr("in row 3: indices[2] is -1"));
  EXPECT_THAT(error({1, 2, 3}, {0, 1, 2}, {1, 1, 2, 3}), HasSubstr("starts at 1"));
  EXPECT_THAT(error({1, 2, 3}, {0, 1, 2}, {0, 2, 1, 3}), HasSubstr("at row 2: indptr[2] is 1"));
  EXPECT_THAT(error({1, 2, 3}, {0, 1, 2}, {0, 1, 2, 4}), HasSubstr("at row 3: indptr[3] is 4"));
  EXPECT_THAT(error({1, NAN, 3}, {0, 6, 2}, {0, 1, 2, 3}), HasSubstr("NaN at row 2, column 7"));
  const Hashed data(3, 1);
  EXPECT_THAT([&] { Dataset(y, data.x()); }, ThrowsMessage<InputError>(HasSubstr("y is sparse")));
}

TEST_P(Sparse, ALassoOfManyColumnsIsVerifiedAndKeptByItsNonzeros) {
  if (is_instrumented()) GTEST_SKIP() << "too large";
  const Hashed data(1500, 1'000'003);
  const Options options{.l1_ratios = {1},
                        .n_lambdas = 40,
                        .lambda_min_ratio = 0.03,
                        .validation = KFold{3},
                        .verify = true,
                        .memory = Index{160} << 20};
  const Result result = run({data.x(), data.y}, options);
  EXPECT_THAT(curve(result, &Point::converged), ::testing::Each(true));
  EXPECT_TRUE(result.verification.value().passed);
  EXPECT_LT(result.plan.peak_memory, Index{32} << 20);
  // Of the two features that only one row has, the lasso takes one.
  EXPECT_LE(result.points.back().nonzero, 1500);

  EXPECT_TRUE(result.path.empty() && result.fold_path.empty());
  EXPECT_EQ(result.sparse_fold_path.indptr.size(), 3 * 40 + 1);
  const SparseModels& path = result.sparse_path;
  ASSERT_EQ(path.indptr.size(), 40 + 1);
  std::vector<double> chosen(result.model.coefficients.size());
  for (Index k = path.indptr[result.chosen[0]]; k < path.indptr[result.chosen[0] + 1]; ++k)
    chosen[path.indices[k]] = path.data[k];
  EXPECT_EQ(chosen, result.model.coefficients);
}

TEST_P(Sparse, ASmallBudgetChangesNothingOrIsRefused) {
  const Table table = make_sparse_table(
      {.family = Family::binomial, .rows = is_instrumented() ? 200 : 9000, .features = 100});
  const Compressed x(table);
  Options options = small_grid(Family::binomial, table.rows(), 0);
  const Result roomy = run(dataset(table, x.view()), options);
  options.memory = Index{8} << 20;
  const Result tight = run(dataset(table, x.view()), options);
  EXPECT_LE(tight.plan.peak_memory, options.memory);
  EXPECT_TRUE(same_sweep(tight, roomy, 1e-6));
  options.memory = 1 << 20;
  EXPECT_THROW(run(dataset(table, x.view()), options), DeviceError);
}

TEST_P(Sparse, ACheckpointResumesWhetherItIsOfTheSparseOrTheDenseForm) {
  const Table table = make_sparse_table({.family = Family::binomial, .rows = 50, .features = 400});
  const Compressed x(table);
  Options options = small_grid(Family::binomial, table.rows(), 0.5);
  options.lambdas = {0.4, 0.25, 0.15};
  const Result whole = run(dataset(table, x.view()), options);
  for (const MatrixView& first : {x.view(), table.x_view()}) {
    const Scratch folder;
    Options stopped = options;
    stopped.checkpoint = {(folder.path() / "parts").string(), false, 0};
    stopped.progress = [](const Progress& progress) {
      if (progress.models_done > 0) throw Cancelled();
    };
    EXPECT_THROW(run(dataset(table, first), stopped), Cancelled);
    stopped.progress = {};
    stopped.checkpoint.resume = true;
    const Result resumed = run(dataset(table, x.view()), stopped);
    EXPECT_GT(resumed.plan.resumed_models, 0);
    EXPECT_TRUE(same_sweep(resumed, whole, 1e-6));
  }
}

}  // namespace
}  // namespace glmsweep::test
