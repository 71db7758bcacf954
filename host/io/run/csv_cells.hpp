// The cells of the CSV files that glmsweep writes.
#pragma once

#include <csv.h>
#include <fmt/format.h>

#include <string>

#include "host/io/run/run.hpp"

namespace glmsweep::io {

/// The shortest text that reads back as the same double. NumPy, pandas and R all read "NaN".
inline std::string number_cell(double value) {
  return std::isnan(value) ? "NaN" : fmt::format("{}", value);
}

/// Quoted, and behind an apostrophe if a spreadsheet would take it for a formula.
inline std::string text_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r\n") == 0) text.insert(text.begin(), '\'');
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

/// A value of Model::classes, as the data wrote it.
inline std::string class_cell(const Schema& schema, double label) {
  return schema.has_text_labels() ? text_cell(schema.class_name(label)) : number_cell(label);
}

/// The target or the class of one of a model's several outputs.
inline std::string output_cell(const Run& run, Index output) {
  const std::vector<double>& classes = run.result.model.classes;
  return classes.empty() ? text_cell(run.schema.targets.at(output).name)
                         : class_cell(run.schema, classes.at(output));
}

}  // namespace glmsweep::io
