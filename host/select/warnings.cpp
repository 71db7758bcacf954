#include "host/select/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace glmsweep::detail {
namespace {

void warn_of_targets(const Options& options, std::span<const Scaling> scalings, Result& result) {
  if (!options.intercept) return;
  if (result.model.family == Family::gaussian) {
    const Index constant = std::ranges::count_if(scalings, &Scaling::is_target_constant);
    if (constant == 0) return;
    result.warnings.push_back(
        scalings.back().is_target_constant()
            ? "the target is constant, so every model is the intercept alone"
            : fmt::format("the target is constant on the training rows of {} of {} splits, whose "
                          "models are the intercept alone",
                          constant, result.splits));
    return;
  }
  for (int absent = 0; absent < 2; ++absent) {
    const Index splits = std::ranges::count_if(scalings, [&](const Scaling& scaling) {
      return scaling.is_target_constant() && scaling.centre(scaling.target()) != absent;
    });
    if (splits == 0) continue;
    result.warnings.push_back(fmt::format(
        "class {} has no training rows in {} of {} splits, where it gets probability 1e-7",
        result.model.classes[absent], splits, result.splits));
  }
}

void warn_of_models(const Options& options, std::span<const Fit> fits, Result& result) {
  const auto warn = [&](Index count, const std::string& what, const char* advice) {
    if (count == 0) return;
    result.warnings.push_back(
        fmt::format("{} in {} of {} models; {}", what, count, fits.size(), advice));
  };
  warn(std::ranges::count_if(fits, &Fit::is_rank_deficient),
       "at lambda 0 the terms are rank-deficient", "the fit of minimum norm is reported");
  warn(std::ranges::count_if(fits, &Fit::is_separated), "at lambda 0 the classes are separated",
       "under separation there is no finite optimum, so use a lambda above 0");
  warn(std::ranges::count_if(
           fits,
           [&](const Fit& fit) { return !fit.is_separated && !(fit.kkt <= options.tolerance); }),
       fmt::format("the certificate did not converge to the tolerance {:g}", options.tolerance),
       "allow more iterations, or raise the tolerance or the smallest lambda");
}

void warn_of_grid(std::span<const GridPath> grid, Index best, Result& result) {
  if (result.splits == 0) {
    if (result.points.size() > 1) {
      result.warnings.emplace_back(
          "there is no validation, so the last point of the grid was chosen");
    }
    return;
  }
  const GridPath& path = grid[result.points[best].path];
  const Index last = path.first_point + path.points - 1;
  if (result.points[path.first_point].cv_mean == result.points[last].cv_mean) return;
  const bool is_top = best == path.first_point;
  if (is_top || (best == last && !path.has_unpenalised_point())) {
    result.warnings.push_back(fmt::format(
        "the best lambda, {:g}, is the {} of its path; widen the grid towards {} values",
        result.points[best].lambda, is_top ? "largest" : "smallest",
        is_top ? "larger" : "smaller"));
  }
}

}  // namespace

void add_warnings(const Options& options, std::span<const GridPath> grid, const Solution& solution,
                  Index best, Result& result) {
  warn_of_targets(options, solution.scalings, result);
  warn_of_models(options, solution.fits.fits, result);
  warn_of_grid(grid, best, result);
}

}  // namespace glmsweep::detail
