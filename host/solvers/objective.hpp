// The objectives of all splits over one copy of the rows. A model is a vector [terms..., intercept]
// in coordinates common to all splits; a split's own standardisation is only a diagonal penalty.
#pragma once

#include "host/solvers/outliers.hpp"

namespace glmsweep::detail {

class Objective {
 public:
  Objective(const Problem& problem, std::span<const Scaling> scalings, Index terms,
            TileStream::Extra extra, std::span<const OutlyingTerm> outlying = {});

  const Problem& problem() const { return problem_; }
  const Scaling& scaling(Index split) const { return scalings_[split]; }
  Index terms() const { return frame_.terms(); }
  Index size() const { return terms() + 1; }
  SplitFrames frames() const;

  /// Between a model's vector and `beta`, which is in the data's units with the intercept first.
  void to_data_units(const double* model, std::span<double> beta) const;
  void from_data_units(std::span<const double> beta, double* model) const;

  /// The rows of a tile for which the caller needs this many doubles a row.
  Index tile_rows(Index doubles_per_row) const;

  /// Calls visit(tile, predictions, lane) for all rows, with z = X models in z[lane].
  /// `split_of` is on the device.
  void predict(Mat models, const Index* split_of, Mats z,
               const std::function<void(const Tile&, const Predictions&, int)>& visit);

 private:
  const Problem& problem_;
  std::span<const Scaling> scalings_;
  Frame frame_;
  TileStream stream_;
  Buffer<Split> row_splits_;
  Buffer<SplitScalars> scalars_;
  Matrices mean_;
  Matrices unit_;
  Matrices penalty_;
  Buffer<double> typical_;
};

/// The model with no terms: its linear predictor, its mean curvature and its training score.
struct NullModel {
  double z;
  double curvature;
  double score;
};
NullModel null_model(const Problem& problem, const Scaling& scaling);

}  // namespace glmsweep::detail
