// Reads a table's numbers before its decimal mark is known. Either mark is taken as decimal, and
// the cells then have to agree that it was one.
#pragma once

#include "host/io/formats/table.hpp"

namespace glmsweep::io {

/// For one column.
class NumberReader {
 public:
  /// `decimal` is the mark that the user gave, if any. It needs no evidence.
  explicit NumberReader(std::optional<char> decimal) : decimal_(decimal) {}

  std::optional<double> read(Index line, std::string_view cell);

  /// `any` counts the cells with a mark, and `sure` those in which it cannot separate thousands.
  /// Counting stops at the first sure one.
  struct Evidence {
    Sighting any;
    Sighting sure;
  };
  const Evidence& of(char mark) const { return mark == '.' ? point_ : comma_; }

 private:
  std::optional<char> decimal_;
  Evidence point_;
  Evidence comma_;
};

/// The mark that these readers, by column, saw. Throws InputError if they saw both, or one that
/// may separate thousands in every cell, unless it is the `expected` one.
std::optional<char> settle_decimal_mark(const Table& table,
                                        const std::map<Index, const NumberReader*>& readers,
                                        std::optional<char> expected);

}  // namespace glmsweep::io
