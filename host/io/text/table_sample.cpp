#include "host/io/text/table_sample.hpp"

#include <map>

#include "glmsweep/errors.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

void add_sample(RowReader reader, std::vector<Row>& sample) {
  constexpr Index kSampleRows = 50;
  while (const Row* row = reader.next()) {
    sample.push_back(*row);
    if (std::ssize(sample) == kSampleRows) break;
  }
}

struct Candidate {
  char separator;
  /// The rows of the usual size, from the longest run of them on. A title is not among them.
  Index even_rows = 0;
  /// Whether some of their cells are text with a comma, and whether some are numbers with one.
  bool has_comma_in_text = false;
  bool has_comma_in_number = false;
  /// Whether some of their cells are a number, and if none is, whether some are several with spaces
  /// between.
  bool has_number = false;
  bool has_several_numbers = false;
};

Candidate try_separator(const TextFile& file, char separator, Index skipped_lines) {
  const std::vector<Row> rows = try_sample(file, separator, skipped_lines);
  Candidate candidate{separator};
  const Index size = usual_size(rows);
  const auto is_split = [](const Row& row) { return row.filled_size() > 1; };
  const bool ends_rows = separator == ',' || separator == ';';
  if (size < 2 || (!ends_rows && std::ranges::none_of(rows, is_split))) return candidate;

  Index start = 0;
  for (Index k = 0, run = 0, longest = 0; k < std::ssize(rows); ++k) {
    run = rows[k].size() == size ? run + 1 : 0;
    if (run == 0 || run < longest) continue;
    longest = run;
    start = k + 1 - run;
  }
  // R leaves out the header cell of the row names.
  if (start > 0 && size > 2 && rows[start - 1].size() == size - 1) ++candidate.even_rows;
  for (const Row& row : Rows(rows).subspan(start)) {
    if (row.size() != size) continue;
    ++candidate.even_rows;
    for (Index column = 0; column < size; ++column) {
      candidate.has_number = candidate.has_number || is_number(row[column]);
      if (separator == '\t' && !candidate.has_number && is_several_numbers(row[column]))
        candidate.has_several_numbers = true;
      if (row[column].find(',') == std::string_view::npos) continue;
      (is_number(row[column]) ? candidate.has_comma_in_number : candidate.has_comma_in_text) = true;
    }
  }
  return candidate;
}

}  // namespace

std::vector<Row> read_sample(const TextFile& file, char separator, Index skipped_lines) {
  std::vector<Row> sample;
  add_sample(RowReader(file, separator, skipped_lines), sample);
  return sample;
}

std::vector<Row> try_sample(const TextFile& file, char separator, Index skipped_lines) {
  std::vector<Row> rows;
  try {
    add_sample(RowReader(file, separator, skipped_lines), rows);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // Quotes look misplaced under the wrong separator. A real fault recurs under the chosen one.
  }
  return rows;
}

Index usual_size(Rows rows) {
  std::map<Index, Index> counts;
  Index usual = 0;
  for (const Row& row : rows) {
    if (++counts[row.size()] >= counts[usual]) usual = row.size();
  }
  return usual;
}

char detect_separator(const TextFile& file, Index skipped_lines) {
  // Ties go to the earlier: a semicolon table may have decimal commas, and any may have padding.
  Candidate best{','};
  for (const char separator : {'\t', ';', ',', ' '}) {
    const Candidate own = try_separator(file, separator, skipped_lines);
    const bool has_decimal_commas = best.separator == ',' && own.has_comma_in_number &&
                                    !own.has_comma_in_text && own.even_rows == best.even_rows;
    // Numbers aligned by spaces may have a tab before a name, and a run of spaces takes in tabs.
    const bool frees_numbers = separator == ' ' && best.has_several_numbers && !best.has_number &&
                               own.even_rows == best.even_rows;
    if (own.even_rows > best.even_rows || has_decimal_commas || frees_numbers) best = own;
  }
  return best.separator;
}

}  // namespace glmsweep::io
