#include "host/solvers/lambda_scales.hpp"

#include <algorithm>

#include "host/solvers/core/null_model.hpp"
#include "host/solvers/core/target_batch.hpp"
#include "host/solvers/iterative/null_fit.hpp"

namespace glmsweep::detail {
namespace {

/// With every term penalised, a gaussian null model's gradient is the target's products with them.
void add_maxima_from_products(const Design& design, const GridPath& path, TargetBatch targets,
                              std::vector<double>& maxima) {
  const Index split = design.problem().partition.full_fit();
  const Scaling& scaling = design.scalings()[split];
  targets.measure_products();
  Matrices room;
  targets.rhs(SplitMoments(design.problem(), design.moments(), design.scalings()), split, 1, false,
              {}, room);
  const std::vector<double> products = room.download();
  for (Index k = 0; k < targets.size(); ++k) {
    double largest = 0;
    for (Index j = 0; j < path.terms; ++j) {
      if (scaling.sd[j] == 0) continue;
      largest = std::max(
          largest, std::abs(products[k * room.view().rows + j]) / scaling.lasso_weight(path, j));
    }
    maxima.push_back(largest * targets.scale(split, k).divisor() * (1 + kNullTolerance));
  }
}

}  // namespace

std::vector<double> measure_maxima(const Design& design, const GridPath& path,
                                   Index batch_targets) {
  const Index targets = design.problem().target().targets();
  std::vector<double> maxima;
  if (targets > 1 && design.problem().traits().is_least_squares && path.penalty.is_elastic_net() &&
      path.penalty.unpenalised_terms().empty()) {
    for (const auto& [first, count] : in_batches(targets, batch_targets)) {
      add_maxima_from_products(design, path, {design, first, count}, maxima);
    }
    return maxima;
  }
  maxima.push_back(lambda_max(design, path));
  for (Index t = 1; t < targets; ++t) {
    maxima.push_back(lambda_max(design.with_target(t), path));
  }
  return maxima;
}

CurvatureRange measure_curvatures(const Design& design) {
  const Problem& problem = design.problem();
  const Index targets = problem.traits().is_least_squares ? 1 : problem.target().targets();
  const Index full_fit = problem.partition.full_fit();
  const double first = design.null_model(full_fit).curvature;
  CurvatureRange range{kInfinity, 0};
  for (Index t = 0; t < targets; ++t) {
    const NullModel null =
        (t == 0 ? design.null_model(full_fit) : design.with_target(t).null_model(full_fit));
    if (null.is_final) continue;
    range = {std::min(range.least, null.curvature), std::max(range.most, null.curvature)};
  }
  return range.most > 0 ? range : CurvatureRange{first, first};
}

std::vector<double> ridge_curvatures(const Design& design, const GridPath& path, double curvature) {
  std::vector<double> curvatures;
  for (Index j = 0; j < path.terms; ++j) {
    const double weight = design.scalings().back().penalty[j] * path.penalty.factor(j);
    curvatures.push_back(weight > 0 ? curvature / weight : 0);
  }
  return curvatures;
}

LambdaScales measure_scales(const Design& design, const GridPath& path, CurvatureRange range,
                            Index batch_targets) {
  const Problem& problem = design.problem();
  LambdaScales scales{.curvatures = ridge_curvatures(design, path, range.most),
                      .flattest_share = range.least / range.most};
  if (!path.penalty.selects_terms()) return scales;
  scales.is_wide =
      !problem.matrix.has_distinct_rows(path.terms + path.empty_terms + 1, problem.collective);
  if (problem.traits().is_survival) {
    // Only the events constrain a Cox model, and its target's mean is their share of the rows.
    const Scaling& all = design.scalings().back();
    scales.is_wide |= all.centre(all.target()) * static_cast<double>(problem.rows()) <=
                      static_cast<double>(path.terms);
  }
  for (const double largest : measure_maxima(design, path, batch_targets)) {
    scales.largest_lambda_max = std::max(scales.largest_lambda_max, largest);
    if (largest > 0 && (scales.smallest_lambda_max == 0 || largest < scales.smallest_lambda_max)) {
      scales.smallest_lambda_max = largest;
    }
  }
  return scales;
}

}  // namespace glmsweep::detail
