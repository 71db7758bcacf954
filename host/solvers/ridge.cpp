#include "host/solvers/ridge.hpp"

#include <algorithm>

#include "host/plan/memory.hpp"
#include "host/solvers/descent.hpp"
#include "host/solvers/normal_equations.hpp"
#include "host/solvers/ridge_qr.hpp"

namespace glmsweep::detail {
namespace {

/// Normal equations lose about log10(condition) of 16 digits, and a quadratic form loses
/// log10(magnitude / value). Beyond this factor the rows are used instead.
constexpr double kMostLoss = 1e6;

bool is_at_risk(double condition) { return !(condition <= kMostLoss); }
bool has_cancelled(MeanSquare form) { return !(form.magnitude <= kMostLoss * form.value); }

/// The models of one path that need the rows again.
struct FollowUp {
  std::vector<ModelId> to_solve;
  std::vector<ModelId> to_measure;
};

/// Some consecutive splits, with their standardised moments.
class SplitGroup {
 public:
  SplitGroup(const Problem& problem, const SplitMoments& merged, std::span<const Scaling> scalings,
             Index first, Index count)
      : problem_(problem),
        scalings_(scalings.subspan(first, count)),
        first_(first),
        size_(merged.penalty().rows),
        penalty_(merged.penalty().columns(first, count)),
        train_(problem.backend, size_, size_, count),
        test_(problem.backend, size_, size_, count) {
    merged.merge(first, false, train_.all());
    merged.merge(first, true, test_.all());
  }

  void solve(const GridPath& path, Fits& fits, FollowUp& follow_up) const {
    Backend& backend = problem_.backend;
    const Index models = std::ssize(scalings_) * path.points;
    const Buffer<double> lambdas(backend, path.lambdas);
    const Matrices coefficients(backend, size_, path.points, std::ssize(scalings_));
    const RidgeBatch batch{train_.all(), penalty_, path.terms, lambdas.data(), coefficients.all()};
    backend.launch(StartCoefficients{batch}, models, size_);
    const std::vector<double> conditions =
        path.terms == 0 ? std::vector<double>(models, 1) : solve_systems(batch, path);
    const std::vector<RidgeMeasure> measures = measure(batch);
    const std::vector<double> standardised = coefficients.download();

    Index finished = 0;
    for (Index m = 0; m < models; ++m) {
      const ModelId id{first_ + m / path.points, m % path.points};
      const RidgeMeasure& measured = measures[m];
      if (is_at_risk(conditions[m])) {
        follow_up.to_solve.push_back(id);
        follow_up.to_measure.push_back(id);
        continue;
      }
      const Scaling& scaling = scalings_[m / path.points];
      const double variance = square(scaling.target_unit());
      scaling.unstandardise(&standardised[m * size_], fits.beta(path, id));
      fits.fit(path, id) = {measured.kkt, measured.train.value * variance,
                            measured.test.value * variance};
      if (has_cancelled(measured.train) || has_cancelled(measured.test)) {
        follow_up.to_measure.push_back(id);
      } else {
        ++finished;
      }
    }
    problem_.tally.finish_models(finished);
  }

 private:
  /// The smallest and largest weight in the penalty.
  std::pair<double, double> penalty_range(Index terms) const {
    std::pair range(kInfinity, 0.0);
    for (const Scaling& scaling : scalings_) {
      for (const double weight : std::span(scaling.penalty).first(terms)) {
        if (weight > 0) range = {std::min(range.first, weight), std::max(range.second, weight)};
      }
    }
    return range;
  }

