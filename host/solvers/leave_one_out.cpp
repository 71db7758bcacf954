#include "host/solvers/leave_one_out.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "glmsweep/errors.hpp"
#include "host/solvers/core/row_factor.hpp"

namespace glmsweep::detail {
namespace {

/// Coordinates in which the penalty on the summed loss is lambda I. The intercept and the
/// unpenalised terms are stretched until their eigenvalues stand above all others; singular values
/// keep the digits that this would cost a Gram matrix.
struct StretchedScaling {
  StretchedScaling(const Scaling& scaling, const GridPath& path, bool has_intercept)
      : coordinates(path.terms) {
    constexpr double kUnpenalisedStretch = 1e6;
    double trace = 0;
    for (Index j = 0; j < path.terms; ++j) {
      if (const double weight = scaling.ridge_weight(path, j); weight > 0) trace += 1 / weight;
    }
    trace = trace > 0 ? trace : 1;
    max_penalised = 2 * trace;
    const double per_row = 1 / std::sqrt(scaling.train_weight);
    for (Index j = 0; j < path.terms; ++j) {
      const double weight = scaling.ridge_weight(path, j);
      const double stretch =
          weight > 0 ? 1 / std::sqrt(weight) : kUnpenalisedStretch * std::sqrt(trace);
      coordinates.centre[j] = scaling.centre(j);
      coordinates.scale[j] = scaling.sd[j] > 0 ? per_row * stretch / scaling.sd[j] : 0;
    }
    // The constant is orthogonal to the centred terms, so it needs little stretch.
    coordinates.scale[path.terms] = has_intercept ? per_row * 2 * std::sqrt(trace) : 0;
    coordinates.scale.back() = 0;
  }

  ColumnScaling coordinates;
  double max_penalised;
};

void require_rows(Index rows, Index max_rows) {
  if (rows <= max_rows) return;
  throw InputError(fmt::format(
      "leave-one-out would decompose a matrix of {} rows, but this device's library takes at most "
      "{}; use folds instead",
      rows, max_rows));
}

/// L L' = vectors diag(values)^2 vectors', with the values descending.
struct Directions {
  Directions(Backend& backend, Mat factor) : vectors(backend, factor.rows, factor.rows) {
    require_rows(factor.rows, backend.tuning().max_svd_rows);
    const Matrices unused(backend, factor.rows, factor.rows);
    const Buffer<double> on_device(backend, factor.rows);
    backend.svd(factor, vectors.view(), on_device.data(), unused.view());
    values = on_device.download();
    noise =
        std::numeric_limits<double>::epsilon() * static_cast<double>(factor.rows + 64) * values[0];
  }

  /// filter(squared value, lambda) as [points, directions].
  template <class Filter>
  std::vector<double> tabulate(std::span<const double> lambdas, Filter filter) const {
    std::vector<double> table;
    for (const double lambda : lambdas) {
      for (const double value : values) table.push_back(filter(square(value), lambda));
    }
    return table;
  }

