// A vector by its entries that are not 0, as for a lasso model of very many terms.
#pragma once

#include <span>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::detail {

struct Nonzeros {
  static Nonzeros of(std::span<const double> dense) {
    Nonzeros own;
    for (Index place = 0; place < std::ssize(dense); ++place) {
      if (dense[place] != 0) own.add(place, dense[place]);
    }
    return own;
  }

  Index size() const { return std::ssize(places); }
  void add(Index place, double value) {
    places.push_back(place);
    values.push_back(value);
  }
  /// The other entries of `dense` are left as they are.
  void scatter(double* dense) const {
    for (Index k = 0; k < size(); ++k) dense[places[k]] = values[k];
  }

  /// They ascend.
  std::vector<Index> places;
  std::vector<double> values;
};

}  // namespace glmsweep::detail
