// From linear predictors to scores. `z` has a row for each row of the data, and `outputs` columns
// side by side for each model.
#pragma once

#include "kernels/families/families.hpp"
#include "kernels/ops/core/softmax.hpp"

namespace glmsweep::detail {

/// The value of z that marks a class which had no training rows. Such a class has no terms.
inline constexpr double kUnseenMark = -1e300;

/// The item of these kernels is one model on one chunk of the rows.
struct ScoredRows {
  Mat z;
  Index outputs;
  Index chunk_rows;

  GLMSWEEP_ANYWHERE Index chunks() const { return ceil_div(z.rows, chunk_rows); }
  GLMSWEEP_ANYWHERE Index models() const { return z.cols / outputs; }
  GLMSWEEP_ANYWHERE Index items() const { return chunks() * models(); }
  GLMSWEEP_ANYWHERE Index first_row(Index item) const { return item % chunks() * chunk_rows; }
  GLMSWEEP_ANYWHERE Mat part(Index item) const {
    const Index first = first_row(item);
    return z.block(first, item / chunks() * outputs, lesser(chunk_rows, z.rows - first), outputs);
  }
};

/// The first of the columns that are largest in row i.
GLMSWEEP_DEVICE inline Index likeliest_class(const Mat& z, Index i) {
  Index top = 0;
  for (Index c = 1; c < z.cols; ++c) top = z(i, c) > z(i, top) ? c : top;
  return top;
}

/// Replaces z by log softmax(z). The classes that were trained on share what the unseen ones leave.
struct LogProbabilities {
  ScoredRows all;
  /// With kSoftmaxColumns outputs.
  ScoredRows scratch;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Mat z = all.part(item);
    const Mat own = scratch.part(item);
    team.for_each(z.rows, [&](Index i) {
      const Index top = likeliest_class(z, i);
      own(i, kOwn) = static_cast<double>(top);
      own(i, kTop) = z(i, top);
    });
    sum_exponentials<false>(
        team, z, own.column(kOwn), [](Index) { return true; }, [](Index) { return 0.0; }, own);
    team.for_each(z.rows, [&](Index i) {
      double unseen = 0;
      for (Index k = 0; k < z.cols; ++k) unseen += z(i, k) == kUnseenMark ? kAbsentProbability : 0;
      own(i, kTotal) = log1p(-unseen) - log1p(own(i, kOthers));
    });
    team.for_each(Entries{z.rows, z.cols}, [&](Index i, Index k) {
      z(i, k) = z(i, k) == kUnseenMark ? log(kAbsentProbability)
                                       : z(i, k) - own(i, kTop) + own(i, kTotal);
    });
  }
};

/// The weighted mean of some values, and their weighted sum of squares about it.
struct Average {
  double weight = 0;
  double mean = 0;
  double squares = 0;

  /// Equal values keep a sum of squares of exactly 0.
  void merge(const Average& other) {
    if (other.weight == 0) return;
    const double share = other.weight / (weight + other.weight);
    const double gap = other.mean - mean;
    squares += other.squares + weight * share * gap * gap;
    mean = std::isfinite(gap) ? mean + share * gap : mean + other.mean;
    weight += other.weight;
  }
};

/// What predictors are scored against, with an entry for each of their rows.
struct Truth {
  FamilySpec family;
  /// Values or class numbers; null if the predictors are residuals already.
  const double* target;
  const double* weight;
  /// With several targets, `stride` apart, model m has target (first_model + m) / points.
  Index stride = 0;
  Index points = 1;
  Index first_model = 0;

  GLMSWEEP_ANYWHERE Index offset(Index model) const {
    return (first_model + model) / points * stride;
  }
};

