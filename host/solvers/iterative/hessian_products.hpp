// Products with the loss's Hessians for a batch of models, with no Hessian formed. Each is two
// rough matrix products with the rows; kernels/ops/iterative/curvature.hpp has the step between
// them.
#pragma once

#include "host/data/risk_scanner.hpp"
#include "host/solvers/iterative/step_rule.hpp"

namespace glmsweep::detail {

/// Some slots of a batch, whose slot k is jobs[k].
struct SlotList {
  std::span<const Job> jobs;
  std::span<const Index> slots;
  /// On the device, with an entry for each of them: the slot, its replicate, and its place in the
  /// list at which the curvature was measured.
  const Index* slots_on_device = nullptr;
  const Index* replicate_of = nullptr;
  const Index* places = nullptr;

  Index size() const { return std::ssize(slots); }
  const Job& job(Index item) const { return jobs[slots[item]]; }
};

class HessianProducts {
 public:
  /// For up to `models` models, or `columns` columns of multiply_moments().
  HessianProducts(Objective& objective, Index models, Index columns);

  /// The doubles that the curvature of one model's rows takes, and the most that may be kept.
  /// Beyond that, it is measured anew in each product.
  static Index curvature_footprint(const Problem& problem) {
    return problem.max_rows() * problem.outputs() / 2;
  }
  static Index curvature_room(const Problem& problem) {
    return problem.backend.tuning().memory_bytes / 6 / Index{sizeof(double)};
  }

  /// Takes the Hessians at these slots' columns of `vectors`. The lists on the device must stay as
  /// they are until the next call.
  void move_to(Mat vectors, const SlotList& list);
  /// RowCurvatures of the model at this place. It must fit in the room above.
  Mat32 curvature_of(Index place) const;

  /// Where to write the vectors for the next product, with a column for each output.
  Mat32 directions(Index columns) const {
    return directions_.view().block(0, 0, objective_.width(), columns);
  }
  /// Returns a column for each of the slots: the mean loss's Hessian times its direction.
  Mat multiply(const SlotList& list);
  /// The same for about the Hessians' diagonals, on a sparse matrix, for the slots of move_to().
  Mat diagonals();
  /// Returns the second moments of all rows times the first `columns` directions.
  Mat multiply_moments(Index columns);

 private:
  Mat32 points() const { return points_.view().block(0, 0, objective_.width(), point_columns_); }
  void measure_curvature(RowBlock block, Mat32 out) const;
  /// RowCurvatures of a block that is being visited.
  Mat32 curvature_on(RowBlock block) const;
  /// The runs of the list's items that train on some row of a block, as their first and their
  /// count.
  std::vector<std::pair<Index, Index>> training_runs(const SlotList& list, RowBlock block) const;
  /// For Cox: that many columns of scratch for all rows.
  Mat32 on_all_rows(Index columns) const {
    return all_z_.view().block(0, 0, objective_.problem().matrix.rows(), columns);
  }
  Mat multiply_hazards(const SlotList& list, Mat32 vectors);
  /// The sum over all rows of what add(block, sum) adds to this many columns.
  Mat sum_rows(Index columns, const std::function<void(RowBlock, Mat32)>& add);

  Objective& objective_;
  Backend& backend_;
  bool keeps_curvature_;
  Index block_rows_;
  /// The models of move_to(), with a column for each output, and their replicates.
  MatricesOf<float> points_;
  Index point_columns_ = 0;
  const Index* point_replicates_ = nullptr;
  /// For all rows if it is kept, and otherwise for each worker's block. Cox always keeps its
  /// linear predictors here instead.
  MatricesOf<float> curvature_;
  MatricesOf<float> all_z_;
  std::optional<RiskScanner> scanner_;
  MatricesOf<float> directions_;
  /// These three are for each worker.
  MatricesOf<float> z_;
  MatricesOf<float> softmax_;
  MatricesOf<float> parts_;
  Matrices out_;
};

}  // namespace glmsweep::detail
