// The inverse of a positive definite matrix M on a changing set of its entries, as Q Q' with
// Q' M Q = I. Unlike a Cholesky factor, Q is built, changed and applied by matrix-vector products
// alone, so a whole team shares each step.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

struct BasisShape {
  Index size = 0;
  /// Column c of Q is 0 from row max(c + 1, filled) on.
  Index filled = 0;
};

/// Entries that join together read Q once.
inline constexpr Index kMaxJoining = 8;

enum BasisVector : Index {
  kBasisRow,
  kBasisWeights,
  kBasisImage,
  // These belong to ActiveSet, and kCallersVector to its caller.
  kSigns,
  kResidual,
  kSolvedResidual,
  kSearch,
  kFullSearch,
  kSearchImage,
  kCallersVector,
  // These have a vector for each joining entry.
  kCouplings,
  kCouplingWeights = kCouplings + kMaxJoining,
  kCouplingImages = kCouplingWeights + kMaxJoining,
  kBasisVectors = kCouplingImages + kMaxJoining
};

/// The memory of one basis for each team, for matrices of n x n. A leading block of `numbers`
/// serves a smaller n, which may grow from one launch to the next.
struct Bases {
  /// n x (n + kBasisVectors): Q, then the vectors.
  Mats numbers;
  /// A column of n members, then each entry's place among them plus 1, or 0.
  Matrix<Index> indices;
  /// An empty basis is all zero bytes, here and in `indices`.
  BasisShape* shapes;
};

/// Bounds on an entry's squared pivot. The upper one is its diagonal entry of M.
struct Pivot {
  double least;
  double most;
};

class ConjugateBasis {
 public:
  GLMSWEEP_DEVICE ConjugateBasis(const Bases& all, Index k)
      : q_(all.numbers[k]),
        members_(all.indices.column(k)),
        places_(members_ + all.indices.rows / 2),
        stored_(all.shapes + k),
        shape_(*stored_) {}

  GLMSWEEP_DEVICE Index entries() const { return q_.rows; }
  GLMSWEEP_DEVICE Index size() const { return shape_.size; }
  GLMSWEEP_DEVICE Index member(Index place) const { return members_[place]; }
  GLMSWEEP_DEVICE bool has(Index j) const { return places_[j] > 0; }
  GLMSWEEP_DEVICE double* vector(BasisVector which) const { return q_.column(q_.rows + which); }

  template <class Team>
  GLMSWEEP_DEVICE void store(Team& team) const {
    team.once([&] { *stored_ = shape_; });
  }

  template <class Team>
  GLMSWEEP_DEVICE void clear(Team& team) {
    team.once([] {});
    team.for_each(entries(), [&](Index j) { places_[j] = 0; });
    shape_ = {};
  }

  /// out = M^-1 in, both indexed by place. Returns in . out.
  template <class Team>
  GLMSWEEP_DEVICE double solve(Team& team, BasisVector in, BasisVector out) const {
    return solve_from(team, 0, in, out);
  }

  /// Adds the entries for which joins(j) holds, given M off its diagonal. pivots(j) gives
  /// a Pivot, and multiply(v, count, out) sets out = M v on `count` places.
  template <class Team, class Joins, class Pivots, class Multiply>
  GLMSWEEP_DEVICE void append(Team& team, Mat matrix, Joins joins, Pivots pivots,
                              Multiply multiply) {
    for (Index next = 0; next < entries();) {
      const Index known = size();
      Index count = 0;
      for (; next < entries() && count < kMaxJoining; ++next) {
        if (has(next) || !joins(next)) continue;
        const Mat couplings = vectors(kCouplings, count + 1);
        team.once([&] { members_[known + count] = next; });
        team.for_each(known, [&](Index k) { couplings(k, count) = matrix(members_[k], next); });
        ++count;
      }
      if (count == 0) return;
      apply(team, 0, vectors(kCouplings, count), vectors(kCouplingWeights, count),
            vectors(kCouplingImages, count));
      for (Index k = 0; k < count; ++k) {
        const Index j = members_[known + k];
        add_column(team, known, matrix.column(j), pivots(j), multiply);
      }
    }
  }

