#include "host/solvers/dual/row_span.hpp"

#include <algorithm>
#include <limits>

#include "host/solvers/core/saved_models.hpp"
#include "host/solvers/dual/scaled_rows.hpp"
#include "host/solvers/iterative/warm_start.hpp"
#include "host/spec/terms.hpp"

namespace glmsweep::detail {
namespace {

struct Components {
  /// U, with a row for every row of the design. Those that do not train are 0.
  Matrices vectors;
  std::vector<double> values;
};

/// Those that rounding has not lost, and at least one.
Components principal_components(Backend& backend, Mat kernel, Split rows) {
  const Index count = rows.training_rows();
  std::vector<Index> training(count);
  std::vector<Index> places(kernel.rows, -1);
  for (Index t = 0; t < count; ++t) places[training[t] = rows.training_row(t)] = t;
  const Buffer<Index> picks(backend, training);
  const Matrices columns(backend, kernel.rows, count);
  const Matrices vectors(backend, count, count);
  const Buffer<double> spectrum(backend, count);
  backend.launch(PickColumns<double>{kernel, picks.data(), columns.view()}, count, kernel.rows);
  backend.launch(PickRows{columns.view(), picks.data(), vectors.view()}, count, count);
  backend.eigen(vectors.all(), spectrum.data());

  std::vector<double> values = spectrum.download();
  const double noise =
      std::numeric_limits<double>::epsilon() * static_cast<double>(count) * values.back();
  values.erase(values.begin(), std::upper_bound(values.begin(), values.end() - 1, noise));
  const Index kept = std::ssize(values);
  Components components{Matrices(backend, kernel.rows, kept), std::move(values)};
  const Buffer<Index> spread(backend, places);
  backend.launch(PickRows{vectors.view().columns(count - kept, kept), spread.data(),
                          components.vectors.view()},
                 kept, kernel.rows);
  return components;
}

/// K U and then the unpenalised terms, as a row-major x whose rows are in the order of the data.
Matrices project_rows(const Problem& problem, Mat kernel, const Components& components,
                      std::span<const Index> unpenalised) {
  Backend& backend = problem.backend;
  const Index count = std::ssize(components.values);
  const ColumnScaling unscaled(std::ssize(unpenalised));
  const Matrices whole(backend, count + unscaled.size(), kernel.cols);
  backend.multiply(Op::transposed, components.vectors.all(), Op::plain, {kernel}, 0,
                   {whole.view().top(count)});
  problem.matrix.with_terms(unpenalised)
      .scaled(unscaled)
      ->gather(0, whole.view().block(count, 0, unscaled.size(), kernel.cols));
  const Mat in_order = whole.view().top(count + unscaled.terms());
  std::vector<Index> places(problem.target().rows());
  for (Index i = 0; i < problem.rows(); ++i) places[problem.partition.order[i]] = i;
  const Buffer<Index> picks(backend, places);
  Matrices x(backend, in_order.rows, picks.size());
  backend.launch(PickColumns<double>{in_order, picks.data(), x.view()}, picks.size(),
                 x.view().rows);
  return x;
}

/// Solves some consecutive splits on the components.
Fits solve_on_components(const Problem& problem, const GridPath& path, Mat kernel,
                         const Components& components, Index first, Index count,
                         const SolvePath& solve) {
  // A term's gradient is a sum over the components', so theirs must be a little smaller.
  constexpr double kTighter = 0.25;
  Backend& backend = problem.backend;
  const Matrices x = project_rows(problem, kernel, components, path.penalty.unpenalised_terms());
  const Index terms = x.view().rows;
  const MatrixView view =
      MatrixView::row_major(x.data(), x.view().cols, terms)
          .in(backend.tuning().reads_host_memory ? Storage::host : Storage::gpu);
  const Placement placement(backend, view, PlacedRows{view});
  Partition partition = problem.partition;
  partition.splits.assign(problem.partition.splits.begin() + first,
                          problem.partition.splits.begin() + first + count);
  const DesignMatrix matrix(backend, placement, list_terms(terms, 1), partition, problem.target());
  const Options options{.family = problem.options.family,
                        .intercept = problem.options.intercept,
                        .standardize = false,
                        .tolerance = kTighter * problem.tolerance(),
                        .max_iterations = problem.options.max_iterations};
  const Design design({backend, problem.collective, matrix, partition, options, problem.tracker,
                       problem.checkpoint},
                      terms);
  Fits fits(count, path.points, problem.outputs(), terms);
  Penalty penalty{0, components.values};
  penalty.factors.resize(terms, 0);
  solve(design, {1, terms, penalty, path.lambdas, 0, path.points}, fits);
  return fits;
}

/// Writes split `from` of `small` to split `split` of `fits`, as coefficients of the terms.
void form_models(const Design& design, const GridPath& path, ScaledRows& rows, Index scaled_like,
                 const Components& components, const Fits& small, Index from, Index split,
                 Fits& fits) {
  Backend& backend = design.problem().backend;
  const ColumnScaling coordinates = penalty_scaling(design.scalings()[scaled_like], path);
  const Index outputs = fits.outputs;
  const Index spanning = std::ssize(components.values);
  const std::vector<Index> unpenalised = path.penalty.unpenalised_terms();
  const Index most = batch_size(backend.tuning().batch_bytes,
                                outputs * (path.terms + 2 * design.problem().rows()), path.points);
  for (const auto& [first, count] : in_batches(path.points, most)) {
    const double* own = small.model(from, first);
    const Matrices given(backend, small.width, count * outputs,
                         std::span(own, count * small.size()));
    const Matrices duals = product(backend, Op::plain, components.vectors.all(), Op::plain,
                                   given.all().block(1, 0, spanning, count * outputs));
    const std::vector<double> scaled = rows.combine(path, scaled_like, duals.view()).download();
    run_jobs(backend, count * outputs, [&, first = first](Index c) {
      const std::span<double> beta = fits.beta(path, {split, first + c / outputs}, c % outputs);
      long double intercept = own[c * small.width];
      for (Index j = 0; j < path.terms; ++j) {
        beta[1 + j] = scaled[c * path.terms + j] * coordinates.scale[j];
        intercept -= static_cast<long double>(coordinates.centre[j]) * beta[1 + j];
      }
      beta[0] = design.problem().has_intercept() ? static_cast<double>(intercept) : 0;
      for (Index k = 0; k < std::ssize(unpenalised); ++k)
        beta[1 + unpenalised[k]] = own[c * small.width + 1 + spanning + k];
    });
  }
  for (Index point = 0; point < path.points; ++point) {
    const Fit& own = small.fits[from * path.points + point];
    fits.fit(path, {split, point}) = {.is_settled = own.is_settled,
                                      .is_separated = own.is_separated};
  }
}

}  // namespace

void solve_in_row_span(const Design& design, const GridPath& path, const SolvePath& solve,
                       Fits& fits) {
  const Problem& problem = design.problem();
  problem.tracker.use_method("row-span");
  ScaledRows rows(design);
  // With one scaling, the span of all rows holds every split's optimum.
  const Index together = has_one_scaling(design, path) ? problem.splits() : 1;
  for (const auto& [first, count] : in_batches(problem.splits(), together)) {
    if (are_finished(problem, {&fits, 1}, path, first, count)) {
      problem.tracker.finish_models(count * path.points);
      continue;
    }
    const Index last = first + count - 1;
    const Mat kernel = rows.kernel(path, last);
    const Components components =
        principal_components(problem.backend, kernel, problem.partition.rows_of(last));
    const Fits small = solve_on_components(problem, path, kernel, components, first, count, solve);
    std::vector<ModelId> models;
    for (Index split = first; split <= last; ++split) {
      form_models(design, path, rows, last, components, small, split - first, split, fits);
      for (Index point = 0; point < path.points; ++point) models.push_back({split, point});
    }
    Objective objective(design, path, Reads::few);
    finish_on_rows(objective, models, fits);
    for (const ModelId id : models) fits.fit(path, id).stage = Stage::formed;
  }
}

}  // namespace glmsweep::detail
