// The loop of a batch of iterative solves: steps with a line search (step_rule.hpp) or FISTA. The
// models stay on the device. The host reads their status once an iteration, and drops those that
// finish.
#pragma once

#include "host/solvers/iterative/passes.hpp"
#include "host/solvers/iterative/step_rule.hpp"

namespace glmsweep::detail {

/// Two vectors for each model; see StoreModels.
class Store {
 public:
  Store(const Objective& objective, Index models)
      : models_(models), vectors_(objective.problem().backend, objective.size(), 2 * models) {}

  /// Stencils number the columns of this: the guesses, then the certified points.
  Mat all() const { return vectors_.view(); }
  Mat guesses() const { return all().columns(0, models_); }
  Mat certified() const { return all().columns(models_, models_); }
  Stencil from_guess(Index column) const { return {1, {column}, {1}}; }
  Stencil from_certified(Index column) const { return from_guess(models_ + column); }

  void zero() { vectors_.zero(); }
  void upload_certified(std::span<const double> vectors) { upload_guesses(vectors, models_); }
  void upload_guesses(std::span<const double> vectors, Index first = 0) {
    vectors_.upload(vectors, first * all().rows);
  }
  std::vector<double> download_certified(Index first, Index count) const {
    return vectors_.download((models_ + first) * all().rows, count * all().rows);
  }
  std::vector<double> download_certified() const { return download_certified(0, models_); }

 private:
  Index models_;
  Matrices vectors_;
};

class Descent {
 public:
  /// The kind that the options ask for.
  static Steps steps_of(const Options& options) {
    return options.solver == Solver::gradient_descent ? Steps::accelerated : Steps::quasi_newton;
  }

  /// Slot k is jobs[k].
  Descent(Objective& objective, const Store& store, std::span<const Job> jobs, Steps steps,
          double tolerance);

  /// The doubles that a slot takes.
  static Index footprint(const Problem& problem, Index terms);
  static Index footprint(const Objective& objective) {
    return footprint(objective.problem(), objective.terms());
  }

  bool is_finished() const { return active_.empty(); }
  /// Measures every active slot's trial, and accepts it or not.
  void pass();
  bool has_converged(Index slot) const { return reports_[slot].status == Status::converged; }
  /// Between pass() and step(): the slots that have just accepted a point and are not finished.
  std::vector<Index> moved() const;
  /// Between pass() and step(): drops these slots' quasi-Newton corrections.
  void forget(std::span<const Index> slots);
  /// Sets the next trials. Accelerated steps do not use the rule.
  void step(StepRule& rule);

  /// Passes and steps until all have finished or `max_passes` are spent. The rule's own work
  /// counts.
  void run(StepRule& rule, Index max_passes);

  Mat points() const { return iterates_.point; }
  Mat directions() const { return iterates_.direction; }
  /// Writes the models to the store, and returns their states.
  std::vector<ModelState> finish();

 private:
  void send_active();

  Objective& objective_;
  Backend& backend_;
  const Store& store_;
  Steps steps_;
  std::vector<Index> replicate_of_;
  /// The slots whose next pass is in float32 come first.
  std::vector<Index> active_;
  std::vector<Report> reports_;
  /// The slots that have met the tolerance without settling.
  std::vector<bool> was_unsettled_;
  GradientPass gradient_pass_;
  Buffer<ModelState> state_;
  Buffer<Report> reports_on_device_;
  /// The active slots, then their replicates.
  Buffer<Index> active_on_device_;
  Buffer<Index> forgotten_;
  Matrices vectors_;
  Matrices corrections_;
  Matrices curvatures_;
  Iterates iterates_{};
  History history_{};
};

/// Measures column k of `points` as the model of jobs[k], in one float64 pass. If `kkt_ratios` has
/// data, it gets those of MeasureModels.
std::vector<Measure> measure_jobs(GradientPass& pass, Mat points, std::span<const Job> jobs,
                                  Mat kkt_ratios);

/// Copies a model's certificate and scores into `fit`.
void record(const Objective& objective, Index replicate, const Measure& at, Fit& fit);

}  // namespace glmsweep::detail
