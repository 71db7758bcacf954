// The kernels that both devices run. Each is written once, as a struct of arguments with
//
//     template <class Team> void operator()(Team& team, Index item) const;
//
// A team is one CPU thread with SIMD loops, or a CUDA block. All of its members run the body with
// the same scalars, and share the loops:
//
//     team.for_each(n, f)   f(i) for each i < n, in any order
//     team.sum(n, f)        the sum of f(i), in a fixed order; sum3 adds Triples
//     team.max(n, f)        the largest of 0 and f(i)
//     team.once(f)          f() by one member
//
// Given Entries in place of n, the first three call f(i, c) for each entry of a matrix.
//
//     team.fold_rows(rows, columns, values, step)   values[i] = step(c)(values[i], i), for each
//                                                   column in turn; a member keeps to its rows
//     team.sum_columns(rows, columns, term, use)    use(c, the sum of term(c)(i)) by one member
//     team.gather_sums(count, line, in, first, use) for each k < count and each lane, or row of
//     `in`:
//                                                   the sum of value * in(lane, index - first) over
//                                                   the SparseLine line(k). use(k, for_each_lane)
//                                                   gets them by for_each_lane(f(lane, sum))
//     team.combine(count, column, weights, out, n)  out = the sum of weights[c] column(c)
//     team.project_and_combine(count, column, in, weights, out)
//                                                   the same for each column of the three matrices,
//                                                   setting weights[c] = column(c) . in
//     team.vectorised(f)                            f(team), for a part whose loops matter
//
// In the two that combine, column(c) gives a Column, and their heights do not decrease.
// Each call ends in a barrier, and once() also starts with one. Memory is written only inside these
// calls, and never by two items of one launch. A new kernel goes in the list below, and
// needs a test in tests/kernels/ops.
//
// A kernel that makes the last three calls declares kIsMostlyScalar. The CPU compiles only those
// for each instruction set, which saves minutes of building, and shares the first two with idle
// threads.
//
// A kernel that may have few items with long loops declares kSpansBlocks. A GPU may then make each
// team of many blocks. Their barriers are slow, so it must not make a call for each class or row.
#pragma once

#include <cstdint>
#include <variant>

#include "kernels/ops/core/copies.hpp"
#include "kernels/ops/core/moments.hpp"
#include "kernels/ops/core/sparse_moments.hpp"
#include "kernels/ops/dual/dual.hpp"
#include "kernels/ops/dual/leverage.hpp"
#include "kernels/ops/gram/compensated.hpp"
#include "kernels/ops/gram/ridge.hpp"
#include "kernels/ops/gram/spectral_scores.hpp"
#include "kernels/ops/iterative/accelerated.hpp"
#include "kernels/ops/iterative/class_blocks.hpp"
#include "kernels/ops/iterative/cox.hpp"
#include "kernels/ops/iterative/curvature.hpp"
#include "kernels/ops/iterative/group_cg.hpp"
#include "kernels/ops/iterative/hessian.hpp"
#include "kernels/ops/iterative/low_rank.hpp"
#include "kernels/ops/iterative/null_sums.hpp"
#include "kernels/ops/iterative/plain_cg.hpp"
#include "kernels/ops/iterative/proximal.hpp"
#include "kernels/ops/iterative/quasi_newton.hpp"
#include "kernels/ops/iterative/separation.hpp"
#include "kernels/ops/lasso/admm.hpp"
#include "kernels/ops/lasso/lasso.hpp"
#include "kernels/ops/lasso/screening.hpp"
#include "kernels/ops/lasso/term_slots.hpp"
#include "kernels/ops/select/score.hpp"
#include "kernels/ops/select/score_ranks.hpp"

namespace glmsweep::detail {

using Kernel = std::variant<
    // Tiles and copies
    GatherRows<float, double>, GatherRows<double, double>, GatherRows<float, float>,
    GatherRows<double, float>, GatherRows<std::int8_t, double>, GatherRows<std::int8_t, float>,
    GatherRows<std::uint8_t, double>, GatherRows<std::uint8_t, float>, WeighRows<double>,
    WeighRows<float>, PickColumns<double>, PickColumns<float>, PickRows, Transpose, ShiftDiagonal,
    SumParts<double>, SumParts<float>, SumParts<float, float>,
    // Sparse matrices
    Interleave<double>, Interleave<float>, SumLines<double>, SumLines<float>, AddPieces<double>,
    AddPieces<float>, NarrowValues, SummariseColumns, WeighTarget, AddSparseGram,
    ScatterRows<double>, ScatterRows<float>,
    // Moments, and gaussian models from them
    SummariseRows, CollectSummaries, MergeMoments, ShiftRows, BuildSpectral, RestoreScales,
    FilterSpectrum, BuildSystems, ReadSystems, StackPenalty, FollowPaths, AdmmStep, MeasureAdmm,
    MeasureGaussian, ExactResiduals, ExactGradient, SquareEntries, LeaveRowsOut, SortByGaps,
    MeasureSpectra, ScoreSpectra,
    // Wide gaussian models
    KeepTraining, MeasureDual, PlaceColumns, PlaceProducts,
    // Passes
    Residuals<double>, Residuals<float>, SoftmaxResiduals<double>, SoftmaxResiduals<float>,
    CollectPass, Curvatures, ExpandRows, CoupleClasses, BuildFactors, SeparationEvidence, NullSums,
    ScanRisks<double>, ScanRisks<float>,
    // Descent
    StartModels, StoreModels, MeasureModels, JudgeStep, ForgetSteps, BalanceClasses, ProposeStep,
    ProximalStep, AcceleratedStep,
    // Newton-CG, its preconditioners, and working sets
    RowCurvatures, WeighCurvatures, ApplyCurvature, StartCg, TakeCurvatures, TurnPlainCg,
    AdvancePlainCg, WeighResiduals, TurnCg, AdvanceCg, FinishCg, WeighGroups, TurnGroupCg,
    AdvanceGroupCg, ListFactors, SolveCores, PickCurvedRows, GatherPicked, BuildClassHessians,
    ApplyClassBlocks, LargestRatios, LackingTerms,
    // Scores
    LogProbabilities, AverageLosses, MeasureComoments, ListRows, MeasureAreas>;

}  // namespace glmsweep::detail
