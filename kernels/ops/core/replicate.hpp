// What a model trains on and is scored on.
#pragma once

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// Of rows, or of segments of rows. [test_begin, test_end) is held out, the rest of [begin, end)
/// trains, and any others are unused.
struct Split {
  Index test_begin = 0;
  Index test_end = 0;
  Index end = 0;
  Index begin = 0;

  GLMSWEEP_ANYWHERE bool tests(Index i) const { return (i >= test_begin) & (i < test_end); }
  GLMSWEEP_ANYWHERE bool trains(Index i) const { return (i >= begin) & (i < end) & !tests(i); }
  GLMSWEEP_ANYWHERE Index training_rows() const { return end - begin - (test_end - test_begin); }
  /// The t-th of them.
  GLMSWEEP_ANYWHERE Index training_row(Index t) const {
    return begin + t < test_begin ? begin + t : begin + t + (test_end - test_begin);
  }
};

/// With many folds, merging every split's segments one by one would cost folds^2. So each run of
/// `length` consecutive segments is merged once, and a split is made of about 2 sqrt(folds) parts.
/// Parts are numbered through the segments and then the runs.
struct SegmentRuns {
  static constexpr Index kMinLength = 16;

  Index segments = 0;
  Index length = kMinLength;

  static SegmentRuns of(Index segments) {
    return {segments, greater(kMinLength, static_cast<Index>(std::sqrt(segments)))};
  }
  GLMSWEEP_ANYWHERE Index runs() const { return segments / length; }

  /// Calls use(part) for parts that cover a split's held-out or training segments once.
  template <class Use>
  GLMSWEEP_DEVICE void for_each_part(Split split, bool held_out, Use use) const {
    const auto cover = [&](Index s, Index end) {
      while (s < end) {
        const bool takes_run = s % length == 0 && s + length <= end;
        use(takes_run ? segments + s / length : s);
        s += takes_run ? length : 1;
      }
    };
    if (held_out) return cover(split.test_begin, split.test_end);
    cover(split.begin, split.test_begin);
    cover(split.test_end, split.end);
  }
};

/// A split of the rows, with a column of y and a column of weights. Kernels reach all three through
/// a model's replicate, so the models of one batch may differ in any of them.
struct Replicate {
  Split rows;
  const double* target;
  const double* weight;
  /// What the passes subtract from y.
  double centre = 0;
  /// What they add to each row's linear predictor, or null.
  const double* offset = nullptr;
  /// For Cox: its own RiskSets::order if its times were shuffled among the rows, or null.
  const Index* risk_order = nullptr;
};

}  // namespace glmsweep::detail
