// What the options say of each term of a path: its penalty factor, its bounds and its group.
#pragma once

#include <limits>

#include "glmsweep/options.hpp"
#include "glmsweep/result.hpp"

namespace glmsweep::reference {

struct TermOptions {
  double factor = 0;
  /// In the data's units.
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  /// A number that the terms of one group share, and how many they are.
  Index group = 0;
  Index group_size = 1;
};

/// For the terms of `model` that the path of `point` uses.
std::vector<TermOptions> read_term_options(const Options& options, const Model& model,
                                           const Point& point);

}  // namespace glmsweep::reference
