#include "host/select/held_out.hpp"

#include <algorithm>
#include <cmath>

#include "host/data/risk_scanner.hpp"
#include "host/select/concordance.hpp"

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

std::vector<double> means_of(std::span<const Average> losses) {
  std::vector<double> means(losses.size());
  std::ranges::transform(losses, means.begin(), &Average::mean);
  return means;
}

}  // namespace

void add_split(std::span<const double> scores, double weight, Metric metric,
               std::span<SplitScores> all) {
  const size_t points = scores.size() / all.size();
  for (size_t t = 0; t < all.size(); ++t) {
    const std::span<const double> own = scores.subspan(t * points, points);
    all[t].points.resize(points);
    // Whether a metric is defined depends on the rows alone, so it is the same at every point.
    if (traits_of(metric).undefined_for != nullptr &&
        std::ranges::all_of(own, [](double score) { return std::isnan(score); })) {
      ++all[t].undefined;
      continue;
    }
    ++all[t].splits;
    for (size_t p = 0; p < points; ++p) all[t].points[p].merge({weight, own[p], 0});
  }
}

HeldOutScorer::HeldOutScorer(const DesignMatrix& matrix, const Partition& partition,
                             Collective& collective, Index terms, bool is_pooled)
    : matrix_(matrix),
      partition_(partition),
      collective_(collective),
      target_(matrix.target()),
      terms_(terms),
      is_pooled_(is_pooled),
      held_out_weights_(partition.splits.size()),
      unseen_(partition.splits.size()),
      predictor_(matrix, terms, target_.spec(), target_.outputs()) {
  for (Index k = 0; k < std::ssize(held_out_weights_); ++k) {
    if (target_.traits().is_softmax && k < partition.full_fit()) {
      unseen_[k] = partition.of_all_ranks().unseen_classes(target_.of_all_ranks(), k);
    }
    const RowRange rows = scored_rows(k);
    if (!target_.is_weighted()) {
      held_out_weights_[k] = static_cast<double>(rows.size());
      continue;
    }
    for (Index i = rows.begin; i < rows.end; ++i) {
      held_out_weights_[k] += target_.score_weight(partition.order[i]);
    }
  }
  collective.sum(held_out_weights_);
  if (!target_.has_class_weights()) return;
  std::vector<double> weights;
  for (const Index row : partition.order) weights.push_back(target_.score_weight(row));
  score_weights_ = Buffer<double>(matrix.backend(), weights);
}

Index HeldOutScorer::batch_targets() const {
  constexpr Index kEnough = 1024;
  return batch_size(predictor_.block_bytes(), partition_.most_rows() + terms_, kEnough);
}

