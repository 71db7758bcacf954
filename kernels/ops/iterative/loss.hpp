// The pointwise step of a pass, between Z = X W and G = X' R. `Real` is the type of Z and R, and of
// the arithmetic on one row. Sums over rows are always float64.
#pragma once

#include "kernels/families/families.hpp"
#include "kernels/ops/core/partial_sums.hpp"
#include "kernels/ops/core/replicate.hpp"
#include "kernels/ops/core/softmax.hpp"

namespace glmsweep::detail {

/// The weighted sums that a pass gives for a model, after its gradient.
enum LossEntry : Index { kTrainLoss, kTestLoss, kLossEntries };

/// What the pointwise kernels know of a block of rows and a batch of models.
template <class Real>
struct Predictions {
  FamilySpec family;
  /// A column for each output of each model, without the intercepts.
  Matrix<Real> z;
  /// The same columns, each ending in its intercept.
  Matrix<Real> coefficients;
  /// Each model's index into `replicates`.
  const Index* replicate_of;
  const Replicate* replicates;
  /// The place of z's first row among all rows.
  Index first_row;
  Index chunk_rows;
  Index outputs = 1;

  GLMSWEEP_ANYWHERE Index chunks() const { return ceil_div(z.rows, chunk_rows); }
  GLMSWEEP_ANYWHERE Index items() const { return chunks() * (z.cols / outputs); }
  GLMSWEEP_ANYWHERE Index chunk_width() const { return lesser(z.rows, chunk_rows) * outputs; }
};

/// One model on one chunk of a block's rows: the item of the pointwise kernels.
template <class Real>
struct Chunk {
  GLMSWEEP_DEVICE Chunk(const Predictions<Real>& all, Index item)
      : index(item % all.chunks()),
        model(item / all.chunks()),
        begin(index * all.chunk_rows),
        rows(lesser(all.chunk_rows, all.z.rows - begin)),
        first_row(all.first_row + begin),
        replicate(all.replicate_of[model]),
        split(all.replicates[replicate].rows),
        z(part_of(all.z, all.outputs)),
        intercepts(
            all.coefficients.block(all.coefficients.rows - 1, model * all.outputs, 1, all.outputs)),
        target(all.replicates[replicate].target + first_row),
        weight(all.replicates[replicate].weight + first_row),
        centre(all.replicates[replicate].centre),
        offset(all.replicates[replicate].offset) {}

  GLMSWEEP_DEVICE bool trains(Index i) const { return split.trains(first_row + i); }
  GLMSWEEP_DEVICE bool tests(Index i) const { return split.tests(first_row + i); }
  GLMSWEEP_DEVICE Real intercept(Index output = 0) const { return intercepts(0, output); }
  /// For a model of one output.
  template <class Team>
  GLMSWEEP_DEVICE void add_offsets(Team& team) const {
    if (offset == nullptr) return;
    team.for_each(rows, [own = z.data, added = offset + first_row](Index i) {
      own[i] += static_cast<Real>(added[i]);
    });
  }
  /// This chunk's part of a matrix with `each` columns a model.
  GLMSWEEP_DEVICE Matrix<Real> part_of(Matrix<Real> matrix, Index each) const {
    return matrix.block(begin, model * each, rows, each);
  }

  Index index;
  Index model;
  Index begin;
  Index rows;
  Index first_row;
  Index replicate;
  Split split;
  Matrix<Real> z;
  Matrix<Real> intercepts;
  const double* target;
  const double* weight;
  double centre;
  const double* offset;
};

/// Replaces z by the weighted residual on training rows and 0 elsewhere. Adds the sums of
/// LossEntry, and after them the residuals' sum, to sums[chunk](:, model).
template <class Real>
struct Residuals {
  Predictions<Real> all;
  Mats sums;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const Real intercept = chunk.intercept();
    Real* z = chunk.z.data;
    chunk.add_offsets(team);
    const Triple total = with_family(all.family, [&](auto family) {
      return team.sum3(chunk.rows, [&](Index i) {
        const RowFit fit =
            family.fit(static_cast<Real>(chunk.target[i] - chunk.centre), z[i] + intercept);
        const double loss = chunk.weight[i] * fit.loss;
        const double weighted = chunk.weight[i] * fit.residual;
        const double residual = chunk.trains(i) ? weighted : 0;
        z[i] = static_cast<Real>(residual);
        return Triple{residual, chunk.trains(i) ? loss : 0, chunk.tests(i) ? loss : 0};
      });
    });
    team.once([&] {
      double* sum = sums[chunk.index].column(chunk.model);
      sum[kLossEntries] += total.first;
      sum[kTrainLoss] += total.second;
      sum[kTestLoss] += total.third;
    });
  }
};

