#include "host/data/design_matrix.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"
#include "host/arrays/on_host.hpp"
#include "host/checkpoint/fingerprint.hpp"
#include "host/data/sparse_store.hpp"
#include "host/spec/terms.hpp"

namespace glmsweep::detail {
namespace {

std::vector<Index> list_factors(std::span<const Term> terms, Index degree) {
  std::vector<Index> factors(terms.size() * degree, -1);
  for (Index j = 0; j < std::ssize(terms); ++j) {
    std::ranges::copy(terms[j], factors.begin() + j * degree);
  }
  return factors;
}

template <class T>
std::shared_ptr<const Buffer<T>> share(Backend& backend, const std::vector<T>& values) {
  return std::make_shared<Buffer<T>>(backend, values);
}

template <class Value>
auto in_order(Backend& backend, std::span<const Index> order, Value value) {
  std::vector<double> values(order.size());
  std::ranges::transform(order, values.begin(), value);
  return share(backend, values);
}

}  // namespace

/// Some columns of the sparse x. Their own store is made when it is first needed.
struct DesignMatrix::SparseTerms {
  std::shared_ptr<const SparseStore> all;
  std::span<const double> entries;
  std::vector<Index> columns;
  /// By the number of leading columns.
  std::map<Index, std::shared_ptr<const SparseStore>> stores = {};

