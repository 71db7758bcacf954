#include "host/data/indicators.hpp"

#include <algorithm>

#include "host/arrays/on_host.hpp"

namespace glmsweep::detail {

std::vector<Term> without_powers_of_indicators(std::vector<Term> terms, const MatrixView& x,
                                               const Target& target, Collective& ranks) {
  if (std::ssize(terms) == x.columns()) return terms;
  std::vector<double> is_indicator(x.columns(), 1);
  for_each_block(x, [&](Index first, const MatrixView& rows) {
    for (Index i = 0; i < rows.rows(); ++i) {
      if (target.weight(first + i) == 0) continue;
      for_each_entry(rows, i, [&](Index j, double value) {
        if (value != 0 && value != 1) is_indicator[j] = 0;
      });
    }
    return std::ranges::count(is_indicator, 1) > 0;
  });
  ranks.min(is_indicator);

  // A term's features ascend, so a repeated one stands beside itself.
  const auto repeats_indicator = [&](Index a, Index b) { return a == b && is_indicator[a] == 1; };
  for (Term& term : terms) {
    if (std::ranges::adjacent_find(term, repeats_indicator) != term.end()) term.clear();
  }
  return terms;
}

}  // namespace glmsweep::detail
