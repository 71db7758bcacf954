#include "host/io/formats/levels.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "host/base/batches.hpp"
#include "host/io/text/pipes.hpp"
#include "host/io/text/unicode.hpp"

namespace glmsweep::io {
namespace {

/// An example, if most cells are digits in one pattern, as "72 kg" and "2024-01-31" are.
const Sighting* find_common_pattern(const Levels& levels, Index cells) {
  std::map<std::string, Index> counts;
  for (const Sighting& level : levels) {
    if (level.text.find_first_of("0123456789") != level.text.find_first_not_of("+-")) continue;
    std::string pattern = level.text;
    std::erase_if(pattern,
                  [](char letter) { return std::strchr("0123456789+-.,", letter) != nullptr; });
    counts[pattern] += level.count;
    if (2 * counts[pattern] > cells) return &level;
  }
  return nullptr;
}

/// A column that writes true and false in one of the usual styles keeps it. Any other gets lower
/// case, so that each has one spelling, and false sorts first.
void unify_truths(Levels& levels) {
  for (const auto& style : {std::pair("FALSE", "TRUE"), std::pair("False", "True")}) {
    const auto conforms = [&](const Sighting& level) {
      return level.text == style.first || level.text == style.second ||
             !parse_truth(level.text).has_value();
    };
    if (std::ranges::all_of(levels, conforms)) return;
  }
  for (Sighting& level : levels) {
    if (const auto truth = parse_truth(level.text)) level.text = *truth ? "true" : "false";
  }
}

std::string quote_with_place(const Sighting& cell, bool is_text) {
  return fmt::format("{} on {} {}", quote(cell.text), is_text ? "line" : "row", cell.line);
}

}  // namespace

double LevelFinder::add(Index line, std::string_view cell) {
  const auto [entry, is_new] = numbers_.try_emplace(std::string(cell), std::ssize(levels_));
  if (is_new) levels_.emplace_back();
  levels_[entry->second].add(line, cell);
  return static_cast<double>(entry->second);
}

void LevelFinder::finish(Table& table, Index column, Reading reading) && {
  const bool are_numbers =
      reading != Reading::text && std::ranges::all_of(levels_, [](const Sighting& level) {
        return exact_number(level.text).has_value();
      });
  if (reading != Reading::text) unify_truths(levels_);
  std::vector<double> values(levels_.size());
  std::map<double, std::string> spellings;
  bool has_warned = false;
  for (size_t k = 0; are_numbers && k < levels_.size(); ++k) {
    values[k] = *exact_number(levels_[k].text);
    const auto [earlier, is_new] = spellings.emplace(values[k], levels_[k].text);
    if (!is_new && !std::exchange(has_warned, true)) {
      table.warnings.push_back(
          fmt::format("in {} of {}, {} and {} are one number, and so count as one",
                      table.columns.describe(column), short_name(table.file),
                      quote(earlier->second), quote(levels_[k].text)));
    }
    levels_[k].text = plain_number(levels_[k].text);
  }
  std::vector<Index> order = detail::sequence(std::ssize(levels_));
  std::ranges::stable_sort(order, {},
                           [&](Index k) { return std::tie(values[k], levels_[k].text); });

  Levels& sorted = table.levels[column];
  std::vector<double> places(levels_.size());
  for (const Index k : order) {
    if (!sorted.empty() && sorted.back().text == levels_[k].text) {
      sorted.back().count += levels_[k].count;
    } else {
      sorted.push_back(std::move(levels_[k]));
    }
    places[k] = static_cast<double>(sorted.size() - 1);
  }
  for (Index row = 0; row < table.rows(); ++row) {
    const double seen = table.at(row, column);
    if (!std::isnan(seen))
      table.cells.set(row, table.places[column], places[static_cast<Index>(seen)]);
  }
}

std::string describe_stray_words(const Sighting& words, Index numbers, bool is_text) {
  return fmt::format("has {}, but {} is not a finite number{}", counted(numbers, "number"),
                     quote_with_place(words, is_text),
                     words.count > 1 ? fmt::format(", nor are {} more", words.count - 1) : "");
}

std::optional<std::string> doubt_levels(const Levels& levels, bool is_text) {
  constexpr Index kFewLevels = 4;
  constexpr Index kMaxBands = 12;  // Such as "18-24" or "36 months".
  Index cells = 0;
  Index numbers = 0;
  Index number_levels = 0;
  Index decorated_cells = 0;
  Index crowded_cells = 0;
  Sighting words;
  for (const Sighting& level : levels) {
    cells += level.count;
    decorated_cells += is_decorated_number(level.text) ? level.count : 0;
    crowded_cells += is_several_numbers(level.text) ? level.count : 0;
    if (is_number(level.text)) {
      numbers += level.count;
      ++number_levels;
    } else if (words.count == 0 || level.line < words.line) {
      words = {words.count + level.count, level.line, level.text};
    } else {
      words.count += level.count;
    }
  }
  const Index count = std::ssize(levels);
  if (numbers < cells && 2 * number_levels > count)
    return describe_stray_words(words, numbers, is_text);
  if (2 * crowded_cells > cells) {
    return fmt::format("has several numbers in a cell, such as {}{}",
                       quote_with_place(words, is_text),
                       is_text ? "; if spaces separate columns too, give --separator space" : "");
  }
  if (2 * decorated_cells > cells) {
    const Sighting& example = words.count > 0 ? words : levels[0];
    return fmt::format(
        "has numbers with a unit or grouping, such as {}; write plain numbers{}",
        quote_with_place(example, is_text),
        is_text ? ", or give --decimal point or comma if the other one separates thousands" : "");
  }
  if (const Sighting* example = count > kMaxBands ? find_common_pattern(levels, cells) : nullptr) {
    return fmt::format(
        "has {} different dates or numbers with a unit, such as {}; write plain numbers", count,
        quote_with_place(*example, is_text));
  }
  if (count > kFewLevels && 2 * count > cells) {
    return fmt::format("looks like an identifier: it has {} different texts in {} rows, such as {}",
                       count, cells, quote(words.text));
  }
  return std::nullopt;
}

std::optional<std::string> warn_of_look_alikes(const Table& table, Index column) {
  std::map<std::wstring, std::string> first_spelling;
  for (const std::string& level : table.level_names(column)) {
    const auto [earlier, is_new] = first_spelling.emplace(fold_appearance(level), level);
    if (is_new) continue;
    const bool differs_in_form = fold_accent_forms(level) == fold_accent_forms(earlier->second);
    return fmt::format(
        "in {} of {}, {} and {} look alike but count as different; {}",
        table.columns.describe(column), short_name(table.file), quote(earlier->second),
        quote(level),
        differs_in_form
            ? "their accents are encoded in two ways, so convert the file to Unicode's form NFC"
            : "if they are one, spell them the same");
  }
  return std::nullopt;
}

}  // namespace glmsweep::io
