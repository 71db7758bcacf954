#include "host/io/formats/libsvm.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

constexpr double kMaxIndex = 1e7;

/// Takes the next word off a line, or gives an empty one at its end or at a comment.
std::string_view take_word(std::string_view& line) {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  const auto* begin = std::ranges::find_if_not(line, is_space);
  const auto* end = std::find_if(begin, line.end(),
                                 [&](char letter) { return is_space(letter) || letter == '#'; });
  line = {end, line.end()};
  return {begin, end};
}

/// The index of "index:value".
std::optional<double> index_of(std::string_view word) {
  const std::size_t colon = word.find_first_not_of("0123456789");
  if (colon == std::string_view::npos || word[colon] != ':') return std::nullopt;
  return parse_number(word.substr(0, colon));
}

/// Calls on_row(line, label) for each row, and then on_pair(line, index, value) for its pairs.
template <class OnRow, class OnPair>
void for_each_pair(const TextFile& file, Index skipped_lines, OnRow on_row, OnPair on_pair) {
  LineReader reader(file, skipped_lines);
  while (auto line = reader.next()) {
    const std::string_view label = take_word(*line);
    if (label.empty()) continue;
    on_row(reader.line(), label);
    for (auto word = take_word(*line); !word.empty(); word = take_word(*line)) {
      if (word.starts_with("qid:")) continue;
      const auto index = index_of(word);
      if (!index) {
        refuse(file.path(), fmt::format("line {}: {} is not index:value, as LIBSVM text needs",
                                        reader.line(), quote(word)));
      }
      on_pair(reader.line(), *index, word.substr(word.find(':') + 1));
    }
  }
}

/// NaN for a missing value.
double read_value(const TextFile& file, Index line, std::string_view text) {
  static const MissingMarks marks;
  if (const auto number = parse_number(text)) return *number;
  if (marks.has(text)) return NAN;
  refuse(file.path(), fmt::format("line {}: {} is not a finite number; LIBSVM text has one number "
                                  "for the label, and one after each index",
                                  line, quote(text)));
}

}  // namespace

bool is_libsvm(const TextFile& file, Index skipped_lines) {
  constexpr Index kMaxLines = 1000;
  LineReader reader(file, skipped_lines);
  for (auto line = reader.next(); line && reader.line() <= skipped_lines + kMaxLines;
       line = reader.next()) {
    const std::string_view label = take_word(*line);
    const std::string_view second = take_word(*line);
    // A row may have no pairs. A table's "2024-01-02 10:30,5" is no label and pair.
    if (label.empty() || (second.empty() && parse_number(label))) continue;
    if (second.starts_with("qid:")) return true;
    return label.find_first_not_of("+-.,0123456789eE") == std::string_view::npos &&
           parse_number(label.substr(0, label.find(','))) && index_of(second) &&
           second.find_first_of(",;") == std::string_view::npos &&
           std::ranges::count(second, ':') == 1;
  }
  return false;
}

Libsvm read_libsvm(const TextFile& file, Index skipped_lines, std::optional<LibsvmShape> shape) {
  Libsvm data;
  double least = 1;
  double largest = 0;
  Index line_of_largest = 0;
  for_each_pair(
      file, skipped_lines, [&](Index line, std::string_view) { data.lines.push_back(line); },
      [&](Index line, double index, std::string_view) {
        least = std::min(least, index);
        if (index > largest) line_of_largest = line;
        largest = std::max(largest, index);
      });
  const Index rows = std::ssize(data.lines);
  if (!shape && largest > kMaxIndex) {
    refuse(file.path(),
           fmt::format("line {} has the index {:.0f}, and the limit is {:.0f}; as a dense matrix "
                       "the {} would need {:.1f} GiB",
                       line_of_largest, largest, kMaxIndex, counted(rows, "row"),
                       static_cast<double>(rows) * largest * sizeof(double) / (1 << 30)));
  }
  data.shape =
      shape ? *shape
            : LibsvmShape{static_cast<Index>(least), static_cast<Index>(largest - least) + 1};
  const Index features = data.shape.features;
  require_room(file.path(), rows, features + 1);
  data.cells = row_major_matrix(std::vector<double>(rows * (features + 1)), rows, features + 1);

  Index row = -1;
  std::vector<Index> last_row_of(features, -1);
  for_each_pair(
      file, skipped_lines,
      [&](Index line, std::string_view label) {
        if (++row == rows) refuse(file.path(), "the file changed while it was read");
        data.cells.set(row, features, read_value(file, line, label));
      },
      [&](Index line, double index, std::string_view text) {
        const double value = read_value(file, line, text);
        const double place = index - static_cast<double>(data.shape.first_index);
        if (place < 0 || place >= static_cast<double>(features)) {
          ++data.ignored;
          return;
        }
        const auto column = static_cast<Index>(place);
        if (std::exchange(last_row_of[column], row) == row) {
          refuse(file.path(), fmt::format("line {} has the index {:.0f} twice", line, index));
        }
        data.cells.set(row, column, value);
      });
  return data;
}

}  // namespace glmsweep::io
