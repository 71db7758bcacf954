// Nested cross-validation. Each outer fold is a whole search in which its rows have weight 0, so
// that even the automatic lists do not see them.
#include <fmt/format.h>

#include "glmsweep/errors.hpp"
#include "host/resampling/methods.hpp"

namespace glmsweep::detail {
namespace {

/// The outer folds keep apart what the validation keeps apart: groups, times, or given folds.
class OuterFolds {
 public:
  OuterFolds(const Options& options, const Target& target, const ValidationPlan& validation)
      : target_(target), inner_(options.validation) {
    Validation outer = KFold{options.nested};
    if (std::holds_alternative<ListedSplits>(inner_) && is_growing_window(validation))
      inner_ = TimeSeries{static_cast<int>(validation.splits())};
    if (std::holds_alternative<TimeSeries>(inner_)) outer = TimeSeries{options.nested};
    if (std::holds_alternative<FoldIds>(inner_) || std::holds_alternative<ListedSplits>(inner_)) {
      FoldIds given = given_folds(options.nested, validation);
      inner_ = given;
      for (Index& id : given.ids) id = id < 0 ? id : id % options.nested;
      outer = std::move(given);
    }
    partition_ = std::make_shared<const Partition>(
        make_partition(target, outer, options.seed, options.groups));
  }

  const std::shared_ptr<const Partition>& partition() const { return partition_; }
  const Validation& inner_validation() const { return inner_; }
  /// The target in which only the rows that train this outer fold count.
  Target inside(Index fold) const {
    const Split rows = partition_->rows_of(fold);
    std::vector<double> counts(target_.rows());
    for (Index t = 0; t < rows.training_rows(); ++t)
      counts[partition_->order[rows.training_row(t)]] = 1;
    return target_.resampled(std::move(counts));
  }

 private:
  /// Whether each split trains on all rows before those that it holds out.
  static bool is_growing_window(const ValidationPlan& validation) {
    const Partition& given = *validation.partition(0);
    return validation.repeats() == 1 && std::ranges::is_sorted(given.order) &&
           std::ranges::all_of(std::span(given.splits).first(given.full_fit()),
                               [](const Split& split) { return split.test_end == split.end; });
  }

  FoldIds given_folds(int outer_folds, const ValidationPlan& validation) const {
    const Partition& given = *validation.partition(0);
    const bool are_folds =
        validation.repeats() == 1 && std::ranges::all_of(given.splits, [&](const Split& split) {
          return split.begin == 0 && split.end == given.segments();
        });
    if (!are_folds) {
      throw InputError(
          "listed splits must be the folds of one cross-validation, or a growing window; ask for a "
          "number of folds instead");
    }
    // The largest outer fold must leave rows to train on, and a fold to score on.
    const Index left = given.segments() - ceil_div(given.full_fit(), outer_folds);
    if (outer_folds > given.full_fit() || left < 2) {
      throw InputError(fmt::format(
          "the {} outer folds are made of whole given folds, and must each leave two for the inner "
          "search, but there are only {} of those",
          outer_folds, given.full_fit()));
    }
    return {given.folds(target_.rows())};
  }

