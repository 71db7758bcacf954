// What to fit, how to validate it, and where. docs/model.md has the formulas.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep {

enum class Family { gaussian, binomial };

/// Shuffled folds of equal size, stratified by class for a binomial target.
struct KFold {
  int folds = 10;
};

/// A fold number for each row. Rows numbered -1 always train.
struct FoldIds {
  std::vector<Index> ids;
};

/// One shuffled split that holds out this share of the rows, stratified like KFold.
struct Holdout {
  double fraction = 0.2;
};

/// Fit on all rows only. The last point of the grid is chosen.
struct NoValidation {};

using Validation = std::variant<KFold, FoldIds, Holdout, NoValidation>;

/// One path of an explicit grid.
struct Path {
  double l1_ratio = 0;
  /// Empty for an automatic list.
  std::vector<double> lambdas = {};
  /// Unset to run the path at each of Options::degrees.
  std::optional<int> degree = {};
};

enum class Selection {
  /// The best cv_mean; ties go to the larger lambda.
  min,
  /// The largest lambda on the best point's path within one cv_se of it.
  one_se,
};

enum class Solver {
  /// Direct solves for gaussian; preconditioned descent for binomial.
  automatic,
  /// Accelerated proximal gradient descent: no matrix is factorised.
  gradient_descent,
};

struct Progress {
  Index models_done = 0;
  Index models = 0;
};

/// Set members by name, as in `{.family = Family::binomial, .tolerance = 1e-9}`. Later releases
/// keep the order of these members but may add others between them.
struct Options {
  /// Unset: binomial if the target takes exactly two values, else gaussian.
  std::optional<Family> family = {};
  bool intercept = true;
  /// Penalise each coefficient times its term's standard deviation on the model's training rows.
  bool standardize = true;

  /// The grid is degrees x l1_ratios x lambdas. This release fits l1-ratio 0 (ridge) only.
  std::vector<double> l1_ratios = {0};
  std::vector<int> degrees = {1};
  /// In any order; 0 is the unpenalised fit. Empty for an automatic list.
  std::vector<double> lambdas = {};
  /// The length of an automatic list, and its smallest value over its largest.
  int n_lambdas = 100;
  std::optional<double> lambda_min_ratio = {};
  /// If not empty, takes the place of l1_ratios and lambdas.
  std::vector<Path> paths = {};

  Validation validation = KFold{};
  std::uint64_t seed = 0;
  Selection selection = Selection::min;

  /// A model has converged when its certificate is at most this.
  double tolerance = 1e-6;
  /// The most passes over the rows that an iterative solver spends on one model.
  Index max_iterations = 10000;
  Solver solver = Solver::automatic;
  /// Re-solve the chosen model and a sample of the others with the reference solver.
  bool verify = false;

  /// "auto", "cpu", "cuda" or "cuda:N". Only "auto" ever falls back to the CPU.
  std::string device = "auto";
  /// 0 takes OpenMP's default.
  int threads = 0;

  /// Fill Result::path.
  bool keep_path = false;
  /// Fill Result::fold_path and Result::folds.
  bool keep_folds = false;

  /// Called on the sweep's own thread. An exception from it ends the sweep and reaches the caller.
  std::function<void(const Progress&)> progress = {};
};

}  // namespace glmsweep
