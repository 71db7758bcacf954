// An active-set method. It minimises a convex quadratic plus an L1 penalty within bounds, with
// exact zeros. The entries that are not at a kink take conjugate-gradient steps, preconditioned by
// a ConjugateBasis. A step stops where an entry reaches a kink, and that entry leaves; entries that
// violate the KKT conditions then join. One step is exact if the basis was built for this very
// matrix, but a basis for a nearby one will do, so it is carried from model to model.
//
// The quadratic's matrix is B = H + diag(ridge) + corrections, and it provides
//
//     hessian                 H
//     penalty(j)              a TermPenalty
//     is_free(j)              if not, entry j stays as it is
//     sd(j)                 what entry j of the subgradient is divided by
//     correct(team, d, out)   out += corrections * d
//     kIsUnderBasis           whether there are no corrections, and B is at most the basis's matrix
#pragma once

#include "kernels/ops/core/conjugate_basis.hpp"
#include "kernels/ops/core/penalty.hpp"

namespace glmsweep::detail {

template <class Quadratic>
class ActiveSet {
 public:
  /// Updates `x`, and `gradient`, which is the quadratic's own at x.
  GLMSWEEP_DEVICE ActiveSet(const Quadratic& quadratic, ConjugateBasis& basis, double* x,
                            double* gradient)
      : quadratic_(quadratic),
        basis_(basis),
        x_(x),
        gradient_(gradient),
        signs_(basis.vector(kSigns)),
        search_(basis.vector(kSearch)) {}

  /// The largest entry of the subgradient.
  template <class Team>
  GLMSWEEP_DEVICE double largest_violation(Team& team) const {
    return team.max(basis_.entries(), [&](Index j) { return violation(j); });
  }

  /// Makes the basis that of the entries that are not at a kink. Returns whether any
  /// joined.
  template <class Team>
  GLMSWEEP_DEVICE bool match_support(Team& team) {
    const double leaving =
        team.sum(basis_.size(), [&](Index k) { return belongs(basis_.member(k)) ? 0.0 : 1.0; });
    if (4 * leaving > static_cast<double>(basis_.size())) basis_.clear(team);
    for (Index k = basis_.size() - 1; k >= 0; --k) {
      if (!belongs(basis_.member(k))) basis_.remove(team, k);
    }
    const Index kept = basis_.size();
    append(team, [&](Index j) { return belongs(j); });
    return basis_.size() > kept;
  }

  /// H v for all entries, where v has the first `count` places. It is written to kSearchImage.
  template <class Team>
  GLMSWEEP_DEVICE double* times_hessian(Team& team, const double* v, Index count) const {
    const Index n = basis_.entries();
    double* image = basis_.vector(kSearchImage);
    const auto column = [&](Index k) {
      return Column{quadratic_.hessian.column(basis_.member(k)), n};
    };
    team.combine(count, column, v, image, n);
    return image;
  }

  /// Call match_support() first. It stops early once the basis has over `max_members`. Returns the
  /// number of steps that were needed only because the basis is not exact.
  template <class Team>
  GLMSWEEP_DEVICE Index solve(Team& team, double tolerance, Index max_members) {
    team.for_each(basis_.entries(), [&](Index j) { signs_[j] = sign_of(x_[j]); });
    Index repeats = 0;
    Index repeats_on_this_set = 0;
    Index max_admitted = 8 + basis_.size() / 8;
    double lead = kMinLead;
    // Whether the last step ended at the lowest point of its line.
    bool is_settled = false;
    for (Index steps = 0; steps < kMaxStepsAnEntry * (basis_.entries() + 10); ++steps) {
      const double inside = largest_violation_of(team, true);
      const double outside = largest_violation_of(team, false);
      if (!(greater(inside, outside) > tolerance) || basis_.size() > max_members) break;
      const Index before = basis_.size();
      const bool admits = inside <= tolerance || (is_settled && outside > lead * inside);
      if (admits) {
        admit(team, outside, tolerance, max_admitted);
        is_settled = false;
      }
      repeats += is_settled;
      repeats_on_this_set = is_settled ? repeats_on_this_set + 1 : 0;
      if (repeats_on_this_set > kMaxRepeats) return basis_.entries();
      if (!set_search(team, is_settled)) break;
      if (admits) {
        // Admitting entries restarts the conjugate steps, so fewer are admitted if few of them
        // stay.
        const Index stayed = basis_.size() - before;
        max_admitted = 2 * greater<Index>(stayed, 1);
        lead = stayed > 0 ? kMinLead : 10 * lead;
      }
      const bool slides = Quadratic::kIsUnderBasis && !is_settled && steps < kMaxSlides;
      is_settled = !(slides && slide(team)) && step(team);
    }
    return repeats;
  }

