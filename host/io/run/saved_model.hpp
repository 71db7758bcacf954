// Reads the model of a run folder, as any release wrote it.
#pragma once

#include "glmsweep/result.hpp"
#include "host/io/input/schema.hpp"
#include "host/io/text/text_options.hpp"

namespace glmsweep::io {

struct SavedModel {
  Model model;
  Schema schema;
  /// How the training file was laid out, for recall_options().
  TextOptions layout = {};
};

/// Throws InputError if the folder is no run, is damaged, or comes from a later format.
SavedModel read_saved_model(const FilePath& folder);

}  // namespace glmsweep::io