std::vector<SplitScores> HeldOutScorer::validate(FitsBatch batch, Metric metric) {
  const Index splits = partition_.full_fit();
  std::vector<SplitScores> all(batch.size());
  const auto add = [&](std::span<const double> scores, double weight) {
    add_split(scores, weight, metric, all);
  };
  if (is_pooled_ && ranks_rows(metric)) {
    add(measure_ranks(batch, metric, 0, splits), 1);
  } else if (is_pooled_ && metric == Metric::correlation) {
    add(measure_correlations(batch, 0, splits), 1);
  } else if (is_pooled_ && metric == Metric::balanced_error) {
    const Buffer<double> weights = balanced_weights({0, matrix_.rows()});
    for (Index k = 0; k < splits; ++k) {
      const std::vector<Average> errors = measure_losses(batch, Metric::error, k, weights.data());
      add(means_of(errors), errors[0].weight);
    }
  } else if (is_pooled_ && metric == Metric::r2) {
    const std::vector<Average> whole = spreads(batch, {0, matrix_.rows()});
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
  return score_split(batch, metric, partition_.full_fit());
}

std::vector<double> HeldOutScorer::score_models(FitsBatch batch, Metric metric, Index split) {
  if (ranks_rows(metric)) return measure_ranks(batch, metric, split, 1);
  if (target_.traits().is_survival) return measure_deviances(batch, split);
  if (metric == Metric::correlation) return measure_correlations(batch, split, 1);
  if (metric == Metric::balanced_error) {
    return means_of(
        measure_losses(batch, Metric::error, split, balanced_weights(scored_rows(split)).data()));
  }
  std::vector<double> scores =
      means_of(measure_losses(batch, metric == Metric::r2 ? Metric::mse : metric, split));
  if (metric == Metric::r2) explain(scores, spreads(batch, scored_rows(split)));
  return scores;
}

void HeldOutScorer::predict(FitsBatch batch, std::span<const Index> chosen, std::span<double> out) {
  const Index outputs = target_.outputs();
  const Index width = target_.targets() * outputs;
  for (Index k = 0; k < partition_.full_fit(); ++k) {
    const auto copy = [&](Index t, double* model) {
      batch.fits[t].copy_model(k, chosen[t], model);
    };
    predictor_.predict(predictor_.upload(batch.size(), copy, unseen_[k]).view(), scored_rows(k),
                       partition_.order, out.data() + batch.first * outputs, width);
  }
}

// Welford's update, row by row because y is usually row-major.
std::vector<Average> HeldOutScorer::spreads(FitsBatch batch, RowRange rows) const {
  std::vector<Average> own(batch.size());
  double before = 0;
  for (Index i = rows.begin; i < rows.end; ++i) {
    const Index row = partition_.order[i];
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
  return merge_ranks(collective_, own);
}

RowRange HeldOutScorer::scored_rows(Index split) const {
  const Split rows = partition_.rows_of(split);
  if (split == partition_.full_fit()) return {0, rows.end};
  return {rows.test_begin, rows.test_end};
}

Buffer<double> HeldOutScorer::balanced_weights(RowRange rows) const {
  const auto scored = std::span(partition_.order).subspan(rows.begin, rows.size());
  std::vector<double> totals(target_.kinds());
  for (const Index row : scored) totals[target_.kind(row)] += target_.score_weight(row);
  collective_.sum(totals);
  std::vector<double> weights(matrix_.rows());
  std::ranges::transform(scored, weights.begin() + rows.begin, [&](Index row) {
    return target_.score_weight(row) / totals[target_.kind(row)];
  });
  return {matrix_.backend(), weights};
}

Truth HeldOutScorer::truth(FitsBatch batch, Index first_row, Index first_model) {
  const Index rows = matrix_.rows();
  if (values_first_ != batch.first || values_.view().cols != batch.size()) {
    std::vector<double> values(rows * batch.size());
    for (Index i = 0; i < rows; ++i) {
      for (Index t = 0; t < batch.size(); ++t) {
        values[i + t * rows] = target_.observed(partition_.order[i], batch.first + t);
      }
    }
    values_ = Matrices(matrix_.backend(), rows, batch.size(), values);
    values_first_ = batch.first;
  }
  return {target_.spec(),
          values_.data() + first_row,
          (target_.has_class_weights() ? score_weights_.data() : matrix_.weights()) + first_row,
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
    std::ranges::transform(std::span(batch.fits[t].fits).subspan(split * points, points),
                           scores.begin() + t * points,
                           split == partition_.full_fit() ? &Fit::train_score : &Fit::test_score);
  }
  if (metric == Metric::r2) explain(scores, spreads(batch, scored_rows(split)));
  return scores;
}

template <class Sums, class Measure>
std::vector<Sums> HeldOutScorer::sum_over_rows(FitsBatch batch, Index split, Measure measure) {
  // More columns than this would leave a block of predictors too few rows for a fast product.
  constexpr Index kMaxColumns = 4096;
  const Index outputs = target_.outputs();
  const Index all = batch.size() * batch.points();
  const Index step =
      batch_size(predictor_.block_bytes(), outputs * aligned(terms_ + 1), kMaxColumns / outputs);
  std::vector<Sums> sums(all);
  for (const auto& [first, count] : in_batches(all, step)) {
    const Matrices models =
        predictor_.upload(count, models_from(batch, split, first), unseen_[split]);
    predictor_.project(models.view(), scored_rows(split), [&](RowRange rows, const Matrices& z) {
      const std::vector<Sums> parts = measure(rows, z.view(), truth(batch, rows.begin, first));
      for (Index m = 0; m < count; ++m) sums[first + m].merge(parts[m]);
    });
  }
  return merge_ranks(collective_, sums);
}

std::vector<Average> HeldOutScorer::measure_losses(FitsBatch batch, Metric metric, Index split,
                                                   const double* weights) {
  return sum_over_rows<Average>(batch, split, [&](RowRange rows, Mat z, Truth truth) {
    if (weights != nullptr) truth.weight = weights + rows.begin;
    return average_losses(matrix_.backend(), metric, z, target_.outputs(), truth);
  });
}

std::vector<double> HeldOutScorer::measure_correlations(FitsBatch batch, Index first_split,
                                                        Index splits) {
  std::vector<Comoments> pooled(batch.size() * batch.points());
  for (Index k = first_split; k < first_split + splits; ++k) {
    const auto own = sum_over_rows<Comoments>(batch, k, [&](RowRange, Mat z, Truth truth) {
      return measure_comoments(matrix_.backend(), z, truth);
    });
    for (size_t m = 0; m < own.size(); ++m) pooled[m].merge(own[m]);
  }
  std::vector<double> scores(pooled.size());
  std::ranges::transform(pooled, scores.begin(), correlation);
  return scores;
}

std::vector<double> HeldOutScorer::measure_deviances(FitsBatch batch, Index split) {
  const Index rows = matrix_.rows();
  const Index loss = split == partition_.full_fit() ? kTrainLoss : kTestLoss;
  // z has its offsets already.
  const Replicate replicate{
      partition_.rows_of(split), matrix_.target_values(), matrix_.weights(), 0, nullptr,
      matrix_.risk_sets().order};
  const Index step =
      batch_size(predictor_.block_bytes(), rows + aligned(terms_ + 1), batch.points());
  const RiskScanner scanner(matrix_, step);
  std::vector<double> scores;
  for (const auto& [first, count] : in_batches(batch.points(), step)) {
    const Matrices z(matrix_.backend(), rows, count);
    predictor_.project(predictor_.upload(count, models_from(batch, split, first), {}).view(),
                       {0, rows}, z.view());
    const std::vector<double> sums = scanner.losses(z.view(), std::vector(count, replicate));
    for (Index m = 0; m < count; ++m) {
      scores.push_back(target_.traits().score_per_loss * sums[m * kLossEntries + loss] /
                       held_out_weights_[split]);
    }
  }
  return scores;
}

// The splits' rows are consecutive.
std::vector<double> HeldOutScorer::measure_ranks(FitsBatch batch, Metric metric, Index first_split,
                                                 Index splits) {
  const Fits& fits = batch.fits.front();
  Backend& backend = matrix_.backend();
  const RowRange all{scored_rows(first_split).begin, scored_rows(first_split + splits - 1).end};
  const Index rows_at_most =
      collective_.ranks() > 1 ? std::ssize(partition_.of_all_ranks().order) : all.size();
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
                           std::span(partition_.order).subspan(all.begin, all.size()), z.view())
            : average_areas(backend, collective_, metric, z.view(), fits.outputs,
                            truth(batch, all.begin, first));
    scores.insert(scores.end(), areas.begin(), areas.end());
  }
  return scores;
}

}  // namespace glmsweep::detail
