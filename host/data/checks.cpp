#include "host/data/checks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {

void check_view(const MatrixView& view, const char* name) {
  if (view.rows() < 0 || view.columns() < 0 || view.row_stride() < 0 || view.column_stride() < 0) {
    throw InputError(fmt::format("{} has a negative size or stride", name));
  }
  if (view.data() == nullptr && view.rows() > 0 && view.columns() > 0) {
    throw InputError(fmt::format("{} is a null pointer", name));
  }
}

void check_finite(const MatrixView& view, const char* name, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) {
    for (Index j = 0; j < view.columns(); ++j) {
      const double value = view(i, j);
      if (std::isfinite(value)) continue;
      throw InputError(fmt::format("{} has {} at row {}, column {}", name,
                                   std::isnan(value) ? "NaN" : "an infinity", i + 1, j + 1));
    }
  }
}

}  // namespace glmsweep::detail
