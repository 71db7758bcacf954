#include "host/solvers/gram/split_group.hpp"

#include <algorithm>
#include <deque>

#include "host/solvers/lasso/lasso_paths.hpp"

namespace glmsweep::detail {
namespace {

/// Unequal penalty weights inflate the eigenproblem's condition number, but not Cholesky's.
void retry_by_cholesky(const Problem& problem, GaussianBatch batch, std::span<double> conditions) {
  const Index points = batch.points();
  Index first = points;
  for (Index m = 0; m < std::ssize(conditions); ++m) {
    if (!(conditions[m] <= kMaxLostFactor)) first = std::min(first, m % points);
  }
  const Index count = points - first;
  if (count == 0) return;
  problem.tracker.use_method("cholesky");
  batch.lambdas += first;
  batch.coefficients =
      batch.coefficients.block(0, first * batch.targets(), batch.terms(), count * batch.targets());
  const std::vector<double> retried = solve_by_cholesky(problem.backend, batch);
  for (Index m = 0; m < std::ssize(retried); ++m) {
    conditions[m / count * points + first + m % count] = retried[m];
  }
}

}  // namespace

/// The device's copy of a path, and the coefficients of `points` of its points, which start at 0.
class SplitGroup::PathBatch {
 public:
  PathBatch(SplitGroup& group, const GridPath& path, Index points)
      : lambdas(group.problem_.backend, path.lambdas),
        coefficients(group.problem_.backend, path.terms, points * group.train_rhs_.first.cols,
                     std::ssize(group.scalings_)) {
    group.merge_moments();
    const Index terms = path.terms;
    std::vector<double> ridge_weights;
    std::vector<double> lasso_weights;
    for (const Scaling& scaling : group.scalings_) {
      range.add(scaling, path);
      for (Index j = 0; j < terms; ++j) {
        ridge_weights.push_back(scaling.sd[j] > 0 ? scaling.ridge_weight(path, j) : kLeftOut);
        lasso_weights.push_back(scaling.lasso_weight(path, j));
      }
    }
    ridge = Matrices(group.problem_.backend, terms, std::ssize(group.scalings_), ridge_weights);
    lasso = Matrices(group.problem_.backend, terms, std::ssize(group.scalings_), lasso_weights);
    coefficients.zero();
    if (path.penalty.has_bounds()) signs = {group.problem_.backend, *path.penalty.signs()};
    batch = {group.train_.all().block(0, 0, terms, terms),
             group.train_rhs_.block(0, 0, terms, group.train_rhs_.first.cols),
             ridge.view(),
             lasso.view(),
             lambdas.data(),
             group.scalars_.data(),
             coefficients.all(),
             signs.data()};
  }

