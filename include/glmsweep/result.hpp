// What a sweep returns. Arrays are flat and row-major, with their shapes given in brackets.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"

namespace glmsweep {

/// A product of features, as their column numbers from 0: {0, 0, 2} is x0^2 * x2.
using Term = std::vector<Index>;

/// One point of the grid. Scores are in Result::metric, and are means over the targets.
struct Point {
  Index path = 0;
  int degree = 1;
  double l1_ratio = 0;
  double lambda = 0;
  /// NaN without validation.
  double cv_mean = 0;
  /// NaN with fewer than two splits.
  double cv_se = 0;
  /// The score of the fit to all rows, on those rows.
  double train_mean = 0;
  /// Coefficients of that fit that are not 0, over all outputs, the intercepts aside.
  Index nonzero = 0;
  /// The worst certificate over the point's splits and its fit to all rows.
  double kkt = 0;
  /// Whether all of those fits met the tolerance and settled, with no separation found.
  bool converged = false;
};

/// The chosen point's fit to all rows. Outputs are the targets, or the classes in sorted order; a
/// binomial model has one, for its later class.
struct GLMSWEEP_API Model {
  Family family = Family::gaussian;
  Index features = 0;
  /// The terms of the grid's highest degree, lower degrees first.
  std::vector<Term> terms;
  /// The sorted labels; empty if there are no classes.
  std::vector<double> classes;
  /// [outputs, 1 + terms] in the data's own units, intercept first.
  std::vector<double> coefficients;
  /// Of this fit alone, and the worst over its outputs.
  double kkt = 0;
  bool converged = false;
  FamilyParameters family_parameters = {};
  /// Whether it was fitted with these RowExtras. New rows must then have them too.
  bool has_offset = false;
  bool has_exposure = false;

  Index outputs() const { return std::ssize(coefficients) / (1 + std::ssize(terms)); }

  /// [rows, outputs]: means for amounts, probabilities for classes, and relative risks for Cox.
  std::vector<double> predict(const MatrixView& x) const;
  std::vector<double> predict(const MatrixView& x, const RowExtras& extras) const;
  /// The score of each target on these rows, computed on the host.
  std::vector<double> score(const Dataset& data, Metric metric) const;

