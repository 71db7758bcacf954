#include "host/data/sparse_store.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <numeric>
#include <utility>

#include "host/data/row_sample.hpp"

namespace glmsweep::detail {
namespace {

/// The transpose of the rows order[0], order[1], ... of x. Each worker takes a range of them.
SparseRows transpose(Backend& backend, const MatrixView& x, std::span<const Index> order) {
  Index all = 0;
  for (const Index row : order) all += sparse_row(x, row).size();
  // A worker has a count for each column, which must not outweigh its share of the entries.
  const Index workers = std::clamp<Index>(all / (4 * x.columns() + 1), 1, backend.tuning().workers);
  std::vector<Index> bounds = {0};
  for (Index i = 0, entries = 0; i < std::ssize(order); ++i) {
    if (entries * workers > all * std::ssize(bounds)) bounds.push_back(i);
    entries += sparse_row(x, order[i]).size();
  }
  bounds.resize(workers + 1, std::ssize(order));
  std::vector<Index> next(workers * x.columns());
  const auto visit = [&](auto use) {
    run_jobs(backend, workers, [&](Index worker) {
      Index* own = next.data() + worker * x.columns();
      for (Index i = bounds[worker]; i < bounds[worker + 1]; ++i)
        for_each_entry(x, order[i], [&](Index j, double value) { use(own[j]++, i, value); });
    });
  };
  visit([](Index, Index, double) {});

  SparseRows out{std::ssize(order)};
  for (Index j = 0; j < x.columns(); ++j) {
    Index end = out.starts.back();
    for (Index worker = 0; worker < workers; ++worker)
      end += std::exchange(next[worker * x.columns() + j], end);
    out.starts.push_back(end);
  }
  out.reserve(out.starts.back());
  out.indices.resize(out.starts.back());
  out.values.resize(out.starts.back());
  visit([&](Index place, Index i, double value) {
    out.indices[place] = static_cast<SparseIndex>(i);
    out.values[place] = value;
  });
  return out;
}

/// Finds the terms that have few zeros on the training rows of some split. With a share z of zeros,
/// a term's squared mean is at most (1 - z) / z times its variance.
class FullTerms {
 public:
  FullTerms(const Partition& partition, const Target& target) : partition_(partition) {
    for (const Index row : partition.order) weights_.push_back(target.weight(row));
    std::vector<SparseIndex> all(weights_.size());
    std::iota(all.begin(), all.end(), 0);
    training_ = training_weights(all);
    for (const double weight : training_) least_ = weight > 0 ? std::min(least_, weight) : least_;
  }

  bool has(std::span<const SparseIndex> rows) const {
    // No weight is above 1.
    if (static_cast<double>(rows.size()) < kShare * least_) return false;
    const std::vector<double> stored = training_weights(rows);
    for (size_t k = 0; k < stored.size(); ++k) {
      if (stored[k] > kShare * training_[k]) return true;
    }
    return false;
  }

 private:
  static constexpr double kShare = 0.9;

  /// For each split, the weight of those of `rows` on which it trains.
  std::vector<double> training_weights(std::span<const SparseIndex> rows) const {
    std::vector<double> before = {0};
    auto row = rows.begin();
    for (const Index end : std::span(partition_.bounds).subspan(1)) {
      before.push_back(before.back());
      for (; row != rows.end() && *row < end; ++row) before.back() += weights_[*row];
    }
    std::vector<double> weights;
    for (const Split& split : partition_.splits) {
      weights.push_back((before[split.test_begin] - before[split.begin]) +
                        (before[split.end] - before[split.test_end]));
    }
    return weights;
  }

