#include "host/io/text/recalled_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glmsweep/errors.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/pipes.hpp"
#include "host/io/text/table_sample.hpp"

namespace glmsweep::io {
namespace {

bool is_utf8_text(const FilePath& file) {
  std::ifstream stream = open_input(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.find('\0') != std::string::npos || !is_utf8(line)) return false;
  }
  return true;
}

Index count_cells(Rows rows, const auto& holds) {
  Index count = 0;
  for (const Row& row : rows) {
    for (Index column = 0; column < row.size(); ++column) count += holds(row[column]) ? 1 : 0;
  }
  return count;
}

/// Whether some cell is a number only if `decimal` is not the decimal mark.
bool contradicts_decimal(const TextFile& file, char separator, Index skipped_lines, char decimal) {
  return count_cells(try_sample(file, separator, skipped_lines), [&](std::string_view cell) {
           return is_number(cell) && !parse_number(cell, decimal);
         }) > 0;
}

/// Tries the options of the fit on one table.
class LayoutTrial {
 public:
  LayoutTrial(const FilePath& table, const TextOptions& given, const TextOptions& trained,
              const Expectation& expected)
      : file_(table, given.encoding),
        options_(given),
        trained_(trained),
        expected_(expected),
        marks_(given.missing) {}

  TextOptions recall(std::vector<std::string>& warnings) && {
    if (!options_.skip && trained_.skip.value_or(0) > 0 && has_title(*trained_.skip))
      options_.skip = trained_.skip;
    const Index skipped = options_.skip.value_or(0);
    if (!options_.separator && separator_after(skipped) != detect_separator(file_, skipped))
      options_.separator = trained_.separator;
    const TableLayout layout = settle_header();
    if (data_line_ > 0 && !layout.columns.named) {
      warnings.push_back(
          fmt::format("the fit had --skip {}, but line {} of {} looks like data, and so was "
                      "read; give --skip to settle this",
                      trained_.skip.value_or(0), data_line_, short_name(file_.path())));
    }
    // The separator tells which program wrote a file, and so what a point or a comma means in it.
    // A plain CSV, or one column, tells nothing, and there a wrong guess would make 2.125 into
    // 2125.
    const bool is_alike =
        layout.separator == trained_.separator.value_or(',') || layout.columns.size() == 1;
    const bool is_plain = layout.separator == ',' || layout.columns.size() == 1;
    if (options_.decimal || !is_alike) return options_;
    options_.likely_decimal = trained_.likely_decimal;
    if (is_plain && trained_.decimal == ',' && !has_decimal_comma(layout)) return options_;
    if (trained_.decimal &&
        !contradicts_decimal(file_, layout.separator, layout.skipped_lines, *trained_.decimal))
      options_.decimal = trained_.decimal;
    return options_;
  }

 private:
  bool is_value(std::string_view cell) const {
    return is_number(cell) || marks_.has(cell) || expected_.is_level(cell);
  }

  bool has_decimal_comma(const TableLayout& layout) const {
    return count_cells(try_sample(file_, layout.separator, layout.skipped_lines),
                       [](std::string_view cell) {
                         return cell.find(',') != std::string_view::npos && parse_number(cell, ',');
                       }) > 0;
  }

  /// How many cells mean something to the model, if it could find its columns among them.
  Index count_sensible_cells(char separator, Index skipped) const {
    const std::vector<Row> rows = try_sample(file_, separator, skipped);
    const auto is_header = [&](const Row& row) { return expected_.is_header(row); };
    const auto has_width = [&](const Row& row) {
      return expected_.widths.contains(row.size()) || expected_.widths.contains(row.filled_size());
    };
    if (usual_size(rows) < 2 || !(has_width(rows.back()) || std::ranges::any_of(rows, is_header)))
      return 0;
    return count_cells(rows, [&](std::string_view cell) { return is_value(cell); });
  }

  char separator_after(Index skipped) const {
    if (options_.separator) return *options_.separator;
    const char found = detect_separator(file_, skipped);
    const char own = trained_.separator.value_or(found);
    return own != found && count_sensible_cells(own, skipped) > count_sensible_cells(found, skipped)
               ? own
               : found;
  }