  /// Writes a folder that `glmsweep predict` reads too. It must be new, empty or an earlier save.
  /// Throws InputError, or std::system_error if a write fails.
  void save(const std::string& folder) const;
  /// From such a folder, or from a run folder of the command or of Python.
  static Model load(const std::string& folder);
};

/// One coefficient of the fits to all rows, at some points of a path.
struct Trace {
  Index output = 0;
  Index term = 0;
  /// Indices into Result::points, and the coefficient at each.
  std::vector<Index> points;
  std::vector<double> coefficients;
};

/// Models by their coefficients that are not 0, as SciPy's CSR. A row is one output of one model,
/// and the columns are the intercept and then the terms.
struct SparseModels {
  std::vector<double> data;
  std::vector<Index> indices;
  std::vector<Index> indptr;
};

/// How the sweep ran.
struct Plan {
  /// "cpu" or "cuda:N"; the hardware's name; why it was taken.
  std::string device;
  std::string device_name;
  std::string device_reason;
  int threads = 0;
  /// The memory budget, and the most that the device's buffers took of it, in bytes.
  Index memory = 0;
  Index peak_memory = 0;
  /// Whether x was too large for the budget, and went through it in tiles.
  bool streams = false;
  int ranks = 1;
  /// What the ranks divided among them: "rows", "targets" or "splits". Empty for one rank.
  std::string division;
  /// What this rank gave to the ranks' sums and gathers.
  Index bytes_exchanged = 0;
  /// The models that this rank took from a checkpoint.
  Index resumed_models = 0;
  /// The methods that ran, such as "eigen" or "qr".
  std::vector<std::string> methods;
  /// Passes over the rows, summed over the models that took part in each. Forming one Hessian or
  /// one set of moments counts as a pass too.
  Index passes = 0;
  Index hessians = 0;
  /// Loss-and-gradient evaluations of a whole batch.
  Index evaluations = 0;
  /// Whether the arithmetic was on the entries of x that are not 0, whichever form x was given in.
  bool is_sparse = false;
};

struct Phase {
  std::string name;
  double seconds = 0;
};

struct Timing {
  /// Loading the back end and creating its context.
  double device_start = 0;
  /// Everything else but verification: checks, every transfer, all fits and the choice.
  double sweep = 0;
  double verify = 0;
  /// The parts of `sweep`.
  std::vector<Phase> phases;
};

/// The largest differences from the reference solver over the models that it re-solved.
struct Verification {
  Index models = 0;
  /// The sweep's objective less the reference's, relative to the null model's loss.
  double objective = 0;
  /// Root mean square difference of predictions on the training rows, over sd(y) for gaussian.
  double prediction = 0;
  /// Difference of standardised coefficients. It is not judged: the optimum may not be unique.
  double coefficient = 0;
  /// The sweep's worst certificate as the reference recomputes it.
  double kkt = 0;
  bool passed = false;
  /// Relative difference of a fold's held-out loss, or of the training loss of a fit to all rows.
  double score = 0;
};

/// The permutation test of the best score.
struct Permutations {
  /// [shuffles, targets]: the best cv_mean of each shuffle's search.
  std::vector<double> scores;
  /// The rest have an entry for each target. This is the same score for y as it was given.
  std::vector<double> observed;
  /// (1 + shuffles that score as well) / (1 + shuffles)
  std::vector<double> p_values;
  /// The same against each shuffle's best standardised score over all targets.
  std::vector<double> family_wise_p_values;
};

/// Stability selection. A term is selected if its coefficient is not 0 in some output.
struct Stability {
  Index half_samples = 0;
  double threshold = 0;
  /// [points, terms]: the share of half-samples that select the term. It is NaN on ridge paths, as
  /// are the next two.
  std::vector<double> frequencies;
  /// [points]: how many terms a half-sample selects, on average, anywhere from the top of the path
  /// down to this point.
  std::vector<double> selected;
  /// [points]: the bound on the expected number of false selections among the terms whose frequency
  /// reaches the threshold in that same stretch.
  std::vector<double> false_selections;
  /// The point at which the stable terms are read: the chosen one, or the best with an L1 penalty.
  Index point = 0;
  /// [terms]: the highest frequency from the top of that point's path down to it.
  std::vector<double> highest;
};

struct Bootstrap {
  /// [resamples, outputs, 1 + terms]
  std::vector<double> coefficients;
  /// [outputs, 1 + terms]: their standard deviation, and the ends of their percentile interval.
  std::vector<double> se;
  std::vector<double> low;
  std::vector<double> high;
  double confidence = 0;
};

/// Nested cross-validation.
struct Nested {
  /// [outer folds, targets]: the point that each inner search chose, with its inner scores. An
  /// automatic list is made anew in each, so its lambda need not be among Result::points.
  std::vector<Point> chosen;
  /// [outer folds, targets]: that model's score on the outer fold, or NaN if it has none there.
  std::vector<double> target_scores;
  /// [outer folds]: their means over the targets.
  std::vector<double> scores;
  /// The mean of those, and its standard error.
  double mean = 0;
  double se = 0;
  /// [rows]: the outer fold that holds each row out, from 0, or -1.
  std::vector<Index> folds;
};

/// One coefficient of an unpenalised fit, with its Wald test and interval.
struct InferenceRow {
  /// As in Model. A multinomial model's rows compare each later class with the first.
  Index output = 0;
  /// An index into Model::terms, or -1 for the intercept.
  Index term = 0;
  double coefficient = 0;
  double se = 0;
  double statistic = 0;
  double p_value = 0;
  double low = 0;
  double high = 0;
};

struct Inference {
  StandardErrors kind = StandardErrors::classical;
  double confidence = 0;
  /// Output after output, each with its intercept first if it has one.
  std::vector<InferenceRow> rows;
  /// The rows of the data less the coefficients that they determine.
  Index residual_df = 0;
  /// Whether the statistics follow Student's t with those degrees of freedom, and not the normal.
  bool uses_t = false;
  /// The rest have an entry for each target. The dispersion is Pearson's chi-square over
  /// residual_df, or 1 for a family that fixes it.
  std::vector<double> dispersion;
  std::vector<double> log_likelihood;
  std::vector<double> aic;
  std::vector<double> bic;
};

/// The validation scores in one of Options::other_metrics.
struct OtherScores {
  Metric metric = Metric::mse;
  /// [points]: as Point::cv_mean.
  std::vector<double> cv_means;
  /// [targets]: each one's score at its chosen point, and the standard error of that. Without
  /// validation, it is the score on the training rows.
  std::vector<double> chosen;
  std::vector<double> chosen_se;
};

struct Result {
  /// Ordered by degree, then path as given, then lambda descending.
  std::vector<Point> points;
  /// An index into `points` for each target. Classes are one target.
  std::vector<Index> chosen;
  /// For each target, its chosen point with that target's own scores and certificate.
  std::vector<Point> chosen_points;
  /// [points, targets]
  std::vector<double> cv_means;
  Metric metric = Metric::mse;
  /// For each gaussian target, the chosen model's weighted mean squared residual (RSS / n).
  std::vector<double> sigma2;
  Index repeats = 1;
  /// Over all repeats, one repeat after another.
  Index splits = 0;
  /// points x (splits + 1) x targets. A validation set is one split, but adds no models.
  Index models = 0;

