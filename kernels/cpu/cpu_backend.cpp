#include "kernels/cpu/cpu_backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>

#include "glmsweep/errors.hpp"
#include "host/base/host_limits.hpp"
#include "host/base/huge_pages.hpp"
#include "kernels/buffer.hpp"
#include "kernels/cpu/blas_library.hpp"
#include "kernels/cpu/blas_threads.hpp"
#include "kernels/cpu/lapack.hpp"
#include "kernels/cpu/simd_team.hpp"
#include "kernels/cpu/spare_blocks.hpp"
#include "kernels/cpu/workers.hpp"

namespace glmsweep::detail {
namespace {

constexpr Index kMegabyte = Index{1} << 20;
/// Kernels with fewer loop iterations than this are not worth waking the other threads for.
constexpr Index kMinSharedWork = 4096;
/// Items with loops this long differ in cost, so threads take them in turn and not in ranges.
constexpr Index kMinLongItem = 16384;
/// The multiply-adds that make a block of a product worth a thread of its own.
constexpr double kMinBlockWork = 1 << 20;
/// Blocks start at multiples of this, which keeps the BLAS on its full-width kernels.
constexpr Index kBlockAlignment = 16;

bool in_worker() { return workers_at_work() > 0; }

/// Where the block starts that has `share` of `size` rows or columns before it.
Index block_start(Index size, double share) {
  const auto steps = std::llround(share * static_cast<double>(ceil_div(size, kBlockAlignment)));
  return std::min<Index>(size, steps * kBlockAlignment);
}

/// Block `block` of `blocks` of a product, cut across the longer side of C.
template <class T>
void multiply_block(Op op_a, Matrix<T> a, Op op_b, Matrix<T> b, double keep, Matrix<T> c,
                    Index block, Index blocks) {
  const Index size = std::max(c.rows, c.cols);
  const auto start = [&](Index k) {
    return block_start(size, static_cast<double>(k) / static_cast<double>(blocks));
  };
  const Index first = start(block);
  const Index count = start(block + 1) - first;
  if (c.rows > c.cols) {
    lapack::multiply(op_a, rows_after(op_a, a, first, count), op_b, b, keep,
                     c.block(first, 0, count, c.cols));
  } else {
    lapack::multiply(op_a, a, op_b, rows_after(flipped(op_b), b, first, count), keep,
                     c.columns(first, count));
  }
}

/// Block `block` of `blocks` of a Gram matrix. They are bands of the triangle's rows, of equal
/// area.
template <class T>
void add_gram_block(Op op, Matrix<T> a, Matrix<T> c, Index block, Index blocks) {
  const auto start = [&](Index k) {
    return block_start(c.rows, std::sqrt(static_cast<double>(k) / static_cast<double>(blocks)));
  };
  const Index first = start(block);
  const Index count = start(block + 1) - first;
  const Matrix<T> band = rows_after(op, a, first, count);
  if (first > 0) {
    lapack::multiply(op, band, flipped(op), rows_after(op, a, 0, first), 1,
                     c.block(first, 0, count, first));
  }
  lapack::add_gram(op, band, c.block(first, first, count, count));
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Index memory) : memory_(memory) {
    tuning_.min_tile_rows = 256;
    tuning_.max_tile_rows = 1024;
    tuning_.chunk_rows = tuning_.max_tile_rows;
    tuning_.choleskys_per_eigen = 16;
    tuning_.full_columns = 48;
    tuning_.piece_entries = 2048;
    tuning_.max_active_set = 8192;
    tuning_.min_dense_terms = 768;
    tuning_.min_dense_share = 0.25;
    tuning_.min_dense_paths = 3;
    tuning_.max_eigen_rows = lapack::kMaxEigenRows;
    tuning_.max_svd_rows = lapack::kMaxSvdRows;
    tuning_.max_qr_entries = std::numeric_limits<Index>::max();
    tuning_.reads_host_memory = true;
  }

  std::string name() const override {
    const CpuInfo cpu = describe_cpu();
    return fmt::format("{}, {}", cpu.simd, cpu.blas);
  }
  const Tuning& tuning() const override { return tuning_; }

