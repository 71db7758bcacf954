// Stopping a sweep, and going on with it.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <fstream>

#include "host/base/part_names.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using ::testing::HasSubstr;

class Checkpoints : public SweepTest {
 protected:
  Options saving(Options options, double seconds = 0) const {
    options.device = device();
    options.checkpoint = {folder(), true, seconds};
    return options;
  }
  std::string folder() const { return scratch_.path() / "saved"; }
  std::vector<std::filesystem::path> parts() const { return detail::list_parts(folder()); }

  /// Cancels at the first report with at least this share of the models done.
  static void stop_at(double share, const Table& table, Options options) {
    options.progress = [=](const Progress& progress) {
      if (static_cast<double>(progress.models_done) >= share * static_cast<double>(progress.models))
        throw Cancelled();
    };
    EXPECT_THROW(sweep(table.dataset(), options), Cancelled);
  }

  static std::string refusal(const Table& table, const Options& options) {
    try {
      sweep(table.dataset(), options);
    } catch (const InputError& error) {
      return error.what();
    }
    return "(accepted)";
  }

  const Table logistic = make_table({.family = Family::binomial, .rows = 61, .features = 3});
  const Options path{.lambdas = log_spaced(1, 0.1, 5), .validation = KFold{2}, .tolerance = 1e-10};

 private:
  Scratch scratch_;
};
GLMSWEEP_TEST_ON_DEVICES(Checkpoints);

TEST_P(Checkpoints, EveryMethodGoesOnToTheSameResultOnOtherThreadsAndDevices) {
  Random random(3);
  for (auto [name, table, options] : every_method(is_instrumented())) {
    SCOPED_TRACE(name);
    options.device = "cpu";
    const Result expected = sweep(table.dataset(), options);
    for (int round = 0; round < (is_instrumented() ? 1 : 4); ++round) {
      std::filesystem::remove_all(folder());
      // With a long interval, only cancelling saves.
      Options own = saving(options, round % 2 == 0 ? 0 : 1e6);
      stop_at(random.uniform(0, 0.6), table, own);
      own.threads = 3;
      own.device = "cpu";
      stop_at(random.uniform(0.6, 1), table, own);
      EXPECT_TRUE(same_result(sweep(table.dataset(), saving(options)), expected));
    }
  }
}

TEST_P(Checkpoints, FinishedModelsAreNotSolvedAgain) {
  const Table wide = make_table({.rows = 12, .features = 257});
  Options lasso = path;
  lasso.l1_ratios = {1};
  for (const auto& [table, options] : {std::pair(&logistic, path), {&wide, lasso}}) {
    std::filesystem::remove_all(folder());
    const Result whole = sweep(table->dataset(), saving(options));
    EXPECT_EQ(whole.plan.resumed_models, 0);
    EXPECT_EQ(sweep(table->dataset(), saving(options)).plan.evaluations, 0);

    std::filesystem::remove_all(folder());
    stop_at(0.55, *table, saving(options));
    const Result rest = sweep(table->dataset(), saving(options));
    EXPECT_GT(2 * rest.plan.resumed_models, rest.models);
    EXPECT_LT(rest.plan.resumed_models, rest.models);
    EXPECT_LT(rest.plan.passes, whole.plan.passes * 3 / 4);
  }
}

TEST_P(Checkpoints, BatchesOfTargetsGoOnWithOtherMemory) {
  if (is_instrumented()) GTEST_SKIP() << "too slow";
  const Table table = make_table({.rows = 201, .features = 20, .targets = 150});
  for (const bool is_shared : {false, true}) {
    std::filesystem::remove_all(folder());
    Options options{.n_lambdas = 20,
                    .repeats = 2,
                    .select_shared = is_shared,
                    .device = device(),
                    .keep_predictions = true};
    const Result expected = sweep(table.dataset(), options);
    options = saving(options);
    for (const auto& [share, mebibytes] : {std::pair(0.2, 16), {0.4, 40}, {0.8, 8}}) {
      options.memory = Index{mebibytes} << 20;
      stop_at(share, table, options);
    }
    options.memory = 0;
    const Result found = sweep(table.dataset(), options);
    EXPECT_GE(found.plan.resumed_models, found.models);
    EXPECT_TRUE(same_result(found, expected));
  }
}

