// The list of families of one output. The multinomial loss is in kernels/ops/iterative/loss.hpp.
#pragma once

#include "glmsweep/options.hpp"
#include "kernels/families/binomial.hpp"
#include "kernels/families/gaussian.hpp"

namespace glmsweep::detail {

/// Returns use(functor) for the family's functor. The compiler warns of a family that is missing.
template <class Use>
GLMSWEEP_DEVICE auto with_family(Family family, Use use) {
  switch (family) {
    case Family::gaussian:
      return use(Gaussian{});
    case Family::binomial:
      return use(Binomial{});
    case Family::multinomial:
      break;  // Callers take softmax's kernels for several outputs.
  }
  __builtin_unreachable();
}

}  // namespace glmsweep::detail
