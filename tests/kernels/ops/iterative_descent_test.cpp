// The kernels of kernels/ops/iterative that move models. Each step is compared with the textbook's
// dense BFGS update, or checked against the optimality conditions of the problem that it solves.
#include <algorithm>
#include <array>
#include <cmath>

#include "tests/kernels/ops/descent_test.hpp"

namespace glmsweep::detail {
namespace {

using DescentKernels = DescentTest;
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
    if (stencil.nodes == 0 || share_of(slot, e) == 0)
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
        const double assumed =
            1e-4 * (own.has_classes ? std::min(own.null_curvature, loss) : own.null_curvature);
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
    launch(JudgeStep{iterates, history}, kItems);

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
  launch(JudgeStep{iterates, history}, kItems);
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
    const Index teams = outputs == 1 ? 1 : 2;
    launch(
        ProximalStep{iterates, history, put_all(matrices), empty_bases(2 * teams, size), 3, teams},
        2 * teams);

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
      const HostMatrix left = subgradient_of(slot, landing, g + bend);
      for (Index e = 0; e < size; ++e)
        GLMSWEEP_EXPECT_CLOSE(can_move(slot, e) ? left(e, 0) : landing(e, 0) - point(e, 0), 0);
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
