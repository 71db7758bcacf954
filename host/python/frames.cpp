#include "host/python/frames.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "host/base/batches.hpp"
#include "host/io/input/new_rows.hpp"
#include "host/io/input/variables.hpp"
#include "host/python/arrays.hpp"

namespace glmsweep::python {
namespace {

/// It calls Python as it is read, so the GIL must be held.
io::DataFile open_frame(const FrameParts& parts, std::vector<std::string> missing = {}) {
  const auto& [names, columns, rows, decode] = parts;
  const auto decode_column = [&decode = decode](Index column, bool as_text) {
    using Decoded = std::tuple<Packed<double>, std::vector<std::string>, bool, std::string>;
    auto [array, texts, is_categorical, other_type] = nb::cast<Decoded>(decode(column, as_text));
    const std::span<const double> values = values_of(array);
    return io::FrameColumn{
        {values.begin(), values.end()}, std::move(texts), is_categorical, std::move(other_type)};
  };
  return io::DataFile(
      io::Frame{.name = "X",
                .rows = rows,
                .columns = names.empty() ? io::Columns::unnamed(columns) : io::frame_columns(names),
                .decode = decode_column,
                .is_file = false},
      {.missing = std::move(missing)});
}

}  // namespace

std::vector<VariableParts> Encoded::variables() const {
  std::vector<VariableParts> parts;
  for (const io::Variable& input : schema.inputs)
    parts.emplace_back(input.name, input.column.value_or(0), input.levels, input.has_baseline);
  return parts;
}

Encoded encode_training_rows(const FrameParts& frame, bool has_constant) {
  io::DataFile file = open_frame(frame);
  const io::ColumnSet columns = detail::sequence(file.columns().size());
  io::check_names(file, columns);
  io::Table table = file.read(columns, io::Reading::feature);
  io::keep_complete_rows(std::array{&table}, false);
  Encoded encoded{.schema = {.inputs = io::variables_of({&table, columns}),
                             .targets = {},
                             .columns = file.columns().size(),
                             .named = file.columns().named}};
  std::vector<io::Variable>& inputs = encoded.schema.inputs;
  io::choose_baselines(inputs, has_constant);
  encoded.x = io::encode_features(table, columns, inputs, encoded.warnings);
  io::warn_of_cells(table, encoded.warnings);
  io::warn_of_row_numbers(table, inputs, encoded.warnings);
  return encoded;
}

Encoded encode_new_rows(const FrameParts& frame, const SchemaParts& parts) {
  const auto& [inputs, named, columns, targets, missing] = parts;
  io::Schema schema{{}, {}, columns, named};
  for (const auto& [name, column, levels, has_baseline] : inputs)
    schema.inputs.push_back({name, column, levels, has_baseline});
  for (const Index column : targets) schema.targets.push_back({"", column});
  if (targets.empty()) schema.targets.emplace_back();
  Encoded encoded;
  encoded.x = io::read_new_features(open_frame(frame, missing), schema, encoded.warnings);
  return encoded;
}

std::vector<std::optional<Index>> match_labels(const std::vector<std::string>& labels,
                                               const std::vector<std::string>& classes) {
  io::Levels levels;
  for (const std::string& label : labels) levels.push_back({.text = label});
  return io::match_levels(levels, {"", {}, classes});
}

}  // namespace glmsweep::python
