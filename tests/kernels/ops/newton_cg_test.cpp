// The inner steps of Newton-CG against the optimality conditions of their quadratic, and the
// kernels of its preconditioners and working sets against plain loops.
#include <algorithm>

#include "tests/kernels/ops/descent_test.hpp"

namespace glmsweep::detail {
namespace {

class CgKernels : public DescentTest {
 protected:
  /// Projects on what can change a slot's loss. For softmax, that sums to 0 over the classes.
  HostMatrix projection(Index slot) const {
    const double classes = slot < 3 ? 3 : 2;
    return tabulate(size, size, [&](Index e, Index f) {
      if (!can_move(slot, e) || !can_move(slot, f) || e % width != f % width) return 0.0;
      return (e == f ? 1 : 0) - (outputs > 1 ? 1 / classes : 0);
    });
  }
  HostMatrix ridge_times(Index slot, const HostMatrix& v) const {
    return tabulate(size, [&](Index e) { return ridge_of(slot, e) * v(e, 0); });
  }

  /// Gives each slot a loss with a random Hessian, far from its optimum.
  void draw_quadratics(Index output_count, bool has_lasso) {
    draw(output_count, has_lasso);
    hessians.clear();
    for (Index slot = 0; slot < kSlots; ++slot) {
      hessians.push_back(projection(slot) * positive_definite() * projection(slot));
      for (Index e = 0; e < size; ++e) before.point(e, slot) *= can_move(slot, e) ? 1 : 0;
      set_column(
          before.gradient, slot,
          projection(slot) * random(size, 1) + ridge_times(slot, column_of(before.point, slot)));
      before.state[slot].at = {
          .objective = 1e12, .kkt = 1, .train_loss = 1000, .unsettled = 1, .scale = 1};
    }
  }

  enum class Inner { given_inverse, low_rank, measured, plain, groups };

  /// The slots' Hessians times their directions.
  Mat multiply(std::span<const Index> going, Mat32 directions) {
    HostMatrix products{size, std::ssize(going), fetch(directions).values};
    for (Index a = 0; a < products.cols; ++a)
      set_column(products, a, hessians[going[a]] * column_of(products, a));
    return put(products);
  }

  /// Runs a whole Newton step, with products on the host and a diagonal preconditioner.
  Slots take_step(Inner inner, const CgState& start = {}) {
    const bool is_low_rank = inner != Inner::given_inverse;
    put_slots();
    const CgSolves all{iterates,
                       put_array(std::vector(kSlots, start)),
                       put_array(std::vector(kSlots, CgStatus::done)),
                       history.work,
                       blank(size, kSlots),
                       history.spare,
                       blank(size, kSlots),
                       blank(size, kSlots),
                       iterates.active,
                       blank(width, kSlots),
                       blank<float>(size, kSlots),
                       inner == Inner::measured,
                       inner == Inner::plain};
    PlainCg plain{all,
                  blank<float>(size, kSlots),
                  blank<float>(size, kSlots),
                  blank<float>(size, kSlots),
                  blank<float>(width, kSlots),
                  blank<float>(width, kSlots),
                  blank<float>(width, kSlots)};
    launch(StartCg{all}, kItems);
    for (steps = 0; true; ++steps) {
      const std::vector<CgStatus> status = fetch_array(all.status, kSlots);
      std::vector<Index> going = sequence(kSlots);
      std::erase_if(going, [&](Index slot) { return status[slot] == CgStatus::done; });
      if (going.empty()) break;
      CgSolves some = all;
      some.slots = put_array(going);
      const Index count = std::ssize(going);
      const Index columns = count * outputs;
      CgResiduals residuals{is_low_rank ? put(filled(width, 1, 1)).data : nullptr,
                            blank<float>(width, columns), blank<float>(width, columns),
                            put<float>(filled(width, columns, 0))};
      if (!is_low_rank) residuals.out = residuals.in;
      const Mat32 directions = blank<float>(width, columns);
      if (inner == Inner::plain) {
        plain.all = some;
        launch(TurnPlainCg{plain, directions}, count);
        launch(AdvancePlainCg{plain, multiply(going, directions)}, count);
        continue;
      }
      if (inner == Inner::groups) {
        const GroupCg of{some,
                         residuals,
                         {put_array(std::vector<GroupLine>(size * kSlots)), size, kSlots, size}};
        launch(WeighGroups{of, {}, blank<float>(size, count * kMaxFactors)}, count);
        launch(TurnGroupCg{of, directions}, count);
        launch(AdvanceGroupCg{of, multiply(going, directions)}, count);
        continue;
      }
      if (inner == Inner::measured && steps == 0) {
        const auto diagonal = [&](Index e, Index a) { return hessians[going[a]](e, e); };
        launch(TakeCurvatures{some, put(tabulate(size, count, diagonal))}, count);
      }
      launch(WeighResiduals{some, residuals}, columns);
      launch(TurnCg{some, residuals, directions}, count);
      launch(AdvanceCg{some, multiply(going, directions)}, count);
    }
    launch(FinishCg{all}, kItems);
    Slots after = before;
    after.report = fetch_array(iterates.report, kSlots);
    after.direction = fetch(iterates.direction);
    after.trial = fetch(iterates.trial);
    return after;
  }

