// Stand-ins for cuBLAS. library_call.hpp gives the recipe for adding one.

#include <cublas_v2.h>

#include <bit>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "counters.hpp"
#include "fortran.hpp"
#include "library_call.hpp"
#include "planned_failure.hpp"
#include "streams.hpp"

using namespace glmsweep::emulator;
using std::int64_t;

// What a cublasHandle_t points to.
struct cublasContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
  bool allows_tf32 = false;
};

namespace {

bool is_valid_operation(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C;
}

bool has_valid_shape(const Operand& operand) {
  return is_valid_shape(operand.rows, operand.columns, operand.stride);
}

const char* transpose_letter(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N ? "N" : "T";
}

// The stored matrix that is rows x columns once `operation` is applied.
Operand stored(const char* name, Elements data, cublasOperation_t operation, int64_t rows,
               int64_t columns, int64_t stride) {
  if (operation == CUBLAS_OP_N) return {name, data, rows, columns, stride};
  return {name, data, columns, rows, stride};
}

// An input of a product as the arithmetic sees it. TF32 keeps 10 bits of a float's fraction. A
// tensor core cuts off the rest unless the library has rounded first, and cutting is the worse of
// the two.
template <class T>
class Input {
 public:
  Input(cublasHandle_t handle, const T* data, const Operand& shape) : data_(data) {
    if constexpr (std::is_same_v<T, float>) {
      if (!handle->allows_tf32 || shape.rows * shape.columns == 0) return;
      constexpr std::uint32_t kKeptBits = ~std::uint32_t{0} << 13;
      rounded_.resize(shape.stride * shape.columns);
      for (int64_t first = 0; first < std::ssize(rounded_); first += shape.stride) {
        for (int64_t at = first; at < first + shape.rows; ++at) {
          rounded_[at] = std::bit_cast<float>(std::bit_cast<std::uint32_t>(data[at]) & kKeptBits);
        }
      }
    }
  }

  const T* data() const { return rounded_.empty() ? data_ : rounded_.data(); }

 private:
  const T* data_;
  std::vector<T> rounded_;
};

// One matrix argument of a strided batch.
template <class T>
struct Strided {
  T* data;
  int64_t stride;
  int64_t step = 0;

  T* operator[](int64_t member) const { return data + member * step; }
};

// C = alpha op(A) op(B) + beta C, where C is m x n and the sum is over k, for each member of a
// batch.
template <class T>
struct Gemm {
  cublasOperation_t transa;
  cublasOperation_t transb;
  int64_t m;
  int64_t n;
  int64_t k;
  Strided<const T> a;
  Strided<const T> b;
  Strided<T> c;
  int64_t batch = 1;

  Operand left(int64_t i) const { return stored("A", a[i], transa, m, k, a.stride); }
  Operand right(int64_t i) const { return stored("B", b[i], transb, k, n, b.stride); }
  Operand output(int64_t i) const { return {"C", c[i], m, n, c.stride}; }
};

template <class T, class Blas>
cublasStatus_t run_gemm(const char* function, Blas blas, cublasHandle_t handle, const Gemm<T>& gemm,
                        const T* alpha_pointer, const T* beta_pointer) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!is_valid_operation(gemm.transa) || !is_valid_operation(gemm.transb) || gemm.batch < 0 ||
      !has_valid_shape(gemm.left(0)) || !has_valid_shape(gemm.right(0)) ||
      !has_valid_shape(gemm.output(0))) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (must_fail()) return CUBLAS_STATUS_EXECUTION_FAILED;
  const LibraryCall call(function, handle->stream);
  call.require_within_grid("batch", gemm.batch);
  const T alpha = call.host_scalar("alpha", alpha_pointer);
  const T beta = call.host_scalar("beta", beta_pointer);
  if (gemm.m == 0 || gemm.n == 0) return CUBLAS_STATUS_SUCCESS;

  std::vector<Operand> outputs;
  for (int64_t i = 0; i < gemm.batch; ++i) outputs.push_back(gemm.output(i));
  call.require_disjoint(outputs);
  for (int64_t i = 0; i < gemm.batch; ++i) {
    for (const Operand& input : {gemm.left(i), gemm.right(i)}) {
      call.reads(input);
      call.require_disjoint(input, outputs[i]);
    }
    if (beta != 0) call.reads(outputs[i]);
    call.writes(outputs[i]);
    blas(transpose_letter(gemm.transa), transpose_letter(gemm.transb), narrow(gemm.m),
         narrow(gemm.n), narrow(gemm.k), alpha, Input(handle, gemm.a[i], gemm.left(i)).data(),
         narrow(gemm.a.stride), Input(handle, gemm.b[i], gemm.right(i)).data(),
         narrow(gemm.b.stride), beta, gemm.c[i], narrow(gemm.c.stride), 1, 1);
  }
  return CUBLAS_STATUS_SUCCESS;
}

