// Standard errors on three ranks, against one rank. The program's main() is in tests/comm.
#include <mpi.h>

#include <numeric>

#include "tests/inference/tables.hpp"
#include "tests/support/device_test.hpp"

namespace glmsweep::test {
namespace {

using TablesOnRanks = DeviceTest;
GLMSWEEP_TEST_ON_DEVICES(TablesOnRanks);

TEST_P(TablesOnRanks, EqualThoseOfOneRank) {
  // Rank 1 has no rows, and every group has rows on the other two.
  constexpr std::array<Index, 4> kCuts = {0, 25, 25, 70};
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<Index> rows(kCuts.at(rank + 1) - kCuts.at(rank));
  std::iota(rows.begin(), rows.end(), kCuts.at(rank));

  const auto compare = [&](const Table& table, Options options) {
    SCOPED_TRACE(family_name(*options.family));
    options.device = "cpu";
    const Result expected = sweep(table.dataset(), options);
    if (!options.groups.empty()) {
      options.groups = std::vector(options.groups.begin() + kCuts.at(rank),
                                   options.groups.begin() + kCuts.at(rank + 1));
    }
    options.device = device();
    options.ranks = {MPI_Comm_c2f(MPI_COMM_WORLD)};
    expect_same_table(sweep(table.with_rows(rows).dataset(), options), expected);
  };
  const auto draw = [&](Family family, Index targets = 1) {
    return make_table({.family = family,
                       .rows = kCuts.back(),
                       .features = 2,
                       .targets = targets,
                       .weighted = true,
                       .has_offset = family != Family::multinomial});
  };
  const Table costs = draw(Family::gamma, 2);
  compare(costs.with_new_column([&](Index row) { return 2 * costs.at(row, 0); }),
          unpenalised(Family::gamma));
  compare(draw(Family::gaussian, 4), unpenalised(Family::gaussian));
  compare(draw(Family::multinomial), unpenalised(Family::multinomial, StandardErrors::robust));
  for (const Family family : {Family::poisson, Family::cox})
    compare(draw(family), with_groups(unpenalised(family, StandardErrors::robust), 70, 9));
}

}  // namespace
}  // namespace glmsweep::test
