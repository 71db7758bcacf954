// Evidence that unpenalised terms separate the classes, as maxima over a model's training rows.
#pragma once

#include "kernels/ops/iterative/loss.hpp"

namespace glmsweep::detail {

enum EvidenceEntry : Index { kMisclassified, kEscape, kEvidenceEntries };

/// Raises out[chunk](:, model) to the maxima. kMisclassified stays 0 if every row is on its own
/// side, which proves separation unless offsets have helped.
///
/// For binomial, the step is Newton's, and kEscape is P(own label) times the margin that it adds.
/// If that is below 1 on every row, the step's linearised residuals keep their signs and sum to a
/// zero gradient, which no separated data allows; so separation, even of some rows only, makes it
/// at least 1. For multinomial, kEscape is the most that the step adds to any margin.
///
/// Counts are separated if some terms can send the mean of rows with y = 0 to 0, and leave the
/// other rows alone. Newton's step then lowers those rows' z by 1 or more, and kEscape is that
/// fall.
struct SeparationEvidence {
  Predictions<double> all;
  /// A column for each replicate.
  Mat shares;
  /// X times the steps, and the steps themselves, laid out like z and the coefficients.
  Mat moves;
  Mat steps;
  Mats out;
  bool has_classes = true;

  /// A row with a larger margin adds less than rounding to the gradient, so its sign says nothing.
  static constexpr double kCertainMargin = 36;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const Mat move = chunk.part_of(moves, all.outputs);
    // A resample gives weight 0 to the rows that it lacks.
    const auto trains = [&](Index i) { return chunk.trains(i) && chunk.weight[i] > 0; };
    const auto z = [&](Index i, Index k) { return chunk.z(i, k) + chunk.intercept(k); };
    const auto change = [&](Index i, Index k) {
      return move(i, k) + steps(steps.rows - 1, chunk.model * all.outputs + k);
    };
    const auto keep = [&](double misclassified, double escape) {
      team.once([&] {
        double* evidence = out[chunk.index].column(chunk.model);
        evidence[kMisclassified] = greater(evidence[kMisclassified], misclassified);
        evidence[kEscape] = greater(evidence[kEscape], escape);
      });
    };
    const bool is_binary = all.outputs == 1;
    if (is_binary) chunk.add_offsets(team);
    if (!has_classes) {
      return keep(1, team.max(chunk.rows, [&](Index i) {
        return trains(i) && chunk.target[i] == 0 ? -change(i, 0) : 0;
      }));
    }
    const auto probability = [&](double margin) {
      return with_family(all.family, [&](auto family) { return family.mean(margin); });
    };
    const auto own = [&](Index i) { return static_cast<Index>(chunk.target[i]); };
    const auto over_rival = [&](Index i, Index k, auto value) {
      return is_binary ? (2 * chunk.target[i] - 1) * value(i, 0) : value(i, own(i)) - value(i, k);
    };

    double misclassified = 0;
    double escape = 0;
    for (Index k = 0; k < all.outputs; ++k) {
      if (shares(k, chunk.replicate) == 0) continue;
      const auto counts = [&](Index i) { return trains(i) && (is_binary || own(i) != k); };
      const auto is_wrong = [&](Index i) {
        return counts(i) && (chunk.offset != nullptr || over_rival(i, k, z) <= 0) ? 1.0 : 0.0;
      };
      const auto gain = [&](Index i) {
        const double margin = over_rival(i, k, z);
        const double weight = is_binary ? probability(margin) : 1;
        return counts(i) && margin < kCertainMargin ? weight * over_rival(i, k, change) : 0;
      };
      misclassified = greater(misclassified, team.max(chunk.rows, is_wrong));
      escape = greater(escape, team.max(chunk.rows, gain));
    }
    keep(misclassified, escape);
  }
};

}  // namespace glmsweep::detail
