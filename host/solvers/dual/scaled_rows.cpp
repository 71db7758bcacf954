#include "host/solvers/dual/scaled_rows.hpp"

#include <algorithm>

namespace glmsweep::detail {

ColumnScaling penalty_scaling(const Scaling& scaling, const GridPath& path) {
  ColumnScaling coordinates(path.terms);
  for (Index j = 0; j < path.terms; ++j) {
    const double weight = scaling.sd[j] > 0 ? scaling.ridge_weight(path, j) : 0;
    coordinates.centre[j] = scaling.centre(j);
    coordinates.scale[j] = weight > 0 ? 1 / std::sqrt(weight) / scaling.sd[j] : 0;
  }
  return coordinates;
}

double mean_square_length(const Scaling& scaling, const ColumnScaling& coordinates) {
  double total = 0;
  for (Index j = 0; j < coordinates.terms(); ++j) {
    total += square(scaling.sd[j] * coordinates.scale[j]) +
             square((scaling.centre(j) - coordinates.centre[j]) * coordinates.scale[j]);
  }
  return total;
}

bool has_one_scaling(const Design& design, const GridPath& path) {
  constexpr double kRounding = 1e-14;
  constexpr double kMaxCancellation = 100;
  const ColumnScaling common = penalty_scaling(design.scalings().back(), path);
  return std::ranges::all_of(design.scalings(), [&](const Scaling& scaling) {
    const ColumnScaling own = penalty_scaling(scaling, path);
    for (Index j = 0; j < path.terms; ++j) {
      const double gap = std::abs(own.scale[j] - common.scale[j]);
      if (scaling.sd[j] > 0 && gap > kRounding * own.scale[j]) return false;
    }
    return mean_square_length(scaling, common) <=
           kMaxCancellation * mean_square_length(scaling, own);
  });
}

const ScaledMatrix& ScaledRows::rows(const GridPath& path, Index split) {
  if (const Key key{path.first_point, split}; rows_key_ != key) {
    rows_ = design_.problem().matrix.scaled(penalty_scaling(design_.scalings()[split], path));
    rows_key_ = key;
  }
  return *rows_;
}

Matrices ScaledRows::combine(const GridPath& path, Index split, Mat weights) {
  Matrices out(design_.problem().backend, path.terms, weights.cols);
  rows(path, split).combine_rows(weights, out.view());
  return out;
}

Mat ScaledRows::kernel(const GridPath& path, Index split) {
  const Problem& problem = design_.problem();
  const Index n = problem.matrix.rows();
  if (!kernel_key_) kernel_ = Matrices(problem.backend, n, n);
  if (const Key key{path.first_point, split}; kernel_key_ != key) {
    kernel_.zero();
    rows(path, split).add_kernel(kernel_.view());
    problem.backend.launch(SumParts<double>{kernel_.all(), 0, kernel_.view(), true});
    kernel_key_ = key;
    problem.tracker.count_passes(1);
  }
  return kernel_.view();
}

}  // namespace glmsweep::detail
