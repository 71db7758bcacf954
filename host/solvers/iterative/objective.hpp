// The objectives of one path for all splits, over one copy of the rows. Models are vectors in
// coordinates common to all splits; a split's own standardisation is only a diagonal penalty.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

class Objective {
 public:
  /// The first two must outlive this.
  Objective(const Design& design, const GridPath& path, TileExtra extra,
            Float32Passes float32 = Float32Passes::none);

  const Design& design() const { return design_; }
  const Problem& problem() const { return design_.problem(); }
  const GridPath& path() const { return path_; }
  const Scaling& scaling(Index split) const { return design_.scalings()[split]; }
  Float32Passes float32_passes() const { return float32_; }
  /// That of a model's last pass, and of the Hessians.
  Precision precision() const {
    return float32_ == Float32Passes::all ? Precision::float32 : Precision::float64;
  }
  Index terms() const { return common_.terms(); }
  Index outputs() const { return problem().outputs(); }
  /// The entries of one output's block, and of a model's vector.
  Index width() const { return terms() + 1; }
  Index size() const { return outputs() * width(); }
  SplitScalings scalings() const;

  /// Between a model's vector and its coefficients in `fits`.
  void write(const double* model, ModelId id, Fits& fits) const;
  void read(const Fits& fits, ModelId id, double* model) const;

  /// Promises that models are 0 outside these terms, until the next call; or with none, nothing.
  void set_support(std::span<const Index> terms) { support_ = {problem().backend, terms}; }

  /// The tiles that are in progress at once.
  Index workers() const { return problem().source.workers(sharing()); }
  /// The rows of a tile for which the caller needs this many doubles a row.
  Index tile_rows(Index doubles_per_row) const;

  template <class Real>
  using Visitor = std::function<void(const TileOf<Real>&, const Predictions<Real>&, int)>;
  /// Calls visit(tile, predictions, worker) for all rows, with z = X blocks in z[worker]. `blocks`
  /// has a column for each output of each model, and `split_of` is on the device.
  template <class Real>
  void predict(Matrix<Real> blocks, const Index* split_of, Batch<Real> z,
               const Visitor<Real>& visit);

 private:
  /// With many terms, a gradient for each worker would cost more than the worker's few rows.
  Sharing sharing() const {
    constexpr Index kMaxTermsInWorkers = 4096;
    return terms() > std::max(kMaxTermsInWorkers, problem().rows()) ? Sharing::calls
                                                                    : Sharing::tiles;
  }
  bool is_absent(Index split, Index output) const {
    return outputs() > 1 && design_.class_shares(split)[output] == 0;
  }
  /// Calls visit(tile, z, worker) with z = X blocks, from the terms of support_ alone.
  void project_support(Mat blocks, Mats z, const std::function<void(const Tile&, Mat, int)>& visit);
  void normalise_classes(ModelId id, Fits& fits) const;

  const Design& design_;
  const GridPath& path_;
  Float32Passes float32_;
  ColumnScaling common_;
  TileStream stream_;
  std::optional<TileStreamOf<float>> narrow_stream_;
  Buffer<Split> row_splits_;
  Buffer<SplitScalars> scalars_;
  Matrices mean_;
  Matrices sd_;
  Matrices step_sd_;
  Matrices ridge_;
  Matrices lasso_;
  Matrices null_intercepts_;
  Matrices shares_;
  Buffer<double> typical_;
  Buffer<Index> support_;
};

}  // namespace glmsweep::detail
