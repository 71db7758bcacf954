// What to fit, how to validate it, and where. docs/model.md has the formulas.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "glmsweep/dataset.hpp"

namespace glmsweep {

enum class Family {
  gaussian,
  binomial,
  multinomial,
  /// These four predict the mean exp(z).
  poisson,
  gamma,
  tweedie,
  negative_binomial,
  /// Proportional hazards. y has two columns: the time, and 1 for an event or 0 for censoring.
  cox,
};

/// How a Cox model treats events at the same time.
enum class Ties { efron, breslow };

/// What some families need beside their name. Each is ignored by the other families.
struct FamilyParameters {
  /// The variance of a Tweedie target is its mean to this power, which is from 1 to 2.
  double tweedie_power = 1.5;
  /// That of a negative binomial target is mean + mean^2 / theta. It has no default.
  std::optional<double> theta = {};
  Ties ties = Ties::efron;
};

/// Multiplies the weight of each class's rows in training. Scores use the weights as given.
struct ClassWeights {
  /// Give every class the same total weight.
  bool balanced = false;
  /// Or else labels of y, each with a weight above 0. A class that is not listed has 1.
  std::vector<std::pair<double, double>> of_labels = {};
};

/// Shuffled folds of equal size, stratified by class if there are classes.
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

/// An expanding window: the rows, in their order, are cut into folds + 1 blocks of equal size, and
/// split k trains on blocks 0 to k and is scored on block k + 1.
struct TimeSeries {
  int folds = 10;
};

/// Each row is held out in turn: in closed form for gaussian ridge, and by refits otherwise.
struct LeaveOneOut {};

/// Fit on all rows only. The last point of the grid is chosen.
struct NoValidation {};

/// Row indices of the whole data, from 0. A row counts as often as it is listed, as in a bootstrap
/// sample, and any may be in neither list.
struct ListedSplit {
  std::vector<Index> train;
  std::vector<Index> test;
};

/// Any splits. Those that are neither folds nor a growing window each cost a sweep of their own.
struct ListedSplits {
  std::vector<ListedSplit> splits;
};

using Validation =
    std::variant<KFold, FoldIds, Holdout, TimeSeries, LeaveOneOut, NoValidation, ListedSplits>;

/// One path of an explicit grid.
struct Path {
  double l1_ratio = 0;
  /// Empty for an automatic list.
  std::vector<double> lambdas = {};
  /// Unset to run the path at each of Options::degrees.
  std::optional<int> degree = {};
  /// Empty for Options::penalty_factors.
  std::vector<double> penalty_factors = {};
};

/// docs/validation.md defines these.
enum class Metric {
  /// For amounts.
  mse,
  mae,
  r2,
  /// For classes.
  logloss,
  error,
  auc,
  /// For Cox and the families that predict exp(z).
  deviance,
  /// For Cox.
  cindex,
  /// For amounts: Pearson's, of the predictions with y.
  correlation,
  /// For classes.
  balanced_error,
  average_precision,
};

/// For multinomial: the share of rows whose class is not among the k likeliest.
constexpr Metric top_k_error(int k) { return static_cast<Metric>((1 << 20) + k); }

enum class Selection {
  /// The best cv_mean; ties go to the larger lambda.
  min,
  /// The largest lambda on the best point's path within one cv_se of it.
  one_se,
  /// Of all points within one cv_se of the best: the lowest degree, and then the largest lambda on
  /// that degree's best path.
  simplest,
};

enum class Solver {
  /// Direct solves for gaussian where they are affordable; else preconditioned descent.
  automatic,
  /// Accelerated proximal gradient descent: no matrix is factorised.
  gradient_descent,
};

enum class Precision {
  float64,
  /// Prepared rows and their products are float32; centring and sums are float64. x itself stays in
  /// the type that it was given in.
  float32,
};

enum class StandardErrors {
  none,
  /// From the model's own variance function.
  classical,
  /// The sandwich estimate HC0. With Options::groups, each group is a cluster.
  robust,
};

/// The counts include the models of permutations, half-samples, resamples and outer folds.
struct Progress {
  Index models_done = 0;
  Index models = 0;
  /// From 0 to 1, for estimating the time left. It allows for models at small lambdas taking
  /// longer.
  double share_of_work = 0;
};

/// What warnings call things. Whatever has no name here is given by its number.
struct Names {
  std::vector<std::string> features = {};
  std::vector<std::string> targets = {};
  /// Of the labels 0, 1, 2, ...
  std::vector<std::string> labels = {};
};

/// Spreads a sweep over MPI ranks. All of them call sweep() with the same options, and get the same
/// Result or an exception with the same cause.
struct Ranks {
  /// MPI_Comm_c2f(your communicator).
  int communicator = 0;
  /// Whether every rank's Dataset is the whole data. If not, each has rows of its own, with their
  /// fold ids or groups, and the whole data is those of rank 0, then rank 1, and so on.
  bool have_all_rows = false;
};

/// Saves a sweep's finished parts as it goes.
struct Checkpointing {
  /// Empty for none. It is made by the first save, and is yours to remove.
  std::string folder = {};
  /// Go on from what the folder holds, if anything. If not, the first save removes what is there
  /// of any other sweep.
  bool resume = false;
  /// The least time between saves. Cancelling saves too.
  double seconds = 10;
};

/// Set members by name, as in `{.family = Family::binomial, .tolerance = 1e-9}`. Later releases
/// keep the order of these members but may add others between them.
struct Options {
  /// Unset: binomial if the target takes exactly two values, else gaussian.
  std::optional<Family> family = {};
  bool intercept = true;
  /// Penalise each coefficient times its term's standard deviation on the model's training rows.
  bool standardize = true;

