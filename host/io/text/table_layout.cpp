#include "host/io/text/table_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/io/text/cell.hpp"
#include "host/io/text/table_sample.hpp"

namespace glmsweep::io {
namespace {

/// Whether the numbers look like pandas' default names (0, 1, ...) or a run of years.
bool counts_up(const std::vector<double>& numbers) {
  const auto is_gap = [](double left, double right) { return right != left + 1; };
  return numbers.size() >= (numbers.front() == 0 ? 2U : 4U) &&
         std::ranges::adjacent_find(numbers, is_gap) == numbers.end();
}

/// Whether numbers run one way, each far outside its column, as years or wavelengths above data do.
bool stand_apart(const std::vector<double>& numbers, Rows below) {
  constexpr size_t kMinRows = 5;
  const bool runs_one_way =
      std::ranges::is_sorted(numbers) || std::ranges::is_sorted(numbers, std::greater{});
  if (numbers.size() < 2 || below.size() < kMinRows || !runs_one_way) return false;
  for (Index column = 0; column < std::ssize(numbers); ++column) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const Row& row : below) {
      const auto number = parse_number(row[column]);
      if (number) std::tie(low, high) = std::pair(std::min(low, *number), std::max(high, *number));
    }
    if (!(low < high && std::abs(numbers[column] - (low + high) / 2) > 2 * (high - low)))
      return false;
  }
  return true;
}

/// Whether the first column holds distinct words or whole numbers, as R's row names are. A row that
/// R has drawn twice gets a name like 12.1.
bool starts_with_labels(Rows rows) {
  std::set<std::string_view> seen;
  size_t fractions = 0;
  for (const Row& row : rows) {
    const auto number = parse_number(row[0]);
    fractions += number && !is_whole(*number) ? 1 : 0;
    if (!seen.insert(row[0]).second) return false;
  }
  return 2 * fractions <= rows.size();
}

bool recurs(const Row& row, Index column, Rows below) {
  const auto truth = parse_truth(row[column]);
  return std::ranges::any_of(below, [&](const Row& other) {
    return other[column] == row[column] ||
           (truth.has_value() && parse_truth(other[column]) == truth);
  });
}

/// The first row's cells, less the empty ones that a separator at the end of each line makes.
Index table_width(Rows sample) {
  Index filled = 0;
  for (const Row& row : sample) filled = std::max(filled, row.filled_size());
  return std::min(sample.front().size(), filled);
}

Index count_filled(const Row& row) {
  Index filled = 0;
  for (Index column = 0; column < row.size(); ++column) filled += row[column].empty() ? 0 : 1;
  return filled;
}

/// Such as "# x", but not a column that is named "#" or "#rooms" by itself.
bool is_comment(const Row& row, char separator) {
  return row[0].starts_with("# ") || (separator == ' ' && row[0] == "#");
}

Columns read_names(Rows sample, char separator) {
  const Row& header = sample.front();
  const Rows below = sample.subspan(1);
  const Index width = table_width(sample);
  std::vector<std::string> names;
  for (Index column = 0; column < header.size(); ++column) names.emplace_back(header[column]);
  if (!below.empty() && is_comment(header, separator)) {
    // As numpy.savetxt writes a header.
    if (separator != ' ') names[0].erase(0, 2);
    if (separator == ' ' && header.size() > below[0].size()) names.erase(names.begin());
  }
  names.resize(std::min(width, std::ssize(names)));
  // R's write.table leaves out the header cell of the row names.
  const Index named = std::ssize(names);
  const auto is_one_longer = [&](const Row& row) { return row.size() == named + 1; };
  const auto fills_extra_cell = [&](const Row& row) { return !row[named].empty(); };
  if (std::ranges::all_of(below, is_one_longer) && std::ranges::any_of(below, fills_extra_cell) &&
      starts_with_labels(below)) {
    names.emplace(names.begin());
  }

  Columns columns = Columns::from_header(names);
  const std::string& first = names.front();
  columns.row_names = first.empty() || first == "row.names" || first == "Unnamed: 0";
  return columns;
}

class LayoutFinder {
 public:
  LayoutFinder(const TextFile& file, const TextOptions& options, const Expectation& expected)
      : file_(file), options_(options), expected_(expected), marks_(options.missing) {}

