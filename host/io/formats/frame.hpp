// A table of typed columns that another library holds: a data frame, or a Parquet file.
#pragma once

#include <functional>

#include "host/io/formats/table.hpp"
#include "host/io/text/text_options.hpp"

namespace glmsweep::io {

struct FrameColumn {
  /// For each row a number, or the place of its text among `texts`. NaN is a missing value.
  std::vector<double> values;
  /// Empty for a column of numbers.
  std::vector<std::string> texts = {};
  /// Whether its type declares the texts to be categories, as --categorical does.
  bool is_categorical = false;
  /// Set, in place of all the above, to the name of a type that cannot be used, such as "Date".
  std::string other_type = {};
};

struct Frame {
  /// What messages call it.
  FilePath name;
  Index rows = 0;
  Columns columns = {};
  /// Gives one column, so those that are not used cost nothing. With `as_text`, numbers and dates
  /// come as texts too.
  std::function<FrameColumn(Index column, bool as_text)> decode = {};
  /// As in Table.
  bool is_file = true;
};

/// Without the spaces around it, which a text table's cells and names lose too.
std::string without_padding(std::string_view text);
/// The columns of a frame that has these names.
Columns frame_columns(std::vector<std::string> names);

/// Texts mean what the cells of a text table do. Of `options`, the decimal mark and the marks of a
/// missing value apply. Throws InputError.
Table read_frame(const Frame& frame, const TextOptions& options,
                 std::span<const WantedColumn> wanted);

}  // namespace glmsweep::io
