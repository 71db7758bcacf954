// FISTA, or accelerated proximal gradient descent, with adaptive restart. In standardised terms,
//
//     landing = prox(point - gradient / L),   trial = landing + momentum * (landing - last landing)
//
// L starts at the null model's curvature. It grows whenever a step meets more curvature than L,
// which can happen only finitely often. `direction` holds the last landing.
#pragma once

#include "kernels/ops/iterative/descent.hpp"

namespace glmsweep::detail {

/// Takes in a pass and sets each active slot's next trial.
struct AcceleratedStep {
  Iterates iterates;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    const Index slot = iterates.active[a];
    const ModelState old = iterates.state[slot];
    const ModelObjective objective = iterates.objective(old);
    double* point = iterates.point.column(slot);
    double* gradient = iterates.gradient.column(slot);
    double* trial = iterates.trial.column(slot);
    double* pass = iterates.pass.column(a);
    ModelState model = old;
    model.at = objective.measure(team, trial, pass);

    const bool first = old.passes == 0;
    const bool converged =
        model.at.kkt <= iterates.tolerance && has_settled(model.at.unsettled, iterates.tolerance);
    double met = 0;
    if (first) {
      model.lipschitz = objective.scalars().null_curvature;
    } else if (!converged) {
      const auto step = [&](Index e) { return trial[e] - point[e]; };
      const double length = objective.squared_length(team, step);
      const double bend = objective.sum(team, [&](Index e, Index j) {
        return step(e) * (pass[e] - gradient[e] - objective.penalty(j).ridge * step(e));
      });
      met = length > 0 ? bend / length : 0;
    }
    const bool accepted = met <= model.lipschitz;
    if (accepted) {
      team.for_each(iterates.size(), [&](Index e) {
        point[e] = trial[e];
        gradient[e] = pass[e];
      });
    } else {
      model = old;
      model.lipschitz = 1.25 * greater(old.lipschitz, met);
    }
    if (!converged) advance(team, slot, objective, first || !accepted, pass, model);
    ++model.passes;
    team.once([&] {
      iterates.state[slot] = model;
      iterates.report[slot] = {converged ? Status::converged : Status::moved,
                               iterates.is_all_float32()};
    });
  }

  template <class Team>
  GLMSWEEP_DEVICE void advance(Team& team, Index slot, const ModelObjective& objective,
                               bool restart, double* step, ModelState& model) const {
    const double* point = iterates.point.column(slot);
    const double* gradient = iterates.gradient.column(slot);
    double* last = iterates.direction.column(slot);
    objective.proximal_step(
        team, [&](Index) { return model.lipschitz; }, point, gradient, step);
    // The step is replaced by the landing.
    objective.for_each(team, [&](Index e, Index j) {
      step[e] = step[e] == 0 ? point[e] : objective.penalty(j).land(point[e], -step[e]);
    });
    // Momentum that points uphill is dropped.
    restart = restart ||
              objective.linear_change(team, gradient, last, [=](Index e) { return step[e]; }) > 0;
    const double momentum = restart ? 1 : (1 + sqrt(1 + 4 * square(model.momentum))) / 2;
    const double carried = restart ? 0 : (model.momentum - 1) / momentum;
    model.momentum = momentum;
    objective.for_each(team, [&](Index e, Index j) {
      const double ahead = carried * (step[e] - last[e]);
      iterates.trial(e, slot) = ahead == 0 ? step[e] : objective.penalty(j).land(step[e], ahead);
      last[e] = step[e];
    });
  }
};

}  // namespace glmsweep::detail
