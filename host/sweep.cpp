// A sweep from end to end: plan, open the device, solve, score, choose.
#include <fmt/format.h>
#include <omp.h>

#include <new>

#include "glmsweep/glmsweep.hpp"
#include "host/plan/device_choice.hpp"
#include "host/plan/terms.hpp"
#include "host/reference/verify.hpp"
#include "host/select/search.hpp"

namespace glmsweep {
namespace detail {
namespace {

void check_solver_options(const Options& options) {
  constexpr int kMostThreads = 4096;
  if (!(options.tolerance_in_use() > 0 && options.tolerance_in_use() < kInfinity)) {
    throw InputError(
        fmt::format("the tolerance must be above 0, not {}", options.tolerance_in_use()));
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

Result run_sweep(const Dataset& data, const Options& options) {
  Residency& residency = Residency::of(data);
  const std::lock_guard one_at_a_time(residency.mutex());
  Result result;
  Tally tally(options, result);

  check_solver_options(options);
  std::vector<GridPath> grid = plan_grid(options, data.x().columns());
  const Target target(data, options.family, result.warnings);
  const ValidationPlan validation(options, target, grid);
  KeptArrays kept(options, target, grid, validation, result);
  result.metric = validation.metric();
  result.repeats = validation.repeats();
  result.splits = validation.repeats() * validation.splits();
  result.models = count_points(grid) * (result.splits + 1) * target.targets();
  result.model.family = target.family();
  result.model.features = data.x().columns();
  result.model.terms = list_terms(data.x().columns(), grid.back().degree);
  result.model.classes = target.classes();
  result.plan.threads = options.threads > 0 ? options.threads : omp_get_max_threads();
  tally.book_lap();

  const double flops =
      estimate_flops(target, options.solver, grid, *validation.partition(0)) * options.repeats;
  const DeviceChoice choice = open_device(residency, options.device, flops, result.plan.threads);
  Backend& backend = residency.open(choice.device);
  if (options.threads == 0 && is_small_job(flops)) result.plan.threads = 1;
  result.plan.device = choice.name();
  result.plan.device_name = backend.name();
  result.plan.device_reason = choice.reason;
  result.seconds.device_start = tally.lap();
  {
    const BackendScope scope(backend, result.plan.threads);
    tally.mark_phases_on(backend);
    tally.enter_phase("upload");
    const void* placed = residency.place(choice.device, data.x());
    search_grid({backend, data.x(), placed, target, grid, validation, options, tally}, kept,
                result);
  }
  tally.book_lap();

  if (options.verify) {
    result.verification = verify(data, options, result);
    result.seconds.verify = tally.lap();
    kept.drop_unasked();
  }
  return result;
}

}  // namespace
}  // namespace detail

double Options::tolerance_in_use() const {
  return tolerance.value_or(precision == Precision::float32 ? 1e-4 : 1e-6);
}

Result sweep(const Dataset& data, const Options& options) {
  try {
    return detail::run_sweep(data, options);
  } catch (const std::bad_alloc&) {
    throw DeviceError("the host ran out of memory");
  }
}

const char* version() { return GLMSWEEP_VERSION; }

}  // namespace glmsweep
