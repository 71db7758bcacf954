#include "host/select/concordance.hpp"

#include "host/select/metrics.hpp"

namespace glmsweep::detail {
namespace {

/// A Fenwick tree of the weights of the rows that are still at risk, by the rank of their key.
class WeightsByKey {
 public:
  explicit WeightsByKey(std::vector<double> keys)
      : keys_(std::move(keys)), sums_(keys_.size() + 1) {
    std::ranges::sort(keys_);
  }

  void add(double key, double weight) {
    total_ += weight;
    for (Index k = std::ranges::upper_bound(keys_, key) - keys_.begin(); k < std::ssize(sums_);
         k += k & -k) {
      sums_[k] += weight;
    }
  }
  double total() const { return total_; }
  /// With half of the weight that is tied with the key.
  double below(double key) const {
    const double margin = MeasureAreas::kTie * std::abs(key);
    return (of_first(std::ranges::lower_bound(keys_, key - margin) - keys_.begin()) +
            of_first(std::ranges::upper_bound(keys_, key + margin) - keys_.begin())) /
           2;
  }

 private:
  double of_first(Index count) const {
    double sum = 0;
    for (Index k = count; k > 0; k -= k & -k) sum += sums_[k];
    return sum;
  }

  std::vector<double> keys_;
  std::vector<double> sums_;
  double total_ = 0;
};

/// `keys` and `weights` are in the sorted order.
double concordance(std::span<const EventTime> times, std::span<const double> keys,
                   std::span<const double> weights) {
  double concordant = 0;
  double pairs = 0;
  for (Index first = 0; first < std::ssize(times); first = times[first].stratum_last + 1) {
    const auto own = times.subspan(first, times[first].stratum_last + 1 - first);
    WeightsByKey at_risk({keys.begin() + own.front().begin, keys.begin() + own.back().end});
    for (const EventTime& time : own) {
      for (Index i = time.begin; i < time.first_event; ++i) at_risk.add(keys[i], weights[i]);
      for (Index i = time.first_event; i < time.end; ++i) {
        concordant += weights[i] * at_risk.below(keys[i]);
        pairs += weights[i] * at_risk.total();
      }
      for (Index i = time.first_event; i < time.end; ++i) at_risk.add(keys[i], weights[i]);
    }
  }
  return pairs > 0 ? concordant / pairs : kNoScore;
}

}  // namespace

std::vector<double> concordances(Backend& backend, const Target& target,
                                 std::span<const Index> rows, Mat z) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  const SortedTimes sorted(target, rows);
  std::vector<double> weights;
  for (const Index place : sorted.order) weights.push_back(target.score_weight(rows[place]));
  const std::vector<double> values = to_host(backend, z.data, z.ld * z.cols);
  std::vector<double> scores(z.cols);
  run_jobs(backend, z.cols, [&](Index model) {
    // NaN ranks lowest.
    std::vector<double> keys;
    for (const Index place : sorted.order)
      keys.push_back(lesser(greater(-kLargest, values[model * z.ld + place]), kLargest));
    scores[model] = concordance(sorted.times, keys, weights);
  });
  return scores;
}

}  // namespace glmsweep::detail
