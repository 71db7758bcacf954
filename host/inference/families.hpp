// What a likelihood needs to know of a family, beyond the loss in kernels/families.
#pragma once

#include "host/families/family_spec.hpp"

namespace glmsweep::detail::inference {

/// Whether the variance of y has a factor, the dispersion, that is estimated from the residuals.
bool has_dispersion(Family family);

/// The log-likelihood of one row whose mean is y itself. `precision` is the row's weight over the
/// dispersion. At any other mean, the log-likelihood is this less `precision` times the loss.
double saturated_log_likelihood(FamilySpec spec, double y, double precision);

}  // namespace glmsweep::detail::inference
