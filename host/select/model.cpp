// Predictions of the chosen model.
#include <fmt/format.h>

#include "glmsweep/errors.hpp"
#include "glmsweep/result.hpp"
#include "host/data/checks.hpp"
#include "kernels/families/families.hpp"

namespace glmsweep {

std::vector<double> Model::predict(const MatrixView& x) const {
  detail::check_view(x, "x");
  if (coefficients.size() != 1 + terms.size()) {
    throw InputError(fmt::format("the model has {} coefficients for {} terms and an intercept",
                                 coefficients.size(), terms.size()));
  }
  if (x.columns() != features) {
    throw InputError(
        fmt::format("x has {} columns, but the model has {} features", x.columns(), features));
  }
  detail::check_finite(x, "x", 0, x.rows());
  std::vector<double> predictions(x.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    double z = coefficients[0];
    for (size_t j = 0; j < terms.size(); ++j) {
      double value = coefficients[1 + j];
      for (const Index feature : terms[j]) value *= x(i, feature);
      z += value;
    }
    predictions[i] = detail::with_family(family, [z](auto functor) { return functor.mean(z); });
  }
  return predictions;
}

}  // namespace glmsweep