  TableLayout find() && {
    layout_.skipped_lines = options_.skip.value_or(0);
    split_at(options_.separator ? *options_.separator
                                : detect_separator(file_, layout_.skipped_lines));
    if (!options_.separator && (is_one_column() || is_lone_feature())) split_at('\t');
    if (const Index titles = options_.skip ? 0 : count_titles(); titles > 0) {
      layout_.skipped_lines = sample_[titles].line() - 1;
      split_at(layout_.separator);
    }
    const bool named = options_.header ? *options_.header : has_header();
    layout_.columns =
        named ? read_names(sample_, layout_.separator) : Columns::unnamed(table_width(sample_));
    // Spreadsheets save with semicolons in the countries where a point separates thousands.
    layout_.expected_decimal = expected_.decimal ? expected_.decimal : options_.likely_decimal;
    if (!layout_.expected_decimal && layout_.separator != ';') layout_.expected_decimal = '.';
    layout_.has_known_rows = expected_.rows.has_value();
    return std::move(layout_);
  }

 private:
  void split_at(char separator) {
    layout_.separator = separator;
    sample_ = read_sample(file_, separator, layout_.skipped_lines);
    if (sample_.empty()) {
      refuse(file_.path(),
             layout_.skipped_lines > 0 ? "--skip leaves nothing" : "the file is empty");
    }
  }

  bool is_text(std::string_view cell) const { return !is_number(cell) && !marks_.has(cell); }

  bool mostly_numbers(Rows rows, Index column) const {
    Index lead = 0;
    for (const Row& row : rows) {
      if (!marks_.has(row[column])) lead += is_number(row[column]) ? 1 : -1;
    }
    return lead > 0;
  }

  /// Whether the separator really cuts phrases such as "site 7", or numbers at a decimal comma.
  bool is_one_column() const {
    const Rows rows = sample_;
    if (layout_.separator == ' ') {
      const auto starts_with_word = [&](const Row& row) { return is_text(row[0]); };
      // Nothing bears out the spaces of a single row, unless it is for a model or starts with a
      // number.
      const bool splits_most =
          usual_size(rows) > 1 &&
          (rows.size() > 1 || !expected_.widths.empty() || !is_text(rows[0][0]));
      return !splits_most || (expected_.rows && std::ranges::all_of(rows, starts_with_word) &&
                              !starts_with_labels(rows));
    }
    const auto is_one_number = [](const Row& row) {
      return row.size() == 1 ||
             (row.size() == 2 && parse_number(fmt::format("{},{}", row[0], row[1]), ','));
    };
    const bool has_commas = options_.decimal == ',' || (expected_.rows && expected_.decimal == ',');
    return layout_.separator == ',' && has_commas && std::ranges::all_of(rows, is_one_number);
  }

  /// Whether the model has one feature, and each whole line is its name or one of its values, such
  /// as "New York", or "1,5" after a fit with decimal commas.
  bool is_lone_feature() const {
    if (!expected_.widths.contains(1) || layout_.separator == '\t') return false;
    const auto is_whole_line = [&](const Row& row) {
      return expected_.is_header(row) || expected_.is_level(row[0]) || marks_.has(row[0]) ||
             (options_.decimal.value_or(expected_.decimal.value_or('.')) == ',' &&
              is_number(row[0]));
    };
    const std::vector<Row> lines = try_sample(file_, '\t', layout_.skipped_lines);
    return lines.size() == sample_.size() && usual_size(lines) == 1 &&
           std::ranges::all_of(lines, is_whole_line);
  }

  bool is_all_names(const Row& row) const {
    for (Index column = 0; column < row.size(); ++column) {
      if (is_number(row[column])) return false;
    }
    return true;
  }

  /// Counts the title rows, which come before the first row shaped like the table's. A title is a
  /// comment, a lone text, or a mostly empty row of text above a header. If any of those rows is
  /// something else, it may be damaged data, and none counts as a title.
  Index count_titles() const {
    if (has_expected_names()) return 0;
    const Index size = usual_size(sample_);
    const Index width = std::ranges::max(sample_, {}, [&](const Row& row) {
                          return row.size() == size ? row.filled_size() : 0;
                        }).filled_size();
    const auto is_full = [&](Index k) {
      const Row& row = sample_[k];
      const bool is_last = k + 1 == std::ssize(sample_);
      if (is_comment(row, layout_.separator)) {
        const Index names = row.size() - (layout_.separator == ' ' ? 1 : 0);
        return names == size && !is_last && !is_comment(sample_[k + 1], layout_.separator) &&
               !is_all_names(sample_[k + 1]);
      }
      const bool precedes_names = !is_last && sample_[k + 1].size() == size &&
                                  is_all_names(sample_[k + 1]) &&
                                  !recurs(sample_[k + 1], size - 1, Rows(sample_).subspan(k + 2));
      const bool fits = row.size() == size || (row.size() == size - 1 && !precedes_names);
      return fits && (2 * count_filled(row) > width || !is_text(row[0]));
    };
    Index first = 0;
    while (first < std::ssize(sample_) && !is_full(first)) ++first;
    if (first == std::ssize(sample_)) return 0;
    const bool has_names = is_all_names(sample_[first]) || options_.header.value_or(false);
    const auto is_title = [&](const Row& row) {
      return is_text(row[0]) && (has_names || row[0].starts_with('#') ||
                                 (count_filled(row) == 1 && (width > 2 || row.size() < size - 1)));
    };
    return std::ranges::all_of(Rows(sample_).first(first), is_title) ? first : 0;
  }

