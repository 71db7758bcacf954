// The report's figures. Each is empty if the run has nothing for it, and has a bounded size.
#pragma once

#include "host/io/report/chart.hpp"
#include "host/io/report/predictions.hpp"
#include "host/io/run/run.hpp"

namespace glmsweep::io {

// score_figures.cpp
/// A point's path, by whatever tells the grid's paths apart; empty if there is one.
std::string path_label(const Result& result, const Point& point);
/// Whether all targets have the same chosen point.
bool has_one_choice(const Run& run);
Markup lambda_curves(const Run& run);
Markup degree_curves(const Run& run);
/// For paths of one point each that differ in more than their degree.
Markup path_curves(const Run& run);
Markup grid_map(const Run& run);

// target_figures.cpp
Markup target_scores(const Run& run);
Markup chosen_lambdas(const Run& run);
Markup chosen_degrees(const Run& run);

// confusion_figure.cpp
/// The printable name of the k-th of Model::classes.
std::string class_label(const Run& run, Index k);
Markup confusions(const Run& run, const Predictions& predictions);

// roc_figure.cpp
Markup roc_curves(const Run& run, const Predictions& predictions);

// residual_figures.cpp
/// Two figures: the observed values, and the residuals.
Markup residuals(const Run& run, const Predictions& predictions);

// model_figures.cpp
Markup coefficient_paths(const Run& run);
Markup largest_coefficients(const Run& run);
Markup band_weights(const Run& run);

// resampling_figures.cpp
Markup null_distribution(const Run& run);
Markup stability_paths(const Run& run);
Markup outer_folds(const Run& run);

// interval_figures.cpp
Markup bootstrap_intervals(const Run& run);
Markup wald_intervals(const Run& run);
Markup standard_error_table(const Run& run);

// solver_figures.cpp
Markup certificates(const Run& run);
Markup phase_times(const Run& run);

}  // namespace glmsweep::io
