#include "host/io/formats/libsvm.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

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

bool is_pair(std::string_view word) {
  return index_of(word) && word.find_first_of(",;") == std::string_view::npos &&
         std::ranges::count(word, ':') == 1;
}

/// Calls on_row(line, label) for each row, and then on_pair(line, index, value) for its pairs. The
/// label is empty if the row starts with a pair.
template <class OnRow, class OnPair>
void for_each_pair(const TextFile& file, Index skipped_lines, OnRow on_row, OnPair on_pair) {
  LineReader reader(file, skipped_lines);
  while (auto line = reader.next()) {
    std::string_view word = take_word(*line);
    if (word.empty()) continue;
    on_row(reader.line(), is_pair(word) ? "" : std::exchange(word, take_word(*line)));
    for (; !word.empty(); word = take_word(*line)) {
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

bool is_libsvm(const TextFile& file, Index skipped_lines, std::optional<LibsvmShape> trained) {
  constexpr Index kMaxLines = 1000;
  LineReader reader(file, skipped_lines);
  Index lone_labels = 0;
  for (auto line = reader.next(); line && reader.line() <= skipped_lines + kMaxLines;
       line = reader.next()) {
    const std::string_view label = take_word(*line);
    const std::string_view second = take_word(*line);
    if (label.empty()) continue;
    if (second.empty() && parse_number(label)) {
      ++lone_labels;
      continue;
    }
    if (trained && is_pair(label) && (second.empty() || is_pair(second))) return true;
    if (second.starts_with("qid:")) return true;
    // A table's "2024-01-02 10:30,5" is no label and pair.
    return label.find_first_not_of("+-.,0123456789eE") == std::string_view::npos &&
           parse_number(label.substr(0, label.find(','))) && is_pair(second);
  }
  // For a model of one feature, a number alone is that feature.
  return trained && trained->features > 1 && lone_labels == 1;
}

Libsvm read_libsvm(const TextFile& file, Index skipped_lines, std::optional<LibsvmShape> shape,
                   Index room) {
  // The pairs keep the file's own indices until it is known whether those count from 0.
  Libsvm data;
  detail::SparseRows pairs;
  std::vector<double> labels;
  double least = 1;
  double largest = 0;
  for_each_pair(
      file, skipped_lines,
      [&](Index line, std::string_view label) {
        if (!labels.empty()) pairs.end_row();
        if (label.empty() && !shape)
          refuse(file.path(), fmt::format("line {} has no label before its pairs", line));
        data.lines.push_back(line);
        labels.push_back(read_value(file, line, label));
      },
      [&](Index line, double index, std::string_view text) {
        const double value = read_value(file, line, text);
        if (!shape && index >= detail::kMaxSparseSide - 2) {
          refuse(file.path(), fmt::format("line {} has the index {:.0f}, and the limit is {}", line,
                                          index, detail::kMaxSparseSide - 3));
        }
        least = std::min(least, index);
        largest = std::max(largest, index);
        pairs.add(static_cast<Index>(std::min<double>(index, detail::kMaxSparseSide)), value);
      });
  pairs.end_row();
  data.shape = shape.value_or(LibsvmShape{static_cast<Index>(least), 0});
  if (!shape) data.shape.features = static_cast<Index>(largest - least) + 1;
  const Index features = data.shape.features;
  require_sparse_room(file.path(), static_cast<double>(labels.size()),
                      static_cast<double>(features), room);

  data.cells.columns = features + 1;
  data.cells.reserve(pairs.entries() + std::ssize(labels));
  std::vector<Index> last_row_of(features, -1);
  for (Index row = 0; row < std::ssize(labels); ++row) {
    detail::for_each_entry(pairs.view(), row, [&](Index index, double value) {
      const Index column = index - data.shape.first_index;
      if (column < 0 || column >= features) {
        ++data.ignored;
      } else if (std::exchange(last_row_of[column], row) == row) {
        refuse(file.path(), fmt::format("line {} has the index {} twice", data.lines[row], index));
      } else {
        data.cells.add(column, value);
      }
    });
    data.cells.add(features, labels[row]);
    data.cells.end_unsorted_row();
  }
  return data;
}

}  // namespace glmsweep::io
