// Runs on three ranks. Every rank makes every call, whatever it has found so far.
#include <gmock/gmock.h>
#include <mpi.h>

#include <numeric>
#include <thread>

#include "glmsweep/glmsweep.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/results.hpp"
#include "tests/support/scratch.hpp"

namespace glmsweep::test {
namespace {

using ::testing::HasSubstr;

int rank_in(MPI_Comm ranks = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(ranks, &rank);
  return rank;
}

class OnRanks : public DeviceTest {
 protected:
  /// Ranks 0 and 1 make a pair, and rank 2 is alone.
  OnRanks() { MPI_Comm_split(MPI_COMM_WORLD, rank_in() / 2, 0, &fewer); }
  ~OnRanks() override { MPI_Comm_free(&fewer); }

  static Result alone(const Table& table, Options options) {
    options.device = "cpu";
    return sweep(table.dataset(), options);
  }

  static Result with_all_rows(const Table& table, Options options,
                              MPI_Comm ranks = MPI_COMM_WORLD) {
    options.device = device();
    options.ranks = {MPI_Comm_c2f(ranks), true};
    return sweep(table.dataset(), options);
  }

  /// Rank r has the rows from cuts[r] to cuts[r + 1].
  static Result with_own_rows(const Table& table, Options options, std::array<Index, 4> cuts) {
    const Index first = cuts[rank_in()];
    std::vector<Index> rows(cuts[rank_in() + 1] - first);
    std::iota(rows.begin(), rows.end(), first);
    const auto keep_own = [&](std::vector<Index>& ids) {
      if (!ids.empty())
        ids = std::vector(ids.begin() + first, ids.begin() + first + std::ssize(rows));
    };
    keep_own(options.groups);
    if (auto* given = std::get_if<FoldIds>(&options.validation)) keep_own(given->ids);
    options.device = device();
    options.ranks = {MPI_Comm_c2f(MPI_COMM_WORLD)};
    return sweep(table.with_rows(rows).dataset(), options);
  }

  template <class Failure>
  static std::string message_of(const std::function<void()>& call) {
    try {
      call();
    } catch (const Failure& error) {
      return error.what();
    }
    return "(no error)";
  }

