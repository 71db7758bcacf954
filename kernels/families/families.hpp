// The list of families of one output. The multinomial loss is in kernels/ops/iterative/loss.hpp.
#pragma once

#include "glmsweep/options.hpp"
#include "host/families/family_spec.hpp"
#include "kernels/families/binomial.hpp"
#include "kernels/families/gamma.hpp"
#include "kernels/families/gaussian.hpp"
#include "kernels/families/negative_binomial.hpp"
#include "kernels/families/poisson.hpp"
#include "kernels/families/tweedie.hpp"

namespace glmsweep::detail {

/// Returns use(functor) for the family's functor. The compiler warns of a family that is missing.
template <class Use>
GLMSWEEP_DEVICE auto with_family(FamilySpec spec, Use use) {
  switch (spec.family) {
    case Family::gaussian:
      return use(Gaussian{});
    case Family::binomial:
      return use(Binomial{});
    case Family::poisson:
    case Family::cox:  // For its link alone. Its loss is in kernels/ops/iterative/cox.hpp.
      return use(LogLink<Poisson>{});
    case Family::gamma:
      return use(LogLink<Gamma>{});
    case Family::tweedie:
      return use(LogLink<Tweedie>{{spec.parameter}});
    case Family::negative_binomial:
      return use(LogLink<NegativeBinomial>{{spec.parameter}});
    case Family::multinomial:
      break;  // Callers take softmax's kernels for several outputs.
  }
  __builtin_unreachable();
}

GLMSWEEP_DEVICE inline bool has_identity_link(FamilySpec spec) {
  return spec.family == Family::gaussian;
}

}  // namespace glmsweep::detail
