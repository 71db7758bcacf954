// The distribution of a Wald statistic: Student's t, or the standard normal.
#pragma once

#include <optional>

#include "glmsweep/api.hpp"

namespace glmsweep::detail::inference {

/// The chance of a value that is further from 0 than `statistic`. With no degrees of freedom given,
/// the distribution is the normal.
double two_sided_p(double statistic, std::optional<Index> degrees);

/// The c for which the interval from -c to c has this probability, which is between 0 and 1.
double critical_value(double confidence, std::optional<Index> degrees);

}  // namespace glmsweep::detail::inference
