#include "host/solvers/iterative/objective.hpp"

#include <algorithm>
#include <utility>

#include "host/solvers/core/null_model.hpp"

namespace glmsweep::detail {
namespace {

/// The centre of the split in which entry j varies least. Every other split shares rows with that
/// one, so this lies within its spread too, even if one fold holds a huge outlier.
double common_centre(std::span<const Scaling> scalings, Index j) {
  return std::ranges::min_element(
             scalings, {},
             [j](const Scaling& scaling) { return std::pair(scaling.sd[j] == 0, scaling.sd[j]); })
      ->centre(j);
}

ColumnScaling common_scaling(const Design& design, Index terms) {
  const std::span<const Scaling> scalings = design.scalings();
  const Scaling& full_fit = scalings.back();
  ColumnScaling coordinates(terms);
  for (Index j = 0; j < terms; ++j) {
    coordinates.centre[j] = common_centre(scalings, j);
    coordinates.scale[j] = full_fit.sd[j] > 0 ? 1 / full_fit.sd[j] : 0;
  }
  for (const OutlyingTerm& term : design.outlying()) {
    if (term.term < terms) coordinates.centre[term.term] = term.centre;
  }
  return coordinates;
}

/// ReplicateScalings::reach
std::vector<double> measure_reach(const Design& design, const ColumnScaling& common) {
  const Moments& moments = design.moments();
  std::vector<double> reach(common.terms() + 1, 1);
  for (const Segment& segment : moments.segments) {
    for (Index j = 0; j < common.terms() && segment.weight > 0; ++j) {
      const double farthest = std::max(segment.reach[j] / moments.scale[j],
                                       std::abs(segment.pivot[j] - common.centre[j]));
      reach[j] = std::max(reach[j], farthest * common.scale[j]);
    }
  }
  return reach;
}

/// For ridge on wide data, each term's spread for steps that have no Hessian.
///
/// The optimum lies in the span of the rows, and so do steps that are scaled by the penalty. Steps
/// that are scaled by each term's own spread leave that span, and only a tiny lambda pulls
/// them back. So all terms are scaled by the penalty, except for any that are far heavier than the
/// rest.
void scale_by_penalty(std::span<double> sd, std::span<const double> ridge, Index rows) {
  constexpr double kFarHeavier = 10;
  std::vector<double> weights;
  for (size_t j = 0; j < sd.size(); ++j) {
    if (ridge[j] > 0) weights.push_back(square(sd[j]) / ridge[j]);
  }
  if (std::ssize(weights) <= rows) return;
  std::ranges::nth_element(weights, weights.begin() + rows, std::greater{});
  const double common = std::min(kFarHeavier * weights[rows], std::ranges::max(weights));
  for (size_t j = 0; j < sd.size(); ++j) {
    sd[j] = std::max(sd[j], std::sqrt(std::min(common * ridge[j], 1e200)));
  }
}

}  // namespace

Float32Passes plan_float32_passes(const Designs& designs, Precision precision) {
  constexpr double kRange = 1e15;
  constexpr Index kMinRows = 1000;
  const Problem& problem = designs.problem();
  // Outlying rows or an extreme scale would leave float32 no digits for the other rows.
  if (!designs[0].outlying().empty()) return Float32Passes::none;
  // Large counts magnify the rounding of z, until float32 alone cannot meet even its own tolerance.
  constexpr double kMaxFloat32Curvature = 8;
  bool is_steep = false;
  for (Index k = 0; k < designs.size(); ++k) {
    const double sd = designs[k].scalings().back().target_sd();
    if (!(sd < kRange && sd > 1 / kRange)) return Float32Passes::none;
    is_steep |=
        designs[k].null_model(problem.partition.full_fit()).curvature > kMaxFloat32Curvature;
  }
  if (precision == Precision::float32 && !is_steep) return Float32Passes::all;
  // With few rows, the passes are too small a part of the time to be worth speeding up.
  if (problem.options.solver != Solver::automatic || problem.rows() * designs.size() < kMinRows)
    return Float32Passes::none;
  return problem.backend.tuning().has_slow_float64 ? Float32Passes::until_met
                                                   : Float32Passes::until_near;
}

Objective::Objective(Designs designs, const GridPath& path, Reads reads, Float32Passes float32)
    : designs_(std::move(designs)),
      path_(path),
      float32_(float32),
      common_(common_scaling(design(), path.terms)),
      matrix_(problem().matrix.scaled(common_)) {
  const Problem& all = problem();
  if (reads == Reads::many && float32 != Float32Passes::all) matrix_->cache(Precision::float64);
  if (reads == Reads::many && float32 != Float32Passes::none) matrix_->cache(Precision::float32);
  std::vector<Replicate> replicates;
  std::vector<ReplicateScalars> scalars;
  std::vector<double> mean;
  std::vector<double> sd;
  std::vector<double> ridge;
  std::vector<double> lasso;
  std::vector<double> null_intercepts;
  std::vector<double> shares;
  const FamilyTraits& family = all.traits();
  for (Index k = 0; k < designs_.size(); ++k) {
    const std::span<const Scaling> splits = designs_[k].scalings();
    target_centres_.push_back(
        family.standardises_target ? common_centre(splits, splits.back().target()) : 0);
  }
  const Index count = designs_.replicates();
  for (std::vector<double>* all_entries : {&mean, &sd, &ridge, &lasso})
    all_entries->reserve(count * width());
  for (Index k = 0; k < count; ++k) {
    const Scaling& own = scaling(k);
    const Design& of_target = designs_[designs_.target_of(k)];
    const double centre = target_centres_[designs_.target_of(k)];
    const NullModel& null = of_target.null_model(designs_.split_of(k));
    const bool is_fixed = null.is_final;
    replicates.push_back(designs_.replicate(k));
    replicates.back().centre = centre;
    scalars.push_back({own.train_weight, family.standardises_target ? own.target_sd() : 1,
                       null.curvature, null.score / family.score_per_loss, family.has_classes(),
                       family.has_log_link, null.steepness(), family.is_least_squares});
    for (const double z : null.z) null_intercepts.push_back(z - centre);
    shares.insert(shares.end(), null.shares.begin(), null.shares.end());
    for (Index j = 0; j < terms(); ++j) {
      mean.push_back((own.base[j] - common_.centre[j] + own.offset[j]) * common_.scale[j]);
      sd.push_back(is_fixed ? 0 : own.sd[j] * common_.scale[j]);
      ridge.push_back(own.ridge_weight(path, j) * square(sd.back()));
      lasso.push_back(own.lasso_weight(path, j) * sd.back());
    }
    mean.push_back(0);
    sd.push_back(all.has_intercept() && !is_fixed ? 1 : 0);
    ridge.push_back(0);
    lasso.push_back(0);
  }
  std::vector<double> step_sd = path.penalty.is_quadratic() ? sd : std::vector<double>();
  for (Index k = 0; k < count && path.penalty.is_quadratic(); ++k) {
    scale_by_penalty(std::span(step_sd).subspan(k * width(), width()),
                     std::span(ridge).subspan(k * width(), width()), all.rows());
  }
  std::vector<double> typical(design().outlying().empty() ? 0 : width(), kInfinity);
  for (const OutlyingTerm& term : design().outlying()) {
    if (term.term < terms()) typical[term.term] = term.spread * common_.scale[term.term];
  }
  Backend& backend = all.backend;
  if (!typical.empty()) typical_ = Buffer<double>(backend, typical);
  replicates_ = Buffer<Replicate>(backend, replicates);
  scalars_ = Buffer<ReplicateScalars>(backend, scalars);
  mean_ = Matrices(backend, width(), count, mean);
  sd_ = Matrices(backend, width(), count, sd);
  if (!step_sd.empty()) step_sd_ = Matrices(backend, width(), count, step_sd);
  ridge_ = Matrices(backend, width(), count, ridge);
  lasso_ = Matrices(backend, width(), count, lasso);
  null_intercepts_ = Matrices(backend, outputs(), count, null_intercepts);
  shares_ = Matrices(backend, outputs(), count, shares);
  if (family.has_log_link) reach_ = Buffer<double>(backend, measure_reach(design(), common_));
  send_bounds();
  if (path.penalty.has_groups()) send_groups();
}

Interval Objective::bounds(Index j) const {
  const Penalty& penalty = path_.penalty;
  if (j == terms() || !penalty.has_bounds() || common_.scale[j] == 0)
    return {-kInfinity, kInfinity};
  return {penalty.lower[j] / common_.scale[j], penalty.upper[j] / common_.scale[j]};
}

void Objective::send_bounds() {
  std::vector<double> both(2 * width());
  for (Index j = 0; j < width(); ++j) {
    both[j] = bounds(j).low;
    both[width() + j] = bounds(j).high;
  }
  bounds_ = Buffer<double>(problem().backend, both);
}

void Objective::send_groups() {
  const Penalty& penalty = path_.penalty;
  const auto group_of = [&](Index j) {
    return j < terms() && penalty.factor(j) > 0 ? penalty.groups[j] : -1 - j;
  };
  std::vector<Index> lists = sequence(width());
  std::ranges::stable_sort(lists, {}, group_of);
  for (Index k = 0; k < width(); ++k) {
    if (k == 0 || group_of(lists[k]) != group_of(lists[k - 1])) lists.push_back(k);
  }
  lists.push_back(width());
  group_lists_ = Buffer<Index>(problem().backend, lists);
  groups_ = {std::ssize(lists) - width() - 1, group_lists_.data() + width(), group_lists_.data(),
             penalty.groups_classes};
}

double Objective::coefficient(Index j, double entry) const {
  const double own = entry == 0 ? 0 : entry * common_.scale[j];
  const Penalty& penalty = path_.penalty;
  if (entry == 0 || !penalty.is_bounded(j)) return own;
  if (entry <= bounds(j).low) return penalty.lower[j];
  if (entry >= bounds(j).high) return penalty.upper[j];
  return std::clamp(own, penalty.lower[j], penalty.upper[j]);
}

ReplicateScalings Objective::scalings() const {
  return {mean_.view(),
          sd_.view(),
          (step_sd_.size() > 0 ? step_sd_ : sd_).view(),
          ridge_.view(),
          lasso_.view(),
          null_intercepts_.view(),
          shares_.view(),
          scalars_.data(),
          typical_.data(),
          bounds_.data(),
          bounds_.data() + width(),
          groups_,
          reach_.data()};
}

void Objective::write(const double* model, ModelId id, Fits& fits, Index target) const {
  write(model, id, fits.beta(path_, id).data(), fits.width, target);
}

void Objective::write(const double* model, ModelId id, double* coefficients, Index stride,
                      Index target) const {
  for (Index k = 0; k < outputs(); ++k, model += width()) {
    double* beta = coefficients + k * stride;
    long double intercept = static_cast<long double>(model[terms()]) + target_centres_[target];
    for (Index j = 0; j < terms(); ++j) {
      beta[1 + j] = coefficient(j, model[j]);
      if (model[j] != 0) intercept -= static_cast<long double>(common_.centre[j]) * beta[1 + j];
    }
    beta[0] = problem().has_intercept() ? static_cast<double>(intercept) : 0;
  }
  if (outputs() > 1) normalise_classes(id, coefficients, stride, target);
}

/// Of the coefficients that give the same probabilities, takes those that sum to 0 over the
/// classes.
void Objective::normalise_classes(ModelId id, double* coefficients, Index stride,
                                  Index target) const {
  std::vector<double*> present;
  std::vector<double*> all;
  for (Index k = 0; k < outputs(); ++k) {
    all.push_back(coefficients + k * stride);
    if (!is_absent(target, id.split, k)) present.push_back(all.back());
  }
  const auto centre = [](std::span<double* const> classes, Index entry) {
    long double sum = 0;
    for (const double* beta : classes) sum += beta[entry];
    const auto mean = static_cast<double>(sum / std::ssize(classes));
    for (double* beta : classes) beta[entry] -= mean;
  };
  for (Index j = 0; j < terms(); ++j) {
    const bool is_unpenalised = path_.lambdas[id.point] == 0 || path_.penalty.factor(j) == 0;
    if (is_unpenalised && !path_.penalty.is_bounded(j)) centre(present, 1 + j);
  }
  if (present.size() < all.size()) {
    // An absent class has no terms, and its probability is set at the mean row.
    std::vector<double> z;
    for (const double* beta : present) {
      z.push_back(beta[0]);
      for (Index j = 0; j < terms(); ++j)
        z.back() += beta[1 + j] * designs_[target].scalings()[id.split].centre(j);
    }
    const double top = std::ranges::max(z);
    double total = 0;
    for (const double own : z) total += std::exp(own - top);
    for (Index k = 0; k < outputs(); ++k) {
      if (is_absent(target, id.split, k)) all[k][0] = top + std::log(total * kAbsentProbability);
    }
  }
  if (problem().options.intercept) centre(all, 0);
}

void Objective::read(const Fits& fits, Index split, Index point, double* model,
                     Index target) const {
  std::vector<double> copy(fits.holds(split) ? 0 : fits.size());
  if (!copy.empty()) fits.copy_model(split, point, copy.data());
  for (Index k = 0; k < outputs(); ++k, model += width()) {
    const double* beta = (copy.empty() ? fits.model(split, point) : copy.data()) + k * fits.width;
    long double intercept = static_cast<long double>(beta[0]) - target_centres_[target];
    for (Index j = 0; j < terms(); ++j) {
      model[j] = 0;
      if (beta[1 + j] == 0) continue;
      if (common_.scale[j] > 0) model[j] = beta[1 + j] / common_.scale[j];
      intercept += static_cast<long double>(common_.centre[j]) * beta[1 + j];
    }
    model[terms()] = is_absent(target, split, k) || !problem().has_intercept()
                         ? 0
                         : static_cast<double>(intercept);
  }
}

std::vector<double> Objective::read(const Fits& fits, std::span<const ModelId> models) const {
  std::vector<double> vectors(models.size() * size());
  run_jobs(problem().backend, std::ssize(models),
           [&](Index k) { read(fits, models[k], &vectors[k * size()]); });
  return vectors;
}

Index Objective::block_rows(Index doubles_per_row, Precision of_rows) const {
  const Index own = matrix_->doubles_per_row(of_rows);
  return problem().matrix.block_rows(problem().all_rows(), doubles_per_row + own, sharing());
}

Index Objective::chunk_rows() const {
  constexpr Index kMinRows = 256;
  const Tuning& tuning = problem().backend.tuning();
  const Index most = std::min(tuning.chunk_rows / outputs(),
                              problem().max_rows() / tuning.min_chunks + kMinRows - 1);
  return std::max(kMinRows, most / kMinRows * kMinRows);
}

void Objective::for_each_block(Index block_rows, Precision precision, const BlockVisitor& visit) {
  matrix_->for_each_block(problem().all_rows(), block_rows, visit, precision, sharing());
}

template <class Real>
Predictions<Real> Objective::describe(RowBlock block, Matrix<Real> w, const Index* replicate_of,
                                      Matrix<Real> z) const {
  return {problem().target().spec(),
          z,
          w,
          replicate_of,
          replicates_.data(),
          block.first,
          chunk_rows(),
          outputs()};
}

Predictions<float> Objective::predict(RowBlock block, Mat32 w, const Index* replicate_of,
                                      Mat32 z) const {
  const Mat32 own = z.block(0, 0, block.rows, w.cols);
  matrix_->multiply(block, w.top(terms()), own);
  return describe(block, w, replicate_of, own);
}

template <class Real>
void Objective::multiply(Matrix<Real> w, Index block_rows,
                         const std::function<Matrix<Real>(RowBlock)>& place,
                         const BlockVisitor& visit) {
  constexpr bool kIsFloat32 = std::is_same_v<Real, float>;
  Backend& backend = problem().backend;
  Matrices on_support;
  if constexpr (!kIsFloat32) {
    if (support_.size() > 0) {
      on_support = Matrices(backend, support_.size(), w.cols);
      backend.launch(PickRows{w, support_.data(), on_support.view()}, w.cols, support_.size());
    }
  }
  const auto project = [&](RowBlock block) {
    if (on_support.size() == 0) {
      matrix_->multiply(block, w.top(terms()), place(block));
    } else if constexpr (!kIsFloat32) {
      matrix_->multiply_columns(block, support_.data(), on_support.view(), place(block));
    }
    visit(block);
  };
  for_each_block(block_rows, kIsFloat32 ? Precision::float32 : Precision::float64, project);
}

template <class Real>
void Objective::predict(Matrix<Real> w, const Index* replicate_of, Batch<Real> z,
                        const std::function<void(RowBlock, const Predictions<Real>&)>& visit) {
  const auto place = [&](RowBlock block) {
    return z[block.worker].block(0, 0, block.rows, w.cols);
  };
  multiply<Real>(w, z.first.rows, place, [&](RowBlock block) {
    visit(block, describe(block, w, replicate_of, place(block)));
  });
}

template <class Real>
void Objective::predict_all(Matrix<Real> w, Index block_rows, Matrix<Real> z) {
  multiply<Real>(
      w, block_rows, [&](RowBlock block) { return block.of(z); }, [](RowBlock) {});
}

template void Objective::predict_all(Mat, Index, Mat);
template void Objective::predict_all(Mat32, Index, Mat32);
template Predictions<float> Objective::describe(RowBlock, Mat32, const Index*, Mat32) const;
template void Objective::predict(Mat, const Index*, Mats,
                                 const std::function<void(RowBlock, const Predictions<double>&)>&);
template void Objective::predict(Mat32, const Index*, Mats32,
                                 const std::function<void(RowBlock, const Predictions<float>&)>&);

}  // namespace glmsweep::detail
