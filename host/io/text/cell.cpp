#include "host/io/text/cell.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/io/text/unicode.hpp"

namespace glmsweep::io {

std::optional<double> parse_number(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  const char* last = cell.data() + cell.size();
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<double> parse_number(std::string_view cell, char decimal) {
  const char grouping = decimal == '.' ? ',' : '.';
  std::string plain(cell);
  if (const std::size_t first = plain.find(grouping); first != std::string::npos) {
    const std::size_t start = plain.find_first_not_of("+-");
    const std::size_t end = std::min(plain.find(decimal), plain.size());
    if (first == start || first > start + 3 || plain[start] == '0' || first > end ||
        (end - first) % 4 != 0) {
      return std::nullopt;
    }
    for (std::size_t at = start; at < plain.size(); ++at) {
      const bool needs_mark = at >= first && at < end && (at - first) % 4 == 0;
      const bool is_digit = plain[at] >= '0' && plain[at] <= '9';
      if (needs_mark ? plain[at] != grouping : !is_digit && at != end) return std::nullopt;
    }
    std::erase(plain, grouping);
  }
  if (plain.ends_with(',')) return std::nullopt;  // As in the list "1, 2".
  std::ranges::replace(plain, ',', '.');
  return parse_number(plain);
}

std::optional<double> exact_number(std::string_view cell) {
  const auto number = parse_number(cell);
  return number && std::abs(*number) < 0x1p53 ? std::optional(*number + 0.0) : std::nullopt;
}

std::string plain_number(std::string_view cell) {
  const auto number = exact_number(cell);
  return number ? fmt::format("{}", *number) : std::string(cell);
}

bool is_number(std::string_view cell) {
  return parse_number(cell) || parse_number(cell, ',') || parse_number(cell, '.');
}

bool is_decorated_number(std::string_view cell) {
  std::string plain(cell);
  for (const std::string_view decoration :
       {"$", "€", "£", "¥", "₹", "%", " ", "'", "’", "(", ")", "\u2212", "\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = plain.find(decoration, at)) != std::string::npos;) {
      plain.erase(at, decoration.size());
    }
  }
  return is_number(plain);
}

bool is_several_numbers(std::string_view cell) {
  Index numbers = 0;
  bool may_be_groups = true;
  for (std::string_view rest = cell; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (!word.empty() && !is_number(word)) return false;
    const bool is_group = std::min(word.find_first_not_of("0123456789"), word.size()) == 3;
    may_be_groups = may_be_groups && (numbers == 0 || is_group) &&
                    (rest.empty() || word.find_first_of(".,") == std::string_view::npos);
    numbers += word.empty() ? 0 : 1;
  }
  return numbers > 1 && !may_be_groups;
}

std::optional<bool> parse_truth(std::string_view cell) {
  const auto is = [&](std::string_view word) {
    return cell.size() == word.size() && strncasecmp(cell.data(), word.data(), word.size()) == 0;
  };
  if (is("true")) return true;
  return is("false") ? std::optional(false) : std::nullopt;
}

std::wstring level_key(std::string_view cell) {
  if (const auto truth = parse_truth(cell)) return *truth ? L"true" : L"false";
  return fold_accent_forms(plain_number(cell));
}

MissingMarks::MissingMarks(std::vector<std::string> own) : words_(std::move(own)) {
  for (const std::string& word : words_) {
    if (const auto number = parse_number(word)) numbers_.push_back(*number);
  }
  words_.insert(words_.end(), {"", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "-nan",
                               "#N/A", "NULL", "null"});
}

bool MissingMarks::has(std::string_view cell) const {
  return std::find(words_.begin(), words_.end(), cell) != words_.end();
}

bool is_whole(double value) { return std::abs(value) < 0x1p53 && value == std::floor(value); }

}  // namespace glmsweep::io
