// From the options to the metric, and a partition for each repeat.
#pragma once

#include <memory>

#include "host/spec/grid.hpp"
#include "host/spec/partition.hpp"

namespace glmsweep::detail {

/// Whether it compares pairs of rows, so that one row alone has no score.
inline bool ranks_rows(Metric metric) { return metric == Metric::auc || metric == Metric::cindex; }

/// Whether the search is to be followed by permutations, half-samples, resamples or outer folds.
inline bool has_replicates(const Options& options) {
  return options.permutations > 0 || options.stability > 0 || options.bootstrap > 0 ||
         options.nested > 0;
}

/// Throws InputError unless the metric suits the family.
void check_metric(Metric metric, Family family);

class ValidationPlan {
 public:
  /// Throws InputError for options that contradict each other or the data.
  ValidationPlan(const Options& options, const Target& target, std::span<const GridPath> grid);

  Metric metric() const { return metric_; }
  /// Each is a partition.
  Index repeats() const { return repeats_; }
  /// Whether each listed split is a repeat of its own, and yet all make one validation.
  bool pools_repeats() const { return listed() != nullptr && splits() == 1; }
  /// Of one repeat.
  Index splits() const { return is_closed_form_ ? std::ssize(first_->order) : first_->full_fit(); }
  /// Whether the splits are drawn with the seed, and so honour groups.
  bool shuffles() const {
    return std::holds_alternative<KFold>(options_.validation) ||
           std::holds_alternative<Holdout>(options_.validation);
  }
  bool leaves_one_out() const { return std::holds_alternative<LeaveOneOut>(options_.validation); }
  /// Leave-one-out scores then come from the fit to all rows, and the partition holds nothing out.
  bool is_closed_form() const { return is_closed_form_; }

  std::shared_ptr<const Partition> partition(Index repeat) const;
  /// For each of the data's rows, the split of this repeat's partition that holds it out, or -1.
  std::vector<Index> folds(const Partition& partition) const;

 private:
  const ListedSplits* listed() const { return std::get_if<ListedSplits>(&options_.validation); }
  Partition make(Index repeat) const;
  void check_shuffling() const;
  void check_selection() const;

  const Options& options_;
  const Target& target_;
  Metric metric_;
  bool is_closed_form_;
  Index repeats_;
  std::shared_ptr<const Partition> first_;
};

}  // namespace glmsweep::detail
