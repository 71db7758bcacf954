// The summary's first lines, which say how the data was understood.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/io/input/family_json.hpp"
#include "host/io/report/summary.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/pipes.hpp"

namespace glmsweep::io {
namespace {

std::string describe_data(const Run& run) {
  return fmt::format("{}: {}, {} ({})", short_name(run.request.data),
                     counted(run.source.rows, "row"), counted(run.result.model.features, "feature"),
                     run.source.format);
}

/// Empty if there are none.
std::string describe_categories(const Schema& schema) {
  constexpr Index kMaxListed = 6;
  std::string list;
  Index columns = 0;
  Index indicators = 0;
  for (const Variable& input : schema.inputs) {
    if (input.levels.empty()) continue;
    indicators += input.width();
    if (++columns > kMaxListed) continue;
    list += fmt::format("{}{} ({})", columns > 1 ? ", " : "", quote(input.name),
                        counted(std::ssize(input.levels), "level"));
  }
  if (columns == 0) return {};
  return fmt::format("{} became {}: {}{}", counted(columns, "column"),
                     counted(indicators, "indicator"), list, columns > kMaxListed ? ", ..." : "");
}

std::string describe_target(const Run& run) {
  constexpr std::size_t kMaxListed = 5;
  const std::vector<Variable>& targets = run.schema.targets;
  std::vector<std::string> names;
  for (const Variable& target : targets) {
    if (!target.column || names.size() == kMaxListed) break;
    const bool is_label = run.schema.libsvm && *target.column == run.schema.libsvm->features;
    names.push_back(run.schema.named || is_label ? quote(target.name)
                                                 : fmt::format("column {}", *target.column + 1));
  }
  std::string text = names.empty() ? short_name(run.request.y)
                                   : fmt::format("{}{}", fmt::join(names, ", "),
                                                 names.size() < targets.size() ? ", ..." : "");
  if (run.schema.target_count() > 1) text += fmt::format(" ({} targets)", targets.size());
  if (run.schema.is_survival) text += " (time and event)";
  if (!run.request.weights.empty()) text += ", weighted by " + run.request.weights;
  for (const auto& [name, source] : run.request.extras)
    text += fmt::format(", {} from {}", name, source);
  return text;
}

std::string describe_family(const Run& run) {
  const Model& model = run.result.model;
  std::string text = name_of(model.family);
  if (!run.options.family) text += " (inferred)";
  const auto described = family_json(model.family, model.family_parameters);
  for (const auto& item : described.items()) {
    if (item.key() == "family") continue;
    const auto& value = item.value();
    text += fmt::format(
        ", {} {}", item.key(),
        value.is_string() ? value.get<std::string>() : fmt::format("{:g}", value.get<double>()));
  }
  if (run.traits().is_softmax) {
    text += fmt::format(", {} classes", model.classes.size());
  } else if (!model.classes.empty()) {
    text += fmt::format(", class {} against {}", shown_class(run.schema, model.classes[1]),
                        shown_class(run.schema, model.classes[0]));
  }
  const ClassWeights& weights = run.options.class_weights;
  if (weights.balanced) text += ", with balanced class weights";
  if (!weights.of_labels.empty()) text += ", with class weights";
  return text;
}

}  // namespace

std::vector<SummaryLine> summarise_input(const Run& run) {
  std::vector<SummaryLine> lines = {{"data", describe_data(run)},
                                    {"dropped", describe_dropped(run.source)},
                                    {"categories", describe_categories(run.schema)},
                                    {"target", describe_target(run)},
                                    {"family", describe_family(run)}};
  std::erase_if(lines, [](const SummaryLine& line) { return line.text.empty(); });
  return lines;
}

std::string describe_dropped(const Provenance& source) {
  if (source.dropped_rows() == 0) return {};
  return fmt::format("{} of {}, for missing values", source.dropped_rows(),
                     counted(source.file_rows, "row"));
}

std::string shown_class(const Schema& schema, double label) {
  return schema.has_text_labels() ? quote(schema.class_name(label)) : schema.class_name(label);
}

}  // namespace glmsweep::io
