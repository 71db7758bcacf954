// What a device offers the solvers: memory, batched linear algebra, and the shared kernels.
// Calls are queued in order. Only download() and synchronize() wait for the device.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <string>

#include "host/base/memory.hpp"
#include "kernels/kernel.hpp"
#include "kernels/matrix.hpp"

namespace glmsweep::detail {

enum class Op { plain, transposed };

constexpr Op flipped(Op op) { return op == Op::plain ? Op::transposed : Op::plain; }

/// The columns of op(matrix).
template <class T>
Index depth_of(Op op, const Matrix<T>& matrix) {
  return op == Op::plain ? matrix.cols : matrix.rows;
}

/// The matrix whose op() is `count` rows of op(matrix).
template <class T>
Matrix<T> rows_after(Op op, const Matrix<T>& matrix, Index first, Index count) {
  return op == Op::plain ? matrix.block(first, 0, count, matrix.cols)
                         : matrix.columns(first, count);
}

/// The sizes that suit a device. They depend on the hardware and the budget alone, so that runs
/// repeat exactly.
struct Tuning {
  /// Row tiles in progress at once: one for each CPU thread, or one on a GPU.
  int workers = 1;
  /// A tile and its scratch should fill about this much, within the two bounds on its rows.
  Index tile_bytes = 0;
  Index min_tile_rows = 1;
  Index max_tile_rows = 1;
  /// The rows of a tile that one team reduces, or fewer if a model would not have this many chunks.
  Index chunk_rows = 1;
  Index min_chunks = 1;
  /// The memory that the solvers may plan with, and the parts for one batch and for prepared rows.
  Index memory_bytes = 0;
  Index batch_bytes = 0;
  Index cache_bytes = 0;
  /// How many batched Cholesky factorisations take as long as one eigendecomposition.
  double choleskys_per_eigen = 0;
  /// A launch of fewer teams than this leaves much of the device idle.
  Index full_teams = 1;
  /// A product with the rows runs near its best rate from this many columns on.
  Index full_columns = 1;
  /// A longer row or column of a sparse matrix is summed in pieces of this many entries.
  Index piece_entries = 1;
  /// The largest working set of one split that the active-set method, with a team for each path,
  /// solves faster than Newton-CG does.
  Index max_active_set = 0;
  /// A gaussian L1 path goes on by ADMM once it selects both this many terms and this share of
  /// them, provided that at least this many paths share its split.
  Index min_dense_terms = 0;
  double min_dense_share = 0;
  Index min_dense_paths = 1;
  /// The most rows that eigen() and svd() take, and the most entries that qr() takes. Beyond them,
  /// the libraries' 32-bit sizes overflow.
  Index max_eigen_rows = 0;
  Index max_svd_rows = 0;
  Index max_qr_entries = 0;
  /// Whether a float64 product takes many times as long as a float32 one, as on a graphics card.
  bool has_slow_float64 = false;
  /// Whether kernels can read the caller's arrays where they are.
  bool reads_host_memory = false;

  /// Sets the four sizes. They go in coarse steps, since what is free varies a little between runs.
  void fit_into(Index bytes, Index max_tile_bytes, Index max_cache_bytes) {
    const auto step = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(bytes / 4) | 1));
    const Index steady = bytes / step * step;
    memory_bytes = bytes;
    batch_bytes = steady / 16;
    tile_bytes = std::min(max_tile_bytes, steady / 32 / workers);
    cache_bytes = std::min(max_cache_bytes, steady / 4);
  }
};

/// Writes `bytes` of some data to `host`, from its byte `first` on. Both are multiples of 8, or
/// reach its end. Several threads may call it at once.
using Filler = std::function<void(char* host, Index first, Index bytes)>;

