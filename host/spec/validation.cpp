#include "host/spec/validation.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "glmsweep/errors.hpp"
#include "host/spec/listed_splits.hpp"

namespace glmsweep::detail {

void check_metric(Metric metric, Family family, Index classes) {
  const FamilyTraits& traits = traits_of(family);
  if (const std::optional<Index> k = top_k_of(metric); k && traits.is_softmax) {
    if (*k >= 1 && *k < classes) return;
    throw InputError(
        fmt::format("the metric {} needs a number from 1 to {}, as there are {} classes",
                    name_of(metric), classes - 1, classes));
  }
  if (std::ranges::count(traits.metrics, metric) > 0) return;
  std::vector<std::string> names;
  for (const Metric own : traits.metrics) names.push_back(name_of(own));
  if (traits.is_softmax) names.push_back(name_of(top_k_error(classes > 5 ? 5 : 2)));
  throw InputError(fmt::format("the metric {} is not for the {} family; use {} or {}",
                               name_of(metric), name_of(family),
                               fmt::join(names.begin(), names.end() - 1, ", "), names.back()));
}

ValidationPlan::ValidationPlan(const Options& options, const Target& target,
                               std::span<const GridPath> grid, const ValidationSet* fixed_rows)
    : options_(options),
      target_(target),
      fixed_rows_(fixed_rows),
      metric_(options.metric.value_or(target.traits().default_metric())),
      is_closed_form_(leaves_one_out() &&
                      is_ridge_regression(target.family(), options.solver, grid)),
      repeats_(options.repeats) {
  check_metrics();
  check_shuffling();
  if (listed() != nullptr) {
    repeats_ = std::ssize(listed()->splits) / splits_per_partition(listed()->splits, target);
  }
  first_ = std::make_shared<Partition>(make(0));
  if (leaves_one_out() && splits() < 2) {
    throw InputError("leave-one-out needs 2 or more rows of weight above 0");
  }
  check_selection();
}

void ValidationPlan::check_metrics() const {
  std::vector<Metric> metrics = options_.other_metrics;
  metrics.push_back(metric_);
  for (const Metric metric : metrics) {
    check_metric(metric, target_.family(), std::ssize(target_.classes()));
    if (std::ranges::count(metrics, metric) > 1)
      throw InputError(fmt::format("the metric {} is given twice", name_of(metric)));
  }
}

void ValidationPlan::check_shuffling() const {
  constexpr int kMaxRepeats = 10000;
  if (options_.repeats < 1 || options_.repeats > kMaxRepeats) {
    throw InputError(
        fmt::format("repeats must be from 1 to {}, not {}", kMaxRepeats, options_.repeats));
  }
  if (shuffles()) return;
  if (options_.repeats > 1) {
    throw InputError(
        "repeats need k-fold or holdout validation; the other kinds do not shuffle, so every "
        "repeat would be the same");
  }
  if (!options_.groups.empty() && !has_replicates(options_) &&
      options_.standard_errors == StandardErrors::none) {
    throw InputError(
        "groups need k-fold or holdout validation; to hold out each group in turn, give the groups "
        "as fold ids");
  }
}

void ValidationPlan::check_selection() const {
  if (options_.selection == Selection::min) return;
  const char* rule = name_of(options_.selection);
  if ((pools_repeats() ? repeats() : splits()) < 2) {
    throw InputError(
        fmt::format("{} selection needs a standard error, and so at least 2 validation splits{}",
                    rule, repeats() > 1 ? " in each repeat" : ""));
  }
  if (leaves_one_out() && traits_of(metric_).compares_rows) {
    throw InputError(fmt::format(
        "{} selection needs a standard error, which {} pooled over left-out rows does not have",
        rule, name_of(metric_)));
  }
}

Partition ValidationPlan::make(Index repeat) const {
  // A large odd step keeps the repeats of neighbouring seeds apart.
  constexpr std::uint64_t kSeedStep = 0x9E3779B97F4A7C15;
  if (is_closed_form_) return make_partition(target_, NoValidation{}, 0);
  if (listed() == nullptr) {
    return make_partition(target_, options_.validation, options_.seed + kSeedStep * repeat,
                          options_.groups);
  }
  const size_t each = listed()->splits.size() / repeats_;
  return partition_listed(std::span(listed()->splits).subspan(repeat * each, each), target_);
}

std::shared_ptr<const Partition> ValidationPlan::partition(Index repeat) const {
  if (repeat == 0) return first_;
  auto partition = std::make_shared<Partition>(make(repeat));
  partition->repeat = repeat;
  return partition;
}

std::vector<Index> ValidationPlan::folds(const Partition& partition) const {
  std::vector<Index> fold = partition.folds(target_.rows());
  for (Index k = 0; is_closed_form_ && k < splits(); ++k) fold[partition.order[k]] = k;
  return fold;
}

}  // namespace glmsweep::detail
