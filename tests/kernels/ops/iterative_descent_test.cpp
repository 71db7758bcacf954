// The kernels of kernels/ops/iterative that move models. Each step is compared with the textbook's
// dense BFGS update, or checked against the optimality conditions of the problem that it solves.
#include <algorithm>
#include <array>
#include <cmath>

#include "tests/kernels/ops/kernel_test.hpp"

namespace glmsweep::detail {
namespace {

class DescentKernels : public KernelTest {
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
            put(filled(width, 1, kInfinity)).data};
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
  Slots before;
  HostMatrix pass;
  Iterates iterates{};
  History history{};
};
GLMSWEEP_TEST_ON_DEVICES(DescentKernels);

GLMSWEEP_TEST_KERNELS(DescentKernels, APreconditionerIsABlendOfHessiansWithTheRidgeAndDamping,
                      BuildFactors) {
  draw(3, false);
  const std::vector hessians{positive_definite(), positive_definite(), positive_definite()};
  const std::vector<FactorRecipe> recipes{{2, 0, 0.25, 1, 0.3, 0.01}, {1, 1, 0, 0, 2, 0}};
  // A matrix is either that of one block or that of the whole vector.
  for (const Index n : {width, size}) {
    const Mats out = blanks(2, n, n);
    launch(BuildFactors{put_all(hessians), put_scalings(), put_array(recipes), out}, 2 * n);
    for (Index k = 0; k < 2; ++k) {
      const FactorRecipe recipe = recipes[k];
      const HostMatrix blend = (1 - recipe.other_share) * hessians[recipe.hessian] +
                               recipe.other_share * hessians[recipe.other_hessian];
      const HostMatrix expected = tabulate(n, n, [&](Index e, Index f) {
        const Index slot = 3 * recipe.replicate;
        if (!is_free(slot, e) || !is_free(slot, f)) return e == f ? 1.0 : 0.0;
        if (e != f) return blend(e, f);
        return (1 + recipe.damping) * blend(e, e) +
               recipe.lambda * ridge(e % width, recipe.replicate);
      });
      GLMSWEEP_EXPECT_CLOSE(fetch(out[k]), expected) << n << " " << k;
    }
  }
}

GLMSWEEP_TEST_KERNELS(DescentKernels, AWarmStartInterpolatesButDoesNotCrossAKink, StartModels) {
  draw(3, true);
  const HostMatrix store = sparse(size, 7);
  // The first two nodes of each stencil are the near ones.
  const Stencil three{3, {6, 1, 4}, {1.5, 0.4, -0.9}};
  const Stencil six{6, {0, 5, 2, 3, 4, 1}, {0.6, 0.6, -0.5, 0.1, 0.1, 0.1}};
  const std::vector<Stencil> stencils{{}, three, six, {1, {2}, {1}}, {}, three};
  put_slots();
  launch(StartModels{iterates, put_array(stencils), put(store)}, kSlots);
  const HostMatrix expected = tabulate(size, kSlots, [&](Index e, Index slot) {
    const Stencil& stencil = stencils[slot];
    if (stencil.nodes == 0)
      return e % width == width - 1 ? null_intercepts(e / width, slot / 3) : 0;
    const auto node = [&](Index k) { return stencil.weight[k] * store(e, stencil.column[k]); };
    const double value = sum_over(stencil.nodes, node);
    const bool stops = lasso_of(slot, e) > 0 && value * sum_over(2, node) <= 0;
    return is_free(slot, e) && !stops ? value : 0;
  });
  GLMSWEEP_EXPECT_CLOSE(fetch(iterates.point), expected);
  GLMSWEEP_EXPECT_CLOSE(fetch(iterates.trial), expected);
}

GLMSWEEP_TEST_KERNELS(DescentKernels, OnlyAConvergedModelStoresItsTrialAsTheGuess, StoreModels) {
  draw(3, true);
  before.trial = random(size, kSlots);
  HostMatrix points = filled(size, kSlots + 1, NAN);
  HostMatrix guesses = points;
  for (Index slot = 0; slot < kSlots; ++slot) {
    before.state[slot].column = kSlots - slot;
    before.report[slot].status = slot % 2 == 0 ? Status::converged : Status::stalled;
    set_column(points, kSlots - slot, column_of(before.point, slot));
    set_column(guesses, kSlots - slot,
               column_of(slot % 2 == 0 ? before.trial : before.point, slot));
  }
  put_slots();
  const StoreModels kernel{iterates, blank(size, kSlots + 1), blank(size, kSlots + 1)};
  launch(kernel, kSlots);
  GLMSWEEP_EXPECT_CLOSE(fetch(kernel.certified), points, 0);
  GLMSWEEP_EXPECT_CLOSE(fetch(kernel.guesses), guesses, 0);
}

GLMSWEEP_TEST_KERNELS(DescentKernels, APassGivesTheObjectiveAndTheStandardisedCertificate,
                      MeasureModels) {
  for (const Index count : {1, 3}) {
    draw(count, true);
    before.trial = before.point;
    const double loss = 0.7;
    HostMatrix points{size, kItems};
    std::vector<Index> replicates;
    std::vector<double> lambdas;
    for (Index a = 0; a < kItems; ++a) {
      set_pass(a, column_of(before.gradient, kActive[a]), loss);
      set_column(points, a, column_of(before.point, kActive[a]));
      replicates.push_back(kActive[a] / 3);
      lambdas.push_back(before.state[kActive[a]].lambda);
    }
    const MeasureModels kernel{put_scalings(),
                               put_array(replicates),
                               put_array(lambdas),
                               put(points),
                               put(pass),
                               put_array(std::vector<Measure>(kItems)),
                               count > 1 ? blank(width - 1, kItems) : Mat{}};
    launch(kernel, kItems);

    for (Index a = 0; a < kItems; ++a) {
      SCOPED_TRACE(::testing::Message() << count << " outputs, item " << a);
      const Index slot = kActive[a];
      const ReplicateScalars own = scalars[slot / 3];
      const HostMatrix beta = column_of(points, a);
      const HostMatrix gradient = column_of(before.gradient, slot);
      const HostMatrix centred = tabulate(size, [&](Index e) {
        return gradient(e, 0) - mean(e % width, slot / 3) * gradient(e - e % width + width - 1, 0);
      });
      const HostMatrix slopes = subgradient_of(slot, beta, centred);
      double objective = loss + l1_of(slot, beta);
      double kkt = 0;
      double decrease = 0;
      double ratio = 0;
      HostMatrix kkt_ratios{width - 1, 1};
      for (Index e = 0; e < size; ++e) {
        if (lasso_of(slot, e) > 0) {
          double& largest = kkt_ratios(e % width, 0);
          largest = std::max(largest, std::abs(centred(e, 0)) / lasso_of(slot, e));
        }
        if (!is_free(slot, e)) continue;
        objective += ridge_of(slot, e) * std::pow(beta(e, 0), 2) / 2;
        // The violation and the penalty for a term and a target of unit variance.
        const double spread = sd(e % width, slot / 3);
        const double v = std::abs(slopes(e, 0)) / (spread * own.target_sd);
        const double l2 = ridge_of(slot, e) / (spread * spread);
        const double l1 = lasso_of(slot, e) / (spread * own.target_sd);
        const double assumed = 1e-4 * (own.has_classes ? std::min(own.null_curvature, loss) : 1);
        kkt = std::max(kkt, v);
        decrease += std::pow(v * own.target_sd, 2) / (l2 > 0 ? l2 + l1 / 10 : assumed);
        ratio = std::max(ratio, l2 > 0 ? v / (l2 + l1) : 0);
      }
      const double per_term =
          loss * own.weight / std::pow(own.target_sd, 2) / static_cast<double>(width);

      const Measure at = fetch_array(kernel.out + a, 1)[0];
      GLMSWEEP_EXPECT_CLOSE(fetch(kernel.pass.block(0, a, size, 1)), gradient);
      GLMSWEEP_EXPECT_CLOSE(at.objective, objective);
      GLMSWEEP_EXPECT_CLOSE(at.kkt, kkt);
      GLMSWEEP_EXPECT_CLOSE(at.train_loss, loss * own.weight);
      GLMSWEEP_EXPECT_CLOSE(at.test_loss, 7);
      GLMSWEEP_EXPECT_CLOSE(at.scale, objective);
      GLMSWEEP_EXPECT_CLOSE(at.unsettled, decrease / objective);
      GLMSWEEP_EXPECT_CLOSE(at.min_unsettled, std::pow(ratio / std::max(per_term, 3.0) / 5, 2));
      if (count > 1) {
        GLMSWEEP_EXPECT_CLOSE(fetch(kernel.kkt_ratios.columns(a, 1)), kkt_ratios);
      }
    }
  }
}

// The objective is 1 + |beta - optimum|^2 / 2, so a step of 1 against the gradient is exact.
GLMSWEEP_TEST_KERNELS(DescentKernels, TheLineSearchAcceptsShortensOrFinishes, JudgeStep) {
  struct Case {
    const char* name;
    double step;
    Status status;
    /// After a step that is refused. It is negative if the step is accepted.
    double next_step = -1;
    /// The size of the gradient's entries before the step.
    double distance = 1;
    Index passes = 3;
    int idle = 0;
    bool was_float32 = false;
    bool is_float32 = false;
    bool stays_in_float32 = false;
  };
  const std::vector<Case> cases{
      {"a descent", 0.5, Status::moved},
      {"a first pass, however bad", 3, Status::moved, -1, 1, 0},
      {"the optimum after a long fall", 1, Status::moved},
      {"the optimum after a short fall", 1, Status::converged, -1, 1e-4},
      {"a small gradient that has not settled", 0.5, Status::certified, -1, 2e-5},
      {"an overshoot, cut to the line's minimum", 3, Status::backtracking, 1},
      {"a long overshoot, cut to a tenth", 20, Status::backtracking, 2},
      {"a huge overshoot", 100, Status::backtracking, 3},
      {"the last of too many idle passes", 3, Status::stalled, 1, 1, 60, JudgeStep::kMaxIdle - 1},
      {"a descent in float32", 0.5, Status::moved, -1, 1, 3, 0, true, true, true},
      {"the optimum in float32", 1, Status::moved, -1, 1e-4, 3, 0, true, true},
      {"an overshoot from a float32 gradient", 3, Status::backtracking, 0, 1, 3, 0, true}};
  for (const Case& given : cases) {
    SCOPED_TRACE(given.name);
    draw(1, false);
    before.gradient = given.distance * before.gradient;
    const HostMatrix gradients = (1 - given.step) * before.gradient;
    const auto objective = [](const HostMatrix& g) { return 1 + dot_product(g, g) / 2; };
    for (Index a = 0; a < kItems; ++a) {
      const Index slot = kActive[a];
      const HostMatrix g = column_of(before.gradient, slot);
      before.state[slot] = {.replicate = slot / 3,
                            .at = {.objective = objective(g),
                                   .kkt = given.distance,
                                   .is_provisional = given.was_float32},
                            .passes = given.passes,
                            .step = given.step,
                            .next_pair = 5,
                            .best_kkt = given.distance,
                            .idle = given.idle};
      set_column(before.trial, slot, column_of(before.point, slot) - given.step * g);
      set_pass(a, column_of(gradients, slot), objective(column_of(gradients, slot)));
    }
    put_slots();
    iterates.float32_passes = Float32Passes::until_near;
    iterates.float32_items = given.is_float32 ? kItems : 0;
    launch(JudgeStep{iterates, history, true}, kItems);

    const Slots after = fetch_slots();
    const bool is_accepted = given.next_step < 0;
    for (const Index slot : kActive) {
      const ModelState& model = after.state[slot];
      const HostMatrix g = column_of(is_accepted ? gradients : before.gradient, slot);
      EXPECT_EQ(after.report[slot].status, given.status);
      EXPECT_EQ(after.report[slot].stays_in_float32 != 0, given.stays_in_float32);
      EXPECT_EQ(model.passes, given.passes + 1);
      GLMSWEEP_EXPECT_CLOSE(model.step, is_accepted ? given.step : given.next_step);
      GLMSWEEP_EXPECT_CLOSE(model.at.objective, objective(g));
      GLMSWEEP_EXPECT_CLOSE(column_of(after.point, slot),
                            column_of(is_accepted ? before.trial : before.point, slot), 0);
      GLMSWEEP_EXPECT_CLOSE(column_of(after.gradient, slot), g);
      GLMSWEEP_EXPECT_CLOSE(column_of(after.work, slot), is_accepted ? g : filled(size, 1, NAN));
      const bool has_pair = is_accepted && given.passes > 0;
      const HostMatrix s =
          has_pair ? -given.step * column_of(before.gradient, slot) : filled(size, 1, NAN);
      GLMSWEEP_EXPECT_CLOSE(column_of(after.steps[slot], 5), s);
      GLMSWEEP_EXPECT_CLOSE(column_of(after.changes[slot], 5), s);
      GLMSWEEP_EXPECT_CLOSE(model.new_curvature, has_pair ? dot_product(s, s) : 0);
    }
  }
}

GLMSWEEP_TEST_KERNELS(DescentKernels, TheSecantOfARefusedStepCountsTheL1Penalty, JudgeStep) {
  draw(3, true);
  before.trial = before.point - before.gradient;
  for (Index a = 0; a < kItems; ++a) set_pass(a, -2 * column_of(before.gradient, kActive[a]), 200);
  put_slots();
  launch(JudgeStep{iterates, history, false}, kItems);
  const Slots after = fetch_slots();
  for (const Index slot : kActive) {
    // The slopes at the two ends are rise - |g|^2 and rise + 2 |g|^2.
    const HostMatrix g = column_of(before.gradient, slot);
    const double rise =
        l1_of(slot, column_of(before.trial, slot)) - l1_of(slot, column_of(before.point, slot));
    GLMSWEEP_EXPECT_CLOSE(after.state[slot].step, (1 - rise / dot_product(g, g)) / 3) << slot;
  }
}

GLMSWEEP_TEST_KERNELS(DescentKernels, OnlyTheListedSlotsForgetTheirSteps, ForgetSteps) {
  const ModelState remembering{
      .step = 0.5, .pairs = 3, .next_pair = 5, .new_curvature = 2, .gain = 4};
  ModelState* state = put_array(std::vector(5, remembering));
  launch(ForgetSteps{state, put_array<Index>({3, 1})}, 2);
  const auto fields = [](const ModelState& model) {
    return std::tuple(model.step, model.pairs, model.next_pair, model.new_curvature, model.gain);
  };
  for (Index slot = 0; slot < 5; ++slot) {
    EXPECT_TRUE(fields(fetch_array(state + slot, 1)[0]) ==
                fields(slot % 2 == 1 ? ModelState{.step = 0.5} : remembering))
        << slot;
  }
}

GLMSWEEP_TEST_KERNELS(DescentKernels, BalancingTwiceGivesEachClassItsOwnCurvature, BalanceClasses) {
  draw(3, false);
  before.work = random(size, kSlots);
  put_slots();
  for (int turn = 0; turn < 2; ++turn) launch(BalanceClasses{iterates, history.work}, kItems);
  const Slots after = fetch_slots();
  for (const Index slot : kActive) {
    const double common = scalars[slot / 3].null_curvature;
    const HostMatrix expected = tabulate(size, [&](Index e) {
      if (!can_move(slot, e)) return 0.0;
      return before.work(e, slot) * diagonal_of(slot, e, common) /
             diagonal_of(slot, e, common * share_of(slot, e));
    });
    GLMSWEEP_EXPECT_CLOSE(column_of(after.work, slot), expected) << slot;
  }
}

GLMSWEEP_TEST_KERNELS(DescentKernels, TheQuasiNewtonStepIsThatOfDenseBfgsUpdates, ProposeStep) {
  for (const auto& [count, is_diagonal] :
       {std::pair<Index, bool>{1, false}, {1, true}, {3, false}, {3, true}}) {
    draw(count, false);
    make_backtrack();
    // Slot 0 has so little left to lose that its step is cut. Slot 5 awaits a verdict on settling.
    before.state[0].at.objective = 0.01;
    before.report[5].status = Status::certified;
    before.state[5].at.unsettled = 1;
    before.state[5].at.scale = 1e9;
    HostMatrix directions = before.direction;
    std::vector<HostMatrix> class_means(kSlots);
    for (const Index slot : kActive) {
      // The search stays among the vectors that sum to 0 over the classes.
      const double classes = slot < 3 ? 3 : 2;
      class_means[slot] = tabulate(size, size, [&](Index e, Index f) {
        const bool is_shared = outputs > 1 && e % width == f % width;
        return is_shared && can_move(slot, e) && can_move(slot, f) ? 1 / classes : 0;
      });
      if (slot == 2) continue;
      const HostMatrix projection =
          diagonal_matrix(size, [&](Index e) { return can_move(slot, e) ? 1 : 0; }) -
          class_means[slot];
      const HostMatrix unprojected =
          !is_diagonal
              ? positive_definite()
              : left_divide(standardised_hessian(slot,
                                                 [&](Index e) {
                                                   return scalars[slot / 3].null_curvature *
                                                          share_of(slot, e);
                                                 }),
                            identity());
      const HostMatrix inverse = projection * unprojected;
      const HostMatrix g = projection * column_of(before.gradient, slot);
      set_column(before.gradient, slot, g);
      set_column(before.work, slot, is_diagonal ? g : unprojected * g);
      // The pairs wrap around the end of the ring.
      const std::vector<Pair> pairs = add_pairs(slot, 6, slot == 0 ? 0 : 4, projection);
      for (Index k = 0; k + 1 < std::ssize(pairs); ++k) {
        set_column(before.images[slot], (6 + k) % kMaxPairs, inverse * pairs[k].y);
      }
      if (slot != 0) set_column(before.spare, slot, inverse * (g - pairs.back().y));
      set_column(directions, slot, -1 * (updated_inverse(inverse * projection, pairs) * g));
    }
    put_slots();
    launch(ProposeStep{iterates, history, is_diagonal, 30}, kItems);

    const Slots after = fetch_slots();
    SCOPED_TRACE(::testing::Message() << count << " outputs, diagonal " << is_diagonal);
    const auto fall = [&](Index slot) {
      return -dot_product(column_of(before.gradient, slot), column_of(directions, slot));
    };
    GLMSWEEP_EXPECT_CLOSE(after.direction, directions);
    for (const Index slot : kActive) {
      const double step = slot == 2 ? 0.25 : slot == 0 ? 4 * 0.01 / fall(0) : 1;
      const HostMatrix trial = column_of(before.point, slot) + step * column_of(directions, slot);
      GLMSWEEP_EXPECT_CLOSE(after.state[slot].step, step) << slot;
      GLMSWEEP_EXPECT_CLOSE(column_of(after.trial, slot), trial - class_means[slot] * trial)
          << slot;
      GLMSWEEP_EXPECT_CLOSE(column_of(after.work, slot), filled(size, 1, 0), 0) << slot;
      EXPECT_EQ(after.state[slot].pairs, slot < 3 ? 0 : 4);
    }
    // A diagonal preconditioner may undercut the bound of the pass only a thousandfold.
    GLMSWEEP_EXPECT_CLOSE(1e9 * after.state[5].at.unsettled, is_diagonal ? 1e6 : 30 * fall(5));
    EXPECT_EQ(after.report[5].status, is_diagonal ? Status::moved : Status::converged);
  }
}

GLMSWEEP_TEST_KERNELS(DescentKernels, TheOrthantStepIsBfgsOnTheMovingEntriesAndStopsAtZero,
                      OrthantStep) {
  for (const Index count : {1, 3}) {
    draw(count, true);
    make_backtrack();
    HostMatrix directions = before.direction;
    HostMatrix signs{size, kSlots};
    for (const Index slot : kActive) {
      const HostMatrix point = column_of(before.point, slot);
      const HostMatrix slopes = subgradient_of(slot, point, column_of(before.gradient, slot));
      HostMatrix moves{size, 1};
      for (Index e = 0; e < size; ++e) {
        const double side = point(e, 0) != 0 ? point(e, 0) : -slopes(e, 0);
        signs(e, slot) = lasso_of(slot, e) == 0 || side == 0 ? 0 : std::copysign(1.0, side);
        moves(e, 0) = can_move(slot, e) && (lasso_of(slot, e) == 0 || side != 0) ? 1 : 0;
      }
      if (slot == 2) {
        set_column(before.spare, slot, column_of(signs, slot));
        continue;
      }
      // If all classes of a term could move, the one at 0 with the least slope stays.
      for (Index j = 0; outputs > 1 && j < width; ++j) {
        std::set<std::pair<double, Index>> at_zero;
        bool all_move = lasso_of(slot, j) > 0;
        for (Index e = j; e < size; e += width) {
          if (share_of(slot, e) == 0) continue;
          all_move = all_move && moves(e, 0) == 1;
          if (point(e, 0) == 0) at_zero.emplace(std::abs(slopes(e, 0)), e);
        }
        if (all_move && !at_zero.empty()) moves(at_zero.begin()->second, 0) = 0;
      }
      const HostMatrix cut = diagonal_matrix(size, [&](Index e) { return moves(e, 0); });
      std::vector<Pair> pairs = add_pairs(slot, 6, slot == 0 ? 0 : 4, identity());
      for (Pair& pair : pairs) pair = {cut * pair.s, cut * pair.y};
      const HostMatrix inverse = diagonal_matrix(size, [&](Index e) {
        const double curvature = scalars[slot / 3].null_curvature * share_of(slot, e);
        return moves(e, 0) == 1 ? 1 / diagonal_of(slot, e, curvature) : 0;
      });
      const HostMatrix ascent = updated_inverse(inverse, pairs) * slopes;
      for (Index e = 0; e < size; ++e) {
        const bool leaves_orthant = point(e, 0) == 0 && ascent(e, 0) * signs(e, slot) > 0;
        directions(e, slot) = leaves_orthant ? 0 : -ascent(e, 0);
      }
    }
    put_slots();
    launch(OrthantStep{iterates, history}, kItems);

    const Slots after = fetch_slots();
    GLMSWEEP_EXPECT_CLOSE(after.direction, directions) << count;
    for (const Index slot : kActive) {
      SCOPED_TRACE(::testing::Message() << count << " outputs, slot " << slot);
      const HostMatrix trial = column_of(after.trial, slot);
      HostMatrix expected = tabulate(size, [&](Index e) {
        const double moved = before.point(e, slot) + (slot == 2 ? 0.25 : 1) * directions(e, slot);
        return moved * signs(e, slot) < 0 ? 0 : moved;
      });
      // The classes of a term then shift together, to where their penalty is least.
      for (Index j = 0; outputs > 1 && j < width; ++j) {
        if (lasso_of(slot, j) == 0) continue;
        const double shift = trial(j, 0) - expected(j, 0);
        double slope = 0;
        double kinks = 0;
        for (Index e = j; e < size; e += width) {
          if (share_of(slot, e) == 0) continue;
          expected(e, 0) += shift;
          const double b = trial(e, 0);
          slope += b == 0 ? 0 : ridge_of(slot, e) * b + std::copysign(lasso_of(slot, e), b);
          kinks += b == 0 ? lasso_of(slot, e) : 0;
        }
        EXPECT_LE(std::abs(slope), kinks + 1e-12) << j;
      }
      GLMSWEEP_EXPECT_CLOSE(trial, expected);
    }
  }
}

GLMSWEEP_TEST_KERNELS(DescentKernels, TheProximalStepMinimisesTheBfgsQuadraticPlusThePenalty,
                      ProximalStep) {
  for (const Index count : {1, 3}) {
    draw(count, true);
    make_backtrack();
    for (const Index slot : {1, 4}) before.state[slot].proposals = before.state[slot].passes;
    before.report[5].status = Status::certified;
    before.state[5].at.scale = 1e9;
    const std::vector matrices{positive_definite(), positive_definite()};
    std::vector<HostMatrix> quadratics(kSlots);
    std::vector<HostMatrix> images = before.images;
    for (const Index slot : {0, 3, 5}) {
      HostMatrix& b = quadratics[slot] = matrices[slot / 3];
      // Slots 0, 3 and 5 have as many pairs as their numbers say.
      const std::vector<Pair> pairs = add_pairs(slot, 0, static_cast<int>(slot), identity());
      for (Index k = 0; k < slot; ++k) {
        const auto& [s, y] = pairs[k];
        const HostMatrix image = 1 / std::sqrt(dot_product(s, b * s)) * (b * s);
        b = b + 1 / dot_product(s, y) * y * y.transposed() - image * image.transposed();
        set_column(images[slot], k, image);
        if (k + 1 < slot) set_column(before.images[slot], k, image);
      }
    }
    put_slots();
    launch(ProximalStep{iterates, history, put_all(matrices), empty_bases(2, size), 3}, 2);

    const Slots after = fetch_slots();
    for (const Index slot : kActive) {
      SCOPED_TRACE(::testing::Message() << count << " outputs, slot " << slot);
      const HostMatrix point = column_of(before.point, slot);
      const HostMatrix g = column_of(before.gradient, slot);
      const HostMatrix d = column_of(slot == 2 ? before.direction : after.direction, slot);
      GLMSWEEP_EXPECT_CLOSE(column_of(after.trial, slot), point + (slot == 2 ? 0.25 : 1) * d);
      GLMSWEEP_EXPECT_CLOSE(after.images[slot], images[slot]);
      EXPECT_EQ(after.state[slot].proposals, 3);
      if (slot == 2) continue;
      const auto violation = [&](const HostMatrix& step) {
        const HostMatrix slopes = subgradient_of(slot, point + step, g + quadratics[slot] * step);
        return max_over(size, [&](Index e) {
          return can_move(slot, e) ? std::abs(slopes(e, 0)) / std::sqrt(matrices[slot / 3](e, e))
                                   : 0;
        });
      };
      EXPECT_LE(violation(d), 1e-3 * violation(0 * d));
      EXPECT_EQ(max_over(size, [&](Index e) { return can_move(slot, e) ? 0 : std::abs(d(e, 0)); }),
                0);
      if (slot != 5) continue;
      const double fall = l1_of(slot, point) - l1_of(slot, point + d) - dot_product(g, d);
      GLMSWEEP_EXPECT_CLOSE(1e9 * after.state[slot].at.unsettled, fall);
      EXPECT_EQ(after.report[slot].status, Status::converged);
    }
  }
}

GLMSWEEP_TEST_KERNELS(DescentKernels, FistaLandsOnTheProximalPointAndAdaptsItsMomentum,
                      AcceleratedStep) {
  // Slot 0 starts, slot 2 meets more curvature than its bound of 1, slot 3 gains momentum, and the
  // momentum of slot 5 points uphill.
  for (const Index count : {1, 3}) {
    draw(count, true);
    before.state[0].passes = 0;
    HostMatrix gradients{size, kSlots};
    for (Index a = 0; a < kItems; ++a) {
      const Index slot = kActive[a];
      before.state[slot].lipschitz = 1;
      before.state[slot].momentum = 2;
      const HostMatrix s = 0.1 * column_of(before.point, slot);
      const HostMatrix hessian =
          standardised_hessian(slot, [&](Index) { return slot == 2 ? 2 : 0.5; });
      const HostMatrix trial = column_of(before.point, slot) + s;
      const HostMatrix g = column_of(before.gradient, slot) + hessian * s;
      set_column(before.trial, slot, trial);
      set_column(gradients, slot, g);
      set_column(before.direction, slot, slot == 5 ? trial - 10 * g : trial);
      set_pass(a, g, 0.7);
    }
    put_slots();
    launch(AcceleratedStep{iterates}, kItems);

    const Slots after = fetch_slots();
    for (const Index slot : kActive) {
      SCOPED_TRACE(::testing::Message() << count << " outputs, slot " << slot);
      const double bound = slot == 0 ? scalars[0].null_curvature : slot == 2 ? 1.25 * 2 : 1;
      const double momentum = slot == 3 ? (1 + std::sqrt(17.0)) / 2 : 1;
      const HostMatrix point = column_of(slot == 2 ? before.point : before.trial, slot);
      const HostMatrix g = column_of(slot == 2 ? before.gradient : gradients, slot);
      const HostMatrix landing = column_of(after.direction, slot);
      const HostMatrix bend =
          standardised_hessian(slot, [&](Index) { return bound; }) * (landing - point);
      const HostMatrix carried =
          (slot == 3 ? 1 / momentum : 0) * (landing - column_of(before.direction, slot));
      EXPECT_EQ(after.report[slot].status, Status::moved);
      GLMSWEEP_EXPECT_CLOSE(after.state[slot].lipschitz, bound);
      GLMSWEEP_EXPECT_CLOSE(after.state[slot].momentum, momentum);
      GLMSWEEP_EXPECT_CLOSE(column_of(after.point, slot), point, 0);
      GLMSWEEP_EXPECT_CLOSE(subgradient_of(slot, landing, g + bend), filled(size, 1, 0));
      GLMSWEEP_EXPECT_CLOSE(column_of(after.trial, slot), landing + carried);
      EXPECT_TRUE(slot < 3 || landing(kFixedTerm, 0) == 0);
    }

    // A tolerance that any point meets makes every trial the answer.
    put_slots();
    iterates.tolerance = 1e9;
    launch(AcceleratedStep{iterates}, kItems);
    const Slots finished = fetch_slots();
    GLMSWEEP_EXPECT_CLOSE(finished.trial, before.trial, 0);
    for (const Index slot : kActive) {
      EXPECT_EQ(finished.report[slot].status, Status::converged);
      GLMSWEEP_EXPECT_CLOSE(column_of(finished.point, slot), column_of(before.trial, slot), 0);
    }
  }
}

}  // namespace
}  // namespace glmsweep::detail
