#include "host/solvers/gram/refinement.hpp"

#include <cmath>
#include <numeric>

namespace glmsweep::detail {
namespace {

using Vector = std::vector<DoubleDouble>;

/// sum w (coefficients . row) row, over rows that are [terms, 1, target].
Vector exact_gradient(const Problem& problem, const Vector& coefficients) {
  Backend& backend = problem.backend;
  const Index size = std::ssize(coefficients);
  const Index workers = backend.tuning().workers;
  const Index block_rows = problem.matrix.block_rows(problem.all_rows(), 2 * size);
  const Index chunks = ceil_div(block_rows, kExactChunk);
  const Buffer<DoubleDouble> on_device(backend, coefficients);
  const Buffer<DoubleDouble> residuals(backend, workers * block_rows);
  Buffer<DoubleDouble> sums(backend, workers * chunks * size);
  sums.zero();

  const Matrices tiles(backend, aligned(size), block_rows, workers);
  const Matrices remainders(backend, aligned(size), block_rows, workers);
  const auto x = problem.matrix.scaled(ColumnScaling(size - kTileExtras));
  problem.matrix.for_each_block(problem.all_rows(), block_rows, [&](RowBlock block) {
    const auto [first, rows, worker] = block;
    const ExactTile exact{tiles[worker].block(0, 0, size, rows),
                          remainders[worker].block(0, 0, size, rows)};
    x->gather(first, exact.values, 1, exact.remainder);
    const Index items = ceil_div(rows, kExactChunk);
    DoubleDouble* residual = residuals.data() + worker * block_rows;
    const Matrix<DoubleDouble> own{sums.data() + worker * chunks * size, size, chunks, size};
    backend.launch(
        ExactResiduals{exact, problem.matrix.weights() + first, on_device.data(), residual}, items,
        kExactChunk * size);
    backend.launch(ExactGradient{exact, residual, own}, items, size);
  });
  problem.tracker.count_passes(1);

  // Gathered, because a sum over ranks would round.
  const auto add_up = [size](const Vector& parts) {
    Vector total(size);
    for (Index k = 0; k < std::ssize(parts); ++k) total[k % size] = total[k % size] + parts[k];
    return total;
  };
  std::vector<double> flat;
  for (const DoubleDouble& sum : add_up(sums.download()))
    flat.insert(flat.end(), {sum.high, sum.low});
  flat = problem.collective.all_gather(std::move(flat));
  Vector parts;
  for (size_t k = 0; k < flat.size(); k += 2) parts.push_back({flat[k], flat[k + 1]});
  return add_up(parts);
}

struct Correction {
  /// For the standardised terms.
  std::vector<double> step;
  /// The root mean square change of the predictions.
  double size = 0;
};

/// step = -V diag(sigma)^-2 V' (the gradient in the standardised terms)
Correction correct(const Vector& gradient, const Scaling& scaling, const Spectrum& spectrum) {
  const Index terms = std::ssize(spectrum.values);
  std::vector<double> standardised(terms);
  for (Index j = 0; j < terms; ++j) {
    if (scaling.sd[j] == 0) continue;
    const DoubleDouble centred = gradient[j] + DoubleDouble{-scaling.centre(j)} * gradient[terms];
    standardised[j] = centred.high / (scaling.train_weight * scaling.sd[j]);
  }
  Correction correction{std::vector<double>(terms)};
  for (Index k = 0; k < terms; ++k) {
    const double sigma = spectrum.values[k];
    if (sigma == 0) continue;
    const double* v = &spectrum.vectors[k * terms];
    const double along = std::inner_product(v, v + terms, standardised.begin(), 0.0) / sigma;
    correction.size = std::hypot(correction.size, along);
    for (Index j = 0; j < terms; ++j) correction.step[j] -= v[j] * along / sigma;
  }
  return correction;
}

}  // namespace

void refine_least_squares(const Problem& problem, const Scaling& scaling, const Spectrum& spectrum,
                          std::span<double> beta) {
  // Each round gains about 16 - log10(condition) digits.
  constexpr int kMaxRounds = 6;
  constexpr double kNegligibleStep = 1e-11;
  const Index terms = std::ssize(beta) - 1;
  Vector x;
  for (const double coefficient : beta.subspan(1)) x.push_back({coefficient});
  x.insert(x.end(), {{beta[0]}, {-1}});

  Vector before = x;
  double last_size = kInfinity;
  for (int round = 0; round < kMaxRounds; ++round) {
    const Vector gradient = exact_gradient(problem, x);
    const Correction correction = correct(gradient, scaling, spectrum);
    if (!(correction.size < last_size)) {
      x = before;
      break;
    }
    before = x;
    last_size = correction.size;

    double step_norm = 0;
    double norm = 0;
    if (problem.options.intercept) {
      x[terms] = x[terms] + DoubleDouble{-gradient[terms].high / scaling.train_weight};
    }
    for (Index j = 0; j < terms; ++j) {
      if (scaling.sd[j] == 0) continue;
      const DoubleDouble step{correction.step[j] / scaling.sd[j]};
      x[j] = x[j] + step;
      x[terms] = x[terms] + DoubleDouble{-scaling.centre(j)} * step;
      step_norm = std::hypot(step_norm, correction.step[j]);
      norm = std::hypot(norm, x[j].high * scaling.sd[j]);
    }
    if (step_norm <= kNegligibleStep * norm) break;
  }
  beta[0] = x[terms].high;
  for (Index j = 0; j < terms; ++j) beta[1 + j] = x[j].high;
}

}  // namespace glmsweep::detail
