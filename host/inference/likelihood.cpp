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
      : family_(problem.target().spec()), ranks_(problem.collective) {
    const Target& target = problem.target();
    for (const Index number : fitted_rows(problem.partition)) {
      rows_.push_back({target.value(number, problem.matrix.column()) - centre,
                       target.adds_offsets() ? target.offset(number) : 0, target.weight(number),
                       target.score_weight(number)});
    }
  }

  double log_likelihood(double precision) const override {
    return sum_rows([&](Index i) {
      const double own = precision * row(i).score_weight;
      return saturated_log_likelihood(family_, row(i).y, own) - own * row(i).loss;
    });
  }

 protected:
  struct Row {
    double y;
    double offset;
    double weight;
    double score_weight;
    /// Without the weight.
    double loss = 0;
  };

  Index rows() const { return std::ssize(rows_); }
  const Row& row(Index i) const { return rows_[i]; }
  /// Returns it with the row's weight.
  double record_loss(Index i, double loss) {
    rows_[i].loss = loss;
    return rows_[i].weight * loss;
  }

  /// The sum of term(i) over the rows of all ranks.
  template <class Term>
  double sum_rows(Term term) const {
    double sum = 0;
    for (Index i = 0; i < rows(); ++i) sum += term(i);
    ranks_.sum({&sum, 1});
    return sum;
  }

  /// Each row's weight times term(i).
  template <class Term>
  std::vector<double> weighted(Term term) const {
    std::vector<double> values(rows_.size());
    for (Index i = 0; i < rows(); ++i) values[i] = row(i).weight * term(i);
    return values;
  }

 private:
  FamilySpec family_;
  Collective& ranks_;
  std::vector<Row> rows_;
};

/// A family of one output, from its functor.
template <class Functor>
class FunctorLikelihood final : public RowwiseLikelihood {
 public:
  FunctorLikelihood(const Problem& problem, double centre, Functor family)
      : RowwiseLikelihood(problem, centre), family_(family) {}

  double move_to(const HostMatrix& z) override {
    z_ = z.values;
    HostMatrix& derivatives = new_residuals(rows());
    return sum_rows([&](Index i) {
      z_[i] += row(i).offset;
      const RowFit<double> fit = family_.fit(row(i).y, z_[i]);
      derivatives(i, 0) = row(i).weight * fit.residual;
      return record_loss(i, fit.loss);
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
      return row(i).weight * square(residuals()(i, 0) / row(i).weight) / expected(i);
    });
  }

 private:
  double observed(Index i) const { return family_.curvature(row(i).y, z_[i]); }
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
    HostMatrix& derivatives = new_residuals(rows());
    return sum_rows([&](Index i) {
      const auto label = static_cast<Index>(row(i).y);
      const std::span<double> p = probabilities_.column(i);
      for (Index c = 0; c <= outputs(); ++c) p[c] = c == 0 ? 0 : z(i, c - 1);
      const double top = std::ranges::max(p);
      const double gap = top - p[label];
      double total = 0;
      for (double& entry : p) total += entry = std::exp(entry - top);
      for (double& entry : p) entry /= total;
      for (Index c = 1; c <= outputs(); ++c)
        derivatives(i, c - 1) = row(i).weight * (c == label ? -complement(i, c) : p[c]);
      return record_loss(i, gap + std::log(total));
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
