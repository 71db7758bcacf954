// Ridge regression from standardised moments: (A + lambda diag(ridge)) beta = c.
#pragma once

#include "kernels/ops/core/gaussian_batch.hpp"

namespace glmsweep::detail {

GLMSWEEP_DEVICE inline double inverse_root(double weight) {
  return weight > 0 ? 1 / sqrt(weight) : 0;
}

/// out = R A R with R = diag(ridge)^-1/2, in which the penalty is lambda I. A term that is left
/// out gets the largest diagonal entry, so that it does not look like lost rank. An item is a
/// column of one split's matrix.
struct BuildSpectral {
  GaussianBatch batch;
  Mats out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index terms = batch.terms();
    const Index k = item / terms;
    const Index j = item % terms;
    const double* ridge = batch.ridge.column(k);
    const double root = inverse_root(ridge[j]);
    const double filler =
        root > 0 ? 0 : team.max(terms, [&](Index i) { return inverse_root(ridge[i]); });
    team.for_each(terms, [&](Index i) {
      out[k](i, j) =
          inverse_root(ridge[i]) * batch.moments[k](i, j) * root + (i == j ? square(filler) : 0);
    });
  }
};

/// Replaces V by R V. An item is a column of one split's matrix.
struct RestoreScales {
  Mat ridge;
  Mats vectors;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index k = item / vectors.first.cols;
    double* vector = vectors[k].column(item % vectors.first.cols);
    team.for_each(ridge.rows, [&](Index i) { vector[i] *= inverse_root(ridge(i, k)); });
  }
};

/// filtered(j, model) = projections(j, target) / (d_j + lambda), for the ascending eigenvalues d
/// of each split. It is 0 unless d_j is above `least` times the largest. An item is a model.
struct FilterSpectrum {
  Mats projections;
  const double* values;
  double least;
  const double* lambdas;
  Mats filtered;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index n = projections.first.rows;
    const Index k = item / filtered.first.cols;
    const Index model = item % filtered.first.cols;
    const double lambda = lambdas[model / projections.first.cols];
    const double* projection = projections[k].column(model % projections.first.cols);
    const double* d = values + k * n;
    const double floor = greater(least * d[n - 1], -lambda);
    double* out = filtered[k].column(model);
    team.for_each(n, [&](Index j) { out[j] = d[j] > floor ? projection[j] / (d[j] + lambda) : 0; });
  }
};

/// The columns that go with each Cholesky system. The targets' right-hand sides follow, and all but
/// the first are solved for.
enum SystemColumn : Index { kSquaredNorms, kProbe, kSystemColumns };

/// A fixed vector with no pattern, whose solution reveals the smallest eigenvalue.
GLMSWEEP_DEVICE inline double probe(Index j) {
  const double turns = 0.6180339887498949 * square(static_cast<double>(j + 1));
  return turns - floor(turns) - 0.5;
}

/// What brings a system to a unit diagonal.
GLMSWEEP_DEVICE inline double equilibrate(const GaussianModel& model, Index j) {
  return 1 / sqrt(1 + model.penalty(j).ridge);
}

/// Writes the equilibrated systems from `first` on. An item is a column of a system.
struct BuildSystems {
  GaussianBatch batch;
  Index first;
  Mats systems;
  Mats rhs;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index slot = item / batch.terms();
    const Index j = item % batch.terms();
    const GaussianModel model(batch, first + slot, 0);
    const double scale = equilibrate(model, j);
    const double squares = team.sum(batch.terms(), [&](Index i) {
      const double entry = i == j ? 1 : equilibrate(model, i) * model.hessian(i, j) * scale;
      systems[slot](i, j) = entry;
      return square(entry);
    });
    team.for_each(kSystemColumns + batch.targets(), [&](Index c) {
      rhs[slot](j, c) = c == kSquaredNorms ? squares
                        : c == kProbe      ? probe(j)
                                           : batch.rhs[model.split](j, c - kSystemColumns) * scale;
    });
  }
};

/// Copies out each solution, and estimates its system's condition number as the Frobenius norm
/// times the larger of two lower bounds on the inverse's norm. An item is a system.
struct ReadSystems {
  GaussianBatch batch;
  Index first;
  Mats factors;
  Mats rhs;
  const int* failed;
  double* condition;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index slot) const {
    const Index system = first + slot;
    const Index n = batch.terms();
    if (failed[slot] != 0) {
      team.once([&] { condition[system] = kInfinity; });
      return;
    }
    const GaussianModel model(batch, system, 0);
    const Mat own_rhs = rhs[slot];
    team.for_each(Entries{n, batch.targets()}, [&](Index j, Index target) {
      batch.beta(system, target)[j] = own_rhs(j, kSystemColumns + target) * equilibrate(model, j);
    });
    const double norm = sqrt(team.sum(n, [&](Index j) { return own_rhs(j, kSquaredNorms); }));
    const double by_probe = team.sum(n, [&](Index j) { return square(own_rhs(j, kProbe)); }) /
                            team.sum(n, [&](Index j) { return own_rhs(j, kProbe) * probe(j); });
    const double by_pivot = team.max(n, [&](Index j) { return 1 / square(factors[slot](j, j)); });
    team.once([&] { condition[system] = norm * greater(by_probe, by_pivot); });
  }
};

/// Ridge as least squares: out = [diag(roots) | factor's first `terms` columns].
/// Householder QR is most accurate with the heavy rows first. An item is a term.
struct StackPenalty {
  Mat factor;
  const double* roots;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    team.for_each(out.rows, [&](Index i) {
      out(i, j) = i == j ? roots[j] : 0;
      out(i, out.cols / 2 + j) = factor(i, j);
    });
  }
};

}  // namespace glmsweep::detail
