// cuBLAS and cuSOLVER behind the Backend methods of the same names.
#pragma once

#include "kernels/backend.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/transfers.hpp"

namespace glmsweep::detail::gpu {

class Algebra {
 public:
  Algebra(MemoryPool& pool, Transfers& transfers, const Launcher& launcher, int multiprocessors);

  void set_stream(cudaStream_t stream);
  void allow_rough_products(bool is_allowed) noexcept;

  /// T is double or float.
  template <class T>
  void multiply(Op op_a, Batch<T> a, Op op_b, Batch<T> b, double keep, Batch<T> c);
  template <class T>
  void add_gram(Op op, Matrix<T> a, Matrix<T> c);
  void cholesky(Mats a, int* failed);
  void solve_triangular(Op op, Mats l, Mats b);
  void eigen(Mats a, double* values);
  void qr(Mat a);
  void svd(Mat a, Mat u, double* values, Mat vt);

 private:
  template <class T>
  void gemm(Op op_a, Batch<T> a, Op op_b, Batch<T> b, double keep, Batch<T> c);
  /// Waits for `count` results of a cuSOLVER call, which can fail despite its status.
  void check_info(const int* info, Index count, const char* routine);

  cudaStream_t stream_ = nullptr;
  MemoryPool& pool_;
  Transfers& transfers_;
  const Launcher& launcher_;
  int multiprocessors_;
  Owned<cublasHandle_t, cublasDestroy> blas_;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  Owned<cusolverDnParams_t, cusolverDnDestroyParams> params_;
};

}  // namespace glmsweep::detail::gpu
