// Ridge regression from standardised moments: (A + lambda diag(penalty)) beta = c.
#pragma once

#include "kernels/matrix.hpp"
#include "kernels/ops/penalty.hpp"

namespace glmsweep::detail {

/// One path of models for each of some splits. Model m is split m / points, point m % points.
struct RidgeBatch {
  /// Indexed like a tile: A is the top-left block of `terms`, and c tops the last column.
  Mats moments;
  /// A column for each split; 0 marks a term that is left out.
  Mat penalty;
  Index terms;
  const double* lambdas;
  /// A column for each point, [beta, 0..., -1], so that its product with a row is the residual.
  Mats coefficients;

  GLMSWEEP_ANYWHERE Index points() const { return coefficients.first.cols; }
  GLMSWEEP_ANYWHERE Index target() const { return moments.first.rows - 1; }
  GLMSWEEP_DEVICE double* beta(Index model) const {
    return coefficients[model / points()].column(model % points());
  }
  GLMSWEEP_DEVICE double ridge_of(Index j, Index model) const {
    return ridge(lambdas[model % points()], penalty(j, model / points()));
  }
};

/// Sets beta = 0. An item is a model.
struct StartCoefficients {
  RidgeBatch batch;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index model) const {
    double* beta = batch.beta(model);
    team.for_each(batch.target() + 1, [&](Index j) { beta[j] = j == batch.target() ? -1 : 0; });
  }
};

GLMSWEEP_DEVICE inline double inverse_root(double penalty) {
  return penalty > 0 ? 1 / sqrt(penalty) : 0;
}

/// out = R A R with R = diag(penalty)^-1/2, in which the penalty is lambda I. A term that is left
/// out gets the largest diagonal entry, so that it does not look like lost rank. An item is a
/// column of one split's matrix.
struct BuildSpectral {
  RidgeBatch batch;
  Mats out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index k = item / batch.terms;
    const Index j = item % batch.terms;
    const double* penalty = batch.penalty.column(k);
    const double root = inverse_root(penalty[j]);
    const double filler =
        root > 0 ? 0 : team.max(batch.terms, [&](Index i) { return inverse_root(penalty[i]); });
    team.for_each(batch.terms, [&](Index i) {
      out[k](i, j) =
          inverse_root(penalty[i]) * batch.moments[k](i, j) * root + (i == j ? square(filler) : 0);
    });
  }
};

/// Given R A R = V diag(d) V', replaces V by R V and sets filtered(j, l) = (V' R c)_j /
/// (d_j + lambda_l), so that beta = R V filtered. An item is an eigenvector of one split.
struct FilterSpectrum {
  RidgeBatch batch;
  Mats vectors;
  const double* values;
  Mats filtered;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index k = item / batch.terms;
    const Index j = item % batch.terms;
    double* vector = vectors[k].column(j);
    const double projection = team.sum(batch.terms, [&](Index i) {
      vector[i] *= inverse_root(batch.penalty(i, k));
      return vector[i] * batch.moments[k](i, batch.target());
    });
    team.for_each(batch.points(), [&](Index l) {
      const double pivot = values[item] + batch.lambdas[l];
      filtered[k](j, l) = pivot > 0 ? projection / pivot : 0;
    });
  }
};

/// The columns that go with each Cholesky system. The first two are solved for.
enum SystemColumn : Index { kSolution, kProbe, kSquaredNorms, kSystemColumns };

/// A fixed vector with no pattern, whose solution reveals the smallest eigenvalue.
GLMSWEEP_DEVICE inline double probe(Index j) {
  const double turns = 0.6180339887498949 * square(static_cast<double>(j + 1));
  return turns - floor(turns) - 0.5;
}

/// What brings a model's system to a unit diagonal.
GLMSWEEP_DEVICE inline double equilibrate(const RidgeBatch& batch, Index j, Index model) {
  return 1 / sqrt(1 + batch.ridge_of(j, model));
}

