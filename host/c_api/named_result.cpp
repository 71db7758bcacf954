// The names of a result's arrays, numbers and texts.
#include <algorithm>
#include <cmath>

#include "host/base/names.hpp"
#include "host/c_api/named.hpp"

namespace glmsweep::detail {
namespace {

template <class T>
std::vector<double> member_of_each(const std::vector<Point>& points, T Point::*member) {
  std::vector<double> values;
  for (const Point& point : points) values.push_back(static_cast<double>(point.*member));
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

  texts = {{"family", name_of(model.family)},
           {"metric", name_of(result.metric)},
           {"device", result.plan.device},
           {"device_reason", result.plan.device_reason},
           {"warnings", ""}};
  for (const std::string& warning : result.warnings) texts["warnings"] += warning + '\n';
}

}  // namespace glmsweep::detail
