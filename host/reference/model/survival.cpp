#include "host/reference/model/survival.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace glmsweep::reference {

PartialLikelihood::PartialLikelihood(std::vector<Subject> subjects, bool is_efron)
    : subjects_(std::move(subjects)), is_efron_(is_efron) {
  std::map<double, std::map<double, std::vector<Index>>> sorted;
  for (Index i = 0; i < std::ssize(subjects_); ++i) {
    if (subjects_[i].weight > 0) sorted[subjects_[i].stratum][subjects_[i].time].push_back(i);
  }
  for (auto& [stratum, times] : sorted) {
    strata_.emplace_back();
    for (auto& [time, own] : times) strata_.back().push_back(std::move(own));
  }
}

double PartialLikelihood::evaluate(std::span<double> z) const {
  long double loss = 0;
  for (const auto& times : strata_) loss += evaluate_stratum(times, z);
  for (size_t i = 0; i < z.size(); ++i) z[i] = subjects_[i].weight > 0 ? z[i] : 0;
  return static_cast<double>(loss);
}

// Before the k-th of d tied events, Efron's rule has taken k / d of their risk from the risk set.
// The saturated model gives those events alone a risk, and all of them the same one.
double PartialLikelihood::evaluate_stratum(std::span<const std::vector<Index>> times,
                                           std::span<double> z) const {
  const long double origin = z[times[0][0]];
  const auto risk = [&](Index i) { return subjects_[i].weight * std::exp(z[i] - origin); };
  // What each time adds to the hazard of those who outlive it, and of its own events.
  std::vector<long double> of_survivors(times.size());
  std::vector<long double> of_events(times.size());
  long double at_risk = 0;
  long double loss = 0;
  for (size_t t = times.size(); t-- > 0;) {
    long double dying = 0;
    long double weight = 0;
    Index events = 0;
    for (const Index i : times[t]) {
      at_risk += risk(i);
      if (!subjects_[i].has_event) continue;
      dying += risk(i);
      weight += subjects_[i].weight;
      loss -= subjects_[i].weight * (z[i] - origin);
      ++events;
    }
    for (Index k = 0; k < events; ++k) {
      const long double gone = is_efron_ ? static_cast<long double>(k) / events : 0;
      const long double left = at_risk - gone * dying;
      loss += weight / events * std::log(left / ((1 - gone) * weight));
      of_survivors[t] += weight / events / left;
      of_events[t] += weight / events * (1 - gone) / left;
    }
  }
  long double before = 0;
  for (size_t t = 0; t < times.size(); ++t) {
    for (const Index i : times[t]) {
      const Subject& own = subjects_[i];
      const long double hazard = before + (own.has_event ? of_events[t] : of_survivors[t]);
      z[i] = static_cast<double>(risk(i) * hazard - (own.has_event ? own.weight : 0));
    }
    before += of_survivors[t];
  }
  return static_cast<double>(loss);
}

}  // namespace glmsweep::reference
