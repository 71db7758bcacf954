#include "tests/reference/reference_sweep.hpp"

#include <algorithm>
#include <set>

#include "host/reference/solvers.hpp"
#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

/// [points, outputs, 1 + terms]
std::vector<double> solve_split(const Table& table, const Options& options, const Result& result,
                                Index split) {
  const Dataset data = table.dataset();
  const std::vector<Index> rows =
      reference::training_rows(data, options.validation, result.folds, split);
  std::vector<double> models;
  for (const Point& point : result.points) {
    for (Index target = 0; target < table.targets; ++target) {
      const reference::Problem problem(data, options, result.model, point, rows, target);
      const std::vector<double> b =
          problem.to_data_units(reference::ProblemSolver(problem, options.tolerance_in_use())
                                    .solve(point.lambda, point.l1_ratio));
      models.insert(models.end(), b.begin(), b.end());
    }
  }
  return models;
}

}  // namespace

Model empty_model(const Table& table, Family family, int degree) {
  Model model;
  model.family = family;
  model.features = table.features;
  if (family != Family::gaussian) {
    const std::set<double> labels(table.y.begin(), table.y.end());
    model.classes.assign(labels.begin(), labels.end());
  }
  // Each term is a shorter one times a feature that is no earlier than its last.
  model.terms = {Term{}};
  for (size_t i = 0; i < model.terms.size() && std::ssize(model.terms[i]) < degree; ++i) {
    for (Index feature = i == 0 ? 0 : model.terms[i].back(); feature < table.features; ++feature) {
      model.terms.push_back(model.terms[i]);
      model.terms.back().push_back(feature);
    }
  }
  model.terms.erase(model.terms.begin());
  return model;
}

Result reference_sweep(const Table& table, const Options& options,
                       const std::vector<Index>& folds) {
  Result result;
  for (Index number = 0; number < std::ssize(options.paths); ++number) {
    const Path& path = options.paths[number];
    for (const double lambda : path.lambdas) {
      result.points.push_back({.path = number,
                               .degree = path.degree.value_or(1),
                               .l1_ratio = path.l1_ratio,
                               .lambda = lambda,
                               .converged = true});
    }
  }
  result.model =
      empty_model(table, options.family.value_or(Family::gaussian), result.points.back().degree);
  result.model.converged = true;
  result.folds = folds;
  result.repeats = options.repeats;
  result.splits = folds.empty() ? 0 : 1 + std::ranges::max(folds);

  result.path = solve_split(table, options, result, reference::kAllRows);
  for (Index split = 0; split < result.splits; ++split) {
    const std::vector<double> models = solve_split(table, options, result, split);
    result.fold_path.insert(result.fold_path.end(), models.begin(), models.end());
  }
  const Index points = std::ssize(result.points);
  const Index width = std::ssize(result.path) / points / table.targets;
  for (Index target = 0; target < table.targets; ++target) {
    result.chosen.push_back(target % points);
    const auto own = result.path.begin() + (result.chosen.back() * table.targets + target) * width;
    result.model.coefficients.insert(result.model.coefficients.end(), own, own + width);
  }
  return result;
}

}  // namespace glmsweep::test