  void enter(int threads, void* /*stream*/) override {
    tuning_.workers = threads;
    // OpenMP ends the process if it cannot start a thread, so they start while there is room.
    run_on_workers(threads, [](int /*worker*/) {});
    plan_for(memory_ > 0 ? memory_ : free_bytes(1));
    hold_blas_serial();
  }
  void leave() noexcept override {
    spare_.clear();
    release_blas_serial();
  }

  Index free_bytes(Index sharers) const override { return free_host_bytes(sharers); }
  void plan_for(Index bytes) override { tuning_.fit_into(bytes, 2 * kMegabyte, 128 * kMegabyte); }

  void* allocate(Index bytes) override {
    constexpr Index kCacheLine = 64;
    HostBlock memory = spare_.take(bytes);
    if (memory == nullptr)
      memory.reset(std::aligned_alloc(kCacheLine, (bytes / kCacheLine + 1) * kCacheLine));
    if (memory == nullptr) {
      throw DeviceError(fmt::format("out of memory: could not allocate {} MiB", bytes / kMegabyte));
    }
    meter().add(bytes_of(memory));
    prefer_huge_pages(memory.get(), bytes);
    return memory.release();
  }
  void release(void* memory) noexcept override {
    HostBlock block(memory, std::free);
    meter().remove(bytes_of(block));
    spare_.give(std::move(block));
  }
  void upload(void* device, const void* host, Index bytes) override { copy(device, host, bytes); }
  void upload_beside(void* device, const Filler& fill, Index bytes) override {
    in_pieces(bytes, [&](Index first, Index count) {
      fill(static_cast<char*>(device) + first, first, count);
    });
  }
  void stream_in(const Filler& fill, Index bytes,
                 const std::function<void(const void*)>& use) override {
    const Buffer<char> data(*this, bytes);
    upload_beside(data.data(), fill, bytes);
    use(data.data());
  }
  void download(void* host, const void* device, Index bytes) override { copy(host, device, bytes); }
  void zero(void* device, Index bytes) override {
    in_pieces(bytes, [&](Index first, Index count) {
      std::memset(static_cast<char*>(device) + first, 0, count);
    });
  }
  void synchronize() override {}

  void run_workers(const std::function<void(int)>& work) override {
    run_on_workers(tuning_.workers, work);
  }

  void launch(const Kernel& kernel, Index items, Index width) override {
    if (in_worker() || items * width < kMinSharedWork) return run_items(kernel, 0, items);
    if (width >= kMinLongItem) {
      return run_jobs(*this, items, [&](Index item) { run_items(kernel, item, item + 1); });
    }
    const Index workers = tuning_.workers;
    run_workers([&](int worker) {
      run_items(kernel, items * worker / workers, items * (worker + 1) / workers);
    });
  }

  void multiply(Op op_a, Mats a, Op op_b, Mats b, double keep, Mats c) override {
    multiply_in_blocks(op_a, a, op_b, b, keep, c);
  }
  void multiply(Op op_a, Mats32 a, Op op_b, Mats32 b, double keep, Mats32 c) override {
    multiply_in_blocks(op_a, a, op_b, b, keep, c);
  }
  void add_gram(Op op, Mat a, Mat c) override { add_gram_in_blocks(op, a, c); }
  void add_gram(Op op, Mat32 a, Mat32 c) override { add_gram_in_blocks(op, a, c); }
  void cholesky(Mats a, int* failed) override {
    each(a.count, [&](Index k) { failed[k] = lapack::cholesky(a[k]); });
  }
  void solve_triangular(Op op, Mats l, Mats b) override {
    each(b.count, [&](Index k) { lapack::solve_triangular(op, l[k], b[k]); });
  }
  void eigen(Mats a, double* values) override {
    each(a.count, [&](Index k) { lapack::eigen(a[k], values + k * a.first.rows); });
  }
  void qr(Mat a) override {
    each(1, [&](Index) { lapack::qr(a); });
  }
  void svd(Mat a, Mat u, double* values, Mat vt) override {
    each(1, [&](Index) { lapack::svd(a, u, values, vt); });
  }

