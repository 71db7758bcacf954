// Where the solvers put their models.
#pragma once

#include "host/base/huge_pages.hpp"
#include "host/spec/grid.hpp"
#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// One model of a path: `point` counts from the path's start.
struct ModelId {
  Index split;
  Index point;
};

/// How far a model has come, for checkpoints. These numbers are in their files.
enum class Stage : char { open = 0, scored = 1, formed = 2 };

struct Fit {
  double kkt = kInfinity;
  /// Mean squared error or mean log-loss.
  double train_score = 0;
  double test_score = 0;
  /// The second condition of convergence; see kernels/ops/core/settling.hpp. Direct solves meet it.
  bool is_settled = true;
  /// These three only at lambda 0.
  bool is_separated = false;
  bool is_rank_deficient = false;
  /// Some direction is determined by the rows, but too weakly for an iterative solve to follow.
  bool is_nearly_collinear = false;
  Stage stage = Stage::open;
  bool is_saved = false;
  /// Its coefficients that are not 0, if they were not formed; see SolvedBatch.
  Index unformed = 0;

  bool is_solved(double tolerance) const { return kkt <= tolerance && is_settled; }
};

/// Every model of the grid, for one target on one partition.
struct Fits {
  Fits(Index split_count, Index point_count, Index output_count, Index terms,
       bool has_coefficients = true)
      : points(point_count), outputs(output_count), width(1 + terms), fits(split_count * points) {
    if (has_coefficients) hold_coefficients();
  }

  /// Those that were not yet held are 0.
  void hold_coefficients() {
    if (!coefficients.empty()) return;
    coefficients.reserve(fits.size() * size());
    prefer_huge_pages(coefficients.data(), coefficients.capacity() * sizeof(double));
    coefficients.resize(fits.size() * size());
  }

  Index points;
  Index outputs;
  Index width;
  /// [splits, points], the fit to all rows last.
  std::vector<Fit> fits;
  /// [splits, points, outputs, 1 + terms] in the data's units, intercept first.
  std::vector<double> coefficients;

  /// The coefficients of one model.
  Index size() const { return outputs * width; }
  Fit& fit(const GridPath& path, ModelId id) { return fits[index(path, id)]; }
  const Fit& fit(const GridPath& path, ModelId id) const { return fits[index(path, id)]; }
  std::span<double> beta(const GridPath& path, ModelId id, Index output = 0) {
    return {&coefficients[index(path, id) * size() + output * width], size_t(1 + path.terms)};
  }
  std::span<const double> beta(const GridPath& path, ModelId id, Index output = 0) const {
    return {&coefficients[index(path, id) * size() + output * width], size_t(1 + path.terms)};
  }

 private:
  Index index(const GridPath& path, ModelId id) const {
    return id.split * points + path.first_point + id.point;
  }
};

/// Between a model on all of a path's terms, and the same model on the `kept` ones. Scattering
/// leaves the other terms as they are.
inline void gather_terms(const Fits& all, const GridPath& path, ModelId id,
                         std::span<const Index> kept, Fits& few, const GridPath& small_path) {
  for (Index k = 0; k < all.outputs; ++k) {
    const std::span<const double> from = all.beta(path, id, k);
    const std::span<double> to = few.beta(small_path, id, k);
    to[0] = from[0];
    for (Index j = 0; j < std::ssize(kept); ++j) to[1 + j] = from[1 + kept[j]];
  }
}
inline void scatter_terms(const Fits& few, const GridPath& small_path, ModelId id,
                          std::span<const Index> kept, Fits& all, const GridPath& path) {
  for (Index k = 0; k < all.outputs; ++k) {
    const std::span<const double> from = few.beta(small_path, id, k);
    const std::span<double> to = all.beta(path, id, k);
    to[0] = from[0];
    for (Index j = 0; j < std::ssize(kept); ++j) to[1 + kept[j]] = from[1 + j];
  }
}

}  // namespace glmsweep::detail
