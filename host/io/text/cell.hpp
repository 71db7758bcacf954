// What the text of one cell means.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/text/quoting.hpp"

namespace glmsweep::io {

/// The value, if the whole cell is a finite number with a decimal point. The locale plays no part.
std::optional<double> parse_number(std::string_view cell);

/// The same with this decimal mark, '.' or ','. The other one may separate thousands.
std::optional<double> parse_number(std::string_view cell, char decimal);

/// The value, if it is a number that is too small to have lost whole digits in a double.
std::optional<double> exact_number(std::string_view cell);

/// A number's shortest text, which is the same however it was written; other text as it is.
/// Identifiers too long for a double stay text, so that two of them cannot round to one.
std::string plain_number(std::string_view cell);

/// Whether it is a number under either decimal mark.
bool is_number(std::string_view cell);

/// Whether it would be a number but for a currency, a per cent sign, grouping or the like.
bool is_decorated_number(std::string_view cell);

/// Whether it is two or more numbers with spaces between them, and not one with grouped digits.
bool is_several_numbers(std::string_view cell);

/// The value of "true" or "false", in any letter case.
std::optional<bool> parse_truth(std::string_view cell);

/// A key that is the same for the ways of writing one category: a number's spellings, the letter
/// cases of true and of false, and Unicode's two forms of an accent.
std::wstring level_key(std::string_view cell);

/// An empty cell, the usual marks (NA, NaN, ? and the like) and the user's own.
class MissingMarks {
 public:
  explicit MissingMarks(std::vector<std::string> own = {});

  bool has(std::string_view cell) const;
  /// A mark such as -999 stands for that number however it is written.
  bool has(double value) const { return std::ranges::find(numbers_, value) != numbers_.end(); }
  const std::vector<double>& numbers() const { return numbers_; }

 private:
  std::vector<std::string> words_;
  std::vector<double> numbers_;
};

/// Whether a number can count things: whole, and small enough that a double holds it exactly.
bool is_whole(double value);

}  // namespace glmsweep::io
