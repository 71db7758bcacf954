// The objectives of one path for all splits, over one copy of the rows. Models are vectors in
// coordinates common to all splits; a split's own standardisation is only a diagonal penalty.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// Whether the rows will be read often enough to be worth keeping in their prepared form.
enum class Reads { few, many };

class Objective {
 public:
  /// The first two must outlive this.
  Objective(const Design& design, const GridPath& path, Reads reads,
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
  ReplicateScalings scalings() const;

  /// Between a model's vector and its coefficients in `fits`.
  void write(const double* model, ModelId id, Fits& fits) const;
  void read(const Fits& fits, ModelId id, double* model) const;
  /// The vectors of some models, one after another.
  std::vector<double> read(const Fits& fits, std::span<const ModelId> models) const;

  /// Promises that models are 0 outside these terms, until the next call; or with none, nothing.
  void set_support(std::span<const Index> terms) { support_ = {problem().backend, terms}; }

  /// The blocks that are in progress at once.
  Index workers() const { return problem().matrix.workers(sharing()); }
  /// The rows of a block for which the caller needs this many doubles a row.
  Index block_rows(Index doubles_per_row) const;

  const ScaledMatrix& matrix() const { return *matrix_; }
  /// Calls visit(block, predictions) for all rows, with z = X W in z[block.worker]. W has a column
  /// for each output of each model, and `replicate_of` is on the device.
  template <class Real>
  void predict(Matrix<Real> w, const Index* replicate_of, Batch<Real> z,
               const std::function<void(RowBlock, const Predictions<Real>&)>& visit);

 private:
  /// With many terms, a gradient for each worker would cost more than the worker's few rows.
  Sharing sharing() const {
    constexpr Index kMaxTermsInWorkers = 4096;
    return terms() > std::max(kMaxTermsInWorkers, problem().rows()) ? Sharing::calls
                                                                    : Sharing::blocks;
  }
  bool is_absent(Index split, Index output) const {
    return outputs() > 1 && design_.class_shares(split)[output] == 0;
  }
  void normalise_classes(ModelId id, Fits& fits) const;

  const Design& design_;
  const GridPath& path_;
  Float32Passes float32_;
  ColumnScaling common_;
  std::unique_ptr<ScaledMatrix> matrix_;
  Buffer<Replicate> replicates_;
  Buffer<ReplicateScalars> scalars_;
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
