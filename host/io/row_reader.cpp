#include "host/io/row_reader.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <new>

namespace glmsweep::io {

std::string_view Row::operator[](Index column) const {
  if (column >= size()) return {};
  const auto at = static_cast<std::size_t>(column);
  const std::size_t start = at == 0 ? 0 : ends_[at - 1];
  return {text_.data() + start, ends_[at] - start};
}

Index Row::filled_size() const {
  Index filled = size();
  while (filled > 0 && (*this)[filled - 1].empty()) --filled;
  return filled;
}

void RowReader::FreeParser::operator()(csv_parser* parser) const {
  csv_free(parser);
  delete parser;
}

RowReader::RowReader(const FilePath& file, char separator)
    : file_(file), stream_(open_input(file)), separator_(separator), parser_(new csv_parser{}) {
  // Strict, because a stray quote would otherwise swallow the rows up to the next one.
  csv_init(parser_.get(), CSV_STRICT | CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
}

void RowReader::add_cell(void* text, std::size_t size, void* reader) {
  auto& self = *static_cast<RowReader*>(reader);
  if (text == nullptr && self.separator_ == ' ') return;  // Between two spaces of one run.
  // libcsv trims the padding outside quotes; this is for the padding inside them.
  std::string_view cell(static_cast<const char*>(text), size);
  while (cell.starts_with(' ')) cell.remove_prefix(1);
  while (cell.ends_with(' ')) cell.remove_suffix(1);
  self.row_.text_ += cell;
  self.row_.ends_.push_back(self.row_.text_.size());
}

void RowReader::end_row(int /*terminator*/, void* reader) {
  static_cast<RowReader*>(reader)->row_ended_ = true;
}

bool RowReader::fill_buffer() {
  if (!std::getline(stream_, buffer_)) return false;
  if (buffer_.find('\0') != std::string::npos) {
    refuse(file_, fmt::format("line {} is not UTF-8 text (is the file UTF-16, compressed or a "
                              "spreadsheet?); save it as CSV in UTF-8, or as .npy",
                              line_ + 1));
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  parsed_ = line_ == 0 && buffer_.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  if (!buffer_.ends_with('\r')) buffer_ += '\n';
  std::replace(buffer_.begin(), buffer_.end(), '\r', '\n');
  if (separator_ == ' ') std::replace(buffer_.begin(), buffer_.end(), '\t', ' ');
  return true;
}

// libcsv gets a line at a time, so that at most one row ends in a call and its line is known.
bool RowReader::parse_line() {
  if (parsed_ >= buffer_.size() && !fill_buffer()) return false;
  const std::size_t size = buffer_.find('\n', parsed_) + 1 - parsed_;
  ++line_;
  if (csv_parse(parser_.get(), buffer_.data() + parsed_, size, add_cell, end_row, this) != size) {
    if (csv_error(parser_.get()) != CSV_EPARSE) throw std::bad_alloc();
    refuse(file_, fmt::format("the row on line {} has a stray or unclosed quote; put the whole "
                              "cell in quotes, and double the quotes inside it",
                              row_.line_));
  }
  parsed_ += size;
  return true;
}

const Row* RowReader::next() {
  do {
    row_.text_.clear();
    row_.ends_.clear();
    row_.line_ = line_ + 1;
    row_ended_ = false;
    if (!parse_line()) return nullptr;
    while (!row_ended_) {
      if (!parse_line()) refuse(file_, fmt::format("line {} has an unclosed quote", row_.line_));
    }
  } while (row_.text_.empty());
  return &row_;
}

}  // namespace glmsweep::io
