#include "host/search/repeat.hpp"

namespace glmsweep::detail {
namespace {

std::shared_ptr<const Partition> own_rows_of(const SearchInput& input,
                                             std::shared_ptr<const Partition> whole) {
  if (input.division != Division::rows) return whole;
  return std::make_shared<Partition>(share_rows(std::move(whole), input.target, input.ranks));
}

/// Every rank solves the fit to all rows too, since the folds start from it.
std::optional<Partition> own_splits_of(const SearchInput& input, const Partition& partition) {
  const Index folds = partition.full_fit();
  if (input.division != Division::splits || folds == 0) return {};
  const Collective& ranks = input.ranks;
  Partition own = partition;
  own.first_split = ranks.share_start(folds, ranks.rank());
  own.splits.assign(partition.splits.begin() + own.first_split,
                    partition.splits.begin() + ranks.share_start(folds, ranks.rank() + 1));
  own.splits.push_back(partition.splits.back());
  return own;
}

DesignMatrix design_matrix(const SearchInput& input, const Partition& partition) {
  if (input.fitted.view().is_sparse())
    return {input.backend, input.x, partition, input.target, input.fitted.column_entries()};
  return {input.backend, input.x, input.terms, partition, input.target};
}

void archive_split(Archive& archive, Fits& fits, Index split) {
  for (Fit& fit : std::span(fits.fits).subspan(split * fits.points, fits.points)) {
    archive(fit.kkt, fit.train_score, fit.test_score, fit.is_settled, fit.is_separated,
            fit.is_rank_deficient, fit.is_nearly_collinear, fit.unformed);
  }
  bool has_models = fits.has_models(split);
  bool is_held = fits.holds(split);
  archive(has_models, is_held);
  if (is_held) {
    fits.hold(split);
    archive.array(fits.coefficients[split]);
  } else if (has_models) {
    fits.list(split);
    for (Nonzeros& model : fits.listed[split]) archive.array(model, fits.size());
  }
}

}  // namespace

Repeat::Repeat(const SearchInput& input, std::shared_ptr<const Partition> partition, Wanted wanted)
    : input_(input),
      wanted_(wanted),
      partition_(own_rows_of(input, std::move(partition))),
      own_splits_(own_splits_of(input, *partition_)),
      matrix_(design_matrix(input, *partition_)),
      problem_{input.backend,   input.division == Division::rows ? input.ranks : alone_,
               matrix_,         *partition_,
               input.options,   input.tracker,
               input.checkpoint},
      solving_(problem_.on(own_splits_ ? *own_splits_ : *partition_)),
      held_out_(problem_, input.grid.back().terms, input.validation.leaves_one_out()) {
  input.backend.synchronize();
  if (input.validation.is_closed_form()) {
    for (const GridPath& path : input.grid) LeftOutRidge::require_size(problem_, path.terms);
    left_out_.emplace(problem_, solver(), input.grid, held_out_);
  }
  if (const ValidationSet* set = input.validation.fixed_rows())
    fixed_.emplace(input.backend, problem_.collective, *set, input.terms, input.fitted.terms());
}

GridSolver& Repeat::solver() {
  if (solver_) return *solver_;
  const PhaseScope phase(problem_.tracker, "moments");
  return solver_.emplace(solving_, input_.grid, input_.fitted.terms(), wanted_);
}

SolvedBatch Repeat::solve(Index first, Index count) {
  const PhaseScope phase(problem_.tracker, "solve");
  SolvedBatch batch = solver().solve(first, count);
  if (!own_splits_) return batch;
  const PhaseScope inner(problem_.tracker, "ranks");
  for (Fits& fits : batch.fits) fits = gather_splits(std::move(fits));
  return batch;
}

Fits Repeat::gather_splits(Fits own) const {
  Archive folds;
  Archive full_fit;
  const Index own_folds = solving_.partition.full_fit();
  for (Index split = 0; split <= own_folds; ++split) {
    archive_split(split < own_folds ? folds : full_fit, own, split);
  }
  Fits all(problem_.splits(), own.points, own.outputs, own.width - 1, false);
  own.coefficients.clear();
  folds = Archive(input_.ranks.all_gather(folds.take_words()));
  full_fit = Archive(full_fit.take_words());
  for (Index split = 0; split < problem_.splits(); ++split) {
    archive_split(split < partition_->full_fit() ? folds : full_fit, all, split);
  }
  return all;
}

std::vector<FitsBatch> Repeat::cut(Index first, std::span<const Fits> fits) const {
  const Index step = held_out_.batch_targets();
  std::vector<FitsBatch> parts;
  for (Index k = 0; k < std::ssize(fits); k += step) {
    parts.push_back({first + k, fits.subspan(k, std::min(step, std::ssize(fits) - k))});
  }
  return parts;
}

}  // namespace glmsweep::detail
