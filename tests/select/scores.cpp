#include "tests/select/scores.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

namespace glmsweep::test {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

/// Passes over values that are NaN, and is NaN without any others.
class WeightedMean {
 public:
  void add(double value, double weight = 1) {
    if (std::isnan(value)) return;
    sum_ += weight * value;
    weight_ += weight;
    ++count_;
  }
  double value() const { return weight_ > 0 ? sum_ / weight_ : kUndefined; }
  int count() const { return count_; }

 private:
  double sum_ = 0;
  double weight_ = 0;
  int count_ = 0;
};

double mean_over(const std::vector<ScoredRow>& rows,
                 const std::function<double(const ScoredRow&)>& value) {
  WeightedMean mean;
  for (const ScoredRow& row : rows) mean.add(value(row), row.weight);
  return mean.value();
}

double variance_of(const std::vector<ScoredRow>& rows) {
  const double pivot = rows[0].y;
  const double mean = mean_over(rows, [=](const ScoredRow& row) { return row.y - pivot; });
  return mean_over(rows, [=](const ScoredRow& row) { return std::pow(row.y - pivot - mean, 2); });
}

double pairwise_auc(const std::vector<ScoredRow>& rows) {
  WeightedMean classes;
  for (size_t c = 0; c < rows[0].predicted.size(); ++c) {
    WeightedMean pairs;
    for (const ScoredRow& in : rows) {
      for (const ScoredRow& out : rows) {
        if (in.y != static_cast<double>(c) || out.y == in.y) continue;
        const double lead = in.predicted[c] - out.predicted[c];
        pairs.add(lead > 0 ? 1 : lead < 0 ? 0 : 0.5, in.weight * out.weight);
      }
    }
    classes.add(pairs.value());
  }
  return classes.value();
}

double average_precision(const std::vector<ScoredRow>& rows) {
  WeightedMean classes;
  for (size_t c = rows[0].predicted.size() == 2 ? 1 : 0; c < rows[0].predicted.size(); ++c) {
    WeightedMean precisions;
    for (const ScoredRow& in : rows) {
      if (in.y != static_cast<double>(c)) continue;
      WeightedMean precision;
      for (const ScoredRow& other : rows) {
        if (other.predicted[c] >= in.predicted[c]) precision.add(other.y == in.y, other.weight);
      }
      precisions.add(precision.value(), in.weight);
    }
    if (precisions.count() < std::ssize(rows)) classes.add(precisions.value());
  }
  return classes.value();
}

double pearson(std::vector<ScoredRow> rows) {
  const double of_y = variance_of(rows);
  const double y_mean = mean_over(rows, [](const ScoredRow& row) { return row.y; });
  const double covariance = mean_over(rows, [&](const ScoredRow& row) {
    return (row.y - y_mean) * (row.predicted[0] - rows[0].predicted[0]);
  });
  for (ScoredRow& row : rows) row.y = row.predicted[0];
  if (of_y == 0) return kUndefined;
  return variance_of(rows) > 0 ? covariance / std::sqrt(of_y * variance_of(rows)) : 0;
}

/// Every class gets the same weight.
std::vector<ScoredRow> balanced(std::vector<ScoredRow> rows) {
  std::map<double, double> totals;
  for (const ScoredRow& row : rows) totals[row.y] += row.weight;
  for (ScoredRow& row : rows) row.weight /= totals[row.y];
  return rows;
}

double row_loss(Metric metric, const ScoredRow& row) {
  if (metric == Metric::logloss) return -std::log(row.predicted[static_cast<size_t>(row.y)]);
  if (metric == Metric::error || metric == top_k_error(2)) {
    std::vector<double> others = row.predicted;
    for (int guesses = metric == Metric::error ? 1 : 2; guesses > 0; --guesses) {
      const auto guess = std::ranges::max_element(others);
      if (static_cast<double>(guess - others.begin()) == row.y) return 0;
      *guess = -1;
    }
    return 1;
  }
  return std::pow(std::abs(row.predicted[0] - row.y), metric == Metric::mae ? 1 : 2);
}

void expect_same_score(double reported, double expected, const char* name) {
  if (std::isnan(expected)) {
    EXPECT_TRUE(std::isnan(reported)) << name << " is " << reported;
  } else {
    EXPECT_NEAR(reported, expected, 1e-9 * (1 + std::abs(expected))) << name;
  }
}

/// The scores of one target at one point.
class Recomputation {
 public:
  Recomputation(const Table& table, const Options& options, const Result& result, Index target,
                Index point)
      : table_(table), options_(options), result_(result), target_(target), point_(point) {
    std::vector<ScoredRow> all;
    for (Index row = 0; row < table.rows(); ++row) {
      if (table.weight(row) == 0) continue;
      all.push_back(predict_row(table, result.model, full_fit(result, point), row, target));
    }
    train_mean = score_by_definition(result.metric, all);
    for (Index repeat = 0; repeat < result.repeats; ++repeat) add_repeat(repeat, variance_of(all));
  }

