// --feature-names: a name a line, for data whose columns have none.
#pragma once

#include "host/io/input/schema.hpp"
#include "host/io/text/text_options.hpp"

namespace glmsweep::io {

/// Throws InputError unless the names are valid UTF-8, distinct and not empty.
std::vector<std::string> read_feature_names(const FilePath& file, const TextOptions& options);

/// Gives the schema's inputs these names, from `file`. They are for the inputs in order, or for all
/// columns of the data, less LIBSVM's label. Throws InputError for any other count.
void name_inputs(const FilePath& file, std::vector<std::string> names, Schema& schema);

}  // namespace glmsweep::io
