#include "host/select/kept.hpp"

#include <algorithm>
#include <array>

#include "host/plan/memory.hpp"
#include "host/select/scores.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace glmsweep::detail {
namespace {

/// A part of the host's memory.
struct Demand {
  double doubles;
  std::string what;
};

/// Names the largest part if they do not fit together.
void require_host_memory(std::span<const Demand> demands) {
  double total = 0;
  for (const Demand& demand : demands) total += demand.doubles;
  require_memory(host_memory_bytes(), total,
                 std::ranges::max_element(demands, {}, &Demand::doubles)->what);
}

}  // namespace

KeptArrays::KeptArrays(const Options& options, const Target& target, std::span<const GridPath> grid,
                       const ValidationPlan& validation, Result& result)
    : options_(options), target_(target), validation_(validation), result_(result) {
  // Verification samples the kept models, but is not worth more memory than this many doubles.
  constexpr double kMostToVerify = 1 << 25;
  const auto real = [](auto count) { return static_cast<double>(count); };
  const double points = real(count_points(grid));
  const double terms = real(grid.back().terms);
  const double targets = real(target.targets());
  const double outputs = targets * real(target.outputs());
  const double solved_splits = real(validation.partition(0)->splits.size());
  const double splits = (solved_splits - 1) * real(validation.repeats());
  const double repeated_rows = real(validation.repeats()) * real(target.rows());

  const auto kept = [&](bool is_asked, double doubles) {
    return is_asked || (options.verify && doubles <= kMostToVerify) ? doubles : 0;
  };
  const double model = outputs * (1 + terms);
  const double path = kept(options.keep_path, points * model);
  const double fold_path = kept(options.keep_folds, splits * points * model);
  const double folds = options.keep_folds || fold_path > 0 ? repeated_rows : 0;
  const double predictions = options.keep_predictions ? repeated_rows * outputs : 0;

  const std::string shape = fmt::format(
      "{:.0f} terms{}", terms, outputs > 1 ? fmt::format(" and {:.0f} outputs", outputs) : "");
  require_host_memory(std::array{
      // One target's models, the solver's copies of them, and each split's statistics.
      Demand{solved_splits * (3 * points * real(target.outputs()) + 16) * (terms + 8),
             fmt::format("{:.0f} models of {}", points * solved_splits, shape)},
      Demand{targets * points * (ScoreTable::kDoublesPerEntry + 1) + model,
             fmt::format("the scores at {:.0f} points and the model of {}", points, shape)},
      Demand{path, fmt::format("keeping the path, {:.0f} models of {},", points, shape)},
      Demand{fold_path + folds,
             fmt::format("keeping the folds, {:.0f} models of {},", splits * points, shape)},
      Demand{predictions, fmt::format("keeping {:.0f} predictions", predictions)}});

  if (options.keep_folds && validation.is_closed_form()) {
    result.warnings.emplace_back(
        "leave-one-out ridge is scored in closed form, so there are no folds' models to keep; keep "
        "predictions instead, or ask for as many folds as rows");
  }
  result.path.resize(static_cast<size_t>(path));
  result.fold_path.resize(static_cast<size_t>(fold_path));
  result.folds.resize(static_cast<size_t>(folds));
  result.predictions.assign(static_cast<size_t>(predictions), kNoScore);
}

void KeptArrays::add_folds(Index repeat, const Partition& partition) {
  if (result_.folds.empty()) return;
  const Index earlier = repeat * partition.full_fit();
  std::ranges::transform(validation_.folds(partition),
                         result_.folds.begin() + repeat * target_.rows(),
                         [=](Index split) { return split < 0 ? split : earlier + split; });
}

void KeptArrays::add_models(Index repeat, Index target, const Fits& fits) {
  const auto copy = [&](Index from, Index count, std::vector<double>& out, Index to) {
    for (Index k = 0; k < count && !out.empty(); ++k) {
      std::copy_n(&fits.coefficients[(from + k) * fits.size()], fits.size(),
                  &out[((to + k) * target_.targets() + target) * fits.size()]);
    }
  };
  const Index of_splits = std::ssize(fits.fits) - fits.points;
  copy(0, of_splits, result_.fold_path, repeat * of_splits);
  if (repeat + 1 == options_.repeats) copy(of_splits, fits.points, result_.path, 0);
}

std::span<double> KeptArrays::predictions(Index repeat) {
  const size_t size = result_.predictions.size() / options_.repeats;
  return std::span(result_.predictions).subspan(repeat * size, size);
}

void KeptArrays::drop_unasked() {
  if (!options_.keep_path) result_.path = std::vector<double>();
  if (options_.keep_folds) return;
  result_.fold_path = std::vector<double>();
  result_.folds = std::vector<Index>();
}

}  // namespace glmsweep::detail
