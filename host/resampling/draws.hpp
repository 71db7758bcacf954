// The random rows of each replicate. They depend on the seed and the replicate's number alone, and
// so not on batches, ranks or how many replicates there are.
#pragma once

#include "host/spec/groups.hpp"
#include "host/spec/validation.hpp"

namespace glmsweep::detail {

/// These numbers are in checkpoints, and in every replicate's seed.
enum class Resampling { permutations = 1, stability = 2, bootstrap = 3, nested = 4 };

/// Shuffles of the rows' outcomes: y, with its weight and offset.
///
/// Folds are stratified by class or event. A free shuffle would upset that balance, score worse
/// for it, and so make every p-value too small. So outcomes stay within their fold, or else the
/// folds move with them.
class Shuffler {
 public:
  /// The first two must outlive this.
  Shuffler(const Options& options, const Target& target, const ValidationPlan& validation);

  /// For each row, the row whose outcome it takes.
  std::vector<Index> sources(Index shuffle) const;
  /// Whether each shuffle needs partitions of its own, from move_folds().
  bool moves_folds() const { return moves_folds_; }
  /// Whether they are classes or events that each stay in their fold.
  bool stays_in_folds() const { return stays_in_folds_; }
  /// Whether y is constant within each group and stratum, so that nothing moves.
  bool is_still() const { return cells_.empty(); }

 private:
  std::uint64_t seed_;
  Index rows_;
  bool moves_folds_ = false;
  bool stays_in_folds_ = false;
  /// The sets of rows that exchange their outcomes.
  std::vector<std::vector<Index>> cells_;
};

/// The same partition, with each row in the segment of its source.
Partition move_folds(Partition partition, std::span<const Index> sources);

/// For each row, 1 if it is in this half-sample. Numbers 2k and 2k + 1 are complements, and each
/// has half of every class, or half of the groups.
std::vector<double> draw_half_sample(const Options& options, const Target& target, Index number);

/// Draws as many rows as there are, or as many whole groups, with replacement.
class Bootstrapper {
 public:
  /// The target must outlive this.
  Bootstrapper(const Options& options, const Target& target);
  /// The rows, or the groups, that it draws from.
  Index units() const { return groups_.count(); }
  /// How often each row is drawn.
  std::vector<double> counts(Index resample) const;

 private:
  std::uint64_t seed_;
  Index rows_;
  Groups groups_;
};

}  // namespace glmsweep::detail
