// What all kinds of resampling share: dividing the replicates among the ranks, solving them in
// batches, saving them, and counting them in the progress.
//
// A replicate's result is a few numbers that are added to one array of totals. So memory does not
// grow with the replicates, their order does not matter, and one sum joins the ranks' work.
#pragma once

#include "host/resampling/draws.hpp"
#include "host/search/repeat.hpp"

namespace glmsweep::detail {

/// What a batch of replicates is searched with. It has one rank and no checkpoint of its own.
class InnerSearch {
 public:
  /// It calls report(share of its work that is done) whenever a sweep would report its progress.
  InnerSearch(const SearchInput& outer, std::function<void(double)> report);
  InnerSearch(const InnerSearch&) = delete;
  InnerSearch& operator=(const InnerSearch&) = delete;

  /// The outer search's at first, with nothing kept.
  Options& options() { return options_; }
  Result& result() { return result_; }
  /// Takes the validation out of the options, for replicates that bring their own partition.
  ValidationPlan without_validation(std::span<const GridPath> grid);
  /// On the outer search's x. The arguments must outlive it.
  SearchInput input(const Target& target, std::span<GridPath> grid,
                    const ValidationPlan& validation);

 private:
  const SearchInput& outer_;
  Options options_;
  Result result_;
  Collective alone_;
  Checkpoint checkpoint_;
  ProgressTracker tracker_;
};

/// What a warning should say of a replicate. These numbers are in checkpoints.
enum Flaw : Index { kUnconverged, kLacksClass, kLacksTerm, kFlaws };

struct ReplicateResult {
  /// What it adds to the totals.
  Nonzeros entries;
  std::array<bool, kFlaws> flaws = {};

  /// Marks it if a model of these splits fell short of the tolerance, or had no optimum.
  void add_certificates(const Fits& fits, Index first_split, Index splits, double tolerance);
};

struct ReplicateJob {
  Resampling kind;
  /// In the plural, for warnings.
  const char* name;
  Index count;
  /// The most replicates for one call of solve().
  Index batch;
  /// The length of the totals, and the models that the progress counts for all replicates.
  Index totals;
  Index models;
  /// Whatever a saved replicate depends on beside the sweep's fingerprint.
  Index variant = 0;
  /// Returns a result for each of these replicates.
  std::function<std::vector<ReplicateResult>(std::span<const Index>, InnerSearch&)> solve = {};
};

class Replicates {
 public:
  /// `input` is that of the finished search.
  Replicates(const SearchInput& input, std::vector<std::string>& warnings);

  const SearchInput& input() const { return input_; }
  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }
  /// Returns the totals over all of the job's replicates. All ranks call it.
  std::vector<double> run(const ReplicateJob& job);

 private:
  /// Adds the replicates of a checkpoint that are this rank's, and returns which they are.
  std::vector<bool> resume(const ReplicateJob& job, Index begin, Index end,
                           std::span<double> totals) const;

  const SearchInput& input_;
  std::vector<std::string>& warnings_;
  /// Of the jobs that are finished.
  Index models_done_ = 0;
  std::map<RecordKey, Archive> unsaved_;
  Checkpoint::Saver saver_;
};

}  // namespace glmsweep::detail