 private:
  static constexpr Index kMaxStepsAnEntry = 20;
  static constexpr Index kMaxRepeats = 40;
  /// A slide relies on the basis, which rounding can spoil. So after this many steps only measured
  /// ones are taken, which always descend.
  static constexpr Index kMaxSlides = 50;
  /// Outside entries join once their largest KKT violation is kMinLead times that of the members.
  /// All with at least kMinAdmitted of that largest violation join together.
  static constexpr double kMinLead = 3;
  static constexpr double kMinAdmitted = 0.3;
  /// The diagonal is raised by this share, so that collinear entries give a long step along their
  /// null direction, which ends where one of them leaves.
  static constexpr double kDamping = 1e-10;

  GLMSWEEP_DEVICE Interval piece(Index j) const { return quadratic_.penalty(j).piece(signs_[j]); }
  GLMSWEEP_DEVICE bool belongs(Index j) const {
    return quadratic_.is_free(j) && !quadratic_.penalty(j).is_at_kink(x_[j]);
  }
  GLMSWEEP_DEVICE double diagonal(Index j) const {
    return quadratic_.hessian(j, j) + quadratic_.penalty(j).ridge;
  }
  GLMSWEEP_DEVICE double violation(Index j) const {
    const double slope = quadratic_.penalty(j).violation(x_[j], gradient_[j]);
    return quadratic_.is_free(j) ? fabs(slope) / quadratic_.sd(j) : 0;
  }

  template <class Team>
  GLMSWEEP_DEVICE double largest_violation_of(Team& team, bool members) const {
    return team.max(basis_.entries(),
                    [&](Index j) { return basis_.has(j) == members ? violation(j) : 0; });
  }

  template <class Team, class Joins>
  GLMSWEEP_DEVICE void append(Team& team, Joins joins) {
    const auto pivots = [&](Index j) {
      return Pivot{kDamping * diagonal(j), (1 + kDamping) * diagonal(j)};
    };
    const auto multiply = [&](const double* v, Index count, double* out) {
      const double* image = times_hessian(team, v, count);
      team.for_each(count, [&](Index k) {
        const Index i = basis_.member(k);
        out[k] = image[i] + (quadratic_.penalty(i).ridge + kDamping * diagonal(i)) * v[k];
      });
    };
    basis_.append(team, quadratic_.hessian, joins, pivots, multiply);
  }

  template <class Team>
  GLMSWEEP_DEVICE void admit(Team& team, double largest, double tolerance, Index most) {
    constexpr int kMaxHalvings = 10;
    double least = greater(kMinAdmitted * largest, tolerance);
    const auto would_join = [&](Index j) {
      return !basis_.has(j) && violation(j) >= least ? 1.0 : 0.0;
    };
    for (int k = 0; k < kMaxHalvings; ++k) {
      if (team.sum(basis_.entries(), would_join) <= static_cast<double>(most)) break;
      least = (least + largest) / 2;
    }
    team.for_each(basis_.entries(), [&](Index j) {
      const double side = sign_of(x_[j] != 0 ? x_[j] : -gradient_[j]);
      if (!basis_.has(j)) signs_[j] = violation(j) >= least ? side : 0;
    });
    append(team, [&](Index j) { return signs_[j] != 0; });
  }

  /// Sets the search direction, by place. Returns whether it leads downhill.
  template <class Team>
  GLMSWEEP_DEVICE bool set_search(Team& team, bool conjugates) {
    double* residual = basis_.vector(kResidual);
    const double* solved = basis_.vector(kSolvedResidual);
    while (true) {
      team.for_each(basis_.size(), [&](Index k) {
        const Index j = basis_.member(k);
        residual[k] = gradient_[j] + signs_[j] * quadratic_.penalty(j).lasso;
      });
      const double energy = basis_.solve(team, kResidual, kSolvedResidual);
      const double carried = conjugates ? energy / energy_ : 0;
      energy_ = energy;
      slope_ = team.sum(basis_.size(), [&](Index k) {
        search_[k] = (conjugates ? carried * search_[k] : 0) - solved[k];
        return search_[k] * residual[k];
      });
      // Entries that have just joined may turn out to move the wrong way.
      if (conjugates || !drop_stopped(team)) return slope_ < 0 || basis_.size() == 0;
    }
  }

