#include "host/io/run/saved_model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "host/families/traits.hpp"
#include "host/io/formats/npy.hpp"
#include "host/io/input/family_json.hpp"
#include "host/io/run/run.hpp"

namespace glmsweep::io {
namespace {

class ModelReader {
 public:
  explicit ModelReader(const FilePath& folder) : folder_(folder), file_(folder / "model.json") {}

  SavedModel read() && {
    try {
      const Json root = Json::parse(open_input(file_));
      if (!root.is_object() || root.value("format", "") != kRunFormat) {
        refuse(file_, "this is not a model of glmsweep");
      }
      const Index version = count(root.at("format_version"));
      is_joined_ = version == kJoinedModelVersion ||
                   (version == kLinkedModelVersion && !root.contains("term_factors"));
      if (version < kRunFormatVersion || version > kLinkedModelVersion) {
        refuse(file_,
               fmt::format("the run is in format {}, and this glmsweep reads formats up to {}; "
                           "use a later release",
                           version, kLinkedModelVersion));
      }
      read_schema(root);
      read_layout(root.at("input"));
      read_model(root);
      read_extras(root);
    } catch (const Json::exception& error) {
      require(false, error.what());
    }
    read_coefficients();
    return std::move(saved_);
  }

 private:
  using Json = nlohmann::json;

  void require(bool condition, std::string_view fault) const {
    if (!condition) refuse(file_, fmt::format("the file is damaged: {}", fault));
  }

  Index count(const Json& value) const {
    constexpr double kMax = 1e12;
    require(value.is_number_unsigned() && value.get<double>() <= kMax, "a count is out of range");
    return value.get<Index>();
  }

  Variable read_variable(const Json& object) {
    Variable variable{object.at("name"),
                      {},
                      object.value("levels", std::vector<std::string>()),
                      object.value("baseline", false)};
    if (object.at("column").is_null()) return variable;
    variable.column = count(object.at("column")) - 1;
    if (is_joined_ && object.contains("count")) variable.count = count(object["count"]);
    // The first range that ends after this one begins must begin after this one ends.
    const Index end = *variable.column + variable.count;
    const auto later = used_columns_.upper_bound(*variable.column);
    require(*variable.column >= 0 && variable.count > 0 && end <= saved_.schema.columns &&
                (later == used_columns_.end() || later->second >= end),
            "a column is out of range or repeated");
    used_columns_.emplace(end, *variable.column);
    return variable;
  }

  void read_schema(const Json& root) {
    Schema& schema = saved_.schema;
    const Json& input = root.at("input");
    schema.columns = count(input.at("columns"));
    schema.named = input.at("named");
    // Only "columns" and "named" are always there. Without "variables", every feature is a column.
    for (const Json& own : input.contains("variables") ? input["variables"] : root.at("features")) {
      schema.inputs.push_back(read_variable(own));
      require(schema.inputs.back().column.has_value(), "a feature has no column");
      require(!is_joined_ || schema.inputs.back().levels.empty(), "a feature is not a number");
    }
    for (const Json& own : root.at("targets")) schema.targets.push_back(read_variable(own));
    require(std::ranges::all_of(schema.targets, [](const Variable& own) { return own.count == 1; }),
            "a target has several columns");
    require(!schema.targets.empty() && (!schema.has_text_labels() || schema.targets.size() == 1),
            "the targets are not those of a model");
    schema.targets_named =
        input.value("targets_named", schema.targets[0].column ? schema.named
                                                              : schema.targets.size() > 1 &&
                                                                    schema.targets[0].name != "y1");
    schema.missing = input.value("missing", std::vector<std::string>());
    schema.has_row_names = input.value("row_names", false);
    schema.has_decimal_commas = input.value("decimal_commas", false);
    if (input.contains("weights")) schema.weights = read_variable(input["weights"]);
    if (input.contains("libsvm_first_index")) {
      require(schema.columns > 0, "there are no columns");
      schema.libsvm = {count(input["libsvm_first_index"]), schema.columns - 1};
    }
  }

  std::optional<char> read_mark(const Json& input, const char* key,
                                std::span<const MarkName> names) const {
    if (!input.contains(key)) return std::nullopt;
    const auto name = input[key].get<std::string>();
    const auto found = std::ranges::find(names, name, &MarkName::name);
    require(found != names.end(), fmt::format("the {} is not known", key));
    return found->mark;
  }

