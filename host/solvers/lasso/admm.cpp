#include "host/solvers/lasso/admm.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

/// (A + rho I)^-1. ADMM is fastest with rho amid A's eigenvalues, so it is their geometric mean.
class ShiftedInverse {
 public:
  /// Writes it to `matrix`, which has no gaps.
  ShiftedInverse(Backend& backend, Mat moments, Mat matrix)
      : backend_(backend), moments_(moments), matrix_(matrix) {
    // A has a unit diagonal, and may be singular.
    constexpr double kMinShift = 1e-3;
    if (!factorise(kMinShift)) return;
    rho_ = mean_squared_pivot();
    exists_ = factorise(rho_);
    if (exists_) invert();
  }

  /// Rounding can leave a float32 A indefinite.
  bool exists() const { return exists_; }
  double rho() const { return rho_; }

 private:
  bool factorise(double shift) {
    const Buffer<int> failed(backend_, 1);
    backend_.launch(ShiftDiagonal{moments_, shift, matrix_}, matrix_.cols, matrix_.rows);
    backend_.cholesky({matrix_}, failed.data());
    return failed.download()[0] == 0;
  }

  double mean_squared_pivot() const {
    const Index n = matrix_.rows;
    const Matrices pivots(backend_, n, 1);
    backend_.launch(Transpose{{matrix_.data, 1, n, n + 1}, pivots.view()}, 1, n);
    double logs = 0;
    for (const double pivot : pivots.download()) logs += std::log(pivot);
    return std::exp(2 * logs / static_cast<double>(n));
  }

  /// From L to W' W, with W = L^-1 solved in panels that skip its zeros.
  void invert() {
    const Index n = matrix_.rows;
    const Index width = ceil_div(n, Index{4} * backend_.tuning().workers);
    const Matrices root(backend_, n, n);
    backend_.launch(ShiftDiagonal{{}, 1, root.view()}, n, n);
    run_jobs(backend_, ceil_div(n, width), [&](Index panel) {
      const Index first = panel * width;
      const Index rest = n - first;
      backend_.solve_triangular(Op::plain, {matrix_.block(first, first, rest, rest)},
                                {root.view().block(first, first, rest, std::min(width, rest))});
    });
    backend_.launch(ShiftDiagonal{{}, 0, matrix_}, n, n);
    backend_.add_gram(Op::transposed, root.view(), matrix_);
    backend_.launch(SumParts<double>{{matrix_}, 0, matrix_, true});
  }

  Backend& backend_;
  Mat moments_;
  Mat matrix_;
  double rho_ = 0;
  bool exists_ = false;
};

/// Whether a model is near enough to the tolerance to go on. The last ones stop at 400 steps.
bool keeps_pace(double excess, int steps) {
  constexpr int kMaxSteps = 400;
  constexpr double kStepsADigit = 40;
  return excess <= std::pow(10, (kMaxSteps - steps) / kStepsADigit);
}

/// Each split's models that are still at work.
using ActiveModels = std::vector<std::vector<AdmmModel>>;

Index most_of_a_split(const ActiveModels& active) {
  return std::ssize(*std::ranges::max_element(active, {}, &std::vector<AdmmModel>::size));
}

/// All splits take each step together. Each has as many columns in its product as the one with the
/// most models, and ignores those that it does not need.
void solve_together(const Problem& problem, Mats moments, Mats inverses,
                    const GaussianBatch* batches, ActiveModels active, double tolerance,
                    std::vector<PathPoint>& given_up) {
  constexpr int kStepsARound = 10;
  Backend& backend = problem.backend;
  const Index terms = moments.first.rows;
  const Index most = most_of_a_split(active);
  const Index columns = most * moments.count;
  Matrices states(backend, terms, columns);
  Matrices rhs(backend, terms, columns);
  const Matrices products(backend, terms, columns);
  const Buffer<double> excess(backend, columns);
  Buffer<AdmmModel> on_device(backend, columns);
  states.zero();
  rhs.zero();

  for (int steps = kStepsARound; most_of_a_split(active) > 0; steps += kStepsARound) {
    std::vector<AdmmModel> all;
    for (Index split = 0; split < moments.count; ++split) {
      for (Index k = 0; k < std::ssize(active[split]); ++k) {
        all.push_back(active[split][k]);
        all.back().column = split * most + k;
      }
    }
    on_device.upload(all);
    const auto in_use = [&](const Matrices& matrix) {
      return column_groups(matrix.view(), most).block(0, 0, terms, most_of_a_split(active));
    };
    for (int step = 0; step <= kStepsARound; ++step) {
      const bool continues = step < kStepsARound;
      backend.launch(AdmmStep{batches, on_device.data(), states.view(),
                              step > 0 ? products.view() : Mat{}, rhs.view(), continues},
                     std::ssize(all), terms);
      backend.multiply(Op::plain, continues ? inverses : moments, Op::plain, in_use(rhs), 0,
                       in_use(products));
    }
    backend.launch(
        MeasureAdmm{batches, on_device.data(), products.view(), tolerance, excess.data()},
        std::ssize(all), terms);
    const std::vector<double> found = excess.download(0, std::ssize(all));
    for (std::vector<AdmmModel>& of_split : active) of_split.clear();
    for (size_t k = 0; k < all.size(); ++k) {
      if (found[k] <= 1) continue;
      if (keeps_pace(found[k], steps)) {
        active[all[k].column / most].push_back(all[k]);
      } else {
        given_up.push_back(all[k].at);
      }
    }
    problem.tracker.finish_models(0);
  }
}

}  // namespace

std::vector<PathPoint> solve_by_admm(const Problem& problem, Mats moments,
                                     const GaussianBatch* batches,
                                     std::span<const std::vector<PathPoint>> models,
                                     double tolerance) {
  Backend& backend = problem.backend;
  const Index terms = moments.first.rows;
  Matrices inverses(backend, terms, terms, moments.count);
  inverses.zero();
  std::vector<PathPoint> given_up;
  ActiveModels waiting(moments.count);
  for (Index split = 0; split < moments.count; ++split) {
    if (models[split].empty()) continue;
    problem.tracker.use_method("admm");
    const ShiftedInverse inverse(backend, moments[split], inverses[split]);
    for (const PathPoint at : models[split]) {
      inverse.exists() ? waiting[split].push_back({at, 0, 0, inverse.rho()})
                       : given_up.push_back(at);
    }
  }
  const Index all = most_of_a_split(waiting);
  const Index most = batch_size(backend.tuning().batch_bytes, 3 * terms * moments.count, all);
  for (const auto& [first, count] : in_batches(all, most)) {
    ActiveModels some(moments.count);
    Index slots = 0;
    for (Index split = 0; split < moments.count; ++split) {
      for (Index k = first; k < std::min(first + count, std::ssize(waiting[split])); ++k) {
        some[split].push_back(waiting[split][k]);
        some[split].back().slot = slots++;
      }
    }
    solve_together(problem, moments, inverses.all(), batches, std::move(some), tolerance, given_up);
  }
  return given_up;
}

}  // namespace glmsweep::detail
