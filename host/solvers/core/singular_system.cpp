#include "host/solvers/core/singular_system.hpp"

#include <cmath>
#include <limits>

namespace glmsweep::detail {
namespace {

/// The singular value that rounding alone could give this direction. The data's own rounding is
/// relative to its entries, which are large against their spread if the mean is far from 0.
double noise_floor(const double* direction, const Scaling& scaling, Index terms, double largest) {
  double offsets = 0;
  for (Index j = 0; j < terms; ++j) {
    if (scaling.sd[j] > 0) offsets += square(direction[j] * scaling.centre(j) / scaling.sd[j]);
  }
  return std::numeric_limits<double>::epsilon() *
         (largest * static_cast<double>(terms + 64) + 2 * std::sqrt(offsets));
}

}  // namespace

SingularSystem::SingularSystem(Backend& backend, Mat factor, Mat targets, Index terms,
                               const Scaling& scaling)
    : backend_(backend), vectors_(backend, terms, terms) {
  // X = Q R and Q' y = z. With R = U diag(sigma) V', U' z is all that is needed of y.
  const Matrices r(backend, terms, terms);
  const Matrices z(backend, terms, targets.rows);
  const Matrices u(backend, terms, terms);
  const Matrices vt(backend, terms, terms);
  const Buffer<double> values(backend, terms);
  backend.launch(Transpose{factor, r.view()}, terms, terms);
  backend.launch(Transpose{targets, z.view()}, targets.rows, terms);
  backend.svd(r.view(), u.view(), values.data(), vt.view());
  backend.launch(Transpose{vt.view(), vectors_.view()}, terms, terms);

  projections_ = product(backend, Op::transposed, u.all(), Op::plain, z.all()).download();
  spectrum_ = {values.download(), vectors_.download()};
  const double largest = spectrum_.values[0];
  for (Index k = 0; k < terms; ++k) {
    const double floor = noise_floor(&spectrum_.vectors[k * terms], scaling, terms, largest);
    if (spectrum_.values[k] <= floor) spectrum_.values[k] = 0;
  }
}

std::vector<double> SingularSystem::solve(std::span<const double> lambdas, Index target) const {
  // beta = V diag(sigma / (sigma^2 + lambda)) U' z
  const Index terms = std::ssize(spectrum_.values);
  std::vector<double> filtered;
  for (const double lambda : lambdas) {
    for (Index k = 0; k < terms; ++k) {
      const double sigma = spectrum_.values[k];
      filtered.push_back(sigma > 0 ? projections_[target * terms + k] / (sigma + lambda / sigma)
                                   : 0);
    }
  }
  return product(backend_, vectors_.view(), filtered);
}

}  // namespace glmsweep::detail
