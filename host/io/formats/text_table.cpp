#include "host/io/formats/text_table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/io/formats/levels.hpp"
#include "host/io/formats/number_reader.hpp"
#include "host/io/formats/plain_rows.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/pipes.hpp"
#include "host/io/text/row_reader.hpp"
#include "host/io/text/totals.hpp"

namespace glmsweep::io {
namespace {

/// Calls visit(row, lines) for each row of data. It may take whole rows off the lines that follow.
template <class Visit>
void for_each_row(const TextFile& file, const TableLayout& layout, const Visit& visit) {
  RowReader reader(file, layout.separator, layout.skipped_lines);
  const Row* row = reader.next();
  const Index first_line = row != nullptr ? row->line() : 0;
  if (layout.columns.named) row = reader.next();
  if (row == nullptr) refuse(file.path(), "there is a header but no data");

  const Index width = layout.columns.size();
  const Index first_size = row->size();
  for (; row != nullptr; row = reader.next()) {
    // Empty cells may follow the last column only if they do on every row. On a single row they
    // may as well be its last cell, pushed along by a stray separator.
    if (row->size() < width || row->filled_size() > width || row->size() > first_size) {
      refuse(file.path(),
             fmt::format("line {} has {}, but the table that starts on line {} has {}; look for a "
                         "stray separator or a note, or give --separator, or --skip for a title",
                         row->line(), counted(row->size(), "cell"), first_line,
                         counted(width, "column")));
    }
    visit(*row, reader.lines());
  }
}

/// What the first pass finds in a column.
struct Survey {
  WantedColumn wanted;
  NumberReader reader;
  Sighting missing = {};
  Sighting words = {};
  Index numbers = 0;

  bool is_judged() const {
    return wanted.reading == Reading::feature || wanted.reading == Reading::target;
  }
  bool has_stray_words() const {
    return words.count > 0 &&
           (wanted.reading == Reading::number || (is_judged() && numbers >= words.count));
  }
  bool has_levels() const {
    return wanted.reading == Reading::category || wanted.reading == Reading::text ||
           (words.count > 0 && !has_stray_words());
  }
};

class TableReader {
 public:
  TableReader(const TextFile& file, const TableLayout& layout, const TextOptions& options,
              std::span<const WantedColumn> wanted)
      : file_(file),
        layout_(layout),
        options_(options),
        marks_(options.missing),
        plain_(layout, marks_, wanted, options.threads),
        table_{file.path(), layout.columns} {
    table_.places.resize(layout.columns.size());
    for (const WantedColumn& own : wanted) {
      table_.places[own.column] = std::ssize(surveys_);
      surveys_.push_back({own, NumberReader(options.decimal)});
    }
  }

  Table read() && {
    read_numbers();
    read_levels();
    refuse_faulty_columns();
    if (!layout_.columns.named && !options_.header && !layout_.has_known_rows) doubt_first_row();
    std::map<Index, const NumberReader*> readers;
    for (const Survey& survey : surveys_) {
      if (survey.missing.count > 0) table_.missing[survey.wanted.column] = survey.missing;
      if (!survey.has_levels()) readers[survey.wanted.column] = &survey.reader;
    }
    table_.decimal = options_.decimal
                         ? options_.decimal
                         : settle_decimal_mark(table_, readers, layout_.expected_decimal);
    return std::move(table_);
  }

 private:
  double read_cell(Survey& survey, const Row& row) const {
    const std::string_view cell = row[survey.wanted.column];
    std::optional<double> number = survey.reader.read(row.line(), cell);
    // A data frame's booleans are numbers to its model, and words once it is written as CSV.
    if (!number && needs_numbers(survey.wanted.reading)) number = parse_truth(cell);
    if (number && !marks_.has(*number)) {
      ++survey.numbers;
      return *number;
    }
    const bool is_missing =
        number || marks_.has(cell) || survey.wanted.reading == Reading::optional_number;
    (is_missing ? survey.missing : survey.words).add(row.line(), cell);
    return is_missing ? NAN : 0;
  }

  /// The decimal mark, once it is certain enough that further cells need not be examined for it.
  std::optional<char> known_decimal() const {
    if (options_.decimal) return options_.decimal;
    for (const Survey& survey : surveys_) {
      for (const char mark : {'.', ','}) {
        const auto& [any, sure] = survey.reader.of(mark);
        const bool is_seen = sure.count > 0 || (any.count > 0 && mark == layout_.expected_decimal);
        if (is_seen && survey.words.count == 0 && !survey.has_levels()) return mark;
      }
    }
    return std::nullopt;
  }

