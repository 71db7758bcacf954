#include "host/solvers/objective.hpp"

#include <algorithm>
#include <utility>

namespace glmsweep::detail {
namespace {

/// The centre of the split in which entry j varies least. Every other split shares rows with that
/// one, so this lies within its spread too, even if one fold holds a huge outlier.
double common_centre(std::span<const Scaling> scalings, Index j) {
  return std::ranges::min_element(scalings, {},
                                  [j](const Scaling& scaling) {
                                    return std::pair(scaling.unit[j] == 0, scaling.unit[j]);
                                  })
      ->centre(j);
}

Frame common_frame(Family family, std::span<const Scaling> scalings, Index terms,
                   std::span<const OutlyingTerm> outlying) {
  const Scaling& full_fit = scalings.back();
  Frame frame(terms);
  for (Index j = 0; j < terms; ++j) {
    frame.centre[j] = common_centre(scalings, j);
    frame.scale[j] = full_fit.unit[j] > 0 ? 1 / full_fit.unit[j] : 0;
  }
  for (const OutlyingTerm& term : outlying) {
    if (term.term < terms) frame.centre[term.term] = term.centre;
  }
  if (family == Family::gaussian) frame.centre.back() = common_centre(scalings, full_fit.target());
  return frame;
}

}  // namespace

NullModel null_model(const Problem& problem, const Scaling& scaling) {
  /// The probability of a class that has no training rows.
  constexpr double kAbsent = 1e-7;
  double mean = scaling.centre(scaling.target());
  if (problem.family == Family::binomial) {
    mean = scaling.is_target_constant() ? std::clamp(mean, kAbsent, 1 - kAbsent)
                                        : std::clamp(mean, 1e-300, 1 - 1e-16);
  }
  return with_family(problem.family, [&](auto family) {
    const double z = problem.options.intercept ? family.link(mean) : 0;
    const double score = problem.family == Family::gaussian
                             ? square(scaling.unit[scaling.target()])
                             : mean * family.fit(1, z).loss + (1 - mean) * family.fit(0, z).loss;
    return NullModel{z, family.curvature(mean, z), score};
  });
}

Objective::Objective(const Problem& problem, std::span<const Scaling> scalings, Index terms,
                     TileStream::Extra extra, std::span<const OutlyingTerm> outlying)
    : problem_(problem),
      scalings_(scalings),
      frame_(common_frame(problem.family, scalings, terms, outlying)),
      stream_(problem.source, frame_, extra) {
  std::vector<Split> row_splits;
  std::vector<SplitScalars> scalars;
  std::vector<double> mean;
  std::vector<double> unit;
  std::vector<double> penalty;
  const bool is_gaussian = problem.family == Family::gaussian;
  for (Index k = 0; k < problem.splits(); ++k) {
    const Scaling& scaling = scalings[k];
    const NullModel null = null_model(problem, scaling);
    // With an intercept, a constant target or a lone class leaves nothing to fit.
    const bool is_fixed =
        scaling.is_target_constant() && (problem.options.intercept || is_gaussian);
    row_splits.push_back(problem.partition.in_rows(problem.partition.splits[k]));
    scalars.push_back({scaling.train_weight, is_gaussian ? scaling.target_unit() : 1,
                       null.z - frame_.centre.back(), null.curvature});
    for (Index j = 0; j < terms; ++j) {
      mean.push_back((scaling.base[j] - frame_.centre[j] + scaling.offset[j]) * frame_.scale[j]);
      unit.push_back(is_fixed ? 0 : scaling.unit[j] * frame_.scale[j]);
      penalty.push_back(scaling.penalty[j] * square(unit.back()));
    }
    mean.push_back(0);
    unit.push_back(problem.options.intercept && !is_fixed ? 1 : 0);
    penalty.push_back(0);
  }
  std::vector<double> typical(size(), kInfinity);
  for (const OutlyingTerm& term : outlying) {
    if (term.term < terms) typical[term.term] = term.spread * frame_.scale[term.term];
  }
  Backend& backend = problem.backend;
  typical_ = Buffer<double>(backend, typical);
  row_splits_ = Buffer<Split>(backend, row_splits);
  scalars_ = Buffer<SplitScalars>(backend, scalars);
  mean_ = Matrices(backend, size(), problem.splits(), mean);
  unit_ = Matrices(backend, size(), problem.splits(), unit);
  penalty_ = Matrices(backend, size(), problem.splits(), penalty);
}

SplitFrames Objective::frames() const {
  return {mean_.view(), unit_.view(), penalty_.view(), scalars_.data(), typical_.data()};
}

void Objective::to_data_units(const double* model, std::span<double> beta) const {
  long double intercept = static_cast<long double>(model[terms()]) + frame_.centre.back();
  for (Index j = 0; j < terms(); ++j) {
    beta[1 + j] = model[j] == 0 ? 0 : model[j] * frame_.scale[j];
    intercept -= static_cast<long double>(frame_.centre[j]) * beta[1 + j];
  }
  beta[0] = static_cast<double>(intercept);
}

void Objective::from_data_units(std::span<const double> beta, double* model) const {
  long double intercept = static_cast<long double>(beta[0]) - frame_.centre.back();
  for (Index j = 0; j < terms(); ++j) {
    model[j] = frame_.scale[j] > 0 ? beta[1 + j] / frame_.scale[j] : 0;
    intercept += static_cast<long double>(frame_.centre[j]) * beta[1 + j];
  }
  model[terms()] = static_cast<double>(intercept);
}

Index Objective::tile_rows(Index doubles_per_row) const {
  return problem_.source.tile_rows(problem_.all_rows(),
                                   doubles_per_row + stream_.doubles_per_row());
}

void Objective::predict(Mat models, const Index* split_of, Mats z,
                        const std::function<void(const Tile&, const Predictions&, int)>& visit) {
  Backend& backend = problem_.backend;
  stream_.for_each(problem_.all_rows(), z.first.rows, [&](const Tile& tile, int lane) {
    const Mat own = z[lane].block(0, 0, tile.values.cols, models.cols);
    backend.multiply(Op::transposed, {tile.values.top(terms())}, Op::plain, {models.top(terms())},
                     0, {own});
    visit(tile,
          {problem_.family, own, models, split_of, row_splits_.data(), tile.first_row, tile.target,
           tile.weight, frame_.centre.back(), backend.tuning().chunk_rows},
          lane);
  });
}

}  // namespace glmsweep::detail
