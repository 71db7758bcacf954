#include "host/solvers/dual/split_kernels.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace glmsweep::detail {

SplitKernels::SplitKernels(const Design& design, const GridPath& path, ScaledRows& rows,
                           Index first, Index count)
    : design_(design), backend_(design.problem().backend), path_(path), rows_(rows), first_(first) {
  const Problem& problem = design.problem();
  const bool is_shared = has_one_scaling(design, path);
  for (Index split = first; split < first + count; ++split) {
    const Scaling& scaling = design.scalings()[split];
    const Replicate own = problem.replicate(split);
    const Index scaled_like = is_shared ? problem.partition.full_fit() : split;
    parts_.push_back(
        {{own, scaling.train_weight},
         scaled_like,
         mean_square_length(scaling, penalty_scaling(design.scalings()[scaled_like], path)),
         UnpenalisedSpan(design, path, split)});
    size_ = std::max(size_, own.rows.training_rows());
  }
  hats_ = Matrices(backend_, size_, problem.matrix.rows(), count);
  vectors_ = Matrices(backend_, size_, size_, count);
  values_ = Buffer<double>(backend_, size_ * count);
  {
    const PhaseScope phase(problem.tracker, "moments");
    for (Index k = 0; k < count; ++k) {
      build(parts_[k], hats_[k], vectors_[k]);
      problem.tracker.finish_models(0);
    }
    backend_.synchronize();
  }
  backend_.eigen(vectors_.all(), values_.data());
}

Matrices SplitKernels::upload_basis(const Part& part, double factor) const {
  std::vector<double> basis(size_ * part.span.rank());
  for (Index k = 0; k < part.span.rank(); ++k) {
    for (Index t = 0; t < part.split.rows.training_rows(); ++t) {
      const Index i = part.split.rows.training_row(t);
      basis[k * size_ + t] = factor * part.span.root(i) * part.span.column(k)[i];
    }
  }
  return {backend_, size_, part.span.rank(), basis};
}

void SplitKernels::build(Part& part, Mat hat, Mat system) const {
  const Index rank = part.span.rank();
  backend_.launch(KeepTraining{rows_.kernel(path_, part.scaled_like), part.split, false, hat},
                  hat.cols, size_);
  const KeepTraining to_system{hat, part.split, true, system};
  if (rank == 0) return backend_.launch(to_system, size_, size_);

  std::vector<double> negated;
  for (Index k = 0; k < rank; ++k) {
    for (const double value : part.span.column(k)) negated.push_back(-value);
  }
  const Matrices less_columns(backend_, hat.cols, rank, negated);
  const Matrices basis = upload_basis(part, 1);
  const Matrices less_basis = upload_basis(part, -1);
  const Matrices along = product(backend_, Op::transposed, basis.all(), Op::plain, {hat});
  backend_.multiply(Op::plain, less_basis.all(), Op::plain, along.all(), 1, {hat});
  backend_.launch(to_system, size_, size_);
  const Matrices coupling = product(backend_, Op::plain, {system}, Op::plain, basis.all());
  backend_.multiply(Op::plain, coupling.all(), Op::transposed, less_basis.all(), 1, {system});
  backend_.multiply(Op::plain, coupling.all(), Op::transposed, less_columns.all(), 1, {hat});
  // This lifts Q's eigenvalues from 0 to above all others, where they can be told apart.
  const Matrices lifted = upload_basis(part, part.trace > 0 ? 2 * part.trace : 1);
  backend_.multiply(Op::plain, lifted.all(), Op::transposed, basis.all(), 1, {system});
  part.coupling = coupling.download();
}

