#include "host/io/text/totals.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "host/io/text/unicode.hpp"

namespace glmsweep::io {
namespace {

/// The sum of many values nearly always exceeds each of a few of them, and an ordinary row seldom
/// does. So this spares a long table a pass over its cells.
bool may_end_in_sum(const MatrixView& cells, Index column) {
  constexpr Index kProbes = 32;
  const Index last = cells.rows() - 1;
  if (last < kProbes * kProbes) return true;
  const double size = std::abs(cells(last, column));
  for (Index k = 0; k < kProbes; ++k) {
    if (std::abs(cells(k * last / kProbes, column)) >= size) return false;
  }
  return true;
}

/// `tolerance` is relative to the sum. Too few terms other than 0 would match by chance.
bool ends_in_sum(const MatrixView& cells, Index column, double tolerance, Index min_terms) {
  const Index last = cells.rows() - 1;
  double sum = 0;
  Index terms = 0;
  for (Index row = 0; row < last; ++row) {
    const double value = cells(row, column);
    if (std::isnan(value) || value == 0) continue;
    sum += value;
    ++terms;
  }
  return terms >= min_terms && std::abs(cells(last, column) - sum) < tolerance * std::abs(sum);
}

}  // namespace

bool is_label_of_totals(std::string_view cell) {
  const std::set<std::wstring> words = {L"total", L"totals",  L"grand total",
                                        L"sum",   L"average", L"mean"};
  return words.contains(fold_case(cell));
}

bool ends_in_sums(const MatrixView& cells, std::span<const Index> columns) {
  constexpr Index kMaxColumns = 16;
  constexpr double kRounding = 0.01;
  constexpr double kExact = 1e-9;
  std::vector<Index> filled;
  for (const Index column : columns) {
    if (!std::isnan(cells(cells.rows() - 1, column))) filled.push_back(column);
  }
  // In a wide table, a few columns from all over it stand for the rest.
  const Index tried = std::min(std::ssize(filled), kMaxColumns);
  std::vector<Index> likely;
  for (Index k = 0; k < tried; ++k) {
    const Index column = filled[k * std::ssize(filled) / tried];
    if (may_end_in_sum(cells, column)) likely.push_back(column);
  }
  if (2 * std::ssize(likely) < tried) return false;
  const auto count_sums = [&](double tolerance, Index min_terms) {
    return std::ranges::count_if(
        likely, [&](Index column) { return ends_in_sum(cells, column, tolerance, min_terms); });
  };
  const Index sums = count_sums(kRounding, 3);
  // One column alone is weak evidence, so it must be longer, and match exactly.
  return 2 * sums >= tried && (sums > 1 || count_sums(kExact, 8) > 0);
}

}  // namespace glmsweep::io
