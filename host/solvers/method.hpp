// Which method solves a path. The solver, the memory budget and the choice of device all ask here.
#pragma once

#include "host/solvers/iterative/step_rule.hpp"
#include "host/spec/grid.hpp"
#include "host/spec/target.hpp"

namespace glmsweep::detail {

/// The headers are gram/gram_solver, dual/dual_ridge, dual/row_span, lasso/split_sets,
/// continuation/continuation and iterative/path_solver.
enum class Method { gram, dual, row_span, split_sets, continuation, iterative };

/// Whether the device can hold and decompose a matrix of terms x terms, and of rows x rows, and
/// whether the active-set method suits it.
struct Affordable {
  bool gram = false;
  bool dual = false;
  bool split_sets = true;
  /// Whether the decomposition is needed in any case, as by leave-one-out in closed form.
  bool is_free = false;
};

/// In flops over rows x terms, a split's principal components cost about rows + 20 rows^2 / terms.
/// They save about 60 passes, of 4 each, for every output of every point. A short path takes more
/// passes a point, and counts as 30 points longer.
inline bool gains_by_row_span(Index rows, Index outputs, const GridPath& path) {
  // Up to here, Hessians of the terms are cheap.
  constexpr Index kMinTerms = 384;
  const Index penalised = path.terms - std::ssize(path.penalty.unpenalised_terms());
  return path.penalty.is_quadratic() && penalised > std::max(rows, kMinTerms) &&
         rows + 20 * rows * rows / path.terms < 240 * outputs * (path.points + 30);
}

/// An eigendecomposition takes about 10 side^3 flops. On sparse rows, it may save less: each model
/// takes about 60 products, of 4 flops for each dense entry.
inline bool gains_by_decomposing(Shape shape, const GridPath& path, Index targets) {
  constexpr Index kAlwaysPays = 1024;
  const Index side = std::min(shape.rows, path.terms);
  return !shape.is_sparse() || side <= kAlwaysPays || path.has_unpenalised_point() ||
         std::pow(side, 3) <= 24 * static_cast<double>(path.points * targets) *
                                  static_cast<double>(shape.depth(path.terms) * path.terms);
}

/// Resamples share no matrix. Forming one takes about `side` flops for each entry of x, and passes
/// would take about 64 for each model, or 256 on wide data. Only a decomposition finds the fit of
/// least norm.
inline bool decomposes_resamples(const Target& target, Shape shape, const GridPath& path) {
  const Index each_model = path.terms > shape.rows ? 256 : 64;
  return path.has_unpenalised_point() ||
         std::min(shape.rows, path.terms) <= each_model * path.points * target.targets();
}

/// For a penalised path on sparse rows. The other methods would write rows or columns out.
inline Method choose_on_sparse_rows(Index depth, Index outputs, const GridPath& path) {
  constexpr Index kUsualSplits = 6;
  const bool gains_by_hessian = path.penalty.is_quadratic()
                                    ? ridge_gains_by_hessian(depth, path.terms) &&
                                          gains_by_factorising(depth, path.terms, kUsualSplits)
                                    : l1_gains_by_hessian(depth, path.terms, 1);
  return outputs * (path.terms + 1) <= kSmallModel || (outputs == 1 && gains_by_hessian)
             ? Method::iterative
             : Method::continuation;
}

inline Method choose_method(const Target& target, Solver solver, Shape shape, const GridPath& path,
                            Affordable affordable) {
  // Matrices of this many terms cost next to nothing, however few the rows.
  constexpr Index kFewTerms = 256;
  // With more terms than this, working sets pay even on tall data.
  constexpr Index kManyTerms = 2048;
  const Index rows = shape.rows;
  const bool is_wide = path.terms > std::max(rows, kFewTerms);
  if (solves_directly(target.family(), solver) && !path.penalty.has_groups() &&
      path.penalty.signs() &&
      (affordable.is_free || gains_by_decomposing(shape, path, target.targets()))) {
    if (!is_wide && affordable.gram) return Method::gram;
    if (is_wide && affordable.dual && path.penalty.is_quadratic()) return Method::dual;
  }
  const bool is_penalised = path.lambdas.empty() || path.lambdas[0] > 0;
  if (solver != Solver::automatic || !is_penalised) return Method::iterative;
  if (path.penalty.has_groups()) return Method::continuation;
  if (shape.is_sparse())
    return choose_on_sparse_rows(shape.depth(path.terms), target.outputs(), path);
  if (affordable.dual && gains_by_row_span(rows, target.outputs(), path)) return Method::row_span;
  const bool is_small = target.outputs() * (path.terms + 1) <= kSmallModel;
  if (path.penalty.is_quadratic()) {
    const bool has_many_classes = target.outputs() > 1 && !is_small;
    return has_many_classes && path.terms <= std::max<Index>(rows, 512) ? Method::continuation
                                                                        : Method::iterative;
  }
  if (is_wide || path.terms > kManyTerms) {
    return target.traits().is_least_squares && path.penalty.is_elastic_net() &&
                   affordable.split_sets
               ? Method::split_sets
               : Method::continuation;
  }
  return is_small || (target.outputs() == 1 && l1_gains_by_hessian(rows, path.terms, 1))
             ? Method::iterative
             : Method::continuation;
}

/// Whether continuation should keep the folds' models for a checkpoint. Without them, a resumed
/// fold solves its first point from scratch, but those of a softmax or of ridge would take too much
/// memory.
inline bool saves_folds(const Target& target, const GridPath& path, const Options& options) {
  return target.outputs() == 1 && path.penalty.selects_terms() &&
         !options.checkpoint.folder.empty();
}

/// The flops, over terms^2, that a direct method spends on each target and split. A model costs 6
/// to form and measure, but several targets are scored from the spectrum at 10 for a whole path.
inline double direct_cost(const GridPath& path, Index targets) {
  return path.penalty.is_quadratic() && targets > 1 ? 10 : 6 * static_cast<double>(path.points);
}

}  // namespace glmsweep::detail
