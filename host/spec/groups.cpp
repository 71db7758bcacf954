#include "host/spec/groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <random>
#include <utility>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {

Groups::Groups(const Target& target, std::span<const Index> ids) : target_(target) {
  if (std::ssize(ids) != target.rows()) {
    throw InputError(fmt::format("there are {} group ids for {} rows", ids.size(), target.rows()));
  }
  for (Index i = 0; i < target.rows(); ++i) {
    if (target.weight(i) > 0) rows_.push_back(i);
  }
  std::ranges::stable_sort(rows_, {}, [&](Index row) { return ids[row]; });
  for (Index k = 0; k < std::ssize(rows_); ++k) {
    if (k == 0 || ids[rows_[k]] != ids[rows_[k - 1]]) starts_.push_back(k);
  }
  starts_.push_back(std::ssize(rows_));
}

// Large groups go first, so that small ones can even the folds out. Sizes count only to within a
// factor of 2, or the seed would have no say among groups whose sizes all differ.
std::vector<Index> Groups::dealing_order(std::uint64_t seed) const {
  std::mt19937_64 random(seed);
  std::vector<Index> order;
  for (Index group = 0; group < count(); ++group) {
    order.push_back(group);
    std::swap(order.back(), order[random() % order.size()]);
  }
  std::ranges::stable_sort(order, std::greater{},
                           [&](Index group) { return std::bit_width(rows(group).size()); });
  return order;
}

// With n_kc rows of class c in fold k and n_c in all, sum n_kc^2 / (share_k n_c) is least when
// every fold has its share of every class. Each group goes where it adds least to that.
std::vector<Index> Groups::deal(std::span<const double> shares, std::uint64_t seed) const {
  const Index folds = std::ssize(shares);
  std::vector<double> totals(target_.kinds());
  for (const Index row : rows_) ++totals[target_.kind(row)];
  std::vector<double> dealt(totals.size() * folds);
  std::vector<size_t> sizes(folds);
  std::vector<Index> fold_of(target_.rows());

  Index groups_left = count();
  Index empty_folds = folds;
  for (const Index group : dealing_order(seed)) {
    std::map<Index, double> classes;
    for (const Index row : rows(group)) ++classes[target_.kind(row)];
    const auto cost = [&](Index k) {
      double rise = 0;
      for (const auto& [c, added] : classes) {
        rise += added * (2 * dealt[c * folds + k] + added) / totals[c];
      }
      return std::pair(rise / shares[k], sizes[k]);
    };
    const bool must_fill = groups_left-- == empty_folds;
    Index best = -1;
    for (Index k = 0; k < folds; ++k) {
      if (must_fill && sizes[k] > 0) continue;
      if (best < 0 || cost(k) < cost(best)) best = k;
    }
    if (sizes[best] == 0) --empty_folds;
    sizes[best] += rows(group).size();
    for (const auto& [c, added] : classes) dealt[c * folds + best] += added;
    for (const Index row : rows(group)) fold_of[row] = best;
  }
  return fold_of;
}

}  // namespace glmsweep::detail
