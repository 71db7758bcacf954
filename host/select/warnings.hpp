// What the user should know about a sweep. Findings are counted as it runs, so that each kind gets
// one warning however many targets and repeats there are.
#pragma once

#include <map>

#include "host/select/grid_advice.hpp"

namespace glmsweep::detail {

class Findings {
 public:
  Findings(const Options& options, const Target& target);

  /// Once for each repeat. The fit to all rows counts only where `with_full_fit` is set.
  void add_partition(const Problem& problem, bool with_full_fit);
  void add_fits(Index target, const Fits& fits, bool with_full_fit);
  void add_scores(Index target, const SplitScores& scores);
  /// A shared choice is that of target 0.
  void add_choice(Index target, const Choice& choice) { choices_[target] = choice; }
  void add_design(const Design& design, std::span<const GridPath> grid, const KeptTerms& terms,
                  Index features, double curvature);
  /// What has come from a target's fits, scores and choice.
  void archive(Archive& archive, Index target);

  /// Adds to the warnings of `result`, whose points are filled.
  void report(const ScoreTable& table, Result& result) const;

 private:
  struct Counts {
    bool is_constant = false;
    Index constant_splits = 0;
    Index undefined_splits = 0;
    /// -1 for none.
    Index lone_row = -1;
    Index models = 0;
    Index rank_deficient = 0;
    Index nearly_collinear = 0;
    Index separated = 0;
    Index unconverged = 0;
  };

  void report_constant_targets(Result& result) const;
  void report_classes(Result& result) const;
  void add_bounds(const Design& design, const GridPath& path, Index features);
  void report_coefficients(Result& result) const;
  void report_models(Result& result) const;
  void report_scores(const ScoreTable& table, Result& result) const;
  void report_choices(const ScoreTable& table, Result& result) const;
  void report_lower_degrees(const ScoreTable& table, Result& result) const;
  void report_uncentred(Result& result) const;
  /// `feature` is a place among the kept terms.
  std::string name_feature(Index feature, Index features) const;

  const Options& options_;
  const Target& target_;
  std::vector<Counts> targets_;
  /// For a class number, the splits that have no training rows of it.
  std::map<Index, Index> unseen_;
  std::span<const GridPath> grid_;
  const KeptTerms* terms_ = nullptr;
  std::string outliers_;
  std::vector<std::string> unmet_bounds_;
  /// Of the kept terms, for Cox alone.
  std::vector<double> means_;
  std::optional<GridAdvice> advice_;
  std::vector<Choice> choices_;
};

}  // namespace glmsweep::detail
