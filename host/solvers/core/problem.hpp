// What every solver is given.
#pragma once

#include "host/data/design_matrix.hpp"
#include "host/solvers/core/fits.hpp"
#include "host/solvers/core/progress_tracker.hpp"

namespace glmsweep::detail {

struct Problem {
  Backend& backend;
  /// The ranks among which the rows are divided.
  Collective& collective;
  const DesignMatrix& matrix;
  const Partition& partition;
  const Options& options;
  ProgressTracker& tracker;
  Checkpoint& checkpoint;

  /// The rows of all ranks, and the most on one. A choice that all ranks must make alike may depend
  /// on these, but not on matrix.rows().
  Index rows() const { return std::ssize(partition.of_all_ranks().order); }
  Index max_rows() const { return partition.most_rows(); }
  Shape shape() const { return {rows(), matrix.entries()}; }
  /// With the fit to all rows.
  Index splits() const { return std::ssize(partition.splits); }
  /// A shuffle is wanted for its held-out scores alone, so a method may skip its fit to all rows.
  Index wanted_splits() const {
    return target().has_shuffles() ? std::max<Index>(splits() - 1, 1) : splits();
  }
  const Target& target() const { return matrix.target(); }
  const FamilyTraits& traits() const { return target().traits(); }
  Index outputs() const { return target().outputs(); }
  /// Options::intercept also centres the terms of a Cox model, which has none.
  bool has_intercept() const { return options.intercept && !traits().is_survival; }
  double tolerance() const { return options.tolerance_in_use(); }
  Problem on(const DesignMatrix& other) const {
    return {backend, collective, other, partition, options, tracker, checkpoint};
  }
  Problem on(const Partition& other) const {
    return {backend, collective, matrix, other, options, tracker, checkpoint};
  }
  /// Replicate k is split k, with the matrix's own target.
  Replicate replicate(Index k) const {
    return {partition.rows_of(k),
            matrix.target_values(),
            weights(k),
            0,
            target().adds_offsets() ? matrix.offsets() : nullptr,
            traits().is_survival ? matrix.risk_sets().order : nullptr};
  }

  /// Statistics are measured for each segment, and merged into those of a split. A resample is a
  /// segment of its own, which has all rows.
  Index segments() const { return partition.has_resamples() ? splits() : partition.segments(); }
  RowRange segment(Index s) const {
    if (partition.has_resamples()) return all_rows();
    return {partition.bounds[s], partition.bounds[s + 1]};
  }
  Split segments_of(Index split) const {
    return partition.has_resamples() ? Split{split, split, split + 1, split}
                                     : partition.splits[split];
  }
  /// The weights of all rows in split or segment k, on the device, and one of them on the host.
  const double* weights(Index k) const {
    return partition.has_resamples() ? matrix.resample_weights().column(k) : matrix.weights();
  }
  double weight(Index k, Index row) const {
    return partition.has_resamples() ? partition.weights[k * matrix.rows() + row]
                                     : target().weight(partition.order[row]);
  }
  bool is_weighted() const { return partition.has_resamples() || target().is_weighted(); }
  RowRange all_rows() const { return {0, matrix.rows()}; }

  /// For values in the back end's memory. A GPU's go through the host.
  void sum_over_ranks(double* values, Index count) const {
    if (collective.ranks() == 1) return;
    const PhaseScope phase(tracker, "ranks");
    if (backend.tuning().reads_host_memory)
      return collective.sum({values, static_cast<size_t>(count)});
    std::vector<double> copy = to_host(backend, values, count);
    collective.sum(copy);
    backend.upload(values, copy.data(), count * Index{sizeof(double)});
  }

  /// About `wanted` evenly spaced rows of some consecutive segments, from all ranks.
  RowSample sample(Index terms, Index first, Index end, Index wanted) const {
    const std::vector<Index>& whole = partition.of_all_ranks().bounds;
    const RowRange own{partition.bounds[first], partition.bounds[end]};
    const Index count =
        std::min(own.size(), ceil_div(wanted * own.size(), whole[end] - whole[first]));
    return matrix.sample(own, count, terms, collective);
  }
};

}  // namespace glmsweep::detail
