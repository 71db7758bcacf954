#include "host/io/table_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "glmsweep/errors.hpp"
#include "host/io/cell.hpp"
#include "host/io/row_reader.hpp"

namespace glmsweep::io {
namespace {

constexpr Index kSampleRows = 50;

using Rows = std::span<const Row>;

/// How many of the first rows the separator splits, or 0 unless it splits most of them.
Index rows_split_by(const FilePath& file, char separator) {
  Index rows = 0;
  Index split = 0;
  RowReader reader(file, separator);
  try {
    for (const Row* row = nullptr; rows < kSampleRows && (row = reader.next()) != nullptr; ++rows) {
      split += row->size() > 1 ? 1 : 0;
    }
  } catch (const InputError&) {
    // Quotes look misplaced under the wrong separator. A real fault recurs under the chosen one.
    return split;
  }
  return 2 * split > rows ? split : 0;
}

char detect_separator(const FilePath& file) {
  char best = ',';
  Index most = 0;
  // Ties go to the earlier: a semicolon table may have decimal commas, and any may have padding.
  for (const char separator : {'\t', ';', ',', ' '}) {
    const Index split = rows_split_by(file, separator);
    if (split > most) {
      best = separator;
      most = split;
    }
  }
  return best;
}

std::vector<Row> read_sample(const FilePath& file, char separator) {
  std::vector<Row> sample;
  RowReader reader(file, separator);
  while (const Row* row = reader.next()) {
    sample.push_back(*row);
    if (std::ssize(sample) == kSampleRows) break;
  }
  return sample;
}

bool is_text(std::string_view cell) { return !parse_number(cell) && !is_missing(cell); }

bool mostly_numbers(Rows rows, Index column) {
  Index lead = 0;
  for (const Row& row : rows) {
    if (!is_missing(row[column])) lead += parse_number(row[column]) ? 1 : -1;
  }
  return lead > 0;
}

/// Whether the numbers look like pandas' default names (0, 1, ...) or a run of years.
bool counts_up(const std::vector<double>& numbers) {
  const auto is_gap = [](double left, double right) { return right != left + 1; };
  return numbers.size() >= (numbers.front() == 0 ? 2U : 4U) &&
         std::adjacent_find(numbers.begin(), numbers.end(), is_gap) == numbers.end();
}

Index count_rows(const FilePath& file, char separator) {
  RowReader reader(file, separator);
  Index rows = 0;
  while (reader.next() != nullptr) ++rows;
  return rows;
}

bool detect_header(const FilePath& file, char separator, Rows sample, std::optional<Index> rows) {
  const Row& first = sample.front();
  const Rows below = sample.subspan(1);
  const auto has_row_to_spare = [&](Index needed) { return count_rows(file, separator) > needed; };
  std::vector<double> numbers;
  bool has_text = false;
  bool has_text_above_numbers = false;
  for (Index column = 0; column < first.size(); ++column) {
    if (const auto number = parse_number(first[column])) numbers.push_back(*number);
    if (!is_text(first[column])) continue;
    has_text = true;
    has_text_above_numbers = has_text_above_numbers || mostly_numbers(below, column);
  }
  if (numbers.empty()) {
    if (!has_text || has_text_above_numbers || !rows) return has_text;
    // Words above words, as in a list of groups, may be data. A word that recurs surely is.
    const Index last = first.filled_size() - 1;
    const auto repeats_first = [&](const Row& row) { return row[last] == first[last]; };
    return std::none_of(below.begin(), below.end(), repeats_first) && has_row_to_spare(*rows);
  }
  // pandas writes ",0" above a series that has no name.
  if (rows && first[0].empty()) return has_row_to_spare(*rows);
  const bool numbered = counts_up(numbers);
  if (numbered && (has_text_above_numbers || first[0].empty())) return true;
  if (!numbered && !has_text_above_numbers) return false;
  if (rows) return has_row_to_spare(*rows);
  refuse(file, fmt::format("line {} could be names or data, because {}; give --header yes or "
                           "--header no",
                           first.line(),
                           numbered ? "its numbers count up by one"
                                    : "it has numbers, but also text above a column of numbers"));
}

/// Whether the first column holds distinct words or whole numbers, as R's row names are.
bool starts_with_labels(Rows rows) {
  std::set<std::string_view> seen;
  return std::all_of(rows.begin(), rows.end(), [&](const Row& row) {
    const auto number = parse_number(row[0]);
    return (!number || is_whole(*number)) && seen.insert(row[0]).second;
  });
}

/// Whether rows that were split at spaces are really one label each, such as "site 7".
bool are_phrases(Rows rows) {
  const auto starts_with_word = [](const Row& row) { return is_text(row[0]); };
  return std::all_of(rows.begin(), rows.end(), starts_with_word) && !starts_with_labels(rows);
}

/// The first row's cells, less the empty ones that a separator at the end of each line makes.
Index table_width(Rows sample) {
  Index filled = 0;
  for (const Row& row : sample) filled = std::max(filled, row.filled_size());
  return std::min(sample.front().size(), filled);
}

Columns read_names(Rows sample) {
  const Row& header = sample.front();
  const Rows below = sample.subspan(1);
  const Index width = table_width(sample);
  std::vector<std::string> names;
  // R's write.table leaves out the header cell of the row names.
  const auto is_one_longer = [&](const Row& row) { return row.size() == width + 1; };
  const auto fills_extra_cell = [&](const Row& row) { return !row[width].empty(); };
  if (std::all_of(below.begin(), below.end(), is_one_longer) &&
      std::any_of(below.begin(), below.end(), fills_extra_cell) && starts_with_labels(below)) {
    names.emplace_back();
  }
  for (Index column = 0; column < width; ++column) names.emplace_back(header[column]);

  const std::string first = names.front();
  Columns columns = Columns::from_header(std::move(names));
  columns.row_names = first.empty() || first == "row.names" || first == "Unnamed: 0";
  return columns;
}

/// Whether the first row is one cell of text above a table of several columns.
bool starts_with_title(Rows sample) {
  return sample.front().filled_size() == 1 && is_text(sample.front()[0]) &&
         sample[sample.size() / 2].filled_size() > 2;
}

bool is_libsvm(const Row& row) {
  const auto is_pair = [&](Index at) { return row[at].find(':') != std::string_view::npos; };
  return row.size() > 2 && parse_number(row[0]) && is_pair(1) && is_pair(row.size() - 1);
}

}  // namespace

TableLayout detect_layout(const FilePath& file, std::optional<bool> header,
                          std::optional<Index> rows) {
  char separator = detect_separator(file);
  std::vector<Row> sample = read_sample(file, separator);
  if (sample.empty()) refuse(file, "the file is empty");
  if (rows && separator == ' ' && are_phrases(sample)) {
    separator = ',';
    sample = read_sample(file, separator);
  }
  const Row& first = sample.front();
  if (separator == ' ' && is_libsvm(first)) {
    refuse(file, "this looks like LIBSVM text, which is not supported; save a table or .npy");
  }
  if (!header && starts_with_title(sample)) {
    refuse(file,
           fmt::format("line {}, {}, looks like a title or a note; remove what is above the table",
                       first.line(), quote(first[0])));
  }
  const bool named = header ? *header : detect_header(file, separator, sample, rows);
  return {separator, named ? read_names(sample) : Columns::unnamed(table_width(sample))};
}

}  // namespace glmsweep::io
