// Where the solvers put their models.
#pragma once

#include <compare>

#include "host/base/nonzeros.hpp"
#include "host/spec/grid.hpp"
#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// One model of a path: `point` counts from the path's start.
struct ModelId {
  Index split;
  Index point;

  auto operator<=>(const ModelId&) const = default;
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
      : points(point_count),
        outputs(output_count),
        width(1 + terms),
        fits(split_count * points),
        coefficients(split_count),
        listed(split_count) {
    for (Index split = 0; has_coefficients && split < split_count; ++split) hold(split);
  }

  Index points;
  Index outputs;
  Index width;
  /// [splits, points], the fit to all rows last.
  std::vector<Fit> fits;
  /// For each split, [points, outputs, 1 + terms] in the data's units, intercept first. It is empty
  /// for a split that lists its models, or of which only the scores are kept.
  std::vector<std::vector<double>> coefficients;
  /// For each split that lists them, the non-zeros of each point's model.
  std::vector<std::vector<Nonzeros>> listed;

  Index splits() const { return std::ssize(coefficients); }
  bool holds(Index split) const { return !coefficients[split].empty(); }
  bool has_models(Index split) const { return holds(split) || !listed[split].empty(); }
  /// Makes room for model() and beta(). Models that the split did not have yet are 0.
  void hold(Index split);
  /// The same for the members below alone, unless the split holds its models already.
  void list(Index split) {
    if (!holds(split)) listed[split].resize(points);
  }

  /// These four take a split that holds or lists its models. `point` counts through the grid.
  Nonzeros nonzeros(Index split, Index point) const;
  void set(Index split, Index point, Nonzeros entries);
  void copy_model(Index split, Index point, double* out) const;
  /// The coefficients that are not 0, the intercepts aside.
  Index count_selected(Index split, Index point) const;

  /// The coefficients of one model.
  Index size() const { return outputs * width; }
  double* model(Index split, Index point) { return &coefficients[split][point * size()]; }
  const double* model(Index split, Index point) const {
    return &coefficients[split][point * size()];
  }

  Fit& fit(const GridPath& path, ModelId id) { return fits[index(path, id)]; }
  const Fit& fit(const GridPath& path, ModelId id) const { return fits[index(path, id)]; }
  std::span<double> beta(const GridPath& path, ModelId id, Index output = 0) {
    return {model(id.split, path.first_point + id.point) + output * width, size_t(1 + path.terms)};
  }
  std::span<const double> beta(const GridPath& path, ModelId id, Index output = 0) const {
    return {model(id.split, path.first_point + id.point) + output * width, size_t(1 + path.terms)};
  }

 private:
  Index index(const GridPath& path, ModelId id) const {
    return id.split * points + path.first_point + id.point;
  }
};

/// From a model on the `kept` terms to the same model on all of a path's. The other terms are left
/// as they are.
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
