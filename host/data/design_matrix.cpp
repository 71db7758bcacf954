#include "host/data/design_matrix.hpp"

#include <algorithm>
#include <set>

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"
#include "host/arrays/on_host.hpp"
#include "host/base/memory.hpp"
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
      degree_(terms.empty() ? 1 : std::ssize(*std::ranges::max_element(terms, {}, &Term::size))),
      factors_(list_factors(terms, degree_)),
      plain_terms_(x.given().columns()),
      factors_on_device_(share(backend, factors_)),
      order_on_device_(share(backend, partition.order)),
      values_(in_order(backend, order_, [&](Index i) { return target.value(i, 0); })),
      weights_(in_order(backend, order_, [&](Index i) { return target.weight(i); })) {}

DesignMatrix DesignMatrix::with_target(Index target) const {
  DesignMatrix other = *this;
  other.column_ = target;
  other.values_ = in_order(backend_, order_, [&](Index i) { return target_.value(i, target); });
  return other;
}

DesignMatrix DesignMatrix::with_terms(std::span<const Index> kept) const {
  DesignMatrix other = *this;
  other.plain_terms_ = 0;
  other.factors_.clear();
  for (const Index term : kept) {
    const auto first = factors_.begin() + term * degree_;
    other.factors_.insert(other.factors_.end(), first, first + degree_);
  }
  other.factors_on_device_ = share(backend_, other.factors_);
  return other;
}

bool DesignMatrix::has_distinct_rows(Index least, Collective& ranks) const {
  if (target_.of_all_ranks().rows() < least) return false;
  std::set<std::uint64_t> distinct;
  std::vector<double> row(x_.given().columns());
  for_each_block(x_.given(), [&](Index first, const MatrixView& rows) {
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

Index DesignMatrix::tile_rows(RowRange range, Index doubles_per_row, Sharing sharing) const {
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

template <class Real>
TileStreamOf<Real>::TileStreamOf(const DesignMatrix& source, const ColumnScaling& coordinates,
                                 TileExtra extra)
    : source_(source),
      size_(coordinates.size()),
      ld_(aligned(size_)),
      has_remainders_(extra == TileExtra::remainders),
      centre_(source.backend(), coordinates.centre),
      scale_(source.backend(), coordinates.scale) {
  const Index bytes = ld_ * source.rows() * Index{sizeof(Real)};
  // A tile of wide rows is too large to stay in a CPU's cache, so gathering it anew costs more.
  const Tuning& tuning = source.backend().tuning();
  const Index most = std::max(tuning.cache_bytes, size_ > source.rows() ? tuning.batch_bytes : 0);
  if (extra == TileExtra::cache && bytes <= most) {
    cache_ = MatricesOf<Real>(source.backend(), ld_, source.rows());
    gather(0, cache_.view().top(size_));
  }
}

template <class Real>
void TileStreamOf<Real>::gather(Index first_row, Matrix<Real> values, Mat remainder,
                                Index step) const {
  const Placement::Rows rows{source_.order_.data() + first_row,
                             source_.order_on_device_->data() + first_row, step, values.cols};
  source_.x_.read(rows, [&](const MatrixView& x, bool is_packed, Index first, Index count) {
    with_data(x, [&]<class T>(const T* data) {
      const GatherRows<T, Real> kernel{
          .x = data,
          .row_stride = x.row_stride(),
          .column_stride = x.column_stride(),
          .features = std::min(source_.plain_terms_, size_ - kTileExtras),
          .factors = {source_.factors_on_device_->data(), source_.degree_, size_ - kTileExtras,
                      source_.degree_},
          .order = is_packed ? nullptr : rows.on_device + first * step,
          .target = source_.values_->data() + first_row + first * step,
          .step = step,
          .centre = centre_.data(),
          .scale = scale_.data(),
          .tile = values.columns(first, count),
          .remainder = remainder.data != nullptr ? remainder.columns(first, count) : Mat{}};
      source_.backend().launch(kernel, count, size_);
    });
  });
}

template <class Real>
void TileStreamOf<Real>::for_each(RowRange range, Index tile_rows,
                                  const std::function<void(const TileOf<Real>&, int)>& visit,
                                  Sharing sharing) {
  Backend& backend = source_.backend();
  const Index workers = source_.workers(sharing);
  const bool cached = cache_.size() > 0;
  if (!cached && (scratch_.view().cols < tile_rows || scratch_.all().count < workers)) {
    scratch_ = MatricesOf<Real>(backend, ld_, tile_rows, workers);
    if (has_remainders_) remainders_ = Matrices(backend, ld_, tile_rows, workers);
  }
  std::vector<Index> starts;
  for (Index first = range.begin; first < range.end; first += tile_rows) starts.push_back(first);
  if (!cached && source_.x_.has_windows()) {
    // The segments' tiles from one part of the file then come together.
    std::ranges::sort(starts, {}, [&](Index first) { return source_.order_[first]; });
  }
  const auto take_tiles = [&](int worker) {
    for (Index k = worker; k < std::ssize(starts); k += workers) {
      const Index first = starts[k];
      const Index rows = std::min(tile_rows, range.end - first);
      const TileOf<Real> tile{
          first,
          cached ? cache_.view().block(0, first, size_, rows)
                 : scratch_[worker].block(0, 0, size_, rows),
          has_remainders_ ? remainders_[worker].block(0, 0, size_, rows) : Mat{},
          source_.values_->data() + first, source_.weights_->data() + first};
      if (!cached) gather(first, tile.values, tile.remainder);
      visit(tile, worker);
    }
  };
  if (sharing == Sharing::calls) return take_tiles(0);
  backend.run_workers(take_tiles);
}

template <class Real>
RowSample TileStreamOf<Real>::sample(RowRange range, Index most) const {
  const Index count = std::min(range.size(), most);
  const MatricesOf<Real> rows(source_.backend(), size_, count);
  gather(range.begin, rows.view(), {}, range.size() / std::max<Index>(count, 1));
  const std::vector<Real> values = rows.download();
  return {size_, {values.begin(), values.end()}};
}

template class TileStreamOf<double>;
template class TileStreamOf<float>;

}  // namespace glmsweep::detail
