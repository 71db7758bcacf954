#include "host/select/warnings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/select/naming.hpp"
#include "host/spec/validation.hpp"

namespace glmsweep::detail {
namespace {

/// Such as "2 of 80 targets (numbers 3, 17)". Empty if test(target) holds for none.
template <class Test>
std::string name_targets(const Names& names, Index targets, Test test) {
  std::vector<std::string> found;
  for (Index t = 0; t < targets; ++t) {
    if (test(t))
      found.push_back(name_or(names.targets, static_cast<double>(t), std::to_string(t + 1)));
  }
  if (found.empty()) return {};
  if (targets == 1) return "the target";
  const char* noun = !names.targets.empty() ? "" : found.size() > 1 ? "numbers " : "number ";
  return fmt::format("{} of {} targets ({}{})", found.size(), targets, noun, list_some(found));
}

/// For each split, whether all of its training rows, on all ranks, have one value of this target.
std::vector<bool> trains_on_one_value(const Problem& problem, Index target) {
  const Partition& partition = problem.partition;
  const Target& y = problem.target();
  // Each split's value and that value negated, or infinities if it has several.
  std::vector<double> bounds(2 * partition.splits.size(), -kInfinity);
  for (Index k = 0; k < problem.splits(); ++k) {
    const Split rows = partition.rows_of(k);
    if (rows.training_rows() == 0) continue;
    const double first = y.value(partition.order[rows.training_row(0)], target);
    const bool varies =
        !y.leaves_nothing_to_fit(first) ||
        partition.any_training_row(k, [&](Index row) { return y.value(row, target) != first; });
    bounds[2 * k] = varies ? kInfinity : first;
    bounds[2 * k + 1] = -first;
  }
  problem.collective.max(bounds);
  std::vector<bool> is_constant;
  for (Index k = 0; k < problem.splits(); ++k)
    is_constant.push_back(bounds[2 * k] == -bounds[2 * k + 1]);
  return is_constant;
}

const char* name_empty_model(bool has_intercept, bool has_unpenalised_terms) {
  if (!has_unpenalised_terms) return has_intercept ? "the intercept alone" : "one with no terms";
  return has_intercept ? "the intercept and the unpenalised terms alone"
                       : "the unpenalised terms alone";
}

}  // namespace

Findings::Findings(const Options& options, const Target& target)
    : options_(options),
      target_(target),
      targets_(target.targets()),
      choices_(options.select_shared ? 1 : target.targets()) {}

void Findings::add_partition(const Problem& problem, bool with_full_fit) {
  // Without an intercept, a constant target or a lone binomial class is fitted like any other.
  if (!options_.intercept && !target_.traits().is_softmax) return;
  if (target_.traits().has_classes()) {
    const Partition& partition = problem.partition.of_all_ranks();
    for (Index k = 0; k < partition.full_fit(); ++k) {
      for (const Index c : partition.unseen_classes(target_, k)) ++unseen_[c];
    }
    return;
  }
  for (Index t = 0; t < target_.targets(); ++t) {
    const std::vector<bool> is_constant = trains_on_one_value(problem, t);
    targets_[t].constant_splits += std::count(is_constant.begin(), is_constant.end() - 1, true);
    if (with_full_fit) targets_[t].is_constant = is_constant.back();
  }
}

void Findings::add_fits(Index target, const Fits& fits, bool with_full_fit) {
  const Index count = std::ssize(fits.fits) - (with_full_fit ? 0 : fits.points);
  Counts& own = targets_[target];
  own.models += count;
  for (const Fit& fit : std::span(fits.fits).first(count)) {
    own.rank_deficient += fit.is_rank_deficient;
    own.nearly_collinear += fit.is_nearly_collinear;
    own.separated += fit.is_separated;
    own.unconverged += !fit.is_separated && !fit.is_solved(options_.tolerance_in_use());
  }
}

void Findings::add_scores(Index target, const SplitScores& scores) {
  targets_[target].undefined_splits += scores.undefined;
  if (scores.lone_row) targets_[target].lone_row = *scores.lone_row;
}

void Findings::archive(Archive& archive, Index target) {
  Counts& own = targets_[target];
  archive(own.undefined_splits, own.lone_row, own.models, own.rank_deficient, own.nearly_collinear,
          own.separated, own.unconverged);
  if (target >= std::ssize(choices_)) return;
  Choice& choice = choices_[target];
  archive(choice.best, choice.chosen, choice.wants_larger, choice.wants_smaller);
}

std::string Findings::name_feature(Index feature, Index features) const {
  const Index number = terms_->number(feature);
  return name_or(options_.names.features, static_cast<double>(number),
                 fmt::format("{} of {}", number + 1, features));
}

void Findings::add_design(const Design& design, std::span<const GridPath> grid,
                          const KeptTerms& terms, Index features, double curvature) {
  grid_ = grid;
  terms_ = &terms;
  advice_.emplace(design, grid, terms.among_first(features), curvature);
  add_bounds(design, grid.back(), features);
  for (Index j = 0; j < design.terms() && target_.traits().is_survival; ++j)
    means_.push_back(design.scalings().back().centre(j));
  constexpr double kMinExcess = 1e4;
  const auto excess = [&](const OutlyingTerm& term) {
    return terms.number(term.term) < features ? design.scalings().back().sd[term.term] / term.spread
                                              : 0;
  };
  const std::span<const OutlyingTerm> outlying = design.outlying();
  const Index count = std::ranges::count_if(
      outlying, [&](const OutlyingTerm& term) { return excess(term) > kMinExcess; });
  if (count == 0) return;
  const OutlyingTerm& worst = *std::ranges::max_element(outlying, {}, excess);
  outliers_ = fmt::format(
      "feature {}{} has a deviation {:.0e} times the spread of its typical rows; look for "
      "outliers or missing-value codes",
      name_feature(worst.term, features), count > 1 ? fmt::format(", the worst of {},", count) : "",
      excess(worst));
}

void Findings::add_bounds(const Design& design, const GridPath& path, Index features) {
  const Penalty& penalty = path.penalty;
  for (Index j = 0; j < terms_->among_first(features) && penalty.has_bounds(); ++j) {
    if (design.scalings().back().sd[j] == 0 && (penalty.lower[j] > 0 || penalty.upper[j] < 0))
      unmet_bounds_.push_back(name_feature(j, features));
  }
}

void Findings::report_coefficients(Result& result) const {
  constexpr double kMaxLogRisk = 300;
  if (!unmet_bounds_.empty()) {
    result.warnings.push_back(fmt::format(
        "a constant feature gets the coefficient 0, although its bounds exclude that: {}",
        list_some(unmet_bounds_)));
  }
  double z = 0;
  for (Index j = 0; j < std::ssize(means_); ++j)
    z += means_[j] * result.model.coefficients[1 + terms_->number(j)];
  if (std::abs(z) <= kMaxLogRisk) return;
  result.warnings.push_back(fmt::format(
      "the mean row has the relative risk exp({:.0f}), so predictions may leave the range of "
      "float64; subtract the means of features that are far from 0, such as a year",
      z));
}

void Findings::report(const ScoreTable& table, Result& result) const {
  report_constant_targets(result);
  report_classes(result);
  if (!outliers_.empty()) result.warnings.push_back(outliers_);
  report_models(result);
  report_coefficients(result);
  report_scores(table, result);
  report_uncentred(result);
  report_choices(table, result);
  report_lower_degrees(table, result);
}

void Findings::report_constant_targets(Result& result) const {
  const Index targets = target_.targets();
  const std::string wholly =
      name_targets(options_.names, targets, [&](Index t) { return targets_[t].is_constant; });
  const std::string partly = name_targets(options_.names, targets, [&](Index t) {
    return !targets_[t].is_constant && targets_[t].constant_splits > 0;
  });
  if (!wholly.empty()) {
    result.warnings.push_back(
        targets == 1
            ? "the target is constant, so every model is the intercept alone"
            : fmt::format("for {} y is constant, so every model is the intercept alone", wholly));
  }
  if (partly.empty()) return;
  if (target_.traits().is_survival) {
    return result.warnings.push_back(
        fmt::format("{} of {} splits have no event to train on, so their models have no terms",
                    targets_[0].constant_splits, result.splits));
  }
  result.warnings.push_back(fmt::format(
      "{} is constant on the training rows of {} splits, whose models are the intercept alone",
      targets == 1 ? partly : fmt::format("for {} y", partly),
      targets == 1 ? fmt::format("{} of {}", targets_[0].constant_splits, result.splits) : "some"));
}

void Findings::report_classes(Result& result) const {
  if (unseen_.empty()) return;
  std::vector<std::string> labels;
  Index most = 0;
  for (const auto& [c, splits] : unseen_) {
    const double label = target_.classes()[c];
    labels.push_back(name_or(options_.names.labels, label, fmt::format("{}", label)));
    most = std::max(most, splits);
  }
  result.warnings.push_back(
      fmt::format("{} has no training rows in {}{} of {} splits, where it gets probability 1e-7",
                  (labels.size() == 1 ? "class " : "each of the classes ") + list_some(labels),
                  labels.size() == 1 ? "" : "up to ", most, result.splits));
}

void Findings::report_models(Result& result) const {
  const bool is_direct = is_ridge_regression(target_.family(), options_.solver, grid_);
  const auto total = [&](Index Counts::*count) {
    Index sum = 0;
    for (const Counts& own : targets_) sum += own.*count;
    return sum;
  };
  const auto warn = [&](Index Counts::*count, const std::string& what, const char* advice) {
    if (total(count) == 0) return;
    result.warnings.push_back(fmt::format("{} in {} of {} models; {}", what, total(count),
                                          total(&Counts::models), advice));
  };
  warn(&Counts::rank_deficient, "the unpenalised terms are rank-deficient",
       "the fit of minimum norm is reported");
  warn(&Counts::nearly_collinear, "the unpenalised terms are nearly collinear",
       "the certificate then says little of the coefficients, so centre the features, lower the "
       "degree or use a lambda above 0");
  warn(&Counts::separated,
       target_.traits().has_classes() ? "unpenalised terms separate the classes"
                                      : "unpenalised terms single out rows whose y is 0",
       "under separation there is no finite optimum, so use a lambda and penalty factors above 0");
  warn(&Counts::unconverged,
       fmt::format("the certificate did not converge to the tolerance {:g}{}",
                   options_.tolerance_in_use(), is_direct ? "" : ", or the score did not settle,"),
       is_direct ? "rounding limits a direct solve, so raise the tolerance or the smallest lambda"
                 : "allow more iterations, or raise the tolerance or the smallest lambda");
}

void Findings::report_scores(const ScoreTable& table, Result& result) const {
  const Index targets = target_.targets();
  const auto name = [&](bool is_scored) {
    return name_targets(options_.names, targets, [&](Index t) {
      return targets_[t].undefined_splits > 0 && table.is_scored(t) == is_scored;
    });
  };
  const auto lone =
      std::ranges::find_if(targets_, [](const Counts& own) { return own.lone_row >= 0; });
  if (lone != targets_.end()) {
    result.warnings.push_back(
        fmt::format("the other rows cannot predict row {}, as when it alone sets an indicator, so "
                    "leave-one-out has no finite score at some points; penalise every term, with a "
                    "lambda above 0",
                    lone->lone_row + 1));
  }
  std::vector<Metric> metrics = options_.other_metrics;
  metrics.insert(metrics.begin(), result.metric);
  for (const Metric own : metrics) {
    if (!std::holds_alternative<LeaveOneOut>(options_.validation) ||
        !traits_of(own).compares_rows || target_.traits().is_survival) {
      continue;
    }
    result.warnings.push_back(fmt::format(
        "{} under leave-one-out is too low, and worst for a model with no terms, because leaving "
        "a row out moves the intercept away from its {}; use folds, or {}",
        name_of(own), target_.traits().has_classes() ? "class" : "value",
        name_of(target_.traits().default_metric())));
  }
  const std::string metric = name_of(result.metric);
  const char* cause = traits_of(result.metric).undefined_for;
  if (const std::string partly = name(true); !partly.empty()) {
    result.warnings.push_back(fmt::format(
        "{} is undefined for {} in {} splits, whose held-out rows have only {}; cv_mean and cv_se "
        "leave those splits out",
        metric, partly,
        targets == 1 ? fmt::format("{} of {}", targets_[0].undefined_splits, result.splits)
                     : "some",
        cause));
  }
  if (const std::string wholly = name(false); !wholly.empty()) {
    const bool follows_others = options_.select_shared && !std::isnan(result.points[0].cv_mean);
    result.warnings.push_back(fmt::format(
        "{} is undefined for {} in every split, since the held-out rows have only {}; {}", metric,
        wholly, cause,
        follows_others ? "the other targets chose the point"
                       : fmt::format("the point with the best {} was chosen",
                                     name_of(target_.traits().default_metric()))));
  }
}

void Findings::report_uncentred(Result& result) const {
  if (const auto& found = advice_->uncentred()) {
    result.warnings.push_back(fmt::format(
        "feature {} has a mean {:.0f} deviations from 0, so its powers are nearly collinear and "
        "even the smallest lambda suppresses degree {}; subtract its mean first",
        name_feature(found->feature, result.model.features), found->distance, found->degree));
  }
}

void Findings::report_choices(const ScoreTable& table, Result& result) const {
  if (result.splits == 0 && result.points.size() > 1) {
    result.warnings.emplace_back(
        "there is no validation, so the last point of the grid was chosen");
  }
  const auto tops_at_nothing = [&](Index t) {
    const Index best = choices_[t].best;
    return choices_[t].wants_larger &&
           (options_.select_shared ? advice_->is_empty(result.points[best], target_.targets())
                                   : advice_->is_empty(table.point(t, best), 1));
  };
  // A metric that compares rows ignores the predictions' scale, which is all that the heaviest
  // ridge takes away.
  const std::string empty = name_targets(options_.names, std::ssize(choices_), [&](Index t) {
    return tops_at_nothing(t) &&
           (!traits_of(result.metric).compares_rows ||
            grid_[result.points[choices_[t].best].path].penalty.selects_terms());
  });
  if (!empty.empty()) {
    const bool has_unpenalised = advice_->has_unpenalised_terms(result.points[choices_[0].best]);
    result.warnings.push_back(fmt::format(
        "{}no model beats {}", choices_.size() == 1 ? "" : "for " + empty + " ",
        name_empty_model(options_.intercept && !target_.traits().is_survival, has_unpenalised)));
  }
  for (const bool is_top : {true, false}) {
    const std::string some = name_targets(options_.names, std::ssize(choices_), [&](Index t) {
      return is_top ? choices_[t].wants_larger && !tops_at_nothing(t) : choices_[t].wants_smaller;
    });
    if (some.empty()) continue;
    result.warnings.push_back(fmt::format(
        "{} is the {} of its path; widen the grid towards {} values",
        choices_.size() == 1
            ? fmt::format("the best lambda, {:g},", result.points[choices_[0].best].lambda)
            : fmt::format("for {} the best lambda", some),
        is_top ? "largest" : "smallest", is_top ? "larger" : "smaller"));
  }
}

void Findings::report_lower_degrees(const ScoreTable& table, Result& result) const {
  if (options_.selection != Selection::one_se || grid_.front().degree == grid_.back().degree)
    return;
  const Index together = options_.select_shared ? target_.targets() : 1;
  const auto lowest_degree = [&](Index t) {
    const Choice own = choose_point(table.grid(), table.criteria(t, together), Selection::simplest);
    return result.points[own.chosen].degree;
  };
  const std::string some = name_targets(options_.names, std::ssize(choices_), [&](Index t) {
    return lowest_degree(t) < result.points[choices_[t].chosen].degree;
  });
  if (some.empty()) return;
  result.warnings.push_back(fmt::format(
      "1se keeps to the best degree, but {} is within one standard error too; to take it, select "
      "simplest",
      choices_.size() == 1 ? fmt::format("degree {}", lowest_degree(0))
                           : fmt::format("for {} a lower degree", some)));
}

}  // namespace glmsweep::detail
