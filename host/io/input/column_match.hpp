// Finds a model's variables among the columns of another file.
#pragma once

#include "host/io/formats/data_file.hpp"
#include "host/io/input/schema.hpp"

namespace glmsweep::io {

struct ColumnMatch {
  ColumnSet inputs;
  /// Those that the file has.
  ColumnSet targets = {};
  ColumnSet weights = {};
  bool is_by_name = false;
  detail::ByExtra<Index> extras = {};
};

/// What the training data says about the layout of a file of new rows.
Expectation expect_new_rows(const Schema& schema);

/// By name where both files have names, and else by position. Throws InputError unless the file has
/// every input.
ColumnMatch match_columns(const DataFile& file, const Schema& schema);

/// For a file of targets alone. Throws InputError, naming `option`, unless it has them all.
ColumnSet match_targets(const DataFile& file, const Schema& schema, std::string_view option);

}  // namespace glmsweep::io
