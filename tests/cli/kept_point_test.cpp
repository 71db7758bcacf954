// `predict` at another point than the chosen one.
#include "host/io/formats/npy.hpp"
#include "host/io/formats/npz.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

class KeptPoint : public CommandTest {
 protected:
  Outcome predict(const std::string& options) const {
    return run("predict run data.csv --out out.csv " + options);
  }
  std::vector<double> predicted(const std::string& options, const std::string& name) const {
    const Outcome outcome = predict(options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return column("out.csv", name);
  }
};

TEST_F(KeptPoint, APointPredictsAsAFitOfThatPointAlone) {
  write_data();
  const std::string common = "--target y,label --folds 2 --tol 1e-10 ";
  ASSERT_EQ(fit(common + "--l1-ratio 1 --lambdas 0.01234567").status, 0);
  const std::vector<double> alone = predicted("", "label");
  EXPECT_THAT(predict("--point 0").err, HasSubstr("--keep path"));
  ASSERT_EQ(fit(common + "--degree 1-2 --l1-ratio 0,1 --lambdas 1,0.01234567 --keep path").status,
            0);
  for (const char* options : {"--point 3", "--lambda 0.0123457 --l1-ratio 1 --degree 1"})
    EXPECT_THAT(predicted(options, "label"),
                ::testing::Pointwise(::testing::DoubleNear(1e-7), alone));
  EXPECT_THAT(predict("--point 8").err, HasSubstr("from 0 to 7"));
  EXPECT_THAT(predict("--lambda 1").err, HasSubstr("add --degree and --l1-ratio"));
  EXPECT_THAT(predict("--lambda 0.02 --degree 2").err,
              HasSubstr("the nearest is 0.0123457, as at --point 5"));
}

TEST_F(KeptPoint, ASparsePathHasARowForEachOutput) {
  write("data.csv", "x,u,v\n1,0,1\n2,3,1\n4,1,0\n");
  ASSERT_EQ(fit("--target u,v --lambdas 1,0 --folds 3 --keep path").status, 0);
  io::write_npy(at("run/path.npy"), std::vector<double>(4), {2, 1, 2});
  EXPECT_THAT(predict("--point 1").err, HasSubstr("the shape (2, 2, 2)"));
  std::filesystem::remove(at("run/path.npy"));
  // At the second point, u = 2 x and v = 5 - x.
  write("run/path.npz", io::format_npz({{9, 2, 5, -1}, {0, 1, 0, 1}, {0, 1, 1, 2, 4}}, 2));
  EXPECT_THAT(predicted("--lambda 0", "u"), ::testing::ElementsAre(2, 4, 8));
  EXPECT_THAT(column("out.csv", "v"), ::testing::ElementsAre(4, 3, 1));
}

}  // namespace
}  // namespace glmsweep::cli
