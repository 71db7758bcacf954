// Parallel work over a problem's rows whose result does not depend on the number of threads.
#pragma once

#include <algorithm>
#include <exception>
#include <type_traits>
#include <vector>

#include "host/base/batches.hpp"
#include "host/reference/model/problem.hpp"

namespace glmsweep::reference {

/// Cuts the rows into stripes by the problem's shape alone, and returns work(first, last) of each.
/// A stripe has at least 8 rows a column, so a square matrix for each stays well below X in size.
template <class Work>
auto map_stripes(const Problem& problem, const Work& work) {
  constexpr Index kMaxStripes = 32;
  const Index min_rows = std::max<Index>(8 * problem.columns(), 8192);
  const Index stripes = std::clamp<Index>(problem.rows() / min_rows, 1, kMaxStripes);

  std::vector<std::invoke_result_t<Work, Index, Index>> results(stripes);
  std::vector<std::exception_ptr> failures(stripes);
#pragma omp parallel for schedule(dynamic) num_threads(problem.threads()) if (stripes > 1)
  for (Index stripe = 0; stripe < stripes; ++stripe) {
    try {
      results[stripe] =
          work(problem.rows() * stripe / stripes, problem.rows() * (stripe + 1) / stripes);
    } catch (...) {
      failures[stripe] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return results;
}

/// Calls use(start, block) on the rows from `first` to `last`, at most `block_rows` at a time. Each
/// row of a block is written by fill(row, values).
template <class Fill, class Use>
void for_each_block(Index first, Index last, Index block_rows, Index columns, const Fill& fill,
                    const Use& use) {
  Matrix block;
  for (const auto& [offset, rows] : detail::in_batches(last - first, block_rows)) {
    if (rows != block.rows()) block = Matrix(rows, columns);
    for (Index i = 0; i < rows; ++i) fill(first + offset + i, block.row(i));
    use(first + offset, block);
  }
}

/// The rows of a block that is large enough to be worth a factorisation or a rank update.
inline Index tall_block_rows(Index columns) { return std::max<Index>(4 * columns, 512); }

/// The Gram matrix of the problem's rows, each written by fill(row, values).
template <class Fill>
Matrix gram_of_rows(const Problem& problem, Index width, const Fill& fill) {
  const std::vector<Matrix> parts = map_stripes(problem, [&](Index first, Index last) {
    Matrix part(width, width);
    for_each_block(first, last, tall_block_rows(width), width, fill,
                   [&](Index /*start*/, const Matrix& block) { add_gram(block, part); });
    return part;
  });
  Matrix gram(width, width);
  for (const Matrix& part : parts) {
    for (Index i = 0; i < width; ++i) {
      for (Index j = 0; j <= i; ++j) gram(j, i) = gram(i, j) += part(i, j);
    }
  }
  return gram;
}

}  // namespace glmsweep::reference
