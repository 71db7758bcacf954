// The CUDA back end: one GPU, one stream.
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/cuda/algebra.hpp"
#include "kernels/cuda/current_device.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/memory.hpp"
#include "kernels/cuda/module.hpp"

namespace glmsweep::detail::gpu {
namespace {

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
  return properties;
}

int count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceError("no NVIDIA driver for CUDA " + std::to_string(CUDART_VERSION / 1000) +
                      " is installed");
  }
  check(status, "looking for a GPU");
  return count;
}

class CudaBackend final : public Backend {
 public:
  /// The GPU must be current.
  CudaBackend(int ordinal, const cudaDeviceProp& properties)
      : ordinal_(ordinal),
        name_(properties.name),
        stream_(create<decltype(stream_)>("cudaStreamCreate", cudaStreamCreateWithFlags,
                                          cudaStreamNonBlocking)),
        transfers_(stream_.get()),
        algebra_(stream_.get(), pool_, transfers_, properties.multiProcessorCount) {
    tuning_.memory_bytes = static_cast<Index>(properties.totalGlobalMem);
    tuning_.tile_bytes = std::min(Index{512} << 20, tuning_.memory_bytes / 32);
    tuning_.min_tile_rows = 1024;
    tuning_.max_tile_rows = Index{1} << 20;
    tuning_.chunk_rows = 4096;
    tuning_.batch_bytes = tuning_.memory_bytes / 16;
    tuning_.cache_bytes = tuning_.memory_bytes / 4;
    tuning_.choleskys_per_eigen = 150;  // 160 to 400 on an H100, less the systems' building.
    require_device_code(stream_.get());
  }
  ~CudaBackend() override {
    try {
      current_.emplace(ordinal_);   // It outlives the members below it.
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): CUDA has shut down already
    }
  }

  std::string name() const override { return name_; }
  const Tuning& tuning() const override { return tuning_; }

  void enter(int threads) override {
    current_.emplace(ordinal_);
    threads_ = threads;
  }
  void leave() noexcept override {
    pool_.trim();
    if (std::exchange(is_in_phase_, false)) nvtxRangePop();
    current_.reset();
  }
  void mark_phase(const char* name) noexcept override {
    if (std::exchange(is_in_phase_, true)) nvtxRangePop();
    nvtxRangePushA(name);
  }

  void* allocate(Index bytes) override { return pool_.allocate(bytes); }
  void release(void* memory) noexcept override { pool_.release(memory); }
  void upload(void* device, const void* host, Index bytes) override {
    transfers_.upload(device, host, bytes, threads_);
  }
  void download(void* host, const void* device, Index bytes) override {
    transfers_.download(host, device, bytes);
  }
  void zero(void* device, Index bytes) override {
    if (bytes > 0) check(cudaMemsetAsync(device, 0, bytes, stream_.get()), "cudaMemset");
  }
  void synchronize() override { check(cudaStreamSynchronize(stream_.get()), "queued work"); }

  void run_lanes(const std::function<void(int)>& work) override { work(0); }
  void launch(const Kernel& kernel, Index items, Index width) override {
    launch_teams(kernel, items, width, stream_.get());
  }

  void multiply(Op op_a, Mats a, Op op_b, Mats b, double keep, Mats c) override {
    algebra_.multiply(op_a, a, op_b, b, keep, c);
  }
  void multiply(Op op_a, Mats32 a, Op op_b, Mats32 b, double keep, Mats32 c) override {
    algebra_.multiply(op_a, a, op_b, b, keep, c);
  }
  void add_gram(Op op, Mat a, Mat c) override { algebra_.add_gram(op, a, c); }
  void add_gram(Op op, Mat32 a, Mat32 c) override { algebra_.add_gram(op, a, c); }
  void cholesky(Mats a, int* failed) override { algebra_.cholesky(a, failed); }
  void solve_triangular(Op op, Mats l, Mats b) override { algebra_.solve_triangular(op, l, b); }
  void eigen(Mats a, double* values) override { algebra_.eigen(a, values); }
  void qr(Mat a) override { algebra_.qr(a); }
  void svd(Mat a, Mat u, double* values, Mat vt) override { algebra_.svd(a, u, values, vt); }

 private:
  int ordinal_;
  std::string name_;
  Tuning tuning_;
  int threads_ = 1;
  bool is_in_phase_ = false;
  std::optional<CurrentDevice> current_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  BlockPool pool_;
  Transfers transfers_;
  Algebra algebra_;
};

std::vector<GpuInfo> list_gpus() {
  std::vector<GpuInfo> gpus;
  for (int ordinal = 0, count = count_gpus(); ordinal < count; ++ordinal) {
    const cudaDeviceProp properties = properties_of(ordinal);
    gpus.push_back({"cuda:" + std::to_string(ordinal), properties.name,
                    static_cast<Index>(properties.totalGlobalMem),
                    10 * properties.major + properties.minor});
  }
  return gpus;
}

std::unique_ptr<Backend> open(int ordinal) {
  if (const int count = count_gpus(); ordinal >= count) {
    throw DeviceError("there is no cuda:" + std::to_string(ordinal) + "; the number of GPUs is " +
                      std::to_string(count));
  }
  const CurrentDevice current(ordinal);
  return std::make_unique<CudaBackend>(ordinal, properties_of(ordinal));
}

}  // namespace
}  // namespace glmsweep::detail::gpu

const glmsweep::detail::CudaModule* glmsweep_cuda_module() {
  namespace gpu = glmsweep::detail::gpu;
  static const glmsweep::detail::CudaModule module{GLMSWEEP_VERSION, gpu::list_gpus, gpu::open};
  return &module;
}