  /// Removes the members that are at a kink and would cross it. Returns whether there were any.
  template <class Team>
  GLMSWEEP_DEVICE bool drop_stopped(Team& team) {
    const auto is_stopped = [&](Index k) {
      const Index j = basis_.member(k);
      return search_[k] != 0 && x_[j] == piece(j).end(search_[k]);
    };
    const auto end = static_cast<Index>(team.max(
        basis_.size(), [&](Index k) { return is_stopped(k) ? static_cast<double>(k + 1) : 0; }));
    for (Index k = end - 1; k >= 0; --k) {
      if (is_stopped(k)) basis_.remove(team, k);
    }
    return end > 0;
  }

  /// The inverse of the length at which entry j reaches a kink, if it moves at this speed.
  GLMSWEEP_DEVICE double nearness(Index j, double speed) const {
    return speed != 0 ? lesser(fabs(speed / (piece(j).end(speed) - x_[j])), 1e300) : 0;
  }

  /// If a whole step is blocked, goes to the minimum of the basis's own quadratic, dropping each
  /// entry that reaches a kink on the way. That takes one product with H in all. Returns whether it
  /// did.
  template <class Team>
  GLMSWEEP_DEVICE bool slide(Team& team) {
    const Index n = basis_.entries();
    const auto nearness_at = [&](Index k) { return nearness(basis_.member(k), search_[k]); };
    double nearest = team.max(basis_.size(), nearness_at);
    if (nearest < 1) return false;
    double* start = basis_.vector(kFullSearch);
    team.for_each(n, [&](Index j) { start[j] = x_[j]; });
    while (nearest >= 1) {
      const auto place = static_cast<Index>(team.max(basis_.size(), [&](Index k) {
        return nearness_at(k) == nearest ? static_cast<double>(k) : 0;
      }));
      const Index leaving = basis_.member(place);
      team.for_each(basis_.size(), [&](Index k) {
        move(basis_.member(k), search_[k], 1 / nearest, k == place);
        search_[k] *= 1 - 1 / nearest;
      });
      basis_.remove(team, place, search_);
      team.for_each(n, [&](Index j) {
        gradient_[j] += (x_[leaving] - start[leaving]) * quadratic_.hessian(j, leaving);
      });
      nearest = team.max(basis_.size(), nearness_at);
    }
    team.for_each(basis_.size(), [&](Index k) {
      const Index j = basis_.member(k);
      move(j, search_[k], 1, false);
      search_[k] = x_[j] - start[j];
    });
    const double* image = times_hessian(team, search_, basis_.size());
    team.for_each(n, [&](Index j) {
      gradient_[j] += image[j] + quadratic_.penalty(j).ridge * (x_[j] - start[j]);
    });
    return true;
  }

  GLMSWEEP_DEVICE void move(Index j, double speed, double length, bool stops) {
    const Interval own = piece(j);
    const double moved = stops ? own.end(speed) : own.clamp(x_[j] + length * speed);
    x_[j] = speed != 0 ? moved : x_[j];
  }

  /// Returns whether it reached the lowest point along the search direction.
  template <class Team>
  GLMSWEEP_DEVICE bool step(Team& team) {
    const Index n = basis_.entries();
    const Index size = basis_.size();
    double* full = basis_.vector(kFullSearch);
    team.for_each(n, [&](Index j) { full[j] = 0; });
    team.for_each(size, [&](Index k) { full[basis_.member(k)] = search_[k]; });
    double* image = times_hessian(team, search_, size);
    quadratic_.correct(team, full, image);
    const Triple bend = team.sum3(n, [&](Index j) {
      image[j] += quadratic_.penalty(j).ridge * full[j];
      return Triple{full[j] * image[j], full[j] * diagonal(j) * full[j], 0};
    });
    if (!(bend.second > 0)) return true;

    const double nearest = team.max(n, [&](Index j) { return nearness(j, full[j]); });
    const double lowest = -slope_ / (greater(bend.first, 0.0) + kDamping * bend.second);
    const bool is_blocked = nearest * lowest >= 1;
    const double length = is_blocked ? 1 / nearest : lowest;
    team.for_each(n, [&](Index j) {
      move(j, full[j], length, is_blocked && nearness(j, full[j]) == nearest);
      gradient_[j] += length * image[j];
    });
    return !drop_stopped(team);
  }

  const Quadratic& quadratic_;
  ConjugateBasis& basis_;
  double* x_;
  double* gradient_;
  /// The side of 0 that each member keeps to, if it has an L1 penalty.
  double* signs_;
  double* search_;
  /// residual . M^-1 residual, and residual . search.
  double energy_ = 0;
  double slope_ = 0;
};

}  // namespace glmsweep::detail
