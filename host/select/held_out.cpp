#include "host/select/held_out.hpp"

#include "host/data/risk_scanner.hpp"
#include "host/select/concordance.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

/// Copies one split's models from `first`, counted through the points of one target after another.
auto models_from(FitsBatch batch, Index split, Index first) {
  return [=](Index m, double* out) {
    batch.fits[(first + m) / batch.points()].copy_model(split, (first + m) % batch.points(), out);
  };
}

/// Turns mean squared errors, [targets, points], into r2.
void explain(std::span<double> scores, std::span<const Average> spreads) {
  const size_t points = scores.size() / spreads.size();
  for (size_t t = 0; t < spreads.size(); ++t) {
    for (double& score : scores.subspan(t * points, points)) score = r_squared(score, spreads[t]);
  }
}

void add_split(std::span<const double> scores, double weight, Metric metric, SplitScores& all) {
  // Whether r2, auc or cindex is defined depends on the rows alone, so it is the same at every
  // point.
  if (is_larger_better(metric) &&
      std::ranges::all_of(scores, [](double score) { return std::isnan(score); })) {
    ++all.undefined;
    return;
  }
  ++all.splits;
  for (size_t p = 0; p < scores.size(); ++p) all.points[p].merge({weight, scores[p], 0});
}

}  // namespace

HeldOutScorer::HeldOutScorer(const Problem& problem, Index terms, bool is_pooled)
    : problem_(problem),
      target_(problem.target()),
      terms_(terms),
      is_pooled_(is_pooled),
      held_out_weights_(problem.partition.full_fit()),
      unseen_(problem.splits()),
      predictor_(problem.matrix, terms, target_.spec(), target_.outputs()) {
  for (Index k = 0; k < std::ssize(held_out_weights_); ++k) {
    if (target_.traits().is_softmax) {
      unseen_[k] = problem.partition.of_all_ranks().unseen_classes(target_.of_all_ranks(), k);
    }
    const RowRange rows = scored_rows(k);
    if (!target_.is_weighted()) {
      held_out_weights_[k] = static_cast<double>(rows.size());
      continue;
    }
    for (Index i = rows.begin; i < rows.end; ++i) {
      held_out_weights_[k] += target_.score_weight(problem.partition.order[i]);
    }
  }
  problem.collective.sum(held_out_weights_);
  if (!target_.has_class_weights()) return;
  std::vector<double> weights;
  for (const Index row : problem.partition.order) weights.push_back(target_.score_weight(row));
  score_weights_ = Buffer<double>(problem.backend, weights);
}

Index HeldOutScorer::batch_targets() const {
  constexpr Index kEnough = 1024;
  return batch_size(predictor_.block_bytes(), problem_.max_rows() + terms_, kEnough);
}

std::vector<SplitScores> HeldOutScorer::validate(FitsBatch batch, Metric metric) {
  const Index splits = problem_.partition.full_fit();
  const Index points = batch.points();
  std::vector<SplitScores> all(batch.size(), {.points = std::vector<Average>(points)});
  const auto add = [&](std::span<const double> scores, double weight) {
    for (Index t = 0; t < batch.size(); ++t) {
      add_split(scores.subspan(t * points, points), weight, metric, all[t]);
    }
  };
  if (is_pooled_ && ranks_rows(metric)) {
    add(measure_ranks(batch, metric, 0, splits), 1);
  } else if (is_pooled_ && metric == Metric::r2) {
    const std::vector<Average> whole = spreads(batch, problem_.all_rows());
    for (Index k = 0; k < splits; ++k) {
      std::vector<double> scores = score_split(batch, Metric::mse, k);
      explain(scores, whole);
      add(scores, held_out_weights_[k]);
    }
  } else {
    for (Index k = 0; k < splits; ++k) add(score_split(batch, metric, k), held_out_weights_[k]);
  }
  return all;
}

std::vector<double> HeldOutScorer::train_scores(FitsBatch batch, Metric metric) {
  return score_split(batch, metric, problem_.partition.full_fit());
}

std::vector<double> HeldOutScorer::score_models(FitsBatch batch, Metric metric, Index split) {
  if (ranks_rows(metric)) return measure_ranks(batch, metric, split, 1);
  if (target_.traits().is_survival) return measure_deviances(batch, split);
  std::vector<double> scores =
      measure_losses(batch, metric == Metric::r2 ? Metric::mse : metric, split);
  if (metric == Metric::r2) explain(scores, spreads(batch, scored_rows(split)));
  return scores;
}

void HeldOutScorer::predict(FitsBatch batch, std::span<const Index> chosen, std::span<double> out) {
  const Index outputs = problem_.outputs();
  const Index width = target_.targets() * outputs;
  for (Index k = 0; k < problem_.partition.full_fit(); ++k) {
    const auto copy = [&](Index t, double* model) {
      batch.fits[t].copy_model(k, chosen[t], model);
    };
    predictor_.predict(predictor_.upload(batch.size(), copy, unseen_[k]).view(), scored_rows(k),
                       problem_.partition.order, out.data() + batch.first * outputs, width);
  }
}

// Welford's update, row by row because y is usually row-major.
std::vector<Average> HeldOutScorer::spreads(FitsBatch batch, RowRange rows) const {
  std::vector<Average> own(batch.size());
  double before = 0;
  for (Index i = rows.begin; i < rows.end; ++i) {
    const Index row = problem_.partition.order[i];
    const double weight = target_.weight(row);
    const double share = weight / (before + weight);
    for (Index t = 0; t < batch.size(); ++t) {
      const double gap = target_.observed(row, batch.first + t) - own[t].mean;
      own[t].squares += before * share * gap * gap;
      own[t].mean += share * gap;
    }
    before += weight;
  }
  for (Average& spread : own) spread.weight = before;
  return merge_ranks(problem_.collective, own);
}

