#include "host/solvers/continuation/class_blocks.hpp"

#include <algorithm>

#include "host/solvers/iterative/passes.hpp"

namespace glmsweep::detail {
namespace {

/// A class's own rows and as many of its neighbours' matter most. Beyond a few rows a term, the
/// block hardly improves.
Index count_picks(const Objective& objective) {
  const Index rows = objective.problem().max_rows();
  const Index width = objective.width();
  return aligned(std::min(rows, std::clamp(3 * rows / objective.outputs(), 2 * width, 6 * width)));
}

/// Blocks are renewed once the inner steps since have cost as much as this many renewals.
constexpr Index kRenewalsOfWork = 5;

/// The cost of a renewal, in inner steps. Both are counted in float32 flops a class.
Index renewal_cost(const Objective& objective, Index picks) {
  const Index rows = objective.problem().max_rows();
  const Index width = objective.width();
  return 1 + ((picks + 5 * width) * width * width + 100 * rows) / (rows * (4 * width + 20));
}

}  // namespace

ClassBlocks::ClassBlocks(Objective& objective, Index first, Index count)
    : objective_(objective),
      backend_(objective.problem().backend),
      first_(first),
      picks_(count_picks(objective)),
      steps_a_renewal_(kRenewalsOfWork * renewal_cost(objective, picks_)),
      steps_(count, steps_a_renewal_),
      inverses_(backend_, objective.width(), objective.width(), count * objective.outputs()) {}

Index ClassBlocks::footprint(const Problem& problem, Index terms) {
  return HessianProducts::curvature_footprint(problem) +
         (problem.outputs() / 2 + 8) * (terms + 1) * (terms + 1);
}

bool ClassBlocks::is_due(const SlotList& list) const {
  return std::ranges::any_of(list.slots, [&](Index slot) {
    return steps_[list.jobs[slot].replicate - first_] >= steps_a_renewal_;
  });
}

void ClassBlocks::prepare(HessianProducts& products, Mat points, const SlotList& list) {
  if (!is_due(list)) return;
  const Problem& problem = objective_.problem();
  const PhaseScope phase(problem.tracker, "hessians");
  const Index width = objective_.width();
  const Index classes = objective_.outputs();
  const Index last = list.slots.back();
  const Matrices mean(backend_, width, width);
  measure_hessians(objective_, points.columns(last, 1), std::vector<Index>{0},
                   {&list.jobs[last].replicate, 1}, mean.all());

  // With the rows in a cache, small groups cost nothing more, and stay in a CPU's own caches.
  const Tuning& tuning = backend_.tuning();
  const bool is_cached = objective_.matrix().doubles_per_row(Precision::float32) == 0;
  const Index bytes = is_cached
                          ? std::min(8 * tuning.tile_bytes * tuning.workers, tuning.batch_bytes)
                          : tuning.batch_bytes;
  const Index most = batch_size(bytes, width * (picks_ / 2 + 4 * width), classes);
  for (Index place = 0; place < list.size(); ++place) {
    const Job& job = list.job(place);
    const Index own = job.replicate - first_;
    if (2 * steps_[own] < steps_a_renewal_) continue;
    for (const auto& [first, count] : in_batches(classes, most)) {
      renew(job, products.curvature_of(place).columns(first, count), mean.view(),
            inverses_.all().slice(own * classes + first, count));
    }
    steps_[own] = 0;
    problem.tracker.count_hessians(1);
  }
}

void ClassBlocks::renew(const Job& job, Mat32 probabilities, Mat mean_hessian, Mats32 inverses) {
  const Problem& problem = objective_.problem();
  const Index width = objective_.width();
  const Index count = inverses.count;
  const MatricesOf<Index> rows(backend_, picks_, count);
  const MatricesOf<float> roots(backend_, picks_, count);
  const Buffer<double> rest(backend_, count);
  const MatricesOf<Index> counts(backend_, PickCurvedRows::kParts + 1, count);
  const PickedRows picked{rows.view(), roots.view(), rest.data()};
  backend_.launch(
      PickCurvedRows{probabilities, objective_.designs().replicate(job.replicate),
                     objective_.scaling(job.replicate).train_weight, picked, counts.view()},
      count, probabilities.rows);
  // The inverses' memory holds the picked rows' Gram matrices meanwhile.
  sum_picked_rows(picked, inverses);
  const Matrices hessians(backend_, width, width, count);
  backend_.launch(BuildClassHessians{inverses, mean_hessian, rest.data(), hessians.all()},
                  count * width, width);
  problem.sum_over_ranks(hessians.data(), hessians.size());
  invert(job, hessians.all(), inverses);
}

void ClassBlocks::sum_picked_rows(const PickedRows& picked, Mats32 grams) {
  const Index width = objective_.width();
  const RowRange all = objective_.problem().all_rows();
  ScaledMatrix& matrix = objective_.matrix();
  MatricesOf<float> columns(backend_, aligned(width), picks_, grams.count);
  columns.zero();
  const auto gather = [&](RowBlock block) {
    backend_.launch(
        GatherPicked{matrix.dense_float32(block).top(width), block.first, picked, columns.all()});
  };
  if (matrix.doubles_per_row(Precision::float32) == 0) {
    matrix.for_each_block(all, std::max<Index>(all.size(), 1), gather, Precision::float32,
                          Sharing::calls);
  } else {
    objective_.for_each_block(objective_.block_rows(0, Precision::float32), Precision::float32,
                              gather);
  }
  backend_.zero(grams.first.data, grams.count * grams.stride * Index{sizeof(float)});
  const RoughProducts rough(backend_);
  run_jobs(backend_, grams.count,
           [&](Index k) { backend_.add_gram(Op::plain, columns[k].top(width), grams[k]); });
}

// With M = L L', the inverse is W' W for W = L^-1.
void ClassBlocks::invert(const Job& job, Mats hessians, Mats32 inverses) {
  // The blocks will serve the next few lambdas too.
  constexpr double kLambdaShare = 0.7;
  // The inverses are float32, which must not make them indefinite.
  constexpr double kMinDamping = 1e-6;
  const Index width = objective_.width();
  const Index count = inverses.count;
  std::vector<FactorRecipe> recipes;
  for (Index k = 0; k < count; ++k) {
    recipes.push_back({k, k, 0, job.replicate, kLambdaShare * job.lambda, kMinDamping});
  }
  const Matrices factors(backend_, width, width, count);
  factorise(objective_, hessians, recipes, factors.all());

  const Matrices identity(backend_, width, width);
  backend_.launch(ShiftDiagonal{{}, 1, identity.view()}, width, width);
  const Buffer<Index> zeros(backend_, std::vector<Index>(count));
  const Mat roots{hessians.first.data, width, count * width, width};
  backend_.launch(
      PickColumns<double>{{identity.data(), width * width, 1, width * width}, zeros.data(), roots},
      roots.cols, width);
  backend_.solve_triangular(Op::plain, factors.all(), hessians);
  const MatricesOf<float> narrow(backend_, width, width, count);
  backend_.launch(PickColumns<float>{{roots.data, narrow.size(), 1, narrow.size()},
                                     zeros.data(),
                                     {narrow.data(), width, roots.cols, width}},
                  roots.cols, width);
  backend_.multiply(Op::transposed, narrow.all(), Op::plain, narrow.all(), 0, inverses);
}

void ClassBlocks::apply(const CgResiduals& residuals, const SlotList& list) {
  for (const Index slot : list.slots) ++steps_[list.jobs[slot].replicate - first_];
  backend_.launch(ApplyClassBlocks{inverses_.all(), objective_.outputs(), list.replicate_of, first_,
                                   residuals.in, residuals.out},
                  residuals.in.cols, inverses_.all().stride);
}

}  // namespace glmsweep::detail
