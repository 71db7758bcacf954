#include "tests/kernels/backend_test.hpp"

#include <cmath>
#include <numeric>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {

void BackendTest::SetUp() {
  DeviceTest::SetUp();
  if (IsSkipped() || HasFailure()) return;
  ordinal = device() == "cpu" ? kCpu : 0;
  backend_ = &residency.open(ordinal);
  scope_.emplace(*backend_, 3);
}

HostMatrix BackendTest::random(Index rows, Index cols) {
  HostMatrix out{rows, cols};
  for (double& value : out.values) value = std::uniform_real_distribution(-1.0, 1.0)(random_);
  return out;
}

template <class T>
Batch<T> BackendTest::place(const std::vector<HostMatrix>& matrices, Index padding) {
  const Index rows = matrices[0].rows;
  const Index cols = matrices[0].cols;
  std::vector<T> padded;
  for (const HostMatrix& matrix : matrices) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows + padding; ++i)
        padded.push_back(static_cast<T>(i < rows ? matrix(i, j) : NAN));
    }
  }
  auto* data = reinterpret_cast<T*>(
      buffers_.emplace_back(backend(), std::as_bytes(std::span(padded))).data());
  return {{data, rows, cols, rows + padding}, std::ssize(matrices), (rows + padding) * cols};
}
template Mats BackendTest::place(const std::vector<HostMatrix>&, Index);
template Mats32 BackendTest::place(const std::vector<HostMatrix>&, Index);

template <class T>
HostMatrix BackendTest::fetch(Matrix<T> matrix) {
  std::vector<T> values(matrix.rows * matrix.cols);
  for (Index j = 0; j < matrix.cols; ++j) {
    backend().download(values.data() + j * matrix.rows, matrix.column(j),
                       matrix.rows * Index{sizeof(T)});
  }
  return {matrix.rows, matrix.cols, {values.begin(), values.end()}};
}
template HostMatrix BackendTest::fetch(Mat);
template HostMatrix BackendTest::fetch(Mat32);

namespace {

using Memory = BackendTest;
GLMSWEEP_TEST_ON_DEVICES(Memory);

TEST_P(Memory, AnUploadLongerThanAllStagingBuffersArrivesWhole) {
  std::vector<Index> values(7'000'001);
  std::iota(values.begin(), values.end(), 0);
  const std::vector<Index> expected = values;
  const Buffer<Index> buffer(backend(), values);
  values.assign(values.size(), -1);
  EXPECT_TRUE(buffer.download() == expected);
}

TEST_P(Memory, AnImpossibleAllocationThrowsAndLeavesTheDeviceUsable) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer aborts at such a size";
#endif
  EXPECT_THROW(Buffer<char>(backend(), Index{1} << 56), DeviceError);
  Buffer<double> small(backend(), 5);
  small.zero();
  EXPECT_EQ(small.download(), std::vector<double>(5, 0));
}

TEST_P(Memory, AnErrorInAWorkerReachesTheCaller) {
  EXPECT_THROW(run_jobs(backend(), 5,
                        [](Index job) {
                          if (job == 4) throw DeviceError("in a worker");
                        }),
               DeviceError);
}

}  // namespace
}  // namespace glmsweep::detail