/// Writes the equilibrated systems of the models from `first`. An item is a column of a system.
struct BuildSystems {
  RidgeBatch batch;
  Index first;
  Mats systems;
  Mats sides;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index slot = item / batch.terms;
    const Index j = item % batch.terms;
    const Index model = first + slot;
    const Mat moments = batch.moments[model / batch.points()];
    const double scale = equilibrate(batch, j, model);
    const double squares = team.sum(batch.terms, [&](Index i) {
      const double entry = i == j ? 1 : equilibrate(batch, i, model) * moments(i, j) * scale;
      systems[slot](i, j) = entry;
      return square(entry);
    });
    team.once([&] {
      sides[slot](j, kSolution) = moments(j, batch.target()) * scale;
      sides[slot](j, kProbe) = probe(j);
      sides[slot](j, kSquaredNorms) = squares;
    });
  }
};

/// Copies out each solution, and estimates its system's condition number as the Frobenius norm
/// times the larger of two lower bounds on the inverse's norm. An item is a system.
struct ReadSystems {
  RidgeBatch batch;
  Index first;
  Mats factors;
  Mats sides;
  const int* failed;
  double* condition;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index slot) const {
    const Index model = first + slot;
    const Index n = batch.terms;
    if (failed[slot] != 0) {
      team.once([&] { condition[model] = kInfinity; });
      return;
    }
    const Mat side = sides[slot];
    double* beta = batch.beta(model);
    team.for_each(n, [&](Index j) { beta[j] = side(j, kSolution) * equilibrate(batch, j, model); });
    const double norm = sqrt(team.sum(n, [&](Index j) { return side(j, kSquaredNorms); }));
    const double by_probe = team.sum(n, [&](Index j) { return square(side(j, kProbe)); }) /
                            team.sum(n, [&](Index j) { return side(j, kProbe) * probe(j); });
    const double by_pivot = team.max(n, [&](Index j) { return 1 / square(factors[slot](j, j)); });
    team.once([&] { condition[model] = norm * greater(by_probe, by_pivot); });
  }
};

/// Ridge as least squares: out = [diag(sqrt(lambda penalty)) | factor's first `terms` columns].
/// Householder QR is most accurate with the heavy rows first. An item is a term.
struct StackPenalty {
  Mat factor;
  const double* penalty;
  double lambda;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    const double root = penalty[j] > 0 ? sqrt(ridge(lambda, penalty[j])) : 1;
    team.for_each(out.rows, [&](Index i) {
      out(i, j) = i == j ? root : 0;
      out(i, out.cols / 2 + j) = factor(i, j);
    });
  }
};

struct MeanSquare {
  double value;
  /// The size of the terms that cancelled in it.
  double magnitude;
};

struct RidgeMeasure {
  double kkt;
  MeanSquare train;
  MeanSquare test;
};

/// Certificates and mean squared errors from the products of the training and held-out moments
/// with the coefficients. An item is a model.
struct MeasureRidge {
  RidgeBatch batch;
  Mats train_products;
  Mats test_moments;
  Mats test_products;
  RidgeMeasure* out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index model) const {
    const Index k = model / batch.points();
    const Index l = model % batch.points();
    const double* beta = batch.beta(model);
    const auto mean_square = [&](Mat moments, Mat products) {
      return MeanSquare{
          team.sum(moments.rows, [&](Index j) { return beta[j] * products(j, l); }),
          team.sum(moments.rows, [&](Index j) { return square(beta[j]) * moments(j, j); })};
    };
    const double kkt = team.max(batch.terms, [&](Index j) {
      return fabs(train_products[k](j, l) + batch.ridge_of(j, model) * beta[j]);
    });
    const MeanSquare train = mean_square(batch.moments[k], train_products[k]);
    const MeanSquare test = mean_square(test_moments[k], test_products[k]);
    team.once([&] { out[model] = {kkt, train, test}; });
  }
};

}  // namespace glmsweep::detail
