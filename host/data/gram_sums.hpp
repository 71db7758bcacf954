// Sums of weighted outer products of rows, taken a tile at a time from every worker.
#pragma once

#include "glmsweep/options.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

/// In float32 a tile's product is formed in that precision, and added to the sum in float64.
class GramSums {
 public:
  /// `count` sums of `size` x `size`, all 0. With no tile rows, add() cannot be used.
  GramSums(Backend& backend, Index size, Index tile_rows, Index count, Index workers,
           Precision precision);

  Index size() const { return sums_.view().rows; }
  /// Adds the columns of `rows` to sum k. `weights` is on the device, or null if all are 1.
  void add(Index k, Mat rows, const double* weights, int worker) const;
  /// A worker's own part of sum k, of which only the lower triangle counts.
  Mat part(Index k, int worker) const { return sums_[k * workers_ + worker]; }
  /// Writes sum k, over all workers, to both triangles of `out`.
  void finish(Index k, Mat out) const;

 private:
  Backend& backend_;
  Index workers_;
  Matrices sums_;
  /// For each worker. Either the first or the other two are in use.
  Matrices weighed_;
  MatricesOf<float> narrow_;
  MatricesOf<float> products_;
};

}  // namespace glmsweep::detail