  Index count_entries() const {
    double total = 0;
    for (const Index column : columns) total += entries[column];
    return static_cast<Index>(total);
  }
};

DesignMatrix::DesignMatrix(Backend& backend, const Placement& x, std::span<const Term> terms,
                           const Partition& partition, const Target& target)
    : backend_(backend),
      x_(x),
      target_(&target),
      order_(partition.order),
      degree_(
          terms.empty()
              ? 1
              : std::max<Index>(std::ssize(*std::ranges::max_element(terms, {}, &Term::size)), 1)),
      factors_(list_factors(terms, degree_)),
      factors_on_device_(share(backend, factors_)),
      order_on_device_(share(backend, partition.order)),
      values_(in_order(backend, order_, [&](Index i) { return target.value(i, 0); })),
      weights_(in_order(backend, order_, [&](Index i) { return target.weight(i); })) {
  if (partition.has_resamples()) {
    resample_weights_ = std::make_shared<const Matrices>(
        backend, rows(), std::ssize(partition.splits), partition.weights);
  }
  send_extras();
  count_plain_terms();
}

DesignMatrix::DesignMatrix(Backend& backend, const Placement& x, const Partition& partition,
                           const Target& target, std::span<const double> entries)
    : DesignMatrix(backend, x, {}, partition, target) {
  const auto all = std::make_shared<const SparseStore>(backend, x.given(), partition, target);
  sparse_ = std::make_shared<SparseTerms>(
      SparseTerms{all, entries, sequence(all->terms()), {{all->terms(), all}}});
  entries_ = sparse_->count_entries();
}

std::shared_ptr<const SparseStore> DesignMatrix::sparse_store(Index terms) const {
  std::shared_ptr<const SparseStore>& store = sparse_->stores[terms];
  if (!store) {
    store = std::make_shared<const SparseStore>(backend_, *sparse_->all,
                                                std::span(sparse_->columns).first(terms));
  }
  return store;
}

void DesignMatrix::count_plain_terms() {
  const auto is_plain = [&](Index j) {
    return factors_[j * degree_] == j && (degree_ == 1 || factors_[j * degree_ + 1] < 0);
  };
  for (plain_terms_ = 0; plain_terms_ * degree_ < std::ssize(factors_) && is_plain(plain_terms_);)
    ++plain_terms_;
}

void DesignMatrix::send_extras() {
  if (target_->has_offsets())
    offsets_ = in_order(backend_, order_, [&](Index i) { return target_->offset(i); });
  if (target_->traits().is_survival)
    risk_order_ = std::make_shared<const RiskOrder>(backend_, *target_, order_);
}

DesignMatrix DesignMatrix::with_target(Index target) const {
  DesignMatrix other = *this;
  std::tie(other.target_, other.column_) = target_->locate(target);
  const Target& own = *other.target_;
  other.values_ = in_order(backend_, order_, [&](Index i) { return own.value(i, other.column_); });
  if (&own == target_) return other;
  if (own.is_weighted())
    other.weights_ = in_order(backend_, order_, [&](Index i) { return own.weight(i); });
  other.send_extras();
  return other;
}

DesignMatrix DesignMatrix::with_terms(std::span<const Index> kept) const {
  DesignMatrix other = *this;
  if (is_sparse()) {
    other.sparse_ = std::make_shared<SparseTerms>(SparseTerms{sparse_->all, sparse_->entries, {}});
    for (const Index term : kept) other.sparse_->columns.push_back(sparse_->columns[term]);
    other.entries_ = other.sparse_->count_entries();
    return other;
  }
  other.factors_.clear();
  for (const Index term : kept) {
    const auto first = factors_.begin() + term * degree_;
    other.factors_.insert(other.factors_.end(), first, first + degree_);
  }
  other.count_plain_terms();
  other.factors_on_device_ = share(backend_, other.factors_);
  return other;
}

bool DesignMatrix::has_distinct_rows(Index least, Collective& ranks) const {
  if (target_->of_all_ranks().rows() < least) return false;
  std::set<std::uint64_t> distinct;
  std::vector<double> row;
  detail::for_each_block(x_.given(), [&](Index first, const MatrixView& rows) {
    for (Index i = 0; i < rows.rows() && std::ssize(distinct) < least; ++i) {
      if (target_->weight(first + i) == 0) continue;
      distinct.insert(hash_row(rows, i, 0, row));
    }
    return std::ssize(distinct) < least;
  });
  const std::vector<std::uint64_t> all =
      as_hashes(ranks.all_gather(as_doubles(std::vector(distinct.begin(), distinct.end()))));
  distinct.insert(all.begin(), all.end());
  return std::ssize(distinct) >= least;
}

std::vector<Index> DesignMatrix::first_multiples(Index terms) const {
  return sparse_store(terms)->first_multiples();
}

RowSample DesignMatrix::sample(RowRange range, Index count, Index terms, Collective& ranks) const {
  const Index size = terms + kTileExtras;
  const Index step = range.size() / std::max<Index>(count, 1);
  if (!is_sparse()) {
    const Matrices rows(backend_, size, count);
    scaled(ColumnScaling(terms))->gather(range.begin, rows.view(), step);
    return RowSample::of_rows(ranks.all_gather(rows.download()), size);
  }
  const std::span<const Index> columns = std::span(sparse_->columns).first(terms);
  std::vector<double> pairs;
  const auto add = [&](Index j, double value) {
    pairs.insert(pairs.end(), {static_cast<double>(j), value});
  };
  for (Index k = 0; k < count; ++k) {
    const Index row = order_[range.begin + k * step];
    for_each_entry(x_.given(), row, [&](Index column, double value) {
      const auto found = std::ranges::lower_bound(columns, column);
      if (found != columns.end() && *found == column) add(found - columns.begin(), value);
    });
    add(terms, 1);
    add(terms + 1, target_->value(row, column_));
  }
  auto rows = static_cast<double>(count);
  ranks.sum({&rows, 1});
  return RowSample::of_pairs(ranks.all_gather(std::move(pairs)), static_cast<Index>(rows), size);
}

RowRange DesignMatrix::in_window(RowRange segment, Index window, Index windows) const {
  const auto start = [&](Index k) {
    const auto rows = order_.subspan(segment.begin, segment.size());
    return segment.begin +
           (std::ranges::lower_bound(rows, x_.given().rows() * k / windows) - rows.begin());
  };
  return {start(window), start(window + 1)};
}

Index DesignMatrix::block_rows(RowRange range, Index doubles_per_row, Sharing sharing) const {
  constexpr Index kRowMultiple = 8;
  constexpr Index kMaxSparseBytes = Index{256} << 20;
  const Tuning& tuning = backend_.tuning();
  const Index row_bytes = std::max<Index>(doubles_per_row, 1) * Index{sizeof(double)};
  const Index efficient =
      std::clamp(tuning.tile_bytes / row_bytes, tuning.min_tile_rows, tuning.max_tile_rows);
  // Each block of a sparse product goes through all terms, so there should be few.
  const Index most =
      is_sparse()
          ? batch_size(std::min(tuning.batch_bytes / 2, kMaxSparseBytes), doubles_per_row, rows())
          : batch_size(tuning.batch_bytes / workers(sharing), doubles_per_row, efficient);
  const Index count = std::max<Index>(range.size(), 1);
  const Index tiles = workers(sharing) * ceil_div(count, workers(sharing) * most);
  return ceil_div(ceil_div(count, tiles), kRowMultiple) * kRowMultiple;
}

void DesignMatrix::refuse_non_finite(Collective& ranks) const {
  check_finite(x_.given(), "x", target_->first_row());
  ranks.meet();
  throw InputError(degree_ > 1 ? kTermOverflows : "the data's range overflows float64; rescale it");
}

void DesignMatrix::for_each_block(RowRange range, Index block_rows, const BlockVisitor& visit,
                                  Sharing sharing, bool reads_x) const {
  auto blocks = in_batches(range.size(), block_rows);
  if (reads_x && x_.has_windows()) {
    // The segments' blocks from one part of the file then come together.
    std::ranges::sort(blocks, {}, [&](auto block) { return order_[range.begin + block.first]; });
  }
  const auto take_blocks = [&](int worker) {
    for (Index k = worker; k < std::ssize(blocks); k += workers(sharing)) {
      visit({range.begin + blocks[k].first, blocks[k].second, worker});
    }
  };
  if (sharing == Sharing::calls || is_sparse()) return take_blocks(0);
  backend_.run_workers(take_blocks);
}

void DesignMatrix::multiply(ScaledMatrix& x, RowRange range, Mat w, Mat z) const {
  x.for_each_block(range, block_rows(range, x.doubles_per_row()), [&](RowBlock block) {
    x.multiply(block, w, z.block(block.first - range.begin, 0, block.rows, z.cols));
  });
}

}  // namespace glmsweep::detail
