// Leave-one-out residuals of ridge regression in closed form. Every left-out fit keeps the full
// data's standardisation, and its penalty relative to the summed loss. With leverage h, a row's
// residual r becomes r / (1 - h). With no more rows than terms both vanish with lambda, so there it
// is alpha / diag(G) instead, where G = (K + lambda I)^-1 and alpha = G y, as in split_kernels.hpp.
#pragma once

#include "host/solvers/solve.hpp"

namespace glmsweep::detail {

class LeftOutRidge {
 public:
  /// Throws InputError if the device cannot decompose a problem of this size.
  static void require_size(const Problem& problem, Index terms);

  /// `problem` has a partition with no validation, and is the solver's. Every path has l1-ratio 0
  /// and its lambdas. The first two must outlive this.
  LeftOutRidge(const Problem& problem, GridSolver& solver, std::span<const GridPath> grid);

  /// On the device, [rows in the partition's order, points]: the prediction for each row by the
  /// model fitted without it, less the row's value of this target. It is infinite where the other
  /// rows do not determine that prediction.
  Matrices residuals(Index target, const Fits& fits) const;

 private:
  /// Points that share a spectrum.
  struct Part {
    GridPath path;
    /// In the dual form only: the eigenvectors of K, and 1 / (d + lambda) as [points, rows].
    Mat vectors = {};
    std::vector<double> filters = {};
    std::shared_ptr<const void> owner_of_vectors = {};
    /// Likewise: 1 less each row's leverage on the intercept and the unpenalised terms.
    Matrices shares = {};
  };

  bool is_dual(const GridPath& path) const { return path.terms + 1 >= problem_.rows(); }
  Mat columns_of(const Part& part, const Matrices& all) const {
    return all.view().columns(part.path.first_point, part.path.points);
  }
  void prepare_primal(Part& part);
  void prepare_dual(Part& part, const std::shared_ptr<const SplitKernels>& kernels);
  /// These two set the part's vectors and filters. The first declines if digits are at risk.
  bool take_spectrum(Part& part, const std::shared_ptr<const SplitKernels>& kernels) const;
  void factor_rows(Part& part) const;
  void fit_primal(const Part& part, Index target, const Fits& fits, Mat out) const;
  void fit_dual(const Part& part, Index target, Mat out) const;

  const Problem& problem_;
  const Scaling& full_fit_;
  std::vector<Part> parts_;
  /// For each row and point; see LeaveRowsOut.
  Matrices diagonals_;
};

}  // namespace glmsweep::detail
