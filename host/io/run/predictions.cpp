#include "host/io/run/predictions.hpp"

#include <cmath>

#include "host/io/formats/npy.hpp"
#include "host/io/run/csv_cells.hpp"
#include "host/io/run/run_destination.hpp"

namespace glmsweep::io {
namespace {

std::string values_csv(const Schema& schema, std::span<const double> values) {
  const size_t width = schema.targets.size();
  std::string text;
  for (const Variable& target : schema.targets) {
    text += (width == 1 ? "prediction" : text_cell(target.name)) + ',';
  }
  text.back() = '\n';
  for (size_t k = 0; k < values.size(); ++k) {
    text += number_cell(values[k]);
    text += (k + 1) % width == 0 ? '\n' : ',';
  }
  return text;
}

std::string labels_csv(const SavedModel& saved, std::span<const double> values) {
  const Model& model = saved.model;
  std::string text = "prediction";
  std::vector<std::string> labels;
  for (const double label : model.classes) {
    labels.push_back(class_cell(saved.schema, label));
    text += ',' + text_cell("p_" + saved.schema.class_name(label));
  }
  const auto outputs = static_cast<size_t>(model.outputs());
  std::vector<double> chances;
  for (; !values.empty(); values = values.subspan(outputs)) {
    chances.assign(values.begin(), values.begin() + model.outputs());
    if (outputs == 1) chances.insert(chances.begin(), 1 - values[0]);
    text += '\n';
    text += std::isnan(chances[0]) ? "NaN"
                                   : labels[std::ranges::max_element(chances) - chances.begin()];
    for (const double chance : chances) text += ',' + number_cell(chance);
  }
  return text + '\n';
}

}  // namespace

void write_predictions(const FilePath& out, const SavedModel& saved, const Provenance& source,
                       std::vector<double> values) {
  values = source.on_file_rows(std::move(values), saved.model.outputs(), NAN);
  replace_file(out, [&](const FilePath& file) {
    if (out.extension() == ".npy") {
      return write_npy(file, values, {source.file_rows, saved.model.outputs()});
    }
    write_file(file, {saved.model.classes.empty() ? values_csv(saved.schema, values)
                                                  : labels_csv(saved, values)});
  });
}

}  // namespace glmsweep::io
