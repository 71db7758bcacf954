// All that a search knows of each target, as one record: for a checkpoint, or for the other ranks.
#pragma once

#include "host/search/search.hpp"
#include "host/select/warnings.hpp"

namespace glmsweep::detail {

struct TargetStatus {
  /// The repeats that are scored, from the first; and those, from the last, whose chosen models
  /// have been taken.
  Index scored = 0;
  Index taken = 0;
  /// Of the chosen model.
  double kkt = 0;
  bool converged = true;
  /// Whether the record is whole, and has changed since the last save.
  bool awaits_save = false;
};

class TargetStates {
 public:
  /// Takes what the checkpoint has of this rank's targets. `result` has its arrays.
  TargetStates(const SearchInput& input, ScoreTable& table, std::span<ScoreTable> other_tables,
               Findings& findings, KeptArrays& kept, Result& result);

  /// The targets that this rank works on.
  Index begin() const { return is_divided() ? start_of(input_.ranks.rank()) : 0; }
  Index end() const {
    return is_divided() ? start_of(input_.ranks.rank() + 1) : std::ssize(status_);
  }
  std::span<TargetStatus> status() { return status_; }

  /// Gives every rank the records of all targets.
  void share();

 private:
  bool is_divided() const { return input_.division == Division::targets; }
  /// The first target whose record is this rank's to write. Unless they divide them, rank 0 has
  /// all.
  Index start_of(int rank) const;
  RecordKey key(Index target) const {
    return {RecordKind::target, {target, kept_.contents(), 0, 0}};
  }
  void archive(Archive& archive, Index target);

  const SearchInput& input_;
  ScoreTable& table_;
  std::span<ScoreTable> other_tables_;
  Findings& findings_;
  KeptArrays& kept_;
  Result& result_;
  std::vector<TargetStatus> status_;
  Checkpoint::Saver saver_;
};

}  // namespace glmsweep::detail
