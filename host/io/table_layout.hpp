// Works out a text table's separator, header and row names from its first rows.
#pragma once

#include <optional>

#include "host/io/columns.hpp"
#include "host/io/file.hpp"

namespace glmsweep::io {

struct TableLayout {
  /// ' ' stands for any run of spaces and tabs.
  char separator = ',';
  Columns columns;
};

/// `header` says whether the first row holds names. Left unset, it is inferred, and a first row
/// that could be either names or data is refused, unless `rows` says how many rows of data there
/// should be. Such a file may also be one column of phrases with spaces in them. Throws InputError.
TableLayout detect_layout(const FilePath& file, std::optional<bool> header = {},
                          std::optional<Index> rows = {});

}  // namespace glmsweep::io
