// The metrics, from a matrix of linear predictors on the device. It has a row for each row of the
// data, and `outputs` columns side by side for each model. Predictor::project() makes it.
#pragma once

#include "host/spec/validation.hpp"

#include <limits>
#include <span>
#include <vector>

#include "host/comm/collective.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

inline constexpr double kNoScore = std::numeric_limits<double>::quiet_NaN();

inline bool is_larger_better(Metric metric) { return metric == Metric::r2 || ranks_rows(metric); }

/// Whether the solvers' own scores give this metric. If not, the models are kept and scored anew.
inline bool follows_from_loss(Metric metric, const Target& target) {
  return !target.has_class_weights() &&
         (metric == target.traits().default_metric() ||
          (metric == Metric::r2 && target.traits().is_least_squares));
}

/// NaN if the target does not vary.
inline double r_squared(double mse, const Average& target) {
  return target.squares > 0 ? 1 - mse / (target.squares / target.weight) : kNoScore;
}

/// For each model, with a metric that is the mean of the rows' losses.
std::vector<Average> average_losses(Backend& backend, Metric metric, Mat z, Index outputs,
                                    Truth truth);

/// For each model, the mean auc of the classes that have rows, each against the rest. NaN if there
/// is only one.
std::vector<double> average_areas(Backend& backend, Mat z, Index outputs, Truth truth);

/// The same over the rows of all ranks. Ranking is not a sum, so each rank gets all rows, and takes
/// some of the models.
std::vector<double> average_areas(Backend& backend, Collective& collective, Mat z, Index outputs,
                                  Truth truth);

/// Merges each average with those of the other ranks' rows.
std::vector<Average> merge_ranks(Collective& collective, std::span<const Average> own);

}  // namespace glmsweep::detail
