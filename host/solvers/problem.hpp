// What every solver is given, and where it puts its models.
#pragma once

#include <span>
#include <vector>

#include "host/data/collective.hpp"
#include "host/data/tile_source.hpp"
#include "host/plan/grid.hpp"
#include "host/solvers/tally.hpp"

namespace glmsweep::detail {

struct Problem {
  Backend& backend;
  Collective& collective;
  const TileSource& source;
  const Partition& partition;
  Family family;
  const Options& options;
  Tally& tally;

  /// With the fit to all rows.
  Index splits() const { return std::ssize(partition.splits); }
  Index outputs() const { return source.target().outputs(); }
  Problem on(const TileSource& other) const {
    return {backend, collective, other, partition, family, options, tally};
  }
  RowRange segment(Index s) const { return {partition.bounds[s], partition.bounds[s + 1]}; }
  RowRange all_rows() const { return {0, source.rows()}; }
};

/// One model of a path: `point` counts from the path's start.
struct ModelId {
  Index split;
  Index point;
};

struct Fit {
  double kkt = kInfinity;
  /// Mean squared error or mean log-loss.
  double train_score = 0;
  double test_score = 0;
  /// These three only at lambda 0.
  bool is_separated = false;
  bool is_rank_deficient = false;
  /// Some direction is determined by the rows, but too weakly for an iterative solve to follow.
  bool is_nearly_collinear = false;
};

/// Every model of the grid, for one target on one partition.
struct Fits {
  Fits(Index split_count, Index point_count, Index output_count, Index terms)
      : points(point_count),
        outputs(output_count),
        width(1 + terms),
        fits(split_count * points),
        coefficients(split_count * points * size()) {}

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
  std::span<double> beta(const GridPath& path, ModelId id, Index output = 0) {
    return std::span(coefficients)
        .subspan(index(path, id) * size() + output * width, 1 + path.terms);
  }

 private:
  Index index(const GridPath& path, ModelId id) const {
    return id.split * points + path.first_point + id.point;
  }
};

}  // namespace glmsweep::detail
