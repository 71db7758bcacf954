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
      const Index guess = z.cols > 1 ? likeliest_class(z, i) : Index{z(i, 0) > 0};
      return guess == label() ? 0 : 1;
    }
    if (z.cols > 1) return -z(i, label());
    return with_family(truth.family, [&](auto family) {
      if (metric == Metric::mse) return square(family.mean(z(i, 0)) - y);
      if (metric == Metric::mae) return fabs(family.mean(z(i, 0)) - y);
      return (metric == Metric::deviance ? 2 : 1) * family.fit(y, z(i, 0)).loss;
    });
  }
};

}  // namespace glmsweep::detail
