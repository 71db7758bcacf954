#include "host/select/left_out.hpp"

#include <algorithm>

namespace glmsweep::detail {

std::vector<SplitScores> LeftOutScorer::validate(FitsBatch batch, Metric metric) {
  if (metric == Metric::correlation) return correlate(batch);
  const Index rows = problem_.matrix.rows();
  const bool is_r2 = metric == Metric::r2;
  const std::vector<Average> spreads =
      is_r2 ? rows_.spreads(batch, problem_.all_rows()) : std::vector<Average>();
  std::vector<SplitScores> all(batch.size());
  for (Index t = 0; t < batch.size(); ++t) {
    if (is_r2 && spreads[t].squares == 0) {
      all[t].undefined = problem_.rows();
      continue;
    }
    const Matrices residuals = ridge_.residuals(batch.first + t, batch.fits[t]);
    all[t].splits = problem_.rows();
    all[t].points = merge_ranks(
        problem_.collective,
        average_losses(problem_.backend, is_r2 ? Metric::mse : metric, residuals.view(), 1,
                       {problem_.target().spec(), nullptr, problem_.matrix.weights()}));
    for (Index p = 0; p < batch.points() && !all[t].lone_row; ++p) {
      if (std::isfinite(all[t].points[p].mean)) continue;
      const std::vector<double> own = residuals.download(p * rows, rows);
      const auto lone = std::ranges::find(own, kInfinity);
      const Target& y = problem_.target();
      const Index none = y.of_all_ranks().rows();
      const Index row = problem_.collective.least(
          lone == own.end() ? none : y.first_row() + problem_.partition.order[lone - own.begin()]);
      if (row != none) all[t].lone_row = row;
    }
    if (!is_r2) continue;
    const double variance = spreads[t].squares / spreads[t].weight;
    for (Average& loss : all[t].points) {
      loss = {loss.weight, r_squared(loss.mean, spreads[t]), loss.squares / variance / variance};
    }
  }
  return all;
}

std::vector<SplitScores> LeftOutScorer::correlate(FitsBatch batch) {
  std::vector<double> scores;
  for (Index t = 0; t < batch.size(); ++t) {
    const Matrices residuals = ridge_.residuals(batch.first + t, batch.fits[t]);
    const std::vector<Comoments> own = measure_comoments(
        problem_.backend, residuals.view(), rows_.truth(batch, 0, t * batch.points()), true);
    std::ranges::transform(merge_ranks(problem_.collective, own), std::back_inserter(scores),
                           correlation);
  }
  std::vector<SplitScores> all(batch.size());
  add_split(scores, 1, Metric::correlation, all);
  return all;
}

void LeftOutScorer::predict(FitsBatch batch, std::span<const Index> chosen,
                            std::span<double> out) const {
  const Target& y = problem_.target();
  const std::vector<Index>& order = problem_.partition.order;
  for (Index t = 0; t < batch.size(); ++t) {
    const Index target = batch.first + t;
    const Matrices all = ridge_.residuals(target, batch.fits[t]);
    const auto residuals = all.download(chosen[t] * all.view().ld, std::ssize(order));
    for (size_t i = 0; i < order.size(); ++i) {
      out[order[i] * y.targets() + target] = y.observed(order[i], target) + residuals[i];
    }
  }
}

}  // namespace glmsweep::detail
