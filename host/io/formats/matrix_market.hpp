// Matrix Market text, plain or gzipped: a banner, comments, the sizes, and an entry a line.
#pragma once

#include "host/io/formats/matrix.hpp"

namespace glmsweep::io {

/// Whether the file starts with the banner, or is named .mtx.
bool is_matrix_market(const FilePath& file);

/// Reads real, integer and pattern matrices, as coordinates or as an array, general or symmetric.
/// `room` is as in require_sparse_room(). Throws InputError.
detail::SparseRows read_matrix_market(const FilePath& file, Index room = 0);

}  // namespace glmsweep::io