  void read_numbers() {
    const Index width = std::ssize(surveys_);
    GrowingMatrix cells(file_.path(), width);
    Index rows = 0;
    Index plain_rows = 0;
    Sighting last_label;
    for_each_row(file_, layout_, [&](const Row& row, LineReader& lines) {
      if (rows == 0) first_line_ = row.line();
      const Index blank = layout_.columns.size() == 1 ? row.blank_lines_before() : 0;
      table_.empty_rows.insert(table_.empty_rows.end(), row.empty_rows_before() + blank, rows);
      if (rows == 0 && row.size() > layout_.columns.size()) plain_.allow_final_separator();
      double* values = cells.rows(rows, 1);
      for (Survey& survey : surveys_) *values++ = read_cell(survey, row);
      last_label = {1, row.line(), std::string(row[0])};
      for (++rows; true;) {
        const std::span<const std::string_view> ahead = lines.ahead();
        const Index count = plain_.take(lines, cells.rows(rows, std::ssize(ahead)),
                                        [&] { return known_decimal(); });
        if (count == 0) return;
        rows += count;
        plain_rows += count;
        const std::string_view last = ahead[count - 1];
        last_label = {1, lines.line(), std::string(last.substr(0, last.find(layout_.separator)))};
      }
    });
    for (Survey& survey : surveys_) survey.numbers += plain_rows;
    table_.cells = std::move(cells).finish(rows);
    warn_of_totals(std::move(last_label));
  }

  [[noreturn]] void refuse_change() const {
    refuse(file_.path(), "the file changed while it was read");
  }

  void warn_of_totals(Sighting last_label) {
    std::erase(last_label.text, '"');
    std::vector<Index> numeric;
    for (const Survey& survey : surveys_) {
      if (survey.words.count == 0 && !survey.has_levels())
        numeric.push_back(table_.places[survey.wanted.column]);
    }
    if (is_label_of_totals(last_label.text)) {
      table_.warnings.push_back(
          fmt::format("the last row, on line {}, starts with {} and was read as data; remove it if "
                      "it sums up the others",
                      last_label.line, quote(last_label.text)));
    } else if (ends_in_sums(table_.cells.view, numeric)) {
      table_.warnings.push_back(
          fmt::format("the last row of {}, on line {}, holds the sums of the rows above and was "
                      "read as data; remove it if it is a row of totals",
                      short_name(file_.path()), last_label.line));
    }
  }

  void read_levels() {
    std::map<Index, LevelFinder> finders;
    for (const Survey& survey : surveys_) {
      if (survey.has_levels()) finders.try_emplace(survey.wanted.column);
    }
    if (finders.empty()) return;
    Index next = 0;
    for_each_row(file_, layout_, [&](const Row& row, LineReader& /*lines*/) {
      if (next == table_.rows()) refuse_change();
      for (auto& [column, finder] : finders) {
        if (std::isnan(table_.at(next, column))) continue;
        table_.cells.set(next, table_.places[column], finder.add(row.line(), row[column]));
      }
      ++next;
    });
    if (next < table_.rows()) refuse_change();
    for (auto& [column, finder] : finders)
      std::move(finder).finish(table_, column, surveys_[table_.places[column]].wanted.reading);
  }

  std::optional<std::string> fault_of(const Survey& survey) const {
    if (survey.has_stray_words()) {
      return describe_stray_words(survey.words, survey.numbers) +
             (is_number(survey.words.text)
                  ? "; give --decimal point or comma if the other one separates thousands"
                  : "");
    }
    if (!survey.has_levels() || !survey.is_judged()) return std::nullopt;
    return doubt_levels(table_.levels.at(survey.wanted.column));
  }

  void refuse_faulty_columns() const {
    std::vector<ColumnFault> faults;
    for (const Survey& survey : surveys_) {
      if (const auto fault = fault_of(survey)) faults.push_back({survey.wanted, *fault});
    }
    refuse_columns(table_, faults);
  }

  /// A header such as "site,2019,2024" looks like data, until its words are seen never to recur.
  void doubt_first_row() const {
    constexpr Index kMinRowsPerLevel = 5;
    std::optional<Sighting> example;
    for (const Survey& survey : surveys_) {
      if (!survey.has_levels() || !survey.is_judged()) continue;
      const Levels& levels = table_.levels.at(survey.wanted.column);
      const auto first = std::ranges::find(levels, first_line_, &Sighting::line);
      if (first == levels.end() || first->count > 1) return;
      if (table_.rows() >= kMinRowsPerLevel * std::ssize(levels)) example = *first;
    }
    if (!example) return;
    refuse(file_.path(),
           fmt::format("line {} could be names or data, because it has numbers but {} never comes "
                       "again; give --header yes or --header no",
                       first_line_, quote(example->text)));
  }

  const TextFile& file_;
  const TableLayout& layout_;
  const TextOptions& options_;
  MissingMarks marks_;
  PlainRows plain_;
  Table table_;
  std::vector<Survey> surveys_;
  Index first_line_ = 0;
};

}  // namespace

Table read_text_table(const TextFile& file, const TableLayout& layout, const TextOptions& options,
                      std::span<const WantedColumn> wanted) {
  return TableReader(file, layout, options, wanted).read();
}

}  // namespace glmsweep::io
