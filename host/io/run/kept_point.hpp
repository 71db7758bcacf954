// Takes a model from a run's kept path, in place of the chosen one.
#pragma once

#include <optional>

#include "host/io/run/saved_model.hpp"

namespace glmsweep::io {

/// The options of `predict` that pick a point of the grid. Those that are set must leave just one.
struct PointRequest {
  bool is_given() const { return point || degree || l1_ratio || lambda; }

  /// A row of cv.csv, from 0.
  std::optional<double> point = {};
  std::optional<double> degree = {};
  std::optional<double> l1_ratio = {};
  std::optional<double> lambda = {};
};

/// Gives the run's `model` the coefficients and the certificate of that point, and returns the
/// point in words. Throws InputError if the run has no such point, or did not keep its path.
std::string use_kept_point(const FilePath& folder, const PointRequest& request, Model& model);

}  // namespace glmsweep::io
