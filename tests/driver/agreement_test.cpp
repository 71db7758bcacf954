// A GPU gives the CPU's answers.
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class Agreement : public SweepTest {
 protected:
  static void check(const Table& table, Options options, double relative) {
    options.device = "cpu";
    options.keep_path = true;
    options.keep_folds = true;
    const Result on_cpu = sweep(table.dataset(), options);
    expect_honest(table, options, on_cpu);
    const Result on_gpu = run_audited(table, options);
    EXPECT_EQ(curve(on_cpu, &Point::converged), curve(on_gpu, &Point::converged));
    EXPECT_EQ(on_gpu.folds, on_cpu.folds);
    EXPECT_EQ(on_gpu.chosen, on_cpu.chosen);
    EXPECT_TRUE(same_sweep(on_gpu, on_cpu, relative));
  }
};
GLMSWEEP_TEST_ON_GPU(Agreement);

TEST_P(Agreement, DirectSolvesOfFewAndManyLambdas) {
  for (const int length : {1, 151}) {
    for (const bool standardize : {true, false}) {
      check(make_table({.weighted = true}),
            {.standardize = standardize, .n_lambdas = length, .validation = KFold{4}}, 1e-9);
    }
  }
}

TEST_P(Agreement, DirectSolvesOfPolynomialsWithoutAPenalty) {
  check(make_table({.features = 1}),
        {.degrees = {1, 4, 8}, .lambdas = {1e-3, 0}, .validation = KFold{3}}, 1e-9);
}

TEST_P(Agreement, DirectSolvesOfRankDeficientData) {
  check(make_table({.features = 3}).with_columns({0, 1, 2, 1}),
        {.lambdas = {0}, .validation = Holdout{}}, 1e-9);
}

TEST_P(Agreement, IterativeSolves) {
  for (const Family family : kFamilies) {
    for (const Solver solver : {Solver::automatic, Solver::gradient_descent}) {
      const Table table = make_table({.family = family, .weighted = true});
      Options options = tight_options(family, table.rows());
      options.solver = solver;
      check(table, options, kSameModel);
    }
  }
}

TEST_P(Agreement, EveryFamilyAndPenaltyOnTallAndWideData) {
  for (const Family family : kAllFamilies) {
    for (const Index rows : {101, 19}) {
      Options options = tight_penalties(family, rows);
      options.lambdas = {0.1};
      check(make_table(
                {.family = family, .rows = rows, .features = rows > 99 ? 41 : 257, .targets = 2}),
            options, kSameModel);
    }
  }
}

TEST_P(Agreement, OneDatasetServesBothDevicesInTurn) {
  const Table table = make_table({});
  const Dataset data = table.dataset();
  const Options options{.lambdas = {0.1}, .validation = KFold{3}, .device = "cpu"};
  const Result first = run(data, options);
  EXPECT_TRUE(all_close(sweep(data, options).model.coefficients, first.model.coefficients, 1e-9));
  EXPECT_TRUE(same_sweep(run(data, options), first, 0));
}

TEST_P(Agreement, AMissingGpuIsAnErrorNotAFallback) {
  const Table table = make_table({});
  const std::string missing = "cuda:" + std::to_string(devices().gpus.size());
  EXPECT_THROW(sweep(table.dataset(), {.device = missing}), DeviceError);
}

}  // namespace
}  // namespace glmsweep::test
