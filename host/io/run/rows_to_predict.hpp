// Reads new rows for a saved model, with the layout options of its fit.
#pragma once

#include "host/io/input/new_rows.hpp"
#include "host/io/run/saved_model.hpp"

namespace glmsweep::io {

/// Options in the request win over those of the fit. Throws InputError.
NewRows read_rows_to_predict(const NewRowsRequest& request, const SavedModel& saved);

}  // namespace glmsweep::io
