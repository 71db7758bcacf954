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

void warn_of_outliers(const Solution& solution, Result& result) {
  constexpr double kLeastExcess = 1e4;
  const auto excess = [&](const OutlyingTerm& term) {
    return term.term < result.model.features
               ? solution.scalings.back().unit[term.term] / term.spread
               : 0;
  };
  const Index count = std::ranges::count_if(
      solution.outlying, [&](const OutlyingTerm& term) { return excess(term) > kLeastExcess; });
  if (count == 0) return;
  const OutlyingTerm& worst = *std::ranges::max_element(solution.outlying, {}, excess);
  result.warnings.push_back(fmt::format(
      "feature {} of {}{} has a deviation {:.0e} times the spread of its typical rows; look for "
      "outliers or missing-value codes",
      worst.term + 1, result.model.features,
      count > 1 ? fmt::format(", the worst of {},", count) : "", excess(worst)));
}

void warn_of_models(const Options& options, std::span<const Fit> fits, Result& result) {
  const bool is_iterative = !solves_directly(result.model.family, options.solver);
  const auto warn = [&](Index count, const std::string& what, const char* advice) {
    if (count == 0) return;
    result.warnings.push_back(
        fmt::format("{} in {} of {} models; {}", what, count, fits.size(), advice));
  };
  warn(std::ranges::count_if(fits, &Fit::is_rank_deficient),
       "at lambda 0 the terms are rank-deficient", "the fit of minimum norm is reported");
  warn(std::ranges::count_if(fits, &Fit::is_nearly_collinear),
       "at lambda 0 the terms are nearly collinear",
       "the certificate then says little of the coefficients, so centre the features, lower the "
       "degree or use a lambda above 0");
  warn(std::ranges::count_if(fits, &Fit::is_separated), "at lambda 0 the classes are separated",
       "under separation there is no finite optimum, so use a lambda above 0");
  warn(std::ranges::count_if(
           fits,
           [&](const Fit& fit) { return !fit.is_separated && !(fit.kkt <= options.tolerance); }),
       fmt::format("the certificate did not converge to the tolerance {:g}", options.tolerance),
       is_iterative
           ? "allow more iterations, or raise the tolerance or the smallest lambda"
           : "rounding limits a direct solve, so raise the tolerance or the smallest lambda");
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
  warn_of_outliers(solution, result);
  warn_of_models(options, solution.fits.fits, result);
  warn_of_grid(grid, best, result);
}

}  // namespace glmsweep::detail
