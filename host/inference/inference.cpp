#include "host/inference/inference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/inference/caveats.hpp"
#include "host/inference/distributions.hpp"
#include "host/select/scores.hpp"

namespace glmsweep::detail {
namespace inference {
namespace {

/// The path of each target's chosen point.
std::vector<const GridPath*> chosen_paths(std::span<const GridPath> grid, const Result& result) {
  std::vector<const GridPath*> paths;
  for (const Index point : result.chosen) {
    const double lambda = result.points[point].lambda;
    if (lambda > 0) {
      throw InputError(fmt::format(
          "standard errors are for an unpenalised model, but the chosen point{} has lambda {:g}; "
          "use lambda 0 alone",
          result.chosen.size() > 1 ? fmt::format(" of target {}", paths.size() + 1) : "", lambda));
    }
    paths.push_back(&*std::ranges::find_if(grid, [&](const GridPath& path) {
      return point >= path.first_point && point < path.first_point + path.points;
    }));
  }
  return paths;
}

/// The n of BIC: the rows, or for survival the events.
double sample_size(const Problem& problem) {
  const Target& target = problem.target().of_all_ranks();
  return static_cast<double>(std::ranges::count_if(
      fitted_rows(problem.partition.of_all_ranks()),
      [&](Index row) { return !target.traits().is_survival || target.kind(row) == 1; }));
}

/// Collects the targets' fits into a table and a polished copy of the model.
class InferenceTable {
 public:
  InferenceTable(const Problem& problem, const KeptTerms& terms, const Model& model)
      : problem_(problem),
        terms_(terms),
        sample_size_(sample_size(problem)),
        coefficients_(model.coefficients),
        rows_(problem.target().targets()) {
    summary_.kind = problem.options.standard_errors;
    summary_.confidence = problem.options.confidence;
    summary_.residual_df = problem.rows();
    summary_.uses_t =
        problem.traits().is_least_squares && summary_.kind == StandardErrors::classical;
    for (auto* values :
         {&summary_.dispersion, &summary_.log_likelihood, &summary_.aic, &summary_.bic}) {
      values->resize(rows_.size());
    }
  }

  /// A target's coefficients on the first `kept` of the kept terms.
  std::vector<double> model_of(Index target, Index kept) const {
    std::vector<double> model;
    for (const Index at : places(target, kept)) model.push_back(coefficients_[at]);
    return model;
  }

  void add(Index target, const GridPath& path, const TargetFitter& fitter, const TargetFit& fit) {
    // A term that was left out as empty has no standard error.
    std::vector<double> errors(problem_.outputs() * width(), kNoScore);
    const std::vector<Index> own = places(target, path.terms);
    for (size_t k = 0; k < own.size(); ++k) {
      coefficients_[own[k]] = fit.coefficients[k];
      errors[own[k] - own[0]] = fit.errors[k];
    }
    add_rows(target, path.terms + path.empty_terms, errors, fitter.residual_df(), fit.is_exact);

    const auto rank = static_cast<double>(fitter.rank());
    summary_.residual_df = std::min(summary_.residual_df, fitter.residual_df());
    summary_.dispersion[target] = fit.dispersion;
    summary_.log_likelihood[target] = fit.log_likelihood;
    summary_.aic[target] = 2 * rank - 2 * fit.log_likelihood;
    summary_.bic[target] = std::log(sample_size_) * rank - 2 * fit.log_likelihood;
    kkt_ = worse_kkt(kkt_, fit.kkt);
    has_moved_ = has_moved_ || fit.has_moved;
    has_optima_ = has_optima_ && fit.has_optimum;
  }

  void write_to(Result& result) const {
    Inference& table = result.inference.emplace(summary_);
    for (const std::vector<InferenceRow>& own : rows_)
      table.rows.insert(table.rows.end(), own.begin(), own.end());
    if (!has_moved_) return;
    Model& model = result.model;
    model.coefficients = coefficients_;
    model.kkt = kkt_;
    model.converged = (model.converged || has_optima_) && kkt_ <= problem_.tolerance();
  }

 private:
  Index width() const { return 1 + terms_.all; }

  /// Where [outputs, 1 + the first `kept` of the kept terms] lie in Model::coefficients.
  std::vector<Index> places(Index target, Index kept) const {
    std::vector<Index> all;
    for (Index k = 0; k < problem_.outputs(); ++k) {
      const Index first = (target * problem_.outputs() + k) * width();
      all.push_back(first);
      for (Index j = 0; j < kept; ++j) all.push_back(first + 1 + terms_.number(j));
    }
    return all;
  }

