// The team of kernels/kernel.hpp as plain loops, which count their iterations.
#pragma once

#include <algorithm>

#include "kernels/kernel.hpp"

namespace glmsweep::detail {

class CountingTeam {
 public:
  Index iterations() const { return iterations_; }

  template <class F>
  void for_each(Index n, F f) {
    iterations_ += std::max<Index>(n, 0);
    for (Index i = 0; i < n; ++i) f(i);
  }
  template <class F>
  void for_each(Entries all, F f) {
    for (Index c = 0; c < all.columns; ++c) {
      if (all.has_column(c)) for_each(all.rows, [&](Index i) { f(i, c); });
    }
  }

  template <class Range, class F>
  double sum(Range range, F f) {
    double total = 0;
    for_each(range, [&](auto... place) { total += f(place...); });
    return total;
  }
  template <class Range, class F>
  Triple sum3(Range range, F f) {
    Triple total{0, 0, 0};
    for_each(range, [&](auto... place) {
      const Triple term = f(place...);
      total = {total.first + term.first, total.second + term.second, total.third + term.third};
    });
    return total;
  }
  template <class Range, class F>
  double max(Range range, F f) {
    double largest = 0;
    for_each(range, [&](auto... place) { largest = greater<double>(largest, f(place...)); });
    return largest;
  }

  template <class T, class Step>
  void fold_rows(Index rows, Index columns, T* values, Step step) {
    for (Index c = 0; c < columns; ++c)
      for_each(rows, [values, own = step(c)](Index i) { values[i] = own(values[i], i); });
  }
  template <class Term, class Use>
  void sum_columns(Index rows, Index columns, Term term, Use use) {
    for (Index c = 0; c < columns; ++c)
      use(c, static_cast<decltype(term(c)(0))>(sum(rows, term(c))));
  }

  template <class T, class Line, class Use>
  void gather_sums(Index count, Line line, Matrix<T> in, Index first, Use use) {
    for_each(Entries{in.rows, count}, [&](Index lane, Index k) {
      const SparseLine<T> own = line(k);
      const double total =
          sum(own.count, [&](Index e) { return own.values[e] * in(lane, own.indices[e] - first); });
      use(k, [&](auto f) { f(lane, static_cast<T>(total)); });
    });
  }

  template <class Columns>
  void combine(Index count, Columns column, const double* weights, double* out, Index n) {
    std::fill_n(out, n, 0);
    for (Index c = 0; c < count; ++c) {
      const Column own = column(c);
      for_each(own.height, [&, weight = weights[c]](Index i) { out[i] += weight * own.data[i]; });
    }
  }
  template <class Columns>
  void project_and_combine(Index count, Columns column, Mat in, Mat weights, Mat out) {
    for (Index k = 0; k < in.cols; ++k) {
      for (Index c = 0; c < count; ++c) {
        const Column own = column(c);
        weights(c, k) = sum(own.height, [&](Index i) { return own.data[i] * in(i, k); });
      }
      combine(count, column, weights.column(k), out.column(k), out.rows);
    }
  }

  template <class F>
  void vectorised(F f) {
    f(*this);
  }
  template <class F>
  void once(F f) {
    for_each(1, [&](Index) { f(); });
  }

 private:
  Index iterations_ = 0;
};

}  // namespace glmsweep::detail
