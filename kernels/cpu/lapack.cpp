#include "kernels/cpu/lapack.hpp"

#include <fmt/format.h>

#include <limits>
#include <vector>

#include "glmsweep/errors.hpp"
#include "kernels/cpu/blas_threads.hpp"

// The Fortran interface is the only one that every vendor has. Each character argument has its
// length at the end of the list. Some builds put a prefix before every name.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgemm_(const char*, const char*, const int& m, const int& n, const int& k, const double& alpha,
            const double* a, const int& lda, const double* b, const int& ldb, const double& beta,
            double* c, const int& ldc, size_t, size_t) asm(GLMSWEEP_BLAS_PREFIX "dgemm_");
void dsyrk_(const char*, const char*, const int& n, const int& k, const double& alpha,
            const double* a, const int& lda, const double& beta, double* c, const int& ldc, size_t,
            size_t) asm(GLMSWEEP_BLAS_PREFIX "dsyrk_");
void sgemm_(const char*, const char*, const int& m, const int& n, const int& k, const float& alpha,
            const float* a, const int& lda, const float* b, const int& ldb, const float& beta,
            float* c, const int& ldc, size_t, size_t) asm(GLMSWEEP_BLAS_PREFIX "sgemm_");
void ssyrk_(const char*, const char*, const int& n, const int& k, const float& alpha,
            const float* a, const int& lda, const float& beta, float* c, const int& ldc, size_t,
            size_t) asm(GLMSWEEP_BLAS_PREFIX "ssyrk_");
void dtrsm_(const char*, const char*, const char*, const char*, const int& m, const int& n,
            const double& alpha, const double* a, const int& lda, double* b, const int& ldb, size_t,
            size_t, size_t, size_t) asm(GLMSWEEP_BLAS_PREFIX "dtrsm_");
void dpotrf_(const char*, const int& n, double* a, const int& lda, int& info,
             size_t) asm(GLMSWEEP_BLAS_PREFIX "dpotrf_");
void dsyevd_(const char*, const char*, const int& n, double* a, const int& lda, double* values,
             double* work, const int& lwork, int* iwork, const int& liwork, int& info, size_t,
             size_t) asm(GLMSWEEP_BLAS_PREFIX "dsyevd_");
void dgeqrt_(const int& m, const int& n, const int& block, double* a, const int& lda, double* t,
             const int& ldt, double* work, int& info) asm(GLMSWEEP_BLAS_PREFIX "dgeqrt_");
void dgesdd_(const char*, const int& m, const int& n, double* a, const int& lda, double* values,
             double* u, const int& ldu, double* vt, const int& ldvt, double* work, const int& lwork,
             int* iwork, int& info, size_t) asm(GLMSWEEP_BLAS_PREFIX "dgesdd_");
}
// NOLINTEND(readability-identifier-naming)

namespace glmsweep::detail::lapack {
namespace {

constexpr int kAskWorkspace = -1;

int narrow(Index size) {
  if (size > std::numeric_limits<int>::max()) {
    throw DeviceError(fmt::format("a size of {} is beyond the BLAS's 32-bit integers", size));
  }
  return static_cast<int>(size);
}

const char* letter(Op op) { return op == Op::plain ? "N" : "T"; }

void check(int info, const char* routine) {
  if (info != 0) throw DeviceError(fmt::format("LAPACK's {} failed with info {}", routine, info));
}

template <class Gemm, class T>
void call_gemm(Gemm gemm, Op op_a, Matrix<T> a, Op op_b, Matrix<T> b, double keep, Matrix<T> c) {
  const BlasTurn turn;
  gemm(letter(op_a), letter(op_b), narrow(c.rows), narrow(c.cols), narrow(depth_of(op_a, a)), 1,
       a.data, narrow(a.ld), b.data, narrow(b.ld), static_cast<T>(keep), c.data, narrow(c.ld), 1,
       1);
}

template <class Syrk, class T>
void call_syrk(Syrk syrk, Op op, Matrix<T> a, Matrix<T> c) {
  const BlasTurn turn;
  syrk("L", letter(op), narrow(c.rows), narrow(depth_of(op, a)), 1, a.data, narrow(a.ld), 1, c.data,
       narrow(c.ld), 1, 1);
}

}  // namespace

void multiply(Op op_a, Mat a, Op op_b, Mat b, double keep, Mat c) {
  call_gemm(dgemm_, op_a, a, op_b, b, keep, c);
}

void multiply(Op op_a, Mat32 a, Op op_b, Mat32 b, double keep, Mat32 c) {
  call_gemm(sgemm_, op_a, a, op_b, b, keep, c);
}

void add_gram(Op op, Mat a, Mat c) { call_syrk(dsyrk_, op, a, c); }

void add_gram(Op op, Mat32 a, Mat32 c) { call_syrk(ssyrk_, op, a, c); }

int cholesky(Mat a) {
  int info = 0;
  const BlasTurn turn;
  dpotrf_("L", narrow(a.rows), a.data, narrow(a.ld), info, 1);
  if (info < 0) check(info, "dpotrf");
  return info;
}

void solve_triangular(Op op, Mat l, Mat b) {
  const BlasTurn turn;
  dtrsm_("L", "L", letter(op), "N", narrow(b.rows), narrow(b.cols), 1, l.data, narrow(l.ld), b.data,
         narrow(b.ld), 1, 1, 1, 1);
}

void eigen(Mat a, double* values) {
  // The documented sizes, with room for the blocked reduction to tridiagonal form.
  std::vector<double> work(narrow(1 + 70 * a.rows + 2 * a.rows * a.rows));
  std::vector<int> integers(3 + 5 * a.rows);
  int info = 0;
  const BlasTurn turn;
  dsyevd_("V", "L", narrow(a.rows), a.data, narrow(a.ld), values, work.data(),
          narrow(std::ssize(work)), integers.data(), narrow(std::ssize(integers)), info, 1, 1);
  check(info, "dsyevd");
}

void qr(Mat a) {
  // dgeqrt's recursive panels suit tall matrices better than dgeqrf's.
  const Index block = lesser<Index>(64, lesser(a.rows, a.cols));
  std::vector<double> reflectors(block * a.cols);
  std::vector<double> work(block * a.cols);
  int info = 0;
  const BlasTurn turn;
  dgeqrt_(narrow(a.rows), narrow(a.cols), narrow(block), a.data, narrow(a.ld), reflectors.data(),
          narrow(block), work.data(), info);
  check(info, "dgeqrt");
}

void svd(Mat a, Mat u, double* values, Mat vt) {
  std::vector<int> integers(8 * a.rows);
  const auto call = [&](double* work, int size) {
    int info = 0;
    const BlasTurn turn;
    dgesdd_("S", narrow(a.rows), narrow(a.cols), a.data, narrow(a.ld), values, u.data, narrow(u.ld),
            vt.data, narrow(vt.ld), work, size, integers.data(), info, 1);
    check(info, "dgesdd");
  };
  double size = 0;
  call(&size, kAskWorkspace);
  std::vector<double> work(static_cast<size_t>(size));
  call(work.data(), narrow(std::ssize(work)));
}

const void* blas_address() { return reinterpret_cast<const void*>(&dgemm_); }

}  // namespace glmsweep::detail::lapack
