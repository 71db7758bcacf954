// LIBSVM text: a row a line, as "label index:value index:value ...". Absent values are 0.
#pragma once

#include "host/io/formats/matrix.hpp"
#include "host/io/text/text_file.hpp"

namespace glmsweep::io {

struct LibsvmShape {
  /// 0 if any index is, as scikit-learn writes them; else 1.
  Index first_index = 1;
  Index features = 0;
};

struct Libsvm {
  /// The features, then the label.
  detail::SparseRows cells;
  LibsvmShape shape;
  /// The line of each row.
  std::vector<Index> lines = {};
  /// The values that lay outside a shape that was given.
  Index ignored = 0;
};

/// Whether the first lines look like LIBSVM text. New rows for a model of such text, which had the
/// `trained` shape, may also lack their labels, or be one row of zeros, which is a label alone.
bool is_libsvm(const TextFile& file, Index skipped_lines, std::optional<LibsvmShape> trained = {});

/// Takes the shape of the file's own indices unless one is given. `room` is as in
/// require_sparse_room(). Throws InputError.
Libsvm read_libsvm(const TextFile& file, Index skipped_lines, std::optional<LibsvmShape> shape,
                   Index room = 0);

}  // namespace glmsweep::io
