#include "host/io/input/events.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/io/text/cell.hpp"
#include "host/io/text/text_file.hpp"

namespace glmsweep::io {
namespace {

std::optional<double> parse_event(const std::string& cell) {
  const std::wstring word = fold_case(cell);
  if (word == L"true" || word == L"t" || word == L"yes") return 1;
  if (word == L"false" || word == L"f" || word == L"no") return 0;
  return parse_number(cell);
}

}  // namespace

void decode_events(Table& table, Index column, bool is_optional) {
  const auto levels = table.levels.extract(column);
  if (!levels) return;
  std::vector<double> values;
  for (const Sighting& level : levels.mapped()) {
    values.push_back(parse_event(level.text).value_or(NAN));
    if (!std::isnan(values.back())) continue;
    if (!is_optional) {
      refuse(table.file, fmt::format("{}: the event is {}; write 1, true or yes for an event, and "
                                     "0, false or no for a censored time",
                                     table.locate(level.line, column), quote(level.text)));
    }
    const auto [gaps, is_first] = table.missing.emplace(column, level);
    if (!is_first) gaps->second.count += level.count;
  }
  for (Index row = 0; row < table.rows(); ++row) {
    const double place = table.at(row, column);
    if (!std::isnan(place))
      table.cells.set(row, table.places[column], values[static_cast<Index>(place)]);
  }
}

}  // namespace glmsweep::io
