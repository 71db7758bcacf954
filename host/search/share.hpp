// The part of the data, and of the models, that falls to one rank.
#pragma once

#include <list>

#include "host/arrays/row_extras.hpp"
#include "host/checkpoint/fingerprint.hpp"
#include "host/comm/collective.hpp"
#include "host/spec/target.hpp"
#include "host/spec/validation.hpp"

namespace glmsweep::detail {

/// hash_rows() of a Dataset's arrays.
std::uint64_t hash_dataset(const Dataset& rows, Index first, int threads, Collective& ranks,
                           SparseHash kind = SparseHash::of_entries);

enum class Division { none, rows, targets, splits };

const char* division_name(Division division);

/// Every rank learns the labels, weights, folds and groups of all rows, and so draws the same folds
/// as one rank would.
class Share {
 public:
  /// `options` is then as for the whole data.
  Share(const Dataset& data, Options& options, Collective& ranks);

  /// Of all rows. If the ranks were given their own, every target is a copy of the first.
  const Outcomes& outcomes() const { return all_; }

  /// Chooses the division. The members below need it.
  void divide(std::span<const GridPath> grid, const Target& target,
              const ValidationPlan& validation, std::vector<std::string>& warnings);
  Division division() const { return division_; }
  /// Throws InputError if ranks that were each given all rows have different ones.
  void check_copies(int threads) const;

  /// All rows, if this rank has them, and else its own. All but x is on the host.
  Dataset held() const { return {x_, y_.view(), weights_.view(), extras_}; }
  /// Whether that x is the one that was given.
  bool holds_given_x() const { return !is_gathered_; }
  /// The bytes of the copy that a sparse x has here.
  double copied_bytes() const { return x_.is_sparse() ? sparse_bytes(x_) : 0; }
  /// Some rows, with the number of the first among all.
  struct Rows {
    Dataset data;
    Index first;
  };
  /// Those that this rank solves on, and a share such that each row falls to one rank.
  Rows solved_rows() const { return division_ == Division::rows ? own_rows() : Rows{held(), 0}; }
  Rows own_rows() const;

 private:
  void gather_labels(Options& options);
  MatrixView gather_column(const MatrixView& own, const char* name);
  void gather_all();
  /// Of all rows, which this rank has.
  Rows share_of(int rank) const;

  Collective& ranks_;
  const Options& options_;
  bool has_all_rows_;
  bool has_given_copies_ = false;
  Index first_row_ = 0;
  bool is_gathered_ = false;
  /// A sparse x in the engine's own form, or the rows of all ranks.
  OnHost own_x_;
  MatrixView x_;
  OnHost y_;
  OnHost weights_;
  ExtrasOnHost own_extras_;
  /// Of the held rows.
  RowExtras extras_;
  /// The columns of all_ that came from other ranks.
  std::list<std::vector<double>> gathered_;
  Outcomes all_;
  Division division_ = Division::none;
};

}  // namespace glmsweep::detail