  /// [points, outputs, 1 + terms], fitted on all rows. A lower degree is padded with zeros.
  std::vector<double> path;
  /// [splits, points, outputs, 1 + terms]
  std::vector<double> fold_path;
  /// [repeats, rows]: the split that holds each row out, from 0, or -1.
  std::vector<Index> folds;
  /// [repeats, rows, outputs]: the chosen point's out-of-fold predictions, as Model::predict gives
  /// them; NaN for a row that is never held out.
  std::vector<double> predictions;
  /// The first target's 30 largest standardised coefficients, largest first, at up to 41 points of
  /// its chosen path. Unlike `path`, they cost little time or memory.
  std::vector<Trace> traces;
  /// [terms]: standard deviations on all rows, or root mean squares without an intercept. A
  /// coefficient times its term's is its standardised size.
  std::vector<double> term_scales;

  Plan plan;
  Timing seconds;
  std::optional<Verification> verification;
  std::vector<std::string> warnings;

  Model model;
  /// For a sparse x, each takes the place of `path` or `fold_path` if that would exceed 256 MiB and
  /// be mostly zeros.
  SparseModels sparse_path;
  SparseModels sparse_fold_path;
  /// With Options::bands: their distinct numbers, sorted, and the weights [paths, bands] of each
  /// Point::path, which sum to 1.
  std::vector<Index> bands;
  std::vector<double> band_weights;

  /// Each is set if the options ask for it.
  std::optional<Permutations> permutations;
  std::optional<Stability> stability;
  std::optional<Bootstrap> bootstrap;
  std::optional<Nested> nested;
  std::optional<Inference> inference;

  std::vector<OtherScores> other_scores;
  /// For classes: the chosen point's held-out Metric::error, or without validation that of its
  /// training rows. It stays unset if the folds' models are too large to hold for this.
  std::optional<double> error;

  const Model& best_model() const { return model; }
  /// Any point's fit to all rows, with that point's certificate. It needs Options::keep_path.
  GLMSWEEP_API Model model_at(Index point) const;
};

}  // namespace glmsweep
