// The family-wise p-value is Westfall and Young's single-step maxT. Each target's scores are
// standardised by their mean and standard deviation over the shuffles and the observed score. That
// treats all N + 1 alike, so the test stays exact.
#include "host/resampling/p_values.hpp"

#include "host/select/metrics.hpp"

namespace glmsweep::detail {

void add_p_values(Permutations& test, Metric metric, double rounding) {
  const Index targets = std::ssize(test.observed);
  const Index shuffles = std::ssize(test.scores) / targets;
  const double sign = is_larger_better(metric) ? 1 : -1;
  const auto merit = [&](Index shuffle, Index t) {
    return sign * test.scores[shuffle * targets + t];
  };
  // A shuffle that has no score counts against the observed one.
  const auto p_value = [&](double bar, auto of_shuffle) {
    double as_good = 1;
    for (Index s = 0; s < shuffles; ++s) as_good += of_shuffle(s) < bar ? 0 : 1;
    return as_good / static_cast<double>(shuffles + 1);
  };

  std::vector<double> standardised_bars(targets, -kInfinity);
  std::vector<double> best_of_shuffle(shuffles, -kInfinity);
  for (Index t = 0; t < targets; ++t) {
    const double observed = sign * test.observed[t];
    const double slack = rounding * std::abs(observed);
    test.p_values.push_back(std::isnan(observed)
                                ? kNoScore
                                : p_value(observed - slack, [&](Index s) { return merit(s, t); }));
    Average all{1, observed, 0};
    for (Index s = 0; s < shuffles; ++s) {
      if (std::isfinite(merit(s, t))) all.merge({1, merit(s, t), 0});
    }
    const double sd = std::sqrt(all.squares / all.weight);
    if (!(sd > slack)) continue;
    standardised_bars[t] = (observed - slack - all.mean) / sd;
    for (Index s = 0; s < shuffles; ++s)
      best_of_shuffle[s] = std::max(best_of_shuffle[s], (merit(s, t) - all.mean) / sd);
  }
  for (Index t = 0; t < targets; ++t) {
    const double of_family =
        p_value(standardised_bars[t], [&](Index s) { return best_of_shuffle[s]; });
    test.family_wise_p_values.push_back(targets == 1 ? test.p_values[t]
                                                     : std::max(test.p_values[t], of_family));
  }
}

}  // namespace glmsweep::detail
