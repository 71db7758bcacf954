// NumPy .npy arrays.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/io/formats/matrix.hpp"

namespace glmsweep::io {

/// How to get at a large array.
struct ArrayAccess {
  /// Map it even if it would fit in memory.
  bool maps = false;
  /// Each rank checks its share of the values, and on_all_ranks(holds) tells whether all passed.
  int rank = 0;
  int ranks = 1;
  std::function<bool(bool)> on_all_ranks = std::identity();
  /// As in require_sparse_room().
  Index room = 0;
};

/// Whether the file starts as a .npy file does, or is named as one.
bool is_npy(const FilePath& file);

/// Reads a matrix in its own order, or a vector as one column. float32, float64 and types of one
/// byte stay as they are; they are mapped rather than read if that is asked, or if they would take
/// half of the free memory. float16 becomes float32, and longer integers become float64. Throws
/// InputError. A vector is one row instead if is_row(its length) says so.
Matrix read_npy(const FilePath& file, bool maps = false,
                const std::function<bool(Index)>& is_row = {});

/// Reads only array[slice] of what write_npy() wrote. Throws InputError unless it has this shape.
std::vector<double> read_npy_slice(const FilePath& file, const std::vector<Index>& shape,
                                   Index slice);

/// These three read a .npy of `bytes` bytes inside an archive, which messages call `name`. The
/// stream must tell its position. Integers of several dimensions come row after row.
Matrix read_npy_values(std::istream& stream, Index bytes, const FilePath& name);
std::vector<Index> read_npy_integers(std::istream& stream, Index bytes, const FilePath& name);
/// A short ASCII string.
std::string read_npy_word(std::istream& stream, Index bytes, const FilePath& name);

/// Writes row-major `values` as float64. Throws std::system_error.
void write_npy(const FilePath& file, std::span<const double> values,
               const std::vector<Index>& shape);

}  // namespace glmsweep::io
