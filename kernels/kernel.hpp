// The kernels that both devices run. Each is written once, as a struct of arguments with
//
//     template <class Team> void operator()(Team& team, Index item) const;
//
// A team is one CPU thread with SIMD loops, or one CUDA block. All of its members run the body
// with the same scalars, and share the loops:
//
//     team.for_each(n, f)   f(i) for each i < n, in any order
//     team.sum(n, f)        the sum of f(i), in a fixed order; sum3 adds Triples
//     team.max(n, f)        the largest of 0 and f(i)
//     team.once(f)          f() by one member
//
// Each call ends in a barrier, and once() also starts with one. Memory is written only inside these
// calls, and never by two items of one launch. To add a kernel, add it to the list below.
#pragma once

#include <variant>

#include "kernels/ops/accelerated.hpp"
#include "kernels/ops/compensated.hpp"
#include "kernels/ops/copies.hpp"
#include "kernels/ops/hessian.hpp"
#include "kernels/ops/loss.hpp"
#include "kernels/ops/moments.hpp"
#include "kernels/ops/quasi_newton.hpp"
#include "kernels/ops/ridge.hpp"
#include "kernels/ops/rows.hpp"
#include "kernels/ops/score.hpp"
#include "kernels/ops/score_ranks.hpp"

namespace glmsweep::detail {

using Kernel = std::variant<
    // score.hpp, score_ranks.hpp
    LogProbabilities, AverageLosses, MeasureAreas,
    // rows.hpp, copies.hpp, moments.hpp
    GatherRows<float>, GatherRows<double>, WeighRows, PickColumns, Transpose, SumSymmetric,
    SummariseRows, CollectSummaries, MergeMoments, ShiftRows,
    // ridge.hpp, compensated.hpp
    StartCoefficients, BuildSpectral, FilterSpectrum, BuildSystems, ReadSystems, StackPenalty,
    MeasureRidge, ExactResiduals, ExactGradient,
    // loss.hpp, hessian.hpp
    Residuals, CollectPass, Curvatures, BuildFactors, SeparationEvidence,
    // descent.hpp, quasi_newton.hpp, accelerated.hpp
    StartModels, StoreModels, JudgeStep, ForgetSteps, ProposeStep, AcceleratedStep>;

}  // namespace glmsweep::detail
