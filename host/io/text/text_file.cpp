#include "host/io/text/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>

#include "glmsweep/errors.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {

TextFile::TextFile(FilePath path, const std::string& encoding) : path_(std::move(path)) {
  if (encoding.empty()) return;
  constexpr std::size_t kMaxBytesPerByte = 3;
  std::ifstream stream = open_input(path_);
  std::string bytes(input_bytes(path_), '\0');
  stream.read(bytes.data(), std::ssize(bytes));
  auto text = std::make_unique_for_overwrite<char[]>(kMaxBytesPerByte * bytes.size());

  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw InputError(
        fmt::format("--encoding: {} is not known; `iconv -l` lists the names, such as latin1, "
                    "cp1252 and utf-16",
                    quote(encoding)));
  }
  char* in = bytes.data();
  char* out = text.get();
  std::size_t unread = bytes.size();
  std::size_t room = kMaxBytesPerByte * bytes.size();
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread > 0) {
    refuse(path_, fmt::format("line {} is not valid {}; check --encoding",
                              std::count(text.get(), out, '\n') + 1, encoding));
  }
  size_ = out - text.get();
  converted_ = std::move(text);
}

LineReader::LineReader(const TextFile& file, Index skipped)
    : file_(file), unread_(file.converted_.get(), file.size_) {
  if (!file.converted_) stream_ = open_input(file.path());
  while (line_ < skipped && next()) continue;
}

std::string_view LineReader::read_block() {
  constexpr std::size_t kMaxBlockBytes = 1 << 20;
  block_bytes_ = std::min(2 * block_bytes_, kMaxBlockBytes);
  std::size_t end = 0;
  if (file_.converted_) {
    end = unread_.find('\n', block_bytes_);
  } else {
    std::size_t size = unread_.size();
    std::ranges::copy(unread_, buffer_.begin());
    do {
      buffer_.resize(std::max(buffer_.size(), size + block_bytes_));
      stream_.read(buffer_.data() + size, static_cast<std::streamsize>(block_bytes_));
      const std::size_t found =
          std::string_view(buffer_.data() + size, stream_.gcount()).rfind('\n');
      end = found == std::string_view::npos ? found : size + found;
      size += stream_.gcount();
    } while (end == std::string_view::npos && stream_);
    unread_ = {buffer_.data(), size};
  }
  const std::string_view block = unread_.substr(0, end == std::string_view::npos ? end : end + 1);
  unread_.remove_prefix(block.size());
  return block;
}

std::span<const std::string_view> LineReader::ahead() {
  if (line_ < lines_before_ + std::ssize(lines_))
    return std::span(lines_).subspan(line_ - lines_before_);
  lines_.clear();
  lines_before_ = line_;
  std::string_view block = read_block();
  if (const std::size_t zero = block.find('\0'); zero != std::string_view::npos) {
    refuse(file_.path(),
           fmt::format("line {} is not UTF-8 text; for UTF-16 give --encoding utf-16, unpack a "
                       "compressed file, and save a spreadsheet as CSV",
                       line_ + 1 + std::ranges::count(block.substr(0, zero), '\n')));
  }
  if (line_ == 0) block = without_byte_order_mark(block);
  const bool has_returns = block.find('\r') != std::string_view::npos;
  while (!block.empty()) {
    std::string_view text = block.substr(0, block.find('\n'));
    block.remove_prefix(std::min(text.size() + 1, block.size()));
    if (text.ends_with('\r')) text.remove_suffix(1);
    for (std::size_t at = 0; has_returns && (at = text.find('\r')) != std::string_view::npos;) {
      lines_.push_back(text.substr(0, at));
      text.remove_prefix(at + 1);
    }
    lines_.push_back(text);
  }
  return lines_;
}

std::optional<std::string_view> LineReader::next() {
  const std::span<const std::string_view> lines = ahead();
  if (lines.empty()) return std::nullopt;
  skip(1);
  return lines[0];
}

}  // namespace glmsweep::io
