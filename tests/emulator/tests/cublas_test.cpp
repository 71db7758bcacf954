// The cuBLAS stand-ins, on column-major matrices small enough to work out by hand.

#include <cublas_v2.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

#include "device_array.hpp"
#include "emulator/counters.hpp"

namespace glmsweep::emulator {
namespace {

constexpr double kOne = 1;
constexpr double kZero = 0;

class EmulatedCublas : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS); }
  void TearDown() override { cublasDestroy(handle); }

  // C = alpha A' A + beta C, all 2 x 2.
  cublasStatus_t gemm(const double* a, std::int64_t lda, double* c, const double* alpha = &kOne,
                      const double* beta = &kZero) {
    return cublasDgemm_64(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, 2, alpha, a, lda, a, lda, beta, c,
                          2);
  }

  // A' A again, as a batch with a row of the output in each member.
  cublasStatus_t strided_gemm(std::int64_t output_step) {
    return cublasDgemmStridedBatched_64(handle, CUBLAS_OP_T, CUBLAS_OP_N, 1, 2, 2, &kOne,
                                        input.data(), 2, 2, input.data(), 2, 0, &kZero,
                                        output.data(), 2, output_step, 2);
  }

  cublasStatus_t syrk() {
    return cublasDsyrk_64(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, 2, 2, &kOne, input.data(), 2,
                          &kZero, output.data(), 2);
  }

  cublasStatus_t batched_trsm(double* const* a, double* const* b) {
    return cublasDtrsmBatched_64(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                                 CUBLAS_DIAG_NON_UNIT, 2, 1, &kOne, a, 2, b, 2, 2);
  }

  cublasHandle_t handle = nullptr;
  Doubles input{Values{1, 2, 3, 4}};
  Doubles output = Doubles::uninitialised(4);
};
using EmulatedCublasDeathTest = EmulatedCublas;

TEST_F(EmulatedCublas, MultipliesAndCountsTheCall) {
  const std::int64_t calls = counters().library_calls;
  ASSERT_EQ(gemm(input.data(), 2, output.data()), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(output.download(), (Values{5, 11, 11, 25}));
  EXPECT_EQ(counters().library_calls, calls + 1);
}

TEST_F(EmulatedCublas, RejectsAShortLeadingDimension) {
  EXPECT_EQ(gemm(input.data(), 1, output.data()), CUBLAS_STATUS_INVALID_VALUE);
}

TEST_F(EmulatedCublasDeathTest, CatchesBadOperands) {
  const Values host(4);
  EXPECT_DEATH(gemm(input.data(), 3, output.data()),
               "cublasDgemm A: extends beyond its allocation");
  EXPECT_DEATH(gemm(host.data(), 2, output.data()), "cublasDgemm A: not a device pointer");
  EXPECT_DEATH(gemm(input.data(), 2, output.data(), input.data()),
               "cublasDgemm alpha: not a host pointer");
  EXPECT_DEATH(gemm(input.data(), 2, output.data(), &kOne, &kOne),
               "cublasDgemm C: uninitialised input");
  EXPECT_DEATH(gemm(input.data(), 2, input.data()), "cublasDgemm C: overlaps A");
}

TEST_F(EmulatedCublasDeathTest, LetsBatchesShareInputsAndInterleaveOutputsButNotOverlap) {
  ASSERT_EQ(strided_gemm(1), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(output.download(), (Values{5, 11, 11, 25}));
  EXPECT_DEATH(strided_gemm(0), "cublasDgemmStridedBatched C: overlaps C");
}

TEST_F(EmulatedCublasDeathTest, WritesOneTriangleInSyrk) {
  ASSERT_EQ(syrk(), CUBLAS_STATUS_SUCCESS);
  const Values gram = output.download();
  EXPECT_EQ((Values{gram[0], gram[1], gram[3]}), (Values{5, 11, 25}));
  EXPECT_TRUE(std::isnan(gram[2]));
  EXPECT_DEATH(gemm(output.data(), 2, input.data()), "cublasDgemm A: uninitialised input");
}

TEST_F(EmulatedCublas, ReadsOneTriangleInTrsm) {
  ASSERT_EQ(syrk(), CUBLAS_STATUS_SUCCESS);
  const Doubles row({27, 50});
  ASSERT_EQ(cublasDtrsm_64(handle, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                           CUBLAS_DIAG_NON_UNIT, 1, 2, &kOne, output.data(), 2, row.data(), 1),
            CUBLAS_STATUS_SUCCESS);
  expect_near(row.download(), {1, 2});
}

TEST_F(EmulatedCublasDeathTest, SolvesABatchThroughPointersOnTheDevice) {
  const Doubles sides({1, 10, 3, 22});
  const std::vector<double*> host_factors{input.data(), input.data()};
  const DeviceArray factors(host_factors);
  const DeviceArray<double*> solutions({sides.data(), sides.data() + 2});
  const DeviceArray<double*> overlapping({sides.data(), sides.data() + 1});
  ASSERT_EQ(batched_trsm(factors.data(), solutions.data()), CUBLAS_STATUS_SUCCESS);
  expect_near(sides.download(), {1, 2, 3, 4});
  EXPECT_DEATH(batched_trsm(host_factors.data(), solutions.data()), "array of A: not a device");
  EXPECT_DEATH(batched_trsm(factors.data(), overlapping.data()), "B: overlaps B");
}

TEST_F(EmulatedCublas, TheTf32ModeKeepsTenBitsOfEachInputsFraction) {
  DeviceArray<float> a(std::vector{1 + 0x1p-10F + 0x1p-11F});
  DeviceArray<float> c(std::vector{0.0F});
  const float one = 1;
  const float zero = 0;
  for (const auto& [mode, seen] : {std::pair(CUBLAS_TF32_TENSOR_OP_MATH, 1 + 0x1p-10F),
                                   {CUBLAS_DEFAULT_MATH, 1 + 0x1.8p-10F}}) {
    ASSERT_EQ(cublasSetMathMode(handle, mode), CUBLAS_STATUS_SUCCESS);
    cublasSgemm_64(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, a.data(), 1, a.data(), 1, &zero,
                   c.data(), 1);
    EXPECT_EQ(c.download()[0], seen * seen);
    cublasSsyrk_64(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, 1, 1, &one, a.data(), 1, &zero,
                   c.data(), 1);
    EXPECT_EQ(c.download()[0], seen * seen);
  }
}

}  // namespace
}  // namespace glmsweep::emulator
