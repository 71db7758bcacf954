#include "host/data/sparse_terms.hpp"

namespace glmsweep::detail {

double count_term_entries(const MatrixView& x, int degree) {
  double total = 0;
  for (Index i = 0; i < x.rows(); ++i) {
    double with_constant = 1;  // entries + degree choose degree
    for (int d = 1; d <= degree; ++d)
      with_constant = with_constant * static_cast<double>(sparse_row(x, i).size() + d) / d;
    total += with_constant - 1;
  }
  return total;
}

SparseRows form_terms(const MatrixView& x, std::span<const Term> terms,
                      std::span<const Index> kept) {
  // A row needs to look only at the terms that start with one of its features.
  std::vector<Coordinate> firsts;
  for (Index k = 0; k < std::ssize(kept); ++k) {
    if (const Term& term = terms[kept[k]]; !term.empty())
      firsts.push_back({static_cast<SparseIndex>(term[0]), static_cast<SparseIndex>(k), 1});
  }
  const SparseRows by_feature = to_sparse_rows(firsts, x.columns(), std::ssize(kept));
  std::vector<double> row(x.columns());
  SparseRows out{std::ssize(kept)};
  for (Index i = 0; i < x.rows(); ++i) {
    for_each_entry(x, i, [&](Index j, double value) { row[j] = value; });
    for (const Index j : sparse_row(x, i).columns) {
      for (const Index k : sparse_row(by_feature.view(), j).columns) {
        double product = 1;
        for (const Index feature : terms[kept[k]])
          product = row[feature] == 0 ? 0 : product * row[feature];
        if (product != 0) out.add(k, product);
      }
    }
    out.end_unsorted_row();
    for (const Index j : sparse_row(x, i).columns) row[j] = 0;
  }
  return out;
}

}  // namespace glmsweep::detail
