#include "host/solvers/dual/dual_ridge.hpp"

#include <algorithm>

#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/iterative/warm_start.hpp"

namespace glmsweep::detail {

bool affords_dual(const Design& design, const GridPath& path) {
  constexpr size_t kMaxUnpenalised = 256;
  const Problem& problem = design.problem();
  const auto rows = static_cast<double>(problem.rows());
  const double doubles =
      rows * (static_cast<double>(problem.matrix.tile_doubles(path.terms)) + 6 * rows);
  const std::vector<Index> unpenalised = path.penalty.unpenalised_terms();
  GridPath penalised = path;
  for (const Index j : unpenalised) penalised.penalty.factors[j] = 1;
  WeightRange range;
  for (const Scaling& scaling : design.scalings()) range.add(scaling, penalised);
  return range.is_finite() && unpenalised.size() <= kMaxUnpenalised &&
         problem.rows() <= problem.backend.tuning().max_eigen_rows &&
         doubles * sizeof(double) <= static_cast<double>(problem.backend.tuning().memory_bytes) / 2;
}

DualRidge::DualRidge(const Design& design, std::vector<GridPath> paths, Index batches,
                     Wanted wanted)
    : design_(design),
      paths_(std::move(paths)),
      batches_(batches),
      wanted_(wanted),
      rows_(design) {}

std::shared_ptr<const SplitKernels> DualRidge::kernels_of(const GridPath& path, Index first,
                                                          Index count, bool keeps) {
  const std::pair key(path.first_point, first);
  if (kept_.contains(key)) return kept_[key];
  auto kernels = std::make_shared<const SplitKernels>(design_, path, rows_, first, count);
  if (keeps && kept_bytes_ < 4 * design_.problem().backend.tuning().batch_bytes) {
    kept_bytes_ += kernels->bytes();
    kept_[key] = kernels;
  }
  return kernels;
}

std::shared_ptr<const SplitKernels> DualRidge::full_fit(Index first_point) {
  const auto path = std::ranges::find(paths_, first_point, &GridPath::first_point);
  if (path == paths_.end()) return nullptr;
  return kernels_of(*path, design_.problem().partition.full_fit(), 1, true);
}

void DualRidge::take_models(const GridPath& path, Index split,
                            const std::shared_ptr<const SplitKernels>& kernels,
                            const TargetBatch& targets, DualModels models, SolvedBatch& solved,
                            std::span<Unsure> unsure) const {
  // K squares the condition number, and very unequal penalty weights lose the light terms in it.
  constexpr double kMaxTrusted = 1e-9;
  const Problem& problem = design_.problem();
  const Scaling& scaling = design_.scalings()[split];
  const Index free_terms = scaling.count_free(path.terms);
  const Index count = std::ssize(models.fits);
  const auto id_of = [&](Index m) { return ModelId{split, m / targets.size()}; };
  bool forms_all = wanted_ == Wanted::models;
  for (Index m = 0; m < count; ++m) {
    Fit& fit = solved.fits[m % targets.size()].fit(path, id_of(m));
    fit = models.fits[m];
    fit.is_rank_deficient = path.has_unpenalised_point() && free_terms >= problem.rows();
    if (fit.kkt <= std::min(problem.tolerance(), kMaxTrusted)) {
      fit.stage = wanted_ == Wanted::models ? Stage::formed : Stage::scored;
      continue;
    }
    unsure[m % targets.size()].push_back(id_of(m));
    forms_all = true;
  }
  if (forms_all) {
    const std::vector<double> standardised = kernels->form(split, models, sequence(count));
    for (Index m = 0; m < count; ++m) {
      Fits& fits = solved.fits[m % targets.size()];
      fits.hold(split);
      scaling.unstandardise(&standardised[m * path.terms], targets.scale(split, m % targets.size()),
                            fits.beta(path, id_of(m)));
    }
  } else if (split == problem.partition.full_fit()) {
    const auto kept = std::make_shared<const DualModels>(std::move(models));
    defer_models(path, design_, targets, solved,
                 [=](std::span<const Index> picks) { return kernels->form(split, *kept, picks); });
  }
}

void DualRidge::solve(const TargetBatch& targets, Index first_target, SolvedBatch& solved) {
  const Problem& problem = design_.problem();
  const Index n = problem.rows();
  const Index folds = problem.partition.full_fit();
  const Index most = batch_size(problem.backend.tuning().batch_bytes, 2 * n * n, folds);
  problem.tracker.use_method("dual");
  for (const GridPath& path : paths_) {
    std::vector<Unsure> unsure(targets.size());
    // The fit to all rows goes alone, since the folds' matrices are smaller.
    for (Index first = 0, count = 0; first < problem.wanted_splits(); first += count) {
      count = std::clamp<Index>(folds - first, 1, most);
      const Stage needed =
          wanted_ == Wanted::models || first == folds ? Stage::formed : Stage::scored;
      if (are_finished(problem, solved.fits, path, first, count, needed)) continue;
      const auto kernels = kernels_of(path, first, count, batches_ > 1);
      for (Index split = first; split < first + count; ++split) {
        take_models(path, split, kernels, targets, kernels->solve(split, targets, first_target),
                    solved, unsure);
      }
      problem.tracker.finish_models(0);
    }
    for (Index k = 0; k < targets.size(); ++k) {
      if (unsure[k].empty()) continue;
      const PhaseScope phase(problem.tracker, "passes");
      targets.with_design(k, [&](const Design& design) {
        certify_on_rows(design, path, unsure[k], solved.fits[k]);
      });
    }
    problem.tracker.finish_models(path.points * problem.splits() * targets.size());
  }
}

}  // namespace glmsweep::detail
