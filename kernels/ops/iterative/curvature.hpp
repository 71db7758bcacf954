// The pointwise steps of a product with the loss's Hessian, H v = X' C X v. Here C holds each row's
// second derivative, which for softmax is the matrix diag(p) - p p'. The product only steers a
// search, so all of it is in float32.
#pragma once

#include "kernels/ops/iterative/model_objective.hpp"

namespace glmsweep::detail {

/// Replaces z by each row's second derivative, or for softmax by its probabilities.
struct RowCurvatures {
  Predictions<float> all;
  /// For softmax only: a column for each replicate, and kSoftmaxColumns for each model.
  Mat shares;
  Mat32 scratch;

  /// Keeps the products with these numbers from being subnormal, which is slow on a CPU.
  static constexpr float kFloor = 1e-15F;
  /// A held-out row may be so far out that exp(z) is infinite in float32, and its weight of 0 would
  /// then give NaN.
  static constexpr double kCeiling = 1e30;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    if (all.outputs == 1) {
      const float intercept = chunk.intercept();
      float* z = chunk.z.data;
      chunk.add_offsets(team);
      return with_family(all.family, [&](auto family) {
        team.for_each(chunk.rows, [&](Index i) {
          const double curvature =
              family.curvature(chunk.target[i] - chunk.centre, z[i] + intercept);
          z[i] = greater(kFloor, static_cast<float>(lesser(curvature, kCeiling)));
        });
      });
    }
    const Mat32 own = chunk.part_of(scratch, kSoftmaxColumns);
    exponentiate(team, chunk, shares.column(chunk.replicate), own);
    team.for_each(Entries{chunk.rows, all.outputs},
                  [z = chunk.z, total = own.column(kTotal)](Index i, Index k) {
                    z(i, k) = greater(kFloor, z(i, k) / total[i]);
                  });
  }
};

/// Sets z to each training row's share of the diagonal of C, from RowCurvatures on the same rows.
struct WeighCurvatures {
  Predictions<float> all;
  const ReplicateScalars* scalars;
  Mat32 curvatures;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const double per_weight = 1 / scalars[chunk.replicate].weight;
    const Mat32 own = chunk.part_of(curvatures, all.outputs);
    const float coupling = all.outputs > 1 ? 1 : 0;
    team.for_each(Entries{chunk.rows, all.outputs}, [&](Index i, Index k) {
      const auto share = static_cast<float>(per_weight * chunk.weight[i]);
      const float weighted = share * own(i, k) * (1 - coupling * own(i, k));
      chunk.z(i, k) = chunk.trains(i) ? weighted : 0;
    });
  }
};

/// Given z = X v, replaces it by C z times each training row's share of the weight.
struct ApplyCurvature {
  Predictions<float> all;
  const ReplicateScalars* scalars;
  /// From RowCurvatures, on the same rows. Model m has the columns of model places[m] there. With
  /// no data, C is 1.
  Mat32 curvatures;
  const Index* places;
  /// For softmax only.
  Mat32 scratch;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const double per_weight = 1 / scalars[chunk.replicate].weight;
    const auto share = [&](Index i) {
      const auto own = static_cast<float>(per_weight * chunk.weight[i]);
      return chunk.trains(i) ? own : 0;
    };
    if (all.outputs > 1) return apply_softmax(team, chunk, share);
    const float intercept = chunk.intercept();
    float* z = chunk.z.data;
    team.for_each(chunk.rows, [&](Index i) { z[i] = share(i) * (z[i] + intercept); });
    if (curvatures.data == nullptr) return;
    const float* own = curvatures.column(places[chunk.model]) + chunk.begin;
    team.for_each(chunk.rows, [&](Index i) { z[i] *= own[i]; });
  }

  /// C z = p (u - p . u) for u = z less any number. That number is the z of the row's own class, so
  /// that nothing cancels where the class is nearly certain.
  template <class Team, class Share>
  GLMSWEEP_DEVICE void apply_softmax(Team& team, const Chunk<float>& chunk, Share share) const {
    const Mat32 p =
        curvatures.block(chunk.begin, places[chunk.model] * all.outputs, chunk.rows, all.outputs);
    const Mat32 own = chunk.part_of(scratch, kSoftmaxColumns);
    float* of_label = own.column(kOwn);
    float* mean = own.column(kTotal);
    float* weight = own.column(kTop);
    team.for_each(chunk.rows, [&](Index i) {
      const auto label = static_cast<Index>(chunk.target[i]);
      of_label[i] = chunk.z(i, label) + chunk.intercept(label);
      mean[i] = 0;
      weight[i] = share(i);
    });
    team.fold_rows(chunk.rows, all.outputs, mean, [&](Index k) {
      return [z = chunk.z.column(k), of_class = p.column(k), intercept = chunk.intercept(k),
              of_label](float sum, Index i) {
        z[i] = (z[i] + intercept) - of_label[i];
        return sum + of_class[i] * z[i];
      };
    });
    team.for_each(Entries{chunk.rows, all.outputs}, [=, z = chunk.z](Index i, Index k) {
      z(i, k) = weight[i] * p(i, k) * (z(i, k) - mean[i]);
    });
  }
};

}  // namespace glmsweep::detail