  /// Drops the member at `place`, and moves the last one there. If `solved` is M^-1 of some vector,
  /// it stays so.
  template <class Team>
  GLMSWEEP_DEVICE void remove(Team& team, Index place, double* solved = nullptr) {
    // A Householder reflection of the columns leaves this row nonzero in the last one only.
    const Index n = size();
    const Index last = n - 1;
    double* v = vector(kBasisRow);
    double* image = vector(kBasisImage);
    const double norm = sqrt(team.sum(n, [&](Index c) {
      v[c] = q_(place, c);
      return square(v[c]);
    }));
    const double corner = q_(place, last);
    const double factor = norm > 0 ? 1 / (norm * (norm + fabs(corner))) : 0;
    const double shift = corner < 0 ? -norm : norm;
    team.once([&] { v[last] += shift; });
    const auto column = [&](Index c) { return Column{q_.column(c), n}; };
    team.combine(n, column, v, image, n);
    if (solved != nullptr && norm > 0) {
      // Less the multiple of M^-1's column `place` that clears that entry.
      const double multiple = solved[place] / square(norm);
      team.once([] {});
      team.for_each(n, [&](Index i) { solved[i] -= multiple * (image[i] - shift * q_(i, last)); });
      team.once([&] { solved[place] = solved[last]; });
    }
    team.for_each_entry(n, last, [q = q_, factor, v, image](Index i, Index c) {
      q(i, c) -= factor * v[c] * image[i];
    });
    team.for_each(last, [&](Index c) { q_(place, c) = q_(last, c); });
    team.once([&] {
      const Index leaving = members_[place];
      members_[place] = members_[last];
      places_[members_[place]] = place + 1;
      places_[leaving] = 0;
    });
    shape_ = {last, last};
  }

 private:
  GLMSWEEP_DEVICE Mat vectors(BasisVector first, Index count) const {
    return {vector(first), size(), count, q_.ld};
  }

  /// weights = Q' in and out = Q weights, with Q's columns from `first` on.
  template <class Team>
  GLMSWEEP_DEVICE void apply(Team& team, Index first, Mat in, Mat weights, Mat out) const {
    const auto column = [q = q_, first, filled = shape_.filled](Index c) {
      return Column{q.column(first + c), greater(first + c + 1, filled)};
    };
    team.project_and_combine(size() - first, column, in, weights, out);
  }

  template <class Team>
  GLMSWEEP_DEVICE double solve_from(Team& team, Index first, BasisVector in,
                                    BasisVector out) const {
    const Mat weights = vectors(kBasisWeights, 1);
    apply(team, first, vectors(in, 1), weights, vectors(out, 1));
    return team.sum(size() - first, [&](Index c) { return square(weights(c, 0)); });
  }

  /// Makes the next member's unit vector conjugate to the other columns, and again where that
  /// cancels. append() has done the part of the first `known` columns.
  template <class Team, class Multiply>
  GLMSWEEP_DEVICE void add_column(Team& team, Index known, const double* column, Pivot bounds,
                                  Multiply multiply) {
    constexpr double kMaxCancellation = 1e4;
    constexpr int kMaxRounds = 3;
    const Index last = size();
    const double* weights = vector(kCouplingWeights) + (last - known) * q_.ld;
    const double* image = vector(kCouplingImages) + (last - known) * q_.ld;
    double* coupling = vector(kBasisRow);
    const double* along = vector(kBasisImage);
    double* fresh = q_.column(last);
    team.once([&] {
      places_[members_[last]] = last + 1;
      fresh[last] = 1;
    });
    team.for_each(last, [&](Index k) {
      coupling[k] = column[members_[k]];
      fresh[k] = k < known ? -image[k] : 0;
      q_(last, k) = 0;
    });
    double energy = bounds.most;
    double pivot = energy - team.sum(known, [&](Index c) { return square(weights[c]); });
    for (int round = 1;; ++round) {
      pivot -= solve_from(team, round == 1 ? known : 0, kBasisRow, kBasisImage);
      team.for_each(last, [&](Index k) { fresh[k] -= along[k]; });
      if (kMaxCancellation * pivot > energy || round == kMaxRounds) break;
      multiply(fresh, last + 1, coupling);
      pivot = energy = team.sum(last + 1, [&](Index k) { return fresh[k] * coupling[k]; });
    }
    const double scale = 1 / sqrt(greater(bounds.least, pivot));
    team.for_each(last + 1, [&](Index k) { fresh[k] *= scale; });
    ++shape_.size;
  }

  Mat q_;
  Index* members_;
  Index* places_;
  BasisShape* stored_;
  BasisShape shape_;
};

}  // namespace glmsweep::detail
