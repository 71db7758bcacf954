// The fixture of the gaussian kernels, and the test of MeasureGaussian, which all methods share.
#include "tests/kernels/ops/gaussian_test.hpp"

#include <cmath>

namespace glmsweep::detail {

double GaussianKernelTest::Sample::mean_square(const HostMatrix& beta, Index target) const {
  const HostMatrix errors = x * beta - column_of(y, target);
  return dot_product(errors, errors) / static_cast<double>(x.rows);
}

GaussianKernelTest::Sample GaussianKernelTest::draw_sample(Index rows, Index split) {
  const double share = 1 / static_cast<double>(rows);
  const auto standardised = [&](HostMatrix matrix) {
    for (Index j = 0; j < matrix.cols; ++j) {
      const HostMatrix column = column_of(matrix, j);
      set_column(matrix, j, 1 / std::sqrt(share * dot_product(column, column)) * column);
    }
    return matrix;
  };
  // A common factor correlates the terms.
  HostMatrix x = standardised(random(rows, kTerms) + random(rows, 1) * random(1, kTerms));
  if (split == kSplits - 1) set_column(x, kLeftOutTerm, filled(rows, 1, 0));
  const HostMatrix y = standardised(x * sparse(kTerms, kTargets) + random(rows, kTargets));
  const HostMatrix averaging = share * x.transposed();
  return {x, y, averaging * x, averaging * y};
}

void GaussianKernelTest::SetUp() {
  KernelTest::SetUp();
  for (Index split = 0; split < kSplits; ++split) {
    train.push_back(draw_sample(53, split));
    Sample& held_out = test.emplace_back(draw_sample(11, split));
    held_out.y = 1.5 * held_out.y;
    held_out.rhs = 1.5 * held_out.rhs;
    for (const double sd : positive(kTargets, 1).values) scalars.push_back({sd, 1, 1.5 * 1.5});
  }
}

GaussianKernelTest::Weights GaussianKernelTest::weights_near(double ridge, double lasso) {
  Weights weights{ridge * positive(kTerms, kSplits), lasso * positive(kTerms, kSplits)};
  weights.ridge(kLeftOutTerm, kSplits - 1) = kLeftOut;
  for (Index split = 0; split < kSplits; ++split) weights.lasso(5, split) = 0;
  return weights;
}

GaussianBatch GaussianKernelTest::put_batch(const Weights& weights,
                                            const std::vector<HostMatrix>& coefficients) {
  return {put_all({train[0].moments, train[1].moments}),
          put_all({train[0].rhs, train[1].rhs}),
          put(weights.ridge),
          put(weights.lasso),
          put_array(lambdas),
          put_array(scalars),
          put_all(coefficients)};
}

std::vector<HostMatrix> GaussianKernelTest::some_coefficients() {
  std::vector out{0.1 * sparse(kTerms, kModelsOfSplit), 0.1 * sparse(kTerms, kModelsOfSplit)};
  for (Index m = 0; m < kModelsOfSplit; ++m) out.back()(kLeftOutTerm, m) = 0;
  return out;
}

double GaussianKernelTest::ridge_of(const Weights& weights, Place at, Index j) const {
  const double weight = weights.ridge(j, at.split);
  return weight == kLeftOut ? 0 : lambdas[at.point] * weight;
}

double GaussianKernelTest::lasso_of(const Weights& weights, Place at, Index j) const {
  const double target_sd = scalars[at.split * kTargets + at.target].sd;
  return lambdas[at.point] * weights.lasso(j, at.split) / target_sd;
}

double GaussianKernelTest::violation_of(const Weights& weights, Place at, const HostMatrix& beta,
                                        Index j) const {
  const Sample& rows = train[at.split];
  const double gradient = dot_product(column_of(rows.moments, j), beta) - rows.rhs(j, at.target) +
                          ridge_of(weights, at, j) * beta(j, 0);
  return std::abs(least_subgradient(beta(j, 0), gradient, lasso_of(weights, at, j)));
}

double GaussianKernelTest::kkt_of(const Weights& weights, Place at, const HostMatrix& beta) const {
  return max_over(kTerms, [&](Index j) { return violation_of(weights, at, beta, j); });
}

double GaussianKernelTest::unsettled_of(const Weights& weights, Place at,
                                        const HostMatrix& beta) const {
  const double decrease = sum_over(kTerms, [&](Index j) {
    const double curvature = ridge_of(weights, at, j) + lasso_of(weights, at, j) / 10;
    return std::pow(violation_of(weights, at, beta, j), 2) / curvature;
  });
  const double penalty = sum_over(kTerms, [&](Index j) {
    const double size = std::abs(beta(j, 0));
    return size * (lasso_of(weights, at, j) + ridge_of(weights, at, j) * size / 2);
  });
  const double objective = train[at.split].mean_square(beta, at.target) / 2 + penalty;
  return decrease / std::min(objective, 100 * std::max(0.5 - objective, penalty));
}

namespace {

using GaussianKernels = GaussianKernelTest;
GLMSWEEP_TEST_ON_DEVICES(GaussianKernels);

GLMSWEEP_TEST_KERNELS(GaussianKernels, MomentsGiveTheErrorsOfTheRowsAndTheCertificate,
                      MeasureGaussian) {
  const Weights weights = weights_near(1, 1);
  const std::vector<HostMatrix> betas = some_coefficients();
  const auto products = [&](const std::vector<Sample>& samples) {
    return put_all({samples[0].moments * betas[0], samples[1].moments * betas[1]});
  };
  const Index models = kSplits * kModelsOfSplit;
  for (const bool is_iterative : {false, true}) {
    GaussianMeasure* out = put_array(std::vector<GaussianMeasure>(models));
    launch(MeasureGaussian{put_batch(weights, betas), products(train),
                           put_all({test[0].moments, test[1].moments}),
                           put_all({test[0].rhs, test[1].rhs}), products(test), is_iterative, out},
           models);
    const std::vector<GaussianMeasure> measures = fetch_array(out, models);
    for (Index m = 0; m < models; ++m) {
      SCOPED_TRACE(m);
      const Place at = place_of(m);
      const HostMatrix beta = column_of(betas[at.split], at.column());
      const GaussianMeasure& measure = measures[m];
      GLMSWEEP_EXPECT_CLOSE(measure.kkt, kkt_of(weights, at, beta));
      GLMSWEEP_EXPECT_CLOSE(measure.train.value, train[at.split].mean_square(beta, at.target));
      GLMSWEEP_EXPECT_CLOSE(measure.test.value, test[at.split].mean_square(beta, at.target));
      GLMSWEEP_EXPECT_CLOSE(measure.train.magnitude, dot_product(beta, beta) + 1);
      GLMSWEEP_EXPECT_CLOSE(measure.test.magnitude, dot_product(beta, beta) + 1.5 * 1.5);
      GLMSWEEP_EXPECT_CLOSE(measure.unsettled, is_iterative ? unsettled_of(weights, at, beta) : 0);
    }
  }
}

}  // namespace
}  // namespace glmsweep::detail
