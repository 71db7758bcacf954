// Each call of the Backend interface, and the kernels of a pass, at the workloads' shapes.
#include "bench/rig.hpp"

namespace glmsweep::bench {
namespace {

using namespace detail;

constexpr Index kRows = 16384;
constexpr Index kTerms = 256;

double real(Index count) { return static_cast<double>(count); }

template <class Real>
Work work_of(Index flops, Index entries) {
  return {real(flops), real(entries) * sizeof(Real), std::is_same_v<Real, float>};
}

/// Z = X W, or with `kBack` G = X' R, for range(0) models.
template <class Real, bool kBack>
void time_product(benchmark::State& state, Rig& rig) {
  const Index models = state.range(0);
  const auto x = random_matrices<Real>(rig.backend(), kTerms, kRows);
  const auto w = random_matrices<Real>(rig.backend(), kTerms, models);
  const auto z = random_matrices<Real>(rig.backend(), kRows, models);
  rig.measure(state, work_of<Real>(2 * kRows * kTerms * models, x.size() + z.size()), [&] {
    rig.backend().multiply(kBack ? Op::plain : Op::transposed, x.all(), Op::plain,
                           (kBack ? z : w).all(), 0, (kBack ? w : z).all());
  });
}

template <class Real>
void gram(benchmark::State& state, Rig& rig) {
  const Index n = state.range(0);
  const auto x = random_matrices<Real>(rig.backend(), n, kRows);
  const auto sum = random_matrices<Real>(rig.backend(), n, n);
  rig.measure(state, work_of<Real>(kRows * n * n, x.size()),
              [&] { rig.backend().add_gram(Op::plain, x.view(), sum.view()); });
}

/// range(1) positive definite matrices of order range(0), and room for what is made of them.
struct Systems {
  Systems(benchmark::State& state, Backend& backend)
      : n(state.range(0)),
        count(state.range(1)),
        roots(random_matrices<double>(backend, n, 2 * n, count)),
        matrices(backend, n, n, count),
        values(backend, n * count),
        failed(backend, count),
        renew([&backend, from = roots.all(), to = matrices.all()] {
          backend.multiply(Op::plain, from, Op::transposed, from, 0, to);
        }) {}

  /// `cubes` times n^3 flops for each.
  Work work(double cubes) const {
    return {cubes * real(n * n * n * count), real(2 * matrices.size()) * sizeof(double)};
  }

