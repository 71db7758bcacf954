// The columns of a data file, and how options refer to them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep::io {

/// The name of a column that has none, from its position counted from 0: V1, V2, ...
std::string positional_name(Index column);

/// Positions count from 0 here, and from 1 in all that users see.
struct Columns {
  std::vector<std::string> names;
  /// Whether the names come from a header.
  bool named = false;
  /// Whether the first column labels the rows, so that it is not a feature unless asked for.
  bool row_names = false;
  /// The positions in the order of their names, so that a search does not visit them all.
  std::vector<Index> by_name;

  static Columns unnamed(Index count);
  /// A column whose name is empty gets its positional name.
  static Columns from_header(std::vector<std::string> names);

  Index size() const { return std::ssize(names); }
  const std::string& name(Index column) const { return names[static_cast<std::size_t>(column)]; }

  /// The columns of exactly this name, in their order.
  std::span<const Index> all_named(std::string_view wanted) const;
  /// The column that a name, a number or a positional name refers to. Throws InputError, naming
  /// `option`, if it could be either of two.
  std::optional<Index> find(std::string_view reference, std::string_view option) const;
  /// As find, but also throws if there is none.
  Index require(std::string_view reference, std::string_view option) const;
};

}  // namespace glmsweep::io