  Buffer<double> lambdas;
  Matrices coefficients;
  Matrices ridge;
  Matrices lasso;
  Buffer<double> signs;
  WeightRange range;
  GaussianBatch batch{};
};

SplitGroup::SplitGroup(const Design& design, const SplitMoments& merged, const TargetBatch& targets,
                       Index first, Index count)
    : problem_(design.problem()),
      merged_(merged),
      first_(first),
      scalings_(design.scalings().subspan(first, count)) {
  if (targets.is_own()) merge_moments();
  train_rhs_ = targets.rhs(merged, first, count, false, train_.all(), train_room_);
  test_rhs_ = targets.rhs(merged, first, count, true, test_.all(), test_room_);
  std::vector<TargetScalars> scalars;
  for (Index split = first; split < first + count; ++split) {
    for (Index k = 0; k < targets.size(); ++k) scalars.push_back(targets.scalars(split, k));
  }
  scalars_ = Buffer<TargetScalars>(problem_.backend, scalars);
}

void SplitGroup::merge_moments() {
  if (train_.size() > 0) return;
  train_ = Matrices(problem_.backend, merged_.size(), merged_.size(), std::ssize(scalings_));
  test_ = Matrices(problem_.backend, merged_.size(), merged_.size(), std::ssize(scalings_));
  merged_.merge(first_, false, train_.all());
  merged_.merge(first_, true, test_.all());
}

std::optional<GroupModels> SplitGroup::score_ridge(const GridPath& path, RidgeFactors& factors,
                                                   Index uses, Wanted wanted) {
  Backend& backend = problem_.backend;
  const Index terms = path.terms;
  const Index targets = train_rhs_.first.cols;
  if (!factors.scorer) {
    // In units of terms^2 flops, forming and measuring a model costs 6. Scoring from the spectrum
    // costs 10 for each target, and 15 for each term to set up.
    if (terms == 0 || (6 * path.points - 10) * targets * uses < 15 * terms) return {};
    PathBatch own(*this, path, 0);
    if (!own.range.is_balanced()) return {};
    if (!factors.spectra) factors.spectra = std::make_shared<RidgeSpectra>(backend, own.batch);
    if (std::ranges::max(factors.spectra->conditions(path.lambdas)) > kMaxLostByTargets) return {};
    factors.scorer.emplace(backend, factors.spectra, own.batch, std::move(own.ridge),
                           test_.all().block(0, 0, terms, terms).slice(0, tested_splits()),
                           path.lambdas);
  }
  problem_.tracker.use_method("spectral");
  const Mats rhs = train_rhs_.block(0, 0, terms, targets);
  const Matrices projections = factors.spectra->project(rhs);
  GroupModels models{{},
                     factors.scorer->score(rhs, projections.all(),
                                           test_rhs_.block(0, 0, terms, targets), scalars_.data()),
                     factors.spectra->conditions(path.lambdas)};
  if (wanted == Wanted::models) {
    const Buffer<double> lambdas(backend, path.lambdas);
    const Matrices coefficients(backend, terms, path.points * targets, rhs.count);
    factors.spectra->solve(projections.all(), lambdas.data(), coefficients.all());
    models.standardised = coefficients.download();
    return models;
  }
  models.form_last = [spectra = factors.spectra, lambdas = path.lambdas,
                      last = projections.download((rhs.count - 1) * terms * targets,
                                                  terms * targets)](std::span<const Index> picks) {
    return spectra->solve_last(last, lambdas, picks);
  };
  return models;
}

GroupModels SplitGroup::solve_ridge(const GridPath& path, RidgeFactors& factors, Index uses) {
  Backend& backend = problem_.backend;
  const PathBatch own(*this, path, path.points);
  if (path.terms == 0)
    return measure(own, std::vector<double>(own.batch.splits() * path.points, 1));
  if (!own.range.is_balanced() ||
      static_cast<double>(path.points * uses) <= backend.tuning().choleskys_per_eigen) {
    problem_.tracker.use_method("cholesky");
    return measure(own, solve_by_cholesky(backend, own.batch));
  }
  problem_.tracker.use_method("eigen");
  if (!factors.spectra) factors.spectra = std::make_shared<RidgeSpectra>(backend, own.batch);
  const RidgeSpectra& spectra = *factors.spectra;
  spectra.solve(spectra.project(own.batch.rhs).all(), own.batch.lambdas, own.batch.coefficients);
  std::vector<double> conditions = spectra.conditions(path.lambdas);
  if (own.range.least < own.range.most) retry_by_cholesky(problem_, own.batch, conditions);
  return measure(own, std::move(conditions));
}

void SplitGroup::solve_lassos(std::span<const GridPath> paths,
                              const std::function<void(Index, GroupModels)>& take) {
  std::deque<PathBatch> owners;
  std::vector<GaussianBatch> batches;
  for (const GridPath& path : paths) {
    batches.push_back(owners.emplace_back(*this, path, path.points).batch);
  }
  follow_paths(problem_, batches);
  for (Index p = 0; p < std::ssize(paths); ++p) take(p, measure(owners[p], {}));
}

GroupModels SplitGroup::measure(const PathBatch& path, std::vector<double> conditions) const {
  Backend& backend = problem_.backend;
  const GaussianBatch& batch = path.batch;
  const Index terms = batch.terms();
  const Index columns = batch.coefficients.first.cols;
  const Mats test_moments = test_.all().block(0, 0, terms, terms);
  const Matrices train(backend, terms, columns, batch.splits());
  const Matrices test(backend, terms, columns, batch.splits());
  const Buffer<GaussianMeasure> measures(backend, batch.splits() * columns);
  if (terms > 0) {
    backend.multiply(Op::plain, batch.moments, Op::plain, batch.coefficients, 0, train.all());
    const Index tested = tested_splits();
    backend.multiply(Op::plain, test_moments.slice(0, tested), Op::plain,
                     batch.coefficients.slice(0, tested), 0, test.all().slice(0, tested));
    backend.zero(test[tested].data,
                 (batch.splits() - tested) * terms * columns * Index{sizeof(double)});
  }
  backend.launch(MeasureGaussian{batch, train.all(), test_moments, test_rhs_, test.all(),
                                 conditions.empty(), measures.data()},
                 measures.size(), terms);
  return {path.coefficients.download(), measures.download(), std::move(conditions)};
}

}  // namespace glmsweep::detail
