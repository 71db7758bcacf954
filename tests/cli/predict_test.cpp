#include <cmath>

#include "host/io/formats/npy.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Not;
using ::testing::Pointwise;

class Predict : public CommandTest {
 protected:
  /// y = 1 + x^2, and 10 more in the south.
  void fit_curve() const {
    write("data.csv", "x,site,y\n0,north,1\n1,north,2\n2,north,5\n0,south,11\n3,south,20\n");
    ASSERT_EQ(fit("--target y --degree 2 --lambdas 0 --folds 0 --na -99").status, 0);
  }

  Outcome predict(const std::string& rows, const std::string& options = "") const {
    write("new.csv", rows);
    return run("predict run new.csv --out out.csv " + options);
  }

  void expect_column(const std::string& name, const std::vector<double>& expected) const {
    EXPECT_THAT(column("out.csv", name), Pointwise(DoubleNear(1e-6), expected));
  }
};

TEST_F(Predict, AppliesTheEncodingAndExpansionToColumnsFoundByName) {
  fit_curve();
  const Outcome outcome = predict("note;SITE;X\nany;south;2,5\nthing;south;-1\n");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_column("prediction", {17.25, 12});
  EXPECT_THAT(outcome.out, Not(HasSubstr("score")));
  EXPECT_THAT(predict("4,north\n").out, HasSubstr("by position"));
  expect_column("prediction", {17});
}

TEST_F(Predict, ScoresTheRowsThatHaveTargets) {
  fit_curve();
  const Outcome outcome = predict("y,x,site\n3,1,north\n,2,north\n7,3,north\n");
  EXPECT_THAT(outcome.out, HasSubstr("mse 5, mae 2, r2 -0.25, correlation 1 on 2 rows"));
  EXPECT_THAT(outcome.err, HasSubstr("leaves out 1 row with no target"));
  expect_column("prediction", {2, 5, 10});
  write("y.txt", "4\n");
  EXPECT_THAT(predict("x,site\n1,north\n", "--y y.txt").out, HasSubstr("mse 4, mae 2 on 1 row"));
}

TEST_F(Predict, NamesWhatItCannotUseAndWritesNothing) {
  fit_curve();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"x,y\n1,2\n", "no column \"site\""},
      {"x,site\n1,north\n2,east\n", "line 3, column 2 (\"site\"): the category \"east\""},
      {"x,site\n1,north\nhigh,north\n", "\"high\" on line 3"},
      {"x,site\n-99,north\n", "1 missing value"}};
  for (const auto& [rows, words] : cases) {
    const Outcome outcome = predict(rows);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
  EXPECT_FALSE(std::filesystem::exists(at("out.csv")));
}

TEST_F(Predict, DroppedRowsKeepTheirPlace) {
  fit_curve();
  write("new.csv", "x,site\nNA,north\n2,north\n1,east\n");
  EXPECT_THAT(run("predict run new.csv --drop-na --na east --out p.npy").out,
              HasSubstr("2 of 3 rows"));
  const io::Values values = io::values_of(io::read_npy(at("p.npy")).view);
  ASSERT_EQ(values.size(), 3U);
  EXPECT_TRUE(std::isnan(values[0][0]) && std::isnan(values[2][0]));
  EXPECT_NEAR(values[1][0], 5, 1e-6);
}

TEST_F(Predict, AnEmptyRowNeverShiftsTheOthersUnseen) {
  fit_curve();
  const std::string rows = "x,site\n1,north\n,\n\n2,north\n,\n";
  EXPECT_THAT(predict(rows).err, HasSubstr("1 empty row, the first after row 1"));
  expect_column("prediction", {2, 5});
  ASSERT_EQ(predict(rows, "--drop-na").status, 0);
  EXPECT_THAT(contents("out.csv"), ::testing::MatchesRegex("prediction\n[0-9.]+\nNaN\n[0-9.]+\n"));
}

TEST_F(Predict, ReadsNewRowsInTheLightOfTheTrainingFile) {
  const auto train = [&](const std::string& text, const std::string& options) {
    write("data.csv", text);
    ASSERT_EQ(fit(options + " --family gaussian --lambdas 0 --folds 0").status, 0) << text;
  };
  // The third column is the first plus ten times the second.
  train("5,1,15\n1,3,31\n0,0,0\n", "--target 3");
  predict(",a,b\n0,4,2\n");
  expect_column("prediction", {24});
  train("2019,2020,y\n5,1,15\n1,3,31\n0,0,0\n", "--target y --header yes");
  predict("2020,2019\n2,4\n");
  expect_column("prediction", {24});
  train(",a,b,y\nu,5,1,15\nv,1,3,31\nw,0,0,0\n", "--target y");
  EXPECT_THAT(predict("4,2,24\n").err, HasSubstr("the row names or the target"));
  train("a\tb\ty\n0,5\t1\t10,5\n1\t3\t31\n0\t0\t0\n", "--target y");
  EXPECT_THAT(predict("a\tb\n1\t2.500\n").err, HasSubstr("--decimal"));
  train("c,y\n01,5\n1,6\nA,7\n", "--target y --categorical c");
  predict("c\n01\n1\n");
  expect_column("prediction", {5, 6});
}