  const Partition& partition_;
  std::vector<double> weights_;
  std::vector<double> training_;
  double least_ = kInfinity;
};

/// Takes each line's base off all of its entries, the zeros too.
SparseRows subtract(const SparseRows& lines, std::span<const double> bases) {
  SparseRows out{lines.columns};
  out.reserve(lines.entries() + lines.columns * (std::ssize(bases) - std::ranges::count(bases, 0)));
  for (Index j = 0; j < lines.rows(); ++j) {
    const SparseRow own = sparse_row(lines.view(), j);
    if (bases[j] == 0) {
      out.add_row(own);
      continue;
    }
    for (Index i = 0, k = 0; i < lines.columns; ++i) {
      const double value = k < own.size() && own.columns[k] == i ? own.values[k++] : 0;
      if (value != bases[j]) out.add(i, value - bases[j]);
    }
    out.end_row();
  }
  return out;
}

}  // namespace

SparseStore::SparseStore(Backend& backend, const MatrixView& x, const Partition& partition,
                         const Target& target)
    : bases_(x.columns()) {
  SparseRows columns = transpose(backend, x, partition.order);
  const FullTerms full(partition, target);
  for (Index j = 0; j < x.columns(); ++j) {
    const SparseRow own = sparse_row(columns.view(), j);
    if (own.size() > 0 && full.has(own.columns))
      bases_[j] = median({own.values.begin(), own.values.end()});
  }
  if (std::ranges::count(bases_, 0) < x.columns()) columns = subtract(columns, bases_);
  for (Index j = 0; j < x.columns(); ++j) {
    const std::span own(columns.values.begin() + columns.starts[j],
                        columns.values.begin() + columns.starts[j + 1]);
    double largest = 0;
    for (const double value : own) largest = std::max(largest, std::abs(value));
    units_.push_back(largest > 0 ? std::ldexp(1, std::clamp(std::ilogb(largest), -1000, 1000)) : 1);
    const double per_unit = 1 / units_.back();
    for (double& value : own) value *= per_unit;
  }
  place(backend, std::move(columns));
}

SparseStore::SparseStore(Backend& backend, const SparseStore& all, std::span<const Index> kept) {
  const MatrixView given = all.columns().on_host().view();
  Index entries = 0;
  for (const Index term : kept) entries += sparse_row(given, term).size();
  SparseRows columns{given.columns()};
  columns.reserve(entries);
  for (const Index term : kept) {
    columns.add_row(sparse_row(given, term));
    bases_.push_back(all.base(term));
    units_.push_back(all.unit(term));
  }
  place(backend, std::move(columns));
}

std::vector<Index> SparseStore::first_multiples() const {
  const MatrixView lines = columns().on_host().view();
  // Lines are ordered by their rows, and then by their values over the first of them.
  const auto compare = [&](Index a, Index b) -> std::partial_ordering {
    const SparseRow left = sparse_row(lines, a);
    const SparseRow right = sparse_row(lines, b);
    if (left.size() != right.size()) return left.size() <=> right.size();
    for (Index k = 0; k < left.size(); ++k) {
      const auto order = std::pair(left.columns[k], left.values[k] / left.values[0]) <=>
                         std::pair(right.columns[k], right.values[k] / right.values[0]);
      if (order != 0) return order;
    }
    return std::partial_ordering::equivalent;
  };
  std::vector<Index> firsts = sequence(terms());
  std::vector<Index> sorted = firsts;
  std::erase_if(sorted, [&](Index j) {
    const SparseRow own = sparse_row(lines, j);
    return base(j) != 0 || own.size() == 0 || own.values[0] == 0;
  });
  std::ranges::stable_sort(sorted, [&](Index a, Index b) { return compare(a, b) < 0; });
  for (size_t k = 1; k < sorted.size(); ++k) {
    if (compare(sorted[k - 1], sorted[k]) == 0) firsts[sorted[k]] = firsts[sorted[k - 1]];
  }
  return firsts;
}

void SparseStore::place(Backend& backend, SparseRows columns) {
  rows_.emplace(backend, transpose(backend, columns.view(), sequence(columns.rows())));
  columns.end_row();
  columns_.emplace(backend, std::move(columns));
}

}  // namespace glmsweep::detail
