#include "host/inference/target_fit.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "host/base/host_limits.hpp"
#include "host/inference/families.hpp"

namespace glmsweep::detail::inference {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

/// The certificate of docs/model.md at lambda 0. `design` is the target's own.
double certificate(const Design& design, const HostMatrix& gradient) {
  const Problem& problem = design.problem();
  const Scaling& scaling = design.scalings().back();
  double largest = 0;
  for (Index j = 0; j < design.terms() + (problem.has_intercept() ? 1 : 0); ++j) {
    // The classes' gradients sum to 0, so this sum is the size of the first class's.
    double sum = 0;
    for (Index k = 0; k < gradient.cols; ++k) {
      largest = std::max(largest, std::abs(gradient(j, k)));
      sum += gradient(j, k);
    }
    largest = std::max(largest, std::abs(sum));
  }
  const double spread = problem.traits().standardises_target ? scaling.target_sd() : 1;
  return largest / scaling.train_weight / spread /
         design.null_model(problem.partition.full_fit()).steepness();
}

}  // namespace

TargetFitter::TargetFitter(const Problem& problem, Index terms, const Clusters& clusters)
    : clusters_(clusters),
      rows_(std::ssize(fitted_rows(problem.partition.of_all_ranks()))),
      outputs_(std::max<Index>(problem.outputs() - 1, 1)),
      design_(problem, terms),
      basis_(checked_design()) {
  if (problem.traits().is_survival) {
    // A term can vary and yet be the same within each risk set, as when it follows the strata.
    const auto likelihood = make_partial_likelihood(problem);
    likelihood->move_to(HostMatrix(basis_.x().rows(), 1));
    basis_.drop_flat_directions(likelihood->observed_information(basis_));
  }
  list_estimates();
}

const Design& TargetFitter::checked_design() const {
  const Index terms = design_.terms();
  const Index coefficients = outputs_ * (design_.scalings().back().count_free(terms) +
                                         (problem().has_intercept() ? 1 : 0));
  if (rows_ <= coefficients) {
    throw InputError(fmt::format(
        "standard errors need more rows than coefficients, but there are {} rows and {} "
        "coefficients; use fewer features or a lower degree",
        rows_, coefficients));
  }

  // A few matrices of all coefficients are held at once, and each worker has one of the terms.
  constexpr double kMatrices = 8;
  Backend& backend = problem().backend;
  const Index size = outputs_ * (terms + 1);
  const double bytes =
      sizeof(double) * (kMatrices * square(static_cast<double>(size)) +
                        backend.tuning().workers * square(static_cast<double>(terms + 1)));
  const auto room = static_cast<double>(std::min(backend.meter().left(), free_host_bytes()));
  if (bytes > room) {
    throw DeviceError(fmt::format(
        "the standard errors of {} coefficients would need {} of memory, but {} is left; use fewer "
        "features or a lower degree, or give the sweep more memory",
        size, describe_bytes(bytes), describe_bytes(room)));
  }
  const Index most = std::min(backend.tuning().max_eigen_rows, backend.tuning().max_svd_rows);
  if (size > most) {
    throw DeviceError(
        fmt::format("standard errors are limited to {} coefficients, but the model has {}; use "
                    "fewer features or a lower degree",
                    most, size));
  }
  return design_;
}

void TargetFitter::list_estimates() {
  const Index terms = design_.terms();
  HostMatrix combinations(terms + 1, terms + 1);
  const auto add = [&](Index place, const std::vector<double>& combination) {
    if (!basis_.determines(combination)) return collinear_.push_back(place);
    std::ranges::copy(combination, combinations.column(std::ssize(determined_)).begin());
    determined_.push_back(place);
  };
  if (problem().has_intercept()) {
    // It is the prediction at x = 0, where a standardised term is -centre / sd.
    std::vector<double> origin(terms + 1, 1);
    for (Index j = 0; j < terms; ++j)
      origin[j] = scaling().sd[j] > 0 ? -scaling().centre(j) / scaling().sd[j] : 0;
    add(0, origin);
  }
  for (Index j = 0; j < terms; ++j) {
    std::vector<double> alone(terms + 1);
    alone[j] = 1;
    if (scaling().sd[j] > 0) add(1 + j, alone);
  }

  const HostMatrix own =
      basis_.reduce(combinations.block(0, 0, terms + 1, std::ssize(determined_)));
  combinations_ = HostMatrix(outputs_ * own.rows, outputs_ * own.cols);
  for (Index k = 0; k < outputs_; ++k) combinations_.set_block(k * own.rows, k * own.cols, own);
}

HostMatrix TargetFitter::standardise(std::span<const double> model, double centre) const {
  const Index terms = design_.terms();
  const bool is_softmax = problem().traits().is_softmax;
  HostMatrix coefficients(terms + 1, outputs_);
  for (Index k = 0; k < outputs_; ++k) {
    const auto given = [&](Index place) {
      return is_softmax ? model[(k + 1) * (terms + 1) + place] - model[place] : model[place];
    };
    long double at_centre = static_cast<long double>(given(0)) - centre;
    for (Index j = 0; j < terms; ++j) {
      coefficients(j, k) = given(1 + j) * scaling().sd[j];
      at_centre += static_cast<long double>(given(1 + j)) * scaling().centre(j);
    }
    if (problem().has_intercept()) coefficients(terms, k) = static_cast<double>(at_centre);
  }
  return coefficients;
}

