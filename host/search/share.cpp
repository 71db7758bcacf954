#include "host/search/share.hpp"

#include <fmt/format.h>

#include <numeric>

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

// The extras add nothing if there are none, as released checkpoints expect.
std::uint64_t hash_dataset(const Dataset& rows, Index first, int threads, Collective& ranks,
                           SparseHash kind) {
  return hash_rows(std::array{rows.x(), rows.y(), rows.weights()}, first, threads, ranks, kind) +
         3 * hash_rows(std::array{rows.extras().offset, rows.extras().strata}, first, threads,
                       ranks);
}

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
      all_{y_.view(), weights_.view()} {
  const auto real = [](auto count) { return static_cast<double>(count); };
  if (!ranks.agree({real(x_.columns()), real(x_.is_sparse()), real(all_.y.columns()),
                    has_all_rows_ ? real(x_.rows()) : -1, real(options.validation.index())})) {
    throw InputError(
        "the ranks differ in the columns of x or y, in whether x is sparse, in the kind of "
        "validation, or in what rows "
        "they have");
  }
  if (!has_all_rows_) {
    const std::vector<double> counts = ranks.all_gather({real(x_.rows())});
    first_row_ = static_cast<Index>(std::reduce(counts.begin(), counts.begin() + ranks.rank()));
  }
  own_extras_ = ExtrasOnHost(data.extras(), options.stream, first_row_);
  extras_ = own_extras_.view();
  all_ = Outcomes::of(held());
  if (!has_all_rows_) gather_labels(options);
  if (all_.y.rows() == 0) throw InputError("x has no rows");
  has_given_copies_ = has_all_rows_ && ranks.ranks() > 1;
  if (has_given_copies_) {
    std::vector<double> labels = copy_values(block_of(all_.y, 0, 0, all_.y.rows(), 1));
    if (!ranks.agree(as_doubles(std::array{hash_values(labels)}))) {
      throw InputError("each rank should have all rows, but their y differ");
    }
  }
}

void Share::gather_labels(Options& options) {
  const Index rows = x_.rows();
  check_finite(y_.view(), "y", first_row_);
  const Index columns = y_.view().columns();
  const bool needs_events = options.family && traits_of(*options.family).is_survival;
  const Index taken = needs_events ? columns : 1;
  const std::vector<double>& labels = gathered_.emplace_back(
      ranks_.all_gather(copy_values(block_of(y_.view(), 0, 0, rows, taken))));
  all_.y = {labels.data(), std::ssize(labels) / taken, columns, taken, needs_events ? 1 : 0};
  all_.weights = gather_column(all_.weights, "weights");
  all_.offset = gather_column(all_.offset, "an offset or exposure");
  all_.strata = gather_column(all_.strata, "strata");
  if (auto* given = std::get_if<FoldIds>(&options.validation)) {
    gather_ids(ranks_, given->ids, rows, "fold");
  }
  if (ranks_.least(options.groups.empty() ? 1 : 0) == 0) {
    gather_ids(ranks_, options.groups, rows, "group");
  }
}

MatrixView Share::gather_column(const MatrixView& own, const char* name) {
  const std::vector<double>& all = gathered_.emplace_back(ranks_.all_gather(copy_values(own)));
  if (!all.empty() && std::ssize(all) != all_.y.rows())
    throw InputError(fmt::format("some ranks have {} and others have none", name));
  return all;
}

void Share::gather_all() {
  const Index rows = all_.y.rows();
  require_memory(
      free_host_bytes(ranks_.place().local_ranks),
      static_cast<double>(gathered_doubles(ranks_, x_) + (rows + x_.rows()) * all_.y.columns()),
      options_.verify ? "verification, with all rows on each rank,"
                      : "resampling, wide data or a Cox model, with all rows on each rank,");
  own_x_ = x_.is_sparse() ? OnHost(gather_sparse(ranks_, x_))
                          : OnHost(ranks_.all_gather(copy_values(x_)), rows, x_.columns());
  is_gathered_ = true;
  y_ = {ranks_.all_gather(copy_values(y_.view())), rows, all_.y.columns()};
  weights_ = {all_.weights, "weights", nullptr};
  extras_ = {.offset = all_.offset, .strata = all_.strata};
  x_ = own_x_.view();
  has_all_rows_ = true;
}

void Share::divide(std::span<const GridPath> grid, const Target& target,
                   const ValidationPlan& validation, std::vector<std::string>& warnings) {
  if (ranks_.ranks() == 1) return;
  const Partition& partition = *validation.partition(0);
  const Index rows = std::ssize(partition.order);
  const Index targets = target.targets();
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
      (gathered_doubles(ranks_, x_) + all_.y.rows() * targets) * Index{sizeof(double)};
  const bool fits = ranks_.least(has_all_rows_ || 4 * bytes <= room ? 1 : 0) == 1;

  const bool is_wide = grid.back().terms + 1 >= rows;
  if (targets >= ranks_.ranks() && (is_wide || (fits && of_models > static_cast<double>(rows)))) {
    division_ = Division::targets;
  } else {
    // A rank solves its share of the replicates alone, on all rows.
    const bool needs_all_rows = is_wide || target.traits().is_survival || has_replicates(options_);
    division_ = needs_all_rows ? Division::splits : Division::rows;
  }
  if (target.traits().is_survival && !is_wide) {
    warnings.emplace_back(
        "a Cox model's loss couples its rows, so the ranks divided the splits, and each held all "
        "rows");
  }
  if (!has_all_rows_ && (division_ != Division::rows || options_.verify)) gather_all();
}

void Share::check_copies(int threads) const {
  if (!has_given_copies_) return;
  const auto hash = [&](const Rows& rows) {
    Collective alone;
    return hash_dataset(rows.data, rows.first, threads, alone);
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
  return {rows_of(held(), first, count), first};
}

}  // namespace glmsweep::detail