  const Target& target_;
  Validation inner_;
  std::shared_ptr<const Partition> partition_;
};

/// A chosen point and its outer score, as they stand in the totals.
void archive_choice(Archive& archive, Point& point, double& score) {
  archive(point.path, point.degree, point.l1_ratio, point.lambda, point.cv_mean, point.cv_se,
          point.train_mean, point.nonzero, point.kkt, point.converged, score);
}

Index words_of_choice() {
  Archive archive;
  Point point;
  double score = 0;
  archive_choice(archive, point, score);
  return std::ssize(archive.take_words());
}

/// Each target's score on the rows that an outer fold holds out.
std::vector<double> score_outside(const SearchInput& outer, InnerSearch& inner,
                                  const OuterFolds& folds, Index fold) {
  const Target& target = outer.target;
  const KeptTerms& terms = outer.fitted.terms();
  const std::span<const double> models = inner.result().model.coefficients;
  const Index size = target.outputs() * (1 + terms.all);
  const ValidationPlan none = inner.without_validation(outer.grid);
  const SearchInput input = inner.input(target, outer.grid, none);
  Repeat repeat(input, folds.partition(), Wanted::scores);
  std::vector<Fits> fits;
  for (Index t = 0; t < target.targets(); ++t) {
    fits.emplace_back(fold + 1, 1, target.outputs(), terms.size(), false).list(fold);
    fits.back().set(fold, 0, terms.narrow(Nonzeros::of(models.subspan(t * size, size))));
  }
  std::vector<double> scores;
  for (const FitsBatch part : repeat.cut(0, fits)) {
    std::ranges::copy(repeat.score_models(part, outer.validation.metric(), fold),
                      std::back_inserter(scores));
  }
  return scores;
}

ReplicateResult search_outer_fold(const SearchInput& outer, InnerSearch& inner,
                                  std::span<const GridPath> planned, const Model& model,
                                  const OuterFolds& folds, Index fold) {
  const Target target = folds.inside(fold);
  std::vector<GridPath> grid(planned.begin(), planned.end());
  inner.options().validation = folds.inner_validation();
  const ValidationPlan validation(inner.options(), target, grid, outer.validation.fixed_rows());
  Result& result = inner.result();
  result.metric = validation.metric();
  result.repeats = validation.repeats();
  result.splits = validation.repeats() * validation.splits();
  result.model = model;
  std::ranges::fill(result.model.coefficients, 0);
  result.model.kkt = 0;
  KeptArrays kept(inner.options(), target, {}, outer.fitted.terms(), validation, result);
  search_grid(inner.input(target, grid, validation), kept, result);

  std::vector<double> scores = score_outside(outer, inner, folds, fold);
  Archive choices;
  for (size_t t = 0; t < scores.size(); ++t)
    archive_choice(choices, result.chosen_points[t], scores[t]);
  ReplicateResult found{Nonzeros::of(choices.take_words())};
  found.flaws[kUnconverged] = !result.model.converged;
  for (Index& place : found.entries.places) place += fold * std::ssize(scores) * words_of_choice();
  return found;
}

/// Of the scores that are not NaN.
Average average_scores(std::span<const double> scores) {
  Average average;
  for (const double score : scores) {
    if (!std::isnan(score)) average.merge({1, score, 0});
  }
  if (average.weight == 0) average.mean = kNoScore;
  return average;
}

}  // namespace

void check_nested(const Options& options, const Target& target, std::span<const GridPath> grid,
                  const ValidationPlan& validation) {
  try {
    const OuterFolds folds(options, target, validation);
    Options inner = options;
    inner.validation = folds.inner_validation();
    for (Index fold = 0; fold < options.nested; ++fold) {
      const Target inside = folds.inside(fold);
      const ValidationPlan plan(inner, inside, grid, validation.fixed_rows());
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("in nested validation, {}", error.what()));
  }
}

Nested validate_nested(Replicates& replicates, std::span<const GridPath> planned,
                       const Result& result, Index models) {
  const SearchInput& input = replicates.input();
  const Index count = input.options.nested;
  const Index targets = input.target.targets();
  const OuterFolds folds(input.options, input.target, input.validation);
  const auto solve = [&](std::span<const Index> numbers, InnerSearch& inner) {
    return std::vector{search_outer_fold(input, inner, planned, result.model, folds, numbers[0])};
  };
  Archive choices(replicates.run({.kind = Resampling::nested,
                                  .name = "outer folds",
                                  .count = count,
                                  .batch = 1,
                                  .totals = count * targets * words_of_choice(),
                                  .models = models,
                                  .variant = count,
                                  .solve = solve}));
  Nested found;
  found.chosen.resize(count * targets);
  found.target_scores.resize(count * targets);
  for (Index k = 0; k < count * targets; ++k)
    archive_choice(choices, found.chosen[k], found.target_scores[k]);
  for (Index fold = 0; fold < count; ++fold) {
    found.scores.push_back(
        average_scores(std::span(found.target_scores).subspan(fold * targets, targets)).mean);
  }
  const Average all = average_scores(found.scores);
  found.mean = all.mean;
  found.se = all.weight > 1 ? std::sqrt(all.squares / all.weight / (all.weight - 1)) : kNoScore;
  found.folds = folds.partition()->folds(input.target.rows());
  if (all.weight < static_cast<double>(count)) {
    replicates.warn(fmt::format(
        "{} is undefined on {:.0f} of the {} outer folds, which the nested score leaves out",
        name_of(result.metric), static_cast<double>(count) - all.weight, count));
  }
  return found;
}

}  // namespace glmsweep::detail
