#include "host/solvers/core/design.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {
namespace {

/// [splits, classes]
std::vector<double> share_classes(const Problem& problem, std::span<const Scaling> scalings) {
  const Index classes = problem.outputs();
  std::vector<Index> kinds;
  for (const Index row : problem.partition.order) kinds.push_back(problem.target().kind(row));
  std::vector<double> of_segments(problem.segments() * classes);
  for (Index s = 0; s < problem.segments(); ++s) {
    const RowRange rows = problem.segment(s);
    for (Index i = rows.begin; i < rows.end; ++i)
      of_segments[s * classes + kinds[i]] += problem.weight(s, i);
  }
  problem.collective.sum(of_segments);

  std::vector<double> shares(problem.splits() * classes);
  for (Index k = 0; k < problem.splits(); ++k) {
    for (Index s = 0; s < problem.segments(); ++s) {
      if (!problem.segments_of(k).trains(s)) continue;
      for (Index c = 0; c < classes; ++c) {
        shares[k * classes + c] += of_segments[s * classes + c] / scalings[k].train_weight;
      }
    }
  }
  return shares;
}

}  // namespace

Design::Design(const Problem& problem, Index terms, std::optional<Precision> grams)
    : matrix_(problem.matrix), problem_(problem.on(matrix_)) {
  measure(terms, grams);
  outlying_ = find_outlying_terms(problem_, scalings_.back());
}

void Design::measure(Index terms, std::optional<Precision> grams) {
  moments_ = measure_moments(problem_, terms, grams);
  scalings_ = scale_splits(problem_, moments_);
  if (problem_.traits().standardises_target) check_target_range(scalings_.back().target_sd());
  if (problem_.traits().is_softmax) class_shares_ = share_classes(problem_, scalings_);
  nulls_ = fit_null_models(problem_, scalings_, class_shares_);
}

Design::Design(const Design& other, Index target)
    : matrix_(other.matrix_.with_target(target)),
      problem_(other.problem_.on(matrix_)),
      outlying_(other.outlying_) {
  if (matrix_.weights() != other.matrix_.weights()) {
    measure(other.terms(), {});
    return;
  }
  moments_ = {other.moments_.scale, other.moments_.segments, {}};
  scalings_ = other.scalings_;
  class_shares_ = other.class_shares_;
  nulls_ = other.nulls_;
  if (other.problem_.target().shuffles_within_folds()) return;
  // The target is the last entry of every statistic, and the others do not depend on it.
  const Design alone(problem_, 0);
  class_shares_ = alone.class_shares_;
  nulls_ = alone.nulls_;
  moments_.scale.back() = alone.moments_.scale.back();
  for (size_t s = 0; s < moments_.segments.size(); ++s) {
    for (const auto part : {&Segment::pivot, &Segment::mean, &Segment::variance, &Segment::reach}) {
      (moments_.segments[s].*part).back() = (alone.moments_.segments[s].*part).back();
    }
  }
  for (size_t k = 0; k < scalings_.size(); ++k) {
    for (const auto part : {&Scaling::base, &Scaling::offset, &Scaling::sd, &Scaling::penalty}) {
      (scalings_[k].*part).back() = (alone.scalings_[k].*part).back();
    }
  }
}

Design::Design(const Design& other, std::span<const Index> kept)
    : matrix_(other.matrix_.with_terms(kept)),
      problem_(other.problem_.on(matrix_)),
      class_shares_(other.class_shares_),
      nulls_(other.nulls_) {
  const auto pick = [&](const std::vector<double>& entries) {
    std::vector<double> own;
    for (const Index term : kept) own.push_back(entries[term]);
    own.insert(own.end(), entries.end() - kTileExtras, entries.end());
    return own;
  };
  moments_.scale = pick(other.moments_.scale);
  for (const Segment& s : other.moments_.segments) {
    moments_.segments.push_back(
        {s.weight, pick(s.pivot), pick(s.mean), pick(s.variance), pick(s.reach)});
  }
  for (const Scaling& s : other.scalings_) {
    scalings_.push_back(
        {s.train_weight, s.test_weight, pick(s.base), pick(s.offset), pick(s.sd), pick(s.penalty)});
  }
  for (const OutlyingTerm& term : other.outlying_) {
    const auto place = std::ranges::lower_bound(kept, term.term);
    if (place == kept.end() || *place != term.term) continue;
    outlying_.push_back({place - kept.begin(), term.centre, term.spread});
  }
}

Designs::Designs(const Design& any, Index first, Index count)
    : are_shuffles_(any.problem().target().shuffles_one_target()) {
  for (Index target = first; target < first + count; ++target) {
    if (target == any.problem().matrix.column()) {
      all_.push_back(&any);
    } else {
      add(std::make_shared<Design>(any, target));
    }
  }
}

Designs Designs::with_terms(std::span<const Index> kept) const {
  Designs some;
  for (const Design* design : all_) some.add(std::make_shared<Design>(*design, kept));
  return some;
}

void Designs::add(std::shared_ptr<const Design> design) {
  all_.push_back(design.get());
  owned_.push_back(std::move(design));
}

void check_target_range(double sd) {
  constexpr double kRange = 1e150;
  if (sd >= 1 / kRange && sd <= kRange) return;
  throw InputError(fmt::format(
      "the target's spread is {:.1e}, so its squared errors would not fit in float64; rescale it",
      sd));
}

}  // namespace glmsweep::detail
