#include "host/reference/proximal_newton.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "host/reference/model/stripes.hpp"
#include "host/reference/quadratic.hpp"

namespace glmsweep::reference {
namespace {

constexpr int kMaxProximalSteps = 500;
/// The tolerance of a step's subproblem, as a share of the current certificate.
constexpr double kInnerTolerance = 0.01;
/// Keeps a diagonal entry positive when every probability has rounded to 0 or 1.
constexpr double kMinCurvature = 1e-20;

/// Positions in u, ascending.
using WorkingSet = std::vector<Index>;

/// The largest working set. With one output, its Hessian may be about as large as the design.
/// Otherwise the Hessian must be small and cheap to form.
Index max_working_entries(const Problem& problem) {
  constexpr double kCheapOperations = 3e8;
  const auto cheap =
      static_cast<Index>(std::sqrt(kCheapOperations / static_cast<double>(problem.rows())));
  return std::max(std::min<Index>(cheap, 512),
                  problem.outputs() == 1 ? 2 * std::min(problem.rows(), problem.columns()) : 0);
}

/// Takes every entry if there are enough rows to determine them all. Otherwise it takes those that
/// are nonzero or have no l1 penalty, and the zeros with the largest KKT violations.
WorkingSet choose_working_set(const Problem& problem, const Penalty& penalty,
                              const Iterate& point) {
  const Index size = std::ssize(point.u);
  const bool takes_all = size <= std::min(problem.rows(), max_working_entries(problem));
  WorkingSet set;
  WorkingSet wanting;
  for (Index entry = 0; entry < size; ++entry) {
    if (takes_all || point.u[entry] != 0 || penalty.l1[entry % problem.columns()] == 0) {
      set.push_back(entry);
    } else if (point.at.subgradient[entry] != 0) {
      wanting.push_back(entry);
    }
  }
  const Index added = std::min(std::ssize(wanting), 16 + std::ssize(set) / 4);
  std::ranges::partial_sort(wanting, wanting.begin() + added, std::greater(),
                            [&](Index entry) { return std::abs(point.at.subgradient[entry]); });
  set.insert(set.end(), wanting.begin(), wanting.begin() + added);
  std::ranges::sort(set);
  return set;
}

/// The Gram matrix over the set of sqrt(w_i) scale(c_ik) a_ij, where c holds the classes'
/// probabilities, or the curvature of a lone output.
template <class Scale>
Matrix scaled_gram(const Problem& problem, const Vector& u, const WorkingSet& set,
                   const Scale& scale) {
  const Index columns = problem.columns();
  return gram_of_rows(problem, std::ssize(set), [&](Index row, std::span<double> values) {
    Vector design(columns);
    problem.read_row(row, design);
    Vector means(problem.outputs());
    for (const Index entry : set) means[entry / columns] += u[entry] * design[entry % columns];
    if (problem.traits().is_softmax) {
      softmax(means);
    } else {
      means[0] = problem.loss(row, means[0]).curvature;
    }
    for (double& mean : means) mean = std::sqrt(problem.weight(row)) * scale(mean);
    for (size_t i = 0; i < set.size(); ++i) {
      values[i] = means[set[i] / columns] * design[set[i] % columns];
    }
  });
}

/// A row's curvature is p_k (1 - p_k) within a class and -p_k p_l between two.
Matrix working_hessian(const Problem& problem, const Penalty& penalty, const Vector& u,
                       const WorkingSet& set) {
  const Index columns = problem.columns();
  Matrix hessian = scaled_gram(problem, u, set, [&](double c) {
    return std::sqrt(problem.traits().is_softmax ? c * (1 - c) : c);
  });
  if (problem.outputs() > 1) {
    const Matrix between = scaled_gram(problem, u, set, [](double p) { return p; });
    for (Index i = 0; i < hessian.rows(); ++i) {
      for (Index j = 0; j < hessian.rows(); ++j) {
        if (set[i] / columns != set[j] / columns) hessian(i, j) = -between(i, j);
      }
    }
  }
  for (Index i = 0; i < hessian.rows(); ++i) {
    hessian(i, i) += std::pow(penalty.ridge[set[i] % columns], 2) + kMinCurvature;
  }
  return hessian;
}

Vector proximal_step(const Penalty& penalty, const Iterate& from, const WorkingSet& set,
                     const Matrix& hessian) {
  Vector start;
  Vector gradient;
  Vector l1;
  for (const Index entry : set) {
    start.push_back(from.u[entry]);
    gradient.push_back(from.at.gradient[entry]);
    l1.push_back(penalty.l1[entry % penalty.l1.size()]);
  }
  const Vector end =
      minimise_quadratic(hessian, std::move(gradient), l1, start, kInnerTolerance * from.at.kkt);
  Vector step(from.u.size());
  for (size_t i = 0; i < set.size(); ++i) step[set[i]] = start[i] - end[i];
  return step;
}

}  // namespace

bool proximal_newton(const Problem& problem, const Penalty& penalty, double tolerance,
                     Iterate& current) {
  WorkingSet set;
  Matrix hessian;
  bool refresh = true;
  for (int steps = 0; steps < kMaxProximalSteps && current.at.kkt > tolerance; ++steps) {
    WorkingSet wanted = choose_working_set(problem, penalty, current);
    if (std::ssize(wanted) > max_working_entries(problem)) return false;
    // A gaussian Hessian is the same everywhere.
    const bool constant = problem.traits().is_least_squares;
    const bool rebuild = (refresh && !constant) || !std::ranges::includes(set, wanted);
    if (rebuild) {
      set = std::move(wanted);
      hessian = working_hessian(problem, penalty, current.u, set);
    }
    std::optional<Iterate> next =
        backtrack(problem, penalty, current, proximal_step(penalty, current, set, hessian));
    if (!next && (rebuild || constant)) break;
    refresh = !next || next->at.kkt > kFastContraction * current.at.kkt;
    if (next) current = std::move(*next);
  }
  return true;
}

}  // namespace glmsweep::reference
