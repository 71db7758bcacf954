// Which method solves a path. The solver, the memory budget and the choice of device all ask here.
#pragma once

#include "host/spec/grid.hpp"

namespace glmsweep::detail {

/// Each is a folder of solvers: gram/, dual/, lasso/working_set and iterative/.
enum class Method { gram, dual, working_sets, iterative };

/// Whether the device can hold and decompose the matrices of each direct method.
struct Affordable {
  bool gram = false;
  bool dual = false;
};

inline Method choose_method(Family family, Solver solver, Index rows, const GridPath& path,
                            Affordable affordable) {
  // Matrices of this many terms cost next to nothing, however few the rows.
  constexpr Index kFewTerms = 256;
  // With more terms than this, working sets pay even on tall data.
  constexpr Index kManyTerms = 2048;
  const bool is_wide = path.terms > std::max(rows, kFewTerms);
  if (solves_directly(family, solver)) {
    if (!is_wide && affordable.gram) return Method::gram;
    if (is_wide && affordable.dual && path.penalty.is_quadratic()) return Method::dual;
  }
  const bool may_screen = path.penalty.selects_terms() && solver == Solver::automatic;
  return may_screen && (is_wide || path.terms > kManyTerms) ? Method::working_sets
                                                            : Method::iterative;
}

/// The flops, over terms^2, that a direct method spends on each target and split. A model costs 6
/// to form and measure, but several targets are scored from the spectrum at 10 for a whole path.
inline double direct_cost(const GridPath& path, Index targets) {
  return path.penalty.is_quadratic() && targets > 1 ? 10 : 6 * static_cast<double>(path.points);
}

}  // namespace glmsweep::detail
