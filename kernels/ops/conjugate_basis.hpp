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

enum BasisVector : Index {
  kBasisRow,
  kBasisWeights,
  kBasisImage,
  // These belong to ActiveSet, and the last to its caller.
  kSigns,
  kResidual,
  kSolvedResidual,
  kSearch,
  kFullSearch,
  kSearchImage,
  kCallersVector,
  kBasisVectors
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

  /// out = M^-1 in. Both are indexed by place. Returns in . out.
  template <class Team>
  GLMSWEEP_DEVICE double solve(Team& team, const double* in, double* out) const {
    double* weights = vector(kBasisWeights);
    const auto column = [&](Index c) {
      return Column{q_.column(c), greater(c + 1, shape_.filled)};
    };
    team.project_and_combine(size(), column, in, weights, out, size());
    return team.sum(size(), [&](Index c) { return square(weights[c]); });
  }

  /// Adds entry j, given M's column j and its diagonal entry. The squared pivot is at least
  /// `least`. multiply(v, count, out) sets out = M v on the first `count` places.
  template <class Team, class Multiply>
  GLMSWEEP_DEVICE void append(Team& team, Index j, const double* column, double diagonal,
                              double least, Multiply multiply) {
    // The new column is e_j made conjugate to the others. Where that cancels, it is done again.
    constexpr double kMostCancellation = 1e4;
    constexpr int kMostRounds = 3;
    const Index last = size();
    double* coupling = vector(kBasisRow);
    double* along = vector(kBasisImage);
    double* fresh = q_.column(last);
    team.once([&] {
      members_[last] = j;
      places_[j] = last + 1;
      fresh[last] = 1;
    });
    team.for_each(last, [&](Index k) {
      coupling[k] = column[members_[k]];
      fresh[k] = 0;
      q_(last, k) = 0;
    });
    double energy = diagonal;
    double pivot = 0;
    for (int round = 1;; ++round) {
      pivot = energy - solve(team, coupling, along);
      team.for_each(last, [&](Index k) { fresh[k] -= along[k]; });
      if (kMostCancellation * pivot > energy || round == kMostRounds) break;
      multiply(fresh, last + 1, coupling);
      energy = team.sum(last + 1, [&](Index k) { return fresh[k] * coupling[k]; });
    }
    const double scale = 1 / sqrt(greater(least, pivot));
    team.for_each(last + 1, [&](Index k) { fresh[k] *= scale; });
    ++shape_.size;
  }

  /// Drops the member at `place`, and moves the last one there.
  template <class Team>
  GLMSWEEP_DEVICE void remove(Team& team, Index place) {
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
    team.once([&] { v[last] += corner < 0 ? -norm : norm; });
    const auto column = [&](Index c) { return Column{q_.column(c), n}; };
    team.combine(n, column, v, image, n);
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
  Mat q_;
  Index* members_;
  Index* places_;
  BasisShape* stored_;
  BasisShape shape_;
};

}  // namespace glmsweep::detail
