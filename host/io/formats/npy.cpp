#include "host/io/formats/npy.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "host/base/batches.hpp"
#include "host/base/host_limits.hpp"
#include "host/io/formats/npy_header.hpp"
#include "host/io/text/pipes.hpp"
#include "host/io/text/quoting.hpp"

namespace glmsweep::io {
namespace {

/// IEEE binary16: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    float size =
        exponent == 0 ? fraction : (1024 + fraction) * static_cast<float>(1 << (exponent - 1));
    if (exponent == 31) size = fraction == 0 ? std::numeric_limits<float>::infinity() : NAN;
    return (bits >> 15 != 0 ? -size : size) * 0x1p-24F;
  }
};

/// An open file whose header has been read.
struct Source {
  FilePath file;
  std::istream& stream;
  Index bytes;
  bool maps = false;
  NpyHeader header = read_npy_header(stream, file);
  /// Not so in an archive.
  bool may_map = false;

  bool is_foreign() const {
    return header.dtype.front() == (std::endian::native == std::endian::little ? '>' : '<');
  }
  template <Stored Value>
  MatrixView view(const Value* values, Index rows, Index columns) const {
    return header.fortran_order ? MatrixView::column_major(values, rows, columns)
                                : MatrixView::row_major(values, rows, columns);
  }
};

/// Read-only, since a mapping that may be written counts as memory in use under `ulimit -d` and
/// strict overcommit.
std::shared_ptr<void> map_file(const FilePath& file, Index bytes) {
  const int descriptor = open(as_regular_file(file).c_str(), O_RDONLY | O_CLOEXEC);
  void* memory = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  close(descriptor);
  if (memory == MAP_FAILED)
    throw std::system_error(cause, std::generic_category(), "cannot map " + file.string());
  return {memory, [bytes](void* own) { munmap(own, bytes); }};
}

template <class InFile>
void read_values(Source& source, InFile* values, Index count) {
  constexpr auto kSize = static_cast<Index>(sizeof(InFile));
  char* bytes = reinterpret_cast<char*>(values);
  if (!source.stream.read(bytes, count * kSize)) refuse(source.file, "the file is cut short");
  if (!source.is_foreign()) return;
  for (Index i = 0; i < count; ++i) std::reverse(bytes + i * kSize, bytes + (i + 1) * kSize);
}

template <class InFile, class Value>
void read_converted(Source& source, Value* values, Index count) {
  if constexpr (std::same_as<InFile, Value>) {
    read_values(source, values, count);
  } else {
    std::array<InFile, 8192> block{};
    for (const auto& [done, size] : detail::in_batches(count, std::ssize(block))) {
      read_values(source, block.data(), size);
      std::transform(block.begin(), block.begin() + size, values + done,
                     [](InFile value) { return static_cast<Value>(value); });
    }
  }
}

// Run before allocating, so that a damaged header cannot ask for the machine's whole memory.
// Extra bytes are refused too: they are a second array, or rows that the header does not count.
void check_size(Source& source, Index value_bytes) {
  const Index present = source.bytes - source.stream.tellg();
  auto needed = static_cast<double>(value_bytes);  // No overflow, and exact at any file's size.
  for (const Index size : source.header.shape) needed *= static_cast<double>(size);
  if (needed == static_cast<double>(present)) return;
  refuse(source.file,
         fmt::format("the shape ({}) needs {:.0f} bytes of values, but the file has {}",
                     fmt::join(source.header.shape, ", "), needed, present));
}

template <class InFile, Stored Value>
Matrix read_as(Source& source) {
  check_size(source, sizeof(InFile));
  const Index rows = source.header.shape.front();
  const Index columns = source.header.shape.size() == 2 ? source.header.shape.back() : 1;
  const Index start = source.stream.tellg();
  constexpr Index kSize = sizeof(Value);
  if (source.may_map && std::same_as<InFile, Value> && !source.is_foreign() && start % kSize == 0 &&
      rows * columns > 0 &&
      (source.maps || rows * columns * kSize > detail::free_host_bytes() / 2)) {
    const auto storage = map_file(source.file, start + rows * columns * kSize);
    const Value* values = static_cast<const Value*>(storage.get()) + start / kSize;
    return {storage, source.view(values, rows, columns).in(Storage::mapped_file)};
  }
  // An array with no columns has no bytes, however many rows it claims.
  require_room(source.file, rows, std::max<Index>(columns, 1), kSize);
  const Index count = rows * columns;
  const auto storage = allocate<Value>(count);
  Value* values = storage.get();
  read_converted<InFile>(source, values, count);
  return {storage, source.view(values, rows, columns)};
}

template <class InFile>
std::vector<Index> read_integers(Source& source) {
  check_size(source, sizeof(InFile));
  const Index count = (source.bytes - source.stream.tellg()) / Index{sizeof(InFile)};
  require_room(source.file, count, 1);
  std::vector<Index> values(count);
  read_converted<InFile>(source, values.data(), count);
  return values;
}

