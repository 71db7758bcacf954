// The command on machines that are unusual or limited.
#include <fmt/format.h>

#include "host/io/formats/npy.hpp"
#include "host/io/formats/npy_header.hpp"
#include "tests/cli/command_test.hpp"

namespace glmsweep::cli {
namespace {

using ::testing::Not;

class Machine : public CommandTest {
 protected:
  bool has_avx2_and_system_openblas() const {
    const std::string listed = run("devices").out;
    return listed.find("AVX") != listed.npos && listed.find("/libopenblas") != listed.npos;
  }
  bool has_leftovers() const { return shell("ls -d *partial* run.checkpoint").out.size() > 0; }
};

TEST_F(Machine, OpenBlasGetsFastKernelsOnAProcessorThatItDoesNotKnow) {
  if (kIsSanitized || !has_avx2_and_system_openblas() ||
      shell("qemu-x86_64 -version").status != 0) {
    GTEST_SKIP() << "this needs qemu-user and OpenBLAS on x86-64";
  }
  write_data();
  ASSERT_EQ(fit("--target label --n-lambdas 3 --folds 2").status, 0);
  const std::vector<double> expected = cv_column("cv_mean");
  // An Intel with Emerald Rapids' model number, and an AMD with Zen 5's family, both with AVX2.
  for (const char* processor : {"Haswell,model=207", "EPYC,family=26"}) {
    SCOPED_TRACE(processor);
    const auto emulate = [&](const char* arguments) {
      return shell(fmt::format("env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu {} '{}' {}", processor,
                               (programs() / "glmsweep").string(), arguments));
    };
    EXPECT_THAT(emulate("devices").out, ::testing::ContainsRegex("(Haswell|Zen) kernels"));
    const Outcome fitted =
        emulate("fit data.csv --target label --n-lambdas 3 --folds 2 --device cpu --out run");
    EXPECT_EQ(fitted.status, 0);
    EXPECT_THAT(fitted.err, Not(HasSubstr("OpenBLAS")));
    EXPECT_THAT(cv_column("cv_mean"), ::testing::Pointwise(::testing::DoubleNear(1e-9), expected));
  }
}

TEST_F(Machine, SlowKernelsThatTheUserChoseAreKeptAndEveryRunWarns) {
  if (!has_avx2_and_system_openblas()) GTEST_SKIP() << "this needs OpenBLAS on x86-64 with AVX2";
  write_data();
  const Outcome outcome =
      run("fit data.csv --target y --device cpu --quiet --out run", "OPENBLAS_CORETYPE=Nehalem");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("OpenBLAS runs its Nehalem kernels"));
  EXPECT_THAT(json("run.json")["warnings"].dump(), HasSubstr("unset OPENBLAS_CORETYPE"));
}

TEST_F(Machine, MinusOneThreadsAreAllEvenForASmallJob) {
  write_data();
  ASSERT_EQ(run("fit data.csv --target y --threads -1 --out run", "OMP_NUM_THREADS=3").status, 0);
  EXPECT_EQ(json("run.json")["plan"]["threads"], 3);
}

TEST_F(Machine, UnderAnyLimitOnMemoryAFitFinishesOrNamesTheCause) {
  if (kIsSanitized) GTEST_SKIP() << "AddressSanitizer maps terabytes";
  write_arrays(20000, 60);
  for (const char* kind : {"-v", "-d"}) {
    int status = 1;
    for (int mebibytes = 90; mebibytes < 1500; mebibytes += mebibytes / 4) {
      SCOPED_TRACE(fmt::format("ulimit {} {} MiB", kind, mebibytes));
      const Outcome outcome =
          run("fit X.npy --y y.npy --n-lambdas 4 --folds 2 --device cpu --threads 64 --out run",
              fmt::format("ulimit {} {}; timeout -s KILL 60", kind, mebibytes << 10));
      status = outcome.status;
      if (status == 0) continue;
      EXPECT_EQ(status, 1);
      EXPECT_THAT(outcome.err, ::testing::ContainsRegex("error: .*(memory|ulimit)"));
      EXPECT_FALSE(has_leftovers());
    }
    EXPECT_EQ(status, 0);
  }
}

TEST_F(Machine, ThreadsWithLargeStacksAreCutToTheAddressSpace) {
  if (kIsSanitized) GTEST_SKIP() << "AddressSanitizer maps terabytes";
  write_data();
  for (const char* stacks : {"ulimit -s 1000000;", "OMP_STACKSIZE=1G"}) {
    const Outcome outcome = run("fit data.csv --target y --threads 8 --device cpu --out run",
                                fmt::format("ulimit -v 4000000; {}", stacks));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(json("run.json")["plan"]["threads"], 2);
  }
}

TEST_F(Machine, PredictingNeedsRoomForOneBlasBufferAndSaysSo) {
  if (kIsSanitized) GTEST_SKIP() << "AddressSanitizer maps terabytes";
  write_data();
  ASSERT_EQ(fit("--target y --n-lambdas 3").status, 0);
  const Outcome refused = run("predict run data.csv --out found.csv", "ulimit -d 30000;");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, ::testing::ContainsRegex("error: .*ulimit"));
  EXPECT_EQ(run("predict run data.csv --out found.csv", "ulimit -d 200000;").status, 0);
}

TEST_F(Machine, AMappedArrayIsNotChargedAsMemory) {
  if (kIsSanitized) GTEST_SKIP() << "AddressSanitizer maps terabytes";
  // 320 MB of zeros, which take no room on the disk.
  write("X.npy", io::format_npy_header(std::array<Index, 2>{400000, 100}));
  std::filesystem::resize_file(at("X.npy"), std::filesystem::file_size(at("X.npy")) + 320'000'000);
  std::vector<double> y(400000, 1);
  y[0] = 2.5;
  y[1] = 0.5;
  io::write_npy(at("y.npy"), y, {400000});
  const Outcome outcome =
      run("fit X.npy --y y.npy --lambdas 1 --folds 0 --device cpu --out run", "ulimit -d 300000;");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Machine, PastTheLimitOnFileSizesItCleansUpAndKeepsTheEarlierRun) {
  write_data();
  ASSERT_EQ(fit("--target y --n-lambdas 3").status, 0);
  const Outcome outcome = run("fit data.csv --target y --quiet --out run", "ulimit -f 8;");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("File too large"));
  EXPECT_FALSE(has_leftovers());
  EXPECT_EQ(cv_column("cv_mean").size(), 3);
}

TEST_F(Machine, MismatchedCudaLibrariesAreAnErrorAndNotACrash) {
  write_data();
  const std::string setup = fmt::format("GLMSWEEP_CUDA_MODULE='{}'",
                                        (programs() / "../lib/libmismatched_cuda.so").string());
  const Outcome outcome = run("fit data.csv --target y --device cuda --out run", setup);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("undefined symbol: function_of_a_newer_cublas"));
  const Outcome listed = run("devices", setup);
  EXPECT_EQ(listed.status, 0);
  EXPECT_THAT(listed.out, HasSubstr("no GPU: cannot load CUDA"));
}

}  // namespace
}  // namespace glmsweep::cli
