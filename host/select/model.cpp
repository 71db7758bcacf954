// Predictions and scores of the chosen model, on the host.
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>

#include "glmsweep/errors.hpp"
#include "glmsweep/result.hpp"
#include "host/arrays/checks.hpp"
#include "host/arrays/on_host.hpp"
#include "host/base/host_limits.hpp"
#include "host/select/metrics.hpp"
#include "host/spec/validation.hpp"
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

/// Calls store(i, output, z) for the data's row row_of(i), i < rows, from several threads.
template <class RowOf, class Store>
void for_each_predictor(const Model& model, const MatrixView& x, Index rows, RowOf row_of,
                        Store store) {
  // A block of rows is expanded once, and each output's coefficients are read once for the block.
  constexpr Index kBlock = 16;
  constexpr double kMinSharedProducts = 1e6;
  const Index terms = std::ssize(model.terms);
  const Index outputs = model.outputs();
  const bool is_large = static_cast<double>(rows) * static_cast<double>(model.coefficients.size()) >
                        kMinSharedProducts;
  const int threads = is_large ? threads_for() : 1;
  std::vector<double> scratch(threads * kBlock * terms);
#pragma omp parallel for schedule(static) num_threads(threads)
  for (Index first = 0; first < rows; first += kBlock) {
    const Index count = std::min(kBlock, rows - first);
    double* const values = scratch.data() + omp_get_thread_num() * kBlock * terms;
    for (Index i = 0; i < count; ++i) {
      const Index row = row_of(first + i);
      for (Index j = 0; j < terms; ++j) {
        double product = 1;
        for (const Index feature : model.terms[j]) product *= x(row, feature);
        values[i * terms + j] = product;
      }
    }
    for (Index output = 0; output < outputs; ++output) {
      const double* beta = &model.coefficients[output * (1 + terms)];
      for (Index i = 0; i < count; ++i) {
        double z = 0;
        // A term that the model leaves out may overflow without harm.
#pragma omp simd reduction(+ : z)
        for (Index j = 0; j < terms; ++j) {
          z += beta[1 + j] * (beta[1 + j] == 0 ? 0 : values[i * terms + j]);
        }
        store(first + i, output, beta[0] + z);
      }
    }
  }
}

void softmax_in_place(std::span<double> z) {
  const double largest = std::ranges::max(z);
  double sum = 0;
  for (double& value : z) sum += value = std::exp(value - largest);
  for (double& value : z) value /= sum;
}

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
  take_log_probabilities(cpu, z, z.cols);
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
  const Index width = outputs();
  const bool is_softmax = detail::traits_of(family).is_softmax;
  std::vector<double> predictions(x.rows() * width);
  detail::for_each_predictor(
      *this, own.view(), x.rows(), [](Index i) { return i; },
      [&](Index i, Index output, double z) {
        predictions[i * width + output] =
            is_softmax ? z : detail::with_family(family, [&](auto one) { return one.mean(z); });
      });
  for (Index i = 0; i < x.rows() && is_softmax; ++i) {
    detail::softmax_in_place(std::span(predictions).subspan(i * width, width));
  }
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
  std::vector<std::string> no_warnings;
  const detail::Target given(y.view(), given_weights.view(), detail::kFamilyOfAmounts, no_warnings);
  std::vector<Index> rows;
  std::vector<double> weights;
  for (Index row = 0; row < given.rows(); ++row) {
    if (given.weight(row) == 0) continue;
    rows.push_back(row);
    weights.push_back(given.weight(row));
  }

  const Index n = std::ssize(rows);
  std::vector<double> z(n * outputs());
  detail::for_each_predictor(
      *this, x.view(), n, [&](Index i) { return rows[i]; },
      [&](Index i, Index output, double value) { z[i + output * n] = value; });

  const auto cpu = detail::make_cpu_backend();
  const detail::BackendScope scope(*cpu, detail::threads_for());
  const Index width = outputs() / targets;
  std::vector<double> scores;
  for (Index target = 0; target < targets; ++target) {
    const std::vector<double> values = detail::read_target(*this, y.view(), target, rows);
    scores.push_back(detail::score_predictors(*cpu, metric, {&z[target * n], n, width, n},
                                              {family, values.data(), weights.data()}));
  }
  return scores;
}

}  // namespace glmsweep
