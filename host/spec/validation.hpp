// From the options to the metric, and a partition for each repeat.
#pragma once

#include <memory>

#include "host/spec/grid.hpp"
#include "host/spec/partition.hpp"
#include "host/spec/validation_set.hpp"

namespace glmsweep::detail {

/// Whether the search is to be followed by permutations, half-samples, resamples or outer folds.
inline bool has_replicates(const Options& options) {
  return options.permutations > 0 || options.stability > 0 || options.bootstrap > 0 ||
         options.nested > 0;
}

/// Throws InputError unless the metric suits the family, and this many classes.
void check_metric(Metric metric, Family family, Index classes);

class ValidationPlan {
 public:
  /// Throws InputError for options that contradict each other or the data. `fixed_rows` are
  /// those of Options::validation_set, and outlive this.
  ValidationPlan(const Options& options, const Target& target, std::span<const GridPath> grid,
                 const ValidationSet* fixed_rows = nullptr);

  Metric metric() const { return metric_; }
  /// Each is a partition.
  Index repeats() const { return repeats_; }
  /// Whether each listed split is a repeat of its own, and yet all make one validation.
  bool pools_repeats() const { return listed() != nullptr && splits() == 1; }
  /// Of one repeat.
  Index splits() const {
    if (fixed_rows_ != nullptr) return 1;
    return is_closed_form_ ? std::ssize(first_->order) : first_->full_fit();
  }
  /// The fits of each point over all repeats, with the one to all rows.
  Index fits() const { return fixed_rows_ != nullptr ? 1 : repeats() * splits() + 1; }
  /// Whether the splits are drawn with the seed, and so honour groups.
  bool shuffles() const {
    return std::holds_alternative<KFold>(options_.validation) ||
           std::holds_alternative<Holdout>(options_.validation);
  }
  bool leaves_one_out() const { return std::holds_alternative<LeaveOneOut>(options_.validation); }
  /// Leave-one-out scores then come from the fit to all rows, and the partition holds nothing out.
  bool is_closed_form() const { return is_closed_form_; }
  /// If there are such, the fit to all rows is scored on them, and the partition holds nothing out.
  const ValidationSet* fixed_rows() const { return fixed_rows_; }

  std::shared_ptr<const Partition> partition(Index repeat) const;
  /// For each of the data's rows, the split of this repeat's partition that holds it out, or -1.
  std::vector<Index> folds(const Partition& partition) const;

 private:
  const ListedSplits* listed() const { return std::get_if<ListedSplits>(&options_.validation); }
  Partition make(Index repeat) const;
  void check_metrics() const;
  void check_shuffling() const;
  void check_selection() const;

  const Options& options_;
  const Target& target_;
  const ValidationSet* fixed_rows_;
  Metric metric_;
  bool is_closed_form_;
  Index repeats_;
  std::shared_ptr<const Partition> first_;
};

}  // namespace glmsweep::detail
