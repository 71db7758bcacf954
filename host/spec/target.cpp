#include "host/spec/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"

namespace glmsweep::detail {

Target::Target(const Outcomes& rows, FamilySpec family)
    : given_(rows), family_(family.family), spec_(family) {
  check_finite(given_.y, "y");
  if (given_.weights.rows() > 0) check_weights();
  for (Index i = 0; i < given_.offset.rows(); ++i)
    mean_offset_ += offset(i) / static_cast<double>(given_.offset.rows());
}

Target::Target(const Outcomes& rows, FamilySpec family, std::vector<double> classes)
    : Target(rows, family) {
  check_range();
  classes_ = std::move(classes);
  for (Index i = 0; i < given_.y.rows() && traits().has_classes(); ++i) {
    if (weight(i) == 0 || std::ranges::binary_search(classes_, given_.y(i))) continue;
    throw InputError(fmt::format("y has {} at row {}, which is not one of the model's classes",
                                 given_.y(i), i + 1));
  }
}

Target::Target(const Outcomes& rows, const Options& options, std::vector<std::string>& warnings)
    : Target(rows) {
  if (options.family) {
    family_ = *options.family;
  } else {
    infer_family(warnings);
  }
  spec_ = spec_of(family_, options.family_parameters);
  check_columns();
  check_range();
  if (traits().has_classes()) find_classes();
  if (traits().is_survival && first_distinct_values(2, 1) == std::vector{0.0})
    throw InputError("the cox family needs an event, but every row is censored");
  if (options.group_classes && !traits().is_softmax) {
    throw InputError(
        fmt::format("group_classes is for the multinomial family, not {}", name_of(family_)));
  }
  weigh_classes(options.class_weights);
}

void Target::infer_family(std::vector<std::string>& warnings) {
  constexpr size_t kFew = 10;
  const std::vector<double> values = first_distinct_values(kFew + 1);
  if (targets() == 2 && values.size() > 2 && values[0] >= 0 &&
      first_distinct_values(3, 1) == std::vector{0.0, 1.0}) {
    warnings.emplace_back(
        "the two targets were each fitted as gaussian; if they are a time and an event, ask for "
        "the cox family");
  }
  if (targets() == 1 && values.size() == 2) family_ = family_of_classes(2);
  if (has_offsets()) {
    return warnings.push_back(fmt::format(
        "there is an offset or an exposure, and the family was taken to be {}; for counts or "
        "costs, ask for poisson, gamma or tweedie",
        name_of(family_)));
  }
  if (targets() > 1) return;
  if (values.size() <= 2 || rows() < 3 * std::ssize(values)) return;
  if (values.size() <= kFew &&
      std::ranges::all_of(values, [](double value) { return value == std::floor(value); })) {
    warnings.push_back(
        fmt::format("the target holds only {} distinct integers and was fitted as gaussian; that "
                    "treats them as amounts, so for labels ask for the multinomial family{}",
                    values.size(), looks_like_counts() ? ", and for counts the poisson one" : ""));
  } else if (looks_like_counts()) {
    warnings.emplace_back(
        "the target holds small whole numbers and was fitted as gaussian; if they are counts, ask "
        "for the poisson family");
  }
}

bool Target::looks_like_counts() const {
  // Larger counts are seldom 0, and least squares then does little harm.
  constexpr double kMaxMean = 20;
  double sum = 0;
  bool has_zero = false;
  for (Index i = 0; i < rows(); ++i) {
    const double y = given_.y(i);
    if (y < 0 || y != std::floor(y)) return false;
    sum += y;
    has_zero = has_zero || y == 0;
  }
  return has_zero && sum <= kMaxMean * static_cast<double>(rows());
}

void Target::check_columns() const {
  const char* name = name_of(family_);
  if (targets() > 1 && !traits().takes_several_targets) {
    throw InputError(fmt::format("the {} family takes one column of labels, but y has {} columns",
                                 name, targets()));
  }
  if (has_offsets() && traits().is_softmax) {
    throw InputError(
        fmt::format("the {} family has several outputs, so it takes no offset or exposure", name));
  }
  if (given_.strata.rows() > 0 && !traits().is_survival)
    throw InputError(fmt::format("strata are for the cox family, not {}", name));
}

void Target::check_range() const {
  // Beyond these, exp(z) would come near to the range in which the loss is exact.
  constexpr double kMaxAmount = 1e100;
  const MatrixView& y = given_.y;
  const auto refuse = [&](Index i, Index j, const char* need) {
    throw InputError(fmt::format(
        "y is {} at row {}{}, but the {} family needs {}", y(i, j), first_row_ + i + 1,
        y.columns() > 1 ? fmt::format(", column {}", j + 1) : "", name_of(family_), need));
  };
  if (traits().is_survival) {
    if (y.columns() != 2) {
      throw InputError(fmt::format(
          "the cox family needs two columns of y, the time and then the event, but y has {}",
          y.columns()));
    }
    for (Index i = 0; i < rows(); ++i) {
      if (y(i, 1) != 0 && y(i, 1) != 1)
        refuse(i, 1, "the time first, and then 1 for an event or 0 for censoring");
    }
  }
  if (traits().range == Range::any) return;
  const bool allows_zero = traits().range == Range::not_negative;
  for (Index i = 0; i < rows(); ++i) {
    for (Index j = 0; j < y.columns() && score_weight(i) > 0; ++j) {
      if (y(i, j) < 0 || (y(i, j) == 0 && !allows_zero))
        refuse(i, j, allows_zero ? "0 or more" : "values above 0");
      if (y(i, j) > kMaxAmount || (!allows_zero && y(i, j) < 1 / kMaxAmount))
        refuse(i, j, "a less extreme scale");
    }
  }
}

void Target::weigh_classes(const ClassWeights& given) {
  if (!given.balanced && given.of_labels.empty()) return;
  if (!traits().has_classes()) {
    throw InputError(
        fmt::format("class weights need classes, which the {} family lacks", name_of(family_)));
  }
  if (given.balanced && !given.of_labels.empty())
    throw InputError("class weights are either balanced or given by label, but not both");
  std::vector<double> factors(classes_.size(), given.balanced ? 0 : 1);
  if (given.balanced) {
    for (Index i = 0; i < rows(); ++i) {
      if (score_weight(i) > 0) factors[kind(i)] += score_weight(i);
    }
    for (double& total : factors) total = total > 0 ? 1 / total : 0;
  }
  for (const auto& [label, weight] : given.of_labels) {
    const auto found = std::ranges::find(classes_, label);
    if (found == classes_.end())
      throw InputError(fmt::format("a class weight is given for {}, which is not in y", label));
    if (!(weight > 0 && std::isfinite(weight)))
      throw InputError(fmt::format("a class weight must be finite and above 0, not {}", weight));
    factors[found - classes_.begin()] = weight;
  }
  const double largest = std::ranges::max(factors);
  for (double& factor : factors) factor /= largest;
  class_factors_ = std::move(factors);
  is_balanced_ = given.balanced;
  is_weighted_ = true;
}

Target Target::share(const Dataset& rows, Index first_row) const {
  Target own = *this;
  own.given_ = Outcomes::of(rows);
  own.whole_ = this;
  own.first_row_ = first_row;
  return own;
}

Target Target::shuffled(std::vector<Index> sources) const {
  Target own = *this;
  own.whole_ = nullptr;
  own.sources_ = std::make_shared<const std::vector<Index>>(std::move(sources));
  return own;
}

Target Target::resampled(std::vector<double> counts) const {
  Target own = *this;
  own.whole_ = nullptr;
  const double largest = std::ranges::max(counts);
  for (double& count : counts) count /= largest;
  own.counts_ = std::make_shared<const std::vector<double>>(std::move(counts));
  own.classify_weights();
  if (is_balanced_) own.weigh_classes({.balanced = true});
  return own;
}

Target Target::side_by_side(std::span<const Target> shuffles, bool stay_in_folds) {
  Target all = shuffles.front();
  all.shuffles_ = shuffles;
  all.shuffles_within_folds_ = stay_in_folds;
  return all;
}

void Target::find_classes() {
  // Classes are counted beyond the family's own limit, for the error to tell how many there are.
  constexpr size_t kMaxCounted = 100'000;
  const Index max_classes = traits().max_classes;
  const char* name = name_of(family_);
  classes_ = first_distinct_values(kMaxCounted + 1);
  constexpr Index kFewClasses = 20;
  if (std::ssize(classes_) > std::max(kFewClasses, rows() / 2) &&
      std::ranges::any_of(classes_, [](double y) { return y != std::floor(y); })) {
    throw InputError(
        fmt::format("the {} family needs classes, but y has fractions and most of its values are "
                    "distinct; for amounts, use the gaussian family",
                    name));
  }
  if (classes_.size() >= 2 && std::ssize(classes_) <= max_classes) return;
  throw InputError(fmt::format(
      "the {} family needs a target with {} classes, but y takes {}{} distinct value{}{}", name,
      max_classes == 2 ? "two" : fmt::format("2 to {}", max_classes),
      classes_.size() > kMaxCounted ? "over " : "", std::min(classes_.size(), kMaxCounted),
      classes_.size() == 1 ? "" : "s",
      given_.weights.rows() > 0 ? " on the rows of weight above 0" : ""));
}

void Target::check_weights() {
  const MatrixView& weights = given_.weights;
  check_finite(weights, "weights");
  for (Index i = 0; i < rows(); ++i) {
    if (weights(i) < 0) {
      throw InputError(fmt::format("the weight of row {} is negative ({})", i + 1, weights(i)));
    }
    heaviest_ = std::max(heaviest_, weights(i));
  }
  if (heaviest_ == 0) throw InputError("all weights are zero");
  classify_weights();
}

void Target::classify_weights() {
  for (Index i = 0; i < rows(); ++i) {
    has_unused_rows_ = has_unused_rows_ || weight(i) == 0;
    is_weighted_ = is_weighted_ || (weight(i) > 0 && weight(i) < 1);
  }
}

std::vector<double> Target::first_distinct_values(size_t most, Index column) const {
  std::set<double> values;
  for (Index i = 0; i < rows() && values.size() < most; ++i) {
    if (weight(i) > 0) values.insert(given_.y(i, column));
  }
  return {values.begin(), values.end()};
}

}  // namespace glmsweep::detail
