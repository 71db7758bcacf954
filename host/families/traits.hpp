// What kind of target each family takes. The rest of the code asks these traits, and never tests
// for a family by name. Each family's arithmetic is in kernels/families.
#pragma once

#include <span>

#include "host/base/names.hpp"
#include "host/families/metric_traits.hpp"

namespace glmsweep::detail {

/// The values that y may take.
enum class Range { any, not_negative, positive };

struct FamilyTraits {
  /// The most classes that y may have. It is 0 if y holds no labels.
  Index max_classes = 0;
  /// Whether a model has a vector of coefficients for each class, coupled by softmax.
  bool is_softmax = false;
  /// Whether the loss is the squared error. Models can then be solved from second moments alone.
  bool is_least_squares = false;
  /// Whether y is centred and scaled like a term. The certificate is then relative to its spread.
  bool standardises_target = false;
  /// Whether the prediction is exp(z).
  bool has_log_link = false;
  /// Whether y is a time and an event. The loss then couples the rows, and has no intercept.
  bool is_survival = false;
  bool takes_several_targets = false;
  Range range = Range::any;
  /// The metrics that suit the family. The first is the default, which the solvers report. Softmax
  /// takes top_k_error() too.
  std::span<const Metric> metrics;
  /// That default score as a multiple of the mean loss.
  double score_per_loss = 2;

  constexpr bool has_classes() const { return max_classes > 0; }
  /// Whether unpenalised terms can leave it with no optimum in a way that is looked for.
  constexpr bool may_separate() const { return has_classes() || range == Range::not_negative; }
  constexpr Metric default_metric() const { return metrics[0]; }
};

inline constexpr std::array kGaussianMetrics = {Metric::mse, Metric::mae, Metric::r2,
                                                Metric::correlation};
inline constexpr std::array kClassMetrics = {Metric::logloss, Metric::error, Metric::auc,
                                             Metric::balanced_error, Metric::average_precision};
inline constexpr std::array kLogLinkMetrics = {Metric::deviance, Metric::mse, Metric::mae,
                                               Metric::r2, Metric::correlation};
inline constexpr std::array kSurvivalMetrics = {Metric::deviance, Metric::cindex};

constexpr FamilyTraits log_link_traits(Range range) {
  return {.has_log_link = true,
          .takes_several_targets = true,
          .range = range,
          .metrics = kLogLinkMetrics};
}

/// In the order of Family.
inline constexpr std::array kFamilyTraits = {
    FamilyTraits{.is_least_squares = true,
                 .standardises_target = true,
                 .takes_several_targets = true,
                 .metrics = kGaussianMetrics},
    FamilyTraits{.max_classes = 2, .metrics = kClassMetrics, .score_per_loss = 1},
    FamilyTraits{
        .max_classes = 100'000, .is_softmax = true, .metrics = kClassMetrics, .score_per_loss = 1},
    log_link_traits(Range::not_negative),
    log_link_traits(Range::positive),
    log_link_traits(Range::not_negative),
    log_link_traits(Range::not_negative),
    FamilyTraits{.has_log_link = true, .is_survival = true, .metrics = kSurvivalMetrics}};
static_assert(kFamilyTraits.size() == kFamilyNames.size());

constexpr const FamilyTraits& traits_of(Family family) {
  return kFamilyTraits.at(static_cast<std::size_t>(family));
}

/// The families that are inferred when none is given: for any numbers, and for so many classes.
inline constexpr Family kFamilyOfAmounts = Family::gaussian;
constexpr Family family_of_classes(std::size_t classes) {
  return classes == 2 ? Family::binomial : Family::multinomial;
}

}  // namespace glmsweep::detail
