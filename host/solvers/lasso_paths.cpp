#include "host/solvers/lasso_paths.hpp"

#include <algorithm>

#include "host/plan/memory.hpp"
#include "host/solvers/basis_memory.hpp"

namespace glmsweep::detail {
namespace {

void launch_paths(const Problem& problem, FollowPaths kernel, Index paths) {
  // Solving further costs little here, and makes a model all but independent of its path.
  constexpr double kMargin = 0.1;
  kernel.tolerance = kMargin * problem.tolerance();
  problem.tally.use_method("active-set");
  problem.backend.launch(kernel, paths, kernel.batch.terms() * kernel.batch.terms());
  problem.tally.finish_models(0);
}

}  // namespace

void follow_paths(const Problem& problem, const GaussianBatch& batch) {
  const Index paths = batch.splits() * batch.targets();
  const Index most = batch_size(problem.backend.tuning().batch_bytes,
                                BasisMemory::footprint(batch.terms()), paths);
  const BasisMemory bases(problem.backend, batch.terms(), most);
  for (Index first = 0; first < paths; first += most) {
    launch_paths(problem, {batch, first, bases.view()}, std::min(most, paths - first));
  }
}

void resume_paths(const Problem& problem, const GaussianBatch& batch, const Bases& bases,
                  const Index* starts) {
  launch_paths(problem, {batch, 0, bases, starts}, batch.splits() * batch.targets());
}

}  // namespace glmsweep::detail
