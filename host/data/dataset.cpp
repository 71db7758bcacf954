#include "glmsweep/dataset.hpp"

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"
#include "host/arrays/row_extras.hpp"
#include "host/data/residency.hpp"

namespace glmsweep {

Dataset::Dataset(MatrixView x, MatrixView y, MatrixView weights, RowExtras extras)
    : x_(x),
      y_(y),
      weights_(weights),
      extras_(extras),
      residency_(std::make_shared<detail::Residency>()) {
  detail::check_view(x, "x");
  detail::check_rows(y, "y", x.rows());
  if (y.columns() == 0) throw InputError("y has no columns");
  detail::check_column(weights, "weights", x.rows());
  detail::check_extras(extras, x.rows());
}

}  // namespace glmsweep
