#include "host/io/groups.hpp"

#include <fmt/format.h>

#include <cctype>
#include <map>

#include "host/io/cell.hpp"

namespace glmsweep::io {
namespace {

/// In lower case, without spaces or a final full stop.
std::string plain_spelling(std::string_view word) {
  if (word.ends_with('.')) word.remove_suffix(1);
  std::string plain;
  for (const char letter : word) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isspace(byte) == 0) plain += static_cast<char>(std::tolower(byte));
  }
  return plain;
}

void warn_of_look_alikes(const std::map<Label, Index>& labels, std::vector<std::string>& warnings) {
  std::map<std::string, std::string_view> first_spelling;
  for (const auto& entry : labels) {
    const auto* word = std::get_if<std::string>(&entry.first);
    if (word == nullptr) continue;
    const auto [earlier, is_new] = first_spelling.emplace(plain_spelling(*word), *word);
    if (is_new) continue;
    warnings.push_back(
        fmt::format("--groups: {} and {} look alike but are different groups; if they are one, "
                    "spell them the same",
                    quote(earlier->second), quote(*word)));
    return;
  }
}

}  // namespace

std::vector<Index> read_groups(const DataFile& file, Index column,
                               std::vector<std::string>& warnings) {
  std::map<Label, Index> rank_of;
  std::vector<const Index*> rank_of_row;
  file.read_labels(column, [&](const Label& label) { rank_of_row.push_back(&rank_of[label]); });
  file.check_rows(std::ssize(rank_of_row), "--groups");
  warn_of_look_alikes(rank_of, warnings);
  Index next = 0;
  for (auto& entry : rank_of) entry.second = next++;
  std::vector<Index> ranks;
  ranks.reserve(rank_of_row.size());
  for (const Index* rank : rank_of_row) ranks.push_back(*rank);
  return ranks;
}

}  // namespace glmsweep::io