  bool has_row_to_spare() const {
    RowReader reader(file_, layout_.separator, layout_.skipped_lines);
    Index rows = 0;
    while (reader.next() != nullptr) ++rows;
    return rows > *expected_.rows;
  }

  bool has_expected_names() const { return sample_.size() > 1 && expected_.is_header(sample_[0]); }

  /// Settles a doubt by the expected rows, or refuses.
  bool doubt_header(std::string_view reason) const {
    if (expected_.rows) return has_row_to_spare();
    refuse(file_.path(),
           fmt::format("line {} could be names or data, because {}; give --header yes "
                       "or --header no, or --skip if it is a title",
                       sample_[0].line(), reason));
  }

  bool has_header() const {
    const Row& first = sample_.front();
    const Rows below = Rows(sample_).subspan(1);
    if (is_comment(first, layout_.separator) || has_expected_names()) return true;
    // A header alone would leave nothing to predict.
    if (below.empty() && !expected_.widths.empty())
      return is_all_names(first) && expected_.is_header(first);
    std::vector<double> numbers;
    Index texts = 0;
    bool has_text_above_numbers = false;
    bool has_level = false;
    Index recurring = 0;
    for (Index column = 0; column < first.size(); ++column) {
      const std::string_view cell = first[column];
      if (is_number(cell)) numbers.push_back(parse_number(cell).value_or(0.5));
      if (!is_text(cell)) continue;
      ++texts;
      has_text_above_numbers |= mostly_numbers(below, column);
      has_level =
          has_level || (expected_.is_level(cell) && std::ranges::count(expected_.names, cell) == 0);
      recurring += recurs(first, column, below) ? 1 : 0;
    }
    if (has_level && !has_text_above_numbers) return false;
    if (numbers.empty()) {
      if (texts == 0 || has_text_above_numbers) return texts > 0;
      // Words above words may be data, and are if nearly all of them recur.
      if (4 * recurring >= 3 * texts) return false;
      return (recurring == 0 && !expected_.rows) ||
             doubt_header("only some of its words come again");
    }
    // pandas writes ",0" above a series that has no name.
    if (expected_.rows && first[0].empty()) return has_row_to_spare();
    if (counts_up(numbers)) {
      return has_text_above_numbers || first[0].empty() ||
             doubt_header("its numbers count up by one");
    }
    if (has_text_above_numbers)
      return doubt_header("it has numbers, but also text above a column of numbers");
    return std::ssize(numbers) == first.filled_size() && stand_apart(numbers, below) &&
           doubt_header("its numbers are in order, and far from those below");
  }

  const TextFile& file_;
  const TextOptions& options_;
  const Expectation& expected_;
  MissingMarks marks_;
  TableLayout layout_;
  std::vector<Row> sample_;
};

}  // namespace

bool Expectation::is_one_row(Index length) const {
  return rows == 1 || (widths.contains(length) && !widths.contains(1));
}

bool Expectation::is_header(const Row& row) const {
  if (names.empty() || row.size() < std::ssize(names)) return false;
  std::set<std::wstring> cells;
  for (Index column = 0; column < row.size(); ++column) {
    // The value "male" does not name a column "Male".
    if (!is_level(row[column]) || std::ranges::count(names, row[column]) > 0)
      cells.insert(fold_case(row[column]));
  }
  return std::ranges::all_of(
      names, [&](const std::string& name) { return cells.contains(fold_case(name)); });
}

bool Expectation::is_level(std::string_view cell) const {
  return !levels.empty() && levels.contains(level_key(cell));
}

TableLayout detect_layout(const TextFile& file, const TextOptions& options,
                          const Expectation& expected) {
  return LayoutFinder(file, options, expected).find();
}

}  // namespace glmsweep::io
