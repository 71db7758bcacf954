// Model::save and Model::load. A saved model is the part of a run folder that predicts.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "glmsweep/errors.hpp"
#include "host/io/formats/npy.hpp"
#include "host/io/input/family_json.hpp"
#include "host/io/run/json_text.hpp"
#include "host/io/run/run.hpp"
#include "host/io/run/run_destination.hpp"
#include "host/io/run/saved_model.hpp"

namespace glmsweep {
namespace io {
namespace {

void check_for_saving(const Model& model) {
  // Predicting no rows checks the terms and the number of coefficients.
  const double none = 0;
  model.predict(MatrixView::row_major(&none, 0, model.features));
  if (!std::ranges::all_of(model.coefficients, [](double x) { return std::isfinite(x); }))
    throw InputError("the model cannot be saved, because a coefficient is not finite");
  const Index classes = std::ssize(model.classes);
  const detail::FamilyTraits& traits = detail::traits_of(model.family);
  if (classes > traits.max_classes || (traits.has_classes() && classes < 2) ||
      !std::ranges::is_sorted(model.classes)) {
    throw InputError("the model cannot be saved, because its classes do not suit its family");
  }
}

bool has_features_as_terms(const Model& model) {
  Index next = 0;
  const auto is_next = [&](const Term& term) { return term.size() == 1 && term[0] == next++; };
  return std::ranges::all_of(model.terms, is_next) && next == model.features;
}

/// Its features are the columns of a file with no header.
OrderedJson unnamed_model_json(const Model& model) {
  const detail::FamilyTraits& traits = detail::traits_of(model.family);
  OrderedJson root = {{"format", kRunFormat}, {"format_version", kLinkedModelVersion}};
  root.update(family_json(model.family, model.family_parameters));
  root.update(
      {{"has_offset", model.has_offset},
       {"has_exposure", model.has_exposure},
       {"classes", model.classes},
       {"kkt", model.kkt},
       {"converged", model.converged},
       {"input", {{"columns", model.features}, {"named", false}, {"targets_named", false}}}});
  const Index targets = traits.is_survival ? 2 : traits.is_softmax ? 1 : model.outputs();
  for (Index t = 0; t < targets; ++t)
    root["targets"].push_back({{"name", fmt::format("y{}", t + 1)}, {"column", nullptr}});

  const auto feature = [](Index j) {
    return OrderedJson{{"name", fmt::format("V{}", j + 1)}, {"column", j + 1}};
  };
  if (model.features >= kMinJoinedColumns && has_features_as_terms(model)) {
    root["input"]["variables"].emplace_back(feature(0))["count"] = model.features;
    return root;
  }
  root["features"] = OrderedJson::array();
  for (Index j = 0; j < model.features; ++j) root["features"].push_back(feature(j));
  root["term_factors"] = model.terms;
  return root;
}

}  // namespace
}  // namespace io

void Model::save(const std::string& folder) const {
  io::check_for_saving(*this);
  if (folder.empty()) throw InputError("the folder for the model has no name");
  if (std::error_code ignored; std::filesystem::exists(io::FilePath(folder) / "cv.csv", ignored))
    io::refuse(folder, "this is the folder of a whole run, which a model alone may not replace");
  const std::vector<std::string> files = {"run.json", "model.json", "coef.npy"};
  io::check_destination(folder, files);
  io::replace_destination(folder, files, [&](const io::FilePath& fresh) {
    // The list of files lets a later save or run tell them from the user's own.
    const io::OrderedJson run = {
        {"format", io::kRunFormat}, {"format_version", io::kRunFormatVersion}, {"files", files}};
    io::write_file(fresh / "run.json", {io::to_text(run)});
    io::write_file(fresh / "model.json", {io::to_text(io::unnamed_model_json(*this))});
    io::write_npy(fresh / "coef.npy", coefficients, {outputs(), 1 + std::ssize(terms)});
  });
}

Model Model::load(const std::string& folder) { return io::read_saved_model(folder).model; }

}  // namespace glmsweep
