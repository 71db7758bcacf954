#include "host/search/kept.hpp"

#include <algorithm>

#include "host/select/scores.hpp"

namespace glmsweep::detail {

KeptArrays::KeptArrays(const Options& options, const Target& target, const KeptSizes& sizes,
                       const KeptTerms& terms, const ValidationPlan& validation, Result& result)
    : options_(options),
      target_(target),
      validation_(validation),
      terms_(terms),
      result_(result),
      path_{result.path, std::vector<Nonzeros>(static_cast<size_t>(sizes.listed_path))},
      fold_path_{result.fold_path,
                 std::vector<Nonzeros>(static_cast<size_t>(sizes.listed_fold_path))} {
  if (options.keep_folds && validation.is_closed_form()) {
    result.warnings.emplace_back(
        "leave-one-out ridge is scored in closed form, so there are no folds' models to keep; keep "
        "predictions instead, or ask for as many folds as rows");
  }
  if ((options.keep_folds || options.keep_predictions) && validation.fixed_rows() != nullptr) {
    result.warnings.emplace_back(
        "with a validation set no row is held out, so there are no folds' models or out-of-fold "
        "predictions to keep");
  }
  result.path.resize(static_cast<size_t>(sizes.path));
  result.fold_path.resize(static_cast<size_t>(sizes.fold_path));
  result.folds.resize(static_cast<size_t>(sizes.folds));
  result.predictions.assign(static_cast<size_t>(sizes.predictions), kNoScore);
}

Index KeptArrays::contents() const {
  return (path_.is_kept() ? 1 : 0) + (fold_path_.is_kept() ? 2 : 0) +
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
  const auto copy = [&](Index from, Index count, Models& out, Index to) {
    for (Index k = 0; k < count && out.is_kept(); ++k) {
      const Index split = (from + k) / fits.points;
      const Index place = (to + k) * target_.targets() + target;
      if (out.dense.empty()) {
        out.listed[place] = terms_.spread(fits.nonzeros(split, k % fits.points));
      } else if (terms_.size() < terms_.all) {
        terms_.spread(fits.nonzeros(split, k % fits.points))
            .scatter(&out.dense[place * model_size()]);
      } else {
        fits.copy_model(split, k % fits.points, &out.dense[place * model_size()]);
      }
    }
  };
  const Index of_splits = std::ssize(fits.fits) - fits.points;
  copy(0, of_splits, fold_path_, repeat * of_splits);
  if (repeat + 1 == validation_.repeats()) copy(of_splits, fits.points, path_, 0);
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
  for (Models* models : {&path_, &fold_path_}) {
    pass(models->dense, model_size());
    for (Index at = target; at < std::ssize(models->listed); at += target_.targets())
      archive.array(models->listed[at], model_size());
  }
  pass(result_.predictions, target_.outputs());
}

SparseModels KeptArrays::compress(std::vector<Nonzeros> listed) const {
  SparseModels out;
  if (listed.empty()) return out;
  const Index width = 1 + terms_.all;
  out.indptr.push_back(0);
  for (Nonzeros& model : listed) {
    for (Index output = 0, k = 0; output < target_.outputs(); ++output) {
      for (; k < model.size() && model.places[k] < (output + 1) * width; ++k) {
        out.indices.push_back(model.places[k] - output * width);
        out.data.push_back(model.values[k]);
      }
      out.indptr.push_back(std::ssize(out.data));
    }
    model = {};
  }
  return out;
}

void KeptArrays::finish() {
  result_.sparse_path = compress(std::move(path_.listed));
  result_.sparse_fold_path = compress(std::move(fold_path_.listed));
}

void KeptArrays::drop_unasked() {
  if (!options_.keep_path) result_.path = std::vector<double>();
  if (options_.keep_folds) return;
  result_.fold_path = std::vector<double>();
  result_.folds = std::vector<Index>();
}

}  // namespace glmsweep::detail
