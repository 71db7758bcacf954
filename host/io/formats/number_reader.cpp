#include "host/io/formats/number_reader.hpp"

#include <fmt/format.h>

#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

void add_evidence(NumberReader::Evidence& evidence, char mark, Index line, std::string_view cell) {
  if (evidence.sure.count > 0 || cell.find(mark) == std::string_view::npos) return;
  evidence.any.add(line, cell);
  if (!parse_number(cell, mark == '.' ? ',' : '.')) evidence.sure.add(line, cell);
}

}  // namespace

std::optional<double> NumberReader::read(Index line, std::string_view cell) {
  if (decimal_ == ',') return parse_number(cell, ',');
  if (const auto number = parse_number(cell)) {
    add_evidence(point_, '.', line, cell);
    return number;
  }
  if (decimal_ == '.') return parse_number(cell, '.');
  if (cell.find('.') != std::string_view::npos) return std::nullopt;
  const auto number = parse_number(cell, ',');
  if (number) add_evidence(comma_, ',', line, cell);
  return number;
}

std::optional<char> settle_decimal_mark(const Table& table,
                                        const std::map<Index, const NumberReader*>& readers,
                                        std::optional<char> expected) {
  std::map<char, std::string> examples;
  bool is_sure = false;
  for (const auto& [column, reader] : readers) {
    for (const char mark : {'.', ','}) {
      const auto& [any, sure] = reader->of(mark);
      is_sure = is_sure || sure.count > 0;
      if (any.count == 0 || examples.contains(mark)) continue;
      examples[mark] = fmt::format("{} on {}", quote(any.text), table.locate(any.line, column));
    }
  }
  if (examples.empty()) return std::nullopt;
  if (examples.size() > 1) {
    refuse(table.file,
           fmt::format("numbers have both points ({}) and commas ({}); correct them, or give "
                       "--decimal point or --decimal comma if the other one separates thousands",
                       examples['.'], examples[',']));
  }
  const auto& [mark, example] = *examples.begin();
  if (is_sure || mark == expected) return mark;
  refuse(table.file, fmt::format("{} could have a decimal mark or a thousands separator, and no "
                                 "other number tells; give --decimal point or --decimal comma",
                                 example));
}

}  // namespace glmsweep::io