/// Softmax for the loss log(sum_k exp(z_k)) - z_y, in which y is a class number. A class with no
/// share of the training rows takes no part. kOwn becomes kTop - z_y.
template <class Team, class Real>
GLMSWEEP_DEVICE void exponentiate(Team& team, const Chunk<Real>& chunk, const double* shares,
                                  Matrix<Real> scratch) {
  team.for_each(chunk.rows, [&](Index i) {
    const auto own = static_cast<Index>(chunk.target[i]);
    scratch(i, kOwn) = chunk.z(i, own) + chunk.intercept(own);
    scratch(i, kTop) = static_cast<Real>(-1e30);
  });
  sum_exponentials<true>(
      team, chunk.z, chunk.target, [&](Index k) { return shares[k] != 0; },
      [&](Index k) { return chunk.intercept(k); }, scratch);
  team.for_each(chunk.rows, [&](Index i) {
    scratch(i, kTotal) = scratch(i, kOthers) + chunk.z(i, static_cast<Index>(chunk.target[i]));
    scratch(i, kOwn) = scratch(i, kTop) - scratch(i, kOwn);
  });
}

/// As Residuals, with a residual sum for each class.
template <class Real>
struct SoftmaxResiduals {
  Predictions<Real> all;
  /// A column for each replicate.
  Mat shares;
  Matrix<Real> scratch;
  Mats sums;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const Matrix<Real> own = chunk.part_of(scratch, kSoftmaxColumns);
    exponentiate(team, chunk, shares.column(chunk.replicate), own);

    Real* inverse = own.column(kTotal);
    Real* weight = own.column(kTop);
    const Real* gap = own.column(kOwn);
    const Real* others = own.column(kOthers);
    double* sum = sums[chunk.index].column(chunk.model);
    const Triple losses = team.sum3(chunk.rows, [&](Index i) {
      const double given = chunk.weight[i];
      const Real total = inverse[i];
      inverse[i] = 1 / total;
      // If class y is the likeliest, this adds back what rounding took from total = 1 + others.
      const Real rest = gap[i] == 0 ? (others[i] - (total - 1)) * inverse[i] : gap[i];
      const double loss = given * (std::log(total) + rest);
      weight[i] = static_cast<Real>(chunk.trains(i) ? given : 0);
      return Triple{chunk.trains(i) ? loss : 0, chunk.tests(i) ? loss : 0, 0};
    });
    team.once([&] {
      sum[kTrainLoss] += losses.first;
      sum[kTestLoss] += losses.second;
    });
    const double* label = chunk.target;
    const auto write_residuals = [&](Index k) {
      Real* z = chunk.z.column(k);
      const auto own_label = static_cast<double>(k);
      return [=](Index i) {
        const Real of_own = -others[i];
        const Real of_other = z[i];
        z[i] = weight[i] * inverse[i] * (label[i] == own_label ? of_own : of_other);
        return static_cast<double>(z[i]);
      };
    };
    team.sum_columns(chunk.rows, all.outputs, write_residuals,
                     [&](Index k, double total) { sum[kLossEntries + k] += total; });
  }
};

/// Sums the parts into out(:, model) = [each output's gradient and residual sum..., LossEntry].
/// An item is an output of a model.
struct CollectPass {
  static constexpr bool kSpansBlocks = true;

  Mats gradients;
  Mats sums;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index terms = gradients.first.rows;
    const Index outputs = sums.first.rows - kLossEntries;
    const Index model = item / outputs;
    const Index output = item % outputs;
    double* block = out.column(model) + output * (terms + 1);
    team.for_each(terms, [&](Index j) { block[j] = add_parts(0, gradients, j, item); });
    const Triple total = team.sum3(sums.count, [&](Index k) {
      const double* sum = sums[k].column(model);
      return Triple{sum[kLossEntries + output], sum[kTrainLoss], sum[kTestLoss]};
    });
    team.once([&] {
      block[terms] = total.first;
      if (output > 0) return;
      out(out.rows - kLossEntries + kTrainLoss, model) = total.second;
      out(out.rows - kLossEntries + kTestLoss, model) = total.third;
    });
  }
};

}  // namespace glmsweep::detail
