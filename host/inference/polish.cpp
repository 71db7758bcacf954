// A step's size is its norm in the basis, which is the root mean square change of the predictors.
// Unlike the gradient, that does not shrink where the loss only flattens out, as it does under
// separation. So a model with no finite optimum never passes for a converged one.
#include "host/inference/polish.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace glmsweep::detail::inference {
namespace {

constexpr double kUnitRounding = 16 * std::numeric_limits<double>::epsilon();

/// These sizes are multiples of NewtonPolish::unit(). A negligible step ends the search. So does
/// one that is within the noise and has stopped shrinking. A short one hardly changes the Hessian.
constexpr double kNegligibleStep = 1e-11;
constexpr double kNoisyStep = 1e-7;
constexpr double kShortStep = 1e-3;

class NewtonPolish {
 public:
  NewtonPolish(const TermBasis& basis, Likelihood& likelihood, double usual)
      : basis_(basis), problem_(basis.x().problem()), likelihood_(likelihood), usual_(usual) {}

  Polished run(const HostMatrix& start, std::shared_ptr<const InverseInformation> inverse) {
    constexpr int kMaxRounds = 60;
    const double noise = std::clamp(kUnitRounding * basis_.condition(), kNoisyStep, kShortStep);
    Polished point = visit(start);
    if (!inverse) inverse = invert_hessian();
    // Short steps reuse a Hessian, but the result must have its own.
    bool is_current = true;
    double last_size = kInfinity;
    for (int round = 0; round < kMaxRounds && inverse; ++round) {
      const HostMatrix step = newton_step(point, *inverse);
      const double size = norm_of(step.values);
      if (!std::isfinite(size)) break;
      const bool is_slow = size > last_size / 4;
      const bool is_done = size <= kNegligibleStep * unit(point) + point.rounding() ||
                           (is_slow && size <= noise * unit(point));
      if (!is_current && (is_done || is_slow || last_size > kShortStep * unit(point))) {
        inverse = invert_hessian();
        is_current = true;
      } else if (is_done) {
        point.inverse = std::move(inverse);
        return point;
      } else {
        point = descend(point, basis_.expand(step), size);
        last_size = size;
        is_current = problem_.traits().is_least_squares;
      }
    }
    return visit(start);
  }

 private:
  /// The scale of the predictors: 1 under a link, or the residuals' root mean square.
  double unit(const Polished& point) const {
    if (!problem_.traits().is_least_squares) return 1;
    return std::sqrt(2 * point.loss / basis_.x().scaling().train_weight);
  }

  Polished visit(const HostMatrix& coefficients) {
    const double loss = likelihood_.move_to(basis_.x().multiply(coefficients));
    return {coefficients, basis_.x().multiply_transposed(likelihood_.residuals()), loss};
  }

  std::shared_ptr<const InverseInformation> invert_hessian() const {
    return InverseInformation::of(problem_.backend, likelihood_.observed_information(basis_),
                                  usual_);
  }

  /// H^-1 g in the basis, with a column for each output.
  HostMatrix newton_step(const Polished& point, const InverseInformation& inverse) const {
    HostMatrix step = basis_.reduce(point.gradient);
    HostMatrix stacked(std::ssize(step.values), 1);
    stacked.values = step.values;
    step.values = inverse.solve(problem_.backend, stacked).values;
    return step;
  }

  /// Halves the step until it lowers the loss or is short. A short step's gain can be lost in the
  /// rounding of the loss, so it is trusted.
  Polished descend(const Polished& from, const HostMatrix& step, double size) {
    double share = 1;
    while (true) {
      HostMatrix coefficients = from.coefficients;
      for (size_t k = 0; k < step.values.size(); ++k)
        coefficients.values[k] -= share * step.values[k];
      Polished to = visit(coefficients);
      to.has_moved = true;
      if (to.loss < from.loss || !(share * size > kShortStep * unit(from))) return to;
      share /= 2;
    }
  }

  const TermBasis& basis_;
  const Problem& problem_;
  Likelihood& likelihood_;
  double usual_;
};

}  // namespace

std::shared_ptr<const InverseInformation> InverseInformation::of(Backend& backend,
                                                                 const HostMatrix& h,
                                                                 double usual) {
  constexpr double kMinShare = 1e-12;
  if (!std::ranges::all_of(h.values, [](double entry) { return std::isfinite(entry); })) return {};
  Eigensystem system(backend, h);
  auto inverse = std::make_shared<InverseInformation>();
  inverse->root_ = std::move(system.vectors);
  for (Index k = 0; k < h.rows; ++k) {
    if (!(system.values[k] > kMinShare * std::max(system.values.back(), usual))) return {};
    for (double& entry : inverse->root_.column(k)) entry /= std::sqrt(system.values[k]);
  }
  return inverse;
}

HostMatrix InverseInformation::solve(Backend& backend, const HostMatrix& a) const {
  return times(backend, Op::plain, root_, times(backend, Op::transposed, root_, a));
}

std::vector<double> InverseInformation::deviations(Backend& backend, const HostMatrix& a) const {
  const HostMatrix halves = times(backend, Op::transposed, root_, a);
  std::vector<double> norms;
  for (Index j = 0; j < halves.cols; ++j) norms.push_back(norm_of(halves.column(j)));
  return norms;
}

double Polished::rounding() const {
  double total = 0;
  for (const double coefficient : coefficients.values) total += std::abs(coefficient);
  return kUnitRounding * total;
}

Polished polish(const TermBasis& basis, Likelihood& likelihood, const HostMatrix& start,
                double usual, std::shared_ptr<const InverseInformation> known) {
  return NewtonPolish(basis, likelihood, usual).run(start, std::move(known));
}

}  // namespace glmsweep::detail::inference
