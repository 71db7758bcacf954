// The list of families of one output. The multinomial is in kernels/ops/core/softmax.hpp.
#pragma once

#include "glmsweep/options.hpp"
#include "kernels/families/binomial.hpp"
#include "kernels/families/gaussian.hpp"

namespace glmsweep::detail {

/// Returns use(functor) for the family's functor.
template <class Use>
GLMSWEEP_DEVICE auto with_family(Family family, Use use) {
  return family == Family::binomial ? use(Binomial{}) : use(Gaussian{});
}

}  // namespace glmsweep::detail