  /// Multiply each feature's penalty; 0 leaves it unpenalised. Empty for all 1. A product of
  /// features takes the largest of their factors, unless there is one factor for each term.
  std::vector<double> penalty_factors = {};

  /// The grid is degrees x l1_ratios x lambdas. An l1-ratio of 0 is ridge, and 1 the lasso.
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
  /// A number for each row. KFold and Holdout hold out rows with the same one together, and the
  /// resampling below honours them too.
  std::vector<Index> groups = {};
  /// For KFold and Holdout: how many shuffles to average over.
  int repeats = 1;
  std::uint64_t seed = 0;
  /// Unset: mse for gaussian, logloss for classes, and else deviance.
  std::optional<Metric> metric = {};
  Selection selection = Selection::min;
  /// Choose one point for all targets, by their mean score.
  bool select_shared = false;

  /// A model has converged when its certificate is at most this. Unset: 1e-6, or 1e-4 in float32.
  std::optional<double> tolerance = {};
  /// The most passes over the rows that an iterative solver spends on one model.
  Index max_iterations = 10000;
  Solver solver = Solver::automatic;
  Precision precision = Precision::float64;
  /// Re-solve the chosen model and a sample of the others with the reference solver.
  bool verify = false;

  /// "auto", "cpu", "cuda" or "cuda:N". Only "auto" ever falls back to the CPU.
  std::string device = "auto";
  /// -1 takes all processors that the job may use, or OMP_NUM_THREADS if that is set. So does 0,
  /// except that it gives a small job one thread.
  int threads = 0;
  /// The bytes that the sweep may take on its device, beside your own arrays. 0 for what is free.
  Index memory = 0;
  /// A cudaStream_t of that GPU, on which the sweep queues its work. Null for one of its own.
  void* stream = nullptr;
  std::optional<Ranks> ranks = {};
  Checkpointing checkpoint = {};

  /// Fill Result::path.
  bool keep_path = false;
  /// Fill Result::fold_path and Result::folds.
  bool keep_folds = false;
  /// Fill Result::predictions.
  bool keep_predictions = false;
  /// Fill Result::traces.
  bool keep_traces = false;
  Names names = {};

  FamilyParameters family_parameters = {};
  ClassWeights class_weights = ClassWeights();
  /// Bounds on the coefficients, in the data's units. Each list has one number for all terms, one
  /// for each feature, or one for each term; it is empty for no bound. Given for each feature, they
  /// leave products of features free. A bound may be infinite.
  std::vector<double> lower = {};
  std::vector<double> upper = {};
  /// A group number for each feature. The L1 penalty then selects whole groups: the group lasso.
  std::vector<Index> feature_groups = {};
  /// Make each term's coefficients in all classes of a multinomial model one group.
  bool group_classes = false;
  /// A band number for each feature, for banded ridge. Each ridge path is then run with
  /// `band_samples` sets of band weights, of which the first is equal and the others are drawn.
  std::vector<Index> bands = {};
  int band_samples = 30;

  /// Each of these four is 0 for none; docs/resampling.md describes them. Repeat the whole search
  /// on this many shuffles of y.
  int permutations = 0;
  /// Solve each L1 path on this many half-samples, in complementary pairs.
  int stability = 0;
  /// Fit the chosen point to this many resamples.
  int bootstrap = 0;
  /// Repeat the whole search inside each of this many outer folds.
  int nested = 0;
  /// A term is stable if at least this share of the half-samples select it. It is above 0.5.
  double stability_threshold = 0.75;
  /// For a chosen model at lambda 0.
  StandardErrors standard_errors = StandardErrors::none;
  /// The coverage of the intervals from the bootstrap and from standard errors.
  double confidence = 0.95;

  /// If set, takes the place of `validation`: each point is fitted once, to all rows, and scored on
  /// these. Their arrays must outlive the sweep. Every rank gives all of them.
  std::optional<Dataset> validation_set = {};
  /// Are scored too, in Result::other_scores, but choose nothing.
  std::vector<Metric> other_metrics = {};
  /// Fill Result::error.
  bool keep_error = false;

  /// Called on the sweep's own thread. An exception from it ends the sweep and reaches the caller.
  std::function<void(const Progress&)> progress = {};

  /// `tolerance`, or the default for `precision`.
  GLMSWEEP_API double tolerance_in_use() const;
};

}  // namespace glmsweep
