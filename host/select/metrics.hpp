// The metrics, from a matrix of linear predictors on the device. It has a row for each row of the
// data, and `outputs` columns side by side for each model. Predictor::project() makes it.
#pragma once

#include <bit>
#include <limits>
#include <vector>

#include "host/comm/collective.hpp"
#include "host/spec/validation.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

inline constexpr double kNoScore = std::numeric_limits<double>::quiet_NaN();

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

/// NaN if the target does not vary, 0 if the predictions do not, and -infinity if they overflow.
double correlation(const Comoments& rows);

/// For each model, with a metric that is the mean of the rows' losses.
std::vector<Average> average_losses(Backend& backend, Metric metric, Mat z, Index outputs,
                                    Truth truth);

/// For each model. With `has_residuals`, z is the prediction less the target.
std::vector<Comoments> measure_comoments(Backend& backend, Mat z, Truth truth,
                                         bool has_residuals = false);

/// For each model, the mean auc or average precision of the classes that have rows, each against
/// the rest. It is NaN if there is only one. Ranking is not a sum, so each rank gets the rows of
/// all, and takes some of the models.
std::vector<double> average_areas(Backend& backend, Collective& collective, Metric metric, Mat z,
                                  Index outputs, Truth truth);

/// Merges each Average or Comoments with those of the other ranks' rows.
template <class Sums>
std::vector<Sums> merge_ranks(Collective& collective, const std::vector<Sums>& own) {
  using Doubles = std::array<double, sizeof(Sums) / sizeof(double)>;
  std::vector<double> values;
  for (const Sums& part : own)
    std::ranges::copy(std::bit_cast<Doubles>(part), std::back_inserter(values));
  values = collective.all_gather(std::move(values));
  std::vector<Sums> merged(own.size());
  Doubles part;
  for (size_t k = 0; k * part.size() < values.size(); ++k) {
    std::copy_n(&values[k * part.size()], part.size(), part.begin());
    merged[k % own.size()].merge(std::bit_cast<Sums>(part));
  }
  return merged;
}

}  // namespace glmsweep::detail
