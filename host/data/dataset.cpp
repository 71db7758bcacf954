#include "glmsweep/dataset.hpp"

#include <fmt/format.h>

#include "glmsweep/errors.hpp"
#include "host/data/checks.hpp"
#include "host/data/residency.hpp"

namespace glmsweep {
namespace {

void check_column(const MatrixView& view, const char* name, Index rows) {
  detail::check_view(view, name);
  if (view.rows() != rows) {
    throw InputError(fmt::format("x has {} rows but {} has {}", rows, name, view.rows()));
  }
  if (view.columns() != 1) {
    throw InputError(
        fmt::format("{} has {} columns, but only one is supported", name, view.columns()));
  }
}

}  // namespace

Dataset::Dataset(MatrixView x, MatrixView y, MatrixView weights)
    : x_(x), y_(y), weights_(weights), residency_(std::make_shared<detail::Residency>()) {
  detail::check_view(x, "x");
  if (x.rows() == 0) throw InputError("x has no rows");
  check_column(y, "y", x.rows());
  if (weights.rows() != 0) check_column(weights, "weights", x.rows());
}

}  // namespace glmsweep
