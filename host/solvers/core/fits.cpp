#include "host/solvers/core/fits.hpp"

#include <algorithm>
#include <utility>

#include "host/base/huge_pages.hpp"

namespace glmsweep::detail {

void Fits::hold(Index split) {
  if (holds(split)) return;
  std::vector<double>& own = coefficients[split];
  own.reserve(points * size());
  prefer_huge_pages(own.data(), own.capacity() * sizeof(double));
  own.resize(points * size());
  Index point = 0;
  for (const Nonzeros& entries : std::exchange(listed[split], {}))
    entries.scatter(model(split, point++));
}

Nonzeros Fits::nonzeros(Index split, Index point) const {
  return holds(split) ? Nonzeros::of(std::span(model(split, point), size())) : listed[split][point];
}

void Fits::set(Index split, Index point, Nonzeros entries) {
  if (holds(split)) {
    std::fill_n(model(split, point), size(), 0);
    entries.scatter(model(split, point));
  } else {
    listed[split][point] = std::move(entries);
  }
}

void Fits::copy_model(Index split, Index point, double* out) const {
  if (holds(split)) {
    std::copy_n(model(split, point), size(), out);
  } else {
    std::fill_n(out, size(), 0);
    listed[split][point].scatter(out);
  }
}

Index Fits::count_selected(Index split, Index point) const {
  if (!holds(split)) {
    return std::ranges::count_if(listed[split][point].places,
                                 [&](Index place) { return place % width > 0; });
  }
  Index count = 0;
  for (Index output = 0; output < outputs; ++output) {
    const double* beta = model(split, point) + output * width;
    count += width - 1 - std::count(beta + 1, beta + width, 0.0);
  }
  return count;
}

}  // namespace glmsweep::detail
