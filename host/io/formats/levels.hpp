// Columns of categories: finding their levels, and judging whether they were meant as such.
#pragma once

#include <unordered_map>

#include "host/io/formats/table.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {

class LevelFinder {
 public:
  /// The cell's number in the order of first sight.
  double add(Index line, std::string_view cell);
  /// Sorts the levels into `table`, and renumbers the column's cells to match. If all levels are
  /// numbers, those of one value become one, and so do the letter cases of true and of false,
  /// unless they are read as text.
  void finish(Table& table, Index column, Reading reading) &&;

 private:
  std::unordered_map<std::string, Index> numbers_;
  Levels levels_;
};

/// If a column of words is probably not one of categories, gives the reason, worded to follow the
/// column's name in a message. `is_text` is as in Table.
std::optional<std::string> doubt_levels(const Levels& levels, bool is_text = true);

/// Why a column that is mostly numbers cannot be read as numbers, in the same form.
std::string describe_stray_words(const Sighting& words, Index numbers, bool is_text = true);

/// A warning if two levels differ only as fold_appearance() allows.
std::optional<std::string> warn_of_look_alikes(const Table& table, Index column);

}  // namespace glmsweep::io
