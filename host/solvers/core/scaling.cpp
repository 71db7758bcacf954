#include "host/solvers/core/scaling.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

struct Spread {
  double offset;
  double deviation;
};

/// The mean (less `base`) and standard deviation of entry j over some segments. The deviation is
/// exactly 0 for a constant entry, since every pivot then is that constant.
Spread pool(std::span<const Segment* const> segments, Index j, double base, double scale,
            double weight) {
  const auto mean_of = [&](const Segment& s) { return (s.pivot[j] - base) * scale + s.mean[j]; };
  double mean = 0;
  for (const Segment* segment : segments) mean += segment->weight * mean_of(*segment);
  mean /= weight;
  double squares = 0;
  for (const Segment* segment : segments) {
    squares += segment->weight * (segment->variance[j] + square(mean_of(*segment) - mean));
  }
  return {mean / scale, std::sqrt(squares / weight) / scale};
}

Scaling scale_split(Split split, const Moments& moments, const Options& options) {
  Scaling scaling;
  std::vector<const Segment*> training;
  for (Index s = 0; s < std::ssize(moments.segments); ++s) {
    const Segment& segment = moments.segments[s];
    if (split.tests(s)) scaling.test_weight += segment.weight;
    if (!split.trains(s)) continue;
    scaling.train_weight += segment.weight;
    training.push_back(&segment);
  }

  const Segment& heaviest = **std::ranges::max_element(training, {}, &Segment::weight);
  scaling.base = scaling.offset = scaling.sd = scaling.penalty =
      std::vector<double>(moments.size());
  for (Index j = 0; j < moments.size(); ++j) {
    if (j == moments.size() - kTileExtras) continue;
    const double base = heaviest.pivot[j];
    const auto [offset, deviation] =
        pool(training, j, base, moments.scale[j], scaling.train_weight);
    if (options.intercept) {
      scaling.base[j] = base;
      scaling.offset[j] = offset;
    }
    scaling.sd[j] = options.intercept ? deviation : std::hypot(base + offset, deviation);
    if (scaling.sd[j] == 0) continue;
    const double s_j = options.standardize && deviation > 0 ? deviation : 1;
    scaling.penalty[j] = std::clamp(square(s_j / scaling.sd[j]), 1e-300, 1e300);
  }
  return scaling;
}

/// A matrix with entry(item, j) in row j of each item's column.
template <class Items, class Entry>
Matrices tabulate(Backend& backend, Index rows, const Items& items, Entry entry) {
  std::vector<double> values;
  for (const auto& item : items) {
    for (Index j = 0; j < rows; ++j) values.push_back(entry(item, j));
  }
  return {backend, rows, std::ssize(items), values};
}

}  // namespace

Index Scaling::count_free(Index terms) const {
  return terms - std::count(sd.begin(), sd.begin() + terms, 0.0);
}

double Scaling::ridge_weight(const GridPath& path, Index j) const {
  if (sd[j] > 0 && path.lambdas[0] == 0) return 1;
  return std::min(path.penalty.ridge_weight(j) * penalty[j], 1e300);
}

double Scaling::lasso_weight(const GridPath& path, Index j) const {
  return std::min(path.penalty.lasso_weight(j) * std::sqrt(penalty[j]), 1e300);
}

void WeightRange::add(const Scaling& scaling, const GridPath& path) {
  for (Index j = 0; j < path.terms; ++j) {
    if (scaling.sd[j] == 0) continue;
    least = std::min(least, scaling.ridge_weight(path, j));
    most = std::max(most, scaling.ridge_weight(path, j));
  }
}

void Scaling::unstandardise(const double* standardised, EntryScale y,
                            std::span<double> beta) const {
  long double intercept = static_cast<long double>(y.base) + y.offset;
  for (Index j = 0; j + 1 < std::ssize(beta); ++j) {
    const bool is_zero = sd[j] == 0 || standardised[j] == 0;
    beta[1 + j] = is_zero ? 0 : standardised[j] * y.divisor() / sd[j];
    if (!is_zero) intercept -= (static_cast<long double>(base[j]) + offset[j]) * beta[1 + j];
  }
  beta[0] = static_cast<double>(intercept);
}

std::vector<Scaling> scale_splits(const Problem& problem, const Moments& moments) {
  std::vector<Scaling> scalings;
  for (const Split& split : problem.partition.splits) {
    scalings.push_back(scale_split(split, moments, problem.options));
  }
  return scalings;
}

SplitMoments::SplitMoments(const Problem& problem, const Moments& moments,
                           std::span<const Scaling> scalings)
    : backend_(problem.backend),
      grams_(moments.grams.all()),
      splits_(backend_, problem.partition.splits),
      scale_(backend_, moments.scale) {
  const Index size = moments.size();
  pivot_ = tabulate(backend_, size, moments.segments, [](auto& s, Index j) { return s.pivot[j]; });
  base_ = tabulate(backend_, size, scalings, [](auto& s, Index j) { return s.base[j]; });
  offset_ = tabulate(backend_, size, scalings, [](auto& s, Index j) { return s.offset[j]; });
  stretch_ = tabulate(backend_, size, scalings, [&](const Scaling& s, Index j) {
    const double sd = j == s.target() ? s.target_sd() : s.sd[j];
    return sd > 0 ? 1 / (sd * moments.scale[j]) : 0;
  });
}

void SplitMoments::merge(Mats products, const SplitMoments& columns, Index first, bool held_out,
                         Mats out) const {
  backend_.launch(
      MergeMoments{products, change(), columns.change(), splits_.data(), first, held_out, out},
      out.count * out.first.cols, out.first.rows);
}

Rescaling SplitMoments::change() const {
  return {scale_.data(), pivot_.view(), base_.view(), offset_.view(), stretch_.view()};
}

}  // namespace glmsweep::detail
