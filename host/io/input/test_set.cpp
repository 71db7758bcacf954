#include "host/io/input/test_set.hpp"

#include <set>

#include "host/families/traits.hpp"

namespace glmsweep::io {

std::vector<double> training_classes(const Input& training, std::optional<Family> family) {
  const MatrixView& y = training.y.view;
  const MatrixView& weights = training.weights.view;
  if ((family && !detail::traits_of(*family).has_classes()) || y.columns() != 1) return {};
  const bool may_be_amounts = !family && !training.schema.has_text_labels();
  std::set<double> classes;
  for (Index row = 0; row < y.rows(); ++row) {
    if (weights.rows() == 0 || weights(row) > 0) classes.insert(y(row));
    if (may_be_amounts && classes.size() > 2) return {};
  }
  if (may_be_amounts && classes.size() < 2) return {};
  return {classes.begin(), classes.end()};
}

NewRows read_test_set(const InputRequest& request, const Input& training,
                      std::optional<Family> family) {
  return read_new_rows({.data = request.test,
                        .y = request.test_y,
                        .y_option = "--test-y",
                        .text = request.text,

                        .drop_na = request.drop_na,
                        .needs_targets = true},
                       training.schema, training_classes(training, family));
}

}  // namespace glmsweep::io
