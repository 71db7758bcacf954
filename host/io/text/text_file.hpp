// A file as lines of UTF-8.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "glmsweep/api.hpp"
#include "host/io/text/file.hpp"
#include "host/io/text/unicode.hpp"

namespace glmsweep::io {

class TextFile {
 public:
  /// With an encoding, the whole file is converted now and held. Throws InputError.
  explicit TextFile(FilePath path, const std::string& encoding = {});

  const FilePath& path() const { return path_; }

 private:
  friend class LineReader;

  FilePath path_;
  std::shared_ptr<const char[]> converted_;
  std::size_t size_ = 0;
};

/// Lines end in LF, CRLF or CR. A byte-order mark is left out.
class LineReader {
 public:
  /// `file` must outlive this. The first `skipped` lines are passed over.
  explicit LineReader(const TextFile& file, Index skipped = 0);

  /// The next lines, which lie together in memory; none only at the end. They are valid until all
  /// have been skipped and more are asked for. Throws InputError for bytes that are not text.
  std::span<const std::string_view> ahead();
  void skip(Index count) { line_ += count; }
  /// Takes the next line.
  std::optional<std::string_view> next();
  /// The number of the last line that was taken or skipped, from 1.
  Index line() const { return line_; }

 private:
  /// Text up to a line feed or the end.
  std::string_view read_block();

  const TextFile& file_;
  std::ifstream stream_;
  /// The last block, and after it the start of the next.
  std::string buffer_;
  std::string_view unread_;
  /// It grows, so that a look at the first lines stays cheap.
  std::size_t block_bytes_ = 1 << 14;
  std::vector<std::string_view> lines_;
  Index lines_before_ = 0;
  Index line_ = 0;
};

inline std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

}  // namespace glmsweep::io
