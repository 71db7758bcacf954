// Applies the layout options of a fit to files of new rows.
//
// New rows may come in the training file's form, or as a plain CSV that a script wrote. Taking
// --skip 3 or --decimal comma to the second would lose rows or misread numbers without a word. So
// each option is recalled only if the files bear it out.
#pragma once

#include <span>

#include "host/io/text/table_layout.hpp"

namespace glmsweep::io {

/// `given` with the options of `trained` that it leaves unset and that suit the files. `table` is
/// the new rows, or empty if they are no text table. `others` are the text files that go with it,
/// which share its encoding and decimal mark.
TextOptions recall_options(TextOptions given, const TextOptions& trained, const FilePath& table,
                           std::span<const FilePath> others, const Expectation& expected,
                           std::vector<std::string>& warnings);

}  // namespace glmsweep::io
