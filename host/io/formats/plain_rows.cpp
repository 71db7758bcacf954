#include "host/io/formats/plain_rows.hpp"

#include <fast_float/fast_float.h>

#include <cmath>
#include <cstring>

#include "host/base/host_limits.hpp"

namespace glmsweep::io {
namespace {

/// The end of a cell that is not wanted, or null if its quotes need a real parser.
const char* end_of_cell(const char* at, const char* end, char separator) {
  if (at < end && *at == '"') {
    at = std::find(at + 1, end, '"');
    return at < end ? at + 1 : nullptr;
  }
  const auto stops = [=](char letter) {
    return letter == separator || letter == '"' || letter == '\t';
  };
  return std::find_if(at, end, stops);
}

}  // namespace

PlainRows::PlainRows(const TableLayout& layout, const MissingMarks& marks,
                     std::span<const WantedColumn> wanted, int threads)
    : marks_(marks),
      separator_(layout.separator),
      threads_(std::min(detail::threads_for(threads), detail::usable_processors())),
      width_(std::ssize(wanted)),
      places_(layout.columns.size(), -1) {
  for (Index k = 0; k < width_; ++k) places_[wanted[k].column] = k;
}

bool PlainRows::parse(std::string_view line, char decimal, double* row) const {
  const fast_float::parse_options format(fast_float::chars_format::general, decimal);
  const char* at = line.data();
  const char* const end = at + line.size();
  const auto skip_spaces = [&] {
    while (at < end && *at == ' ') ++at;
  };
  for (const Index& place : places_) {
    if (&place != places_.data()) {
      if (separator_ != ' ') skip_spaces();
      if (at == end || *at != separator_) return false;
      ++at;
    }
    skip_spaces();
    if (place < 0) {
      if (separator_ == ' ' && at == end) return false;
      at = end_of_cell(at, end, separator_);
      if (at == nullptr) return false;
      continue;
    }
    const auto [after, error] = fast_float::from_chars_advanced(at, end, row[place], format);
    if (error != std::errc() || !std::isfinite(row[place]) || marks_.has(row[place])) return false;
    at = after;
  }
  skip_spaces();
  return at == end || (allows_final_separator_ && at + 1 == end && *at == separator_);
}

void PlainRows::parse_block(std::span<const std::string_view> lines, std::optional<char> decimal) {
  constexpr Index kMinSharedCells = 20'000;
  const Index count = std::ssize(lines);
  is_plain_.resize(count);
  // No line has a zero byte, so that stands for no mark.
  const char mark = decimal && *decimal != separator_ ? *decimal : '\0';
#pragma omp parallel for schedule(guided) \
    num_threads(threads_) if (count * width_ > kMinSharedCells)
  for (Index k = 0; k < count; ++k) {
    is_plain_[k] = static_cast<char>(parse(lines[k], mark, rows_ + k * width_));
  }
}

Index PlainRows::take(LineReader& lines, double* out,
                      const std::function<std::optional<char>()>& find_decimal) {
  const std::span<const std::string_view> ahead = lines.ahead();
  if (ahead.empty() || width_ == 0) return 0;
  if (lines.line() >= lines_before_ + std::ssize(is_plain_)) {
    lines_before_ = lines.line();
    rows_ = out;
    parse_block(ahead, find_decimal());
  }
  const auto first = is_plain_.begin() + (lines.line() - lines_before_);
  const Index count = std::find(first, is_plain_.end(), 0) - first;
  // Empty lines, and rows of several lines, leave gaps.
  const double* parsed = rows_ + (first - is_plain_.begin()) * width_;
  if (parsed != out) std::memmove(out, parsed, count * width_ * sizeof(double));
  lines.skip(count);
  return count;
}

}  // namespace glmsweep::io
