#include "host/driver/kept.hpp"

#include <algorithm>

#include "host/select/scores.hpp"

namespace glmsweep::detail {

KeptArrays::KeptArrays(const Options& options, const Target& target, const KeptSizes& sizes,
                       const ValidationPlan& validation, Result& result)
    : options_(options), target_(target), validation_(validation), result_(result) {
  if (options.keep_folds && validation.is_closed_form()) {
    result.warnings.emplace_back(
        "leave-one-out ridge is scored in closed form, so there are no folds' models to keep; keep "
        "predictions instead, or ask for as many folds as rows");
  }
  result.path.resize(static_cast<size_t>(sizes.path));
  result.fold_path.resize(static_cast<size_t>(sizes.fold_path));
  result.folds.resize(static_cast<size_t>(sizes.folds));
  result.predictions.assign(static_cast<size_t>(sizes.predictions), kNoScore);
}

Index KeptArrays::contents() const {
  return (result_.path.empty() ? 0 : 1) + (result_.fold_path.empty() ? 0 : 2) +
         (options_.keep_predictions ? 4 : 0) + (options_.keep_traces ? 8 : 0);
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
      std::copy_n(fits.model((from + k) / fits.points, k % fits.points), fits.size(),
                  &out[((to + k) * target_.targets() + target) * fits.size()]);
    }
  };
  const Index of_splits = std::ssize(fits.fits) - fits.points;
  copy(0, of_splits, result_.fold_path, repeat * of_splits);
  if (repeat + 1 == validation_.repeats()) copy(of_splits, fits.points, result_.path, 0);
}

std::span<double> KeptArrays::predictions(Index repeat, const Target& own) {
  const Index width = target_.targets() * target_.outputs();
  return std::span(result_.predictions)
      .subspan((repeat * target_.rows() + own.first_row()) * width, own.rows() * width);
}

void KeptArrays::share_predictions(Index repeat, const Target& own, Index first, Index count,
                                   Collective& ranks) {
  if (ranks.ranks() == 1) return;
  const Index outputs = target_.outputs();
  const auto entries = [&](const Target& rows, Index row) {
    return predictions(repeat, rows)
        .subspan((row * target_.targets() + first) * outputs, count * outputs);
  };
  std::vector<double> values;
  for (Index row = 0; row < own.rows(); ++row) {
    std::ranges::copy(entries(own, row), std::back_inserter(values));
  }
  values = ranks.all_gather(std::move(values));
  for (Index row = 0; row < target_.rows(); ++row) {
    std::copy_n(&values[row * count * outputs], count * outputs, entries(target_, row).begin());
  }
}

void KeptArrays::archive(Archive& archive, Index target) {
  const auto pass = [&](std::vector<double>& all, Index size) {
    for (Index at = target * size; at < std::ssize(all); at += target_.targets() * size) {
      archive.array(std::span(all).subspan(at, size));
    }
  };
  const Index size = target_.outputs() * (1 + std::ssize(result_.model.terms));
  pass(result_.path, size);
  pass(result_.fold_path, size);
  pass(result_.predictions, target_.outputs());
}

void KeptArrays::drop_unasked() {
  if (!options_.keep_path) result_.path = std::vector<double>();
  if (options_.keep_folds) return;
  result_.fold_path = std::vector<double>();
  result_.folds = std::vector<Index>();
}

}  // namespace glmsweep::detail
