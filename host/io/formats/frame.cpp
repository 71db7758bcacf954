#include "host/io/formats/frame.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/io/formats/levels.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

class FrameReader {
 public:
  FrameReader(const Frame& frame, const TextOptions& options)
      : frame_(frame),
        decimal_(options.decimal),
        marks_(options.missing),
        table_{.file = frame.name,
               .columns = frame.columns,
               .is_text = false,
               .decimal = options.decimal,
               .is_file = frame.is_file} {}

  Table read(std::span<const WantedColumn> wanted) && {
    const Index width = std::ssize(wanted);
    require_room(frame_.name, frame_.rows, width);
    const auto cells = allocate<double>(frame_.rows * width);
    table_.cells = {cells, MatrixView::column_major(cells.get(), frame_.rows, width)};
    table_.places.resize(frame_.columns.size());
    std::vector<ColumnFault> faults;
    for (Index k = 0; k < width; ++k) {
      table_.places[wanted[k].column] = k;
      const std::span own(cells.get() + k * frame_.rows, frame_.rows);
      if (auto fault = read_column(wanted[k], own)) faults.push_back({wanted[k], *fault});
    }
    refuse_columns(table_, faults);
    return std::move(table_);
  }

 private:
  using Fault = std::optional<std::string>;

  /// What one of a column's distinct texts stands for. If it is neither of these, it is a word.
  struct Meaning {
    bool is_missing = false;
    std::optional<double> number = {};
  };

  Fault read_column(WantedColumn wanted, std::span<double> cells) {
    const bool as_text = wanted.reading == Reading::category || wanted.reading == Reading::text;
    FrameColumn column = frame_.decode(wanted.column, as_text);
    if (!column.other_type.empty()) {
      if (wanted.reading != Reading::optional_number)
        return fmt::format("has the type {}, which is neither numbers nor text", column.other_type);
      column.values.assign(cells.size(), NAN);
    }
    if (column.values.size() != cells.size())
      refuse(frame_.name, frame_.columns.describe(wanted.column) + " has the wrong length");
    std::ranges::copy(column.values, cells.begin());
    if (column.texts.empty() && !as_text) return read_numbers(wanted, cells);
    for (std::string& text : column.texts) text = without_padding(text);
    return read_texts(wanted, column, as_text, cells);
  }

  Fault read_numbers(WantedColumn wanted, std::span<double> cells) {
    for (Index row = 0; row < frame_.rows; ++row) {
      const double value = cells[row];
      if (std::isfinite(value) && !marks_.has(value)) continue;
      if (std::isinf(value) && wanted.reading != Reading::optional_number)
        return fmt::format("has {} on row {}, which is not a finite number", value, row + 1);
      table_.missing[wanted.column].add(row + 1, std::isnan(value) ? "" : fmt::to_string(value));
      cells[row] = NAN;
    }
    return std::nullopt;
  }

  Meaning meaning_of(const std::string& text, Reading reading) const {
    std::optional<double> number = decimal_ ? parse_number(text, *decimal_) : parse_number(text);
    if (number ? marks_.has(*number) : marks_.has(text)) return {true};
    if (!number && needs_numbers(reading)) number = parse_truth(text);
    return {!number && reading == Reading::optional_number, number};
  }

  /// `cells` start as places among the column's texts.
  Fault read_texts(WantedColumn wanted, const FrameColumn& column, bool as_text,
                   std::span<double> cells) {
    std::vector<Meaning> meanings;
    for (const std::string& text : column.texts)
      meanings.push_back(meaning_of(text, wanted.reading));
    Sighting words;
    Index numbers = 0;
    for (Index row = 0; row < frame_.rows; ++row) {
      if (std::isnan(cells[row])) {
        table_.missing[wanted.column].add(row + 1, "");
        continue;
      }
      const auto place = static_cast<Index>(cells[row]);
      if (meanings.at(place).is_missing) {
        table_.missing[wanted.column].add(row + 1, column.texts[place]);
        cells[row] = NAN;
      } else if (meanings[place].number) {
        ++numbers;
      } else {
        words.add(row + 1, column.texts[place]);
      }
    }
    const bool is_feature = wanted.reading == Reading::feature;
    if (words.count == 0 && !as_text && !(is_feature && column.is_categorical)) {
      for (double& cell : cells) {
        if (!std::isnan(cell)) cell = *meanings[static_cast<Index>(cell)].number;
      }
      return std::nullopt;
    }
    const bool is_judged =
        !column.is_categorical && (is_feature || wanted.reading == Reading::target);
    if (wanted.reading == Reading::number || (is_judged && numbers >= words.count))
      return describe_stray_words(words, numbers, false);
    find_levels(wanted, column.texts, cells);
    return is_judged ? doubt_levels(table_.levels.at(wanted.column), false) : std::nullopt;
  }

  void find_levels(WantedColumn wanted, std::span<const std::string> texts,
                   std::span<double> cells) {
    LevelFinder finder;
    for (Index row = 0; row < frame_.rows; ++row) {
      if (!std::isnan(cells[row]))
        cells[row] = finder.add(row + 1, texts[static_cast<Index>(cells[row])]);
    }
    std::move(finder).finish(table_, wanted.column, wanted.reading);
  }

  const Frame& frame_;
  std::optional<char> decimal_;
  MissingMarks marks_;
  Table table_;
};

}  // namespace

std::string without_padding(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return std::string(text);
}

Columns frame_columns(std::vector<std::string> names) {
  for (std::string& name : names) name = without_padding(name);
  return Columns::from_header(names);
}

Table read_frame(const Frame& frame, const TextOptions& options,
                 std::span<const WantedColumn> wanted) {
  return FrameReader(frame, options).read(wanted);
}

}  // namespace glmsweep::io