/// out[item] = the Average of the rows' losses, for a metric that is their mean. With several
/// outputs z holds log-probabilities.
struct AverageLosses {
  ScoredRows all;
  Metric metric;
  Truth truth;
  Average* out;
  /// For Metric::error: a row is right if its class is among this many likeliest.
  Index top = 1;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Mat z = all.part(item);
    const double* w = truth.weight + all.first_row(item);
    const double* y = truth.target;
    if (y != nullptr) y += truth.offset(item / all.chunks()) + all.first_row(item);
    const auto average = [&](auto loss) {
      const double total = team.sum(z.rows, [&](Index i) { return w[i]; });
      const double mean = team.sum(z.rows, [&](Index i) { return w[i] * loss(i); }) / total;
      const double squares =
          team.sum(z.rows, [&](Index i) { return w[i] * square(loss(i) - mean); });
      team.once([&] { out[item] = {total, mean, squares}; });
    };
    // The first two loops are the ones that many targets run, and they vectorise only alone.
    if (y == nullptr) {
      average([&](Index i) { return metric == Metric::mse ? square(z(i, 0)) : fabs(z(i, 0)); });
    } else if (metric == Metric::mae && has_identity_link(truth.family)) {
      average([&](Index i) { return fabs(z(i, 0) - y[i]); });
    } else {
      average([&](Index i) { return row_loss(z, i, y[i]); });
    }
  }

  GLMSWEEP_DEVICE double row_loss(const Mat& z, Index i, double y) const {
    const auto label = [y] { return static_cast<Index>(y); };
    if (metric == Metric::error) {
      if (z.cols == 1) return Index{z(i, 0) > 0} == label() ? 0 : 1;
      // Of tied classes, the earlier is ahead.
      const double own = z(i, label());
      Index behind = 0;
      for (Index c = 0; c < z.cols; ++c) behind += z(i, c) < own || (z(i, c) == own && c > label());
      return z.cols - behind <= top ? 0 : 1;
    }
    if (z.cols > 1) return -z(i, label());
    return with_family(truth.family, [&](auto family) {
      if (metric == Metric::mse) return square(family.mean(z(i, 0)) - y);
      if (metric == Metric::mae) return fabs(family.mean(z(i, 0)) - y);
      return (metric == Metric::deviance ? 2 : 1) * family.fit(y, z(i, 0)).loss;
    });
  }
};

/// The Averages of some predictions and of their targets, and the weighted sum of the products of
/// both about their means.
struct Comoments {
  Average predicted;
  Average observed;
  double products = 0;

  void merge(const Comoments& other) {
    if (other.observed.weight == 0) return;
    const double share = other.observed.weight / (observed.weight + other.observed.weight);
    products += other.products + observed.weight * share * (other.predicted.mean - predicted.mean) *
                                     (other.observed.mean - observed.mean);
    predicted.merge(other.predicted);
    observed.merge(other.observed);
  }
};

/// out[item] = the Comoments of the rows, for models of one output.
struct MeasureComoments {
  ScoredRows all;
  Truth truth;
  /// Whether z is the prediction less the target, and not the linear predictor.
  bool has_residuals;
  Comoments* out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Mat z = all.part(item);
    const double* w = truth.weight + all.first_row(item);
    const double* y = truth.target + truth.offset(item / all.chunks()) + all.first_row(item);
    const auto measure = [&](auto predict) {
      // Both are summed about their first values, so that equal values have no spread at all.
      const double p0 = predict(0);
      const Triple sums = team.sum3(z.rows, [&](Index i) {
        return Triple{w[i], w[i] * (predict(i) - p0), w[i] * (y[i] - y[0])};
      });
      const double p_mean = p0 + sums.second / sums.first;
      const double y_mean = y[0] + sums.third / sums.first;
      const Triple spread = team.sum3(z.rows, [&](Index i) {
        const double p_gap = predict(i) - p_mean;
        const double y_gap = y[i] - y_mean;
        return Triple{w[i] * p_gap * p_gap, w[i] * y_gap * y_gap, w[i] * p_gap * y_gap};
      });
      team.once([&] {
        out[item] = {
            {sums.first, p_mean, spread.first}, {sums.first, y_mean, spread.second}, spread.third};
      });
    };
    if (has_identity_link(truth.family)) {
      const double of_target = has_residuals ? 1 : 0;
      measure([&](Index i) { return z(i, 0) + of_target * y[i]; });
    } else {
      measure([&](Index i) {
        return with_family(truth.family, [&](auto family) { return family.mean(z(i, 0)); });
      });
    }
  }
};

}  // namespace glmsweep::detail
