#include "host/io/formats/npy_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>
#include <utility>

namespace glmsweep::io {
namespace {

// NumPy's own reader stops here too. The header of a matrix takes about 120 bytes.
constexpr std::size_t kMaxHeaderBytes = 10000;

/// Parses {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), } with its keys in any order.
class DictParser {
 public:
  DictParser(std::string_view text, FilePath file) : rest_(text), file_(std::move(file)) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string> keys;
    require(take("{"));
    while (!take("}")) {
      const std::string key = quoted();
      require(keys.insert(key).second && take(":"));
      if (key == "descr") {
        if (take("[")) refuse(file_, "structured arrays are not supported; save a plain matrix");
        header.dtype = quoted();
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        require(header.fortran_order || take("False"));
      } else {
        require(key == "shape");
        header.shape = tuple();
      }
      take(",");
    }
    require(keys.size() == 3);
    return header;
  }

 private:
  void require(bool condition) const {
    if (!condition) refuse(file_, "the .npy header is damaged");
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string quoted() {
    require(take("'") || take("\""));
    const std::size_t end = rest_.find_first_of("'\"");
    require(end != std::string_view::npos);
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::vector<Index> tuple() {
    std::vector<Index> sizes;
    require(take("("));
    while (!take(")")) {
      Index size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      require(error == std::errc() && size >= 0);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      sizes.push_back(size);
      take("L");  // Python 2 wrote long integers so.
      require(take(",") || rest_.starts_with(')'));
    }
    return sizes;
  }

  std::string_view rest_;
  FilePath file_;
};

std::string read_bytes(std::istream& stream, std::size_t count, const FilePath& file) {
  std::string bytes(count, '\0');
  if (!stream.read(bytes.data(), std::ssize(bytes))) refuse(file, "the .npy header is cut short");
  return bytes;
}

}  // namespace

NpyHeader read_npy_header(std::istream& stream, const FilePath& file) {
  if (read_bytes(stream, kNpyMagic.size(), file) != kNpyMagic) {
    refuse(file, "this is not a .npy file; write one with numpy.save");
  }
  const int version = static_cast<unsigned char>(read_bytes(stream, 2, file).front());
  if (version < 1 || version > 3) {
    refuse(file, fmt::format(".npy format version {} is not supported (1 to 3 are)", version));
  }
  std::size_t length = 0;
  int shift = 0;
  for (const char byte : read_bytes(stream, version == 1 ? 2 : 4, file)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (length > kMaxHeaderBytes) {
    refuse(file, fmt::format("the .npy header claims {} bytes, and the limit is {}", length,
                             kMaxHeaderBytes));
  }
  return DictParser(read_bytes(stream, length, file), file).parse();
}

std::string format_npy_header(std::span<const Index> shape, std::string_view type) {
  constexpr std::size_t kPrefixBytes = 10;
  constexpr std::size_t kAlignment = 64;
  std::string dict = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 std::endian::native == std::endian::little ? '<' : '>', type,
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  dict.append(kAlignment - 1 - (kPrefixBytes + dict.size()) % kAlignment, ' ');
  dict += '\n';
  std::string header(kNpyMagic);
  header += {1, 0, static_cast<char>(dict.size() % 256), static_cast<char>(dict.size() / 256)};
  return header + dict;
}

}  // namespace glmsweep::io
