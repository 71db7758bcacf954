// A stand-in for the CUDA module that counts what a GPU would be asked to do. The solvers plan as
// for an 80 GB GPU, and the CPU back end does the arithmetic. The counts go to stderr as a line of
// JSON.
//
// A launch's work is the iterations of its loops. Its weight is max(1, multiprocessors / blocks).
#include <cxxabi.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <typeinfo>

#include "bench/counting_team.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cuda/module.hpp"
#include "kernels/cuda/team_shape.hpp"
#include "kernels/cuda/tuning.hpp"

namespace glmsweep::detail {
namespace {

constexpr Index kFreeBytes = Index{70} << 30;
constexpr Index kMultiprocessors = 132;

template <class K>
std::string name_of_kernel() {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(typeid(K).name(), nullptr, nullptr, nullptr), std::free);
  const std::string whole = name.get();
  return whole.substr(whole.rfind(':') + 1);
}

class CountingDevice final : public Backend {
 public:
  std::string name() const override { return "a counting stand-in on the CPU"; }
  const Tuning& tuning() const override { return tuning_; }

  void enter(int threads, void* stream) override {
    cpu_->enter(threads, stream);
    plan_for(kFreeBytes);
  }
  void leave() noexcept override {
    cpu_->leave();
    std::ranges::sort(blocks_);
    if (!blocks_.empty()) counts_["median_blocks"] = blocks_[blocks_.size() / 2];
    std::vector<std::string> entries;
    for (const auto& [what, count] : counts_)
      entries.push_back(fmt::format("\"{}\": {}", what, count));
    std::vector<std::string> kernels;
    for (const auto& [name, work] : idle_work_)
      kernels.push_back(fmt::format("\"{}\": {}", name, work));
    fmt::print(stderr, "{{{}, \"idle_work\": {{{}}}}}\n", fmt::join(entries, ", "),
               fmt::join(kernels, ", "));
  }
  Index free_bytes(Index /*sharers*/) const override { return kFreeBytes; }
  void plan_for(Index bytes) override { tuning_.fit_into(bytes, gpu::kMaxTileBytes, bytes); }

  void* allocate(Index bytes) override { return cpu_->allocate(bytes); }
  void release(void* memory) noexcept override { cpu_->release(memory); }
  void upload(void* device, const void* host, Index bytes) override {
    add("bytes_up", bytes);
    cpu_->upload(device, host, bytes);
  }
  void upload_beside(void* device, const Filler& fill, Index bytes) override {
    add("bytes_up", bytes);
    cpu_->upload_beside(device, fill, bytes);
  }
  void stream_in(const Filler& fill, Index bytes,
                 const std::function<void(const void*)>& use) override {
    add("bytes_up", bytes);
    cpu_->stream_in(fill, bytes, use);
  }
  void download(void* host, const void* device, Index bytes) override {
    add("bytes_down", bytes);
    add("waits", 1);
    cpu_->download(host, device, bytes);
  }
  void zero(void* device, Index bytes) override {
    add("calls", 1);
    cpu_->zero(device, bytes);
  }
  void synchronize() override { add("waits", 1); }

  void run_workers(const std::function<void(int)>& work) override { work(0); }
  void launch(const Kernel& kernel, Index items, Index width) override {
    if (items > 0) std::visit([&](const auto& chosen) { run_teams(chosen, items, width); }, kernel);
  }

