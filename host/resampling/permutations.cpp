// The permutation test. The shuffles of a batch are the targets of one search, so they share its
// products with the rows, and for least squares its decompositions.
#include "host/resampling/methods.hpp"
#include "host/resampling/p_values.hpp"
#include "host/solvers/core/cohorts.hpp"

namespace glmsweep::detail {
namespace {

/// Each target's best score in `means`, which is [points, targets] with NaN where there is none. If
/// the targets share a point, it is the one with the best mean.
std::vector<double> best_scores(std::span<const double> means, Index targets, Metric metric,
                                bool is_shared) {
  const Index points = std::ssize(means) / targets;
  const Index together = is_shared ? targets : 1;
  const double sign = is_larger_better(metric) ? -1 : 1;
  std::vector<double> best(targets, kNoScore);
  for (Index first = 0; first < targets; first += together) {
    double least = kNoScore;
    for (Index p = 0; p < points; ++p) {
      const std::span<const double> own = means.subspan(p * targets + first, together);
      double sum = 0;
      double count = 0;
      for (const double score : own) {
        sum += std::isnan(score) ? 0 : score;
        count += std::isnan(score) ? 0 : 1;
      }
      if (count == 0 || sign * sum / count >= least) continue;
      least = sign * sum / count;
      std::ranges::copy(own, best.begin() + first);
    }
  }
  return best;
}

bool is_unchanged(const Target& shuffle, const Target& given) {
  for (Index row = 0; row < given.rows(); ++row) {
    if (!shuffle.has_same_y(row, given, row) || shuffle.weight(row) != given.weight(row) ||
        (given.has_offsets() && shuffle.offset(row) != given.offset(row))) {
      return false;
    }
  }
  return true;
}

/// The search of a batch of shuffles.
class ShuffleSearch {
 public:
  ShuffleSearch(const SearchInput& outer, InnerSearch& inner, std::span<const GridPath> planned,
                std::span<const Target> shuffles, bool stay_in_folds)
      : planned_(planned),
        shuffles_(shuffles),
        targets_(outer.target.targets()),
        all_(Target::side_by_side(shuffles, stay_in_folds)),
        grid_(outer.grid.begin(), outer.grid.end()),
        input_(inner.input(all_, grid_, outer.validation)),
        metric_(outer.validation.metric()),
        tops_(shuffles.size(), std::vector<Index>(grid_.size())),
        results_(shuffles.size()) {}

  /// Once for each repeat of the validation.
  void add_repeat(std::shared_ptr<const Partition> partition) {
    Repeat repeat(input_, std::move(partition),
                  needs_coefficients(input_.options, all_, input_.validation) ? Wanted::models
                                                                              : Wanted::scores);
    if (!table_) {
      raise_tops(repeat.problem());
      table_.emplace(grid_, all_.targets(), metric_, input_.options.tolerance_in_use(),
                     input_.validation.pools_repeats());
      input_.tracker.expect_models(input_.validation.repeats() * repeat.problem().splits() *
                                       count_points(grid_) * all_.targets(),
                                   0);
    }
    for (const auto& [first, count] : in_batches(all_.targets(), repeat.solver().batch_targets())) {
      const SolvedBatch batch = repeat.solve(first, count);
      for (const FitsBatch part : repeat.cut(first, batch.fits)) score(repeat, part);
    }
  }

  /// Each one's entries are its targets' best scores.
  std::vector<ReplicateResult> finish() {
    const Index points = count_points(grid_);
    for (Index s = 0; s < std::ssize(shuffles_); ++s) {
      std::vector<double> means(points * targets_, kNoScore);
      for (size_t k = 0; k < grid_.size(); ++k) {
        const GridPath& path = grid_[k];
        for (Index p = path.first_point + tops_[s][k]; p < path.first_point + path.points; ++p) {
          for (Index t = 0; t < targets_; ++t)
            means[p * targets_ + t] = table_->point(s * targets_ + t, p).cv_mean;
        }
      }
      results_[s].entries =
          Nonzeros::of(best_scores(means, targets_, metric_, input_.options.select_shared));
    }
    return std::move(results_);
  }

 private:
  /// An automatic L1 list starts where the observed y selects nothing. A shuffle's own list could
  /// start higher, and without those points it would score too badly. So each list goes on upwards
  /// in its own steps, and a shuffle takes it from the last point that selects nothing for it.
  void raise_tops(const Problem& problem) {
    std::optional<Design> design;
    Index first_point = 0;
    for (size_t k = 0; k < grid_.size(); ++k) {
      GridPath& path = grid_[k];
      if (planned_[k].lambdas.empty() && path.penalty.selects_terms() && path.points > 1) {
        if (!design) design.emplace(problem, grid_.back().terms);
        const Index at_once =
            batch_size(problem.backend.tuning().batch_bytes,
                       problem.splits() * design->terms() + problem.rows(), all_.targets());
        raise_top(k, measure_maxima(*design, path, at_once));
      }
      path.first_point = first_point;
      first_point += path.points;
    }
  }

  void raise_top(size_t k, std::span<const double> maxima) {
    std::vector<double>& lambdas = grid_[k].lambdas;
    const double step = lambdas[0] / lambdas[1];
    const double highest = std::ranges::max(maxima);
    while (lambdas[0] < highest && std::ssize(lambdas) < 2 * planned_[k].points)
      lambdas.insert(lambdas.begin(), lambdas[0] * step);
    grid_[k].points = std::ssize(lambdas);
    for (size_t s = 0; s < shuffles_.size(); ++s) {
      const double own = std::ranges::max(maxima.subspan(s * targets_, targets_));
      Index& top = tops_[s][k];
      while (top + 1 < grid_[k].points && lambdas[top + 1] >= own) ++top;
    }
  }

