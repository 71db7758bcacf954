// Stand-ins for cuSOLVER. library_call.hpp gives the recipe for adding one.
//
// Workspace sizes are not the real library's. They grow with the problem, so that a workspace sized
// for another call is rejected. LAPACK gets its own on the host, and the caller's is destroyed.

#include <cusolverDn.h>

#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <vector>

#include "counters.hpp"
#include "failure.hpp"
#include "fortran.hpp"
#include "library_call.hpp"
#include "planned_failure.hpp"
#include "streams.hpp"

using namespace glmsweep::emulator;
using std::int64_t;

// What a cusolverDnHandle_t and a cusolverDnParams_t point to.
struct cusolverDnContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
};
struct cusolverDnParams {};  // NOLINT(readability-identifier-naming)

namespace {

constexpr int kPanelWidth = 32;  // columns of workspace that let LAPACK use its blocked methods

int potrf_workspace(int n) { return 1 + n; }
int syevd_workspace(int64_t n) { return narrow(1 + 6 * n + 2 * n * n); }
int geqrf_workspace(int m, int n) { return 1 + m + kPanelWidth * n; }
int gesvd_workspace(int m, int n) { return 1 + kPanelWidth * (m + n); }

std::size_t batched_syev_device_bytes(int64_t n, int64_t batch) {
  return sizeof(double) * syevd_workspace(n) * batch;
}
std::size_t batched_syev_host_bytes(int64_t batch) { return sizeof(int) * batch; }

bool is_valid_syev(cusolverEigMode_t job, cublasFillMode_t fill, int64_t n, int64_t lda) {
  return (job == CUSOLVER_EIG_MODE_VECTOR || job == CUSOLVER_EIG_MODE_NOVECTOR) && is_valid(fill) &&
         is_valid_shape(n, n, lda);
}

bool is_valid_batch_size(int64_t n, int64_t lda, int64_t batch) {
  return batch >= 1 && n * lda <= std::numeric_limits<std::int32_t>::max() / batch;
}

void require_double(cudaDataType matrix, cudaDataType values, cudaDataType computation) {
  if (matrix != CUDA_R_64F || values != CUDA_R_64F || computation != CUDA_R_64F) {
    fail("cusolverDnXsyevBatched: only CUDA_R_64F is emulated");
  }
}

void solve_eigenproblem(const LibraryCall& call, cusolverEigMode_t job, cublasFillMode_t fill,
                        int n, double* a, int lda, double* values, int* info) {
  const bool vectors = job == CUSOLVER_EIG_MODE_VECTOR;
  const Operand matrix{"A", a, n, n, lda};
  call.reads(matrix.only(triangle(fill)));
  call.writes(matrix);
  call.writes(vector_operand("W", values, n));
  std::vector<double> work(syevd_workspace(n));
  std::vector<int> integer_work(3 + 5 * n);
  dsyevd_(vectors ? "V" : "N", letter(fill), n, a, lda, values, work.data(),
          static_cast<int>(work.size()), integer_work.data(), static_cast<int>(integer_work.size()),
          info);
  if (!vectors) call.destroys(matrix);
}

// A: all the vectors, S: the first n, O: the first n in place of the input, N: none.
bool is_valid_svd_job(char job) {
  return std::string_view("ASON").find(job) != std::string_view::npos;
}

}  // namespace

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  if (must_fail()) return CUSOLVER_STATUS_ALLOC_FAILED;
  ++counters().live_handles;
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  --counters().live_handles;
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  Streams::instance().require_live("cusolverDnSetStream", stream);
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  if (must_fail()) return CUSOLVER_STATUS_ALLOC_FAILED;
  ++counters().live_handles;
  *params = new cusolverDnParams;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  --counters().live_handles;
  delete params;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDpotrf_bufferSize(cusolverDnHandle_t handle, cublasFillMode_t fill,
                                             int n, double* /*a*/, int lda, int* work_size) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (!is_valid(fill) || !is_valid_shape(n, n, lda)) return CUSOLVER_STATUS_INVALID_VALUE;
  *work_size = potrf_workspace(n);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDpotrf(cusolverDnHandle_t handle, cublasFillMode_t fill, int n,
                                  double* a, int lda, double* work, int work_size, int* info) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (!is_valid(fill) || !is_valid_shape(n, n, lda) || work_size < potrf_workspace(n)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  if (must_fail()) return CUSOLVER_STATUS_EXECUTION_FAILED;
  const LibraryCall call("cusolverDnDpotrf", handle->stream);
  call.uses_workspace(work, sizeof(double) * work_size);
  call.reads({"A", a, n, n, lda, triangle(fill)});
  call.writes_info(info, 1);
  dpotrf_(letter(fill), n, a, lda, info);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDpotrfBatched(cusolverDnHandle_t handle, cublasFillMode_t fill, int n,
                                         double* a[], int lda, int* info, int batch) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (!is_valid(fill) || !is_valid_shape(n, n, lda) || batch < 1) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  if (must_fail()) return CUSOLVER_STATUS_EXECUTION_FAILED;
  const LibraryCall call("cusolverDnDpotrfBatched", handle->stream);
  call.require_within_grid("batch", batch);
  call.reads_pointers("array of A", a, batch);
  call.writes_info(info, batch);
  std::vector<Operand> matrices;
  matrices.reserve(batch);
  for (int i = 0; i < batch; ++i) matrices.push_back({"A", a[i], n, n, lda});
  call.require_disjoint(matrices);
  const Part scratch = fill == CUBLAS_FILL_MODE_LOWER ? Part::kStrictlyUpper : Part::kStrictlyLower;
  for (int i = 0; i < batch; ++i) {
    call.reads(matrices[i].only(triangle(fill)));
    dpotrf_(letter(fill), n, a[i], lda, info + i);
    call.destroys(matrices[i].only(scratch));
  }
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDsyevd_bufferSize(cusolverDnHandle_t handle, cusolverEigMode_t job,
                                             cublasFillMode_t fill, int n, const double* /*a*/,
                                             int lda, const double* /*values*/, int* work_size) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (!is_valid_syev(job, fill, n, lda)) return CUSOLVER_STATUS_INVALID_VALUE;
  *work_size = syevd_workspace(n);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDsyevd(cusolverDnHandle_t handle, cusolverEigMode_t job,
                                  cublasFillMode_t fill, int n, double* a, int lda, double* values,
                                  double* work, int work_size, int* info) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (!is_valid_syev(job, fill, n, lda) || work_size < syevd_workspace(n)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  if (must_fail()) return CUSOLVER_STATUS_EXECUTION_FAILED;
  const LibraryCall call("cusolverDnDsyevd", handle->stream);
  call.uses_workspace(work, sizeof(double) * work_size);
  call.writes_info(info, 1);
  solve_eigenproblem(call, job, fill, n, a, lda, values, info);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXsyevBatched_bufferSize(
    cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, cusolverEigMode_t job,
    cublasFillMode_t fill, int64_t n, cudaDataType a_type, const void* /*a*/, int64_t lda,
    cudaDataType values_type, const void* /*values*/, cudaDataType compute_type,
    std::size_t* device_bytes, std::size_t* host_bytes, int64_t batch) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  require_double(a_type, values_type, compute_type);
  if (!is_valid_syev(job, fill, n, lda) || !is_valid_batch_size(n, lda, batch)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  *device_bytes = batched_syev_device_bytes(n, batch);
  *host_bytes = batched_syev_host_bytes(batch);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXsyevBatched(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/,
                                        cusolverEigMode_t job, cublasFillMode_t fill, int64_t n,
                                        cudaDataType a_type, void* a, int64_t lda,
                                        cudaDataType values_type, void* values,
                                        cudaDataType compute_type, void* device_work,
                                        std::size_t device_bytes, void* host_work,
                                        std::size_t host_bytes, int* info, int64_t batch) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  require_double(a_type, values_type, compute_type);
  if (!is_valid_syev(job, fill, n, lda) || !is_valid_batch_size(n, lda, batch) ||
      device_bytes < batched_syev_device_bytes(n, batch) ||
      host_bytes < batched_syev_host_bytes(batch)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  if (must_fail()) return CUSOLVER_STATUS_EXECUTION_FAILED;
  const LibraryCall call("cusolverDnXsyevBatched", handle->stream);
  call.require_within_grid("batch", batch);
  DeviceMemory::instance().require_host_pointer("cusolverDnXsyevBatched host workspace", host_work);
  std::memset(host_work, kPoisonByte, host_bytes);
  call.uses_zeroed_workspace(device_work, device_bytes);
  call.writes_info(info, batch);
  for (int64_t i = 0; i < batch; ++i) {
    solve_eigenproblem(call, job, fill, narrow(n), static_cast<double*>(a) + i * lda * n,
                       narrow(lda), static_cast<double*>(values) + i * n, info + i);
  }
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDgeqrf_bufferSize(cusolverDnHandle_t handle, int m, int n, double* /*a*/,
                                             int lda, int* work_size) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (!is_valid_shape(m, n, lda)) return CUSOLVER_STATUS_INVALID_VALUE;
  *work_size = geqrf_workspace(m, n);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDgeqrf(cusolverDnHandle_t handle, int m, int n, double* a, int lda,
                                  double* tau, double* work, int work_size, int* info) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (!is_valid_shape(m, n, lda) || work_size < geqrf_workspace(m, n)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  if (must_fail()) return CUSOLVER_STATUS_EXECUTION_FAILED;
  const LibraryCall call("cusolverDnDgeqrf", handle->stream);
  call.uses_zeroed_workspace(work, sizeof(double) * work_size);
  call.reads({"A", a, m, n, lda});
  call.writes(vector_operand("tau", tau, std::min(m, n)));
  call.writes_info(info, 1);
  std::vector<double> host_work(work_size);
  dgeqrf_(m, n, a, lda, tau, host_work.data(), work_size, info);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDgesvd_bufferSize(cusolverDnHandle_t handle, int m, int n,
                                             int* work_size) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  if (m < 0 || n < 0) return CUSOLVER_STATUS_INVALID_VALUE;
  *work_size = gesvd_workspace(m, n);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDgesvd(cusolverDnHandle_t handle, signed char jobu, signed char jobvt,
                                  int m, int n, double* a, int lda, double* s, double* u, int ldu,
                                  double* vt, int ldvt, double* work, int work_size,
                                  double* unconverged, int* info) {
  if (handle == nullptr) return CUSOLVER_STATUS_NOT_INITIALIZED;
  const char left = static_cast<char>(jobu);
  const char right = static_cast<char>(jobvt);
  // Unlike LAPACK, cuSOLVER needs m >= n, and full strides even for vectors it does not compute.
  if (!is_valid_svd_job(left) || !is_valid_svd_job(right) || (left == 'O' && right == 'O') ||
      m < n || !is_valid_shape(m, n, lda) || !is_valid_shape(m, n, ldu) ||
      !is_valid_shape(n, n, ldvt) || work_size < gesvd_workspace(m, n)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  if (must_fail()) return CUSOLVER_STATUS_EXECUTION_FAILED;
  const LibraryCall call("cusolverDnDgesvd", handle->stream);
  const Operand matrix{"A", a, m, n, lda};
  call.uses_workspace(work, sizeof(double) * work_size);
  if (unconverged != nullptr && n > 1) call.destroys(vector_operand("rwork", unconverged, n - 1));
  call.reads(matrix);
  call.writes(vector_operand("S", s, n));
  if (left == 'A' || left == 'S') call.writes({"U", u, m, left == 'A' ? m : n, ldu});
  if (right == 'A' || right == 'S') call.writes({"VT", vt, n, n, ldvt});
  call.writes_info(info, 1);
  std::vector<double> host_work(work_size);
  dgesvd_(&left, &right, m, n, a, lda, s, u, ldu, vt, ldvt, host_work.data(), work_size, info);
  if (left != 'O' && right != 'O') call.destroys(matrix);
  return CUSOLVER_STATUS_SUCCESS;
}
