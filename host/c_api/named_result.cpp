// The names of a result's arrays, numbers and texts.
#include <algorithm>
#include <cmath>

#include "host/c_api/named.hpp"
#include "host/families/traits.hpp"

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

/// A part that the options did not ask for has empty arrays.
template <class Part>
const Part& or_empty(const std::optional<Part>& part) {
  static const Part none;
  return part ? *part : none;
}

}  // namespace

NamedResult::NamedResult(Model model) {
  result_.model = std::move(model);
  name_model();
}

NamedResult::NamedResult(Result result) : result_(std::move(result)) {
  name_model();
  name_search();
  name_permutations();
  name_stability();
  name_bootstrap();
  name_nested();
  name_inference();
}

Model NamedResult::model_at(Index point) const {
  if (result_.points.empty()) throw InputError("this result is one model, and has no path");
  return result_.model_at(point);
}

std::span<const double> NamedResult::array(std::string_view name) const {
  return find_named(arrays_, name, "array");
}

double NamedResult::number(std::string_view name) const {
  return find_named(numbers_, name, "number");
}

const std::string& NamedResult::text(std::string_view name) const {
  return find_named(texts_, name, "text");
}

void NamedResult::name_model() {
  const Model& own = model();
  view("coefficients", own.coefficients);
  view("classes", own.classes);
  add("term_factors", tabulate_factors(own.terms));
  numbers_.insert({{"features", own.features},
                   {"outputs", own.outputs()},
                   {"terms", own.terms.size()},
                   {"model_kkt", own.kkt},
                   {"model_converged", own.converged}});
  texts_["family"] = name_of(own.family);
}

void NamedResult::name_search() {
  const Result& result = result_;
  const std::vector<Point>& points = result.points;
  add("path_number", member_of_each(points, &Point::path));
  add("degree", member_of_each(points, &Point::degree));
  add("l1_ratio", member_of_each(points, &Point::l1_ratio));
  add("lambda", member_of_each(points, &Point::lambda));
  add("cv_mean", member_of_each(points, &Point::cv_mean));
  add("cv_se", member_of_each(points, &Point::cv_se));
  add("train_mean", member_of_each(points, &Point::train_mean));
  add("nonzero", member_of_each(points, &Point::nonzero));
  add("kkt", member_of_each(points, &Point::kkt));
  add("converged", member_of_each(points, &Point::converged));
  for (const OtherScores& other : result.other_scores) {
    view("cv_" + name_of(other.metric), other.cv_means);
    view("chosen_" + name_of(other.metric), other.chosen);
  }
  add("chosen", result.chosen);
  add("folds", result.folds);
  add("bands", result.bands);
  view("band_weights", result.band_weights);
  view("sigma2", result.sigma2);
  view("cv_means", result.cv_means);
  view("predictions", result.predictions);
  const auto name_models = [&](const std::string& name, const std::vector<double>& dense,
                               const SparseModels& sparse) {
    view(name, dense);
    view(name + "_data", sparse.data);
    add(name + "_indices", sparse.indices);
    add(name + "_indptr", sparse.indptr);
  };
  name_models("path", result.path, result.sparse_path);
  name_models("fold_path", result.fold_path, result.sparse_fold_path);

  numbers_.insert(
      {{"points", points.size()},
       {"targets", result.chosen.size()},
       {"splits", result.splits},
       {"models", result.models},
       {"error", result.error.value_or(NAN)},
       {"verified", result.verification ? static_cast<double>(result.verification->passed) : NAN},
       {"threads", result.plan.threads},
       {"memory", result.plan.memory},
       {"peak_memory", result.plan.peak_memory},
       {"ranks", result.plan.ranks},
       {"resumed_models", result.plan.resumed_models},
       {"seconds", result.seconds.sweep}});
  texts_.insert({{"metric", name_of(result.metric)},
                 {"device", result.plan.device},
                 {"device_reason", result.plan.device_reason},
                 {"warnings", ""}});
  for (const std::string& warning : result.warnings) texts_["warnings"] += warning + '\n';
}

void NamedResult::name_permutations() {
  const Permutations& test = or_empty(result_.permutations);
  view("permutations", test.scores);
  view("observed_score", test.observed);
  view("p_value", test.p_values);
  view("p_family_wise", test.family_wise_p_values);
}

void NamedResult::name_stability() {
  const Stability& stability = or_empty(result_.stability);
  numbers_["stability_point"] = result_.stability ? static_cast<double>(stability.point) : NAN;
  view("stability", stability.frequencies);
  view("stability_highest", stability.highest);
  view("stability_selected", stability.selected);
  view("stability_false_selections", stability.false_selections);
}

void NamedResult::name_bootstrap() {
  const Bootstrap& bootstrap = or_empty(result_.bootstrap);
  view("bootstrap", bootstrap.coefficients);
  view("bootstrap_se", bootstrap.se);
  view("bootstrap_low", bootstrap.low);
  view("bootstrap_high", bootstrap.high);
}

void NamedResult::name_nested() {
  const Nested& nested = or_empty(result_.nested);
  numbers_["nested_mean"] = result_.nested ? nested.mean : NAN;
  numbers_["nested_se"] = result_.nested ? nested.se : NAN;
  view("nested_scores", nested.scores);
  view("nested_target_scores", nested.target_scores);
  add("nested_folds", nested.folds);
  add("nested_path_number", member_of_each(nested.chosen, &Point::path));
  add("nested_degree", member_of_each(nested.chosen, &Point::degree));
  add("nested_l1_ratio", member_of_each(nested.chosen, &Point::l1_ratio));
  add("nested_lambda", member_of_each(nested.chosen, &Point::lambda));
}

void NamedResult::name_inference() {
  const Inference& inference = or_empty(result_.inference);
  numbers_["residual_df"] = result_.inference ? static_cast<double>(inference.residual_df) : NAN;
  numbers_["inference_uses_t"] = result_.inference ? static_cast<double>(inference.uses_t) : NAN;
  const std::vector<InferenceRow>& rows = inference.rows;
  add("inference_output", member_of_each(rows, &InferenceRow::output));
  add("inference_term", member_of_each(rows, &InferenceRow::term));
  add("inference_coef", member_of_each(rows, &InferenceRow::coefficient));
  add("inference_se", member_of_each(rows, &InferenceRow::se));
  add("inference_statistic", member_of_each(rows, &InferenceRow::statistic));
  add("inference_p", member_of_each(rows, &InferenceRow::p_value));
  add("inference_low", member_of_each(rows, &InferenceRow::low));
  add("inference_high", member_of_each(rows, &InferenceRow::high));
  view("log_likelihood", inference.log_likelihood);
  view("aic", inference.aic);
  view("bic", inference.bic);
  view("dispersion", inference.dispersion);
}

}  // namespace glmsweep::detail
