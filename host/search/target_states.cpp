#include "host/search/target_states.hpp"

#include <utility>

namespace glmsweep::detail {
namespace {

void archive_traces(Archive& archive, std::vector<Trace>& traces) {
  size_t count = traces.size();
  size_t points = count > 0 ? traces[0].points.size() : 0;
  archive(count, points);
  traces.resize(count);
  for (Trace& trace : traces) {
    archive(trace.output, trace.term);
    trace.points.resize(points);
    trace.coefficients.resize(points);
    for (size_t k = 0; k < points; ++k) archive(trace.points[k], trace.coefficients[k]);
  }
}

}  // namespace

TargetStates::TargetStates(const SearchInput& input, ScoreTable& table,
                           std::span<ScoreTable> other_tables, Findings& findings, KeptArrays& kept,
                           Result& result)
    : input_(input),
      table_(table),
      other_tables_(other_tables),
      findings_(findings),
      kept_(kept),
      result_(result),
      status_(input.target.targets()),
      saver_(input.checkpoint, [this] {
        const int rank = input_.ranks.rank();
        for (Index target = start_of(rank); target < start_of(rank + 1); ++target) {
          if (!std::exchange(status_[target].awaits_save, false)) continue;
          Archive record;
          archive(record, target);
          input_.checkpoint.add(key(target), std::move(record));
        }
      }) {
  for (Index target = begin(); target < end(); ++target) {
    input.checkpoint.find(key(target), [&](Archive& record) {
      TargetStatus saved;
      Archive preview = record;
      preview(saved.scored, saved.taken);
      const TargetStatus& own = status_[target];
      if (saved.scored + saved.taken > own.scored + own.taken) archive(record, target);
    });
  }
}

Index TargetStates::start_of(int rank) const {
  if (is_divided()) return input_.ranks.share_start(std::ssize(status_), rank);
  return rank == 0 ? 0 : std::ssize(status_);
}

void TargetStates::archive(Archive& archive, Index target) {
  TargetStatus& own = status_[target];
  archive(own.scored, own.taken, own.kkt, own.converged, result_.chosen[target]);
  if (!result_.sigma2.empty()) archive(result_.sigma2[target]);
  const size_t size = result_.model.coefficients.size() / status_.size();
  archive.array(std::span(result_.model.coefficients).subspan(target * size, size));
  table_.archive(archive, target);
  findings_.archive(archive, target);
  kept_.archive(archive, target);
  if (target == 0) archive_traces(archive, result_.traces);
  // The sweep that saved a checkpoint may have done without what Options::keep_error adds.
  const auto has_ended = [&] { return archive.is_reading() && !archive.has_more(); };
  for (ScoreTable& table : other_tables_) {
    if (!has_ended()) table.archive(archive, target);
  }
  if (!input_.options.keep_error || has_ended()) return;
  double error = result_.error.value_or(kNoScore);
  archive(error);
  if (!std::isnan(error)) result_.error = error;
}

void TargetStates::share() {
  // A few targets at a time, so that kept arrays need no second copy.
  constexpr Index kTargetsAtOnce = 64;
  // Divided by rows, the ranks have done the same with the same sums.
  if (input_.division == Division::none || input_.division == Division::rows) return;
  const PhaseScope phase(input_.tracker, "ranks");
  Collective& ranks = input_.ranks;
  const auto pass = [&](Archive& records, int rank, Index done) {
    const Index first = start_of(rank) + done;
    for (Index t = first; t < std::min(first + kTargetsAtOnce, start_of(rank + 1)); ++t)
      archive(records, t);
  };
  const Index most =
      is_divided() ? ceil_div(std::ssize(status_), ranks.ranks()) : std::ssize(status_);
  for (Index done = 0; done < most; done += kTargetsAtOnce) {
    Archive own;
    pass(own, ranks.rank(), done);
    Archive all(ranks.all_gather(own.take_words()));
    for (int rank = 0; rank < ranks.ranks(); ++rank) pass(all, rank, done);
  }
}

}  // namespace glmsweep::detail