/// Failures throw DeviceError.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  /// Bytes that tell a GPU from any other.
  virtual std::string serial_number() const { return {}; }
  virtual const Tuning& tuning() const = 0;

  /// Brackets a thread's use of the back end, and leaves that thread's settings as they were.
  /// `stream` is as in Options.
  virtual void enter(int threads, void* stream) = 0;
  virtual void leave() noexcept = 0;
  /// Starts a profiler's range, which the next one or leave() ends.
  virtual void mark_phase(const char* /*name*/) noexcept {}

  /// What could be allocated beside what already is, if `sharers` processes divide the device.
  virtual Index free_bytes(Index sharers) const = 0;
  /// Tunes the sizes of tiles and batches to this much memory.
  virtual void plan_for(Index bytes) = 0;
  MemoryMeter& meter() { return meter_; }

  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// `host` may be reused as soon as this returns.
  virtual void upload(void* device, const void* host, Index bytes) = 0;
  /// Runs beside earlier work, which must not use that memory. Later work waits for it.
  virtual void upload_beside(void* device, const Filler& fill, Index bytes) = 0;
  /// Brings data to the device while earlier work runs, and calls use(data) to queue what reads it.
  virtual void stream_in(const Filler& fill, Index bytes,
                         const std::function<void(const void*)>& use) = 0;
  virtual void download(void* host, const void* device, Index bytes) = 0;
  virtual void zero(void* device, Index bytes) = 0;
  virtual void synchronize() = 0;

  /// Runs work(worker) for every worker at once. Calls made from a worker use that worker's thread
  /// only.
  virtual void run_workers(const std::function<void(int)>& work) = 0;

  /// Runs kernel(team, item) for each item below `items`. `width` is the usual length of the
  /// kernel's loops, which sizes a team.
  virtual void launch(const Kernel& kernel, Index items, Index width) = 0;

  /// The same for a kernel that knows its own size.
  template <class SizedKernel>
  void launch(const SizedKernel& kernel) {
    launch(kernel, kernel.items(), kernel.width());
  }

  /// C = op(A) op(B) + keep * C, where keep is 0 or 1.
  virtual void multiply(Op op_a, Mats a, Op op_b, Mats b, double keep, Mats c) = 0;
  /// C += op(A) op(A)'. Only C's lower triangle is meaningful afterwards.
  virtual void add_gram(Op op, Mat a, Mat c) = 0;
  /// The same two in float32 arithmetic.
  virtual void multiply(Op op_a, Mats32 a, Op op_b, Mats32 b, double keep, Mats32 c) = 0;
  virtual void add_gram(Op op, Mat32 a, Mat32 c) = 0;
  /// Lets those two round their inputs to TF32's 11 significant bits, so that tensor cores can do
  /// them. See RoughProducts.
  virtual void allow_rough_products(bool /*is_allowed*/) noexcept {}
  /// A = L L' in place, from and into the lower triangle. failed[k], in device memory, is not 0
  /// if matrix k is not positive definite.
  virtual void cholesky(Mats a, int* failed) = 0;
  /// B = op(L)^-1 B, for lower triangular L.
  virtual void solve_triangular(Op op, Mats l, Mats b) = 0;
  /// Replaces each symmetric A, stored with ld = rows and no gaps, by its eigenvectors.
  /// `values` gets the eigenvalues in ascending order, matrix after matrix.
  virtual void eigen(Mats a, double* values) = 0;
  /// Replaces the upper triangle of A by the R of A = Q R, and spoils the rest.
  virtual void qr(Mat a) = 0;
  /// A = U diag(values) Vt for square A, which is spoiled. The values descend.
  virtual void svd(Mat a, Mat u, double* values, Mat vt) = 0;
  /// Sorts each column of `rows`, which has no gaps between columns.
  virtual void sort(Matrix<RankedRow> rows) = 0;

 private:
  MemoryMeter meter_;
};

/// Keeps a back end entered for a scope.
class BackendScope {
 public:
  BackendScope(Backend& backend, int threads, void* stream = nullptr) : backend_(backend) {
    backend_.enter(threads, stream);
  }
  BackendScope(const BackendScope&) = delete;
  BackendScope& operator=(const BackendScope&) = delete;
  ~BackendScope() { backend_.leave(); }

 private:
  Backend& backend_;
};

/// For a scope whose float32 products only steer a search.
class RoughProducts {
 public:
  explicit RoughProducts(Backend& backend) : backend_(backend) {
    backend_.allow_rough_products(true);
  }
  RoughProducts(const RoughProducts&) = delete;
  RoughProducts& operator=(const RoughProducts&) = delete;
  ~RoughProducts() { backend_.allow_rough_products(false); }

 private:
  Backend& backend_;
};

/// Runs independent jobs side by side, as far as the back end has workers. Any worker may take any.
inline void run_jobs(Backend& backend, Index jobs, const std::function<void(Index)>& job) {
  std::atomic<Index> next = 0;
  backend.run_workers([&](int /*worker*/) {
    for (Index k = next++; k < jobs; k = next++) job(k);
  });
}

}  // namespace glmsweep::detail
