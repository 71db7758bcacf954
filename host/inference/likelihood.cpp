// The likelihoods that are sums over the rows.
#include "host/inference/likelihood.hpp"

#include <algorithm>
#include <cmath>

#include "host/inference/families.hpp"
#include "kernels/families/families.hpp"

namespace glmsweep::detail::inference {
namespace {

class RowwiseLikelihood : public Likelihood {
 public:
  RowwiseLikelihood(const Problem& problem, double centre)
      : target_(problem.target()),
        ranks_(problem.collective),
        rows_(fitted_rows(problem.partition)),
        losses_(rows_.size()) {
    for (const Index row : rows_) {
      y_.push_back(target_.value(row, problem.matrix.column()) - centre);
      weights_.push_back(target_.weight(row));
    }
  }

  double log_likelihood(double precision) const override {
    return sum_rows([&](Index i) {
      const double own = precision * target_.score_weight(rows_[i]);
      return saturated_log_likelihood(target_.spec(), y_[i], own) - own * losses_[i];
    });
  }

 protected:
  Index rows() const { return std::ssize(rows_); }

  /// The sum of term(i) over the rows of all ranks.
  template <class Term>
  double sum_rows(Term term) const {
    double sum = 0;
    for (Index i = 0; i < rows(); ++i) sum += term(i);
    ranks_.sum({&sum, 1});
    return sum;
  }

  /// weight(i) term(i), for each row.
  template <class Term>
  std::vector<double> weighted(Term term) const {
    std::vector<double> values = weights_;
    for (Index i = 0; i < rows(); ++i) values[i] *= term(i);
    return values;
  }

  const Target& target_;
  Collective& ranks_;
  std::span<const Index> rows_;
  std::vector<double> y_;
  std::vector<double> weights_;
  /// Without the weights.
  std::vector<double> losses_;
};

/// A family of one output, from its functor.
template <class Functor>
class FunctorLikelihood final : public RowwiseLikelihood {
 public:
  FunctorLikelihood(const Problem& problem, double centre, Functor family)
      : RowwiseLikelihood(problem, centre), family_(family) {}

  double move_to(const HostMatrix& z) override {
    z_ = z.values;
    residuals_ = HostMatrix(rows(), 1);
    return sum_rows([&](Index i) {
      if (target_.adds_offsets()) z_[i] += target_.offset(rows_[i]);
      const RowFit<double> fit = family_.fit(y_[i], z_[i]);
      losses_[i] = fit.loss;
      residuals_(i, 0) = weights_[i] * fit.residual;
      return weights_[i] * fit.loss;
    });
  }

  HostMatrix observed_information(const TermBasis& basis) const override {
    return basis.gram(weighted([&](Index i) { return observed(i); }));
  }

  std::optional<HostMatrix> expected_information(const TermBasis& basis) const override {
    if (sum_rows([&](Index i) { return std::abs(expected(i) - observed(i)); }) == 0) return {};
    return basis.gram(weighted([&](Index i) { return expected(i); }));
  }

  /// With the mean m(z) and the variance V, the loss has the derivative (m - y) m' / V and the
  /// expected curvature m'^2 / V. The square of the first over the second is (y - m)^2 / V.
  double chi_square() const override {
    return sum_rows([&](Index i) {
      return weights_[i] * square(residuals_(i, 0) / weights_[i]) / expected(i);
    });
  }

 private:
  double observed(Index i) const { return family_.curvature(y_[i], z_[i]); }
  /// The curvature is linear in y, so its expectation is its value at the mean of y.
  double expected(Index i) const { return family_.curvature(family_.mean(z_[i]), z_[i]); }

  Functor family_;
  std::vector<double> z_;
};

/// Output k is the log-odds of class k + 1 against class 0.
class SoftmaxLikelihood final : public RowwiseLikelihood {
 public:
  explicit SoftmaxLikelihood(const Problem& problem)
      : RowwiseLikelihood(problem, 0), probabilities_(problem.outputs(), rows()) {}

  Index outputs() const override { return probabilities_.rows - 1; }

  double move_to(const HostMatrix& z) override {
    residuals_ = HostMatrix(rows(), outputs());
    return sum_rows([&](Index i) {
      const auto label = static_cast<Index>(y_[i]);
      const std::span<double> p = probabilities_.column(i);
      for (Index c = 0; c <= outputs(); ++c) p[c] = c == 0 ? 0 : z(i, c - 1);
      const double top = std::ranges::max(p);
      const double gap = top - p[label];
      double total = 0;
      for (double& entry : p) total += entry = std::exp(entry - top);
      for (double& entry : p) entry /= total;
      for (Index c = 1; c <= outputs(); ++c)
        residuals_(i, c - 1) = weights_[i] * (c == label ? -complement(i, c) : p[c]);
      losses_[i] = gap + std::log(total);
      return weights_[i] * losses_[i];
    });
  }

  /// A row's Hessian in its predictors is diag(p) - p p'.
  HostMatrix observed_information(const TermBasis& basis) const override {
    const Index size = basis.size();
    HostMatrix hessian(outputs() * size, outputs() * size);
    for (Index a = 1; a <= outputs(); ++a) {
      for (Index b = 1; b <= a; ++b) {
        const std::vector<double> diagonal = weighted([&](Index i) {
          return probabilities_(a, i) * (a == b ? complement(i, a) : probabilities_(b, i));
        });
        hessian.set_block((a - 1) * size, (b - 1) * size, basis.gram(diagonal), a == b ? 1 : -1);
      }
    }
    return hessian;
  }

 private:
  /// 1 - p for one class, which keeps its digits when p is nearly 1.
  double complement(Index i, Index own) const {
    if (probabilities_(own, i) < 0.5) return 1 - probabilities_(own, i);
    double others = 0;
    for (Index c = 0; c <= outputs(); ++c) others += c == own ? 0 : probabilities_(c, i);
    return others;
  }

  /// A column for each row.
  HostMatrix probabilities_;
};

}  // namespace

void Likelihood::add_scores(Index output, std::span<const double> direction,
                            std::span<double> scores) const {
  const std::span<const double> own = residuals_.column(output);
  for (size_t i = 0; i < scores.size(); ++i) scores[i] += own[i] * direction[i];
}

std::unique_ptr<Likelihood> make_likelihood(const Problem& problem, double centre) {
  if (problem.traits().is_survival) return make_partial_likelihood(problem);
  if (problem.traits().is_softmax) return std::make_unique<SoftmaxLikelihood>(problem);
  return with_family(problem.target().spec(),
                     [&]<class Functor>(Functor family) -> std::unique_ptr<Likelihood> {
                       return std::make_unique<FunctorLikelihood<Functor>>(problem, centre, family);
                     });
}

}  // namespace glmsweep::detail::inference