  /// Whether a line has the shape of the rows below it, and for the most part the same kinds of
  /// value. A lone row may itself be the odd one, so then any width that the model takes will do.
  bool is_like(const Row& line, Rows below) const {
    const Row& row = below.back();
    Index lead = 0;
    for (Index column = 0; column < row.size(); ++column) {
      if (!is_value(row[column]) || marks_.has(row[column]) || marks_.has(line[column])) continue;
      lead += is_value(line[column]) && is_number(line[column]) == is_number(row[column]) ? 1 : -1;
    }
    const bool fits_model =
        expected_.widths.contains(line.size()) || expected_.widths.contains(line.filled_size());
    return lead >= 0 &&
           (line.size() == usual_size(below) || line.size() == row.size() ||
            line.filled_size() == row.filled_size() || (below.size() == 1 && fits_model));
  }

  /// Whether a line such as "New York" or "1,5" is the whole of a model's one feature.
  bool has_lone_values(Index skipped) const {
    if (!expected_.widths.contains(1)) return false;
    const std::vector<Row> lines = try_sample(file_, '\t', skipped);
    return usual_size(lines) == 1 && is_value(lines.back()[0]);
  }

  /// Whether that many lines stand above the table, rather than being its header or its rows.
  bool has_title(Index lines) {
    const char separator = has_lone_values(lines) ? '\t' : separator_after(lines);
    const std::vector<Row> below = try_sample(file_, separator, lines);
    if (below.empty()) return false;
    if (below.size() > 1 && expected_.is_header(below[0])) return true;
    const auto is_header = [&](const Row& row) {
      return row.line() <= lines && expected_.is_header(row);
    };
    if (std::ranges::any_of(try_sample(file_, separator, 0), is_header)) return false;
    // Each line is read on its own, because a title may have a stray quote.
    constexpr Index kMaxTried = 50;
    for (Index skipped = std::max<Index>(lines - kMaxTried, 0); skipped < lines; ++skipped) {
      const std::vector<Row> rest = try_sample(file_, separator, skipped);
      if (rest.empty() || rest[0].line() > lines) continue;
      if (is_header(rest[0])) return false;
      if (is_like(rest[0], below)) data_line_ = rest[0].line();
    }
    return data_line_ == 0;
  }

  /// The fit's --header decides only where the file itself leaves a doubt.
  TableLayout settle_header() {
    try {
      return detect_layout(file_, options_, expected_);
    } catch (const InputError&) {
      if (options_.header || !trained_.header) throw;
    }
    options_.header = trained_.header;
    return detect_layout(file_, options_, expected_);
  }

  TextFile file_;
  TextOptions options_;
  const TextOptions& trained_;
  const Expectation& expected_;
  MissingMarks marks_;
  /// The last of the lines to skip that looks like data, or 0.
  Index data_line_ = 0;
};

}  // namespace

TextOptions recall_options(TextOptions given, const TextOptions& trained, const FilePath& table,
                           std::span<const FilePath> others, const Expectation& expected,
                           std::vector<std::string>& warnings) {
  // Text in another encoding is hardly ever valid UTF-8, unless it is plain ASCII.
  if (given.encoding.empty() && !trained.encoding.empty() &&
      !((table.empty() || is_utf8_text(table)) && std::ranges::all_of(others, is_utf8_text))) {
    given.encoding = trained.encoding;
  }
  const bool has_layout = trained.skip || trained.separator || trained.header || trained.decimal;
  TextOptions options = table.empty() || !has_layout
                            ? given
                            : LayoutTrial(table, given, trained, expected).recall(warnings);
  if (given.decimal || !trained.decimal) return options;
  if (table.empty()) options.decimal = trained.decimal;
  for (const FilePath& other : others) {
    const TextFile file(other, options.encoding);
    if (contradicts_decimal(file, detect_separator(file, 0), 0, *trained.decimal))
      options.decimal.reset();
  }
  return options;
}

}  // namespace glmsweep::io
