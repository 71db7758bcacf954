// The fixture of the kernels that move models: a batch of slots, and its copy on the host.
#pragma once

#include <array>
#include <cmath>

#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {

class DescentTest : public KernelTest {
 protected:
  /// Slots 0 to 2 have replicate 0, and the others have replicate 1.
  static constexpr Index kSlots = 6;
  static constexpr std::array<Index, 4> kActive{5, 0, 3, 2};
  static constexpr Index kItems = 4;
  /// Replicate 1 holds this term fixed. With three outputs, it also lacks class 1.
  static constexpr Index kFixedTerm = 2;

  /// The host's copy of Iterates and History.
  struct Slots {
    std::vector<ModelState> state;
    std::vector<Report> report;
    HostMatrix point, gradient, trial, direction, curvatures, work, spare;
    std::vector<HostMatrix> steps, changes, images;
  };

  /// A step and its change of gradient.
  struct Pair {
    HostMatrix s, y;
  };

  /// Draws the replicates and `before`, in which every slot has just moved and has no history.
  void draw(Index output_count, bool has_lasso) {
    outputs = output_count;
    width = outputs == 1 ? 37 : 13;
    size = outputs * width;
    mean = 0.5 * random(width, 2);
    sd = positive(width, 2);
    step_sd = positive(width, 2);
    ridge = positive(width, 2);
    lasso = (has_lasso ? 1.0 : 0.0) * positive(width, 2);
    null_intercepts = random(outputs, 2);
    shares = outputs == 1 ? filled(1, 2, 1) : positive(outputs, 2);
    for (Index r = 0; r < 2; ++r) {
      mean(width - 1, r) = ridge(width - 1, r) = lasso(width - 1, r) = lasso(4, r) = 0;
      sd(width - 1, r) = step_sd(width - 1, r) = 1;
    }
    sd(kFixedTerm, 1) = 0;
    if (outputs > 1) shares(1, 1) = 0;
    scalars = {{40, 1.5, 0.8, 30, outputs > 1}, {70, 1.2, 0.6, 20, outputs > 1}};

    const HostMatrix unset = filled(size, kSlots, NAN);
    const std::vector no_pairs(kSlots, filled(size, kMaxPairs, NAN));
    before = {{},
              {},
              sparse(size, kSlots),
              random(size, kSlots),
              unset,
              unset,
              filled(kMaxPairs, kSlots, NAN),
              unset,
              unset,
              no_pairs,
              no_pairs,
              no_pairs};
    for (Index slot = 0; slot < kSlots; ++slot) {
      before.state.push_back({.replicate = slot / 3,
                              .lambda = 0.2 + 0.03 * static_cast<double>(slot),
                              .at = {.objective = 100, .train_loss = 1000},
                              .passes = 3,
                              .step = 1});
      before.report.push_back({Status::moved, 0});
      for (Index e = 0; e < size; ++e) {
        if (!is_free(slot, e)) before.point(e, slot) = before.gradient(e, slot) = 0;
      }
    }
    pass = filled(size + kLossEntries, kItems, NAN);
  }

  ReplicateScalings put_scalings() {
    return {put(mean),
            put(sd),
            put(step_sd),
            put(ridge),
            put(lasso),
            put(null_intercepts),
            put(shares),
            put_array(scalars),
            put(filled(width, 1, kInfinity)).data,
            put(filled(width, 1, -kInfinity)).data,
            put(filled(width, 1, kInfinity)).data,
            groups};
  }

  /// Sets `iterates` and `history` from `before` and `pass`.
  void put_slots() {
    iterates = {put_scalings(),
                put_array(before.state),
                put_array(before.report),
                put(before.point),
                put(before.gradient),
                put(before.trial),
                put(before.direction),
                put_array(std::vector(kActive.begin(), kActive.end())),
                put(pass),
                0,
                Float32Passes::none,
                1e-4};
    history = {put_all(before.steps),  put_all(before.changes), put_all(before.images),
               put(before.curvatures), put(before.work),        put(before.spare)};
  }

  /// Also checks that the two slots that are not at work have kept their vectors.
  Slots fetch_slots() {
    const auto each = [&](Mats all) {
      std::vector<HostMatrix> out;
      for (Index slot = 0; slot < kSlots; ++slot) out.push_back(fetch(all[slot]));
      return out;
    };
    Slots after{fetch_array(iterates.state, kSlots),
                fetch_array(iterates.report, kSlots),
                fetch(iterates.point),
                fetch(iterates.gradient),
                fetch(iterates.trial),
                fetch(iterates.direction),
                fetch(history.curvatures),
                fetch(history.work),
                fetch(history.spare),
                each(history.steps),
                each(history.changes),
                each(history.images)};
    for (const auto part :
         {&Slots::point, &Slots::gradient, &Slots::trial, &Slots::direction, &Slots::work}) {
      for (const Index slot : {1, 4}) {
        GLMSWEEP_EXPECT_CLOSE(column_of(after.*part, slot), column_of(before.*part, slot), 0);
      }
    }
    return after;
  }

