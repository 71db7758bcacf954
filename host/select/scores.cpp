#include "host/select/scores.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {

ScoreTable::ScoreTable(std::span<const GridPath> grid, Index targets, Metric metric,
                       double tolerance, bool pools_repeats)
    : metric_(metric),
      tolerance_(tolerance),
      pools_repeats_(pools_repeats),
      entries_(targets * count_points(grid)),
      repeats_(targets) {
  for (Index p = 0; p < std::ssize(grid); ++p) {
    for (const double lambda : grid[p].lambdas) {
      grid_.push_back({.path = p,
                       .degree = grid[p].degree,
                       .l1_ratio = grid[p].penalty.l1_ratio,
                       .lambda = lambda});
    }
  }
}

void ScoreTable::add_certificate(const Fit& fit, Entry& entry) const {
  entry.kkt = worse_kkt(entry.kkt, fit.kkt);
  entry.converged = entry.converged && has_converged(fit, tolerance_);
}

// cv_mean = sum W_k e_k / sum W_k, and
// cv_se = sqrt(sum W_k (e_k - cv_mean)^2 / sum W_k / (K - 1)).
void ScoreTable::add_splits(Index target, const Fits& fits, const SplitScores& scores,
                            const SplitScores& losses) {
  Entry* const entries = &entries_[target * points()];
  for (Index first = 0; first < std::ssize(fits.fits) - points(); first += points()) {
    for (Index p = 0; p < points(); ++p) add_certificate(fits.fits[first + p], entries[p]);
  }
  const double earlier = repeats_[target].with_mean;
  repeats_[target].with_mean += scores.splits > 0;
  repeats_[target].with_se +=
      scores.splits > 1 || (pools_repeats_ && scores.splits > 0 && earlier > 0);
  for (Index p = 0; p < points(); ++p) {
    entries[p].cv_loss += losses.splits > 0 ? losses.points[p].mean : kNoScore;
    if (scores.splits == 0) continue;
    const Average& score = scores.points[p];
    if (pools_repeats_ && earlier > 0) {
      entries[p].cv_se +=
          square(score.mean - entries[p].cv_mean / earlier) * earlier / (earlier + 1);
    }
    entries[p].cv_mean += score.mean;
    if (scores.splits == 1) continue;
    entries[p].cv_se +=
        std::sqrt(score.squares / score.weight / static_cast<double>(scores.splits - 1));
  }
}

void ScoreTable::add_full_fit(Index target, const Fits& fits,
                              std::span<const double> train_scores) {
  for (Index p = 0; p < points(); ++p) {
    const Index model = std::ssize(fits.fits) - points() + p;
    Entry& entry = entries_[target * points() + p];
    add_certificate(fits.fits[model], entry);
    entry.train_mean = train_scores[p];
    entry.nonzero = fits.fits[model].unformed;
    if (const Index full_fit = fits.splits() - 1; fits.has_models(full_fit))
      entry.nonzero += fits.count_selected(full_fit, p);
  }
}

void ScoreTable::archive(Archive& archive, Index target) {
  archive(repeats_[target].with_mean, repeats_[target].with_se);
  for (Entry& entry : std::span(entries_).subspan(target * points(), points())) {
    archive(entry.cv_mean, entry.cv_se, entry.cv_loss, entry.train_mean, entry.nonzero, entry.kkt,
            entry.converged);
  }
}

Point ScoreTable::point(Index target, Index index) const {
  const Entry& entry = entries_[target * points() + index];
  const Repeats& repeats = repeats_[target];
  Point found = grid_[index];
  found.cv_mean = repeats.with_mean > 0 ? entry.cv_mean / repeats.with_mean : kNoScore;
  found.cv_se = repeats.with_se > 0 ? entry.cv_se / repeats.with_se : kNoScore;
  if (pools_repeats_) found.cv_se = std::sqrt(found.cv_se / repeats.with_mean);
  found.train_mean = entry.train_mean;
  found.nonzero = entry.nonzero;
  found.kkt = entry.kkt;
  found.converged = entry.converged;
  return found;
}

std::vector<Estimate> ScoreTable::mean_estimates(Index first, Index count) const {
  std::vector<Average> means(points());
  std::vector<Average> errors(points());
  for (Index target = first; target < first + count; ++target) {
    for (Index p = 0; p < points() && is_scored(target); ++p) {
      const Point own = point(target, p);
      means[p].merge({1, own.cv_mean, 0});
      if (repeats_[target].with_se > 0) errors[p].merge({1, own.cv_se, 0});
    }
  }
  std::vector<Estimate> estimates(points());
  for (Index p = 0; p < points(); ++p) {
    if (means[p].weight > 0) estimates[p].mean = means[p].mean;
    if (errors[p].weight > 0) estimates[p].se = errors[p].mean;
  }
  return estimates;
}

std::vector<Point> ScoreTable::mean_points() const {
  const Index targets = std::ssize(repeats_);
  std::vector<Point> means = grid_;
  for (Point& mean : means) mean.converged = true;
  std::vector<Average> training(points());
  for (Index target = 0; target < targets; ++target) {
    for (Index p = 0; p < points(); ++p) {
      const Entry& entry = entries_[target * points() + p];
      if (!std::isnan(entry.train_mean)) training[p].merge({1, entry.train_mean, 0});
      means[p].nonzero += entry.nonzero;
      means[p].kkt = worse_kkt(means[p].kkt, entry.kkt);
      means[p].converged = means[p].converged && entry.converged;
    }
  }
  const std::vector<Estimate> estimates = mean_estimates(0, targets);
  for (Index p = 0; p < points(); ++p) {
    means[p].cv_mean = estimates[p].mean;
    means[p].cv_se = estimates[p].se;
    means[p].train_mean = training[p].weight > 0 ? training[p].mean : kNoScore;
  }
  return means;
}

OtherScores ScoreTable::as_other_scores(std::span<const Index> chosen, bool has_validation) const {
  OtherScores scores{metric_, {}, {}, {}};
  for (const Estimate& estimate : mean_estimates(0, std::ssize(chosen)))
    scores.cv_means.push_back(estimate.mean);
  for (Index target = 0; target < std::ssize(chosen); ++target) {
    const Point own = point(target, chosen[target]);
    scores.chosen.push_back(has_validation ? own.cv_mean : own.train_mean);
    scores.chosen_se.push_back(own.cv_se);
  }
  return scores;
}

std::vector<Estimate> ScoreTable::criteria(Index first, Index count) const {
  if (std::ranges::any_of(std::span(repeats_).subspan(first, count), &Repeats::with_mean)) {
    std::vector<Estimate> estimates = mean_estimates(first, count);
    for (Estimate& estimate : estimates) estimate.mean *= is_larger_better(metric_) ? -1 : 1;
    return estimates;
  }
  std::vector<Estimate> losses(points(), {.mean = 0});
  for (Index k = 0; k < count * points(); ++k) {
    losses[k % points()].mean += entries_[first * points() + k].cv_loss;
  }
  return losses;
}

}  // namespace glmsweep::detail
