#include "host/inference/term_basis.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace glmsweep::detail::inference {
namespace {

/// Second moments square the condition number. Up to this one they keep ten digits.
constexpr double kMaxGramCondition = 1e3;

}  // namespace

TermBasis::TermBasis(const Design& design) : x_(design) {
  const Index terms = x_.terms();
  std::optional<Spectrum> spectrum = spectrum_from_moments();
  if (!spectrum) spectrum = spectrum_from_rows();

  const bool has_intercept = x_.problem().has_intercept();
  basis_ = HostMatrix(x_.width(), spectrum->rank() + (has_intercept ? 1 : 0));
  // The terms are centred if there is an intercept, so its column is already orthogonal to theirs.
  if (has_intercept) basis_(terms, size() - 1) = 1;
  for (Index k = 0, kept = 0; k < terms; ++k) {
    const auto vector = std::span(spectrum->vectors).subspan(k * terms, terms);
    const double value = spectrum->values[k];
    if (value == 0) {
      flat_.emplace_back(vector.begin(), vector.end());
      continue;
    }
    for (Index j = 0; j < terms; ++j) basis_(j, kept) = vector[j] / value;
    condition_ = spectrum->values[0] / value;
    ++kept;
  }
}

std::optional<Spectrum> TermBasis::spectrum_from_moments() const {
  const Index terms = x_.terms();
  const Index varying = x_.scaling().count_free(terms);
  const Eigensystem moments(backend(),
                            x_.gram(x_.problem().matrix.weights()).block(0, 0, terms, terms));
  // Each constant term has an eigenvalue of 0, and those come first.
  if (varying > 0 &&
      !(moments.values[terms - varying] * square(kMaxGramCondition) > moments.values.back())) {
    return {};
  }
  Spectrum spectrum;
  for (Index k = terms - 1; k >= 0; --k) {
    const double variance = moments.values[k] / x_.scaling().train_weight;
    spectrum.values.push_back(k >= terms - varying ? std::sqrt(variance) : 0);
    std::ranges::copy(moments.vectors.column(k), std::back_inserter(spectrum.vectors));
  }
  return spectrum;
}

Spectrum TermBasis::spectrum_from_rows() const {
  const Matrices factor = x_.factor();
  return SingularSystem(backend(), factor.view(), factor.view().top(1), x_.terms(), x_.scaling())
      .spectrum();
}

HostMatrix TermBasis::expand(const HostMatrix& s) const {
  return times(backend(), Op::plain, basis_, s);
}

HostMatrix TermBasis::reduce(const HostMatrix& g) const {
  return times(backend(), Op::transposed, basis_, g);
}

HostMatrix TermBasis::quadratic_form(const std::function<void(std::span<double>)>& apply) const {
  HostMatrix products(x_.width(), size());
  for (const auto& [first, count] : x_.column_batches(size())) {
    HostMatrix u = x_.multiply(basis_.block(0, first, x_.width(), count));
    run_jobs(backend(), count, [&](Index k) { apply(u.column(k)); });
    products.set_block(0, first, x_.multiply_transposed(u));
  }
  return reduce(products);
}

HostMatrix TermBasis::gram(std::span<const double> diagonal) const {
  if (condition_ > kMaxGramCondition) {
    return quadratic_form([&](std::span<double> v) {
      std::ranges::transform(v, diagonal, v.begin(), std::multiplies{});
    });
  }
  const Buffer<double> weights(backend(), diagonal);
  return reduce(times(backend(), Op::plain, x_.gram(weights.data()), basis_));
}

void TermBasis::drop_flat_directions(const HostMatrix& hessian) {
  constexpr double kMinCurvature = 1e-12;
  const Eigensystem curvatures(backend(), hessian);
  const Index flat =
      std::ranges::upper_bound(curvatures.values, kMinCurvature * x_.scaling().train_weight) -
      curvatures.values.begin();
  if (flat == 0) return;
  const HostMatrix directions = expand(curvatures.vectors);
  for (Index k = 0; k < flat; ++k) {
    const double norm = norm_of(directions.column(k));
    std::vector<double>& unit = flat_.emplace_back();
    for (const double entry : directions.column(k)) unit.push_back(entry / norm);
  }
  basis_ = directions.block(0, flat, directions.rows, directions.cols - flat);
}

bool TermBasis::determines(std::span<const double> combination) const {
  // The flat directions are themselves only known to within rounding.
  const double rounding = 1e-7 + 16 * std::numeric_limits<double>::epsilon() * condition_;
  const double allowed = rounding * norm_of(combination);
  return std::ranges::all_of(flat_, [&](const std::vector<double>& direction) {
    return std::abs(std::inner_product(direction.begin(), direction.end(), combination.begin(),
                                       0.0)) <= allowed;
  });
}

}  // namespace glmsweep::detail::inference
