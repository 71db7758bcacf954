#include "host/arrays/row_extras.hpp"

#include <fmt/format.h>

#include <cmath>

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"
#include "host/base/views.hpp"

namespace glmsweep::detail {

void check_rows(const MatrixView& view, const char* name, Index rows) {
  if (view.is_sparse()) throw InputError(fmt::format("{} is sparse, but only x may be", name));
  check_view(view, name);
  if (view.rows() != rows) {
    throw InputError(fmt::format("x has {} rows but {} has {}", rows, name, view.rows()));
  }
}

void check_column(const MatrixView& view, const char* name, Index rows) {
  if (view.rows() == 0) return;
  check_rows(view, name, rows);
  if (view.columns() != 1) {
    throw InputError(fmt::format("{} has {} columns, but needs one", name, view.columns()));
  }
}

void check_extras(const RowExtras& extras, Index rows) {
  check_column(extras.offset, "offset", rows);
  check_column(extras.exposure, "exposure", rows);
  check_column(extras.strata, "strata", rows);
}

ExtrasOnHost::ExtrasOnHost(const RowExtras& given, void* stream, Index first_row)
    : offset_(given.offset, "offset", stream), strata_(given.strata, "strata", stream) {
  const OnHost exposure(given.exposure, "exposure", stream);
  check_finite(offset_.view(), "offset", first_row);
  check_finite(exposure.view(), "exposure", first_row);
  check_finite(strata_.view(), "strata", first_row);
  const Index rows = exposure.view().rows();
  if (rows == 0) return;
  std::vector<double> sum(rows);
  for (Index i = 0; i < rows; ++i) {
    const double own = exposure.view()(i);
    if (own <= 0) {
      throw InputError(fmt::format("the exposure of row {} is {}, but it must be above 0",
                                   first_row + i + 1, own));
    }
    sum[i] = std::log(own) + (offset_.view().rows() > 0 ? offset_.view()(i) : 0);
  }
  offset_ = {std::move(sum), rows, 1};
}

MatrixView rows_if_given(const MatrixView& column, Index first, Index count) {
  return column.rows() > 0 ? rows_of(column, first, count) : column;
}

Dataset rows_of(const Dataset& data, Index first, Index count) {
  const auto own = [&](const MatrixView& column) { return rows_if_given(column, first, count); };
  const RowExtras& extras = data.extras();
  return {rows_of(data.x(), first, count),
          rows_of(data.y(), first, count),
          own(data.weights()),
          {own(extras.offset), own(extras.exposure), own(extras.strata)}};
}

}  // namespace glmsweep::detail
