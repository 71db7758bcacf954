#include "host/resampling/resampling.hpp"

#include <fmt/format.h>

#include "glmsweep/errors.hpp"
#include "host/resampling/methods.hpp"

namespace glmsweep::detail {
namespace {

struct ReplicateModels {
  ReplicateModels(const Options& options, const Target& target, std::span<const GridPath> grid,
                  const ValidationPlan& validation) {
    // A count that would overflow is of a job that will never end.
    const auto times = [&](int replicates, Index each) {
      return static_cast<Index>(std::min(
          static_cast<double>(each) * static_cast<double>(target.targets()) * replicates, 0x1p60));
    };
    const Index of_search = count_points(grid) * validation.fits();
    permutations = times(options.permutations, of_search);
    if (options.stability > 0)
      stability = times(options.stability, count_points(selecting_paths(grid)));
    bootstrap = times(options.bootstrap, 1);
    nested = times(options.nested, of_search);
  }

  Index permutations = 0;
  Index stability = 0;
  Index bootstrap = 0;
  Index nested = 0;
};

void check_count(int count, int least, const char* name) {
  constexpr int kMaxReplicates = 10'000'000;
  if (count == 0 || (count >= least && count <= kMaxReplicates)) return;
  throw InputError(fmt::format("{} must be from {} to {}, or 0 for none, not {}", name, least,
                               kMaxReplicates, count));
}

/// Half-samples and resamples are made of rows, or else of groups.
void check_units(const Options& options, const Target& target) {
  if (options.stability == 0 && options.bootstrap == 0) return;
  const bool has_groups = !options.groups.empty();
  if (Groups(target, has_groups ? options.groups : sequence(target.rows())).count() > 1) return;
  throw InputError(fmt::format("{} needs 2 or more {}, but there is one",
                               options.stability > 0 ? "stability selection" : "the bootstrap",
                               has_groups ? "groups" : "rows of weight above 0"));
}

}  // namespace

void check_resampling(const Options& options, const Target& target, std::span<const GridPath> grid,
                      const ValidationPlan& validation) {
  check_count(options.permutations, 1, "permutations");
  check_count(options.stability, 2, "stability");
  check_count(options.bootstrap, 2, "bootstrap");
  check_count(options.nested, 2, "nested");
  if (!(options.stability_threshold > 0.5 && options.stability_threshold <= 1)) {
    throw InputError(fmt::format("the stability threshold must be above 0.5 and at most 1, not {}",
                                 options.stability_threshold));
  }
  if (!(options.confidence > 0 && options.confidence < 1)) {
    throw InputError(fmt::format("the confidence must lie between 0 and 1, such as 0.95, not {}",
                                 options.confidence));
  }
  if (!options.groups.empty() && std::ssize(options.groups) != target.rows()) {
    throw InputError(
        fmt::format("there are {} group ids for {} rows", options.groups.size(), target.rows()));
  }
  if (options.permutations > 0 && validation.splits() == 0)
    throw InputError("permutations test the validation score, so they need some validation");
  if (options.stability > 0 && selecting_paths(grid).empty()) {
    throw InputError(
        "stability selection needs a penalty that selects terms; ask for an l1-ratio above 0");
  }
  check_units(options, target);
  if (options.nested > 0) check_nested(options, target, grid, validation);
}

Index count_replicate_models(const Options& options, const Target& target,
                             std::span<const GridPath> grid, const ValidationPlan& validation) {
  const ReplicateModels models(options, target, grid, validation);
  return models.permutations + models.stability + models.bootstrap + models.nested;
}

void resample(const SearchInput& input, std::span<const GridPath> planned, Result& result) {
  const Options& options = input.options;
  const ReplicateModels models(options, input.target, input.grid, input.validation);
  Replicates replicates(input, result.warnings);
  if (options.permutations > 0) {
    const PhaseScope phase(input.tracker, "permutations");
    result.permutations = test_by_permutation(replicates, planned, result, models.permutations);
  }
  if (options.stability > 0) {
    const PhaseScope phase(input.tracker, "stability");
    result.stability = select_stable_terms(replicates, result, models.stability);
  }
  if (options.bootstrap > 0) {
    const PhaseScope phase(input.tracker, "bootstrap");
    result.bootstrap = bootstrap_chosen(replicates, result, models.bootstrap);
  }
  if (options.nested > 0) {
    const PhaseScope phase(input.tracker, "nested");
    result.nested = validate_nested(replicates, planned, result, models.nested);
  }
}

}  // namespace glmsweep::detail
