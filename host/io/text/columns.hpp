// The columns of a data file, and how options refer to them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::io {

/// The name of a column that has none, from its position counted from 0: V1, V2, ...
std::string positional_name(Index column);

/// Positions of columns.
using ColumnSet = std::vector<Index>;

/// Positions count from 0 here, and from 1 in all that users see.
struct Columns {
  Index count = 0;
  /// Those of a header, if there is one.
  std::vector<std::string> names = {};
  /// Whether the names come from a header.
  bool named = false;
  /// Whether the first column labels the rows, so that it is not a feature unless asked for.
  bool row_names = false;
  /// The names with their case folded, and their positions. Positional names need no entry.
  std::multimap<std::wstring, Index> by_name = {};

  /// Whether the last column is LIBSVM's, and so is called "label".
  bool has_label = false;

  static Columns unnamed(Index count) { return {count}; }
  static Columns with_label(Index features);
  /// A column whose name is empty gets its positional name.
  static Columns from_header(const std::vector<std::string>& names);

  Index size() const { return count; }
  std::string name(Index column) const;

  /// For messages: column 3 ("age"), or column 3.
  std::string describe(Index column) const;

  /// The columns of exactly this name, or if there are none, of this name in another letter case.
  std::vector<Index> all_named(std::string_view wanted) const;
  /// The column that a name, a number or a positional name refers to. Throws InputError, naming
  /// `option`, if it could be either of two.
  std::optional<Index> find(std::string_view reference, std::string_view option) const;
  /// As find, but also throws if there is none.
  Index require(std::string_view reference, std::string_view option) const;
};

}  // namespace glmsweep::io