TEST_F(Predict, WritesLabelsAsTextWithTheirProbabilities) {
  write("data.csv", "g,y\na,=x\na,=x\na,p\na,q\nb,q\nb,q\nb,q\nb,p\nb,=x\n");
  const Outcome outcome = fit("--target y --lambdas 0 --folds 0 --tol 1e-9");
  EXPECT_THAT(outcome.out, HasSubstr("multinomial (inferred), 3 classes"));
  EXPECT_EQ(json("model.json")["classes"], nlohmann::json::array({"=x", "p", "q"}));
  EXPECT_THAT(contents("run/coef.csv"), ::testing::StartsWith("term,\"'=x\",\"p\",\"q\"\n"));
  const Outcome scored = predict("g,y\na,=x\nb,p\nb,new\n");
  EXPECT_THAT(scored.out, HasSubstr("error 0.5"));
  EXPECT_THAT(scored.err, HasSubstr("row 3 has the label \"new\""));
  expect_column("p_=x", {0.5, 0.2, 0.2});
  expect_column("p_q", {0.25, 0.6, 0.6});
  EXPECT_EQ(shell("cut -d, -f1 out.csv").out, "prediction\n\"'=x\"\n\"q\"\n\"q\"\n");
}

TEST_F(Predict, NeverOverwritesItsInputsOrHalfAnOutput) {
  fit_curve();
  std::string rows = "x,site\n";
  for (int i = 0; i < 2000; ++i) rows += "0.1234,north\n";
  ASSERT_EQ(predict(rows).status, 0);
  const std::string earlier = contents("out.csv");
  for (const std::string out : {"new.csv", "run/cv.csv", "run", "new.csv/x"}) {
    EXPECT_EQ(run("predict run new.csv --out " + out).status, 2) << out;
  }
  EXPECT_EQ(contents("new.csv"), rows);
  EXPECT_EQ(run("predict run new.csv --out out.csv", "trap '' XFSZ; ulimit -f 4;").status, 1);
  EXPECT_EQ(contents("out.csv"), earlier);
  EXPECT_EQ(shell("glmsweep predict run new.csv --out /dev/stdout | cat").out, earlier);
  EXPECT_EQ(list(""), (io::Listing{"data.csv", "new.csv", "out.csv", "run", "stdout", "stderr"}));
}

TEST_F(Predict, ADamagedOrLaterRunIsRefused) {
  fit_curve();
  const nlohmann::json model = json("model.json");
  const auto fault = [&](const char* key, const nlohmann::json& value) {
    nlohmann::json changed = model;
    changed[key] = value;
    write("run/model.json", changed.dump());
    const Outcome outcome = predict("x,site\n1,north\n");
    EXPECT_EQ(outcome.status, 2) << key;
    return outcome.err;
  };
  EXPECT_THAT(fault("format_version", 4), HasSubstr("use a later release"));
  EXPECT_THAT(fault("term_factors", {{0}, {7}}), HasSubstr("damaged"));
  EXPECT_THAT(fault("term_factors", {{0}}), HasSubstr("coef.npy: the shape is (1, 6)"));
  EXPECT_THAT(fault("family", 3), HasSubstr("damaged"));
  EXPECT_THAT(run("predict new.csv run --out out.csv").err, HasSubstr("not a run folder"));
}

// These folders are never rewritten: every later release must open them as they are.
TEST_F(Predict, StoredRunsOfFormatOneStillPredict) {
  const auto use = [&](const std::string& name, const std::string& rows) {
    std::filesystem::remove_all(at("run"));
    std::filesystem::copy(GLMSWEEP_TESTS_DIR "/cli/stored/" + name, at("run"));
    EXPECT_EQ(predict(rows).status, 0) << name;
  };
  // u = 1 + 2 a - b^2 and v = a b, exactly.
  use("format-1-numbers", "b,a\n3,5\n");
  expect_column("u", {2});
  expect_column("v", {15});
  // A quarter of the north's rows say yes, and two thirds of the south's.
  use("format-1-categories", "site\nsouth\nnorth\n");
  expect_column("p_yes", {2.0 / 3, 0.25});
  // A new run replaces one cleanly.
  fit_curve();
  EXPECT_THAT(json("model.json")["classes"], ElementsAre());
}

}  // namespace
}  // namespace glmsweep::cli
