#include "host/solvers/gram/spectral_scorer.hpp"

#include <utility>

namespace glmsweep::detail {

namespace {

/// The farthest that an entry of Near can be from its diagonal. Each split's values ascend.
Index near_bandwidth(std::span<const double> values, Index terms, double min_lambda) {
  Index widest = 0;
  for (Index k = 0, j = 0; k < std::ssize(values); ++k) {
    if (k % terms == 0) j = k;
    // Twice the kernel's gap, so that rounding cannot matter.
    while (values[k] - values[j] > 2 * SortByGaps::kNearGap * std::abs(values[k] + min_lambda)) ++j;
    widest = std::max(widest, k - j);
  }
  return widest;
}

}  // namespace

SpectralScorer::SpectralScorer(Backend& backend, std::shared_ptr<const RidgeSpectra> spectra,
                               const GaussianBatch& batch, Matrices ridge, Mats test_moments,
                               std::span<const double> lambdas)
    : backend_(backend),
      spectra_(std::move(spectra)),
      ridge_(std::move(ridge)),
      lambdas_(backend, lambdas),
      couplings_(backend, 2 * batch.terms(), batch.terms(), test_moments.count),
      lengths_(backend, batch.terms() * batch.splits()),
      bandwidth_(near_bandwidth(spectra_->values_on_host(), batch.terms(), lambdas.back())) {
  const Index terms = batch.terms();
  const Index tested = test_moments.count;
  const Mats vectors = spectra_->vectors();
  const Matrices products = product(backend, Op::transposed, vectors, Op::plain, batch.moments);
  backend.launch(
      MeasureSpectra{products.all(), vectors, spectra_->values(), ridge_.view(), lengths_.data()},
      lengths_.size(), terms);

  const Mats halves = couplings_.all().block(0, 0, terms, terms);
  const Mats moments = products.all().slice(0, tested);
  backend.multiply(Op::plain, test_moments, Op::plain, vectors.slice(0, tested), 0, halves);
  backend.multiply(Op::transposed, vectors.slice(0, tested), Op::plain, halves, 0, moments);
  backend.launch(SortByGaps{moments, spectra_->values(), lambdas.back(), couplings_.all()},
                 tested * terms, terms);
}

// Eigenvalues are seldom nearly equal, so Near is a narrow band. It is multiplied in a few blocks
// of rows, each with just the columns that it reaches.
Matrices SpectralScorer::couple(Mats projections) const {
  constexpr Index kBlocks = 8;
  constexpr Index kMinRows = 64;
  const Index terms = projections.first.rows;
  const Index targets = projections.first.cols;
  Matrices out(backend_, 2 * terms, targets, projections.count);
  const auto multiply = [&](Index top, Index rows, Index left, Index right) {
    backend_.multiply(Op::plain, couplings_.all().block(top, left, rows, right - left), Op::plain,
                      projections.block(left, 0, right - left, targets), 0,
                      out.all().block(top, 0, rows, targets));
  };
  multiply(0, terms, 0, terms);
  const Index each = std::max({kMinRows, ceil_div(terms, kBlocks), bandwidth_});
  for (const auto& [first, rows] : in_batches(terms, each)) {
    multiply(terms + first, rows, std::max<Index>(first - bandwidth_, 0),
             std::min(first + rows + bandwidth_, terms));
  }
  return out;
}

std::vector<GaussianMeasure> SpectralScorer::score(Mats rhs, Mats projections, Mats test_rhs,
                                                   const TargetScalars* scalars) const {
  const Index terms = rhs.first.rows;
  const Index targets = rhs.first.cols;
  const Index tested = couplings_.all().count;
  const Mats vectors = spectra_->vectors();
  const Matrices rebuilt = product(backend_, Op::plain, vectors, Op::plain, projections);
  const Matrices test_projections = product(backend_, Op::transposed, vectors.slice(0, tested),
                                            Op::plain, test_rhs.slice(0, tested));
  const Matrices coupled = couple(projections.slice(0, tested));
  const Buffer<GaussianMeasure> measures(backend_, rhs.count * lambdas_.size() * targets);
  backend_.launch(ScoreSpectra{.rhs = rhs,
                               .projections = projections,
                               .rebuilt = rebuilt.all(),
                               .test_projections = test_projections.all(),
                               .coupled = coupled.all(),
                               .couplings = couplings_.all(),
                               .ridge = ridge_.view(),
                               .values = spectra_->values(),
                               .lengths = lengths_.data(),
                               .lambdas = lambdas_.data(),
                               .points = lambdas_.size(),
                               .scalars = scalars,
                               .out = measures.data()},
                  rhs.count * targets, terms);
  return measures.download();
}

}  // namespace glmsweep::detail
