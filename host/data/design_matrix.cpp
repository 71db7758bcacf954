#include "host/data/design_matrix.hpp"

#include <algorithm>
#include <set>

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"
#include "host/arrays/on_host.hpp"
#include "host/checkpoint/fingerprint.hpp"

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

DesignMatrix::DesignMatrix(Backend& backend, const Placement& x, std::span<const Term> terms,
                           const Partition& partition, const Target& target)
    : backend_(backend),
      x_(x),
      target_(target),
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
  count_plain_terms();
}

void DesignMatrix::count_plain_terms() {
  const auto is_plain = [&](Index j) {
    return factors_[j * degree_] == j && (degree_ == 1 || factors_[j * degree_ + 1] < 0);
  };
  for (plain_terms_ = 0; plain_terms_ * degree_ < std::ssize(factors_) && is_plain(plain_terms_);)
    ++plain_terms_;
}

DesignMatrix DesignMatrix::with_target(Index target) const {
  DesignMatrix other = *this;
  other.column_ = target;
  other.values_ = in_order(backend_, order_, [&](Index i) { return target_.value(i, target); });
  return other;
}

DesignMatrix DesignMatrix::with_terms(std::span<const Index> kept) const {
  DesignMatrix other = *this;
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
  if (target_.of_all_ranks().rows() < least) return false;
  std::set<std::uint64_t> distinct;
  std::vector<double> row(x_.given().columns());
  detail::for_each_block(x_.given(), [&](Index first, const MatrixView& rows) {
    for (Index i = 0; i < rows.rows() && std::ssize(distinct) < least; ++i) {
      if (target_.weight(first + i) == 0) continue;
      for (Index j = 0; j < rows.columns(); ++j) row[j] = rows(i, j);
      distinct.insert(hash_values(row));
    }
    return std::ssize(distinct) < least;
  });
  const std::vector<std::uint64_t> all =
      as_hashes(ranks.all_gather(as_doubles(std::vector(distinct.begin(), distinct.end()))));
  distinct.insert(all.begin(), all.end());
  return std::ssize(distinct) >= least;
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
  const Tuning& tuning = backend_.tuning();
  const Index row_bytes = std::max<Index>(doubles_per_row, 1) * Index{sizeof(double)};
  const Index efficient =
      std::clamp(tuning.tile_bytes / row_bytes, tuning.min_tile_rows, tuning.max_tile_rows);
  const Index most = batch_size(tuning.batch_bytes / workers(sharing), doubles_per_row, efficient);
  const Index rows = std::max<Index>(range.size(), 1);
  const Index tiles = workers(sharing) * ceil_div(rows, workers(sharing) * most);
  return ceil_div(ceil_div(rows, tiles), kRowMultiple) * kRowMultiple;
}

void DesignMatrix::refuse_non_finite(Collective& ranks) const {
  check_finite(x_.given(), "x", target_.first_row());
  ranks.meet();
  throw InputError(degree_ > 1
                       ? "a polynomial term overflows; rescale the features or lower the degree"
                       : "the data's range overflows float64; rescale it");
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
  if (sharing == Sharing::calls) return take_blocks(0);
  backend_.run_workers(take_blocks);
}

void DesignMatrix::multiply(ScaledMatrix& x, RowRange range, Mat w, Mat z) const {
  x.for_each_block(range, block_rows(range, x.doubles_per_row()), [&](RowBlock block) {
    x.multiply(block, w, z.block(block.first - range.begin, 0, block.rows, z.cols));
  });
}

}  // namespace glmsweep::detail
