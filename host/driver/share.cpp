#include "host/driver/share.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "host/arrays/checks.hpp"
#include "host/base/host_limits.hpp"
#include "host/base/memory.hpp"
#include "host/checkpoint/fingerprint.hpp"
#include "host/solvers/method.hpp"

namespace glmsweep::detail {
namespace {

void gather_ids(Collective& ranks, std::vector<Index>& ids, Index rows, const char* name) {
  if (std::ssize(ids) != rows) {
    throw InputError(
        fmt::format("there are {} {} ids for this rank's {} rows", ids.size(), name, rows));
  }
  // In halves, since an id may be too large for a double.
  const std::vector<std::uint64_t> all =
      as_hashes(ranks.all_gather(as_doubles(std::vector<std::uint64_t>(ids.begin(), ids.end()))));
  ids.assign(all.begin(), all.end());
}

/// About what it takes to give this rank the x of all ranks, if each has rows of its own.
Index gathered_doubles(Collective& ranks, const MatrixView& x) {
  auto doubles = static_cast<double>(x.is_sparse() ? 4 * count_entries(x) : x.rows() * x.columns());
  ranks.sum({&doubles, 1});
  return static_cast<Index>(doubles);
}

/// Each row goes as its count of entries, and then their columns and values in pairs.
SparseRows gather_sparse(Collective& ranks, const MatrixView& x) {
  std::vector<double> words;
  for (Index i = 0; i < x.rows(); ++i) {
    words.push_back(static_cast<double>(sparse_row(x, i).size()));
    for_each_entry(x, i, [&](Index j, double value) {
      words.insert(words.end(), {static_cast<double>(j), value});
    });
  }
  words = ranks.all_gather(std::move(words));
  SparseRows all{x.columns()};
  for (auto word = words.begin(); word != words.end(); all.end_row()) {
    for (auto count = static_cast<Index>(*word++); count > 0; --count, word += 2)
      all.add(static_cast<Index>(word[0]), word[1]);
  }
  return all;
}

}  // namespace

const char* division_name(Division division) {
  constexpr std::array kNames = {"", "rows", "targets", "splits"};
  return kNames.at(static_cast<size_t>(division));
}

Share::Share(const Dataset& data, Options& options, Collective& ranks)
    : ranks_(ranks),
      options_(options),
      has_all_rows_(ranks.ranks() == 1 || (options.ranks && options.ranks->have_all_rows)),
      own_x_(data.x().is_sparse() ? data.x() : MatrixView(), "x", options.stream),
      x_(data.x().is_sparse() ? own_x_.view() : data.x()),
      y_(data.y(), "y", options.stream),
      weights_(data.weights(), "weights", options.stream),
      all_y_(y_.view()),
      all_weights_(weights_.view()) {
  const auto real = [](auto count) { return static_cast<double>(count); };
  if (!ranks.agree({real(x_.columns()), real(x_.is_sparse()), real(all_y_.columns()),
                    has_all_rows_ ? real(x_.rows()) : -1, real(options.validation.index())})) {
    throw InputError(
        "the ranks differ in the columns of x or y, in whether x is sparse, in the kind of "
        "validation, or in what rows "
        "they have");
  }
  if (!has_all_rows_) gather_labels(options);
  if (all_y_.rows() == 0) throw InputError("x has no rows");
  has_given_copies_ = has_all_rows_ && ranks.ranks() > 1;
  if (has_given_copies_) {
    std::vector<double> labels = copy_values(block_of(all_y_, 0, 0, all_y_.rows(), 1));
    if (!ranks.agree(as_doubles(std::array{hash_values(labels)}))) {
      throw InputError("each rank should have all rows, but their y differ");
    }
  }
}

void Share::gather_labels(Options& options) {
  const Index rows = x_.rows();
  const std::vector<double> counts = ranks_.all_gather({static_cast<double>(rows)});
  for (int rank = 0; rank < ranks_.rank(); ++rank) first_row_ += static_cast<Index>(counts[rank]);
  check_finite(y_.view(), "y", first_row_);

  gathered_labels_ = ranks_.all_gather(copy_values(block_of(y_.view(), 0, 0, rows, 1)));
  all_y_ = {gathered_labels_.data(), std::ssize(gathered_labels_), y_.view().columns(), 1, 0};
  gathered_weights_ = ranks_.all_gather(copy_values(weights_.view()));
  all_weights_ = gathered_weights_;
  if (!gathered_weights_.empty() && gathered_weights_.size() != gathered_labels_.size()) {
    throw InputError("some ranks have weights and others have none");
  }
  if (auto* given = std::get_if<FoldIds>(&options.validation)) {
    gather_ids(ranks_, given->ids, rows, "fold");
  }
  if (ranks_.least(options.groups.empty() ? 1 : 0) == 0) {
    gather_ids(ranks_, options.groups, rows, "group");
  }
}

void Share::gather_all() {
  const Index rows = all_y_.rows();
  require_memory(
      free_host_bytes(ranks_.place().local_ranks),
      static_cast<double>(gathered_doubles(ranks_, x_) + (rows + x_.rows()) * all_y_.columns()),
      options_.verify ? "verification, with all rows on each rank,"
                      : "wide data, with all rows on each rank,");
  own_x_ = x_.is_sparse() ? OnHost(gather_sparse(ranks_, x_))
                          : OnHost(ranks_.all_gather(copy_values(x_)), rows, x_.columns());
  is_gathered_ = true;
  y_ = {ranks_.all_gather(copy_values(y_.view())), rows, all_y_.columns()};
  weights_ = {all_weights_, "weights", nullptr};
  x_ = own_x_.view();
  has_all_rows_ = true;
}

void Share::divide(std::span<const GridPath> grid, const ValidationPlan& validation) {
  if (ranks_.ranks() == 1) return;
  const Partition& partition = *validation.partition(0);
  const Index rows = std::ssize(partition.order);
  const Index targets = all_y_.columns();
  // Divided by rows, every rank would repeat the work on each target's models; divided by targets,
  // it repeats the Gram matrices. These are the flops of each, over terms^2.
  double of_models = 0;
  for (const GridPath& path : grid) {
    of_models +=
        static_cast<double>(targets * std::ssize(partition.splits)) * direct_cost(path, targets);
  }
  const Index room =
      options_.memory > 0 ? options_.memory : free_host_bytes(ranks_.place().local_ranks);
  const Index bytes =
      (gathered_doubles(ranks_, x_) + all_y_.rows() * targets) * Index{sizeof(double)};
  const bool fits = ranks_.least(has_all_rows_ || 4 * bytes <= room ? 1 : 0) == 1;

  const bool is_wide = grid.back().terms + 1 >= rows;
  if (targets >= ranks_.ranks() && (is_wide || (fits && of_models > static_cast<double>(rows)))) {
    division_ = Division::targets;
  } else {
    division_ = is_wide ? Division::splits : Division::rows;
  }
  if (!has_all_rows_ && (division_ != Division::rows || options_.verify)) gather_all();
}

void Share::check_copies(int threads) const {
  if (!has_given_copies_) return;
  const auto hash = [&](const Rows& rows) {
    Collective alone;
    const std::array views = {rows.data.x(), rows.data.y(), rows.data.weights()};
    return hash_rows(views, rows.first, threads, alone);
  };
  // A rank that solves on a share of a file should not read all of it, so it checks only its own
  // share and the next rank's. Every row that is used is then still seen in two copies.
  const int count = ranks_.ranks();
  const bool is_partial = ranks_.least(x_.storage() == Storage::mapped_file ? 0 : 1) == 0 &&
                          division_ == Division::rows;
  const std::uint64_t own = hash(is_partial ? own_rows() : Rows{held(), 0});
  const std::uint64_t next = is_partial ? hash(share_of((ranks_.rank() + 1) % count)) : own;
  const auto all = as_hashes(ranks_.all_gather(as_doubles(std::array{own, next})));
  for (size_t at = 1; at < all.size(); at += 2) {
    if (all[at] == all[(at + 1) % all.size()]) continue;
    throw InputError(fmt::format(
        "each rank should have the same rows, but x, y or the weights differ on ranks {} and {}",
        at / 2, (at / 2 + 1) % count));
  }
}

Share::Rows Share::own_rows() const {
  return has_all_rows_ ? share_of(ranks_.rank()) : Rows{held(), first_row_};
}

Share::Rows Share::share_of(int rank) const {
  const Index first = ranks_.share_start(x_.rows(), rank);
  const Index count = ranks_.share_start(x_.rows(), rank + 1) - first;
  const MatrixView& weights = weights_.view();
  return {{rows_of(x_, first, count), rows_of(y_.view(), first, count),
           weights.rows() > 0 ? rows_of(weights, first, count) : weights},
          first};
}

}  // namespace glmsweep::detail
