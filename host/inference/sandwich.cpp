#include "host/inference/sandwich.hpp"

#include <cmath>
#include <numeric>
#include <unordered_map>

namespace glmsweep::detail::inference {
namespace {

/// Each row's score along each of some directions.
HostMatrix scores_along(const TermBasis& basis, const Likelihood& likelihood,
                        const HostMatrix& directions) {
  HostMatrix scores(basis.x().rows(), directions.cols);
  for (Index output = 0; output < likelihood.outputs(); ++output) {
    const HostMatrix z = basis.x().multiply(
        basis.expand(directions.block(output * basis.size(), 0, basis.size(), directions.cols)));
    run_jobs(basis.x().problem().backend, z.cols,
             [&](Index k) { likelihood.add_scores(output, z.column(k), scores.column(k)); });
  }
  return scores;
}

/// A cluster's rows may lie on several ranks, so all ranks get every cluster's sum.
HostMatrix sum_clusters(const Problem& problem, const Clusters& clusters,
                        const HostMatrix& scores) {
  std::vector<Index> numbers;
  for (const Index row : fitted_rows(problem.partition))
    numbers.push_back(clusters.of_row[problem.target().first_row() + row]);
  HostMatrix sums(clusters.count, scores.cols);
  for (Index k = 0; k < scores.cols; ++k) {
    for (Index i = 0; i < scores.rows; ++i) sums(numbers[i], k) += scores(i, k);
  }
  problem.collective.sum(sums.values);
  return sums;
}

}  // namespace

Clusters::Clusters(const Options& options, const Target& of_all_ranks)
    : of_row(options.groups.size()) {
  std::unordered_map<Index, Index> numbers;
  for (Index row = 0; row < std::min(std::ssize(of_row), of_all_ranks.rows()); ++row) {
    if (of_all_ranks.weight(row) > 0)
      of_row[row] = numbers.try_emplace(options.groups[row], std::ssize(numbers)).first->second;
  }
  count = std::ssize(numbers);
}

std::vector<double> sandwich_errors(const TermBasis& basis, const Likelihood& likelihood,
                                    const Clusters& clusters, const HostMatrix& directions) {
  const Problem& problem = basis.x().problem();
  std::vector<double> errors;
  for (const auto& [first, count] :
       basis.x().column_batches(directions.cols, problem.max_rows() + clusters.count)) {
    HostMatrix scores =
        scores_along(basis, likelihood, directions.block(0, first, directions.rows, count));
    if (clusters.count > 0) scores = sum_clusters(problem, clusters, scores);
    for (Index k = 0; k < count; ++k) {
      const std::span<const double> own = scores.column(k);
      errors.push_back(std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
    }
  }
  if (clusters.count == 0) problem.collective.sum(errors);
  for (double& error : errors) error = std::sqrt(error);
  return errors;
}

}  // namespace glmsweep::detail::inference
