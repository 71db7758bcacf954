// Predictions and scores of the chosen model, on the host.
#include <fmt/format.h>

#include <algorithm>

#include "glmsweep/errors.hpp"
#include "glmsweep/result.hpp"
#include "host/arrays/checks.hpp"
#include "host/arrays/row_extras.hpp"
#include "host/base/host_limits.hpp"
#include "host/select/held_out.hpp"
#include "host/select/new_rows.hpp"
#include "host/spec/validation.hpp"
#include "kernels/cpu/blas_threads.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace glmsweep {
namespace detail {
namespace {

/// Returns x on the host.
OnHost check_model(const Model& model, const MatrixView& x) {
  check_view(x, "x");
  const Index outputs = model.outputs();
  const Index classes = std::ssize(model.classes);
  const FamilyTraits& family = traits_of(model.family);
  const Index expected = family.takes_several_targets ? std::max<Index>(outputs, 1)
                         : family.is_softmax          ? std::max<Index>(classes, 2)
                                                      : 1;
  if (model.coefficients.size() != expected * (1 + model.terms.size())) {
    throw InputError(fmt::format(
        "the model has {} coefficients for {} output{} of {} terms and an intercept",
        model.coefficients.size(), expected, expected > 1 ? "s" : "", model.terms.size()));
  }
  for (const Term& term : model.terms) {
    if (std::ranges::any_of(term, [&](Index j) { return j < 0 || j >= model.features; })) {
      throw InputError(
          fmt::format("a term of the model is not among its {} features", model.features));
    }
  }
  if (x.columns() != model.features) {
    throw InputError(fmt::format("x has {} columns, but the model has {} features", x.columns(),
                                 model.features));
  }
  OnHost own = off_gpu(x);
  check_finite(own.view(), "x");
  return own;
}

ExtrasOnHost check_extras_of(const Model& model, const RowExtras& extras, Index rows) {
  check_extras(extras, rows);
  const auto match = [&](bool was_fitted, const MatrixView& column, const char* name) {
    if (rows == 0 || was_fitted == (column.rows() > 0)) return;
    throw InputError(
        was_fitted ? fmt::format(
                         "the model was fitted with an {0}, so these rows need their {0} too", name)
                   : fmt::format("the model was fitted with no {}, so it takes none", name));
  };
  match(model.has_offset, extras.offset, "offset");
  match(model.has_exposure, extras.exposure, "exposure");
  return ExtrasOnHost(extras);
}

FamilySpec spec_of_model(const Model& model) {
  return spec_of(model.family, model.family_parameters);
}

int threads_for_size(const Model& model, const MatrixView& x) {
  constexpr Index kMinSharedProducts = 1'000'000;
  const Index each_row = x.is_sparse() ? model.outputs() * (1 + x.entries() / (x.rows() + 1))
                                       : std::ssize(model.coefficients);
  return x.rows() > kMinSharedProducts / each_row ? threads_for() : 1;
}

/// A term that the model leaves out may overflow without harm, so it is not formed.
std::vector<Index> used_terms(const Model& model) {
  const Index width = 1 + std::ssize(model.terms);
  std::vector<Index> used = sequence(width - 1);
  std::erase_if(used, [&](Index j) {
    for (Index k = 0; k < model.outputs(); ++k) {
      if (model.coefficients[k * width + 1 + j] != 0) return false;
    }
    return true;
  });
  return used;
}

/// A model on the CPU back end, as Predictor takes it: a column [used terms..., intercept] an
/// output.
struct PlacedModel {
  PlacedModel(const Model& model, const MatrixView& x)
      : scope(*cpu, threads_for_size(model, x)),
        used(used_terms(model)),
        columns(*cpu, std::ssize(used) + 1, model.outputs()) {
    reserve_blas_buffers(cpu->tuning().workers);
    // An empty product is 1, so it joins the intercept.
    std::vector<Index> empty = used;
    std::erase_if(empty, [&](Index j) { return !model.terms[j].empty(); });
    for (Index k = 0; k < model.outputs(); ++k) {
      const double* beta = &model.coefficients[k * (1 + model.terms.size())];
      double* out = columns.view().column(k);
      for (const Index j : used) *out++ = beta[1 + j];
      *out = beta[0];
      for (const Index j : empty) *out += beta[1 + j];
    }
  }

  std::unique_ptr<Backend> cpu = make_cpu_backend(Index{1} << 29);
  BackendScope scope;
  std::vector<Index> used;
  Matrices columns;
};

/// The rows of x that `target` gives a weight.
NewRows rows_for(const Model& model, const PlacedModel& placed, const MatrixView& x,
                 const Target& target) {
  return {*placed.cpu, x,      model.terms,
          placed.used, target, make_partition(target, NoValidation{}, 0)};
}

/// A term that overflows gives NaN even in a target that leaves it out, so that is done alone.
std::optional<Model> target_alone(const Model& model, Index target, double result) {
  if (!std::isnan(result) || model.outputs() == 1 || traits_of(model.family).is_softmax) return {};
  const auto beta = model.coefficients.begin() + target * (1 + std::ssize(model.terms));
  Model alone = model;
  alone.coefficients.assign(beta, beta + 1 + std::ssize(model.terms));
  return alone;
}

/// Each target's model, as a grid of one point.
std::vector<Fits> as_fits(const PlacedModel& placed, const Target& target) {
  const Index terms = std::ssize(placed.used);
  std::vector<Fits> fits(target.targets(), Fits(1, 1, target.outputs(), terms));
  for (Index k = 0; k < target.targets() * target.outputs(); ++k) {
    const double* column = placed.columns.view().column(k);
    double* beta = fits[k / target.outputs()].model(0, 0) + k % target.outputs() * (1 + terms);
    std::rotate_copy(column, column + terms, column + terms + 1, beta);
  }
  return fits;
}

}  // namespace
}  // namespace detail