struct Dtype {
  std::string_view code;
  Matrix (*read)(Source&);
  std::vector<Index> (*read_indices)(Source&) = nullptr;
};

constexpr std::array<Dtype, 12> kDtypes = {{
    {"f2", read_as<Half, float>},
    {"f4", read_as<float, float>},
    {"f8", read_as<double, double>},
    {"i1", read_as<std::int8_t, std::int8_t>},
    {"i2", read_as<std::int16_t, double>, read_integers<std::int16_t>},
    {"i4", read_as<std::int32_t, double>, read_integers<std::int32_t>},
    {"i8", read_as<std::int64_t, double>, read_integers<std::int64_t>},
    {"b1", read_as<std::uint8_t, std::uint8_t>},
    {"u1", read_as<std::uint8_t, std::uint8_t>},
    {"u2", read_as<std::uint16_t, double>, read_integers<std::uint16_t>},
    {"u4", read_as<std::uint32_t, double>, read_integers<std::uint32_t>},
    {"u8", read_as<std::uint64_t, double>, read_integers<std::uint64_t>},
}};

const Dtype& dtype_of(const Source& source) {
  const std::string_view dtype = source.header.dtype;
  if (dtype.find_first_of("<>|=") == 0) {
    for (const Dtype& known : kDtypes) {
      if (dtype.substr(1) == known.code) return known;
    }
  }
  refuse(source.file, fmt::format("the dtype {} is not supported; save float16, float32, float64, "
                                  "integers or booleans",
                                  quote(dtype)));
}

Matrix read_matrix(Source& source) {
  const std::size_t dimensions = source.header.shape.size();
  if (dimensions != 1 && dimensions != 2) {
    refuse(source.file,
           fmt::format("the array has {} dimensions; save a matrix or a vector", dimensions));
  }
  return dtype_of(source).read(source);
}

}  // namespace

bool is_npy(const FilePath& file) {
  return starts_with(file, kNpyMagic) || file.extension() == ".npy";
}

Matrix read_npy(const FilePath& file, bool maps, const std::function<bool(Index)>& is_row) {
  std::ifstream stream = open_input(file);
  Source source{file, stream, static_cast<Index>(input_bytes(file)), maps};
  source.may_map = true;
  std::vector<Index>& shape = source.header.shape;
  if (shape.size() == 1 && is_row && is_row(shape[0])) shape.insert(shape.begin(), 1);
  return read_matrix(source);
}

std::vector<double> read_npy_slice(const FilePath& file, const std::vector<Index>& shape,
                                   Index slice) {
  std::ifstream stream = open_input(file);
  Source source{file, stream, static_cast<Index>(input_bytes(file))};
  if (source.header.shape != shape || source.header.fortran_order ||
      dtype_of(source).code != "f8") {
    refuse(
        file,
        fmt::format(
            "this should be float64 in C order with the shape ({}), but is {} with the shape ({})",
            fmt::join(shape, ", "), quote(source.header.dtype),
            fmt::join(source.header.shape, ", ")));
  }
  check_size(source, sizeof(double));
  const Index count = std::accumulate(shape.begin() + 1, shape.end(), Index{1}, std::multiplies());
  std::vector<double> values(count);
  stream.seekg(slice * count * Index{sizeof(double)}, std::ios::cur);
  read_values(source, values.data(), count);
  return values;
}

Matrix read_npy_values(std::istream& stream, Index bytes, const FilePath& name) {
  Source source{name, stream, bytes};
  return read_matrix(source);
}

std::vector<Index> read_npy_integers(std::istream& stream, Index bytes, const FilePath& name) {
  Source source{name, stream, bytes};
  const Dtype& dtype = dtype_of(source);
  if (dtype.read_indices == nullptr || source.header.fortran_order)
    refuse(name, "this must be integers of 16 bits or more, in C order");
  return dtype.read_indices(source);
}

std::string read_npy_word(std::istream& stream, Index bytes, const FilePath& name) {
  constexpr Index kMaxBytes = 64;
  read_npy_header(stream, name);
  std::string word(std::clamp<Index>(bytes - stream.tellg(), 0, kMaxBytes), '\0');
  stream.read(word.data(), std::ssize(word));
  std::erase(word, '\0');  // NumPy's own text has 4 bytes a letter.
  return word;
}

void write_npy(const FilePath& file, std::span<const double> values,
               const std::vector<Index>& shape) {
  if (std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies()) !=
      std::ssize(values)) {
    throw std::logic_error(fmt::format("{}: {} values do not have the shape ({})", file.string(),
                                       values.size(), fmt::join(shape, ", ")));
  }
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  write_file(file, {format_npy_header(shape), bytes});
}

}  // namespace glmsweep::io
