// From the columns of a training table to a schema's variables, with the doubts that they raise.
#pragma once

#include "host/io/input/row_values.hpp"
#include "host/io/input/schema.hpp"

namespace glmsweep::io {

/// Throws InputError for names that a run folder could not record.
void check_names(const DataFile& file, const ColumnSet& columns);

/// With `joins`, neighbours share one variable. Throws InputError for a level that is not UTF-8.
std::vector<Variable> variables_of(const TablePart& part, bool joins = false);

/// Each category gets a baseline, except that the first one's indicators stand in for the constant
/// of a model that has none.
void choose_baselines(std::span<Variable> inputs, bool has_constant);

/// Appends the table's own warnings, and those about levels that look alike.
void warn_of_cells(const Table& table, std::vector<std::string>& warnings);

/// Appends a warning for each input that is named like a row number, and rises as one does.
void warn_of_row_numbers(const Table& table, std::span<const Variable> inputs,
                         std::vector<std::string>& warnings);

}  // namespace glmsweep::io