  /// For the first `count` of all terms. `errors` is [outputs, 1 + all terms].
  void add_rows(Index target, Index count, std::span<const double> errors, Index residual_df,
                bool is_exact) {
    const auto degrees = summary_.uses_t ? std::optional(residual_df) : std::nullopt;
    const auto [known, is_new] = critical_values_.try_emplace(residual_df);
    if (is_new) known->second = critical_value(summary_.confidence, degrees);

    const bool is_softmax = problem_.traits().is_softmax;
    const double* model = &coefficients_[target * problem_.outputs() * width()];
    for (Index k = is_softmax ? 1 : 0; k < problem_.outputs(); ++k) {
      for (Index place = problem_.has_intercept() ? 0 : 1; place <= count; ++place) {
        const double coefficient = model[k * width() + place] - (is_softmax ? model[place] : 0);
        const double se = errors[k * width() + place];
        const double statistic = is_exact ? kNoScore : coefficient / se;
        rows_[target].push_back({.output = target * problem_.outputs() + k,
                                 .term = place - 1,
                                 .coefficient = coefficient,
                                 .se = se,
                                 .statistic = statistic,
                                 .p_value = two_sided_p(statistic, degrees),
                                 .low = coefficient - known->second * se,
                                 .high = coefficient + known->second * se});
      }
    }
  }

  const Problem& problem_;
  const KeptTerms& terms_;
  double sample_size_;
  /// The result's own stay as they are until the end, since a checkpoint may still save them.
  std::vector<double> coefficients_;
  /// For each target.
  std::vector<std::vector<InferenceRow>> rows_;
  /// All but the rows.
  Inference summary_;
  /// By the residual degrees of freedom.
  std::map<Index, double> critical_values_;
  double kkt_ = 0;
  bool has_moved_ = false;
  bool has_optima_ = true;
};

}  // namespace
}  // namespace inference

void check_standard_errors(const Options& options, const Target& target,
                           std::span<const GridPath> grid) {
  if (options.standard_errors == StandardErrors::none) return;
  if (std::ranges::none_of(grid, &GridPath::has_unpenalised_point)) {
    throw InputError(
        "standard errors are for an unpenalised model, but no point of the grid has lambda 0; use "
        "lambda 0 alone, or the bootstrap for a penalised model");
  }
  if (std::ranges::any_of(grid, &Penalty::has_bounds, &GridPath::penalty)) {
    throw InputError(
        "standard errors do not hold for coefficients that have bounds; remove the bounds, or use "
        "the bootstrap");
  }
  const bool is_robust = options.standard_errors == StandardErrors::robust;
  if (!is_robust && target.has_class_weights()) {
    throw InputError(
        "classical standard errors do not hold with class weights, which would count as more rows; "
        "ask for robust ones");
  }
  if (is_robust && inference::Clusters(options, target).count == 1) {
    throw InputError(
        "cluster-robust standard errors need at least two groups, but all rows are in one; leave "
        "the groups out");
  }
}

void add_standard_errors(const Problem& problem, std::span<const GridPath> grid,
                         const KeptTerms& terms, Result& result) {
  if (problem.options.standard_errors == StandardErrors::none) return;
  const PhaseScope phase(problem.tracker, "inference");
  const std::vector<const GridPath*> paths = inference::chosen_paths(grid, result);
  // Targets may choose different degrees. Those with the same terms are taken together.
  std::map<Index, std::vector<Index>> targets_by_terms;
  for (Index t = 0; t < std::ssize(paths); ++t) targets_by_terms[paths[t]->terms].push_back(t);

  const inference::Clusters clusters(problem.options, problem.target().of_all_ranks());
  inference::InferenceTable table(problem, terms, result.model);
  inference::Caveats caveats;
  for (const auto& [kept, targets] : targets_by_terms) {
    inference::TargetFitter fitter(problem, kept, clusters);
    caveats.add_terms(fitter, terms);
    for (const Index target : targets) {
      const inference::TargetFit fit = fitter.fit(target, table.model_of(target, kept));
      table.add(target, *paths[target], fitter, fit);
      caveats.add_target(target, fit, terms);
    }
  }
  table.write_to(result);
  caveats.report(problem, clusters, result);
}

}  // namespace glmsweep::detail
