#include "host/io/formats/npz.hpp"

#include <fmt/format.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "glmsweep/errors.hpp"
#include "host/base/views.hpp"
#include "host/io/formats/npy.hpp"
#include "host/io/formats/npy_header.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/pipes.hpp"

namespace glmsweep::io {
namespace {

/// The most that minizip is given, or asked for, in one call.
constexpr Index kMaxPiece = Index{1} << 30;

/// The open member of an archive, for an istream that only read()s and tellg()s.
class MemberBuffer final : public std::streambuf {
 public:
  explicit MemberBuffer(unzFile archive) : archive_(archive) {}

 private:
  std::streamsize xsgetn(char* out, std::streamsize count) override {
    const Index start = position_;
    while (position_ < start + count) {
      const Index done = position_ - start;
      const int got = unzReadCurrentFile(archive_, out + done,
                                         static_cast<unsigned>(std::min(count - done, kMaxPiece)));
      if (got <= 0) break;
      position_ += got;
    }
    return position_ - start;
  }
  pos_type seekoff(off_type /*offset*/, std::ios::seekdir /*from*/,
                   std::ios::openmode /*mode*/) override {
    return position_;
  }

  unzFile archive_;
  Index position_ = 0;
};

class Archive {
 public:
  explicit Archive(const FilePath& file)
      : file_(file), archive_(unzOpen64(as_regular_file(file).c_str()), unzClose) {}

  bool is_open() const { return archive_ != nullptr; }
  bool has(const char* member) const {
    return is_open() && unzLocateFile(archive_.get(), member, 0) == UNZ_OK;
  }

  /// `reader` is one of npy.hpp.
  template <class Reader>
  auto read(const char* member, Reader reader) const {
    // Deflate packs at most this many bytes into one.
    constexpr double kMaxRatio = 1032;
    if (!has(member)) refuse(file_, fmt::format("the archive has no {}", member));
    const FilePath name = file_ / member;
    unz_file_info64 info{};
    if (unzGetCurrentFileInfo64(archive_.get(), &info, nullptr, 0, nullptr, 0, nullptr, 0) !=
            UNZ_OK ||
        unzOpenCurrentFile(archive_.get()) != UNZ_OK) {
      refuse(name, "this member is damaged, or is compressed in a way that NumPy does not use");
    }
    const auto packed =
        static_cast<double>(std::min<std::uintmax_t>(info.compressed_size, input_bytes(file_)));
    if (static_cast<double>(info.uncompressed_size) >
        (info.compression_method == 0 ? 1 : kMaxRatio) * packed) {
      refuse(name, fmt::format("the archive claims {} bytes for it, but holds only {:.0f}",
                               info.uncompressed_size, packed));
    }
    MemberBuffer buffer(archive_.get());
    std::istream stream(&buffer);
    auto values = reader(stream, static_cast<Index>(info.uncompressed_size), name);
    if (unzCloseCurrentFile(archive_.get()) != UNZ_OK) refuse(name, "its checksum is wrong");
    return values;
  }