// One triangle of C = alpha op(A) op(A)' + beta C, where op(A) is n x k.
template <class T>
struct Syrk {
  cublasFillMode_t fill;
  cublasOperation_t operation;
  int64_t n;
  int64_t k;
  Strided<const T> a;
  Strided<T> c;
};

template <class T, class Blas>
cublasStatus_t run_syrk(const char* function, Blas blas, cublasHandle_t handle, const Syrk<T>& syrk,
                        const T* alpha, const T* beta) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const auto& [fill, operation, n, k, a, c] = syrk;
  const Operand input = stored("A", a.data, operation, n, k, a.stride);
  const Operand output{"C", c.data, n, n, c.stride, triangle(fill)};
  if (!is_valid(fill) || !is_valid_operation(operation) || !has_valid_shape(input) ||
      !has_valid_shape(output)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (must_fail()) return CUBLAS_STATUS_EXECUTION_FAILED;
  const LibraryCall call(function, handle->stream);
  call.reads(input);
  call.require_disjoint(input, output);
  if (call.host_scalar("beta", beta) != 0) call.reads(output);
  call.writes(output);
  blas(letter(fill), transpose_letter(operation), narrow(n), narrow(k),
       call.host_scalar("alpha", alpha), Input(handle, a.data, input).data(), narrow(a.stride),
       *beta, c.data, narrow(c.stride), 1, 1);
  return CUBLAS_STATUS_SUCCESS;
}

// Overwrites the m x n matrix B with the solution X of op(A) X = alpha B, or of X op(A) = alpha B.
struct Trsm {
  cublasSideMode_t side;
  cublasFillMode_t fill;
  cublasOperation_t operation;
  cublasDiagType_t diagonal;
  int64_t m;
  int64_t n;
  int64_t lda;
  int64_t ldb;

  int64_t order() const { return side == CUBLAS_SIDE_LEFT ? m : n; }

  bool has_valid_arguments() const {
    return (side == CUBLAS_SIDE_LEFT || side == CUBLAS_SIDE_RIGHT) && is_valid(fill) &&
           is_valid_operation(operation) &&
           (diagonal == CUBLAS_DIAG_UNIT || diagonal == CUBLAS_DIAG_NON_UNIT) &&
           is_valid_shape(order(), order(), lda) && is_valid_shape(m, n, ldb);
  }

  void solve(const LibraryCall& call, double alpha, const double* a, double* b) const {
    if (m == 0 || n == 0) return;
    const bool unit = diagonal == CUBLAS_DIAG_UNIT;
    const Operand factor{"A",     a,   order(),
                         order(), lda, unit ? strict_triangle(fill) : triangle(fill)};
    const Operand solution{"B", b, m, n, ldb};
    call.reads(factor);
    call.reads(solution);
    call.require_disjoint(factor, solution);
    dtrsm_(side == CUBLAS_SIDE_LEFT ? "L" : "R", letter(fill), transpose_letter(operation),
           unit ? "U" : "N", narrow(m), narrow(n), alpha, a, narrow(lda), b, narrow(ldb));
  }
};

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (must_fail()) return CUBLAS_STATUS_ALLOC_FAILED;
  ++counters().live_handles;
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  --counters().live_handles;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  Streams::instance().require_live("cublasSetStream", stream);
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (mode != CUBLAS_DEFAULT_MATH && mode != CUBLAS_TF32_TENSOR_OP_MATH)
    return CUBLAS_STATUS_INVALID_VALUE;
  handle->allows_tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED:
      return "the library was not initialized";
    case CUBLAS_STATUS_INVALID_VALUE:
      return "an unsupported value or parameter was passed to the function";
    default:
      return "unrecognized status";
  }
}

cublasStatus_t cublasDgemm_64(cublasHandle_t handle, cublasOperation_t transa,
                              cublasOperation_t transb, int64_t m, int64_t n, int64_t k,
                              const double* alpha, const double* a, int64_t lda, const double* b,
                              int64_t ldb, const double* beta, double* c, int64_t ldc) {
  return run_gemm<double>("cublasDgemm", dgemm_, handle,
                          {transa, transb, m, n, k, {a, lda}, {b, ldb}, {c, ldc}}, alpha, beta);
}

