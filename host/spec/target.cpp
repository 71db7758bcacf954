#include "host/spec/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"

namespace glmsweep::detail {

Target::Target(const MatrixView& y, const MatrixView& weights) : y_(y), weights_(weights) {
  check_finite(y_, "y");
  if (weights_.rows() > 0) check_weights();
}

Target::Target(const MatrixView& y, const MatrixView& weights, std::optional<Family> family,
               std::vector<std::string>& warnings)
    : Target(y, weights) {
  if (family) family_ = *family;

  if (!family && targets() == 1) infer_family(warnings);
  if (targets() > 1 && !traits().takes_several_targets) {
    throw InputError(fmt::format("the {} family takes one column of labels, but y has {} columns",
                                 name_of(family_), targets()));
  }
  if (traits().has_classes()) find_classes();
}

void Target::infer_family(std::vector<std::string>& warnings) {
  constexpr size_t kFew = 10;
  const std::vector<double> values = first_distinct_values(kFew + 1);
  if (values.size() == 2) family_ = family_of_classes(2);
  if (values.size() > 2 && values.size() <= kFew && rows() >= 3 * std::ssize(values) &&
      std::ranges::all_of(values, [](double value) { return value == std::floor(value); })) {
    warnings.push_back(
        fmt::format("the target holds only {} distinct integers and was fitted as gaussian; that "
                    "treats them as amounts, so for labels ask for the multinomial family",
                    values.size()));
  }
}

Target Target::share(const Dataset& rows, Index first_row) const {
  Target own = *this;
  own.y_ = rows.y();
  own.weights_ = rows.weights();
  own.whole_ = this;
  own.first_row_ = first_row;
  return own;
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
      weights_.rows() > 0 ? " on the rows of weight above 0" : ""));
}

void Target::check_weights() {
  check_finite(weights_, "weights");
  for (Index i = 0; i < rows(); ++i) {
    if (weights_(i) < 0) {
      throw InputError(fmt::format("the weight of row {} is negative ({})", i + 1, weights_(i)));
    }
    heaviest_ = std::max(heaviest_, weights_(i));
  }
  if (heaviest_ == 0) throw InputError("all weights are zero");
  for (Index i = 0; i < rows(); ++i) {
    has_unused_rows_ = has_unused_rows_ || weight(i) == 0;
    is_weighted_ = is_weighted_ || (weight(i) > 0 && weight(i) < 1);
  }
}

std::vector<double> Target::first_distinct_values(size_t most) const {
  std::set<double> values;
  for (Index i = 0; i < rows() && values.size() < most; ++i) {
    if (weight(i) > 0) values.insert(y_(i));
  }
  return {values.begin(), values.end()};
}

}  // namespace glmsweep::detail
