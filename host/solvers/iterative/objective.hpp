// The objectives of one path for all replicates, over one copy of the rows. Models are vectors in
// coordinates common to all splits; a split's own standardisation is only a diagonal penalty.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// Whether the rows will be read often enough to be worth keeping in their prepared form.
enum class Reads { few, many };

/// With many terms, a gradient for each worker would cost more than the worker's few rows.
inline Sharing sharing_for(const Problem& problem, Index terms) {
  constexpr Index kMaxTermsInWorkers = 4096;
  return terms > std::max(kMaxTermsInWorkers, problem.rows()) ? Sharing::calls : Sharing::blocks;
}

/// The columns of scratch that each model needs beside its predictors.
inline Index softmax_columns(const Problem& problem) {
  return problem.outputs() > 1 ? Index{kSoftmaxColumns} : 0;
}

/// Which passes should be in float32, if the last must be in this precision.
Float32Passes plan_float32_passes(const Designs& designs, Precision precision);

class Objective {
 public:
  /// The path must outlive this.
  Objective(Designs designs, const GridPath& path, Reads reads,
            Float32Passes float32 = Float32Passes::none);

  const Designs& designs() const { return designs_; }
  /// These two are of the first target.
  const Design& design() const { return designs_[0]; }
  const Problem& problem() const { return designs_.problem(); }
  const GridPath& path() const { return path_; }
  const Scaling& scaling(Index replicate) const {
    return designs_[designs_.target_of(replicate)].scalings()[designs_.split_of(replicate)];
  }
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
  /// Shape::depth(), by which a Hessian's cost is weighed. At lambda 0 it is the rows, since only a
  /// Hessian finds the fit of least norm.
  Index depth() const {
    return path_.has_unpenalised_point() ? problem().rows() : problem().shape().depth(terms());
  }
  ReplicateScalings scalings() const;

  /// Between a model's vector and its coefficients in `fits`. `target` is a place in the designs.
  void write(const double* model, ModelId id, Fits& fits, Index target = 0) const;
  /// The same for coefficients [outputs, stride], in which each output's start with its intercept.
  void write(const double* model, ModelId id, double* coefficients, Index stride,
             Index target) const;
  void read(const Fits& fits, ModelId id, double* model) const {
    read(fits, id.split, path_.first_point + id.point, model);
  }
  /// The same for a point that counts through all of `fits`.
  void read(const Fits& fits, Index split, Index point, double* model, Index target = 0) const;
  /// The vectors of some models, one after another.
  std::vector<double> read(const Fits& fits, std::span<const ModelId> models) const;

  /// Promises that models are 0 outside these terms, until the next call; or with none, nothing.
  void set_support(std::span<const Index> terms) { support_ = {problem().backend, terms}; }

  /// The blocks that are in progress at once.
  Index workers() const { return problem().matrix.workers(sharing()); }
  /// The rows of a block for which the caller needs this many doubles a row.
  Index block_rows(Index doubles_per_row, Precision of_rows) const;
  Index block_rows(Index doubles_per_row) const { return block_rows(doubles_per_row, precision()); }

  /// The rows of a block that one team takes. They are fewer if each has many outputs.
  Index chunk_rows() const;

  ScaledMatrix& matrix() const { return *matrix_; }
  std::unique_ptr<ScaledMatrix> squared_matrix() const { return problem().matrix.squared(common_); }
  /// Visits all rows in blocks of this size.
  void for_each_block(Index block_rows, Precision precision, const BlockVisitor& visit);
  /// What the pointwise kernels need to know of z = X W on a block.
  template <class Real>
  Predictions<Real> describe(RowBlock block, Matrix<Real> w, const Index* replicate_of,
                             Matrix<Real> z) const;
  /// Sets z = X W on a block that is being visited in float32.
  Predictions<float> predict(RowBlock block, Mat32 w, const Index* replicate_of, Mat32 z) const;
  /// Calls visit(block, predictions) for all rows, with z = X W in z[block.worker]. W has a column
  /// for each output of each model, and `replicate_of` is on the device.
  template <class Real>
  void predict(Matrix<Real> w, const Index* replicate_of, Batch<Real> z,
               const std::function<void(RowBlock, const Predictions<Real>&)>& visit);
  /// Sets z = X W on all rows, for a loss that couples them.
  template <class Real>
  void predict_all(Matrix<Real> w, Index block_rows, Matrix<Real> z);
  bool couples_rows() const { return problem().traits().is_survival; }
  /// The kernel that takes that z further, for a RiskScanner.
  template <class Real>
  ScanRisks<Real> scan_of(RiskOutput output, Matrix<Real> z, const Index* replicate_of) const {
    return {{}, output, z, replicate_of, replicates_.data(), {}, scalars_.data()};
  }

 private:
  /// Writes each block's X W to place(block), and then visits it.
  template <class Real>
  void multiply(Matrix<Real> w, Index block_rows,
                const std::function<Matrix<Real>(RowBlock)>& place, const BlockVisitor& visit);
  /// Of entry j of a block, in the common coordinates.
  Interval bounds(Index j) const;
  /// Term j's entry in the data's units. One that is on a bound becomes exactly that bound.
  double coefficient(Index j, double entry) const;
  void send_bounds();
  void send_groups();
  Sharing sharing() const { return sharing_for(problem(), terms()); }
  bool is_absent(Index target, Index split, Index output) const {
    return outputs() > 1 && designs_[target].class_shares(split)[output] == 0;
  }
  void normalise_classes(ModelId id, double* coefficients, Index stride, Index target) const;

  Designs designs_;
  const GridPath& path_;
  Float32Passes float32_;
  ColumnScaling common_;
  std::vector<double> target_centres_;
  std::unique_ptr<ScaledMatrix> matrix_;
  Buffer<Replicate> replicates_;
  Buffer<ReplicateScalars> scalars_;
  Matrices mean_;
  Matrices sd_;
  /// Empty if it would equal sd_.
  Matrices step_sd_;
  Matrices ridge_;
  Matrices lasso_;
  Matrices null_intercepts_;
  Matrices shares_;
  Buffer<double> typical_;
  Buffer<double> reach_;
  /// The lower bounds, then the upper ones.
  Buffer<double> bounds_;
  /// The members of groups_, then their starts.
  Buffer<Index> group_lists_;
  TermGroups groups_;
  Buffer<Index> support_;
};

}  // namespace glmsweep::detail
