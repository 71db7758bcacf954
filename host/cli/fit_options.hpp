// The options of `glmsweep fit`, and the checks of which of them go together.
#pragma once

#include "host/cli/commands.hpp"
#include "host/cli/option_group.hpp"

namespace glmsweep::cli {

inline constexpr const char* kStandardErrorsOption = "--standard-errors";

/// The options that make up Options::validation between them.
struct ValidationFlags {
  int folds = KFold{}.folds;
  /// 0 without --holdout.
  double holdout = 0;
  bool time_series = false;
  bool loo = false;
};

/// Parsing then writes to `fit` and `flags`.
void add_fit_options(CLI::App& app, FitCommand& fit, ValidationFlags& flags);

/// Finishes the command after parsing. Throws CLI::ValidationError for options that contradict each
/// other.
void complete_fit(const CLI::App& app, const ValidationFlags& flags, FitCommand& fit);

}  // namespace glmsweep::cli
