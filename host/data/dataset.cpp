#include "glmsweep/dataset.hpp"

#include <fmt/format.h>

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"
#include "host/data/residency.hpp"

namespace glmsweep {
namespace {

void check_rows(const MatrixView& view, const char* name, Index rows) {
  if (view.is_sparse()) throw InputError(fmt::format("{} is sparse, but only x may be", name));
  detail::check_view(view, name);
  if (view.rows() != rows) {
    throw InputError(fmt::format("x has {} rows but {} has {}", rows, name, view.rows()));
  }
}

}  // namespace

Dataset::Dataset(MatrixView x, MatrixView y, MatrixView weights)
    : x_(x), y_(y), weights_(weights), residency_(std::make_shared<detail::Residency>()) {
  detail::check_view(x, "x");
  check_rows(y, "y", x.rows());
  if (y.columns() == 0) throw InputError("y has no columns");
  if (weights.rows() == 0) return;
  check_rows(weights, "weights", x.rows());
  if (weights.columns() != 1) {
    throw InputError(fmt::format("weights has {} columns, but needs one", weights.columns()));
  }
}

}  // namespace glmsweep
