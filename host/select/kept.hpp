// The large arrays of a Result, which are filled only as far as the options ask.
#pragma once

#include "host/plan/validation.hpp"
#include "host/solvers/problem.hpp"

namespace glmsweep::detail {

class KeptArrays {
 public:
  /// Throws DeviceError if the host cannot hold them beside the rest of the sweep.
  KeptArrays(const Options& options, const Target& target, std::span<const GridPath> grid,
             const ValidationPlan& validation, Result& result);

  bool keeps_models() const { return !result_.path.empty() || !result_.fold_path.empty(); }

  void add_folds(Index repeat, const Partition& partition);
  /// The splits' models, and from the last repeat the fits to all rows.
  void add_models(Index repeat, Index target, const Fits& fits);
  /// [rows, outputs] of one repeat; empty unless predictions are kept.
  std::span<double> predictions(Index repeat);
  /// Frees what only verification wanted.
  void drop_unasked();

 private:
  const Options& options_;
  const Target& target_;
  const ValidationPlan& validation_;
  Result& result_;
};

}  // namespace glmsweep::detail
