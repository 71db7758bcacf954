// Measuring and finishing models that already have coefficients, with passes over the rows.
#pragma once

#include "host/solvers/iterative/objective.hpp"

namespace glmsweep::detail {

/// The models of these points in every split, point after point.
std::vector<ModelId> all_models(const Problem& problem, Index first_point, Index points);

/// For each split, each term's largest KKT ratio over some models; see MeasureModels.
using KktRatios = std::vector<std::vector<double>>;

/// Sets the certificates and scores of these models from their coefficients, in one pass. If the
/// penalty selects terms, it returns their KKT ratios.
KktRatios measure_on_rows(Objective& objective, std::span<const ModelId> models, Fits& fits);

/// Solves these models iteratively, from their coefficients.
void solve_from_warm_starts(Objective& objective, std::span<const ModelId> models, double tolerance,
                            Fits& fits);

/// Measures these models in float64, and goes on with those that are not solved. One that is marked
/// as settled need only meet the tolerance.
void finish_on_rows(Objective& objective, std::span<const ModelId> models, Fits& fits);
/// The same for models of which nothing is known.
void certify_on_rows(const Design& design, const GridPath& path, std::span<const ModelId> models,
                     Fits& fits);

/// A bound on what float32 products can hide of a model's certificate. Rounding a coefficient moves
/// each entry of the gradient by at most as much, in standardised units.
double float32_allowance(const Scaling& scaling, double target_sd, std::span<const double> beta);

}  // namespace glmsweep::detail
