#include "host/solvers/lasso/admm.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

/// (A + rho I)^-1. ADMM is fastest with rho amid A's eigenvalues, so it is their geometric mean.
class ShiftedInverse {
 public:
  ShiftedInverse(Backend& backend, Mat moments)
      : backend_(backend), moments_(moments), matrix_(backend, moments.rows, moments.rows) {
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
  Mat view() const { return matrix_.view(); }

 private:
  bool factorise(double shift) {
    const Buffer<int> failed(backend_, 1);
    backend_.launch(ShiftDiagonal{moments_, shift, view()}, view().cols, view().rows);
    backend_.cholesky(matrix_.all(), failed.data());
    return failed.download()[0] == 0;
  }

  double mean_squared_pivot() const {
    const Index n = view().rows;
    const Matrices pivots(backend_, n, 1);
    backend_.launch(Transpose{{matrix_.data(), 1, n, n + 1}, pivots.view()}, 1, n);
    double logs = 0;
    for (const double pivot : pivots.download()) logs += std::log(pivot);
    return std::exp(2 * logs / static_cast<double>(n));
  }

  /// From L to W' W, with W = L^-1 solved in panels that skip its zeros.
  void invert() {
    const Index n = view().rows;
    const Index width = ceil_div(n, Index{4} * backend_.tuning().workers);
    const Matrices root(backend_, n, n);
    backend_.launch(ShiftDiagonal{{}, 1, root.view()}, n, n);
    run_jobs(backend_, ceil_div(n, width), [&](Index panel) {
      const Index first = panel * width;
      const Index rest = n - first;
      backend_.solve_triangular(Op::plain, {view().block(first, first, rest, rest)},
                                {root.view().block(first, first, rest, std::min(width, rest))});
    });
    matrix_.zero();
    backend_.add_gram(Op::transposed, root.view(), view());
    backend_.launch(SumParts<double>{matrix_.all(), 0, view(), true});
  }

  Backend& backend_;
  Mat moments_;
  Matrices matrix_;
  double rho_ = 0;
  bool exists_ = false;
};

/// Whether a model is near enough to the tolerance to go on. The last ones stop at 400 steps.
bool keeps_pace(double excess, int steps) {
  constexpr int kMaxSteps = 400;
  constexpr double kStepsADigit = 40;
  return excess <= std::pow(10, (kMaxSteps - steps) / kStepsADigit);
}

void solve_together(const Problem& problem, Mat moments, const ShiftedInverse& inverse,
                    const GaussianBatch* batches, std::span<const PathPoint> models,
                    double tolerance, std::vector<PathPoint>& given_up) {
  constexpr int kStepsARound = 10;
  Backend& backend = problem.backend;
  const Index terms = moments.rows;
  const Index all = std::ssize(models);
  Matrices states(backend, terms, all);
  const Matrices rhs(backend, terms, all);
  const Matrices products(backend, terms, all);
  const Buffer<double> excess(backend, all);
  Buffer<AdmmModel> on_device(backend, all);
  states.zero();
  std::vector<AdmmModel> active;
  for (const PathPoint at : models) active.push_back({at, std::ssize(active)});

  for (int steps = kStepsARound; !active.empty(); steps += kStepsARound) {
    const Index count = std::ssize(active);
    const Mat own_rhs = rhs.view().columns(0, count);
    const Mat product = products.view().columns(0, count);
    on_device.upload(active);
    for (int step = 0; step <= kStepsARound; ++step) {
      const bool continues = step < kStepsARound;
      backend.launch(AdmmStep{batches, on_device.data(), states.view(), inverse.rho(),
                              step > 0 ? product : Mat{}, own_rhs, continues},
                     count, terms);
      backend.multiply(Op::plain, {continues ? inverse.view() : moments}, Op::plain, {own_rhs}, 0,
                       {product});
    }
    backend.launch(MeasureAdmm{batches, on_device.data(), product, tolerance, excess.data()}, count,
                   terms);
    std::vector<AdmmModel> left;
    const std::vector<double> found = excess.download(0, count);
    for (Index k = 0; k < count; ++k) {
      if (found[k] <= 1) continue;
      if (keeps_pace(found[k], steps)) {
        left.push_back(active[k]);
      } else {
        given_up.push_back(active[k].at);
      }
    }
    active = std::move(left);
    problem.tracker.finish_models(0);
  }
}

}  // namespace

std::vector<PathPoint> solve_by_admm(const Problem& problem, Mat moments,
                                     const GaussianBatch* batches,
                                     std::span<const PathPoint> models, double tolerance) {
  problem.tracker.use_method("admm");
  const ShiftedInverse inverse(problem.backend, moments);
  if (!inverse.exists()) return {models.begin(), models.end()};
  std::vector<PathPoint> given_up;
  for (const auto some :
       in_batches(models, problem.backend.tuning().batch_bytes, 3 * moments.rows)) {
    solve_together(problem, moments, inverse, batches, some, tolerance, given_up);
  }
  return given_up;
}

}  // namespace glmsweep::detail