TEST_P(Checkpoints, OtherDataOrStatisticsAreRefusedAndNothingIsLost) {
  stop_at(0.5, logistic, saving(path));
  const auto before = parts();
  Table other = logistic;
  other.at(60, 2) += 1e-9;
  EXPECT_THAT(refusal(other, saving(path)), HasSubstr("differs from that one in its data,"));
  const std::vector<std::pair<std::function<void(Options&)>, const char*>> changes = {
      {[](Options& o) { o.standardize = false; }, "standardisation"},
      {[](Options& o) { o.lambdas.pop_back(); }, "grid"},
      {[](Options& o) { o.lower = {0}; }, "bounds"},
      {[](Options& o) { o.class_weights.balanced = true; }, "class weights"},
      {[](Options& o) { o.seed = 1; }, "seed"},
      {[](Options& o) { o.tolerance = 1e-3; }, "tolerance"}};
  for (const auto& [change, words] : changes) {
    Options options = saving(path);
    change(options);
    EXPECT_THAT(refusal(logistic, options), HasSubstr(words));
  }
  EXPECT_EQ(parts(), before);

  // The layout, and what is kept, may change.
  std::vector<double> columns;
  for (Index k = 0; k < std::ssize(logistic.x); ++k) columns.push_back(logistic.at(k % 61, k / 61));
  Options keeping = saving(path);
  keeping.keep_path = true;
  const Dataset transposed(MatrixView::column_major(columns.data(), 61, 3), logistic.y);
  EXPECT_GT(sweep(transposed, keeping).plan.resumed_models, 0);
}

TEST_P(Checkpoints, ADamagedPartIsSolvedAgainWithAWarning) {
  Options plain = path;
  plain.device = "cpu";
  const Result expected = sweep(logistic.dataset(), plain);
  for (const bool is_cut : {true, false}) {
    std::filesystem::remove_all(folder());
    stop_at(0.5, logistic, saving(path));
    const std::filesystem::path part = parts().at(0);
    if (is_cut) {
      std::filesystem::resize_file(part, std::filesystem::file_size(part) - 11);
    } else {
      std::fstream(part, std::ios::in | std::ios::out | std::ios::binary).seekp(140) << "changed";
    }
    Result found = sweep(logistic.dataset(), saving(path));
    EXPECT_THAT(found.warnings.at(0), HasSubstr(part.string() + " is cut short or damaged"));
    found.warnings.erase(found.warnings.begin());
    EXPECT_TRUE(same_result(found, expected));
  }
}

TEST_P(Checkpoints, AFreshStartReplacesOnlyThePartsOfAnotherSweep) {
  stop_at(0.5, logistic, saving(path));
  std::ofstream(folder() + "/notes.txt") << "mine";
  const auto first = parts();
  Options afresh = saving(path);
  afresh.checkpoint.resume = false;
  EXPECT_EQ(sweep(logistic.dataset(), afresh).plan.resumed_models, 0);
  EXPECT_THAT(parts(), ::testing::IsSupersetOf(first));
  afresh.seed = 1;
  sweep(logistic.dataset(), afresh);
  EXPECT_FALSE(std::filesystem::exists(first.at(0)));
  EXPECT_TRUE(std::filesystem::exists(folder() + "/notes.txt"));
}

TEST_P(Checkpoints, AShortSweepWritesNothingAndABadFolderIsRefusedAtOnce) {
  sweep(logistic.dataset(), saving(path, 1e6));
  EXPECT_FALSE(std::filesystem::exists(folder()));
  std::ofstream(folder()) << "a file";
  EXPECT_THAT(refusal(logistic, saving(path)), HasSubstr("is not a folder that can be written"));
}

TEST_P(Checkpoints, ASaveThatFailsOnlyWarns) {
  Options options = saving(path);
  options.progress = [&](const Progress&) { std::ofstream(folder()) << "in the way"; };
  const Result result = sweep(logistic.dataset(), options);
  EXPECT_TRUE(result.model.converged);
  EXPECT_TRUE(warns(result, "a checkpoint could not be saved"));
}

TEST_P(Checkpoints, ASavePastTheLimitOnFileSizesOnlyWarns) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit lowered{100, before.rlim_max};
  Options options = saving(path);
  options.progress = [&](const Progress&) { setrlimit(RLIMIT_FSIZE, &lowered); };
  const Result result = sweep(logistic.dataset(), options);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(result.model.converged);
  EXPECT_TRUE(warns(result, "File too large"));
}

TEST_P(Checkpoints, ASweepThatIsStoppedTellsOfASaveThatFailed) {
  Options options = saving(path);
  options.progress = [&](const Progress& progress) {
    std::ofstream(folder()) << "in the way";
    if (progress.models_done == progress.models) throw Cancelled();
  };
  EXPECT_THAT([&] { sweep(logistic.dataset(), options); },
              ::testing::ThrowsMessage<DeviceError>(HasSubstr("could not be saved")));
}

}  // namespace
}  // namespace glmsweep::test
