// The CUDA back end: one GPU, and one stream for its work.
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/cuda/algebra.hpp"
#include "kernels/cuda/current_device.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/module.hpp"
#include "kernels/cuda/tuning.hpp"
#include "kernels/cuda/users_memory.hpp"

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

PeakFlops peak_flops(int ordinal) {
  const cudaDeviceProp properties = properties_of(ordinal);
  // A multiprocessor has 64 float32 units up to compute capability 8.0, and 128 from there on.
  const double units = 10 * properties.major + properties.minor <= 80 ? 64 : 128;
  const double hertz = 1e3 * attribute_of(ordinal, cudaDevAttrClockRate);
  const double float32 = 2 * units * properties.multiProcessorCount * hertz;
  return {float32, float32 / attribute_of(ordinal, cudaDevAttrSingleToDoublePrecisionPerfRatio)};
}

class CudaBackend final : public Backend {
 public:
  /// The GPU must be current.
  CudaBackend(int ordinal, const cudaDeviceProp& properties)
      : ordinal_(ordinal),
        name_(properties.name),
        serial_number_(properties.uuid.bytes, sizeof properties.uuid.bytes),
        tuning_(tuning_for(peak_flops(ordinal))),
        pool_(ordinal, meter()),
        transfers_(pool_),
        launcher_(properties),
        algebra_(pool_, transfers_, launcher_, properties.multiProcessorCount) {
    use_stream(stream_);
    require_device_code(stream_);
  }
  ~CudaBackend() override { make_current(); }  // current_ outlives the members below it.

  std::string name() const override { return name_; }
  std::string serial_number() const override { return serial_number_; }
  const Tuning& tuning() const override { return tuning_; }

  void enter(int threads, void* stream) override {
    current_.emplace(ordinal_);
    threads_ = threads;
    try {
      if (stream != nullptr) use_stream(static_cast<cudaStream_t>(stream));
      plan_for(free_bytes(1));
    } catch (...) {
      leave();
      throw;
    }
  }
  void leave() noexcept override {
    // The caller's stream may be destroyed once the sweep is over.
    transfers_.finish();
    try {
      use_stream(own_stream_.get());
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the next call reports it
    }
    pool_.trim();
    if (std::exchange(is_in_phase_, false)) nvtxRangePop();
    current_.reset();
  }
  void mark_phase(const char* name) noexcept override {
    if (std::exchange(is_in_phase_, true)) nvtxRangePop();
    nvtxRangePushA(name);
  }

  /// A tenth is left to the libraries, which load their kernels and take workspaces as they go.
  Index free_bytes(Index sharers) const override {
    size_t available = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "cudaMemGetInfo");
    return static_cast<Index>(available - available / 10) / sharers;
  }
  void plan_for(Index bytes) override {
    tuning_.fit_into(bytes, kMaxTileBytes, bytes);
    pool_.keep_at_most(meter().held() + meter().left());
  }

  void* allocate(Index bytes) override { return pool_.allocate(bytes); }
  void release(void* memory) noexcept override {
    // A Dataset releases its copy of x outside any sweep.
    const bool is_entered = current_.has_value();
    if (!is_entered) make_current();
    pool_.release(memory);
    if (!is_entered) current_.reset();
  }
  void upload(void* device, const void* host, Index bytes) override {
    transfers_.upload(device, host, bytes, threads_);
  }
  void upload_beside(void* device, const Filler& fill, Index bytes) override {
    transfers_.upload_beside(device, fill, bytes, threads_);
  }
  void stream_in(const Filler& fill, Index bytes,
                 const std::function<void(const void*)>& use) override {
    transfers_.stream_in(fill, bytes, threads_, use);
  }
  void download(void* host, const void* device, Index bytes) override {
    transfers_.download(host, device, bytes);
  }
  void zero(void* device, Index bytes) override {
    if (bytes > 0) check(cudaMemsetAsync(device, 0, bytes, stream_), "cudaMemset");
  }
  void synchronize() override { check(cudaStreamSynchronize(stream_), "queued work"); }

  void run_workers(const std::function<void(int)>& work) override { work(0); }
  void launch(const Kernel& kernel, Index items, Index width) override {
    launcher_.launch(kernel, items, width, stream_);
  }

  void multiply(Op op_a, Mats a, Op op_b, Mats b, double keep, Mats c) override {
    algebra_.multiply(op_a, a, op_b, b, keep, c);
  }
  void multiply(Op op_a, Mats32 a, Op op_b, Mats32 b, double keep, Mats32 c) override {
    algebra_.multiply(op_a, a, op_b, b, keep, c);
  }
  void add_gram(Op op, Mat a, Mat c) override { algebra_.add_gram(op, a, c); }
  void add_gram(Op op, Mat32 a, Mat32 c) override { algebra_.add_gram(op, a, c); }
  void allow_rough_products(bool is_allowed) noexcept override {
    algebra_.allow_rough_products(is_allowed);
  }
  void cholesky(Mats a, int* failed) override { algebra_.cholesky(a, failed); }
  void solve_triangular(Op op, Mats l, Mats b) override { algebra_.solve_triangular(op, l, b); }
  void eigen(Mats a, double* values) override { algebra_.eigen(a, values); }
  void qr(Mat a) override { algebra_.qr(a); }
  void svd(Mat a, Mat u, double* values, Mat vt) override { algebra_.svd(a, u, values, vt); }

  void sort(Matrix<RankedRow> rows) override {
    sort_rows(rows.data, rows.rows * rows.cols, pool_, stream_);
  }

 private:
  void make_current() noexcept {
    try {
      current_.emplace(ordinal_);
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): CUDA has shut down already
    }
  }

  void use_stream(cudaStream_t stream) {
    stream_ = stream;
    pool_.set_stream(stream);
    transfers_.set_stream(stream);
    algebra_.set_stream(stream);
  }

  int ordinal_;
  std::string name_;
  std::string serial_number_;
  Tuning tuning_;
  int threads_ = 1;
  bool is_in_phase_ = false;
  std::optional<CurrentDevice> current_;
  OwnedStream own_stream_ = make_stream();
  cudaStream_t stream_ = own_stream_.get();
  MemoryPool pool_;
  Transfers transfers_;
  Launcher launcher_;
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
  static const glmsweep::detail::CudaModule module{
      GLMSWEEP_VERSION, gpu::count_gpus,  gpu::list_gpus, gpu::peak_flops,
      gpu::open,        gpu::await_array, gpu::fetch};
  return &module;
}