  /// The classes of a term have shifted together from `unshifted`, to where their penalty is least.
  void expect_least_penalty(Index slot, const HostMatrix& trial, HostMatrix unshifted) const {
    for (Index j = 0; outputs > 1 && j < width; ++j) {
      if (lasso_of(slot, j) == 0) continue;
      const double shift = trial(j, 0) - unshifted(j, 0);
      double slope = 0;
      double kinks = 0;
      for (Index e = j; e < size; e += width) {
        if (share_of(slot, e) == 0) continue;
        unshifted(e, 0) += shift;
        const double b = trial(e, 0);
        slope += b == 0 ? 0 : ridge_of(slot, e) * b + std::copysign(lasso_of(slot, e), b);
        kinks += b == 0 ? lasso_of(slot, e) : 0;
      }
      EXPECT_LE(std::abs(slope), kinks + 1e-12) << j;
    }
    GLMSWEEP_EXPECT_CLOSE(trial, unshifted);
  }

  std::vector<HostMatrix> hessians;
  int steps = 0;
};
GLMSWEEP_TEST_ON_DEVICES(CgKernels);

GLMSWEEP_TEST_KERNELS(CgKernels, ANewtonStepMinimisesTheQuadraticPlusThePenalty, StartCg,
                      WeighResiduals, TurnCg, AdvanceCg, FinishCg, TakeCurvatures, TurnPlainCg,
                      AdvancePlainCg) {
  for (const auto& [count, inner] : {std::pair(1, Inner::low_rank),
                                     {3, Inner::low_rank},
                                     {3, Inner::given_inverse},
                                     {1, Inner::measured},
                                     {1, Inner::plain},
                                     {3, Inner::plain}}) {
    const bool has_lasso = inner == Inner::low_rank || inner == Inner::measured;
    draw_quadratics(count, has_lasso);
    make_backtrack();
    const Slots after = take_step(inner);
    EXPECT_LT(steps, 30);
    GLMSWEEP_EXPECT_CLOSE(column_of(after.direction, 2), column_of(before.direction, 2), 0);
    for (const Index slot : kActive) {
      SCOPED_TRACE(::testing::Message()
                   << count << " outputs, lasso " << has_lasso << ", slot " << slot);
      const HostMatrix d = column_of(after.direction, slot);
      const HostMatrix landing = column_of(before.point, slot) + (slot == 2 ? 0.25 : 1) * d;
      expect_least_penalty(slot, column_of(after.trial, slot), landing);
      if (slot == 2) continue;
      const HostMatrix gradient =
          column_of(before.gradient, slot) + hessians[slot] * d + ridge_times(slot, d);
      GLMSWEEP_EXPECT_CLOSE(subgradient_of(slot, landing, gradient), filled(size, 1, 0), 5e-3);
    }
  }
}

GLMSWEEP_TEST_KERNELS(CgKernels, ANewtonStepMinimisesTheQuadraticPlusTheGroupsNorms, WeighGroups,
                      TurnGroupCg, AdvanceGroupCg) {
  draw_quadratics(1, true);
  // Entry 4 and the intercept have no L1 penalty.
  const std::vector<Index> starts = {0, 4, 5, 6, 8, 10, 12, 15, 18, 20, 22, 30, 36, 37};
  groups = {std::ssize(starts) - 1, put_array(starts), put_array(sequence(width))};
  lasso = 4 * lasso;
  const Slots after = take_step(Inner::groups);
  EXPECT_LT(steps, 40);
  Index zeros = 0;
  for (const Index slot : kActive) {
    const HostMatrix d = column_of(after.direction, slot);
    const HostMatrix b = column_of(after.trial, slot);
    const HostMatrix gradient =
        column_of(before.gradient, slot) + hessians[slot] * d + ridge_times(slot, d);
    for (Index g = 0; g < groups.count; ++g) {
      const auto norm_of = [&](const HostTerm& entry) {
        return std::sqrt(sum_over(starts[g + 1] - starts[g], [&](Index k) {
          return is_free(slot, starts[g] + k) ? std::pow(entry(starts[g] + k), 2) : 0;
        }));
      };
      const double norm = norm_of([&](Index e) { return lasso_of(slot, e) * b(e, 0); });
      if (norm == 0 && lasso_of(slot, starts[g]) > 0) {
        ++zeros;
        EXPECT_LE(norm_of([&](Index e) { return gradient(e, 0) / lasso_of(slot, e); }), 1.005);
        continue;
      }
      const auto pull = [&](Index e) {
        return norm > 0 ? std::pow(lasso_of(slot, e), 2) * b(e, 0) / norm : 0;
      };
      EXPECT_LE(norm_of([&](Index e) { return gradient(e, 0) + pull(e); }), 5e-3);
    }
  }
  EXPECT_GT(zeros, 4);
}

TEST_P(CgKernels, ACertifiedModelSettlesOnlyIfLittleOfItsFallIsLeft) {
  struct Case {
    double scale;
    double flatness;
    Status status;
    bool takes_steps;
  };
  // The fall is about 10, and a model settles below 1e-6 of its scale.
  for (const Case given :
       {Case{1e9, kInfinity, Status::converged, true}, Case{1e9, 1, Status::converged, false},
        Case{1e5, 1, Status::moved, true}}) {
    draw_quadratics(1, true);
    for (const Index slot : kActive) {
      before.report[slot].status = Status::certified;
      before.state[slot].at = {.objective = 1e12,
                               .kkt = 1e-5,
                               .train_loss = 1000,
                               .unsettled = 1e-4,
                               .scale = given.scale};
    }
    const Slots after = take_step(Inner::low_rank, {.flatness = given.flatness});
    EXPECT_EQ(steps > 0, given.takes_steps);
    for (const Index slot : kActive)
      EXPECT_EQ(after.report[slot].status, given.status) << given.scale;
  }
}

using PreconditionerKernels = KernelTest;
GLMSWEEP_TEST_ON_DEVICES(PreconditionerKernels);

GLMSWEEP_TEST_KERNELS(PreconditionerKernels, TheCoreOfAWeightedFactorModelIsSolved, ListFactors,
                      SolveCores) {
  for (const Index rank : {Index{1}, kMaxFactors}) {
    const HostMatrix u = 0.45 * random(kLong, rank);
    const Mat32 narrow = blank<float>(kLong, rank);
    const Mat32 pairs = blank<float>(kLong, pair_of(rank, 0));
    const Mat unexplained = blank(kLong, 1);
    launch(ListFactors{put(u), narrow, pairs, unexplained.data}, rank + 1);
    GLMSWEEP_EXPECT_CLOSE(fetch(narrow), u, kRoundedOnce<float>);
    const HostMatrix explained = u * u.transposed();
    GLMSWEEP_EXPECT_CLOSE(fetch(unexplained), tabulate(kLong, [&](Index j) {
                            return std::max(1 - explained(j, j), ListFactors::kMinUnexplained);
                          }));

    const HostMatrix weights = positive(kLong, 3);
    const HostMatrix given = random(rank, 3);
    const Mat32 projections = put<float>(given);
    launch(SolveCores{put<float>(fetch(pairs).transposed() * weights), projections}, 3);
    for (Index m = 0; m < 3; ++m) {
      const HostMatrix core =
          u.transposed() * diagonal_matrix(kLong, [&](Index j) { return weights(j, m); }) * u;
      const HostMatrix one = diagonal_matrix(rank, [](Index) { return 1; });
      GLMSWEEP_EXPECT_CLOSE(column_of(fetch(projections), m),
                            left_divide(one + core, column_of(given, m)), 1e-6);
    }
  }
}

GLMSWEEP_TEST_KERNELS(PreconditionerKernels, TheMostCurvedTrainingRowsArePickedAndGathered,
                      PickCurvedRows, GatherPicked) {
  constexpr Index kRows = 601;
  constexpr Index kPicks = 41;
  constexpr Index kFirst = 150;
  HostMatrix p = random(kRows, 2);
  for (double& value : p.values) value = static_cast<float>(std::exp(4 * value - 5));
  const HostMatrix weight = positive(kRows, 1);
  const Split split{100, 200, 590};
  const auto curvature = [&](Index i, Index k) {
    return split.trains(i) ? weight(i, 0) * p(i, k) * (1 - p(i, k)) / 7 : 0;
  };
  const Index counts = PickCurvedRows::kParts + 1;
  const PickedRows picked{{put_array(std::vector<Index>(2 * kPicks)), kPicks, 2, kPicks},
                          blank<float>(kPicks, 2),
                          blank(2, 1).data};
  launch(PickCurvedRows{put<float>(p),
                        {split, nullptr, put(weight).data},
                        7,
                        picked,
                        {put_array(std::vector<Index>(2 * counts)), counts, 2, counts}},
         2);
  const HostMatrix tile = random(kLong, 300);
  const GatherPicked gather{put<float>(tile), kFirst, picked,
                            put_all<float>(std::vector(2, filled(kLong, kPicks, 0)))};
  launch(gather, gather.items());

  for (Index k = 0; k < 2; ++k) {
    std::vector<Index> rows = fetch_array(picked.rows.column(k), kPicks);
    const HostMatrix expected = tabulate(kLong, kPicks, [&](Index j, Index place) {
      const Index i = rows[place] - kFirst;
      return i >= 0 && i < tile.cols ? std::sqrt(curvature(rows[place], k)) * tile(j, i) : 0;
    });
    GLMSWEEP_EXPECT_CLOSE(fetch(gather.out[k]), expected, 1e-6);
    std::erase(rows, -1);
    EXPECT_GT(std::ssize(rows), kPicks / 2);
    EXPECT_TRUE(std::ranges::is_sorted(rows));
    const auto if_left = [&](Index i) {
      return std::ranges::binary_search(rows, i) ? 0 : curvature(i, k);
    };
    for (const Index i : rows) EXPECT_GT(curvature(i, k), max_over(kRows, if_left));
    GLMSWEEP_EXPECT_CLOSE(fetch_array(picked.rest, 2)[k], sum_over(kRows, if_left), 1e-6);
  }
}

GLMSWEEP_TEST_KERNELS(PreconditionerKernels, TheMeanHessianStandsInForTheRestOfEachClass,
                      BuildClassHessians) {
  const std::vector grams{positive(kLong, kLong), positive(kLong, kLong)};
  const HostMatrix mean = positive(kLong, kLong);
  const Mats out = blanks(2, kLong, kLong);
  launch(BuildClassHessians{put_all<float>(grams), put(mean), put_array<double>({0.3, 0}), out},
         2 * kLong);
  const double per_weight = 1 / mean(kLong - 1, kLong - 1);
  GLMSWEEP_EXPECT_CLOSE(fetch(out[0]), grams[0] + 0.3 * per_weight * mean, 1e-6);
  GLMSWEEP_EXPECT_CLOSE(
      fetch(out[1]),
      grams[1] + BuildClassHessians::kMinRest * grams[1](kLong - 1, kLong - 1) * per_weight * mean,
      1e-6);
}

GLMSWEEP_TEST_KERNELS(PreconditionerKernels, EachClassTakesTheBlockOfItsOwnReplicate,
                      ApplyClassBlocks) {
  const std::vector<HostMatrix> blocks = several(6, kLong, kLong);
  const HostMatrix in = random(kLong, 4);
  const Mat32 out = blank<float>(kLong, 4);
  launch(
      ApplyClassBlocks{put_all<float>(blocks), 2, put_array<Index>({7, 5}), 5, put<float>(in), out},
      4);
  for (const auto& [column, block] : {std::pair(0, 4), {1, 5}, {2, 0}, {3, 1}}) {
    GLMSWEEP_EXPECT_CLOSE(column_of(fetch(out), column),
                          blocks[block].transposed() * column_of(in, column), 1e-5);
  }
}

using ScreeningKernels = KernelTest;
GLMSWEEP_TEST_ON_DEVICES(ScreeningKernels);

GLMSWEEP_TEST_KERNELS(ScreeningKernels, RatiosAreReducedOverModelsAndOverTheTermsOutsideTheSet,
                      LargestRatios, LackingTerms) {
  const Index terms = LargestRatios::kPiece + kLong;
  const HostMatrix ratios = positive(terms, 3);
  const HostMatrix earlier = positive(terms, 1);
  const Mat largest = put(earlier);
  std::vector<Index> places;
  for (Index j = 0; j < terms; ++j)
    places.push_back(j % 5 == 0 ? kOutside : j % 5 == 1 ? kBarred : j);
  const LargestRatios kernel{put(ratios), put_array(places), largest.data};
  launch(kernel, kernel.items());
  GLMSWEEP_EXPECT_CLOSE(
      fetch(largest),
      tabulate(terms,
               [&](Index j) {
                 if (places[j] == kBarred) return earlier(j, 0);
                 return std::max(earlier(j, 0), max_over(3, [&](Index m) { return ratios(j, m); }));
               }),
      0);

  const Mat outside = blank(3, 1);
  launch(LackingTerms{put(ratios), put_array(places), outside.data}, 3);
  GLMSWEEP_EXPECT_CLOSE(
      fetch(outside),
      tabulate(3,
               [&](Index m) {
                 return max_over(terms, [&](Index j) { return j % 5 == 0 ? ratios(j, m) : 0; });
               }),
      0);
}

}  // namespace
}  // namespace glmsweep::detail