  double train_mean = 0;
  WeightedMean cv_mean;
  WeightedMean cv_se;

 private:
  void add_repeat(Index repeat, double variance) {
    const bool is_pooled = std::holds_alternative<LeaveOneOut>(options_.validation);
    const Index splits = result_.splits / result_.repeats;
    std::vector<ScoredRow> pooled;
    std::vector<std::pair<double, double>> scores;
    for (Index split = repeat * splits; split < (repeat + 1) * splits; ++split) {
      const std::vector<ScoredRow> rows = held_out(repeat, split);
      pooled.insert(pooled.end(), rows.begin(), rows.end());
      double weight = 0;
      for (const ScoredRow& row : rows) weight += row.weight;
      scores.emplace_back(is_pooled && result_.metric == Metric::r2
                              ? 1 - score_by_definition(Metric::mse, rows) / variance
                              : score_by_definition(result_.metric, rows),
                          weight);
    }
    if (is_pooled && std::set{Metric::auc, Metric::average_precision, Metric::correlation}.contains(
                         result_.metric))
      scores = {{score_by_definition(result_.metric, pooled), 1}};
    if (is_pooled && result_.metric == Metric::balanced_error) {
      pooled = balanced(pooled);
      for (size_t k = 0; k < scores.size(); ++k) scores[k].second = pooled[k].weight;
    }
    WeightedMean mean;
    WeightedMean spread;
    for (const auto& [score, weight] : scores) mean.add(score, weight);
    for (const auto& [score, weight] : scores)
      spread.add(std::pow(score - mean.value(), 2), weight);
    cv_mean.add(mean.value());
    if (spread.count() > 1) cv_se.add(std::sqrt(spread.value() / (spread.count() - 1)));
  }

  std::vector<ScoredRow> held_out(Index repeat, Index split) const {
    const auto folds = std::span(result_.folds).subspan(repeat * table_.rows(), table_.rows());
    const Index end = std::holds_alternative<TimeSeries>(options_.validation)
                          ? std::ranges::find(folds, split) - folds.begin()
                          : table_.rows();
    std::vector<bool> unseen(result_.model.classes.size(), true);
    for (Index row = 0; row < end && !unseen.empty(); ++row) {
      if (folds[row] != split && table_.weight(row) > 0) {
        unseen[static_cast<size_t>(table_.y[row])] = false;
      }
    }
    const std::vector<double> fit = fold_fit(result_, split, point_);
    std::vector<ScoredRow> rows;
    for (Index row = 0; row < table_.rows(); ++row) {
      if (folds[row] != split) continue;
      rows.push_back(predict_row(table_, result_.model, fit, row, target_, unseen));
      expect_prediction(repeat * table_.rows() + row, rows.back().predicted);
    }
    return rows;
  }

  void expect_prediction(Index position, std::span<const double> expected) const {
    if (!options_.keep_predictions || point_ != result_.chosen[target_]) return;
    if (result_.model.family == Family::binomial) expected = expected.last(1);
    for (size_t k = 0; k < expected.size(); ++k) {
      expect_same_score(result_.predictions.at(position * result_.model.outputs() + target_ + k),
                        expected[k], "a prediction");
    }
  }

  const Table& table_;
  const Options& options_;
  const Result& result_;
  Index target_;
  Index point_;
};

}  // namespace

