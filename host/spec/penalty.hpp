// The form of a path's penalty: lambda sum_j f_j (a |b_j| + (1 - a) b_j^2 / 2), with l1-ratio a and
// penalty factors f. It may have bounds on b, or groups whose Euclidean norms take the place of
// |b_j|. Its arithmetic is in kernels/ops/core/penalty.hpp and group_penalty.hpp.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "glmsweep/options.hpp"

namespace glmsweep::detail {

/// Each vector has an entry for each term, or else is empty.
struct Penalty {
  double l1_ratio = 0;
  std::vector<double> factors = {};
  /// In the data's units. Either both are empty, or neither.
  std::vector<double> lower = {};
  std::vector<double> upper = {};
  /// A number that the terms of a group share, and the root of the group's size.
  std::vector<Index> groups = {};
  std::vector<double> root_sizes = {};
  /// Whether a group has its terms' coefficients in all classes.
  bool groups_classes = false;

  bool has_bounds() const { return !lower.empty(); }
  bool has_groups() const { return !groups.empty(); }
  /// Whether it has neither of those.
  bool is_elastic_net() const { return !has_bounds() && !has_groups(); }
  /// Whether it is a sum of squares. Least squares with such a penalty is a linear system.
  bool is_quadratic() const { return l1_ratio == 0 && !has_bounds(); }
  /// Whether it holds coefficients at exactly 0, and all of them above some finite lambda.
  bool selects_terms() const { return l1_ratio > 0; }
  bool has_ridge() const { return l1_ratio < 1; }

  double factor(Index term) const { return factors.empty() ? 1 : factors[term]; }
  double ridge_weight(Index term) const { return (1 - l1_ratio) * factor(term); }
  double lasso_weight(Index term) const {
    return l1_ratio * factor(term) * (has_groups() ? root_sizes[term] : 1);
  }
  bool is_bounded(Index term) const;
  /// If the bounds do no more than fix signs: 1, -1 or 0 for each term. Unlike other bounds, such
  /// ones are the same at any scale of the terms and the target.
  std::optional<std::vector<double>> signs() const;

  std::vector<Index> unpenalised_terms() const;
  /// Those, and the terms whose bounds keep them from 0.
  std::vector<Index> always_selected_terms() const;
  /// These terms and the others of their groups, in ascending order.
  std::vector<Index> with_whole_groups(std::vector<Index> terms) const;

  Penalty on_terms(std::span<const Index> kept) const;
  /// What is left of it at lambda 0: the bounds.
  Penalty at_zero() const { return {.lower = lower, .upper = upper}; }
  /// What it comes to as lambda grows, as a penalty for lambda 0: each penalised term is fixed as
  /// near to 0 as its bounds allow.
  Penalty at_infinity() const;
};

/// Gives a penalty that has its factors the options' bounds and groups, for the terms of this
/// degree. Throws InputError if they are not valid.
void add_bounds_and_groups(Penalty& penalty, const Options& options, Index features, int degree,
                           int highest_degree);

/// Whether the options' bounds keep some coefficient from 0.
bool bounds_exclude_zero(const Options& options);

}  // namespace glmsweep::detail
