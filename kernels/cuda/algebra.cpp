#include "kernels/cuda/algebra.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "host/base/batches.hpp"

namespace glmsweep::detail::gpu {
namespace {

template <class T>
constexpr T kOne = 1;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
constexpr Index kLargestInt = std::numeric_limits<int>::max();

template <class T>
struct Blas;

template <>
struct Blas<double> {
  static constexpr auto kGemm = cublasDgemm_64;
  static constexpr auto kGemmBatched = cublasDgemmStridedBatched_64;
  static constexpr auto kSyrk = cublasDsyrk_64;
};

/// A handle's default math mode does not round these to TF32.
template <>
struct Blas<float> {
  static constexpr auto kGemm = cublasSgemm_64;
  static constexpr auto kGemmBatched = cublasSgemmStridedBatched_64;
  static constexpr auto kSyrk = cublasSsyrk_64;
};

cublasOperation_t operation(Op op) { return op == Op::plain ? CUBLAS_OP_N : CUBLAS_OP_T; }

int narrow(Index size) {
  if (size > kLargestInt) {
    throw DeviceError("a size of " + std::to_string(size) + " is beyond cuSOLVER's integers");
  }
  return static_cast<int>(size);
}

/// The batched routines are meant for small matrices, and lay a batch along a grid's second or
/// third dimension, which is no longer than this.
constexpr Index kMaxInABatch = 65'535;

/// `count` slabs of `depth` along the summed dimension, which is `matrix`'s columns or rows.
template <class T>
Batch<T> slabs(Matrix<T> matrix, bool along_columns, Index first, Index depth, Index count) {
  return along_columns ? Batch<T>{matrix.columns(first, depth), count, depth * matrix.ld}
                       : Batch<T>{matrix.block(first, 0, depth, matrix.cols), count, depth};
}

}  // namespace

Algebra::Algebra(MemoryPool& pool, Transfers& transfers, const Launcher& launcher,
                 int multiprocessors)
    : pool_(pool),
      transfers_(transfers),
      launcher_(launcher),
      multiprocessors_(multiprocessors),
      blas_(create<decltype(blas_)>("cublasCreate", cublasCreate)),
      solver_(create<decltype(solver_)>("cusolverDnCreate", cusolverDnCreate)),
      params_(create<decltype(params_)>("cusolverDnCreateParams", cusolverDnCreateParams)) {}

void Algebra::set_stream(cudaStream_t stream) {
  stream_ = stream;
  check(cublasSetStream(blas_.get(), stream), "cublasSetStream");
  check(cusolverDnSetStream(solver_.get(), stream), "cusolverDnSetStream");
}

// The call fails only for a bad handle or mode. A GPU with no TF32 ignores the mode.
void Algebra::allow_rough_products(bool is_allowed) noexcept {
  cublasSetMathMode(blas_.get(), is_allowed ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
}

template <class T>
void Algebra::gemm(Op op_a, Batch<T> a, Op op_b, Batch<T> b, double keep, Batch<T> c) {
  const Index depth = depth_of(op_a, a.first);
  const auto beta = static_cast<T>(keep);
  if (c.count == 1) {
    return check(Blas<T>::kGemm(blas_.get(), operation(op_a), operation(op_b), c.first.rows,
                                c.first.cols, depth, &kOne<T>, a.first.data, a.first.ld,
                                b.first.data, b.first.ld, &beta, c.first.data, c.first.ld),
                 "gemm");
  }
  for (const auto& [first, count] : in_batches(c.count, kMaxInABatch)) {
    check(Blas<T>::kGemmBatched(blas_.get(), operation(op_a), operation(op_b), c.first.rows,
                                c.first.cols, depth, &kOne<T>, a[first].data, a.first.ld, a.stride,
                                b[first].data, b.first.ld, b.stride, &beta, c[first].data,
                                c.first.ld, c.stride, count),
          "batched gemm");
  }
}

template <class T>
void Algebra::multiply(Op op_a, Batch<T> a, Op op_b, Batch<T> b, double keep, Batch<T> c) {
  const Matrix<T> out = c.first;
  if (out.rows == 0 || out.cols == 0 || c.count == 0) return;

  // A sum over many rows into a small result has too few output tiles to fill the chip, so it is
  // cut into slabs whose products are added in a fixed order.
  constexpr Index kTile = 64;
  constexpr Index kTilesPerMultiprocessor = 16;
  constexpr Index kMinDepth = 256;
  const bool a_columns = op_a == Op::plain;
  const bool b_columns = op_b == Op::transposed;
  const Index depth = depth_of(op_a, a.first);
  const auto sum = [&](Batch<T> parts) {
    const SumParts<T, T> kernel{parts, keep, out};
    launcher_.launch(kernel, kernel.items(), kernel.width(), stream_);
  };
  if (depth == 0 && c.count == 1) return sum({{}, 0});
  const Index tiles = ceil_div(out.rows, kTile) * ceil_div(out.cols, kTile);
  const Index wanted =
      std::min(kTilesPerMultiprocessor * multiprocessors_ / tiles, depth / kMinDepth);
  if (c.count > 1 || wanted < 4) return gemm(op_a, a, op_b, b, keep, c);

  const Index each = ceil_div(depth, wanted * 32) * 32;
  const Index whole = depth / each;
  const Index rest = depth - whole * each;
  const Index size = out.rows * out.cols;
  const Index count = whole + (rest > 0 ? 1 : 0);
  const Scratch<T> memory(pool_, size * count);
  const Batch<T> parts{{memory.data(), out.rows, out.cols, out.rows}, count, size};
  gemm(op_a, slabs(a.first, a_columns, 0, each, whole), op_b,
       slabs(b.first, b_columns, 0, each, whole), 0, parts.slice(0, whole));
  if (rest > 0) {
    gemm(op_a, slabs(a.first, a_columns, whole * each, rest, 1), op_b,
         slabs(b.first, b_columns, whole * each, rest, 1), 0, parts.slice(whole, 1));
  }
  sum(parts);
}

template <class T>
void Algebra::add_gram(Op op, Matrix<T> a, Matrix<T> c) {
  // syrk does half of gemm's arithmetic, but fills the chip only when the result is large.
  constexpr Index kMinForSyrk = 1536;
  constexpr Index kPanel = 128;
  if (c.rows < kMinForSyrk) {
    // Panels of rows that stop at the diagonal skip most of the upper triangle.
    for (Index first = 0; first < c.rows; first += kPanel) {
      const Index rows = std::min(kPanel, c.rows - first);
      multiply<T>(op, {rows_after(op, a, first, rows)}, flipped(op),
                  {rows_after(op, a, 0, first + rows)}, 1, {c.block(first, 0, rows, first + rows)});
    }
    return;
  }
  check(Blas<T>::kSyrk(blas_.get(), kLower, operation(op), c.rows, depth_of(op, a), &kOne<T>,
                       a.data, a.ld, &kOne<T>, c.data, c.ld),
        "syrk");
}

template void Algebra::multiply(Op, Mats, Op, Mats, double, Mats);
template void Algebra::multiply(Op, Mats32, Op, Mats32, double, Mats32);
template void Algebra::add_gram(Op, Mat, Mat);
template void Algebra::add_gram(Op, Mat32, Mat32);

void Algebra::cholesky(Mats a, int* failed) {
  constexpr int kMinRowsAlone = 256;
  const int n = narrow(a.first.rows);
  const int ld = narrow(a.first.ld);
  if (a.count == 1 && n >= kMinRowsAlone) {
    int size = 0;
    check(cusolverDnDpotrf_bufferSize(solver_.get(), kLower, n, a.first.data, ld, &size), "potrf");
    const Scratch<double> work(pool_, size);
    return check(
        cusolverDnDpotrf(solver_.get(), kLower, n, a.first.data, ld, work.data(), size, failed),
        "potrf");
  }
  const Scratch<double*> pointers(pool_, a.count);
  list_pointers(a, pointers.data(), stream_);
  for (const auto& [first, count] : in_batches(a.count, kMaxInABatch)) {
    check(cusolverDnDpotrfBatched(solver_.get(), kLower, n, pointers.data() + first, ld,
                                  failed + first, narrow(count)),
          "potrfBatched");
  }
}

void Algebra::solve_triangular(Op op, Mats l, Mats b) {
  constexpr Index kMinColumnsAlone = 64;
  const Mat shape = b.first;
  // The batched routine also lays the columns along such a dimension.
  if (shape.cols >= (b.count == 1 ? kMinColumnsAlone : kMaxInABatch)) {
    for (Index k = 0; k < b.count; ++k) {
      check(cublasDtrsm_64(blas_.get(), CUBLAS_SIDE_LEFT, kLower, operation(op),
                           CUBLAS_DIAG_NON_UNIT, shape.rows, shape.cols, &kOne<double>, l[k].data,
                           l.first.ld, b[k].data, shape.ld),
            "trsm");
    }
    return;
  }
  const Scratch<double*> factors(pool_, b.count);
  const Scratch<double*> rhs(pool_, b.count);
  list_pointers(l, factors.data(), stream_);
  list_pointers(b, rhs.data(), stream_);
  for (const auto& [first, count] : in_batches(b.count, kMaxInABatch)) {
    check(cublasDtrsmBatched_64(blas_.get(), CUBLAS_SIDE_LEFT, kLower, operation(op),
                                CUBLAS_DIAG_NON_UNIT, shape.rows, shape.cols, &kOne<double>,
                                factors.data() + first, l.first.ld, rhs.data() + first, shape.ld,
                                count),
          "trsmBatched");
  }
}

void Algebra::eigen(Mats a, double* values) {
  const Index n = a.first.rows;
  // One call takes at most 2^31 - 1 entries.
  const Index most = std::clamp<Index>(kLargestInt / (n * n), 1, kMaxInABatch);
  for (const auto& [first, count] : in_batches(a.count, most)) {
    double* vectors = a[first].data;
    double* spectrum = values + first * n;
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    check(cusolverDnXsyevBatched_bufferSize(solver_.get(), params_.get(), CUSOLVER_EIG_MODE_VECTOR,
                                            kLower, n, CUDA_R_64F, vectors, n, CUDA_R_64F, spectrum,
                                            CUDA_R_64F, &device_bytes, &host_bytes, count),
          "syevBatched");
    const Scratch<char> device_work(pool_, static_cast<Index>(device_bytes));
    // cuSOLVER 11.7.1 gives wrong eigenvectors unless this is zeroed.
    check(cudaMemsetAsync(device_work.data(), 0, device_bytes, stream_), "cudaMemset");
    std::vector<char> host_work(host_bytes);
    const Scratch<int> info(pool_, count);
    check(cusolverDnXsyevBatched(solver_.get(), params_.get(), CUSOLVER_EIG_MODE_VECTOR, kLower, n,
                                 CUDA_R_64F, vectors, n, CUDA_R_64F, spectrum, CUDA_R_64F,
                                 device_work.data(), device_bytes, host_work.data(), host_bytes,
                                 info.data(), count),
          "syevBatched");
    check_info(info.data(), count, "syevBatched");
  }
}

void Algebra::qr(Mat a) {
  const int m = narrow(a.rows);
  const int n = narrow(a.cols);
  int size = 0;
  check(cusolverDnDgeqrf_bufferSize(solver_.get(), m, n, a.data, narrow(a.ld), &size), "geqrf");
  const Scratch<double> work(pool_, size);
  const Scratch<double> reflectors(pool_, std::min(m, n));
  const Scratch<int> info(pool_, 1);
  // compute-sanitizer finds geqrf reading memory that nothing has written.
  check(cudaMemsetAsync(work.data(), 0, size * sizeof(double), stream_), "cudaMemset");
  check(cudaMemsetAsync(reflectors.data(), 0, std::min(m, n) * sizeof(double), stream_),
        "cudaMemset");
  check(cusolverDnDgeqrf(solver_.get(), m, n, a.data, narrow(a.ld), reflectors.data(), work.data(),
                         size, info.data()),
        "geqrf");
  check_info(info.data(), 1, "geqrf");
}

void Algebra::svd(Mat a, Mat u, double* values, Mat vt) {
  const int n = narrow(a.rows);
  int size = 0;
  check(cusolverDnDgesvd_bufferSize(solver_.get(), n, n, &size), "gesvd");
  const Scratch<double> work(pool_, size);
  const Scratch<double> unconverged(pool_, n);
  const Scratch<int> info(pool_, 1);
  check(cusolverDnDgesvd(solver_.get(), 'S', 'S', n, n, a.data, narrow(a.ld), values, u.data,
                         narrow(u.ld), vt.data, narrow(vt.ld), work.data(), size,
                         unconverged.data(), info.data()),
        "gesvd");
  check_info(info.data(), 1, "gesvd");
}

void Algebra::check_info(const int* info, Index count, const char* routine) {
  std::vector<int> codes(count);
  transfers_.download(codes.data(), info, count * static_cast<Index>(sizeof(int)));
  for (const int code : codes) {
    if (code != 0) {
      throw DeviceError(std::string("cuSOLVER's ") + routine + " failed with info " +
                        std::to_string(code));
    }
  }
}

}  // namespace glmsweep::detail::gpu
