#include "host/io/input/feature_names.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "host/io/text/cell.hpp"
#include "host/io/text/text_file.hpp"

namespace glmsweep::io {

std::vector<std::string> read_feature_names(const FilePath& file, const TextOptions& options) {
  const TextFile text(file, options.encoding);
  std::vector<std::string> names;
  LineReader reader(text, 0);
  while (const auto line = reader.next()) names.emplace_back(*line);
  while (!names.empty() && names.back().empty()) names.pop_back();

  std::unordered_map<std::string_view, size_t> line_of;
  for (size_t line = 1; line <= names.size(); ++line) {
    const std::string& name = names[line - 1];
    if (name.empty()) refuse(file, fmt::format("line {} is empty, but should be a name", line));
    if (!is_utf8(name)) {
      refuse(file,
             fmt::format("line {} is not valid UTF-8; give its --encoding, or save it as UTF-8",
                         line));
    }
    if (const auto [earlier, is_new] = line_of.emplace(name, line); !is_new)
      refuse(file, fmt::format("lines {} and {} are both {}", earlier->second, line, quote(name)));
  }
  return names;
}

void name_inputs(const FilePath& file, std::vector<std::string> names, Schema& schema) {
  const Index count = std::ssize(names);
  const Index inputs = std::ssize(schema.inputs);
  const Index columns = schema.columns - (schema.libsvm ? 1 : 0);
  if (schema.named) refuse(file, "--feature-names is for data without a header, but this has one");
  // LIBSVM text does not show the features after the last one that it uses.
  const bool is_by_column = count == columns || (schema.libsvm && count > columns);
  if (count != inputs && !is_by_column) {
    refuse(file, fmt::format("there are {}, but the data has {}{}", counted(count, "name"),
                             counted(inputs, "feature"),
                             columns != inputs ? fmt::format(" in {} columns", columns) : ""));
  }
  for (Index k = 0; k < inputs; ++k) {
    Variable& input = schema.inputs[k];
    const Index place = count == inputs ? k : input.column.value_or(k);
    if (place < count) input.name = std::move(names[place]);
  }
}

}  // namespace glmsweep::io