  void sort(Matrix<RankedRow> rows) override {
    each(rows.cols, [&](Index j) { std::sort(rows.column(j), rows.column(j + 1)); });
  }

 private:
  /// Every BLAS call is made from a worker, where it is serial: results then depend on the shapes
  /// and the thread count alone, and the machine is never oversubscribed.
  template <class Call>
  void each(Index count, const Call& call) {
    if (!in_worker()) return run_jobs(*this, count, call);
    for (Index k = 0; k < count; ++k) call(k);
  }

  /// Calls piece(first, count) for ranges that cover `bytes`.
  template <class Piece>
  void in_pieces(Index bytes, const Piece& piece) {
    constexpr Index kPiece = 2 * kMegabyte;
    if (bytes > kPiece) {
      each(ceil_div(bytes, kPiece),
           [&](Index k) { piece(k * kPiece, std::min(kPiece, bytes - k * kPiece)); });
    } else if (bytes > 0) {
      piece(0, bytes);
    }
  }

  void copy(void* to, const void* from, Index bytes) {
    in_pieces(bytes, [&](Index first, Index count) {
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, count);
    });
  }

  /// How many blocks to cut each of `count` products into, so that no worker need be idle.
  Index blocks_for(Index count, Index outputs, Index depth) const {
    if (in_worker() || count == 0) return 1;
    const Index workers = tuning_.workers;
    const double worthwhile =
        static_cast<double>(outputs) * static_cast<double>(depth) / kMinBlockWork;
    const Index even = std::min(workers / std::gcd(workers, count), 2 * workers / count);
    return static_cast<Index>(std::clamp(worthwhile, 1.0, static_cast<double>(even)));
  }

  /// Each worker takes whole products while there are enough for all. The rest are cut into blocks.
  template <class T>
  void multiply_in_blocks(Op op_a, Batch<T> a, Op op_b, Batch<T> b, double keep, Batch<T> c) {
    const Index cut = c.count % tuning_.workers;
    const Index whole = c.count - cut;
    const Index blocks = blocks_for(cut, c.first.rows * c.first.cols, depth_of(op_a, a.first));
    each(whole + cut * blocks, [&](Index job) {
      if (job < whole) return lapack::multiply(op_a, a[job], op_b, b[job], keep, c[job]);
      const Index k = whole + (job - whole) / blocks;
      multiply_block(op_a, a[k], op_b, b[k], keep, c[k], (job - whole) % blocks, blocks);
    });
  }

  /// A band reads all the rows before it, so a deep product is first cut into layers, whose sums
  /// take at most half the memory of A.
  template <class T>
  void add_gram_in_blocks(Op op, Matrix<T> a, Matrix<T> c) {
    const Index depth = depth_of(op, a);
    const Index blocks = blocks_for(1, c.rows * c.rows / 2, depth);
    const Index layers = std::clamp<Index>(depth / (2 * c.rows + 1), 1, blocks);
    if (layers == 1) {
      return each(blocks, [&](Index block) { add_gram_block(op, a, c, block, blocks); });
    }
    const Index bands = blocks / layers;
    MatricesOf<T> sums(*this, c.rows, c.rows, layers - 1);
    sums.zero();
    each(layers * bands, [&](Index job) {
      const Index layer = job / bands;
      const Index first = depth * layer / layers;
      add_gram_block(op, rows_after(flipped(op), a, first, depth * (layer + 1) / layers - first),
                     layer == 0 ? c : sums[layer - 1], job % bands, bands);
    });
    Backend::launch(SumParts<T, T>{sums.all(), 1, c});
  }

  Index memory_;
  Tuning tuning_;
  SpareBlocks spare_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(Index memory) {
  return std::make_unique<CpuBackend>(memory);
}

CpuInfo describe_cpu() {
  CpuInfo info;
  info.threads = threads_for();
  info.simd = simd_name();
  describe_blas(info);
  return info;
}

}  // namespace glmsweep::detail
