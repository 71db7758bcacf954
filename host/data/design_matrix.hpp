// The solvers' only way to the rows. It gathers them in the partition's order, expands the terms,
// and centres and scales in float64. Where x lives, and what is cached, is hidden here.
#pragma once

#include <functional>
#include <span>

#include "glmsweep/result.hpp"
#include "host/comm/collective.hpp"
#include "host/data/placement.hpp"
#include "host/data/row_sample.hpp"
#include "host/spec/partition.hpp"
#include "host/spec/target.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

/// A tile's coordinates: (entry - centre) * scale, for [the first `terms` terms, 1, target].
struct ColumnScaling {
  explicit ColumnScaling(Index terms)
      : centre(terms + kTileExtras, 0), scale(terms + kTileExtras, 1) {}

  Index size() const { return std::ssize(centre); }
  Index terms() const { return size() - kTileExtras; }

  std::vector<double> centre;
  std::vector<double> scale;
};

struct RowRange {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

template <class Real>
struct TileOf {
  Index first_row;
  /// A column for each row.
  Matrix<Real> values;
  /// Only from a stream with Extra::remainders; see GatherRows.
  Mat remainder;
  /// As given, with an entry for each row.
  const double* target;
  const double* weight;
};
using Tile = TileOf<double>;

/// Whether the workers take a tile each, or all share each call that is made for a tile.
enum class Sharing { tiles, calls };

class DesignMatrix {
 public:
  /// Of this rank's rows.
  DesignMatrix(Backend& backend, const Placement& x, std::span<const Term> terms,
               const Partition& partition, const Target& target);

  /// The same rows with another column of y as their target. It must not outlive this source.
  DesignMatrix with_target(Index target) const;
  /// The same rows with only these terms, in this order. Likewise.
  DesignMatrix with_terms(std::span<const Index> kept) const;

  const Target& target() const { return target_; }
  /// The column of y in the tiles.
  Index column() const { return column_; }
  Backend& backend() const { return backend_; }
  /// On the device, in the partition's order.
  const double* weights() const { return weights_->data(); }
  Index rows() const { return std::ssize(order_); }
  /// If not, every weight is 1.
  bool is_weighted() const { return target_.is_weighted(); }

  /// Whether at least this many of all ranks' rows differ in their features.
  bool has_distinct_rows(Index least, Collective& ranks) const;

  /// The windows in which x is best read, one after another; see Placement.
  Index windows() const {
    return x_.has_windows() ? ceil_div(x_.given().rows(), x_.window_rows()) : 1;
  }
  /// The rows of a segment that lie in window `window` of `windows` equal ones.
  RowRange in_window(RowRange segment, Index window, Index windows) const;

  Index workers(Sharing sharing) const {
    return sharing == Sharing::tiles ? backend_.tuning().workers : 1;
  }
  /// The rows of a tile, when each needs this many doubles.
  Index tile_rows(RowRange range, Index doubles_per_row, Sharing sharing = Sharing::tiles) const;

  /// For all ranks to call when tiles were not finite: throws an InputError that names the cause.
  [[noreturn]] void refuse_non_finite(Collective& ranks) const;

 private:
  template <class Real>
  friend class TileStreamOf;

  Backend& backend_;
  const Placement& x_;
  const Target& target_;
  Index column_ = 0;
  std::span<const Index> order_;
  Index degree_;
  /// degree_ for each term; see GatherRows. The first plain_terms_ are the leading features.
  std::vector<Index> factors_;
  Index plain_terms_;
  std::shared_ptr<const Buffer<Index>> factors_on_device_;
  std::shared_ptr<const Buffer<Index>> order_on_device_;
  std::shared_ptr<const Buffer<double>> values_;
  std::shared_ptr<const Buffer<double>> weights_;
};

enum class TileExtra {
  none,
  /// The rows will be read many times, so keep them if they fit.
  cache,
  remainders,
};

/// The rows in one frame, rounded to Real once they are centred and scaled.
template <class Real>
class TileStreamOf {
 public:
  TileStreamOf(const DesignMatrix& source, const ColumnScaling& coordinates,
               TileExtra extra = TileExtra::none);

  /// The doubles of scratch that the stream itself needs for each row of a tile.
  Index doubles_per_row() const {
    return cache_.size() > 0 ? 0 : ld_ * Index{sizeof(Real)} / Index{sizeof(double)};
  }

  /// Calls visit(tile, worker) for tiles that cover `range`, from all workers at once. A worker
  /// always gets the same tiles in the same order. When calls are shared, every tile goes to worker
  /// 0.
  void for_each(RowRange range, Index tile_rows,
                const std::function<void(const TileOf<Real>&, int)>& visit,
                Sharing sharing = Sharing::tiles);

  /// Fills the columns of `values` with every `step`-th row from `first_row`.
  void gather(Index first_row, Matrix<Real> values, Mat remainder = {}, Index step = 1) const;
  /// At most `most` evenly spaced rows.
  RowSample sample(RowRange range, Index most) const;

 private:
  const DesignMatrix& source_;
  Index size_;
  Index ld_;
  bool has_remainders_;
  Buffer<double> centre_;
  Buffer<double> scale_;
  MatricesOf<Real> cache_;
  MatricesOf<Real> scratch_;
  Matrices remainders_;
};
using TileStream = TileStreamOf<double>;

}  // namespace glmsweep::detail
