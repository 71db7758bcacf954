// The names of a result's arrays, numbers and texts.
#include <algorithm>
#include <cmath>

#include "host/base/names.hpp"
#include "host/c_api/named.hpp"

namespace glmsweep::detail {
namespace {

template <class Row, class T>
std::vector<double> member_of_each(const std::vector<Row>& rows, T Row::*member) {
  std::vector<double> values;
  for (const Row& row : rows) values.push_back(static_cast<double>(row.*member));
  return values;
}

/// [terms, highest degree], padded with -1.
std::vector<double> tabulate_factors(const std::vector<Term>& terms) {
  const size_t degree = terms.empty() ? 0 : terms.back().size();
  std::vector<double> factors(terms.size() * degree, -1);
  for (size_t j = 0; j < terms.size(); ++j) {
    std::ranges::transform(terms[j], &factors[j * degree],
                           [](Index k) { return static_cast<double>(k); });
  }
  return factors;
}

// Each of these names a part of the result that the options may not have asked for. Its arrays
// are then empty, and its numbers are NaN.

void name_permutations(std::optional<Permutations> given, NamedResult& named) {
  Permutations test = std::move(given).value_or(Permutations{});
  named.arrays["permutations"] = std::move(test.scores);
  named.arrays["observed_score"] = std::move(test.observed);
  named.arrays["p_value"] = std::move(test.p_values);
  named.arrays["p_family_wise"] = std::move(test.family_wise_p_values);
}

void name_stability(std::optional<Stability> given, NamedResult& named) {
  named.numbers["stability_point"] = given ? static_cast<double>(given->point) : NAN;
  Stability stability = std::move(given).value_or(Stability{});
  named.arrays["stability"] = std::move(stability.frequencies);
  named.arrays["stability_highest"] = std::move(stability.highest);
  named.arrays["stability_selected"] = std::move(stability.selected);
  named.arrays["stability_false_selections"] = std::move(stability.false_selections);
}

void name_bootstrap(std::optional<Bootstrap> given, NamedResult& named) {
  Bootstrap bootstrap = std::move(given).value_or(Bootstrap{});
  named.arrays["bootstrap"] = std::move(bootstrap.coefficients);
  named.arrays["bootstrap_se"] = std::move(bootstrap.se);
  named.arrays["bootstrap_low"] = std::move(bootstrap.low);
  named.arrays["bootstrap_high"] = std::move(bootstrap.high);
}

void name_nested(std::optional<Nested> given, NamedResult& named) {
  named.numbers["nested_mean"] = given ? given->mean : NAN;
  named.numbers["nested_se"] = given ? given->se : NAN;
  Nested nested = std::move(given).value_or(Nested{});
  named.arrays["nested_scores"] = std::move(nested.scores);
  named.arrays["nested_target_scores"] = std::move(nested.target_scores);
  named.arrays["nested_folds"].assign(nested.folds.begin(), nested.folds.end());
  named.arrays["nested_path_number"] = member_of_each(nested.chosen, &Point::path);
  named.arrays["nested_degree"] = member_of_each(nested.chosen, &Point::degree);
  named.arrays["nested_l1_ratio"] = member_of_each(nested.chosen, &Point::l1_ratio);
  named.arrays["nested_lambda"] = member_of_each(nested.chosen, &Point::lambda);
}

void name_inference(std::optional<Inference> given, NamedResult& named) {
  named.numbers["residual_df"] = given ? static_cast<double>(given->residual_df) : NAN;
  named.numbers["inference_uses_t"] = given ? static_cast<double>(given->uses_t) : NAN;
  Inference inference = std::move(given).value_or(Inference{});
  const std::vector<InferenceRow>& rows = inference.rows;
  named.arrays["inference_output"] = member_of_each(rows, &InferenceRow::output);
  named.arrays["inference_term"] = member_of_each(rows, &InferenceRow::term);
  named.arrays["inference_coef"] = member_of_each(rows, &InferenceRow::coefficient);
  named.arrays["inference_se"] = member_of_each(rows, &InferenceRow::se);
  named.arrays["inference_statistic"] = member_of_each(rows, &InferenceRow::statistic);
  named.arrays["inference_p"] = member_of_each(rows, &InferenceRow::p_value);
  named.arrays["inference_low"] = member_of_each(rows, &InferenceRow::low);
  named.arrays["inference_high"] = member_of_each(rows, &InferenceRow::high);
  named.arrays["log_likelihood"] = std::move(inference.log_likelihood);
  named.arrays["aic"] = std::move(inference.aic);
  named.arrays["bic"] = std::move(inference.bic);
  named.arrays["dispersion"] = std::move(inference.dispersion);
}

}  // namespace

NamedResult::NamedResult(Result result) : model(std::move(result.model)) {
  const std::vector<Point>& points = result.points;
  arrays = {{"path_number", member_of_each(points, &Point::path)},
            {"degree", member_of_each(points, &Point::degree)},
            {"l1_ratio", member_of_each(points, &Point::l1_ratio)},
            {"lambda", member_of_each(points, &Point::lambda)},
            {"cv_mean", member_of_each(points, &Point::cv_mean)},
            {"cv_se", member_of_each(points, &Point::cv_se)},
            {"train_mean", member_of_each(points, &Point::train_mean)},
            {"nonzero", member_of_each(points, &Point::nonzero)},
            {"kkt", member_of_each(points, &Point::kkt)},
            {"converged", member_of_each(points, &Point::converged)},
            {"classes", model.classes},
            {"sigma2", result.sigma2},
            {"term_factors", tabulate_factors(model.terms)}};
  arrays["chosen"].assign(result.chosen.begin(), result.chosen.end());
  arrays["folds"].assign(result.folds.begin(), result.folds.end());
  arrays["bands"].assign(result.bands.begin(), result.bands.end());
  arrays["band_weights"] = std::move(result.band_weights);
  arrays["coefficients"] = model.coefficients;
  arrays["cv_means"] = std::move(result.cv_means);
  arrays["path"] = std::move(result.path);
  arrays["fold_path"] = std::move(result.fold_path);
  const auto add_sparse = [&](SparseModels& models, const char* data, const char* indices,
                              const char* indptr) {
    arrays[data] = std::move(models.data);
    arrays[indices].assign(models.indices.begin(), models.indices.end());
    arrays[indptr].assign(models.indptr.begin(), models.indptr.end());
  };
  add_sparse(result.sparse_path, "path_data", "path_indices", "path_indptr");
  add_sparse(result.sparse_fold_path, "fold_path_data", "fold_path_indices", "fold_path_indptr");
  arrays["predictions"] = std::move(result.predictions);

  numbers = {
      {"points", points.size()},
      {"targets", result.chosen.size()},
      {"outputs", model.outputs()},
      {"terms", model.terms.size()},
      {"splits", result.splits},
      {"models", result.models},
      {"model_kkt", model.kkt},
      {"model_converged", model.converged},
      {"verified", result.verification ? static_cast<double>(result.verification->passed) : NAN},
      {"threads", result.plan.threads},
      {"memory", result.plan.memory},
      {"peak_memory", result.plan.peak_memory},
      {"ranks", result.plan.ranks},
      {"resumed_models", result.plan.resumed_models},
      {"seconds", result.seconds.sweep}};

  name_permutations(std::move(result.permutations), *this);
  name_stability(std::move(result.stability), *this);
  name_bootstrap(std::move(result.bootstrap), *this);
  name_nested(std::move(result.nested), *this);
  name_inference(std::move(result.inference), *this);

  texts = {{"family", name_of(model.family)},
           {"metric", name_of(result.metric)},
           {"device", result.plan.device},
           {"device_reason", result.plan.device_reason},
           {"warnings", ""}};
  for (const std::string& warning : result.warnings) texts["warnings"] += warning + '\n';
}

}  // namespace glmsweep::detail
