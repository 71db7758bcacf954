#include "host/solvers/iterative/low_rank.hpp"

#include <algorithm>
#include <random>
#include <utility>

namespace glmsweep::detail {

Matrices LowRank::find_factors(HessianProducts& products, Index rank) const {
  // Above the rounding of float32 products, and far below any factor that matters.
  constexpr double kShiftPerTerm = 1e-5;
  const Index width = objective_.width();
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): runs must repeat
  std::vector<double> signs(width * rank);
  for (double& sign : signs) sign = (random() % 2 == 0 ? 1 : -1) / std::sqrt(width);
  Matrices basis(backend_, width, rank, signs);
  const Buffer<Index> all(backend_, sequence(rank));
  const Matrices factor(backend_, rank, rank);
  const Matrices rows(backend_, rank, width);
  const Buffer<int> failed(backend_, 1);

  // Y = C Q becomes Y L'^-1, where L L' is Y' Y at first, and then Q' Y.
  for (const bool is_last : {false, true}) {
    backend_.launch(PickColumns<float>{basis.view(), all.data(), products.directions(rank)}, rank,
                    width);
    const Mat image = products.multiply_moments(rank);
    const Matrices small =
        product(backend_, Op::transposed, {is_last ? basis.view() : image}, Op::plain, {image});
    backend_.launch(
        ShiftDiagonal{small.view(), kShiftPerTerm * static_cast<double>(width), factor.view()},
        rank, rank);
    backend_.cholesky(factor.all(), failed.data());
    if (failed.download()[0] != 0) {
      basis.zero();
      break;
    }
    backend_.launch(Transpose{image, rows.view()}, width, rank);
    backend_.solve_triangular(Op::plain, factor.all(), rows.all());
    backend_.launch(Transpose{rows.view(), basis.view()}, rank, width);
  }
  return basis;
}

void LowRank::prepare(HessianProducts& products, Mat /*points*/, const SlotList& list) {
  if (unexplained_.size() > 0) return;
  // A core takes rank^2 flops a term, and a product with the Hessian takes 4 for each row.
  const Index width = objective_.width();
  const auto affordable = static_cast<Index>(std::sqrt(objective_.problem().rows()));
  const Index rank = std::clamp<Index>(std::min(affordable, width / 4), 1, kMaxFactors);
  const Index columns = std::ssize(list.jobs) * objective_.outputs();
  const Matrices factors = find_factors(products, rank);
  factors_ = {backend_, width, rank};
  pairs_ = {backend_, width, pair_of(rank, 0)};
  unexplained_ = {backend_, width};
  cores_ = {backend_, pair_of(rank, 0), columns};
  projections_ = {backend_, rank, columns};
  backend_.launch(ListFactors{factors.view(), factors_.view(), pairs_.view(), unexplained_.data()},
                  rank + 1, width * rank);
}

FactorCores LowRank::open_cores() {
  if (by_term_.size() == 0) {
    const Mat32 factors = factors_.view();
    const std::vector<float> by_factor = factors_.download();
    std::vector<float> by_term(kMaxFactors * factors.rows);
    for (Index k = 0; k < std::ssize(by_factor); ++k)
      by_term[k % factors.rows * kMaxFactors + k / factors.rows] = by_factor[k];
    by_term_ = {backend_, kMaxFactors, factors.rows, by_term};
  }
  has_open_cores_ = true;
  return {by_term_.view(), cores_.view()};
}

void LowRank::apply(const CgResiduals& residuals, const SlotList& /*list*/) {
  const Index columns = residuals.in.cols;
  const Mat32 cores = cores_.view().columns(0, columns);
  const Mat32 projections = projections_.view().columns(0, columns);
  backend_.multiply(Op::transposed, pairs_.all(), Op::plain, {residuals.weights},
                    std::exchange(has_open_cores_, false) ? 1 : 0, {cores});
  backend_.multiply(Op::transposed, factors_.all(), Op::plain, {residuals.in}, 0, {projections});
  backend_.launch(SolveCores{cores, projections}, columns, cores.rows);
  backend_.multiply(Op::plain, factors_.all(), Op::plain, {projections}, 0, {residuals.out});
}

}  // namespace glmsweep::detail
