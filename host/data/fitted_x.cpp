#include "host/data/fitted_x.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>

#include "host/arrays/checks.hpp"
#include "host/base/batches.hpp"
#include "host/base/memory.hpp"
#include "host/data/indicators.hpp"
#include "host/data/shape.hpp"
#include "host/data/sparse_terms.hpp"

namespace glmsweep::detail {
namespace {

/// A stored entry takes about this much in all of a sweep's copies.
constexpr double kBytesPerEntry = 64;

double cells_of(const MatrixView& x) {
  return static_cast<double>(x.rows()) * static_cast<double>(x.columns());
}

/// Whether sparse products would be at least twice as fast, which pays for the conversion.
bool is_mostly_zeros(const MatrixView& x, Index entries) {
  return static_cast<double>(2 * kSparseCost * entries) < cells_of(x);
}

/// The rows of a dense x, if they are worth converting. A sample of them rules most data out.
std::optional<SparseRows> find_sparse_rows(const MatrixView& x, int degree, Index room) {
  constexpr double kMinCells = 1 << 20;
  constexpr Index kSample = 64;
  if (x.storage() != Storage::host || cells_of(x) < kMinCells ||
      std::max(x.rows(), x.columns()) > kMaxSparseSide) {
    return {};
  }
  const auto estimate_entries = [&](Index step) {
    Index entries = 0;
    for (Index i = 0; i < x.rows(); i += step)
      for_each_entry(x, i, [&](Index, double value) { entries += value != 0 ? step : 0; });
    return entries;
  };
  const auto has_room = [&](double entries) {
    return 4 * kBytesPerEntry * entries <= static_cast<double>(room);
  };
  const Index entries = estimate_entries(std::max<Index>(x.rows() / kSample, 1) | 1);
  if (!is_mostly_zeros(x, entries) || !has_room(static_cast<double>(entries))) return {};
  SparseRows rows = to_sparse_rows(x, "x");
  if (!is_mostly_zeros(x, rows.entries()) || !has_room(count_term_entries(rows.view(), degree)))
    return {};
  return rows;
}

SparseRows copy_rows(const MatrixView& x) {
  SparseRows rows{x.columns()};
  rows.reserve(count_entries(x));
  for (Index i = 0; i < x.rows(); ++i) rows.add_row(sparse_row(x, i));
  return rows;
}

}  // namespace

FittedX::FittedX(const MatrixView& x, int degree, const Target& target, Index room,
                 Collective& sharers, Collective& ranks)
    : view_(x), terms_{count_terms(x.columns(), degree)} {
  std::optional<SparseRows> rows;
  if (x.is_sparse()) {
    check_finite(x, "x", target.first_row());
    std::array counts = {static_cast<double>(count_entries(x)), cells_of(x)};
    sharers.sum(counts);
    if (kSparseCost * counts[0] >= counts[1]) {
      copy_ = {to_dense(x), x.rows(), x.columns()};
      view_ = copy_.view();
      return;
    }
  } else {
    rows = find_sparse_rows(x, degree, room);
    if (ranks.least(rows ? 1 : 0) == 0) return;
    check_finite(rows->view(), "x", target.first_row());
  }
  if (degree > 1) rows = expand(rows ? rows->view() : x, degree, target, room, sharers);
  drop_empty_columns(rows ? std::move(*rows) : copy_rows(x), sharers);
}

SparseRows FittedX::expand(const MatrixView& x, int degree, const Target& target, Index room,
                           Collective& sharers) {
  const double entries = count_term_entries(x, degree);
  if (kBytesPerEntry * entries > static_cast<double>(room)) {
    throw InputError(fmt::format(
        "degree {} of {} features gives {} terms with up to {:.0f} stored entries, which would "
        "need {} of memory, but there is {}; lower the degree or use fewer features",
        degree, x.columns(), terms_.all, entries, describe_bytes(kBytesPerEntry * entries),
        describe_bytes(static_cast<double>(room))));
  }
  const std::vector<Term> terms =
      without_powers_of_indicators(list_terms(x.columns(), degree), x, target, sharers);
  omits_powers_ = std::ranges::any_of(terms, &Term::empty);
  SparseRows formed = form_terms(x, terms, sequence(terms_.all));
  for (Index i = 0; i < x.rows(); ++i) {
    for (const double value : sparse_row(formed.view(), i).values) {
      if (!std::isfinite(value) && target.weight(i) > 0) throw InputError(kTermOverflows);
    }
  }
  return formed;
}

void FittedX::drop_empty_columns(SparseRows terms, Collective& sharers) {
  std::vector<double> counts(terms.columns);
  for (const Index column : terms.indices) ++counts[column];
  sharers.sum(counts);
  std::vector<Index>& kept = terms_.numbers.emplace();
  std::vector<SparseIndex> places(terms.columns);
  for (Index j = 0; j < terms.columns; ++j) {
    // The first term stays, so that every path has one.
    if (counts[j] == 0 && j > 0) continue;
    places[j] = static_cast<SparseIndex>(kept.size());
    kept.push_back(j);
    column_entries_.push_back(counts[j]);
  }
  for (SparseIndex& column : terms.indices) column = places[column];
  terms.columns = std::ssize(kept);
  copy_ = OnHost(std::move(terms));
  view_ = copy_.view();
}

double FittedX::bytes() const {
  if (!is_copy()) return 0;
  return view_.is_sparse() ? sparse_bytes(view_) : static_cast<double>(dense_bytes(view_));
}

std::optional<Index> FittedX::entries() const {
  if (!view_.is_sparse()) return {};
  return std::llround(std::accumulate(column_entries_.begin(), column_entries_.end(), 0.0));
}

}  // namespace glmsweep::detail
