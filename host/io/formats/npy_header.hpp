// The header of a NumPy .npy file: a magic string, a version, and a Python dict as text.
#pragma once

#include <istream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glmsweep/api.hpp"
#include "host/io/text/file.hpp"

namespace glmsweep::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  /// Byte order, kind and size, such as "<f8".
  std::string dtype;
  bool fortran_order = false;
  std::vector<Index> shape;
};

/// Reads format version 1, 2 or 3, and leaves `stream` at the first value.
NpyHeader read_npy_header(std::istream& stream, const FilePath& file);

/// The version 1 header of a row-major array of this kind and size of value.
std::string format_npy_header(std::span<const Index> shape, std::string_view type = "f8");

}  // namespace glmsweep::io
