#include "host/solvers/lasso/lasso_sets.hpp"

#include <algorithm>

#include "host/solvers/lasso/lasso_paths.hpp"

namespace glmsweep::detail {

LassoOnSets::LassoOnSets(const Design& design, const GridPath& path, Index first, Index count,
                         Index capacity)
    : design_(design),
      backend_(design.problem().backend),
      path_(path),
      first_(first),
      terms_(count),
      columns_(backend_, design.problem().matrix.rows(), capacity, count),
      grams_(backend_, capacity, capacity, count),
      rhs_(backend_, capacity, 1, count),
      bases_(backend_, capacity, count) {}

Index LassoOnSets::footprint(const Problem& problem, Index capacity) {
  return capacity * (problem.matrix.rows() + capacity) + BasisMemory::footprint(capacity);
}

void LassoOnSets::assign(Index k, std::span<const Index> set, Index used) {
  std::vector<Index>& terms = terms_[k];
  const Index known = std::ssize(terms);
  std::vector<Index> present = terms;
  std::ranges::sort(present);
  std::vector<Index> absent;
  std::ranges::set_difference(set, present, std::back_inserter(absent));

  // A term that has left the set keeps its slot until another needs it.
  std::vector<Index> joining;
  auto next = absent.begin();
  terms.resize(used, kVacant);
  for (Index slot = used - 1; slot >= 0; --slot) {
    const bool is_taken = next != absent.end() && !std::ranges::binary_search(set, terms[slot]);
    if (is_taken) terms[slot] = *next++;
    if (is_taken || slot >= known) joining.push_back(slot);
  }
  if (!joining.empty()) measure(k, joining);
}

void LassoOnSets::measure(Index k, std::span<const Index> joining) {
  const Problem& problem = design_.problem();
  const Scaling& scaling = design_.scalings()[first_ + k];
  const Index n = problem.matrix.rows();
  const Index count = std::ssize(joining);
  const Index used = std::ssize(terms_[k]);
  const double per_row = 1 / std::sqrt(scaling.train_weight);
  ColumnScaling coordinates(count);
  std::vector<Index> terms;
  std::vector<Index> lists(joining.begin(), joining.end());
  lists.resize(count + used, -1);
  for (Index j = 0; j < count; ++j) {
    const Index term = terms_[k][joining[j]];
    terms.push_back(std::max<Index>(term, 0));
    coordinates.centre[j] = scaling.centre(terms[j]);
    coordinates.scale[j] = term != kVacant && scaling.sd[term] > 0 ? per_row / scaling.sd[term] : 0;
    lists[count + joining[j]] = j;
  }
  coordinates.centre.back() = scaling.centre(scaling.target());
  coordinates.scale.back() = per_row / scaling.target_sd();

  const Buffer<Index> slots(backend_, lists);
  const Matrices tile(backend_, coordinates.size(), n);
  const Matrices fresh(backend_, n, count + 1);
  problem.matrix.with_terms(terms).scaled(coordinates)->gather(0, tile.view());
  backend_.launch(PlaceColumns{tile.view(), problem.replicate(first_ + k), slots.data(),
                               fresh.view(), columns_[k]},
                  count + 1, n);
  const Matrices products =
      product(backend_, Op::transposed, {columns_[k].columns(0, used)}, Op::plain, fresh.all());
  backend_.launch(PlaceProducts{products.view(), slots.data(), slots.data() + count,
                                grams_[k].block(0, 0, used, used), rhs_[k].data},
                  used, used);
}

void LassoOnSets::solve(const TermSets& sets, std::span<const ModelId> models, Fits& fits) {
  const Problem& problem = design_.problem();
  const Index count = std::ssize(terms_);
  const PhaseScope phase(problem.tracker, "solve");
  const Index top = models.front().point;
  const Index points = models.back().point + 1 - top;
  std::vector<PointRange> ranges(count, {points, 0});
  Index used = 1;
  for (Index k = 0; k < count; ++k) {
    used = std::max({used, std::ssize(terms_[k]), std::ssize(sets[first_ + k])});
  }
  for (const ModelId id : models) {
    PointRange& range = ranges[id.split - first_];
    range = {std::min(range.begin, id.point - top), id.point - top + 1};
  }

  {
    const PhaseScope inner(problem.tracker, "moments");
    run_jobs(backend_, count, [&](Index k) {
      if (ranges[k].end > 0) assign(k, sets[first_ + k], used);
    });
  }

  std::vector<double> ridge(used * count, kLeftOut);
  std::vector<double> lasso(used * count);
  std::vector<double> standardised(used * points * count);
  std::vector<TargetScalars> scalars;
  for (Index k = 0; k < count; ++k) {
    const Scaling& scaling = design_.scalings()[first_ + k];
    scalars.push_back({scaling.target_sd(), scaling.is_target_constant() ? 0.0 : 1.0, 0});
    if (ranges[k].end == 0) continue;
    const std::span<const double> beta = fits.beta(path_, {first_ + k, top + ranges[k].begin});
    for (Index slot = 0; slot < used; ++slot) {
      const Index j = terms_[k][slot];
      if (j == kVacant || scaling.sd[j] == 0) continue;
      ridge[k * used + slot] = scaling.ridge_weight(path_, j);
      lasso[k * used + slot] = scaling.lasso_weight(path_, j);
      standardised[(k * points + ranges[k].begin) * used + slot] =
          beta[1 + j] * scaling.sd[j] / scaling.target_sd();
    }
  }

  const Matrices ridge_weights(backend_, used, count, ridge);
  const Matrices lasso_weights(backend_, used, count, lasso);
  const Buffer<double> lambdas(backend_, std::span(path_.lambdas).subspan(top, points));
  const Buffer<TargetScalars> of_target(backend_, scalars);
  Matrices coefficients(backend_, used, points, count);
  coefficients.upload(standardised);
  Bases bases = bases_.view();
  bases.numbers = bases.numbers.block(0, 0, used, used + kBasisVectors);
  continue_paths(
      problem,
      {grams_.all().block(0, 0, used, used), rhs_.all().block(0, 0, used, 1), ridge_weights.view(),
       lasso_weights.view(), lambdas.data(), of_target.data(), coefficients.all()},
      bases, ranges);
  standardised = coefficients.download();

  run_jobs(backend_, std::ssize(models), [&](Index m) {
    const ModelId id = models[m];
    const Index k = id.split - first_;
    std::vector<double> whole(path_.terms);
    for (Index slot = 0; slot < used; ++slot) {
      if (terms_[k][slot] == kVacant) continue;
      whole[terms_[k][slot]] = standardised[(k * points + id.point - top) * used + slot];
    }
    design_.scalings()[id.split].unstandardise(whole.data(), fits.beta(path_, id));
  });
}

}  // namespace glmsweep::detail
