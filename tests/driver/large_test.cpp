// More than 2^31 entries. It needs about 11 GB of memory, so GLMSWEEP_LARGE_TESTS must ask for it.
#include <cstdlib>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

TEST(LargeData, RowsBeyondA32BitIndexAreFitted) {
  if (std::getenv("GLMSWEEP_LARGE_TESTS") == nullptr) {
    GTEST_SKIP() << "GLMSWEEP_LARGE_TESTS is not set";
  }
  constexpr Index kColumns = 64;
  constexpr Index kEarlyRows = (Index{1} << 31) / kColumns;
  constexpr Index kAllRows = kEarlyRows + kEarlyRows / 16;

  // The target follows the last column, which is 0 in the first 2^31 entries.
  Random random(1);
  std::vector<float> x(kAllRows * kColumns);
  std::vector<float> labels(kAllRows);
  for (Index row = 0; row < kAllRows; ++row) {
    for (Index column = 0; column + 1 < kColumns; ++column) {
      x[row * kColumns + column] = static_cast<float>(random.uniform());
    }
    const bool late = row >= kEarlyRows;
    x[(row + 1) * kColumns - 1] = late ? 1 : 0;
    labels[row] = random.uniform() < (late ? 0.8 : 0.3) ? 1 : 0;
  }
  const MatrixView features = MatrixView::row_major(x.data(), kAllRows, kColumns);
  const MatrixView two_rows = MatrixView::row_major(&x[(kEarlyRows - 1) * kColumns], 2, kColumns);

  for (const Family family : kAllFamilies) {
    SCOPED_TRACE(family_name(family));
    const Result result = sweep({features, labels}, {.family = family,
                                                     .l1_ratios = {0, 1},
                                                     .lambdas = {5e-4},
                                                     .validation = NoValidation{},
                                                     .device = "cpu",
                                                     .keep_path = true});
    for (const Index point : {0, 1}) {
      EXPECT_TRUE(result.points[point].converged);
      const std::vector<double> p = predict_at(result, point, two_rows);
      EXPECT_NEAR(p[p.size() / 2 - 1], 0.3, 0.01);
      EXPECT_NEAR(p.back(), 0.8, 0.01);
    }
  }
}

}  // namespace
}  // namespace glmsweep::test