  MPI_Comm fewer = MPI_COMM_NULL;
};
GLMSWEEP_TEST_ON_DEVICES(OnRanks);

TEST_P(OnRanks, EveryMethodAgreesWithOneRank) {
  std::set<std::string> divisions;
  for (const auto& [name, table, options] : every_method(is_instrumented())) {
    SCOPED_TRACE(name);
    const Result expected = alone(table, options);
    const Index n = table.rows();
    const Result uneven = with_own_rows(table, options, {0, 2, 2 + n / 4, n});
    EXPECT_TRUE(same_result(uneven, expected));
    EXPECT_EQ(uneven.plan.ranks, 3);
    EXPECT_GT(uneven.plan.bytes_exchanged, 0);
    divisions.insert(uneven.plan.division);
    EXPECT_EQ(warns(uneven, "the ranks divided the splits"), options.family == Family::cox);
    EXPECT_TRUE(same_result(with_own_rows(table, options, {0, 0, n / 2, n}), expected));
    if (!is_instrumented()) {
      EXPECT_TRUE(same_result(with_all_rows(table, options), expected));
      EXPECT_TRUE(same_result(with_all_rows(table, options, fewer), expected));
    }

    std::vector<double> of_first = uneven.model.coefficients;
    MPI_Bcast(of_first.data(), static_cast<int>(of_first.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);
    EXPECT_EQ(uneven.model.coefficients, of_first);
  }
  EXPECT_THAT(divisions, ::testing::ElementsAre("rows", "splits", "targets"));
}

TEST_P(OnRanks, SparseRowsAgreeWithOneRank) {
  for (const auto& [family, features, l1_ratio] : {std::tuple(Family::gaussian, 40, 0.0),
                                                   {Family::multinomial, 104, 0.0},
                                                   {Family::binomial, 300, 0.5}}) {
    const Table table = make_sparse_table({.family = family, .rows = 120, .features = features});
    Options options{.family = family,
                    .l1_ratios = {l1_ratio},
                    .lambdas = {0.2},
                    .validation = KFold{2},
                    .tolerance = 1e-9,
                    .keep_path = true};
    const Result expected = alone(table, options);
    const std::array<Index, 4> cuts = {0, 0, 20, 120};
    std::vector<Index> rows(cuts[rank_in() + 1] - cuts[rank_in()]);
    std::iota(rows.begin(), rows.end(), cuts[rank_in()]);
    options.device = device();
    for (const Table& own : {table.with_rows(rows), table}) {
      options.ranks = {MPI_Comm_c2f(MPI_COMM_WORLD), own.rows() == table.rows()};
      const Result found = sweep({Compressed(own).view(), own.y_view()}, options);
      EXPECT_TRUE(found.plan.is_sparse);
      EXPECT_EQ(found.plan.division, features < 120 ? "rows" : "splits");
      EXPECT_TRUE(all_close(found.cv_means, expected.cv_means, 1e-6));
      EXPECT_TRUE(all_close(found.path, expected.path, 1e-5));
    }
  }
}

TEST_P(OnRanks, ARankMayLackAFoldAndAClass) {
  const Table shuffled = make_table({.family = Family::multinomial, .rows = 60, .features = 2});
  std::vector<Index> by_class(60);
  std::iota(by_class.begin(), by_class.end(), 0);
  std::ranges::stable_sort(by_class, {}, [&](Index row) { return shuffled.y[row]; });
  const Table table = shuffled.with_rows(by_class);
  FoldIds folds;
  for (Index row = 0; row < 60; ++row) folds.ids.push_back(row < 8 ? -1 : row < 50 ? row % 2 : 2);
  const Options options{
      .family = Family::multinomial, .lambdas = {0.1}, .validation = folds, .tolerance = 1e-10};
  EXPECT_TRUE(same_result(with_own_rows(table, options, {0, 8, 50, 60}), alone(table, options)));
}

TEST_P(OnRanks, APassExchangesOneGradientAndTwoLossesForEachModel) {
  const Table table = make_table({.family = Family::binomial, .rows = 61, .features = 4});
  Options options{.lambdas = {0.1},
                  .validation = KFold{2},
                  .tolerance = 1e-4,
                  .solver = Solver::gradient_descent};
  const Plan loose = with_all_rows(table, options).plan;
  options.tolerance = 1e-7;
  const Plan tight = with_all_rows(table, options).plan;
  EXPECT_GT(tight.passes, loose.passes);
  EXPECT_EQ(tight.bytes_exchanged - loose.bytes_exchanged,
            (tight.passes - loose.passes) * 8 * (4 + 1 + 2));
}

TEST_P(OnRanks, BadInputOnOneRankIsEveryRanksError) {
  const Table sound = make_table({.rows = 300, .features = 2});
  const Options options{.lambdas = {1}, .validation = KFold{2}};
  const std::array<Index, 4> cuts = {0, 100, 200, 300};
  const auto refusal = [&](const Table& table, const Options& own) {
    return message_of<InputError>([&] { with_own_rows(table, own, cuts); });
  };
  Table table = sound;
  table.at(251, 1) = NAN;
  EXPECT_THAT(refusal(table, options), HasSubstr("x has NaN at row 252, column 2"));
  table = sound;
  table.y[150] = INFINITY;
  EXPECT_THAT(refusal(table, options), HasSubstr("y has an infinity at row 151"));
  EXPECT_THAT(refusal(rank_in() == 1 ? sound.with_columns({0}) : sound, options),
              HasSubstr("the ranks differ in the columns"));
  table = sound;
  table.y[9] = rank_in();
  EXPECT_THAT(message_of<InputError>([&] { with_all_rows(table, options); }),
              HasSubstr("their y differ"));
  table = sound;
  if (rank_in() == 2) table.at(7, 1) += 1e-9;
  EXPECT_THAT(message_of<InputError>([&] { with_all_rows(table, options); }),
              HasSubstr("x, y or the weights differ on ranks 1 and 2"));
  Options other = options;
  other.seed = rank_in();
  EXPECT_THAT(refusal(sound, other), HasSubstr("the ranks were given different options"));
  other = options;
  other.max_iterations = rank_in() == 2 ? 0 : other.max_iterations;
  EXPECT_THAT(refusal(sound, other), HasSubstr("max_iterations must be 1 or more"));
  other = options;
  other.memory = rank_in() == 1 ? 100 : Index{1} << 30;
  EXPECT_THAT(message_of<DeviceError>([&] { with_own_rows(sound, other, cuts); }),
              HasSubstr("would need at least"));
  EXPECT_TRUE(same_result(with_own_rows(sound, options, cuts), alone(sound, options)));
}

TEST_P(OnRanks, AFailureAtAnyTimeEndsAllRanksWithItsMessage) {
  for (auto [name, table, options] : every_method(true)) {
    SCOPED_TRACE(name);
    for (const int last_call : is_instrumented() ? std::vector{2} : std::vector{0, 2, 4, 5}) {
      int calls = 0;
      options.progress = [&](const Progress&) {
        if (rank_in() == 1 && calls++ == last_call) throw DeviceError("the fan has stopped");
      };
      const auto run = [&, &rows = table, &own = options] { with_all_rows(rows, own); };
      EXPECT_THAT(message_of<DeviceError>(run),
                  HasSubstr(rank_in() == 1 ? "the fan" : "rank 1: the fan"));
    }
  }
}

TEST_P(OnRanks, RanksThatWorkApartStopWithoutFinishingTheirShare) {
  const Table table = make_table({.rows = 9, .features = 257});
  Options options{.l1_ratios = {1}, .validation = KFold{3}};
  bool has_come_halfway = false;
  options.progress = [&](const Progress& progress) {
    if (rank_in() == 2) throw Cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    has_come_halfway = 2 * progress.models_done > progress.models;
  };
  EXPECT_THROW(with_all_rows(table, options), Cancelled);
  EXPECT_FALSE(has_come_halfway);
}

TEST_P(OnRanks, ACheckpointGoesOnWithOtherRanks) {
  const Scratch scratch;
  std::string folder = scratch.path();
  MPI_Bcast(folder.data(), static_cast<int>(folder.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  Index resumed = 0;
  for (auto [name, table, options] : every_method(is_instrumented())) {
    SCOPED_TRACE(name);
    const Result expected = alone(table, options);
    options.checkpoint = {std::filesystem::path(folder) / name, true, 1e6};
    auto stop_at = [own = options](Index percent) mutable {
      own.progress = [=](const Progress& progress) {
        if (rank_in() == 1 && 100 * progress.models_done >= percent * progress.models)
          throw Cancelled();
      };
      return own;
    };
    if (rank_in() < 2) {
      EXPECT_THROW(with_all_rows(table, stop_at(30), fewer), Cancelled);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    const std::array<Index, 4> cuts = {0, 1, table.rows() / 2, table.rows()};
    EXPECT_THROW(with_own_rows(table, stop_at(70), cuts), Cancelled);
    MPI_Barrier(MPI_COMM_WORLD);
    const Result found = with_all_rows(table, options, fewer);
    EXPECT_TRUE(same_result(found, expected));
    resumed += found.plan.resumed_models;
  }
  EXPECT_GT(resumed, 0);
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace glmsweep::test

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  ::testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