void TargetFitter::unstandardise(const HostMatrix& coefficients, double centre,
                                 std::span<double> model) const {
  const Index terms = design_.terms();
  const Index classes = problem().outputs();
  // A softmax model's coefficients sum to 0 over the classes.
  HostMatrix all(terms + 1, classes);
  all.set_block(0, classes - outputs_, coefficients);
  for (Index j = 0; j <= terms && problem().traits().is_softmax; ++j) {
    double sum = 0;
    for (Index k = 0; k < classes; ++k) sum += all(j, k);
    for (Index k = 0; k < classes; ++k) all(j, k) -= sum / static_cast<double>(classes);
  }
  for (Index k = 0; k < classes; ++k) {
    const std::span<double> beta = model.subspan(k * (terms + 1), terms + 1);
    long double intercept = static_cast<long double>(all(terms, k)) + centre;
    for (Index j = 0; j < terms; ++j) {
      beta[1 + j] = scaling().sd[j] > 0 ? all(j, k) / scaling().sd[j] : 0;
      intercept -= static_cast<long double>(beta[1 + j]) * scaling().centre(j);
    }
    if (problem().has_intercept()) beta[0] = static_cast<double>(intercept);
  }
}

std::vector<double> TargetFitter::classical_errors(const Likelihood& likelihood,
                                                   const Polished& optimum) {
  if (!shared_errors_.empty()) return shared_errors_;
  const std::optional<HostMatrix> expected = likelihood.expected_information(basis_);
  const auto inverse =
      expected ? InverseInformation::of(problem().backend, *expected, 0) : optimum.inverse;
  if (!inverse) return {};
  std::vector<double> errors = inverse->deviations(problem().backend, combinations_);
  if (problem().traits().is_least_squares) shared_errors_ = errors;
  return errors;
}

std::vector<double> TargetFitter::robust_errors(const Likelihood& likelihood,
                                                const Polished& optimum) const {
  return sandwich_errors(basis_, likelihood, clusters_,
                         optimum.inverse->solve(problem().backend, combinations_));
}

// A row or a cluster that alone determines a coefficient is left with no residual, so the sandwich
// misses its variance. The error is then far below the one that the mean deviance would give.
void TargetFitter::check_robust_errors(const Polished& optimum, std::span<const double> errors,
                                       TargetFit& fit) const {
  constexpr double kSuspicious = 0.25;
  constexpr double kOnlyRounding = 1e-6;
  const std::vector<double> unscaled =
      optimum.inverse->deviations(problem().backend, combinations_);
  const double spread = std::sqrt(2 * optimum.loss / static_cast<double>(rows_));
  for (Index m = 0; m < std::ssize(errors); ++m) {
    const Index output = problem().outputs() - outputs_ + m / std::ssize(determined_);
    const Index place = determined_[m % determined_.size()];
    const double share = errors[m] / (spread * unscaled[m]);
    if (share < kSuspicious) fit.understated.push_back(place);
    if (share < kOnlyRounding) fit.errors[output * (design_.terms() + 1) + place] = kUndefined;
  }
}

TargetFit TargetFitter::fit(Index target, std::vector<double> model) {
  const Designs designs(design_, target, 1);
  const Design& own = designs[0];
  const FamilyTraits& traits = problem().traits();
  // A target far from 0 would lose its residuals' digits if it were not centred.
  const double centre =
      traits.standardises_target ? own.scalings().back().centre(scaling().target()) : 0;
  const double usual =
      scaling().train_weight * own.null_model(problem().partition.full_fit()).curvature;
  const auto likelihood = make_likelihood(own.problem(), centre);
  const Polished optimum =
      polish(basis_, *likelihood, standardise(model, centre), usual, shared_inverse_);
  if (traits.is_least_squares) shared_inverse_ = optimum.inverse;
  if (optimum.has_moved) unstandardise(optimum.coefficients, centre, model);

  const bool estimates_dispersion = has_dispersion(problem().target().family());
  TargetFit fit{.coefficients = std::move(model),
                .has_moved = optimum.has_moved,
                .kkt = certificate(own, optimum.gradient),
                .dispersion = estimates_dispersion ? kUndefined : 1,
                .log_likelihood = kUndefined};
  fit.errors.assign(fit.coefficients.size(), kUndefined);
  if (!optimum.inverse) return fit;

  // The precision is the largest of the given weights over the dispersion.
  const double heaviest = problem().target().heaviest_weight();
  const double chi_square = estimates_dispersion ? likelihood->chi_square() : 0;
  const double precision =
      estimates_dispersion ? static_cast<double>(residual_df()) / chi_square : heaviest;
  const bool is_robust = problem().options.standard_errors == StandardErrors::robust;
  const std::vector<double> errors =
      is_robust ? robust_errors(*likelihood, optimum) : classical_errors(*likelihood, optimum);
  if (std::ssize(errors) < combinations_.cols) return fit;

  auto error = errors.begin();
  for (Index k = problem().outputs() - outputs_; k < problem().outputs(); ++k) {
    for (const Index place : determined_) {
      fit.errors[k * (design_.terms() + 1) + place] = *error++ /
                                                      (is_robust ? 1 : std::sqrt(precision)) /
                                                      (place == 0 ? 1 : scaling().sd[place - 1]);
    }
  }
  fit.has_optimum = true;
  const double rounding = optimum.rounding() + (traits.is_least_squares ? 0 : 1e-10);
  fit.is_exact = (is_robust || estimates_dispersion) && !traits.is_survival &&
                 optimum.loss <= usual * square(rounding);
  // Cox's deviance says nothing of its scale.
  if (is_robust && !fit.is_exact && !traits.is_survival) check_robust_errors(optimum, errors, fit);
  fit.dispersion = heaviest / precision;
  // By convention, least squares has the variance of maximum likelihood here: RSS / n.
  if (!(fit.is_exact && estimates_dispersion)) {
    fit.log_likelihood = likelihood->log_likelihood(
        traits.is_least_squares ? static_cast<double>(rows_) / chi_square : precision);
  }
  return fit;
}

}  // namespace glmsweep::detail::inference
