// `predict` with the layout options of the fit.
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

class RecalledLayout : public CommandTest {
 protected:
  void train(const std::string& text, const std::string& options) const {
    write("data.csv", text);
    const Outcome outcome = fit(options + " --family gaussian --lambdas 0 --folds 0");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  /// Returns the warnings.
  std::string expect(const std::string& rows, const std::vector<double>& predictions,
                     const std::string& options = "") const {
    write("new.csv", rows);
    const Outcome outcome = run("predict run new.csv --out out.csv " + options);
    EXPECT_EQ(outcome.status, 0) << rows << outcome.err;
    EXPECT_THAT(column("out.csv", "prediction"),
                ::testing::Pointwise(::testing::DoubleNear(1e-6), predictions))
        << rows;
    return outcome.err;
  }
};

// Throughout, the target is the first column plus ten times the second.

TEST_F(RecalledLayout, ATitleIsSkippedButRowsNeverAre) {
  const std::string title = "a 5\" disc\n3 rows\n2024\n";
  train(title + "a|b|y\n5|1|15\n1|3|31\n0|0|0\n", "--target y --skip 3 --separator bar");
  EXPECT_EQ(json("model.json")["input"]["skip"], 3);
  expect(title + "b|a\n2|4\n", {24});
  EXPECT_EQ(expect("b,a\n0,1\n0,2\n0,3\n0,4\n", {1, 2, 3, 4}), "");
  expect(title + "4|2\n", {24});
  const std::string plain = "1,0\n2,0\n3,0\n4,0\n";
  EXPECT_THAT(expect(plain, {1, 2, 3, 4}), HasSubstr("line 3 of new.csv looks like data"));
  EXPECT_EQ(expect(plain, {2, 3, 4}, "--skip 1"), "");
  write("new.csv", "1,0\n2,0\n3\n4,0\n");
  EXPECT_EQ(run("predict run new.csv --out out.csv").status, 2) << "a ragged row is no title";
}

TEST_F(RecalledLayout, ALineOfSizesIsATitle) {
  const std::string file = "3,3\n5,1,15\n1,3,31\n0,0,0\n";
  train(file, "--target 3 --skip 1");
  expect(file, {15, 31, 0});
}

TEST_F(RecalledLayout, LibsvmKeepsItsTitle) {
  train("3 2\n15 1:5 2:1\n31 1:1 2:3\n0\n", "--skip 1");
  expect("1 2\n0 1:4 2:2\n", {24});
  expect("0 1:4 2:2\n0 1:1\n", {24, 1});
}

TEST_F(RecalledLayout, ADecimalMarkHoldsOnlyForFilesOfTheSameKind) {
  train("a;b;y\n1.000;1;1.010\n1;3;31\n0;0;0\n", "--target y --decimal comma");
  expect("a;b\n2.000;0,5\n", {2005});
  expect("a;b\n2.000;0.5\n", {7});
  expect("a,b\n2.000,1\n", {12}, "--decimal point");
  write("new.csv", "a,b\n2.000,1\n");
  EXPECT_THAT(run("predict run new.csv --out out.csv").err, HasSubstr("--decimal"));
  train("a;b;y\n0.5;1;10.5\n1;3;31\n0;0;0\n", "--target y");
  expect("1.125;2\n", {21.125});
  train("a;y\n0,5;0,5\n1;1\n3;3\n", "--target y --decimal comma");
  expect("a\n2.125\n0,5\n", {2125, 0.5});
  write("new.csv", "a\n2.125\n3.375\n");
  EXPECT_THAT(run("predict run new.csv --out out.csv").err, HasSubstr("--decimal"));
}

TEST_F(RecalledLayout, AnEncodingIsForFilesThatAreNotUtf8) {
  train("a,b,y\n5,\xe9,15\n1,e,1\n0,e,0\n", "--target y --encoding latin1");
  expect("a,b\n4,\xe9\n", {14});
  expect("a,b\n4,\u00e9\n", {14});
}

TEST_F(RecalledLayout, AHeaderOptionSettlesOnlyDoubts) {
  train("0,1,10\n1,3,31\n5,0,5\n", "--target 3 --header no");
  expect("0,1\n4,2\n", {10, 24});
  expect("a,b\n4,2\n", {24});
  expect("0,1\n4,2\n", {24}, "--header yes");
}

}  // namespace
}  // namespace glmsweep::cli