  void read_layout(const Json& input) {
    TextOptions& layout = saved_.layout;
    layout.encoding = input.value("encoding", "");
    if (input.contains("header")) layout.header = input["header"].get<bool>();
    if (input.contains("skip")) layout.skip = count(input["skip"]);
    layout.separator = read_mark(input, "separator", kSeparatorNames);
    layout.decimal = read_mark(input, "decimal", kDecimalNames);
    if (input.value("decimal_points", false)) layout.likely_decimal = '.';
  }

  void read_model(const Json& root) {
    Model& model = saved_.model;
    const auto family = family_named(root.at("family").get<std::string>());
    require(family.has_value(), "the family is not known");
    model.family = *family;
    model.family_parameters = read_family_parameters(file_, root, family);
    saved_.schema.is_survival = detail::traits_of(*family).is_survival;
    require(!saved_.schema.is_survival || saved_.schema.targets.size() == 2,
            "the targets are not a time and an event");
    for (const Variable& input : saved_.schema.inputs) model.features += input.width();
    static const Json none = Json::array();
    for (const Json& factors : is_joined_ ? none : root.at("term_factors")) {
      Term& term = model.terms.emplace_back();
      for (const Json& factor : factors) {
        require(term.emplace_back(count(factor)) < model.features, "a term is not of the features");
      }
    }
    const std::vector<std::string>& levels = saved_.schema.targets[0].levels;
    for (const Json& label : root.at("classes")) {
      if (levels.empty()) {
        model.classes.push_back(label);
        continue;
      }
      const auto name = label.get<std::string>();
      const auto level = std::ranges::lower_bound(levels, name);
      require(level != levels.end() && *level == name, "a class is not among the levels");
      model.classes.push_back(static_cast<double>(level - levels.begin()));
    }
    const Index classes = std::ssize(model.classes);
    const Index max_classes = detail::traits_of(model.family).max_classes;
    const bool suits_family =
        classes <= max_classes && (max_classes > 0 ? classes >= 2 : levels.empty());
    require(suits_family && std::ranges::is_sorted(model.classes) &&
                (classes == 0 || saved_.schema.targets.size() == 1),
            "the classes do not suit the family");
    model.kkt = root.at("kkt").is_null() ? INFINITY : root["kkt"].get<double>();
    model.converged = root.at("converged");
  }

  void read_extras(const Json& root) {
    const Json& input = root.at("input");
    for (const detail::ExtraName& extra : detail::kExtraNames) {
      if (!root.value(fmt::format("has_{}", extra.name), false)) continue;
      if (extra.predicts()) saved_.model.*extra.in_model = true;
      Variable& variable = saved_.schema.extras[extra.name];
      if (!input.contains(extra.name)) continue;
      const bool is_weights = input.contains("weights") && input["weights"] == input[extra.name];
      variable = is_weights ? saved_.schema.weights.value_or(Variable())
                            : read_variable(input[extra.name]);
      require(variable.count == 1, "a value of each row has several columns");
    }
  }

  void read_coefficients() {
    Model& model = saved_.model;
    const FilePath file = folder_ / "coef.npy";
    const Matrix array = read_npy(file);
    const Index width = 1 + (is_joined_ ? model.features : std::ssize(model.terms));
    const Index outputs = detail::traits_of(model.family).is_softmax ? std::ssize(model.classes)
                                                                     : saved_.schema.target_count();
    if (array.view.rows() != outputs || array.view.columns() != width) {
      refuse(file, fmt::format("the shape is ({}, {}), but model.json needs ({}, {})",
                               array.view.rows(), array.view.columns(), outputs, width));
    }
    for (Index j = 0; is_joined_ && j < model.features; ++j) model.terms.push_back({j});
    for (Index k = 0; k < outputs * width; ++k) {
      if (!std::isfinite(model.coefficients.emplace_back(array.view(k / width, k % width)))) {
        refuse(file, "a coefficient is not finite");
      }
    }
  }

  FilePath folder_;
  FilePath file_;
  SavedModel saved_;
  bool is_joined_ = false;
  /// From the end of each range of columns to its first.
  std::map<Index, Index> used_columns_;
};

}  // namespace

SavedModel read_saved_model(const FilePath& folder) {
  std::error_code ignored;
  if (!std::filesystem::exists(folder / "model.json", ignored)) {
    refuse(folder,
           "this is not a run folder, as it has no model.json; give the folder that a fit wrote");
  }
  return ModelReader(folder).read();
}

}  // namespace glmsweep::io
