// Ridge in its dual form, for some consecutive splits of one path. With Z and K as in
// scaled_rows.hpp, S the roots of the training rows' weights, and P the projection away from the
// unpenalised span Q:
//
//     (P S K S P + lambda I) alpha = P S y,    beta = Z S P alpha
//
// One eigendecomposition serves every lambda and target. Predictions for all rows are H' alpha, so
// scores need no coefficients; and on unit-variance terms no entry of the gradient exceeds the
// length of that system's residual.
#pragma once

#include "host/solvers/core/target_batch.hpp"
#include "host/solvers/dual/scaled_rows.hpp"
#include "host/solvers/dual/unpenalised_span.hpp"

namespace glmsweep::detail {

/// One split's models, ordered by point and then target.
struct DualModels {
  std::vector<Fit> fits;
  /// A column for each model.
  Matrices alphas;
  /// Q' S y for each target.
  std::vector<std::vector<double>> along;
};

class SplitKernels {
 public:
  /// The first three outlive this.
  SplitKernels(const Design& design, const GridPath& path, ScaledRows& rows, Index first,
               Index count);

  Index bytes() const { return (hats_.size() + vectors_.size()) * Index{sizeof(double)}; }
  /// The first split's. The last span().rank() eigenvectors are those of Q, and values ascend.
  Mat vectors() const { return vectors_.view(); }
  std::vector<double> values() const { return values_.download(0, size_); }
  const UnpenalisedSpan& span() const { return parts_[0].span; }

  /// The batch's first target is y's column `first_target`.
  DualModels solve(Index split, const TargetBatch& targets, Index first_target) const;
  /// The standardised coefficients of some of those models, one after another.
  std::vector<double> form(Index split, const DualModels& models,
                           std::span<const Index> picks) const;

 private:
  struct Part {
    WeightedSplit split;
    /// The split whose Z and K it uses, and the trace of S K S.
    Index scaled_like;
    double trace;
    UnpenalisedSpan span;
    /// P S K S Q, a column for each of Q's.
    std::vector<double> coupling = {};
  };

  /// `factor` times Q.
  Matrices upload_basis(const Part& part, double factor) const;
  void build(Part& part, Mat hat, Mat system) const;

  const Design& design_;
  Backend& backend_;
  const GridPath& path_;
  ScaledRows& rows_;
  Index first_;
  /// The most training rows of a split. The others' systems are padded with zeros.
  Index size_ = 0;
  std::vector<Part> parts_;
  Matrices hats_;
  Matrices vectors_;
  Buffer<double> values_;
};

}  // namespace glmsweep::detail
