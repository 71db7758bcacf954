#include "host/solvers/core/null_model.hpp"

#include <numeric>

#include "host/data/risk_scanner.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

NullModel null_softmax(std::span<const double> shares, bool has_intercept) {
  double classes = 0;
  double logs = 0;
  double entropy = 0;
  double spread = 0;
  for (const double share : shares) {
    if (share == 0) continue;
    ++classes;
    logs += std::log(share);
    entropy -= share * std::log(share);
    spread += share * (1 - share);
  }
  // On vectors that sum to 0, the inverse of the Hessian diag(p) - p p' is that of diag(p).
  const double curvature = classes > 1 ? std::max(spread, 1e-16) / (classes - 1) : 1;
  NullModel null{{}, {}, curvature, entropy};
  for (const double share : shares) {
    null.z.push_back(share > 0 && has_intercept ? std::log(share) - logs / classes : 0);
    null.shares.push_back(share / curvature);
  }
  return null;
}

std::vector<Replicate> all_replicates(const Problem& problem) {
  std::vector<Replicate> replicates;
  for (Index k = 0; k < problem.splits(); ++k) replicates.push_back(problem.replicate(k));
  return replicates;
}

/// A Cox model's mean curvature is about the share of its rows that have an event.
void measure_null_hazards(const Problem& problem, std::span<const Scaling> scalings,
                          std::span<NullModel> nulls) {
  const std::vector<Replicate> replicates = all_replicates(problem);
  const Index rows = problem.matrix.rows();
  const Index most = batch_size(problem.backend.tuning().batch_bytes, rows, problem.splits());
  const RiskScanner scanner(problem.matrix, most);
  for (const auto& [first, count] : in_batches(problem.splits(), most)) {
    Matrices z(problem.backend, rows, count);
    z.zero();
    const auto sums = scanner.losses(z.view(), std::span(replicates).subspan(first, count));
    for (Index k = 0; k < count; ++k) {
      const Scaling& scaling = scalings[first + k];
      NullModel& null = nulls[first + k];
      null.z = {0};
      null.curvature = null.is_final ? 1 : scaling.centre(scaling.target());
      null.score = problem.traits().score_per_loss * sums[k * kLossEntries + kTrainLoss] /
                   scaling.train_weight;
    }
  }
}

/// Newton's method for the root of an increasing function, kept within what is known of the root.
class RootSearch {
 public:
  double step(double z, double value, double slope) {
    (value > 0 ? above_ : below_) = z;
    const double newton = z - std::clamp(value / slope, -reach_, reach_);
    reach_ *= 2;
    return newton >= below_ && newton <= above_ ? newton : std::midpoint(below_, above_);
  }

 private:
  double below_ = -kInfinity;
  double above_ = kInfinity;
  double reach_ = 2;
};

/// Measures the models on the rows. Offsets leave no formula for the intercept, so it is then
/// solved for.
void measure_on_targets(const Problem& problem, std::span<const Scaling> scalings,
                        std::span<NullModel> nulls) {
  constexpr int kMaxSteps = 100;
  constexpr double kLastStep = 1e-13;
  constexpr Index kSums = 3;
  Backend& backend = problem.backend;
  const Index splits = problem.splits();
  const Buffer<Replicate> replicates(backend, all_replicates(problem));
  Buffer<double> intercepts(backend, splits);
  NullSums kernel{problem.target().spec(), replicates.data(),           intercepts.data(),
                  problem.matrix.rows(),   backend.tuning().chunk_rows, {}};
  const Matrices parts(backend, kSums, splits * kernel.chunks());
  kernel.out = parts.view();
  const bool is_solved_for = problem.target().adds_offsets() && problem.options.intercept;
  std::vector<RootSearch> searches(splits);
  std::vector<double> z;
  for (const NullModel& null : nulls) z.push_back(null.z[0]);
  bool moves = true;
  for (int steps = 0; moves && steps < kMaxSteps; ++steps) {
    intercepts.upload(z);
    backend.launch(kernel, kernel.out.cols, std::min(kernel.rows, kernel.chunk_rows));
    const std::vector<double> of_chunks = parts.download();
    std::vector<double> sums(kSums * splits);
    for (Index k = 0; k < std::ssize(of_chunks); ++k)
      sums[k / kSums / kernel.chunks() * kSums + k % kSums] += of_chunks[k];
    problem.collective.sum(sums);
    moves = false;
    for (Index k = 0; k < splits; ++k) {
      const double* own = &sums[k * kSums];
      nulls[k].z[0] = z[k];
      nulls[k].score = problem.traits().score_per_loss * own[0] / scalings[k].train_weight;
      nulls[k].curvature = std::max(own[2] / scalings[k].train_weight, 1e-300);
      if (!is_solved_for || nulls[k].is_final || own[1] == 0) continue;
      const double next = searches[k].step(z[k], own[1], own[2]);
      if (!(std::abs(next - z[k]) > kLastStep * (1 + std::abs(next)))) continue;
      z[k] = next;
      moves = true;
    }
  }
}

}  // namespace

std::vector<NullModel> fit_null_models(const Problem& problem, std::span<const Scaling> scalings,
                                       std::span<const double> class_shares) {
  const Target& target = problem.target();
  const FamilyTraits& traits = problem.traits();
  const bool has_intercept = problem.options.intercept;
  std::vector<NullModel> nulls;
  for (Index split = 0; split < problem.splits(); ++split) {
    const Scaling& scaling = scalings[split];
    const double mean = scaling.centre(scaling.target());
    if (traits.is_softmax) {
      const Index classes = problem.outputs();
      nulls.push_back(null_softmax(class_shares.subspan(split * classes, classes), has_intercept));
    } else {
      const double z = with_family(target.spec(), [&](auto family) {
        return family.link(family.null_mean(mean, scaling.is_target_constant()));
      });
      const double shift = target.adds_offsets() ? target.mean_offset() : 0;
      // The last two are those of least squares. Other families measure their own below.
      nulls.push_back({{has_intercept ? z - shift : 0}, {1}, 1, square(scaling.sd.back())});
    }
    nulls.back().is_final = scaling.is_target_constant() && target.leaves_nothing_to_fit(mean) &&
                            (has_intercept || traits.is_least_squares) &&
                            (traits.has_classes() || (traits.has_log_link && mean == 0) ||
                             !bounds_exclude_zero(problem.options));
  }
  if (traits.is_survival) {
    measure_null_hazards(problem, scalings, nulls);
  } else if (!traits.is_softmax && !traits.is_least_squares) {
    measure_on_targets(problem, scalings, nulls);
  }
  return nulls;
}

}  // namespace glmsweep::detail
