// Parallel work over a problem's rows whose result does not depend on the number of threads.
#pragma once

#include <algorithm>
#include <exception>
#include <type_traits>
#include <vector>

#include "host/reference/problem.hpp"

namespace glmsweep::reference {

/// Cuts the rows into stripes by the problem's shape alone, and returns work(first, last) of each.
/// A stripe has at least 8 rows a column, so a square matrix for each stays well below X in size.
template <class Work>
auto map_stripes(const Problem& problem, const Work& work) {
  constexpr Index kMostStripes = 32;
  const Index fewest_rows = std::max<Index>(8 * problem.columns(), 8192);
  const Index stripes = std::clamp<Index>(problem.rows() / fewest_rows, 1, kMostStripes);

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
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
  return results;
}

}  // namespace glmsweep::reference
