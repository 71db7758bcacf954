// A family with its parameter, in the form that kernels take.
#pragma once

#include <cmath>
#include <string>

#include "glmsweep/errors.hpp"
#include "host/families/traits.hpp"

namespace glmsweep::detail {

struct FamilySpec {
  Family family = kFamilyOfAmounts;
  /// Tweedie's power, theta, or for Cox 1 with Efron's ties. It is 0 for the other families.
  double parameter = 0;
};

/// Tweedie's formulas divide by 0 at the powers 1 and 2, so it becomes Poisson or gamma there.
/// Throws InputError for a parameter that is missing or out of range.
inline FamilySpec spec_of(Family family, const FamilyParameters& given) {
  if (family == Family::cox) return {family, given.ties == Ties::efron ? 1.0 : 0.0};
  if (family == Family::negative_binomial) {
    if (given.theta && *given.theta > 0 && std::isfinite(*given.theta))
      return {family, *given.theta};
    throw InputError("the negative-binomial family needs a theta that is finite and above 0");
  }
  if (family != Family::tweedie) return {family};
  const double power = given.tweedie_power;
  if (!(power >= 1 && power <= 2)) throw InputError("the Tweedie power must be from 1 to 2");
  if (power == 1 || power == 2) return {power == 1 ? Family::poisson : Family::gamma};
  return {family, power};
}

}  // namespace glmsweep::detail
