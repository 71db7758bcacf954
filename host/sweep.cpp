// A sweep from end to end: plan, open the device, solve, score, choose.
#include <fmt/format.h>
#include <omp.h>

#include <new>

#include "glmsweep/glmsweep.hpp"
#include "host/plan/device_choice.hpp"
#include "host/plan/memory.hpp"
#include "host/plan/terms.hpp"
#include "host/reference/verify.hpp"
#include "host/select/scores.hpp"
#include "host/select/warnings.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace glmsweep {
namespace detail {
namespace {

void check_solver_options(const Options& options) {
  constexpr int kMostThreads = 4096;
  if (!(options.tolerance > 0 && options.tolerance < kInfinity)) {
    throw InputError(fmt::format("the tolerance must be above 0, not {}", options.tolerance));
  }
  if (options.max_iterations < 1) {
    throw InputError(
        fmt::format("max_iterations must be 1 or more, not {}", options.max_iterations));
  }
  if (options.threads < 0 || options.threads > kMostThreads) {
    throw InputError(
        fmt::format("threads must be from 0 to {}, not {}", kMostThreads, options.threads));
  }
}

void check_plan(const Options& options, std::span<const GridPath> grid,
                const Partition& partition) {
  if (options.selection == Selection::one_se && partition.full_fit() < 2) {
    throw InputError("1se selection needs a standard error, and so at least 2 validation splits");
  }
  const auto splits = static_cast<double>(partition.splits.size());
  const double models = static_cast<double>(count_points(grid)) * splits;
  const auto terms = static_cast<double>(grid.back().terms);
  // On the host: every model, the solver's copies of it, and each split's statistics.
  require_memory(host_memory_bytes(), 4 * (models + 4 * splits) * (terms + 8),
                 fmt::format("{:.0f} models of {:.0f} terms", models, terms));
}

void choose(const Options& options, std::span<const GridPath> grid, const Solution& solution,
            Result& result) {
  const Fits& fits = solution.fits;
  result.points = score_points(grid, solution, options.tolerance);
  const Index best = best_point(result.points);
  const Index chosen =
      options.selection == Selection::one_se ? one_se_point(result.points, best) : best;
  const Index model = result.splits * fits.points + chosen;
  const auto beta = fits.coefficients.begin() + model * fits.size();
  result.chosen = {chosen};
  result.model.coefficients.assign(beta, beta + fits.size());
  result.model.kkt = fits.fits[model].kkt;
  result.model.converged = has_converged(fits.fits[model], options.tolerance);
  if (result.model.family == Family::gaussian) result.sigma2 = {fits.fits[model].train_score};
  add_warnings(options, grid, solution, best, result);
}

/// Moves the coefficients into the result, as far as they are to be kept or verified.
void keep_models(const Options& options, const Partition& partition, Index rows, Fits& fits,
                 Result& result) {
  const Index of_splits = result.splits * fits.points * fits.size();
  if (options.keep_path || options.verify) {
    result.path.assign(fits.coefficients.begin() + of_splits, fits.coefficients.end());
  }
  if (options.keep_folds || options.verify) {
    result.fold_path = std::move(fits.coefficients);
    result.fold_path.resize(of_splits);
    result.folds = partition.folds(rows);
  }
}

Result run_sweep(const Dataset& data, const Options& options) {
  Residency& residency = Residency::of(data);
  const std::lock_guard one_at_a_time(residency.mutex());
  Result result;
  Tally tally(options, result);

  check_solver_options(options);
  std::vector<GridPath> grid = plan_grid(options, data.x().columns());
  const Target target(data, options.family, result.warnings);
  const Partition partition = make_partition(target, options.validation, options.seed);
  check_plan(options, grid, partition);
  result.splits = partition.full_fit();
  result.models = count_points(grid) * (result.splits + 1);
  result.model.family = target.family();
  result.model.features = data.x().columns();
  result.model.terms = list_terms(data.x().columns(), grid.back().degree);
  result.model.classes = target.classes();
  result.plan.threads = options.threads > 0 ? options.threads : omp_get_max_threads();
  tally.end_phase("plan");

  const DeviceChoice choice = open_device(
      residency, options.device, estimate_flops(target.family(), options.solver, grid, partition),
      result.plan.threads);
  Backend& backend = residency.open(choice.device);
  result.plan.device = choice.name();
  result.plan.device_name = backend.name();
  result.plan.device_reason = choice.reason;
  result.seconds.device_start = tally.lap();
  {
    const BackendScope scope(backend, result.plan.threads);
    const TileSource source(backend, data.x(), residency.place(choice.device, data.x()),
                            result.model.terms, partition, target);
    backend.synchronize();
    tally.end_phase("upload");

    OneRank collective;
    const Problem problem{backend, collective, source, partition, target.family(), options, tally};
    GridSolver solver(problem, grid);
    Solution solution{solver.scalings(), std::move(solver.solve(0, 1)[0]), solver.outlying()};
    choose(options, grid, solution, result);
    keep_models(options, partition, data.x().rows(), solution.fits, result);
  }
  tally.end_phase("select");

  if (options.verify) {
    result.verification = verify(data, options, result);
    result.seconds.verify = tally.lap();
    if (!options.keep_path) result.path = {};
    if (!options.keep_folds) {
      result.fold_path = {};
      result.folds = {};
    }
  }
  return result;
}

}  // namespace
}  // namespace detail

Result sweep(const Dataset& data, const Options& options) {
  try {
    return detail::run_sweep(data, options);
  } catch (const std::bad_alloc&) {
    throw DeviceError("the host ran out of memory");
  }
}

const char* version() { return GLMSWEEP_VERSION; }

}  // namespace glmsweep
