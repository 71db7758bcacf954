// The inverse of a positive definite matrix M on a changing set of its entries, as Q Q' with
// Q' M Q = I. Q is upper triangular, with the entries in the order in which they joined. Unlike a
// Cholesky factor, it is applied by matrix-vector products alone, so a whole team shares each step.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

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
  Index* sizes;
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
        stored_(all.sizes + k),
        size_(*stored_) {}

  GLMSWEEP_DEVICE Index entries() const { return q_.rows; }
  GLMSWEEP_DEVICE Index size() const { return size_; }
  GLMSWEEP_DEVICE Index member(Index place) const { return members_[place]; }
  GLMSWEEP_DEVICE bool has(Index j) const { return places_[j] > 0; }
  GLMSWEEP_DEVICE double* vector(BasisVector which) const { return q_.column(q_.rows + which); }

  template <class Team>
  GLMSWEEP_DEVICE void store(Team& team) const {
    team.once([&] { *stored_ = size_; });
  }

  template <class Team>
  GLMSWEEP_DEVICE void clear(Team& team) {
    team.once([] {});
    team.for_each(entries(), [&](Index j) { places_[j] = 0; });
    size_ = 0;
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

  /// Drops the member at `place`, and moves the later ones up. If `solved` is M^-1 of some vector,
  /// it stays so. The entries that leave have mostly joined late, and then few columns change.
  template <class Team>
  GLMSWEEP_DEVICE void remove(Team& team, Index place, double* solved = nullptr) {
    const Index last = size() - 1;
    double* carried = vector(kBasisImage);
    double norm = 0;
    team.vectorised([&](auto& own) { norm = rotate_out(own, q_, place, last, carried); });
    if (solved != nullptr) {
      // M^-1's column `place` is norm * carried. Less the multiple of it that clears that entry.
      const double multiple = norm != 0 ? solved[place] / norm : 0;
      team.for_each(last, [&](Index i) {
        carried[i] = solved[i < place ? i : i + 1] - multiple * carried[i];
      });
      team.for_each(last, [&](Index i) { solved[i] = carried[i]; });
    }
    team.for_each(entries(), [&](Index j) {
      if (places_[j] <= place) return;
      places_[j] = places_[j] == place + 1 ? 0 : places_[j] - 1;
      if (places_[j] > 0) members_[places_[j] - 1] = j;
    });
    size_ = last;
  }

 private:
  /// Givens rotations gather row `place` of Q into one column, which is carried from there to the
  /// end. The columns that it passes move left, and close up over that row. Returns the carried
  /// column's entry in that row, and leaves its others in `carried`.
  template <class Team>
  GLMSWEEP_DEVICE static double rotate_out(Team& team, Mat q, Index place, Index last,
                                           double* carried) {
    double norm = q(place, place);
    team.for_each(last, [&](Index i) { carried[i] = i < place ? q(i, place) : 0; });
    for (Index c = place + 1; c <= last; ++c) {
      const double* in = q.column(c);
      double* out = q.column(c - 1);
      const double longer = sqrt(square(norm) + square(in[place]));
      const double cosine = longer > 0 ? norm / longer : 1;
      const double sine = longer > 0 ? in[place] / longer : 0;
      const auto rotate = [=](Index i, double entry) {
        out[i] = cosine * entry - sine * carried[i];
        carried[i] = cosine * carried[i] + sine * entry;
      };
      team.for_each(place, [&](Index i) { rotate(i, in[i]); });
      team.for_each(c - place, [&](Index i) { rotate(place + i, in[place + i + 1]); });
      norm = longer;
    }
    return norm;
  }

  GLMSWEEP_DEVICE Mat vectors(BasisVector first, Index count) const {
    return {vector(first), size(), count, q_.ld};
  }

  /// weights = Q' in and out = Q weights, with Q's columns from `first` on.
  template <class Team>
  GLMSWEEP_DEVICE void apply(Team& team, Index first, Mat in, Mat weights, Mat out) const {
    const auto column = [q = q_, first](Index c) {
      return Column{q.column(first + c), first + c + 1};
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
    ++size_;
  }

  Mat q_;
  Index* members_;
  Index* places_;
  Index* stored_;
  Index size_;
};

}  // namespace glmsweep::detail