  Matrices vectors;
  std::vector<double> values;
  double noise;
};

}  // namespace

void LeftOutRidge::require_size(const Problem& problem, Index terms) {
  const Tuning& tuning = problem.backend.tuning();
  if (terms > problem.rows()) return require_rows(problem.rows(), tuning.max_eigen_rows);
  require_rows(std::min(problem.rows(), terms + kTileExtras), tuning.max_svd_rows);
}

LeftOutRidge::LeftOutRidge(const Problem& problem, GridSolver& solver,
                           std::span<const GridPath> grid)
    : problem_(problem), full_fit_(solver.design().scalings().back()) {
  const PhaseScope phase(problem.tracker, "leverages");
  diagonals_ = Matrices(problem.backend, problem.matrix.rows(), count_points(grid));
  for (const GridPath& whole : grid) {
    for (GridPath& path : whole.split_at_zero()) {
      Part& part = parts_.emplace_back(Part{std::move(path)});
      is_dual(part.path) ? prepare_dual(part, solver.dual_form(part.path.first_point))
                         : prepare_primal(part);
      problem.tracker.count_passes(2);
      problem.tracker.finish_models(0);
    }
  }
  problem.backend.synchronize();
}

void LeftOutRidge::prepare_primal(Part& part) {
  Backend& backend = problem_.backend;
  const StretchedScaling stretched(full_fit_, part.path, problem_.options.intercept);
  const Index size = stretched.coordinates.size();
  const Matrices factor(backend, size, size);
  factor_segment(problem_, *problem_.matrix.scaled(stretched.coordinates), nullptr,
                 problem_.all_rows(), problem_.matrix.weights(), factor.view());
  const Directions directions(backend, factor.view());
  const Matrices filters(backend, size, part.path.points,
                         directions.tabulate(part.path.lambdas, [&](double d, double lambda) {
                           if (d <= square(directions.noise)) return 0.0;
                           return 1 / (d > stretched.max_penalised ? d : d + lambda);
                         }));

  // h / w = the sum over directions of (x . v)^2 / (d + lambda)
  const Index block_rows = problem_.matrix.block_rows(problem_.all_rows(), 2 * size);
  const Matrices scratch(backend, block_rows, size, problem_.matrix.workers(Sharing::blocks));
  const auto x = problem_.matrix.scaled(stretched.coordinates);
  x->for_each_block(problem_.all_rows(), block_rows, [&](RowBlock block) {
    const Mat along = scratch[block.worker].top(block.rows);
    x->multiply(block, directions.vectors.view(), along);
    backend.launch(SquareEntries{along, along}, size, block.rows);
    backend.multiply(
        Op::plain, {along}, Op::plain, filters.all(), 0,
        {columns_of(part, diagonals_).block(block.first, 0, block.rows, part.path.points)});
  });
}

bool LeftOutRidge::take_spectrum(Part& part,
                                 const std::shared_ptr<const SplitKernels>& kernels) const {
  constexpr double kMinShare = 1e-7;
  const std::vector<double> d = kernels->values();
  const UnpenalisedSpan& span = kernels->span();
  if (!(d.front() + part.path.lambdas.back() > kMinShare * d.back())) return false;
  for (const double lambda : part.path.lambdas) {
    for (Index j = 0; j < std::ssize(d); ++j) {
      part.filters.push_back(j + span.rank() < std::ssize(d) ? (d[0] + lambda) / (d[j] + lambda)
                                                             : 0);
    }
  }
  part.vectors = kernels->vectors();
  part.owner_of_vectors = kernels;
  return true;
}

void LeftOutRidge::factor_rows(Part& part) const {
  Backend& backend = problem_.backend;
  const StretchedScaling stretched(full_fit_, part.path, problem_.options.intercept);
  const Index n = problem_.matrix.rows();
  const Matrices factor(backend, n, n);
  {
    const Matrices z(backend, stretched.coordinates.size(), n);
    problem_.matrix.scaled(stretched.coordinates)->gather(0, z.view());
    backend.launch(WeighRows<double>{z.view(), problem_.matrix.weights(), z.view()}, n,
                   z.view().rows);
    factor_upright(backend, z.view(), factor.view());
  }
  Directions directions(backend, factor.view());
  // Only the ratios within a point matter, so a huge lambda need not underflow.
  part.filters = directions.tabulate(part.path.lambdas, [&](double d, double lambda) {
    const double least = square(directions.noise);
    if (d > stretched.max_penalised) return 0.0;
    return (least + lambda) / (std::max(d, least) + lambda);
  });
  part.vectors = directions.vectors.view();
  part.owner_of_vectors = std::make_shared<Matrices>(std::move(directions.vectors));
}

void LeftOutRidge::prepare_dual(Part& part, const std::shared_ptr<const SplitKernels>& kernels) {
  if (!kernels || !take_spectrum(part, kernels)) factor_rows(part);
  Backend& backend = problem_.backend;
  const Index n = problem_.matrix.rows();
  const Matrices squares(backend, n, n);
  const Matrices filters(backend, n, part.path.points, part.filters);
  backend.launch(SquareEntries{part.vectors, squares.view()}, n, n);
  backend.multiply(Op::plain, squares.all(), Op::plain, filters.all(), 0,
                   {columns_of(part, diagonals_)});

  std::vector<double> is_penalised(n);
  for (Index j = 0; j < n; ++j) is_penalised[j] = part.filters[j] > 0 ? 1 : 0;
  part.shares = product(backend, Op::plain, squares.all(), Op::plain,
                        Matrices(backend, n, 1, is_penalised).all());
}

void LeftOutRidge::fit_primal(const Part& part, Index target, const Fits& fits, Mat out) const {
  Backend& backend = problem_.backend;
  const GridPath& path = part.path;
  ColumnScaling coordinates(path.terms);
  for (Index j = 0; j < path.terms; ++j) coordinates.centre[j] = full_fit_.centre(j);
  if (out.rows == 0) return;
  coordinates.centre.back() = problem_.target().value(problem_.partition.order[0], target);

  // A tile's row is [terms, 1, target], so its product with these is the residual.
  std::vector<double> columns;
  for (Index point = 0; point < path.points; ++point) {
    const std::span<const double> beta = fits.beta(path, {0, point});
    long double constant = static_cast<long double>(beta[0]) - coordinates.centre.back();
    for (Index j = 0; j < path.terms; ++j) {
      columns.push_back(beta[1 + j]);
      constant += static_cast<long double>(coordinates.centre[j]) * beta[1 + j];
    }
    columns.insert(columns.end(), {static_cast<double>(constant), -1.0});
  }
  const Matrices models(backend, coordinates.size(), path.points, columns);
  const DesignMatrix x = problem_.matrix.with_target(target);
  x.multiply(*x.scaled(coordinates), problem_.all_rows(), models.view(), out);
}

void LeftOutRidge::fit_dual(const Part& part, Index target, Mat out) const {
  Backend& backend = problem_.backend;
  const Target& y = problem_.target();
  const std::vector<Index>& order = problem_.partition.order;
  const Index n = std::ssize(order);
  const double centre = problem_.options.intercept ? y.value(order[0], target) : 0;
  std::vector<double> weighed;
  weighed.reserve(n);
  for (const Index row : order) {
    weighed.push_back(std::sqrt(y.weight(row)) * (centre - y.value(row, target)));
  }
  const Matrices rhs(backend, n, 1, weighed);
  const auto projections =
      product(backend, Op::transposed, {part.vectors}, Op::plain, rhs.all()).download();
  std::vector<double> filtered = part.filters;
  for (Index k = 0; k < std::ssize(filtered); ++k) filtered[k] *= projections[k % n];
  backend.multiply(Op::plain, {part.vectors}, Op::plain,
                   Matrices(backend, n, out.cols, filtered).all(), 0, {out});
}

Matrices LeftOutRidge::residuals(Index target, const Fits& fits) const {
  Matrices all(problem_.backend, diagonals_.view().rows, diagonals_.view().cols);
  for (const Part& part : parts_) {
    const Mat out = columns_of(part, all);
    is_dual(part.path) ? fit_dual(part, target, out) : fit_primal(part, target, fits, out);
    problem_.backend.launch(LeaveRowsOut{out, columns_of(part, diagonals_),
                                         problem_.matrix.weights(), part.shares.data()},
                            out.cols, out.rows);
  }
  return all;
}

}  // namespace glmsweep::detail