std::vector<double> Model::predict(const MatrixView& x) const { return predict(x, {}); }

std::vector<double> Model::predict(const MatrixView& x, const RowExtras& extras) const {
  const detail::OnHost own = detail::check_model(*this, x);
  const detail::ExtrasOnHost on_host = detail::check_extras_of(*this, extras, x.rows());
  const MatrixView offset = on_host.view().offset;
  std::vector<double> predictions(x.rows() * outputs());
  const detail::PlacedModel placed(*this, x);
  const Index width = outputs();
  // Slices keep the memory for each row's bookkeeping small, and in the cache. A sparse slice
  // has bookkeeping for each column too.
  const auto slices =
      detail::in_batches(x.rows(), x.is_sparse() ? std::max<Index>(x.columns(), 8192) : 8192);
  const auto predict_slice = [&](Index k) {
    const auto [first, count] = slices[k];
    const double zero = 0;
    const detail::Target none(
        {.y = {&zero, count, 1, 0, 0}, .offset = detail::rows_if_given(offset, first, count)});
    const detail::NewRows rows =
        detail::rows_for(*this, placed, detail::rows_of(own.view(), first, count), none);
    detail::Predictor(rows.matrix(), std::ssize(placed.used), detail::spec_of_model(*this),
                      detail::traits_of(family).is_softmax ? width : 1)
        .predict(placed.columns.view(), {0, count}, rows.partition().order,
                 &predictions[first * width], width);
  };
  if (std::ssize(slices) > Index{4} * placed.cpu->tuning().workers) {
    detail::run_jobs(*placed.cpu, std::ssize(slices), predict_slice);
  } else {
    for (Index k = 0; k < std::ssize(slices); ++k) predict_slice(k);
  }
  for (Index k = 0; k < std::ssize(predictions); ++k) {
    if (detail::traits_of(family).is_survival &&
        (predictions[k] == 0 || std::isinf(predictions[k]))) {
      throw InputError(fmt::format(
          "the relative risk of row {} is beyond the range of float64; subtract the means of "
          "features that are far from 0, such as a year, and fit again",
          k + 1));
    }
    if (!std::isnan(predictions[k])) continue;
    if (const auto alone = detail::target_alone(*this, k % width, predictions[k])) {
      const auto row = [&](const MatrixView& all) {
        return detail::rows_if_given(all, k / width, 1);
      };
      predictions[k] =
          alone->predict(row(own.view()), {row(extras.offset), row(extras.exposure)})[0];
    }
  }
  return predictions;
}

std::vector<double> Model::score(const Dataset& data, Metric metric) const {
  detail::check_metric(metric, family, std::ssize(classes));
  if (data.x().rows() == 0) throw InputError("x has no rows");
  const detail::OnHost x = detail::check_model(*this, data.x());
  const detail::OnHost y(data.y(), "y", nullptr);
  const detail::OnHost given_weights(data.weights(), "weights", nullptr);
  const detail::ExtrasOnHost extras =
      detail::check_extras_of(*this, data.extras(), data.x().rows());
  const detail::FamilyTraits& traits = detail::traits_of(family);
  const Index targets = traits.is_softmax ? 1 : outputs();
  if (data.y().columns() != targets && !traits.is_survival) {
    throw InputError(fmt::format("y has {} columns, but the model has {} target{}",
                                 data.y().columns(), targets, targets > 1 ? "s" : ""));
  }
  const detail::Target given(
      {y.view(), given_weights.view(), extras.view().offset, extras.view().strata},
      detail::spec_of_model(*this), classes);
  const detail::PlacedModel placed(*this, x.view());
  const detail::NewRows rows = detail::rows_for(*this, placed, x.view(), given);
  const std::vector<detail::Fits> fits = detail::as_fits(placed, given);
  detail::Collective alone;
  std::vector<double> scores =
      detail::HeldOutScorer(rows.matrix(), rows.partition(), alone, std::ssize(placed.used))
          .score_models({0, fits}, metric, 0);
  for (Index target = 0; target < targets; ++target) {
    if (const auto own = detail::target_alone(*this, target, scores[target])) {
      scores[target] =
          own->score({x.view(), detail::block_of(y.view(), 0, target, y.view().rows(), 1),
                      given_weights.view(), data.extras()},
                     metric)[0];
    }
  }
  return scores;
}

Model Result::model_at(Index point) const {
  if (point < 0 || point >= std::ssize(points)) {
    throw InputError(
        fmt::format("there is no point {}; the grid has {}, counted from 0", point, points.size()));
  }
  if (path.empty() && sparse_path.indptr.empty())
    throw InputError("the sweep kept only the chosen model; set keep_path to keep them all");
  Model own = model;
  own.kkt = points[point].kkt;
  own.converged = points[point].converged;
  const Index size = std::ssize(own.coefficients);
  if (!path.empty()) {
    std::copy_n(&path[point * size], size, own.coefficients.begin());
    return own;
  }
  std::ranges::fill(own.coefficients, 0);
  for (Index output = 0; output < own.outputs(); ++output) {
    const Index row = point * own.outputs() + output;
    for (Index k = sparse_path.indptr[row]; k < sparse_path.indptr[row + 1]; ++k)
      own.coefficients[output * (size / own.outputs()) + sparse_path.indices[k]] =
          sparse_path.data[k];
  }
  return own;
}

}  // namespace glmsweep