RowRange HeldOutScorer::scored_rows(Index split) const {
  const Partition& partition = problem_.partition;
  const Split rows = partition.rows_of(split);
  if (split == partition.full_fit()) return {0, rows.end};
  return {rows.test_begin, rows.test_end};
}

Truth HeldOutScorer::truth(FitsBatch batch, Index first_row, Index first_model) {
  const Index rows = problem_.matrix.rows();
  if (values_first_ != batch.first || values_.view().cols != batch.size()) {
    std::vector<double> values(rows * batch.size());
    for (Index i = 0; i < rows; ++i) {
      for (Index t = 0; t < batch.size(); ++t) {
        values[i + t * rows] = target_.observed(problem_.partition.order[i], batch.first + t);
      }
    }
    values_ = Matrices(problem_.backend, rows, batch.size(), values);
    values_first_ = batch.first;
  }
  return {
      target_.spec(),
      values_.data() + first_row,
      (target_.has_class_weights() ? score_weights_.data() : problem_.matrix.weights()) + first_row,
      rows,
      batch.points(),
      first_model};
}

std::vector<double> HeldOutScorer::score_split(FitsBatch batch, Metric metric, Index split) {
  // A solver's log-loss takes an unseen class at its intercept, not at kAbsentProbability.
  if (!follows_from_loss(metric, target_) || !unseen_[split].empty())
    return score_models(batch, metric, split);
  const Index points = batch.points();
  std::vector<double> scores(batch.size() * points);
  for (Index t = 0; t < batch.size(); ++t) {
    std::ranges::transform(
        std::span(batch.fits[t].fits).subspan(split * points, points), scores.begin() + t * points,
        split == problem_.partition.full_fit() ? &Fit::train_score : &Fit::test_score);
  }
  if (metric == Metric::r2) explain(scores, spreads(batch, scored_rows(split)));
  return scores;
}

std::vector<double> HeldOutScorer::measure_losses(FitsBatch batch, Metric metric, Index split) {
  // More columns than this would leave a block of predictors too few rows for a fast product.
  constexpr Index kMaxColumns = 4096;
  const Index outputs = problem_.outputs();
  const Index all = batch.size() * batch.points();
  const Index step =
      batch_size(predictor_.block_bytes(), outputs * aligned(terms_ + 1), kMaxColumns / outputs);
  std::vector<Average> losses(all);
  for (const auto& [first, count] : in_batches(all, step)) {
    const Matrices models =
        predictor_.upload(count, models_from(batch, split, first), unseen_[split]);
    predictor_.project(models.view(), scored_rows(split), [&](RowRange rows, const Matrices& z) {
      const std::vector<Average> parts = average_losses(problem_.backend, metric, z.view(), outputs,
                                                        truth(batch, rows.begin, first));
      for (Index m = 0; m < count; ++m) losses[first + m].merge(parts[m]);
    });
  }
  std::vector<double> scores(all);
  std::ranges::transform(merge_ranks(problem_.collective, losses), scores.begin(), &Average::mean);
  return scores;
}

std::vector<double> HeldOutScorer::measure_deviances(FitsBatch batch, Index split) {
  const Index points = batch.points();
  const Matrices z(problem_.backend, problem_.matrix.rows(), points);
  predictor_.project(predictor_.upload(points, models_from(batch, split, 0), {}).view(),
                     problem_.all_rows(), z.view());
  // z has its offsets already.
  std::vector replicates(points, problem_.replicate(split));
  for (Replicate& replicate : replicates) replicate.offset = nullptr;
  const std::vector<double> sums =
      RiskScanner(problem_.matrix, points).losses(z.view(), replicates);
  std::vector<double> scores;
  for (Index p = 0; p < points; ++p) {
    scores.push_back(target_.traits().score_per_loss * sums[p * kLossEntries + kTestLoss] /
                     held_out_weights_[split]);
  }
  return scores;
}

// The splits' rows are consecutive.
std::vector<double> HeldOutScorer::measure_ranks(FitsBatch batch, Metric metric, Index first_split,
                                                 Index splits) {
  const Fits& fits = batch.fits.front();
  Backend& backend = problem_.backend;
  const RowRange all{scored_rows(first_split).begin, scored_rows(first_split + splits - 1).end};
  const Index rows_at_most = problem_.collective.ranks() > 1 ? problem_.rows() : all.size();
  const Index doubles = fits.outputs * (rows_at_most + aligned(fits.width));
  const Index step = batch_size(2 * predictor_.block_bytes(), doubles, fits.points);
  std::vector<double> scores;
  for (const auto& [first, count] : in_batches(fits.points, step)) {
    const Matrices z(backend, all.size(), count * fits.outputs);
    for (Index k = first_split; k < first_split + splits; ++k) {
      const RowRange rows = scored_rows(k);
      predictor_.project(predictor_.upload(count, models_from(batch, k, first), unseen_[k]).view(),
                         rows,
                         z.view().block(rows.begin - all.begin, 0, rows.size(), z.view().cols));
    }
    const auto areas =
        metric == Metric::cindex
            ? concordances(backend, target_,
                           std::span(problem_.partition.order).subspan(all.begin, all.size()),
                           z.view())
            : average_areas(backend, problem_.collective, z.view(), fits.outputs,
                            truth(batch, all.begin, first));
    scores.insert(scores.end(), areas.begin(), areas.end());
  }
  return scores;
}

}  // namespace glmsweep::detail