  Index n;
  Index count;
  Matrices roots;
  Matrices matrices;
  Buffer<double> values;
  Buffer<int> failed;
  std::function<void()> renew;
};

void cholesky(benchmark::State& state, Rig& rig) {
  const Systems all(state, rig.backend());
  rig.measure(
      state, all.work(1.0 / 3),
      [&] { rig.backend().cholesky(all.matrices.all(), all.failed.data()); }, all.renew);
}

void solve_triangular(benchmark::State& state, Rig& rig) {
  constexpr Index kSides = 11;
  const Systems all(state, rig.backend());
  all.renew();
  rig.backend().cholesky(all.matrices.all(), all.failed.data());
  Matrices sides;
  rig.measure(
      state, all.work(real(kSides) / real(all.n)),
      [&] { rig.backend().solve_triangular(Op::plain, all.matrices.all(), sides.all()); },
      [&] { sides = random_matrices<double>(rig.backend(), all.n, kSides, all.count); });
}

void eigen(benchmark::State& state, Rig& rig) {
  const Systems all(state, rig.backend());
  rig.measure(
      state, all.work(14.0 / 3),
      [&] { rig.backend().eigen(all.matrices.all(), all.values.data()); }, all.renew);
}

void qr(benchmark::State& state, Rig& rig) {
  const Systems one(state, rig.backend());
  rig.measure(
      state, one.work(4.0 / 3), [&] { rig.backend().qr(one.matrices.view()); }, one.renew);
}

void svd(benchmark::State& state, Rig& rig) {
  const Systems one(state, rig.backend());
  const Matrices vectors(rig.backend(), one.n, one.n, 2);
  rig.measure(
      state, one.work(28.0 / 3),
      [&] { rig.backend().svd(one.matrices.view(), vectors[0], one.values.data(), vectors[1]); },
      one.renew);
}

enum class Move { upload, download, zero };

template <Move kMove>
void move_bytes(benchmark::State& state, Rig& rig) {
  const Index bytes = state.range(0);
  std::vector<char> host(bytes);
  Buffer<char> device(rig.backend(), host);
  rig.measure(state, {0, real(bytes)}, [&] {
    if (kMove == Move::upload) device.upload(host);
    if (kMove == Move::download) rig.backend().download(host.data(), device.data(), bytes);
    if (kMove == Move::zero) device.zero();
  });
}

template <class Real>
void gather_rows(benchmark::State& state, Rig& rig) {
  Backend& backend = rig.backend();
  const Index terms = state.range(0);
  const Matrices x = random_matrices<double>(backend, terms, kRows);
  const Matrices numbers = random_matrices<double>(backend, kRows, 3);
  std::vector<Index> shuffled(kRows);
  for (Index i = 0; i < kRows; ++i) shuffled[i] = i * 4099 % kRows;
  const Buffer<Index> order(backend, shuffled);
  const MatricesOf<Real> tile(backend, terms + kTileExtras, kRows);
  const GatherRows<double, Real> kernel{.x = x.data(),
                                        .row_stride = terms,
                                        .column_stride = 1,
                                        .features = terms,
                                        .factors = {},
                                        .order = order.data(),
                                        .target = numbers.view().column(0),
                                        .step = 1,
                                        .centre = numbers.view().column(1),
                                        .scale = numbers.view().column(2),
                                        .tile = tile.view(),
                                        .remainder = {}};
  rig.measure(state, {2 * real(x.size()), real(x.size()) * (sizeof(double) + sizeof(Real))},
              [&] { backend.launch(kernel, kRows, terms); });
}

/// The pointwise step for range(0) models of range(1) outputs.
template <class Real>
void residuals(benchmark::State& state, Rig& rig) {
  Backend& backend = rig.backend();
  const Index models = state.range(0);
  const Index outputs = state.range(1);
  const auto z = random_matrices<Real>(backend, kRows, models * outputs);
  const auto intercepts = random_matrices<Real>(backend, 1, models * outputs);
  const MatricesOf<Real> scratch(backend, kRows, models * kSoftmaxColumns);
  const Matrices ones(backend, kRows, 1, std::vector<double>(kRows, 1));
  const Buffer<Index> replicate_of(backend, std::vector<Index>(models));
  const Buffer<Replicate> replicates(
      backend, std::vector<Replicate>{{{0, kRows / 10, kRows}, ones.data(), ones.data()}});
  const Predictions<Real> all{.family = {outputs > 1 ? Family::multinomial : Family::binomial},
                              .z = z.view(),
                              .coefficients = intercepts.view(),
                              .replicate_of = replicate_of.data(),
                              .replicates = replicates.data(),
                              .first_row = 0,
                              .chunk_rows = backend.tuning().chunk_rows,
                              .outputs = outputs};
  Matrices sums(backend, kLossEntries + outputs, models, all.chunks());
  sums.zero();
  const Kernel kernel =
      outputs > 1 ? Kernel{SoftmaxResiduals<Real>{all, ones.view(), scratch.view(), sums.all()}}
                  : Kernel{Residuals<Real>{all, sums.all()}};
  rig.measure(state, work_of<Real>(0, 2 * z.size()),
              [&] { backend.launch(kernel, all.items(), all.chunk_width()); });
}

}  // namespace

void add_primitives(Rig& rig) {
  using Cases = std::vector<std::vector<Index>>;
  const auto add = [&rig](const char* name, void (*run)(benchmark::State&, Rig&),
                          const Cases& cases) {
    auto* entry = benchmark::RegisterBenchmark(name, [&rig, run](benchmark::State& state) {
      const BackendScope scope(rig.backend(), Rig::threads());
      run(state, rig);
    });
    entry->UseManualTime()->MinTime(0.02)->Unit(benchmark::kMillisecond);
    for (const std::vector<Index>& arguments : cases) entry->Args(arguments);
  };
  const Cases models{{12}, {132}, {528}};
  const Cases outputs{{132, 1}, {24, 10}};
  const Cases bytes{{Index{1} << 28}};
  add("predictions", time_product<double, false>, models);
  add("predictions_float32", time_product<float, false>, models);
  add("gradients", time_product<double, true>, models);
  add("gradients_float32", time_product<float, true>, models);
  add("gram", gram<double>, {{256}, {502}});
  add("gram_float32", gram<float>, {{256}, {502}});
  add("cholesky", cholesky, {{32, 1100}, {257, 48}});
  add("solve_triangular", solve_triangular, {{257, 48}});
  add("eigen", eigen, {{32, 11}, {500, 11}});
  add("qr", qr, {{500, 1}});
  add("svd", svd, {{500, 1}});
  add("upload", move_bytes<Move::upload>, bytes);
  add("download", move_bytes<Move::download>, bytes);
  add("zero", move_bytes<Move::zero>, bytes);
  add("gather_rows", gather_rows<double>, {{500}});
  add("gather_rows_float32", gather_rows<float>, {{500}});
  add("residuals", residuals<double>, outputs);
  add("residuals_float32", residuals<float>, outputs);
}

}  // namespace glmsweep::bench
