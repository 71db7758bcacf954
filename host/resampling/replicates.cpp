#include "host/resampling/replicates.hpp"

#include <fmt/format.h>

namespace glmsweep::detail {
namespace {

/// An inner search reports its progress in this many steps.
constexpr Index kInnerSteps = 1 << 20;

constexpr std::array<const char*, kFlaws> kFlawWords = {
    "some model did not converge or had no optimum",
    "y lacked a class or did not vary, which leaves an intercept that may be extreme",
    "some unpenalised term was constant, and so had the coefficient 0"};

Options inner_options(Options options, std::function<void(double)> report) {
  options.checkpoint = {};
  options.other_metrics = {};
  options.standard_errors = StandardErrors::none;
  options.verify = options.keep_path = options.keep_folds = false;
  options.keep_predictions = options.keep_traces = options.keep_error = false;
  options.progress = [report = std::move(report)](const Progress& progress) {
    // The last step is left until the batch's results have been taken.
    report(static_cast<double>(progress.models_done) / (kInnerSteps + 1));
  };
  return options;
}

RecordKey key_of(const ReplicateJob& job) {
  return {RecordKind::replicates, {static_cast<Index>(job.kind), job.variant, 0, 0}};
}

void archive_replicate(Archive& archive, Index& number, ReplicateResult& result) {
  Nonzeros& entries = result.entries;
  Index size = entries.size();
  archive(number, size);
  for (bool& flaw : result.flaws) archive(flaw);
  entries.places.resize(size);
  entries.values.resize(size);
  for (Index k = 0; k < size; ++k) archive(entries.places[k], entries.values[k]);
}

/// The totals end in a count of the replicates that have each flaw.
void add_replicate(const ReplicateResult& result, std::span<double> totals) {
  for (Index k = 0; k < result.entries.size(); ++k) {
    const Index place = result.entries.places[k];
    Archive::require(place >= 0 && place + kFlaws < std::ssize(totals));
    totals[place] += result.entries.values[k];
  }
  for (Index k = 0; k < kFlaws; ++k) totals.last(kFlaws)[k] += result.flaws.at(k) ? 1 : 0;
}

}  // namespace

InnerSearch::InnerSearch(const SearchInput& outer, std::function<void(double)> report)
    : outer_(outer),
      options_(inner_options(outer.options, std::move(report))),
      checkpoint_(options_.checkpoint, {}, false, alone_, result_.warnings),
      tracker_(options_, alone_, result_) {
  result_.models = kInnerSteps;
  tracker_.save_to(checkpoint_);
}

ValidationPlan InnerSearch::without_validation(std::span<const GridPath> grid) {
  options_.validation = NoValidation{};
  options_.repeats = 1;
  options_.selection = Selection::min;
  return {options_, outer_.target, grid};
}

SearchInput InnerSearch::input(const Target& target, std::span<GridPath> grid,
                               const ValidationPlan& validation) {
  return {outer_.backend, outer_.x, target,   outer_.fitted, outer_.terms, grid,
          validation,     options_, tracker_, checkpoint_,   alone_,       Division::none};
}

void ReplicateResult::add_certificates(const Fits& fits, Index first_split, Index splits,
                                       double tolerance) {
  for (const Fit& fit :
       std::span(fits.fits).subspan(first_split * fits.points, splits * fits.points))
    flaws[kUnconverged] |= !has_converged(fit, tolerance);
}

Replicates::Replicates(const SearchInput& input, std::vector<std::string>& warnings)
    : input_(input), warnings_(warnings), saver_(input.checkpoint, [this] {
        for (auto& [key, record] : std::exchange(unsaved_, {}))
          input_.checkpoint.add(key, std::move(record));
      }) {}

std::vector<bool> Replicates::resume(const ReplicateJob& job, Index begin, Index end,
                                     std::span<double> totals) const {
  std::vector<bool> is_done(job.count);
  input_.checkpoint.find(key_of(job), [&](Archive& record) {
    while (record.has_more()) {
      Index number = 0;
      ReplicateResult result;
      archive_replicate(record, number, result);
      if (number < begin || number >= end || is_done[number]) continue;
      is_done[number] = true;
      add_replicate(result, totals);
    }
  });
  return is_done;
}

std::vector<double> Replicates::run(const ReplicateJob& job) {
  Collective& ranks = input_.ranks;
  const Index begin = ranks.share_start(job.count, ranks.rank());
  const Index end = ranks.share_start(job.count, ranks.rank() + 1);
  std::vector<double> totals(job.totals + kFlaws);
  const std::vector<bool> is_done = resume(job, begin, end, totals);
  const auto report = [&](double own_done) {
    const double share = own_done / static_cast<double>(end - begin);
    input_.tracker.report_replicate_models(
        models_done_ + static_cast<Index>(share * static_cast<double>(job.models)));
  };

  // Batches of even size, which an earlier attempt with as many replicates and ranks had too.
  const Index batches = std::max<Index>(ceil_div(end - begin, job.batch), 1);
  for (const auto& [first, count] : in_batches(end - begin, ceil_div(end - begin, batches))) {
    std::vector<Index> open;
    for (Index number = begin + first; number < begin + first + count; ++number) {
      if (!is_done[number]) open.push_back(number);
    }
    if (open.empty()) continue;
    InnerSearch inner(input_, [&, first = first, count = count](double share) {
      report(static_cast<double>(first) + share * static_cast<double>(count));
    });
    std::vector<ReplicateResult> results = job.solve(open, inner);
    for (size_t k = 0; k < open.size(); ++k) {
      add_replicate(results[k], totals);
      if (!input_.options.checkpoint.folder.empty())
        archive_replicate(unsaved_[key_of(job)], open[k], results[k]);
    }
    report(static_cast<double>(first + count));
  }
  models_done_ += job.models;
  input_.tracker.report_replicate_models(models_done_);

  ranks.sum(totals);
  for (Index k = 0; k < kFlaws; ++k) {
    if (totals[job.totals + k] == 0) continue;
    warn(fmt::format("in {:.0f} of {} {}, {}; they are counted as they stand",
                     totals[job.totals + k], job.count, job.name, kFlawWords.at(k)));
  }
  totals.resize(job.totals);
  return totals;
}

}  // namespace glmsweep::detail
