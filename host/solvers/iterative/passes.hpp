// Passes over the rows for a batch of models: losses and gradients, or Hessians.
#pragma once

#include "host/data/risk_scanner.hpp"
#include "host/solvers/iterative/objective.hpp"

namespace glmsweep::detail {

/// Z = X W, the pointwise loss with each model's row mask, and G = X' R, a tile at a time. Cox's
/// loss needs Z on all rows, so it reads the tiles twice.
/// It holds its scratch, so a pass allocates nothing.
class GradientPass {
 public:
  GradientPass(Objective& objective, Index max_models);

  /// The doubles that it holds for each model.
  static Index footprint(const Problem& problem, Index terms);
  static Index footprint(const Objective& objective) {
    return footprint(objective.problem(), objective.terms());
  }

  const Objective& objective() const { return objective_; }
  /// Model k is column picks[k] of `vectors`, in split replicate_of[k]; both lists are on the
  /// device. Returns a column for each: the summed loss's gradient, then the sums of LossEntry. The
  /// pass is in float32 for the first `float32_models` of them.
  Mat run(Mat vectors, const Index* picks, const Index* replicate_of, Index models,
          Index float32_models);

 private:
  template <class Real>
  struct Scratch {
    MatricesOf<Real> blocks;
    /// The rest are for each worker, except that Cox has one z of all rows.
    MatricesOf<Real> z;
    MatricesOf<Real> softmax;
    /// In float32: one tile's part of the gradients.
    MatricesOf<Real> products;
  };

  template <class Real>
  Scratch<Real> make_scratch(Index max_models) const;
  template <class Real>
  void add_blocks(const Scratch<Real>& scratch, Mat vectors, const Index* picks,
                  const Index* replicate_of, Mats gradients, Mats sums);

  Objective& objective_;
  Index block_rows_;
  Index chunks_;
  std::optional<RiskScanner> scanner_;
  Scratch<double> exact_;
  Scratch<float> narrow_;
  Buffer<double> partials_;
  Matrices out_;
};

/// Cox's exact Hessian takes a pass for each term. A rough one is the far cheaper bound of
/// RiskOutput, which is close to it unless a few rows have most of the risk. Other families have
/// only one kind.
enum class Hessian { rough, exact };

/// Sets hessians[slots[k]] to the Hessian of the mean training loss at column slots[k] of `models`,
/// for split replicate_of[k]. If classes share a matrix, it is their mean; see Curvatures.
void measure_hessians(Objective& objective, Mat models, std::span<const Index> slots,
                      std::span<const Index> replicate_of, Mats hessians,
                      Hessian kind = Hessian::exact);

}  // namespace glmsweep::detail