  std::vector<double> solve_systems(const RidgeBatch& batch, const GridPath& path) const {
    Backend& backend = problem_.backend;
    const auto [least, most] = penalty_range(path.terms);
    // An eigendecomposition is accurate only relative to its largest entries.
    const bool is_balanced = most <= 1e8 * least && least > 1e-100 && most < 1e100;
    if (!is_balanced || static_cast<double>(path.points) <= backend.tuning().choleskys_per_eigen) {
      problem_.tally.use_method("cholesky");
      return solve_by_cholesky(backend, batch);
    }
    problem_.tally.use_method("eigen");
    std::vector<double> conditions = solve_by_eigen(backend, batch, path.lambdas);
    if (least < most) retry_by_cholesky(batch, conditions);
    return conditions;
  }

  /// Unequal penalty weights inflate the eigenproblem's condition number, but not Cholesky's.
  void retry_by_cholesky(RidgeBatch batch, std::vector<double>& conditions) const {
    const Index points = batch.points();
    Index first = points;
    for (Index m = 0; m < std::ssize(conditions); ++m) {
      if (is_at_risk(conditions[m])) first = std::min(first, m % points);
    }
    const Index count = points - first;
    if (count == 0) return;
    problem_.tally.use_method("cholesky");
    batch.lambdas += first;
    batch.coefficients = batch.coefficients.block(0, first, size_, count);
    const std::vector<double> retried = solve_by_cholesky(problem_.backend, batch);
    for (Index m = 0; m < std::ssize(retried); ++m) {
      conditions[m / count * points + first + m % count] = retried[m];
    }
  }

  std::vector<RidgeMeasure> measure(const RidgeBatch& batch) const {
    Backend& backend = problem_.backend;
    const Index splits = batch.moments.count;
    const Matrices train(backend, size_, batch.points(), splits);
    const Matrices test(backend, size_, batch.points(), splits);
    const Buffer<RidgeMeasure> measures(backend, splits * batch.points());
    // With e = [beta, -1], M e is the loss's gradient and e' M e the mean squared error.
    backend.multiply(Op::plain, train_.all(), Op::plain, batch.coefficients, 0, train.all());
    backend.multiply(Op::plain, test_.all(), Op::plain, batch.coefficients, 0, test.all());
    backend.launch(MeasureRidge{batch, train.all(), test_.all(), test.all(), measures.data()},
                   measures.size(), size_);
    return measures.download();
  }

  const Problem& problem_;
  std::span<const Scaling> scalings_;
  Index first_;
  Index size_;
  Mat penalty_;
  Matrices train_;
  Matrices test_;
};

}  // namespace

void solve_ridge(const Problem& problem, const Moments& moments, std::span<const Scaling> scalings,
                 std::span<const GridPath> grid, Fits& fits) {
  const SplitMoments merged(problem, moments, scalings);
  const Index longest = std::ranges::max_element(grid, {}, &GridPath::points)->points;
  const Index most =
      batch_size(2 * problem.backend.tuning().batch_bytes,
                 moments.size() * (3 * moments.size() + 4 * longest), problem.splits());
  std::vector<FollowUp> follow_ups(grid.size());
  for (Index first = 0; first < problem.splits(); first += most) {
    const SplitGroup group(problem, merged, scalings, first,
                           std::min(most, problem.splits() - first));
    for (size_t p = 0; p < grid.size(); ++p) group.solve(grid[p], fits, follow_ups[p]);
  }
  problem.tally.end_phase("solve");

  RidgeQr qr(problem, moments, merged, scalings);
  for (size_t p = 0; p < grid.size(); ++p) {
    const FollowUp& follow_up = follow_ups[p];
    if (!follow_up.to_solve.empty()) {
      problem.tally.use_method("qr");
      qr.solve(grid[p], follow_up.to_solve, fits);
      problem.tally.end_phase("qr");
    }
    if (!follow_up.to_measure.empty()) {
      Objective objective(problem, scalings, grid[p].terms, TileStream::Extra::none);
      measure_on_rows(objective, grid[p], follow_up.to_measure, fits);
      problem.tally.finish_models(std::ssize(follow_up.to_measure));
      problem.tally.end_phase("passes");
    }
  }
}

}  // namespace glmsweep::detail