cublasStatus_t cublasDgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t transa,
                                            cublasOperation_t transb, int64_t m, int64_t n,
                                            int64_t k, const double* alpha, const double* a,
                                            int64_t lda, long long step_a, const double* b,
                                            int64_t ldb, long long step_b, const double* beta,
                                            double* c, int64_t ldc, long long step_c,
                                            int64_t batch) {
  return run_gemm<double>(
      "cublasDgemmStridedBatched", dgemm_, handle,
      {transa, transb, m, n, k, {a, lda, step_a}, {b, ldb, step_b}, {c, ldc, step_c}, batch}, alpha,
      beta);
}

cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t fill,
                              cublasOperation_t operation, int64_t n, int64_t k,
                              const double* alpha, const double* a, int64_t lda, const double* beta,
                              double* c, int64_t ldc) {
  return run_syrk<double>("cublasDsyrk", dsyrk_, handle,
                          {fill, operation, n, k, {a, lda}, {c, ldc}}, alpha, beta);
}

cublasStatus_t cublasSgemm_64(cublasHandle_t handle, cublasOperation_t transa,
                              cublasOperation_t transb, int64_t m, int64_t n, int64_t k,
                              const float* alpha, const float* a, int64_t lda, const float* b,
                              int64_t ldb, const float* beta, float* c, int64_t ldc) {
  return run_gemm<float>("cublasSgemm", sgemm_, handle,
                         {transa, transb, m, n, k, {a, lda}, {b, ldb}, {c, ldc}}, alpha, beta);
}

cublasStatus_t cublasSgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t transa,
                                            cublasOperation_t transb, int64_t m, int64_t n,
                                            int64_t k, const float* alpha, const float* a,
                                            int64_t lda, long long step_a, const float* b,
                                            int64_t ldb, long long step_b, const float* beta,
                                            float* c, int64_t ldc, long long step_c,
                                            int64_t batch) {
  return run_gemm<float>(
      "cublasSgemmStridedBatched", sgemm_, handle,
      {transa, transb, m, n, k, {a, lda, step_a}, {b, ldb, step_b}, {c, ldc, step_c}, batch}, alpha,
      beta);
}

cublasStatus_t cublasSsyrk_64(cublasHandle_t handle, cublasFillMode_t fill,
                              cublasOperation_t operation, int64_t n, int64_t k, const float* alpha,
                              const float* a, int64_t lda, const float* beta, float* c,
                              int64_t ldc) {
  return run_syrk<float>("cublasSsyrk", ssyrk_, handle, {fill, operation, n, k, {a, lda}, {c, ldc}},
                         alpha, beta);
}

cublasStatus_t cublasDtrsm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,
                              cublasOperation_t operation, cublasDiagType_t diagonal, int64_t m,
                              int64_t n, const double* alpha, const double* a, int64_t lda,
                              double* b, int64_t ldb) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const Trsm trsm{side, fill, operation, diagonal, m, n, lda, ldb};
  if (!trsm.has_valid_arguments()) return CUBLAS_STATUS_INVALID_VALUE;
  if (must_fail()) return CUBLAS_STATUS_EXECUTION_FAILED;
  const LibraryCall call("cublasDtrsm", handle->stream);
  trsm.solve(call, call.host_scalar("alpha", alpha), a, b);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDtrsmBatched_64(cublasHandle_t handle, cublasSideMode_t side,
                                     cublasFillMode_t fill, cublasOperation_t operation,
                                     cublasDiagType_t diagonal, int64_t m, int64_t n,
                                     const double* alpha, const double* const a[], int64_t lda,
                                     double* const b[], int64_t ldb, int64_t batch) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const Trsm trsm{side, fill, operation, diagonal, m, n, lda, ldb};
  if (!trsm.has_valid_arguments() || batch < 0) return CUBLAS_STATUS_INVALID_VALUE;
  if (must_fail()) return CUBLAS_STATUS_EXECUTION_FAILED;
  const LibraryCall call("cublasDtrsmBatched", handle->stream);
  call.require_within_grid("batch", batch);
  call.require_within_grid("n", n);
  call.reads_pointers("array of A", a, batch);
  call.reads_pointers("array of B", b, batch);
  std::vector<Operand> outputs;
  for (int64_t i = 0; i < batch; ++i) outputs.push_back({"B", b[i], m, n, ldb});
  call.require_disjoint(outputs);
  for (int64_t i = 0; i < batch; ++i)
    trsm.solve(call, call.host_scalar("alpha", alpha), a[i], b[i]);
  return CUBLAS_STATUS_SUCCESS;
}
