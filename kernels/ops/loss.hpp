// The pointwise step of a pass, between Z = X W and G = X' R.
#pragma once

#include "kernels/families/families.hpp"
#include "kernels/matrix.hpp"
#include "kernels/ops/split.hpp"

namespace glmsweep::detail {

struct Triple {
  double first;
  double second;
  double third;
};

/// What a pass gives for a model, after its gradient in the terms. All are weighted sums.
enum PassEntry : Index { kResidualSum, kTrainLoss, kTestLoss, kPassExtras };

/// What the pointwise kernels know of a tile and a batch of models.
struct Predictions {
  Family family;
  /// [rows, models], without the intercepts.
  Mat z;
  /// A column for each model, ending in its intercept.
  Mat coefficients;
  /// Each model's split, as an index into `splits`, which count rows.
  const Index* split_of;
  const Split* splits;
  /// The tile's place among all rows, and its own part of each per-row array.
  Index first_row;
  const double* target;
  const double* weight;
  double target_centre;
  Index chunk_rows;

  GLMSWEEP_ANYWHERE Index chunks() const { return ceil_div(z.rows, chunk_rows); }
  GLMSWEEP_ANYWHERE Index items() const { return chunks() * z.cols; }
  GLMSWEEP_ANYWHERE Index chunk_width() const { return lesser(z.rows, chunk_rows); }
  GLMSWEEP_DEVICE double intercept(Index model) const {
    return coefficients(coefficients.rows - 1, model);
  }
};

/// One model on one chunk of a tile's rows: the item of the pointwise kernels.
struct Chunk {
  GLMSWEEP_DEVICE Chunk(const Predictions& all, Index item)
      : index(item % all.chunks()),
        model(item / all.chunks()),
        begin(index * all.chunk_rows),
        rows(lesser(all.chunk_rows, all.z.rows - begin)),
        first_row(all.first_row + begin),
        split(all.splits[all.split_of[model]]),
        intercept(all.intercept(model)),
        z(all.z.column(model) + begin),
        target(all.target + begin),
        weight(all.weight + begin) {}

  GLMSWEEP_DEVICE bool trains(Index i) const { return split.trains(first_row + i); }
  GLMSWEEP_DEVICE bool tests(Index i) const { return split.tests(first_row + i); }

  Index index;
  Index model;
  Index begin;
  Index rows;
  Index first_row;
  Split split;
  double intercept;
  double* z;
  const double* target;
  const double* weight;
};

/// Replaces z by the weighted residual on training rows and 0 elsewhere, and adds the sums of
/// PassEntry to sums[chunk](:, model).
struct Residuals {
  Predictions all;
  Mats sums;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const double centre = all.target_centre;
    const Triple total = with_family(all.family, [&](auto family) {
      return team.sum3(chunk.rows, [&](Index i) {
        const RowFit fit = family.fit(chunk.target[i] - centre, chunk.z[i] + chunk.intercept);
        const double loss = chunk.weight[i] * fit.loss;
        const double weighted = chunk.weight[i] * fit.residual;
        const double residual = chunk.trains(i) ? weighted : 0;
        chunk.z[i] = residual;
        return Triple{residual, chunk.trains(i) ? loss : 0, chunk.tests(i) ? loss : 0};
      });
    });
    team.once([&] {
      double* sum = sums[chunk.index].column(chunk.model);
      sum[kResidualSum] += total.first;
      sum[kTrainLoss] += total.second;
      sum[kTestLoss] += total.third;
    });
  }
};

/// out(:, model) = [sum of `gradients`, sum of `sums`]. An item is a model.
struct CollectPass {
  Mats gradients;
  Mats sums;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index model) const {
    const Index terms = gradients.first.rows;
    team.for_each(terms, [&](Index j) {
      double sum = 0;
      for (Index k = 0; k < gradients.count; ++k) sum += gradients[k](j, model);
      out(j, model) = sum;
    });
    const Triple total = team.sum3(sums.count, [&](Index k) {
      const double* sum = sums[k].column(model);
      return Triple{sum[kResidualSum], sum[kTrainLoss], sum[kTestLoss]};
    });
    team.once([&] {
      out(terms + kResidualSum, model) = total.first;
      out(terms + kTrainLoss, model) = total.second;
      out(terms + kTestLoss, model) = total.third;
    });
  }
};

}  // namespace glmsweep::detail
