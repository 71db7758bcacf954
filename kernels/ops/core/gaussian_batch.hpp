// Gaussian models from standardised moments: minimise beta' A beta / 2 - c . beta + penalty.
#pragma once

#include "kernels/matrix.hpp"
#include "kernels/ops/core/settling.hpp"

namespace glmsweep::detail {

/// The ridge weight of a term that is left out of a split's models.
inline constexpr double kLeftOut = -1;

/// Of one target in one split.
struct TargetScalars {
  /// What the target was divided by.
  double sd;
  /// The mean square of the standardised target on the training and the held-out rows.
  double train_square;
  double test_square;
};

/// One path of models for each of some splits and targets. Models are ordered by split, then
/// point, then target; a system is what the targets of a split and a point share.
struct GaussianBatch {
  /// For each split: A, and a column c for each target.
  Mats moments;
  Mats rhs;
  /// The penalty's weights, a column for each split.
  Mat ridge;
  Mat lasso;
  const double* lambdas;
  /// Target after target, for each split.
  const TargetScalars* scalars;
  /// For each split, a column for each of its models.
  Mats coefficients;
  /// Null, or for each term: 1 if it may not be below 0, -1 if it may not be above 0, and else 0.
  const double* signs = nullptr;

  GLMSWEEP_ANYWHERE Index terms() const { return moments.first.rows; }
  GLMSWEEP_ANYWHERE Index splits() const { return moments.count; }
  GLMSWEEP_ANYWHERE Index targets() const { return rhs.first.cols; }
  GLMSWEEP_ANYWHERE Index points() const { return coefficients.first.cols / targets(); }
  GLMSWEEP_DEVICE double* beta(Index system, Index target) const {
    return coefficients[system / points()].column(system % points() * targets() + target);
  }
};

/// A model of one of several batches that differ only in their penalties.
struct PathPoint {
  Index batch;
  Index system;
  Index target;
};

/// A system's penalty for one target. It is also the quadratic of ActiveSet.
struct GaussianModel {
  /// The ridge only shrinks down a path, so a model's matrix never exceeds that of its basis.
  static constexpr bool kIsUnderBasis = true;

  GLMSWEEP_DEVICE GaussianModel(const GaussianBatch& batch, Index system, Index target)
      : split(system / batch.points()),
        hessian(batch.moments[split]),
        rhs(batch.rhs[split].column(target)),
        scalars(batch.scalars[split * batch.targets() + target]),
        lambda(batch.lambdas[system % batch.points()]),
        lasso_lambda(lesser(lambda / scalars.sd, 1e308)),
        ridge_weights(batch.ridge.column(split)),
        lasso_weights(batch.lasso.column(split)),
        signs(batch.signs) {}

  GLMSWEEP_DEVICE TermPenalty penalty(Index j) const {
    const double sign = signs != nullptr ? signs[j] : 0;
    return {penalty_at(lambda, greater(ridge_weights[j], 0.0)),
            penalty_at(lasso_lambda, lasso_weights[j]), sign > 0 ? 0 : -kInfinity,
            sign < 0 ? 0 : kInfinity};
  }
  GLMSWEEP_DEVICE bool is_free(Index j) const { return ridge_weights[j] != kLeftOut; }
  GLMSWEEP_DEVICE static double sd(Index /*j*/) { return 1; }
  template <class Team>
  GLMSWEEP_DEVICE static void correct(Team& /*team*/, const double* /*d*/, double* /*out*/) {}

  /// The largest entry of the violation, given image = A beta.
  template <class Team>
  GLMSWEEP_DEVICE double certificate(Team& team, const double* beta, const double* image) const {
    return team.max(hessian.rows, [&](Index j) { return fabs(violation(j, beta, image)); });
  }
  /// The share of settling.hpp, likewise.
  template <class Team>
  GLMSWEEP_DEVICE double unsettled(Team& team, const double* beta, const double* image) const {
    const double decrease = team.sum(hessian.rows, [&](Index j) {
      return decrease_bound(violation(j, beta, image), penalty(j), 1);
    });
    const double explained =
        team.sum(hessian.rows, [&](Index j) { return beta[j] * (2 * rhs[j] - image[j]); });
    const double penalties =
        team.sum(hessian.rows, [&](Index j) { return penalty(j).value(beta[j]); });
    const double loss = greater(scalars.train_square - explained, 0.0) / 2;
    return decrease / settling_scale(loss, penalties, 0.5);
  }
  GLMSWEEP_DEVICE double violation(Index j, const double* beta, const double* image) const {
    return penalty(j).violation(beta[j], image[j] - rhs[j] + penalty(j).ridge * beta[j]);
  }

  Index split;
  Mat hessian;
  const double* rhs;
  TargetScalars scalars;
  double lambda;
  double lasso_lambda;
  const double* ridge_weights;
  const double* lasso_weights;
  const double* signs;
};

struct MeanSquare {
  double value;
  /// The size of the terms that cancelled in it.
  double magnitude;
};

struct GaussianMeasure {
  double kkt;
  MeanSquare train;
  MeanSquare test;
  /// It is measured only for a model that was solved iteratively.
  double unsettled = 0;
};

/// Certificates and mean squared errors, from the products of the training and held-out A with the
/// coefficients. An item is a model.
struct MeasureGaussian {
  GaussianBatch batch;
  Mats train_products;
  Mats test_moments;
  Mats test_rhs;
  Mats test_products;
  bool is_iterative;
  GaussianMeasure* out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index target = item % batch.targets();
    const Index column = item % batch.coefficients.first.cols;
    const GaussianModel model(batch, item / batch.targets(), target);
    const double* beta = batch.beta(item / batch.targets(), target);
    const double* product = train_products[model.split].column(column);
    // The mean of (x . beta - y)^2 is beta' A beta - 2 c . beta + the mean of y^2.
    const auto mean_square = [&](Mat moments, const double* rhs, const double* image, double y) {
      const Triple sums = team.sum3(batch.terms(), [&](Index j) {
        return Triple{beta[j] * (image[j] - 2 * rhs[j]), square(beta[j]) * moments(j, j), 0};
      });
      return MeanSquare{sums.first + y, sums.second + y};
    };
    const double kkt = model.certificate(team, beta, product);
    const MeanSquare train =
        mean_square(model.hessian, model.rhs, product, model.scalars.train_square);
    const MeanSquare test =
        mean_square(test_moments[model.split], test_rhs[model.split].column(target),
                    test_products[model.split].column(column), model.scalars.test_square);
    const double unsettled = is_iterative ? model.unsettled(team, beta, product) : 0;
    team.once([&] { out[item] = {kkt, train, test, unsettled}; });
  }
};

}  // namespace glmsweep::detail
