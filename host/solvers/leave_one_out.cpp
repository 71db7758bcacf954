#include "host/solvers/leave_one_out.hpp"

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {

LeftOutRidge::LeftOutRidge(const Problem& /*problem*/, const Scaling& /*full_fit*/,
                           std::span<const GridPath> /*grid*/) {
  throw InputError("closed-form leave-one-out is not implemented");
}

Matrices LeftOutRidge::residuals(Index /*target*/, const Fits& /*fits*/) const {
  throw InputError("closed-form leave-one-out is not implemented");
}

}  // namespace glmsweep::detail
