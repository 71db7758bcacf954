// The table of scores and certificates, with an entry for each target at each point.
#pragma once

#include "host/select/metrics.hpp"
#include "host/solvers/core/problem.hpp"

namespace glmsweep::detail {

inline bool has_converged(const Fit& fit, double tolerance) {
  return fit.is_solved(tolerance) && !fit.is_separated;
}

/// The larger of two certificates, or NaN if either is.
inline double worse_kkt(double a, double b) { return std::isnan(a) || a >= b ? a : b; }

struct Estimate {
  double mean = kNoScore;
  double se = kNoScore;
};

/// One target's scores on one partition.
struct SplitScores {
  /// The splits whose held-out rows give a score, and those that do not.
  Index splits = 0;
  Index undefined = 0;
  /// For each point, the splits' scores, each with the weight of its held-out rows.
  std::vector<Average> points = {};
  /// In closed-form leave-one-out: a row that makes some score infinite.
  std::optional<Index> lone_row = {};
};

class ScoreTable {
  struct Entry {
    /// These three are summed over the repeats. The loss is cv_mean in the default metric. If
    /// repeats are pooled, the second is their sum of squares about their mean.
    double cv_mean = 0;
    double cv_se = 0;
    double cv_loss = 0;
    double train_mean = 0;
    Index nonzero = 0;
    double kkt = 0;
    bool converged = true;
  };

 public:
  static constexpr Index kDoublesPerEntry = sizeof(Entry) / sizeof(double);

  /// The grid has its lambdas. With `pools_repeats`, cv_se is that of the mean over the repeats.
  ScoreTable(std::span<const GridPath> grid, Index targets, Metric metric, double tolerance,
             bool pools_repeats);

  /// Once for each repeat. `losses` are the scores in the default metric.
  void add_splits(Index target, const Fits& fits, const SplitScores& scores,
                  const SplitScores& losses);
  /// Once, with a score for each point.
  void add_full_fit(Index target, const Fits& fits, std::span<const double> train_scores);
  void archive(Archive& archive, Index target);

  Metric metric() const { return metric_; }
  /// The points with no scores.
  std::span<const Point> grid() const { return grid_; }
  Point point(Index target, Index index) const;
  /// With each score's mean over the targets that have one.
  std::vector<Point> mean_points() const;
  /// `chosen` has each target's point.
  OtherScores as_other_scores(std::span<const Index> chosen, bool has_validation) const;

  /// Whether any split gave this target a score.
  bool is_scored(Index target) const { return repeats_[target].with_mean > 0; }
  /// What the choice minimises at each point: the mean over `count` targets of cv_mean, negated if
  /// larger is better. If none of them has a score, the default metric stands in.
  std::vector<Estimate> criteria(Index first, Index count) const;

 private:
  struct Repeats {
    int with_mean = 0;
    int with_se = 0;
  };

  Index points() const { return std::ssize(grid_); }
  void add_certificate(const Fit& fit, Entry& entry) const;
  std::vector<Estimate> mean_estimates(Index first, Index count) const;

  Metric metric_;
  double tolerance_;
  bool pools_repeats_;
  std::vector<Point> grid_;
  /// [targets, points]
  std::vector<Entry> entries_;
  std::vector<Repeats> repeats_;
};

}  // namespace glmsweep::detail
