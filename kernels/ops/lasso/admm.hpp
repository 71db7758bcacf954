// Gaussian L1 models by relaxed ADMM, in its Douglas-Rachford form. With a state v for each model,
//
//     beta = prox(v),  x = (A + rho I)^-1 (c + rho (2 beta - v)),  v += relaxation (x - beta),
//
// where prox is that of the whole penalty over rho. So all models of a split share one inverse, and
// a step of them all is one matrix product. An item is a model.
#pragma once

#include "kernels/ops/core/gaussian_batch.hpp"

namespace glmsweep::detail {

struct AdmmModel {
  PathPoint at;
  /// Its column of the states, and its column of `in` and `out`.
  Index slot;
  Index column;
  double rho;
};

struct AdmmStep {
  const GaussianBatch* batches;
  const AdmmModel* models;
  Mat states;
  /// x, or no data to leave v as it is.
  Mat in;
  /// The next right-hand side, or else beta.
  Mat out;
  bool continues;

  static constexpr double kRelaxation = 1.8;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const PathPoint at = models[item].at;
    const GaussianModel model(batches[at.batch], at.system, at.target);
    double* beta = batches[at.batch].beta(at.system, at.target);
    double* v = states.column(models[item].slot);
    const Index column = models[item].column;
    const double rho = models[item].rho;
    if (in.data != nullptr) {
      team.for_each(out.rows, [&](Index j) { v[j] += kRelaxation * (in(j, column) - beta[j]); });
    }
    team.for_each(out.rows, [&](Index j) {
      const double shrunk = model.penalty(j).prox(v[j], rho);
      beta[j] = model.is_free(j) ? shrunk : 0;
      out(j, column) = continues ? model.rhs[j] + rho * (2 * beta[j] - v[j]) : beta[j];
    });
  }
};

/// From in = A beta: the factor by which each model's gradient must still shrink to meet the
/// tolerance and to settle.
struct MeasureAdmm {
  const GaussianBatch* batches;
  const AdmmModel* models;
  Mat in;
  double tolerance;
  double* excess;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const PathPoint at = models[item].at;
    const GaussianModel model(batches[at.batch], at.system, at.target);
    const double* beta = batches[at.batch].beta(at.system, at.target);
    const double* image = in.column(models[item].column);
    const double kkt = model.certificate(team, beta, image);
    const double unsettled = model.unsettled(team, beta, image);
    team.once([&] { excess[item] = greater(kkt / tolerance, excess_of(unsettled, tolerance)); });
  }
};

}  // namespace glmsweep::detail
