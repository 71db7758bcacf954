// Predictions and scores of the chosen model, on the host.
#include <fmt/format.h>

#include <algorithm>

#include "glmsweep/errors.hpp"
#include "glmsweep/result.hpp"
#include "host/arrays/checks.hpp"
#include "host/arrays/on_host.hpp"
#include "host/base/host_limits.hpp"
#include "host/select/metrics.hpp"
#include "host/select/predictor.hpp"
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

int threads_for_size(const Model& model, const MatrixView& x) {
  constexpr Index kMinSharedProducts = 1'000'000;
  return x.rows() > kMinSharedProducts / std::ssize(model.coefficients) ? threads_for() : 1;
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

/// The model on the rows of x that `target` gives a weight, on the CPU back end.
struct AppliedModel {
  AppliedModel(const Model& model, const MatrixView& x, const Target& target)
      : scope(*cpu, threads_for_size(model, x)),
        partition(make_partition(target, NoValidation{}, 0)),
        placement(*cpu, x, x),
        used(used_terms(model)),
        matrix(DesignMatrix(*cpu, placement, model.terms, partition, target).with_terms(used)),
        outputs(traits_of(model.family).is_softmax ? model.outputs() : 1),
        predictor(matrix, std::ssize(used), model.family, outputs) {
    reserve_blas_buffers(cpu->tuning().workers);
    std::vector<double> kept;
    for (Index k = 0; k < model.outputs(); ++k) {
      const double* beta = &model.coefficients[k * (1 + model.terms.size())];
      kept.push_back(beta[0]);
      // An empty product is 1.
      for (size_t j = 0; j < model.terms.size(); ++j)
        kept.back() += model.terms[j].empty() ? beta[1 + j] : 0;
      for (const Index j : used) kept.push_back(beta[1 + j]);
    }
    std::vector<const double*> models;
    for (Index k = 0; k < model.outputs(); k += outputs)
      models.push_back(&kept[k * (1 + used.size())]);
    columns = predictor.upload(models);
  }

  std::unique_ptr<Backend> cpu = make_cpu_backend(Index{1} << 29);
  BackendScope scope;
  Partition partition;
  Placement placement;
  std::vector<Index> used;
  DesignMatrix matrix;
  /// Of one target.
  Index outputs;
  Predictor predictor;
  Matrices columns;
};

/// The values of one target on some rows, or their numbers among the model's classes.
std::vector<double> read_target(const Model& model, const MatrixView& y, Index target,
                                std::span<const Index> rows) {
  std::vector<double> values;
  for (const Index row : rows) {
    values.push_back(y(row, target));
    if (!traits_of(model.family).has_classes()) continue;
    const auto found = std::ranges::lower_bound(model.classes, values.back());
    if (found == model.classes.end() || *found != values.back()) {
      throw InputError(fmt::format("y has {} at row {}, which is not one of the model's classes",
                                   values.back(), row + 1));
    }
    values.back() = static_cast<double>(found - model.classes.begin());
  }
  return values;
}

double score_predictors(Backend& cpu, Metric metric, Mat z, Truth truth) {
  if (metric == Metric::auc) return average_areas(cpu, z, z.cols, truth).front();
  if (metric != Metric::r2) return average_losses(cpu, metric, z, z.cols, truth).front().mean;
  Average spread;
  for (Index i = 0; i < z.rows; ++i) spread.merge({truth.weight[i], truth.target[i], 0});
  return r_squared(average_losses(cpu, Metric::mse, z, 1, truth).front().mean, spread);
}

}  // namespace
}  // namespace detail

std::vector<double> Model::predict(const MatrixView& x) const {
  const detail::OnHost own = detail::check_model(*this, x);
  std::vector<double> predictions(x.rows() * outputs());
  const double zero = 0;
  const detail::Target none({&zero, x.rows(), 1, 0, 0}, {});
  detail::AppliedModel applied(*this, own.view(), none);
  applied.predictor.predict(applied.columns.view(), {0, x.rows()}, applied.partition.order,
                            predictions.data(), outputs());
  return predictions;
}

std::vector<double> Model::score(const Dataset& data, Metric metric) const {
  detail::check_metric(metric, family);
  if (data.x().rows() == 0) throw InputError("x has no rows");
  const detail::OnHost x = detail::check_model(*this, data.x());
  const detail::OnHost y(data.y(), "y", nullptr);
  const detail::OnHost given_weights(data.weights(), "weights", nullptr);
  const Index targets = detail::traits_of(family).is_softmax ? 1 : outputs();
  if (data.y().columns() != targets) {
    throw InputError(fmt::format("y has {} columns, but the model has {} target{}",
                                 data.y().columns(), targets, targets > 1 ? "s" : ""));
  }
  // Read as amounts, since these rows need not have every class.
  const detail::Target given(y.view(), given_weights.view());
  detail::AppliedModel applied(*this, x.view(), given);
  const Index rows = applied.matrix.rows();
  const detail::Matrices z(*applied.cpu, rows, outputs());
  applied.predictor.project(applied.columns.view(), {0, rows}, z.view());
  std::vector<double> scores;
  for (Index target = 0; target < targets; ++target) {
    const std::vector<double> values =
        detail::read_target(*this, y.view(), target, applied.partition.order);
    scores.push_back(detail::score_predictors(*applied.cpu, metric,
                                              z.view().columns(target, applied.outputs),
                                              {family, values.data(), applied.matrix.weights()}));
  }
  return scores;
}

}  // namespace glmsweep
