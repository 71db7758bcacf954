#include "host/io/text/row_reader.hpp"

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

RowReader::RowReader(const TextFile& file, char separator, Index skipped_lines)
    : file_(file.path()),
      lines_(file, skipped_lines),
      separator_(separator),
      parser_(new csv_parser{}) {
  // Strict, because a stray quote would otherwise swallow the rows up to the next one.
  csv_init(parser_.get(), CSV_STRICT | CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
}

void RowReader::add_cell(void* text, std::size_t size, void* reader) {
  auto& self = *static_cast<RowReader*>(reader);
  if (text == nullptr && self.separator_ == ' ') return;  // Between two spaces of one run.
  // libcsv trims the padding outside quotes; this is for the rest, and for no-break spaces.
  std::string_view cell(static_cast<const char*>(text), size);
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  while (!cell.empty() &&
         (cell[0] == ' ' || (cell[0] == kNoBreakSpace[0] && cell.starts_with(kNoBreakSpace)))) {
    cell.remove_prefix(cell[0] == ' ' ? 1 : 2);
  }
  while (!cell.empty() && (cell.back() == ' ' ||
                           (cell.back() == kNoBreakSpace[1] && cell.ends_with(kNoBreakSpace)))) {
    cell.remove_suffix(cell.back() == ' ' ? 1 : 2);
  }
  self.row_.text_ += cell;
  self.row_.ends_.push_back(self.row_.text_.size());
}

void RowReader::end_row(int /*terminator*/, void* reader) {
  static_cast<RowReader*>(reader)->row_ended_ = true;
}

// libcsv gets a line at a time, so that at most one row ends in a call and its line is known.
bool RowReader::parse_line() {
  const auto line = lines_.next();
  if (!line) return false;
  buffer_.assign(*line).push_back('\n');
  if (separator_ == ' ') std::ranges::replace(buffer_, '\t', ' ');
  const std::size_t size = buffer_.size();
  if (csv_parse(parser_.get(), buffer_.data(), size, add_cell, end_row, this) != size) {
    if (csv_error(parser_.get()) != CSV_EPARSE) throw std::bad_alloc();
    refuse(file_, fmt::format("the row on line {} has a stray or unclosed quote; put the whole "
                              "cell in quotes, and double the quotes inside it, or --skip a title",
                              row_.line_));
  }
  return true;
}

const Row* RowReader::next() {
  row_.empty_rows_ = row_.blank_lines_ = 0;
  do {
    row_.text_.clear();
    row_.ends_.clear();
    row_.line_ = lines_.line() + 1;
    row_ended_ = false;
    if (!parse_line()) return nullptr;
    while (!row_ended_) {
      if (!parse_line()) refuse(file_, fmt::format("line {} has an unclosed quote", row_.line_));
    }
    if (row_.text_.empty()) ++(row_.size() > 0 ? row_.empty_rows_ : row_.blank_lines_);
  } while (row_.text_.empty());
  return &row_;
}

}  // namespace glmsweep::io