DualModels SplitKernels::solve(Index split, const TargetBatch& targets, Index first_target) const {
  constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  const Problem& problem = design_.problem();
  const Part& part = parts_[split - first_];
  const Index n = problem.matrix.rows();
  const Index count = path_.points * targets.size();
  DualModels models{{}, {backend_, size_, count}, {}};

  std::vector<double> left(n * targets.size());
  for (Index k = 0; k < targets.size(); ++k) {
    const EntryScale own = targets.scale(split, k);
    for (Index i = 0; i < n; ++i) {
      const double y = problem.target().value(problem.partition.order[i], first_target + k);
      left[k * n + i] = (y - own.base - own.offset) / own.divisor();
    }
    models.along.push_back(part.span.remove_from(std::span(left).subspan(k * n, n)));
  }
  const Matrices y(backend_, n, targets.size(), left);
  const Buffer<double> lambdas(backend_, path_.lambdas);
  const Matrices rhs(backend_, size_, targets.size());
  const Matrices filtered(backend_, size_, count);
  const Buffer<DualMeasure> measures(backend_, count);
  const Mats vectors{vectors_[split - first_]};
  backend_.launch(KeepTraining{y.view(), part.split, false, rhs.view()}, targets.size(), size_);
  const Matrices projections = product(backend_, Op::transposed, vectors, Op::plain, rhs.all());
  backend_.launch(
      FilterSpectrum{projections.all(), values_.data() + (split - first_) * size_,
                     kEpsilon * static_cast<double>(size_ + 64), lambdas.data(), filtered.all()},
      count, size_);
  backend_.multiply(Op::plain, vectors, Op::plain, filtered.all(), 0, models.alphas.all());
  const Matrices fitted =
      product(backend_, Op::transposed, {hats_[split - first_]}, Op::plain, models.alphas.all());
  backend_.launch(MeasureDual{part.split, models.alphas.view(), fitted.view(), y.view(),
                              lambdas.data(), measures.data()},
                  count, n);

  const Scaling& scaling = design_.scalings()[split];
  for (const DualMeasure& at : measures.download()) {
    const Index k = std::ssize(models.fits) % targets.size();
    const double variance = square(targets.scale(split, k).divisor());
    // The second part is what the rounding of K can hide.
    models.fits.push_back({at.residual + kEpsilon * part.trace * at.alpha + part.span.hidden(),
                           variance * at.train / scaling.train_weight,
                           scaling.test_weight > 0 ? variance * at.test / scaling.test_weight : 0});
  }
  return models;
}

std::vector<double> SplitKernels::form(Index split, const DualModels& models,
                                       std::span<const Index> picks) const {
  const Part& part = parts_[split - first_];
  const Scaling& scaling = design_.scalings()[split];
  const Index n = hats_.view().cols;
  const Index count = std::ssize(picks);
  const std::vector<double> alphas = models.alphas.download();

  // S P alpha, for every row.
  std::vector<double> weights(n * count);
  for (Index m = 0; m < count; ++m) {
    const std::span<double> own = std::span(weights).subspan(m * n, n);
    for (Index t = 0; t < part.split.rows.training_rows(); ++t) {
      const Index i = part.split.rows.training_row(t);
      own[i] = part.span.root(i) > 0 ? alphas[picks[m] * size_ + t] / part.span.root(i) : 0;
    }
    part.span.remove_from(own);
    for (Index i = 0; i < n; ++i) own[i] *= square(part.span.root(i));
  }
  std::vector<double> standardised =
      rows_.combine(path_, part.scaled_like, Matrices(backend_, n, count, weights).view())
          .download();
  const ColumnScaling coordinates = penalty_scaling(scaling, path_);
  for (Index m = 0; m < count; ++m) {
    double* beta = &standardised[m * path_.terms];
    for (Index j = 0; j < path_.terms; ++j) beta[j] *= coordinates.scale[j] * scaling.sd[j];
    const double* alpha = &alphas[picks[m] * size_];
    const std::vector<double>& along = models.along[picks[m] % std::ssize(models.along)];
    for (Index k = 0; k < part.span.rank(); ++k) {
      const double taken = std::inner_product(alpha, alpha + size_, &part.coupling[k * size_], 0.0);
      part.span.add_to_model(k, along[k] - taken, beta);
    }
  }
  return standardised;
}

}  // namespace glmsweep::detail