std::vector<Metric> metrics_of(Family family) {
  if (family == Family::gaussian)
    return {Metric::mse, Metric::mae, Metric::r2, Metric::correlation};
  std::vector metrics = {Metric::logloss, Metric::error, Metric::auc, Metric::balanced_error,
                         Metric::average_precision};
  if (family == Family::multinomial) metrics.push_back(top_k_error(2));
  return metrics;
}

double score_by_definition(Metric metric, const std::vector<ScoredRow>& rows) {
  if (metric == Metric::auc) return pairwise_auc(rows);
  if (metric == Metric::average_precision) return average_precision(rows);
  if (metric == Metric::correlation) return pearson(rows);
  if (metric == Metric::balanced_error) return score_by_definition(Metric::error, balanced(rows));
  const double loss = mean_over(rows, [=](const ScoredRow& row) { return row_loss(metric, row); });
  if (metric != Metric::r2) return loss;
  const double variance = variance_of(rows);
  return variance > 0 ? 1 - loss / variance : kUndefined;
}

ScoredRow predict_row(const Table& table, const Model& model, std::span<const double> coefficients,
                      Index row, Index target, const std::vector<bool>& unseen) {
  const auto predictor = [&](Index output) {
    const double* beta = &coefficients[output * (1 + model.terms.size())];
    double z = *beta++;
    for (const Term& term : model.terms) {
      double product = *beta++;
      for (const Index feature : term) product *= table.at(row, feature);
      z += product;
    }
    return z;
  };
  ScoredRow scored{table.y[row * table.targets + target], table.weight(row), {}};
  if (model.family == Family::gaussian) {
    scored.predicted = {predictor(target)};
  } else if (model.family == Family::binomial) {
    scored.predicted = {1 / (1 + std::exp(predictor(0))), 1 / (1 + std::exp(-predictor(0)))};
  } else {
    const auto is_unseen = [&](Index c) { return !unseen.empty() && unseen[c]; };
    const double left = 1 - 1e-7 * static_cast<double>(std::ranges::count(unseen, true));
    double sum = 0;
    for (Index c = 0; c < model.outputs(); ++c) sum += is_unseen(c) ? 0 : std::exp(predictor(c));
    for (Index c = 0; c < model.outputs(); ++c) {
      scored.predicted.push_back(is_unseen(c) ? 1e-7 : left * std::exp(predictor(c)) / sum);
    }
  }
  return scored;
}

void expect_scores(const Table& table, const Options& options, const Result& result) {
  SCOPED_TRACE(::testing::Message()
               << family_name(result.model.family) << ", metric " << static_cast<int>(result.metric)
               << ", validation " << options.validation.index());
  for (Index point = 0; point < std::ssize(result.points); ++point) {
    WeightedMean cv_mean;
    WeightedMean cv_se;
    WeightedMean train_mean;
    for (Index target = 0; target < table.targets; ++target) {
      const Recomputation own(table, options, result, target, point);
      cv_mean.add(own.cv_mean.value());
      cv_se.add(own.cv_se.value());
      train_mean.add(own.train_mean);
      expect_same_score(result.cv_means.at(point * table.targets + target), own.cv_mean.value(),
                        "cv_means");
      if (point != result.chosen.at(target)) continue;
      const Point& chosen = result.chosen_points.at(target);
      EXPECT_EQ(chosen.lambda, result.points[point].lambda);
      expect_same_score(chosen.cv_mean, own.cv_mean.value(), "the chosen cv_mean");
      expect_same_score(chosen.cv_se, own.cv_se.value(), "the chosen cv_se");
      expect_same_score(chosen.train_mean, own.train_mean, "the chosen train_mean");
    }
    expect_same_score(result.points[point].cv_mean, cv_mean.value(), "cv_mean");
    expect_same_score(result.points[point].cv_se, cv_se.value(), "cv_se");
    expect_same_score(result.points[point].train_mean, train_mean.value(), "train_mean");
  }
  const Index outputs = result.model.outputs();
  ASSERT_EQ(std::ssize(result.predictions),
            options.keep_predictions ? result.repeats * table.rows() * outputs : 0);
  for (Index k = 0; k < std::ssize(result.predictions); ++k) {
    EXPECT_EQ(std::isnan(result.predictions[k]), result.folds[k / outputs] < 0) << "entry " << k;
  }
}

}  // namespace glmsweep::test
