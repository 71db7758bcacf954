#include "host/io/run/csv_cells.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <cmath>

namespace glmsweep::io {

std::string number_cell(double value) {
  return std::isnan(value) ? "NaN" : fmt::format("{}", value);
}

std::string text_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r\n") == 0) text.insert(text.begin(), '\'');
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

std::string class_cell(const Schema& schema, double label) {
  return schema.has_text_labels() ? text_cell(schema.class_name(label)) : number_cell(label);
}

}  // namespace glmsweep::io
