#include "host/spec/bands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "glmsweep/errors.hpp"
#include "host/spec/grid.hpp"

namespace glmsweep::detail {
namespace {

std::vector<Index> distinct_bands(const Options& options) {
  const std::set<Index> bands(options.bands.begin(), options.bands.end());
  return {bands.begin(), bands.end()};
}

/// The first set is equal. Half of the others are uniform over all weights that sum to 1, and half
/// are such draws to the fourth power, which leaves most of the weight to a few bands.
std::vector<std::vector<double>> draw_band_weights(const Options& options, size_t bands) {
  // A wider range of penalty factors would cost an eigendecomposition its accuracy.
  constexpr double kMinShare = 1e-5;
  constexpr double kSharpPower = 4;
  std::mt19937_64 random(options.seed);
  std::vector sets(options.band_samples, std::vector<double>(bands, 1));
  for (size_t k = 0; k < sets.size(); ++k) {
    std::vector<double>& weights = sets[k];
    for (size_t b = 0; b < bands && k > 0; ++b) {
      const double uniform = (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52;
      weights[b] = std::pow(-std::log(uniform), k % 2 == 0 ? kSharpPower : 1);
    }
    const double least = kMinShare * std::ranges::max(weights);
    for (double& weight : weights) weight = std::max(weight, least);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight /= total;
  }
  return sets;
}

void check_bands(const Options& options, Index features) {
  constexpr int kMaxSamples = 100'000;
  if (std::ssize(options.bands) != features) {
    throw InputError(
        fmt::format("there are {} band numbers, but {} features", options.bands.size(), features));
  }
  if (options.band_samples < 1 || options.band_samples > kMaxSamples) {
    throw InputError(fmt::format("band_samples must be from 1 to {}, not {}", kMaxSamples,
                                 options.band_samples));
  }
}

}  // namespace

Options with_band_paths(Options options, Index features) {
  if (options.bands.empty()) return options;
  check_bands(options, features);
  const std::vector<Index> bands = distinct_bands(options);
  const auto sets = draw_band_weights(options, bands.size());
  std::vector<Path> paths;
  for (Path path : given_paths(options)) {
    if (!Penalty{path.l1_ratio}.is_quadratic()) {
      throw InputError(
          fmt::format("bands are for ridge, so the l1-ratio must be 0, not {}", path.l1_ratio));
    }
    if (path.penalty_factors.empty()) path.penalty_factors = options.penalty_factors;
    if (path.penalty_factors.empty()) path.penalty_factors.assign(features, 1);
    if (std::ssize(path.penalty_factors) != features) {
      throw InputError(
          fmt::format("there are {} penalty factors, but bands need one for each of "
                      "the {} features",
                      path.penalty_factors.size(), features));
    }
    for (const std::vector<double>& weights : sets) {
      std::vector<double>& factors = paths.emplace_back(path).penalty_factors;
      for (Index j = 0; j < features; ++j) {
        const auto band = std::ranges::lower_bound(bands, options.bands[j]) - bands.begin();
        factors[j] /= static_cast<double>(bands.size()) * weights[band];
      }
    }
  }
  options.paths = std::move(paths);
  return options;
}

void report_bands(const Options& options, Index paths, Result& result) {
  if (options.bands.empty()) return;
  result.bands = distinct_bands(options);
  const auto sets = draw_band_weights(options, result.bands.size());
  for (Index path = 0; path < paths; ++path)
    std::ranges::copy(sets[path % options.band_samples], std::back_inserter(result.band_weights));
}

}  // namespace glmsweep::detail