  void multiply(Op op_a, Mats a, Op op_b, Mats b, double keep, Mats c) override {
    count_product(op_a, a, b, c);
    cpu_->multiply(op_a, a, op_b, b, keep, c);
  }
  void multiply(Op op_a, Mats32 a, Op op_b, Mats32 b, double keep, Mats32 c) override {
    count_product(op_a, a, b, c);
    cpu_->multiply(op_a, a, op_b, b, keep, c);
  }
  void add_gram(Op op, Mat a, Mat c) override {
    count_call<double>(entries(c) * depth_of(op, a), entries(a) + entries(c));
    cpu_->add_gram(op, a, c);
  }
  void add_gram(Op op, Mat32 a, Mat32 c) override {
    count_call<float>(entries(c) * depth_of(op, a), entries(a) + entries(c));
    cpu_->add_gram(op, a, c);
  }
  void allow_rough_products(bool is_allowed) noexcept override { is_rough_ = is_allowed; }
  void cholesky(Mats a, int* failed) override {
    count_call<double>(a.count * entries(a.first) * a.first.rows / 3, a.count * entries(a.first));
    cpu_->cholesky(a, failed);
  }
  void solve_triangular(Op op, Mats l, Mats b) override {
    count_call<double>(b.count * entries(b.first) * b.first.rows,
                       b.count * (entries(l.first) / 2 + 2 * entries(b.first)));
    cpu_->solve_triangular(op, l, b);
  }
  void eigen(Mats a, double* values) override {
    add("decompositions", a.count);
    cpu_->eigen(a, values);
  }
  void qr(Mat a) override {
    add("decompositions", 1);
    cpu_->qr(a);
  }
  void svd(Mat a, Mat u, double* values, Mat vt) override {
    add("decompositions", 1);
    cpu_->svd(a, u, values, vt);
  }

  void sort(Matrix<RankedRow> rows) override {
    add("calls", 1);
    cpu_->sort(rows);
  }

 private:
  template <class T>
  static Index entries(Matrix<T> matrix) {
    return matrix.rows * matrix.cols;
  }

  void add(const char* what, Index count) { counts_[what] += count; }

  template <class K>
  void run_teams(const K& kernel, Index items, Index width) {
    std::atomic<Index> work = 0;
    const Index runs = std::min<Index>(items, 64);
    run_jobs(*cpu_, runs, [&](Index run) {
      CountingTeam team;
      for (Index item = items * run / runs; item < items * (run + 1) / runs; ++item)
        kernel(team, item);
      work += team.iterations();
    });
    const Index blocks = items * gpu::shape_of_teams<K>(items, width, kMultiprocessors).blocks;
    const Index weighted = std::max<Index>(work, work * kMultiprocessors / blocks);
    add("launches", 1);
    blocks_.push_back(blocks);
    add("work", work);
    add("weighted_work", weighted);
    static const std::string name = name_of_kernel<K>();
    if (weighted > work) idle_work_[name] += weighted - work;
  }

  template <class T>
  void count_call(Index flops, Index operand_entries) {
    add("calls", 1);
    add(std::is_same_v<T, double> ? "flops64" : is_rough_ ? "flops_tf32" : "flops32", flops);
    add("operand_bytes", operand_entries * Index{sizeof(T)});
  }

  template <class T>
  void count_product(Op op_a, Batch<T> a, Batch<T> b, Batch<T> c) {
    count_call<T>(2 * c.count * entries(c.first) * depth_of(op_a, a.first),
                  c.count * (entries(a.first) + entries(b.first) + entries(c.first)));
  }

  std::unique_ptr<Backend> cpu_ = make_cpu_backend();
  Tuning tuning_ = gpu::kTuning;
  std::map<std::string_view, Index> counts_;
  /// For each kernel, its weighted work less its work.
  std::map<std::string, Index> idle_work_;
  /// Of each launch.
  std::vector<Index> blocks_;
  bool is_rough_ = false;
};

}  // namespace
}  // namespace glmsweep::detail

const glmsweep::detail::CudaModule* glmsweep_cuda_module() {
  using namespace glmsweep;
  static const detail::CudaModule module{
      GLMSWEEP_VERSION,
      [] { return 1; },
      [] {
        return std::vector<GpuInfo>{
            {"cuda:0", detail::CountingDevice().name(), detail::kFreeBytes, 90}};
      },
      [](int /*ordinal*/) {
        return detail::PeakFlops{67e12, 34e12};
      },
      [](int /*ordinal*/) -> std::unique_ptr<detail::Backend> {
        return std::make_unique<detail::CountingDevice>();
      },
      [](const void* /*array*/, void* /*stream*/) { return -1; },
      nullptr};
  return &module;
}