 private:
  FilePath file_;
  std::unique_ptr<void, int (*)(unzFile)> archive_;
};

void require_count(const FilePath& file, const char* what, Index count, Index needed) {
  if (count == needed) return;
  refuse(file, fmt::format("{} has {} values, but the matrix needs {}", what, count, needed));
}

detail::SparseRows read_compressed(const FilePath& file, const Archive& archive, bool is_csr,
                                   Index rows, Index columns, const MatrixView& data) {
  const std::vector<Index> indptr = archive.read("indptr.npy", read_npy_integers);
  require_count(file, "indptr", std::ssize(indptr), (is_csr ? rows : columns) + 1);
  const std::vector<Index> indices = archive.read("indices.npy", read_npy_integers);
  require_count(file, "indices", std::ssize(indices), data.rows());
  try {
    return detail::with_data(data, [&](const auto* values) {
      return detail::to_sparse_rows(
          detail::compressed_view(is_csr, values, indices.data(), indptr.data(), rows, columns,
                                  data.rows()),
          "the matrix");
    });
  } catch (const InputError& error) {
    refuse(file, error.what());
  }
}

/// Later releases of SciPy have both coordinates in one array.
detail::SparseRows read_coordinates(const FilePath& file, const Archive& archive, Index rows,
                                    Index columns, const MatrixView& data, bool is_vector) {
  const Index count = data.rows();
  const bool is_joined = archive.has("coords.npy");
  std::vector<Index> places = archive.read(is_joined ? "coords.npy" : "row.npy", read_npy_integers);
  if (is_joined && is_vector) places.insert(places.begin(), count, 0);
  if (!is_joined) {
    require_count(file, "row", std::ssize(places), count);
    std::ranges::copy(archive.read("col.npy", read_npy_integers), std::back_inserter(places));
  }
  require_count(file, "the list of rows and columns", std::ssize(places), 2 * count);
  std::vector<detail::Coordinate> entries;
  entries.reserve(count);
  for (Index k = 0; k < count; ++k) {
    const Index row = places[k];
    const Index column = places[count + k];
    if (row < 0 || row >= rows || column < 0 || column >= columns) {
      refuse(file, fmt::format("an index is out of range: row[{}] is {} and col[{}] is {}, but the "
                               "shape is ({}, {})",
                               k, row, k, column, rows, columns));
    }
    entries.push_back(
        {static_cast<detail::SparseIndex>(row), static_cast<detail::SparseIndex>(column), data(k)});
  }
  return detail::to_sparse_rows(entries, rows, columns);
}

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

bool add_member(zipFile archive, const char* name, std::string_view header,
                std::string_view bytes) {
  const zip_fileinfo info{};
  bool is_sound = zipOpenNewFileInZip64(archive, name, &info, nullptr, 0, nullptr, 0, nullptr, 0, 0,
                                        1) == ZIP_OK;
  for (std::string_view part : {header, bytes}) {
    for (; is_sound && !part.empty();
         part.remove_prefix(std::min<size_t>(part.size(), kMaxPiece))) {
      const auto size = static_cast<unsigned>(std::min<size_t>(part.size(), kMaxPiece));
      is_sound = zipWriteInFileInZip(archive, part.data(), size) == ZIP_OK;
    }
  }
  return is_sound && zipCloseFileInZip(archive) == ZIP_OK;
}

}  // namespace

bool is_npz(const FilePath& file) {
  return file.extension() == ".npz" ||
         (starts_with(file, "PK\x03\x04") && Archive(file).has("format.npy"));
}

detail::SparseRows read_npz(const FilePath& file, Index room) {
  open_input(file);
  const Archive archive(file);
  if (!archive.is_open()) refuse(file, "this is not a zip archive, or it is cut short");
  if (!archive.has("format.npy")) {
    refuse(file,
           "this is not a sparse matrix; write one with scipy.sparse.save_npz, or a dense one with "
           "numpy.save");
  }
  const std::string format = archive.read("format.npy", read_npy_word);
  if (format != "csr" && format != "csc" && format != "coo") {
    refuse(file,
           fmt::format("the format {} is not supported; save the matrix's tocsr()", quote(format)));
  }
  std::vector<Index> shape = archive.read("shape.npy", read_npy_integers);
  // One row of a SciPy array, as in X[0], has a single dimension.
  const bool is_vector = shape.size() == 1;
  if (is_vector) shape.insert(shape.begin(), 1);
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0)
    refuse(file, "the shape is not that of a matrix");
  require_sparse_room(file, static_cast<double>(shape[0]), static_cast<double>(shape[1]), room);
  const Matrix data = archive.read("data.npy", read_npy_values);
  if (data.view.columns() != 1) refuse(file, "data.npy is not a vector");
  return format == "coo"
             ? read_coordinates(file, archive, shape[0], shape[1], data.view, is_vector)
             : read_compressed(file, archive, format == "csr", shape[0], shape[1], data.view);
}

std::string format_npz(const SparseModels& rows, Index columns) {
  // minizip writes to a file, and this one is in memory.
  const std::unique_ptr<FILE, int (*)(FILE*)> memory(fdopen(memfd_create("npz", MFD_CLOEXEC), "r"),
                                                     fclose);
  const std::string name = fmt::format("/proc/self/fd/{}", memory ? fileno(memory.get()) : -1);
  zipFile archive = zipOpen64(name.c_str(), APPEND_STATUS_CREATE);
  const auto add = [&](const char* member, const auto& values, std::string_view type) {
    return add_member(archive, member, format_npy_header(std::array{std::ssize(values)}, type),
                      bytes_of(values));
  };
  const bool is_whole = archive != nullptr && add("data.npy", rows.data, "f8") &&
                        add("indices.npy", rows.indices, "i8") &&
                        add("indptr.npy", rows.indptr, "i8") &&
                        add("shape.npy", std::vector{std::ssize(rows.indptr) - 1, columns}, "i8") &&
                        add_member(archive, "format.npy", format_npy_header({}, "S3"), "csr");
  if (zipClose(archive, nullptr) != ZIP_OK || !is_whole)
    throw DeviceError("there is no room in memory for the archive of a kept path");
  std::ostringstream bytes;
  bytes << open_input(name).rdbuf();
  return std::move(bytes).str();
}

}  // namespace glmsweep::io
