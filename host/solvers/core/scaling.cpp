#include "host/solvers/core/scaling.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace glmsweep::detail {
namespace {

/// The rows of some parts together, about the pivot of the heaviest. A constant entry keeps a mean
/// and a variance of exactly 0, since every pivot then is that constant. `reach` is not set.
Segment pool(std::span<const Segment* const> parts, std::span<const double> scale) {
  if (parts.size() == 1) return *parts.front();
  Segment all;
  all.pivot = (*std::ranges::max_element(parts, {}, &Segment::weight))->pivot;
  all.mean = all.variance = std::vector<double>(scale.size());
  const auto mean_of = [&](const Segment& part, size_t j) {
    return (part.pivot[j] - all.pivot[j]) * scale[j] + part.mean[j];
  };
  for (const Segment* part : parts) {
    all.weight += part->weight;
    for (size_t j = 0; j < scale.size(); ++j) all.mean[j] += part->weight * mean_of(*part, j);
  }
  for (double& mean : all.mean) mean /= all.weight;
  for (const Segment* part : parts) {
    for (size_t j = 0; j < scale.size(); ++j) {
      all.variance[j] +=
          part->weight * (part->variance[j] + square(mean_of(*part, j) - all.mean[j]));
    }
  }
  for (double& variance : all.variance) variance /= all.weight;
  return all;
}

/// The segments and their runs, in the order of SegmentRuns.
class Parts {
 public:
  explicit Parts(const Moments& moments)
      : numbering_(SegmentRuns::of(std::ssize(moments.segments))) {
    for (const Segment& segment : moments.segments) all_.push_back(&segment);
    for (Index r = 0; r < numbering_.runs(); ++r) {
      runs_.push_back(
          pool(std::span(all_).subspan(r * numbering_.length, numbering_.length), moments.scale));
    }
    for (const Segment& run : runs_) all_.push_back(&run);
  }

  const std::vector<const Segment*>& all() const { return all_; }
  std::vector<const Segment*> of(Split split, bool held_out) const {
    std::vector<const Segment*> own;
    numbering_.for_each_part(split, held_out, [&](Index part) { own.push_back(all_[part]); });
    return own;
  }

 private:
  SegmentRuns numbering_;
  std::vector<Segment> runs_;
  std::vector<const Segment*> all_;
};

Scaling scale_split(Split split, const Parts& parts, const Moments& moments,
                    const Options& options) {
  const Segment training = pool(parts.of(split, false), moments.scale);
  Scaling scaling;
  scaling.train_weight = training.weight;
  for (const Segment* part : parts.of(split, true)) scaling.test_weight += part->weight;
  scaling.base = scaling.offset = scaling.sd = scaling.penalty =
      std::vector<double>(moments.size());
  for (Index j = 0; j < moments.size(); ++j) {
    if (j == moments.size() - kTileExtras) continue;
    const double base = training.pivot[j];
    const double offset = training.mean[j] / moments.scale[j];
    const double deviation = std::sqrt(training.variance[j]) / moments.scale[j];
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
  const Parts parts(moments);
  std::vector<Scaling> scalings;
  for (Index k = 0; k < problem.splits(); ++k)
    scalings.push_back(scale_split(problem.segments_of(k), parts, moments, problem.options));
  return scalings;
}

SplitMoments::SplitMoments(const Problem& problem, const Moments& moments,
                           std::span<const Scaling> scalings)
    : backend_(problem.backend),
      grams_(moments.grams.all()),
      parts_(SegmentRuns::of(problem.segments())),
      scale_(backend_, moments.scale) {
  std::vector<Split> splits;
  for (Index k = 0; k < problem.splits(); ++k) splits.push_back(problem.segments_of(k));
  splits_ = Buffer<Split>(backend_, splits);
  const Index size = moments.size();
  pivot_ =
      tabulate(backend_, size, Parts(moments).all(), [](auto* s, Index j) { return s->pivot[j]; });
  base_ = tabulate(backend_, size, scalings, [](auto& s, Index j) { return s.base[j]; });
  offset_ = tabulate(backend_, size, scalings, [](auto& s, Index j) { return s.offset[j]; });
  stretch_ = tabulate(backend_, size, scalings, [&](const Scaling& s, Index j) {
    const double sd = j == s.target() ? s.target_sd() : s.sd[j];
    return sd > 0 ? 1 / (sd * moments.scale[j]) : 0;
  });
  if (parts_.runs() == 0) return;
  std::vector<Split> runs;
  for (Index r = 0; r < parts_.runs(); ++r) {
    runs.push_back({r * parts_.length, (r + 1) * parts_.length, parts_.segments});
  }
  runs_ = Buffer<Split>(backend_, runs);
  zeros_and_ones_ =
      tabulate(backend_, size, std::array{0.0, 1.0}, [](double value, Index) { return value; });
}

void SplitMoments::merge(Mats products, const SplitMoments& columns, Index first, bool held_out,
                         Mats out) const {
  const Mat shape = out.first;
  Matrices of_runs;
  if (parts_.runs() > 0) {
    of_runs = Matrices(backend_, shape.rows, shape.cols, parts_.runs());
    const SegmentRuns one_by_one{parts_.segments, parts_.segments + 1};
    backend_.launch(MergeMoments{products,
                                 {},
                                 one_by_one,
                                 change_to_runs(),
                                 columns.change_to_runs(),
                                 runs_.data(),
                                 0,
                                 true,
                                 true,
                                 of_runs.all()},
                    parts_.runs() * shape.cols, shape.rows);
  }
  backend_.launch(MergeMoments{products, of_runs.all(), parts_, change(), columns.change(),
                               splits_.data(), first, held_out, false, out},
                  out.count * shape.cols, shape.rows);
}

Rescaling SplitMoments::change_to_runs() const {
  const auto for_every_run = [&](Index column) {
    return Mat{zeros_and_ones_.view().column(column), size(), parts_.runs(), 0};
  };
  return {scale_.data(), pivot_.view(), pivot_.view().columns(parts_.segments, parts_.runs()),
          for_every_run(0), for_every_run(1)};
}

Rescaling SplitMoments::change() const {
  return {scale_.data(), pivot_.view(), base_.view(), offset_.view(), stretch_.view()};
}

}  // namespace glmsweep::detail