  // These take an entry e of a slot's vector.
  bool is_free(Index slot, Index e) const { return sd(e % width, slot / 3) > 0; }
  double share_of(Index slot, Index e) const { return shares(e / width, slot / 3); }
  bool can_move(Index slot, Index e) const { return is_free(slot, e) && share_of(slot, e) > 0; }
  double ridge_of(Index slot, Index e) const {
    return before.state[slot].lambda * ridge(e % width, slot / 3);
  }
  double lasso_of(Index slot, Index e) const {
    return before.state[slot].lambda * lasso(e % width, slot / 3);
  }
  /// The second derivative if the loss has this curvature in the standardised term.
  double diagonal_of(Index slot, Index e, double curvature) const {
    return curvature * std::pow(step_sd(e % width, slot / 3), 2) + ridge_of(slot, e);
  }

  double l1_of(Index slot, const HostMatrix& beta) const {
    return sum_over(size, [&](Index e) { return lasso_of(slot, e) * std::abs(beta(e, 0)); });
  }
  /// The least subgradient, given the smooth part's gradient. It is 0 in a fixed entry.
  HostMatrix subgradient_of(Index slot, const HostMatrix& beta, const HostMatrix& gradient) const {
    return tabulate(size, [&](Index e) {
      return is_free(slot, e) ? least_subgradient(beta(e, 0), gradient(e, 0), lasso_of(slot, e))
                              : 0;
    });
  }

  /// The objective's Hessian if the loss has curvature(e) in every standardised direction of e's
  /// block. An entry that is fixed or has no curvature gets the identity's row and column.
  HostMatrix standardised_hessian(Index slot, const HostTerm& curvature) const {
    const auto centre = [&](Index e) {
      return e % width == width - 1 ? 1 : mean(e % width, slot / 3);
    };
    return tabulate(size, size, [&](Index e, Index f) {
      if (!is_free(slot, e) || !is_free(slot, f) || curvature(e) == 0) return e == f ? 1.0 : 0.0;
      if (e / width != f / width) return 0.0;
      const bool is_term = e == f && e % width < width - 1;
      return curvature(e) * centre(e) * centre(f) +
             (is_term ? diagonal_of(slot, e, curvature(e)) : 0);
    });
  }

  HostMatrix identity() const {
    return diagonal_matrix(size, [](Index) { return 1; });
  }
  HostMatrix positive_definite() {
    const HostMatrix low_rank = 0.3 * random(size, 5);
    return low_rank * low_rank.transposed() + identity();
  }

  /// Gives item a the sums of a pass at its slot's trial, with this gradient of the smooth part.
  void set_pass(Index a, const HostMatrix& gradient, double mean_loss) {
    const Index slot = kActive[a];
    const double weight = scalars[slot / 3].weight;
    for (Index e = 0; e < size; ++e) {
      const double of_loss = gradient(e, 0) - ridge_of(slot, e) * before.trial(e, slot);
      pass(e, a) = is_free(slot, e) ? weight * of_loss : 99;
    }
    pass(size + kTrainLoss, a) = weight * mean_loss;
    pass(size + kTestLoss, a) = 7;
  }

  /// Gives a slot pairs in the range of a projection, from place `first` of its ring on. The last
  /// is as JudgeStep leaves it: written, but not yet kept.
  std::vector<Pair> add_pairs(Index slot, int first, int count, const HostMatrix& projection) {
    const HostMatrix hessian = positive_definite();
    ModelState& model = before.state[slot];
    std::vector<Pair> pairs;
    for (int k = 0; k < count; ++k) {
      const HostMatrix s = projection * random(size, 1);
      pairs.push_back({s, projection * (hessian * s)});
      model.pairs = k;
      model.next_pair = (first + k) % kMaxPairs;
      model.new_curvature = dot_product(s, pairs[k].y);
      set_column(before.steps[slot], model.next_pair, s);
      set_column(before.changes[slot], model.next_pair, pairs[k].y);
      if (k + 1 < count) before.curvatures(model.next_pair, slot) = model.new_curvature;
    }
    return pairs;
  }

  /// L-BFGS's inverse Hessian, from `inverse` scaled by the newest pair.
  static HostMatrix updated_inverse(HostMatrix inverse, const std::vector<Pair>& pairs) {
    if (pairs.empty()) return inverse;
    const Pair& newest = pairs.back();
    inverse = dot_product(newest.s, newest.y) / dot_product(newest.y, inverse * newest.y) * inverse;
    for (const auto& [s, y] : pairs) {
      const double rho = 1 / dot_product(s, y);
      const HostMatrix h = inverse * y;
      inverse = inverse + (rho + rho * rho * dot_product(y, h)) * s * s.transposed() -
                rho * h * s.transposed() - rho * s * h.transposed();
    }
    return inverse;
  }

  /// Slot 2 is made to backtrack, so it must keep its direction and its step.
  void make_backtrack() {
    before.report[2].status = Status::backtracking;
    before.state[2].step = 0.25;
    set_column(before.direction, 2, random(size, 1));
  }

  Index outputs = 1;
  Index width = 0;
  Index size = 0;
  HostMatrix mean, sd, step_sd, ridge, lasso, null_intercepts, shares;
  std::vector<ReplicateScalars> scalars;
  TermGroups groups;
  Slots before;
  HostMatrix pass;
  Iterates iterates{};
  History history{};
};

}  // namespace glmsweep::detail
