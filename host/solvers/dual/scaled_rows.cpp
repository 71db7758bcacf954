#include "host/solvers/dual/scaled_rows.hpp"

#include <algorithm>

namespace glmsweep::detail {

Frame penalty_frame(const Scaling& scaling, const GridPath& path) {
  Frame frame(path.terms);
  for (Index j = 0; j < path.terms; ++j) {
    const double weight = scaling.unit[j] > 0 ? scaling.ridge_weight(path, j) : 0;
    frame.centre[j] = scaling.centre(j);
    frame.scale[j] = weight > 0 ? 1 / std::sqrt(weight) / scaling.unit[j] : 0;
  }
  return frame;
}

double mean_square_length(const Scaling& scaling, const Frame& frame) {
  double total = 0;
  for (Index j = 0; j < frame.terms(); ++j) {
    total += square(scaling.unit[j] * frame.scale[j]) +
             square((scaling.centre(j) - frame.centre[j]) * frame.scale[j]);
  }
  return total;
}

bool has_one_frame(const Design& design, const GridPath& path) {
  constexpr double kRounding = 1e-14;
  constexpr double kMostCancellation = 100;
  const Frame common = penalty_frame(design.scalings().back(), path);
  return std::ranges::all_of(design.scalings(), [&](const Scaling& scaling) {
    const Frame own = penalty_frame(scaling, path);
    for (Index j = 0; j < path.terms; ++j) {
      const double gap = std::abs(own.scale[j] - common.scale[j]);
      if (scaling.unit[j] > 0 && gap > kRounding * own.scale[j]) return false;
    }
    return mean_square_length(scaling, common) <=
           kMostCancellation * mean_square_length(scaling, own);
  });
}

Mat ScaledRows::rows(const GridPath& path, Index split) {
  const Problem& problem = design_.problem();
  if (!rows_key_) {
    rows_ = Matrices(problem.backend, aligned(most_terms_ + kTileExtras), problem.source.rows());
  }
  if (const Key key{path.first_point, split}; rows_key_ != key) {
    TileStream(problem.source, penalty_frame(design_.scalings()[split], path))
        .gather(0, rows_.view().top(path.terms + kTileExtras));
    rows_key_ = key;
  }
  return rows_.view().top(path.terms);
}

Mat ScaledRows::kernel(const GridPath& path, Index split) {
  const Problem& problem = design_.problem();
  const Index n = problem.source.rows();
  if (!kernel_key_) kernel_ = Matrices(problem.backend, n, n);
  if (const Key key{path.first_point, split}; kernel_key_ != key) {
    kernel_.zero();
    problem.backend.add_gram(Op::transposed, rows(path, split), kernel_.view());
    problem.backend.launch(SumSymmetric{kernel_.all(), kernel_.view()}, n, n);
    kernel_key_ = key;
    problem.tally.count_passes(1);
  }
  return kernel_.view();
}

}  // namespace glmsweep::detail
