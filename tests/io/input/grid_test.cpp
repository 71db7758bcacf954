#include "host/io/input/grid.hpp"

#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using GridFile = FolderTest;

TEST_F(GridFile, GivesItsFamilyAndPaths) {
  const Grid grid = read_grid(write("g.json", R"({"family": "multinomial", "paths": [
      {"l1_ratio": 0.5, "lambdas": [1, 0.1], "degree": 2, "penalty_factors": [0, 2.5]}, {}]})"));
  EXPECT_EQ(grid.family, Family::multinomial);
  ASSERT_EQ(grid.paths.size(), 2U);
  EXPECT_EQ(grid.paths[0].l1_ratio, 0.5);
  EXPECT_THAT(grid.paths[0].lambdas, ::testing::ElementsAre(1, 0.1));
  EXPECT_EQ(grid.paths[0].degree, 2);
  EXPECT_THAT(grid.paths[0].penalty_factors, ::testing::ElementsAre(0, 2.5));
  EXPECT_TRUE(grid.paths[1].lambdas.empty());
  EXPECT_FALSE(grid.paths[1].degree);
}

TEST_F(GridFile, IsRefusedWithTheKeyAtFault) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"paths": [)", "not valid JSON"},
      {R"([1, 2])", "no paths"},
      {R"({"paths": []})", "no paths"},
      {R"({"paths": [1]})", "path 1: expected an object"},
      {R"({"folds": 5, "paths": [{}]})", "unknown key \"folds\""},
      {R"({"paths": [{}, {"lambda": [1]}]})", "path 2: unknown key \"lambda\""},
      {R"({"paths": [{"penalty_factors": [-1]}]})", "penalty_factors must"},
      {R"({"family": "probit", "paths": [{}]})", "\"probit\" is not supported"},
      {R"({"theta": 2, "paths": [{}]})", R"(theta needs "family": "negative-binomial")"},
      {R"({"family": "tweedie", "tweedie_power": "1", "paths": [{}]})", "must be a number"},
      {R"({"family": "cox", "ties": "exact", "paths": [{}]})", "efron or breslow"},
      {R"({"paths": [{"lambdas": [1], "lambdas": [2]}]})", "\"lambdas\" is given twice"},
      {R"({"paths": [{"lambdas": []}]})", "lambdas must"},
      {R"({"paths": [{"lambdas": [-1]}]})", "lambdas must"},
      {R"({"paths": [{"l1_ratio": "0"}]})", "l1_ratio must"},
      {R"({"paths": [{"degree": 1.5}]})", "degree must"},
  };
  for (const auto& one : cases) {
    EXPECT_THAT(refusal([&] { read_grid(write("g.json", one.first)); }), HasSubstr(one.second));
  }
}

}  // namespace
}  // namespace glmsweep::io
