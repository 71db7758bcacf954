#include "host/solvers/gram/spectral_scorer.hpp"

#include <utility>

namespace glmsweep::detail {

SpectralScorer::SpectralScorer(Backend& backend, std::shared_ptr<const RidgeSpectra> spectra,
                               const GaussianBatch& batch, Matrices ridge, Mats test_moments,
                               std::span<const double> lambdas)
    : backend_(backend),
      spectra_(std::move(spectra)),
      ridge_(std::move(ridge)),
      lambdas_(backend, lambdas),
      couplings_(backend, 2 * batch.terms(), batch.terms(), test_moments.count),
      lengths_(backend, batch.terms() * batch.splits()) {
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

std::vector<GaussianMeasure> SpectralScorer::score(Mats rhs, Mats projections, Mats test_rhs,
                                                   const TargetScalars* scalars) const {
  const Index terms = rhs.first.rows;
  const Index targets = rhs.first.cols;
  const Index tested = couplings_.all().count;
  const Mats vectors = spectra_->vectors();
  const Matrices rebuilt = product(backend_, Op::plain, vectors, Op::plain, projections);
  const Matrices test_projections = product(backend_, Op::transposed, vectors.slice(0, tested),
                                            Op::plain, test_rhs.slice(0, tested));
  const Matrices coupled =
      product(backend_, Op::plain, couplings_.all(), Op::plain, projections.slice(0, tested));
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
