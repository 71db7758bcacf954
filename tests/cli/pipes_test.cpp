#include "host/io/formats/npy.hpp"
#include "host/io/formats/npz.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

class Pipes : public CommandTest {
 protected:
  /// The coefficients that a shell line gives, in which $fit is the command and its usual options.
  std::vector<double> fitted(const std::string& line) const {
    const Outcome outcome = shell(
        "rm -rf run; fit='glmsweep fit --device cpu --lambdas 1 --folds 0 --out run'; " + line);
    EXPECT_EQ(outcome.status, 0) << line << outcome.err;
    return coefficients();
  }
};

TEST_F(Pipes, EveryFormatIsReadAsFromAFile) {
  write("y.txt", "1\n4\n2\n");
  write("x.csv", "a,b\n1,0\n2,5\n0,3\n");
  write("x.svm", "0 1:1\n0 1:2 2:5\n0 2:3\n");
  write("x.mtx", "%%MatrixMarket matrix array real general\n3 2\n1\n2\n0\n0\n5\n3\n");
  write("x.npz", io::format_npz({{1, 2, 5, 3}, {0, 0, 1, 1}, {0, 1, 3, 4}}, 2));
  io::write_npy(at("x.npy"), std::vector<double>{1, 0, 2, 5, 0, 3}, {3, 2});
  const std::vector<double> expected = fitted("$fit x.csv --y y.txt");
  for (const std::string file : {"x.csv", "x.svm", "x.mtx", "x.npz", "x.npy"}) {
    // With --memory, an array is mapped.
    EXPECT_THAT(fitted("cat " + file + " | $fit - --y y.txt --memory 1G"),
                ::testing::Pointwise(::testing::DoubleNear(1e-6), expected))
        << file;
  }
}

TEST_F(Pipes, AnyInputMayBeAPipeOfAnyKind) {
  write_data();
  const std::vector<double> expected = fitted("$fit data.csv --target y --features a,b");
  EXPECT_EQ(fitted("mkfifo f; timeout 60 cp data.csv f & yes 1 | head -60 | $fit f --target y "
                   "--features a,b --weights - --test f"),
            expected);
  EXPECT_EQ(
      fitted("cut -d, -f1,2 data.csv | { cut -d, -f3 data.csv | $fit /dev/fd/3 --y -; } 3<&0"),
      expected);
  EXPECT_EQ(
      fitted("(echo 1,2,3,4; cat data.csv) >g; { read line; $fit - --target y --drop label; } <g"),
      expected);
  ASSERT_EQ(run("predict run data.csv --out p.csv").status, 0);
  const Outcome piped = run("predict run - --out -", "cat data.csv |");
  EXPECT_EQ(piped.out, contents("p.csv"));
  EXPECT_THAT(piped.err, HasSubstr("standard input: 60 rows"));
}

TEST_F(Pipes, FaultsNameThePipeAndNoCopyRemains) {
  const std::string arguments = "fit - --target y --out run";
  EXPECT_THAT(run(arguments, "mkdir t; printf 'a,y\\n1,2\\n3\\n' | TMPDIR=t").err,
              HasSubstr("/dev/stdin: line 3"));
  EXPECT_THAT(list("t"), ::testing::IsEmpty());
  EXPECT_THAT(run(arguments, "true |").err, HasSubstr("/dev/stdin: the file is empty"));
  const Outcome outcome = run(arguments, "echo 1 | TMPDIR=absent");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("temporary file in absent"));
}

}  // namespace
}  // namespace glmsweep::cli