  void score(Repeat& repeat, FitsBatch batch) {
    std::vector<SplitScores> scores;
    if (input_.validation.fixed_rows() != nullptr) {
      for (Index k = 0; k < batch.size(); ++k) {
        scores.push_back(
            repeat.validate({(batch.first + k) % targets_, batch.fits.subspan(k, 1)}, metric_)[0]);
      }
    } else if (all_.traits().is_least_squares &&
               (!all_.has_offsets() || input_.validation.is_closed_form())) {
      // Least squares scores a batch together, unless its predictions need each shuffle's offsets.
      scores = repeat.validate(batch, metric_);
    } else {
      for (Index k = 0; k < batch.size(); ++k)
        scores.push_back(score_alone(repeat.problem(), batch.first + k, batch.fits[k]));
    }
    for (Index k = 0; k < batch.size(); ++k) {
      const Fits& fits = batch.fits[k];
      table_->add_splits(batch.first + k, fits, scores[k], {});
      results_[(batch.first + k) / targets_].add_certificates(
          fits, 0, std::max<Index>(fits.splits() - 1, 1), input_.options.tolerance_in_use());
    }
  }

  /// With the shuffle's own weights, offsets and classes.
  SplitScores score_alone(const Problem& problem, Index target, const Fits& fits) const {
    const DesignMatrix own = problem.matrix.with_target(target);
    const Problem of_shuffle = problem.on(own);
    return HeldOutScorer(of_shuffle, grid_.back().terms, input_.validation.leaves_one_out())
        .validate({own.column(), {&fits, 1}}, metric_)[0];
  }

  std::span<const GridPath> planned_;
  std::span<const Target> shuffles_;
  /// Of one shuffle.
  Index targets_;
  Target all_;
  std::vector<GridPath> grid_;
  SearchInput input_;
  Metric metric_;
  /// For each shuffle, the first point of each path that counts for it.
  std::vector<std::vector<Index>> tops_;
  std::optional<ScoreTable> table_;
  std::vector<ReplicateResult> results_;
};

/// A checkpoint saves whole batches, so a batch is no larger than it needs to be to fill the
/// products and to repay what its shuffles share.
Index shuffles_at_once(const SearchInput& input, const Shuffler& shuffler) {
  constexpr Index kRepayDecompositions = 4096;
  constexpr Index kRowsPerShuffle = 500;
  const Tuning& tuning = input.backend.tuning();
  const Target& target = input.target;
  const bool is_direct = solves_directly(target.family(), input.options.solver);
  // Weights move with y, and least squares shares its matrices only among equal weights.
  if (shuffler.moves_folds() || (target.traits().is_least_squares && target.is_weighted()))
    return 1;
  Index wanted = ceil_div(tuning.full_columns, input.validation.splits() + 1);
  if (std::ranges::all_of(input.grid, &Penalty::is_quadratic, &GridPath::penalty)) {
    wanted = std::max(wanted, is_direct ? kRepayDecompositions : kShufflesPerCohort);
  } else if (is_direct) {
    // Each batch forms the Gram matrices again.
    wanted = std::max(4 * wanted, target.rows() / kRowsPerShuffle);
  }
  const Index each = target.rows() +
                     2 * target.targets() * count_points(input.grid) * ScoreTable::kDoublesPerEntry;
  return batch_size(tuning.batch_bytes, each, wanted / target.targets());
}

}  // namespace

Permutations test_by_permutation(Replicates& replicates, std::span<const GridPath> planned,
                                 const Result& result, Index models) {
  // Scores of equal models differ by about this share of the tolerance.
  constexpr double kRounding = 1e-3;
  const SearchInput& input = replicates.input();
  const Options& options = input.options;
  const Index targets = input.target.targets();
  const Shuffler shuffler(options, input.target, input.validation);
  Permutations test;
  test.observed = best_scores(result.cv_means, targets, result.metric, options.select_shared);

  const auto solve = [&](std::span<const Index> numbers, InnerSearch& inner) {
    std::vector<Target> shuffles(numbers.size(), input.target);
    run_jobs(input.backend, std::ssize(numbers),
             [&](Index k) { shuffles[k] = input.target.shuffled(shuffler.sources(numbers[k])); });
    ShuffleSearch search(input, inner, planned, shuffles, shuffler.stays_in_folds());
    for (Index r = 0; r < input.validation.repeats(); ++r) {
      const auto partition = input.validation.partition(r);
      search.add_repeat(shuffler.moves_folds() ? std::make_shared<const Partition>(move_folds(
                                                     *partition, shuffler.sources(numbers[0])))
                                               : partition);
    }
    std::vector<ReplicateResult> results = search.finish();
    for (size_t k = 0; k < numbers.size(); ++k) {
      // Such a shuffle ties with the observed score, whatever the solvers' errors.
      if (!shuffler.moves_folds() && is_unchanged(shuffles[k], input.target))
        results[k].entries = Nonzeros::of(test.observed);
      for (Index& place : results[k].entries.places) place += numbers[k] * targets;
    }
    return results;
  };
  test.scores = replicates.run({.kind = Resampling::permutations,
                                .name = "permutations",
                                .count = options.permutations,
                                .batch = shuffles_at_once(input, shuffler),
                                .totals = options.permutations * targets,
                                .models = models,
                                .solve = solve});
  add_p_values(test, result.metric, kRounding * options.tolerance_in_use());
  if (shuffler.is_still() && !options.groups.empty()) {
    replicates.warn(
        "rows are shuffled within their groups, but y does not vary within them, so the p-value "
        "says nothing; to test a y that belongs to whole groups, average each group's rows into "
        "one, and leave the groups out");
  }
  return test;
}

}  // namespace glmsweep::detail
