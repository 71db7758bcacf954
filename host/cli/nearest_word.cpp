#include "host/cli/nearest_word.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "host/io/text/unicode.hpp"

namespace glmsweep::cli {
namespace {

std::wstring without_joins(std::string_view word) {
  std::wstring letters = io::fold_case(word);
  std::erase_if(letters,
                [](wchar_t letter) { return letter == L'-' || letter == L'_' || letter == L'.'; });
  return letters;
}

/// The least number of letters to add, drop, change or swap with a neighbour (optimal string
/// alignment).
std::size_t edit_distance(const std::wstring& from, const std::wstring& to) {
  std::vector edits(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      std::size_t& least = edits[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      least = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                        edits[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        least = std::min(least, edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

}  // namespace

std::string nearest_word(std::string_view typed, std::span<const std::string> words) {
  // What glmnet and scikit-learn call some of the options.
  static const std::map<std::wstring, std::string> other_names = {
      {L"alpha", "--l1-ratio"}, {L"alphas", "--lambdas"},    {L"cv", "--folds"},
      {L"nfolds", "--folds"},   {L"njobs", "--threads"},     {L"randomstate", "--seed"},
      {L"scoring", "--metric"}, {L"typemeasure", "--metric"}};
  const std::wstring own = without_joins(typed);
  if (const auto known = other_names.find(own);
      known != other_names.end() && std::ranges::count(words, known->second) > 0) {
    return known->second;
  }
  return std::ranges::min(words, {}, [&](const std::string& word) {
    const std::wstring other = without_joins(word);
    const std::size_t edits = edit_distance(own, other);
    // An abbreviation such as --sep, or a longer form such as --output, is as near as one slip.
    const bool shares_start =
        other.starts_with(own) || (other.size() > 2 && own.starts_with(other));
    return std::pair(shares_start ? std::min<std::size_t>(edits, 1) : edits, edits);
  });
}

}  // namespace glmsweep::cli
