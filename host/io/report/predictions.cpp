#include "host/io/report/predictions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "glmsweep/errors.hpp"
#include "host/base/views.hpp"
#include "host/io/report/predict_rows.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

/// Bounds the memory of the sample and the time to draw it, if there are very many classes.
constexpr Index kMaxSampledValues = 4'000'000;

struct RowSample {
  /// Such as "200 training rows", or "an even sample of 200 of the 9000 training rows".
  std::string describe(std::string_view noun) const {
    if (std::ssize(rows) == usable) return counted(usable, noun);
    return fmt::format("an even sample of {} of the {}", rows.size(), counted(usable, noun));
  }

  std::vector<Index> rows;
  Index usable = 0;
};

/// Up to `most` of the rows that have weight and are `wanted`. Each comes from a random place in
/// its own stretch of them, because a fixed step could fall in with a pattern in their order.
template <class Wanted>
RowSample sample_rows(const Dataset& data, Index most, Wanted wanted) {
  const MatrixView& weights = data.weights();
  const auto is_usable = [&](Index row) {
    return (weights.rows() == 0 || weights(row) > 0) && wanted(row);
  };
  RowSample sample;
  for (Index row = 0; row < data.y().rows(); ++row) sample.usable += is_usable(row) ? 1 : 0;
  const Index taken = std::min(most, sample.usable);
  std::minstd_rand random;
  Index row = -1;
  Index place = -1;
  for (Index k = 0; k < taken; ++k) {
    const Index first = k * sample.usable / taken;
    const Index length = (k + 1) * sample.usable / taken - first;
    const Index drawn = first + static_cast<Index>(random()) % length;
    while (place < drawn) place += is_usable(++row) ? 1 : 0;
    sample.rows.push_back(row);
  }
  return sample;
}

Index outputs_of_target(const Run& run) {
  return run.traits().is_softmax ? run.result.model.outputs() : 1;
}

/// Everything but the values and the origin.
Predictions truth_of(const Run& run, const Dataset& data, std::span<const Index> rows) {
  const std::vector<double>& classes = run.result.model.classes;
  Predictions found;
  found.outputs = outputs_of_target(run);
  for (const Index row : rows) {
    const double y = data.y()(row);
    const auto position = std::ranges::lower_bound(classes, y) - classes.begin();
    found.truth.push_back(classes.empty() ? y : static_cast<double>(position));
    found.weights.push_back(data.weights().rows() > 0 ? data.weights()(row) : 1);
  }
  if (rows.empty()) return found;
  // They are first brought to at most 1, so that their sum cannot overflow.
  std::vector<double>& weights = found.weights;
  const double heaviest = std::ranges::max(weights);
  for (double& weight : weights) weight /= heaviest;
  const double mean =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(rows.size());
  for (double& weight : weights) weight /= mean;
  return found;
}

/// Only the first repeat is used. Then each row counts once, and no mean over repeats passes for
/// the prediction of one model.
Predictions out_of_fold(const Run& run, const Dataset& data) {
  constexpr Index kMaxRows = 200'000;
  const Result& result = run.result;
  const Index width = result.model.outputs();
  if (std::ssize(result.predictions) != result.repeats * data.y().rows() * width) return {};
  const RowSample sample =
      sample_rows(data, std::min(kMaxRows, kMaxSampledValues / outputs_of_target(run)),
                  [&](Index row) { return !std::isnan(result.predictions[row * width]); });
  Predictions found = truth_of(run, data, sample.rows);
  for (const Index row : sample.rows) {
    const auto first = result.predictions.begin() + row * width;
    found.values.insert(found.values.end(), first, first + found.outputs);
  }
  found.origin = fmt::format(
      "These are out-of-fold predictions for {}{}.", sample.describe("held-out row"),
      result.repeats > 1 ? fmt::format(", in the first of {} repeats", result.repeats) : "");
  return found;
}

Predictions of_chosen_model(const Run& run, const Dataset& data, std::string_view noun) {
  // The rows are as many as take a few milliseconds, unless that is too few to show anything.
  constexpr Index kWork = 500'000;
  constexpr Index kWorkToDrawRow = 20;
  constexpr Index kMinRows = 200;
  constexpr Index kMinRowsPerClass = 20;
  const RowExtras& extras = data.extras();
  if (std::ranges::any_of(std::array{data.x(), extras.offset, extras.exposure}, detail::is_on_gpu))
    return {};
  const RowPredictor predictor(run.result.model, data);
  const Index outputs = outputs_of_target(run);
  const Index most = std::max(
      {kWork / (predictor.work_per_row() + kWorkToDrawRow), kMinRows, kMinRowsPerClass * outputs});
  const RowSample sample = sample_rows(data, std::min(most, kMaxSampledValues / outputs),
                                       [](Index /*row*/) { return true; });
  Predictions found = truth_of(run, data, sample.rows);
  try {
    found.values = predictor.predict(sample.rows);
  } catch (const Error&) {
    // The host may refuse the memory, and a picture is not worth the loss of a finished sweep.
    return {};
  }
  found.origin = fmt::format("These are predictions for {}.", sample.describe(noun));
  return found;
}

}  // namespace

Predictions sample_predictions(const Run& run) {
  if (run.traits().is_survival || run.data == nullptr) return {};
  const Dataset* data = run.data;
  if (detail::is_on_gpu(data->y()) || detail::is_on_gpu(data->weights())) return {};
  Predictions found = out_of_fold(run, *data);
  if (found.rows() == 0 && run.test_data != nullptr) {
    data = run.test_data;
    found = of_chosen_model(run, *data, "test row");
  } else if (const std::optional<Dataset>& fixed = run.options.validation_set) {
    data = &*fixed;
    found = of_chosen_model(run, *data, "validation row");
  } else if (found.rows() == 0) {
    found = of_chosen_model(run, *data, "training row");
    found.origin += fmt::format(
        " They flatter the model, which was fitted to those rows. For out-of-fold ones, {}add "
        "--keep predictions, or keep=\"predictions\" in Python.",
        run.result.splits == 0 ? "use validation and " : "");
  }
  if (std::ranges::any_of(found.weights, [](double weight) { return weight != 1; }))
    found.origin += " Rows count by their weights, scaled to a mean of 1.";
  if (run.schema.target_count() > 1)
    found.origin +=
        fmt::format(" This is the first target, {}.", quote(run.schema.targets[0].name));
  return found;
}

}  // namespace glmsweep::io
