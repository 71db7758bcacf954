#include "tests/support/definitions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <utility>

#include "tests/support/results.hpp"

namespace glmsweep::test {
namespace {

using Wide = long double;

constexpr double kRounding = 16 * std::numeric_limits<double>::epsilon();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Scores may come from moments, which lose more digits than sums over rows do.
constexpr double kScoreError = 1e-8;
constexpr double kCertificateFloor = 1e-12;
constexpr double kAbsentClassProbability = 1e-7;

struct RowFit {
  std::vector<Wide> z;
  std::vector<Wide> residuals;
  Wide score = 0;
  Wide rounding = 0;  // Of a linear predictor.
};

Wide log_sum_exp(const std::vector<Wide>& z) {
  const auto top = std::ranges::max_element(z);
  double rest = 0;
  for (auto other = z.begin(); other != z.end(); ++other) {
    rest += other == top ? 0 : std::exp(static_cast<double>(*other - *top));
  }
  return *top + std::log1p(rest);
}

/// The fit of the model made of these outputs alone. `fit` is reused, to spare allocations.
void fit_row(const Design& design, std::span<const double> b, std::span<const size_t> outputs,
             Index row, RowFit& fit) {
  std::vector<Wide>& z = fit.z;
  z.resize(outputs.size());
  fit.residuals.resize(outputs.size());
  fit.score = fit.rounding = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const size_t k = outputs[i];
    const std::span<const double> own = b.subspan(k * (1 + design.columns.size()));
    Wide sum = own[0];
    Wide size = std::abs(own[0]) + std::abs(design.y[k][row]);
    for (size_t j = 0; j < design.columns.size(); ++j) {
      const Wide part = Wide{own[1 + j]} * design.columns[j][row];
      sum += part;
      size += std::abs(part);
    }
    z[i] = sum;
    fit.rounding = std::max(fit.rounding, kRounding * size);
  }

  const double y = design.y[0][row];
  if (design.family == Family::gaussian) {
    fit.residuals[0] = z[0] - y;
    fit.score = (z[0] - y) * (z[0] - y);
  } else if (design.family == Family::binomial) {
    const auto margin = static_cast<double>(y == 1 ? z[0] : -z[0]);
    const double miss = 1 / (1 + std::exp(margin));
    fit.residuals[0] = y == 1 ? -miss : miss;
    fit.score = std::log1p(std::exp(-std::abs(margin))) - std::min(margin, 0.0);
  } else {
    const Wide norm = log_sum_exp(z);
    for (size_t i = 0; i < z.size(); ++i) {
      const double is_class = design.y[outputs[i]][row];
      fit.residuals[i] = std::exp(static_cast<double>(z[i] - norm)) - Wide{is_class};
      fit.score += is_class * (norm - z[i]);
    }
  }
}

double must_be_zero(double coefficient) { return coefficient == 0 ? 0 : kInfinity; }

/// Paths are numbered by degree, and then as given.
const std::vector<double>& path_factors(const Options& options, Index number) {
  std::set<std::pair<int, size_t>> paths;
  for (size_t given = 0; given < options.paths.size(); ++given) {
    for (const int degree : options.degrees) {
      paths.emplace(options.paths[given].degree.value_or(degree), given);
    }
  }
  if (paths.empty()) {
    return options.penalty_factors;
  }
  const Path& path = options.paths[std::next(paths.begin(), number)->second];
  return path.penalty_factors.empty() ? options.penalty_factors : path.penalty_factors;
}

}  // namespace

RowSet::RowSet(const Table& table, const std::function<bool(Index)>& keep) {
  for (Index row = 0; row < table.rows(); ++row) {
    if (table.weight(row) > 0 && keep(row)) {
      index.push_back(row);
      weight.push_back(table.weight(row));
      total_weight += table.weight(row);
    }
  }
  for (Wide& share : weight) {
    share /= total_weight;
  }
}

Spread RowSet::spread_of(const std::vector<double>& column) const {
  // Measuring from the first value gives a constant column a deviation of exactly 0.
  const Wide origin = column[index.front()];
  Wide offset = 0;
  Wide variance = 0;
  for (size_t i = 0; i < index.size(); ++i) {
    offset += weight[i] * (column[index[i]] - origin);
  }
  for (size_t i = 0; i < index.size(); ++i) {
    const Wide centred = column[index[i]] - origin - offset;
    variance += weight[i] * centred * centred;
  }
  const Wide deviation = std::sqrt(variance);
  return {origin + offset, deviation, std::hypot(origin + offset, deviation)};
}

Design::Design(const Table& table, const Model& model, Index target)
    : family(model.family), terms(model.terms) {
  const auto is_indicator = [&](Index feature) {
    for (Index row = 0; row < table.rows(); ++row) {
      const double value = table.at(row, feature);
      if (table.weight(row) > 0 && value != value * value) return false;
    }
    return true;
  };
  for (const Term& term : terms) {
    // A term with a power of a 0/1 feature has no part in a model.
    const bool is_copy = std::ranges::any_of(
        term, [&](Index j) { return std::ranges::count(term, j) > 1 && is_indicator(j); });
    std::vector<double>& column = columns.emplace_back(table.rows(), is_copy ? 0.0 : 1.0);
    for (Index row = 0; row < table.rows(); ++row) {
      for (const Index feature : term) {
        column[row] *= table.at(row, feature);
      }
    }
  }
  if (family == Family::gaussian) {
    y = {table.with_target(target).y};
    return;
  }
  for (const double label : std::span(model.classes).last(model.outputs())) {
    for (double& value : y.emplace_back(table.y)) {
      value = value == label ? 1 : 0;
    }
  }
}

std::vector<double> term_factors(const Options& options, const Model& model, const Point& point) {
  std::vector<double> given = path_factors(options, point.path);
  if (std::ssize(given) != model.features) {
    given.resize(model.terms.size(), 1);
    return given;
  }
  std::vector<double> factors;
  for (const Term& term : model.terms) {
    double& largest = factors.emplace_back(0);
    for (const Index feature : term) {
      largest = std::max(largest, given[feature]);
    }
  }
  return factors;
}

Measured mean_score(const Design& design, const RowSet& rows, std::span<const double> b,
                    std::span<const size_t> outputs) {
  const auto absent = static_cast<double>(design.y.size() - outputs.size());
  Wide mean = 0;
  Wide rounding = 0;
  RowFit fit;
  for (size_t i = 0; i < rows.index.size(); ++i) {
    fit_row(design, b, outputs, rows.index[i], fit);
    if (absent > 0) {
      const bool is_seen =
          std::ranges::any_of(outputs, [&](size_t k) { return design.y[k][rows.index[i]] == 1; });
      fit.score = is_seen ? fit.score - std::log1p(-absent * kAbsentClassProbability)
                          : -std::log(kAbsentClassProbability);
    }
    // A softmax loss is a difference of linear predictors, and so has their rounding.
    const Wide slope = design.family == Family::multinomial ? 1 : std::abs(fit.residuals[0]);
    mean += rows.weight[i] * fit.score;
    rounding += rows.weight[i] * fit.rounding * (2 * slope + fit.rounding);
  }
  return {static_cast<double>(mean), static_cast<double>(rounding + kScoreError * mean)};
}

Certifier::Certifier(const Design& design, const Options& options, const RowSet& rows)
    : design_(design), options_(options), rows_(rows) {
  for (const std::vector<double>& column : design.columns) {
    terms_.push_back(rows.spread_of(column));
  }
  for (size_t k = 0; k < design.y.size(); ++k) {
    targets_.push_back(rows.spread_of(design.y[k]));
    if (design.family != Family::multinomial || targets_[k].mean > 0) {
      fitted_.push_back(k);
    }
  }
}

Measured Certifier::certify(const Point& point, std::span<const double> factors,
                            std::span<const double> b) const {
  if (!std::ranges::all_of(b, [](double value) { return std::isfinite(value); })) {
    return {kInfinity, 0};
  }
  if (design_.family == Family::binomial && options_.intercept && targets_[0].deviation == 0) {
    const double absent = 1 / (1 + std::exp(targets_[0].mean == 1 ? b[0] : -b[0]));
    const bool floored = std::abs(absent / kAbsentClassProbability - 1) < 1e-6;
    return {floored && count_nonzero(b.subspan(1)) == 0 ? 0 : kInfinity, 0};
  }
  if (design_.family == Family::multinomial &&
      !(gives_absent_classes_their_floor(b) && free_coefficients_sum_to_zero(point, factors, b))) {
    return {kInfinity, 0};
  }

  std::vector<std::vector<Wide>> weighted_residuals(fitted_.size());
  Wide squared_rounding = 0;
  RowFit fit;
  for (size_t i = 0; i < rows_.index.size(); ++i) {
    fit_row(design_, b, fitted_, rows_.index[i], fit);
    for (size_t k = 0; k < fitted_.size(); ++k) {
      weighted_residuals[k].push_back(rows_.weight[i] * fit.residuals[k]);
    }
    squared_rounding += rows_.weight[i] * fit.rounding * fit.rounding;
  }
  Wide worst = 0;
  for (size_t k = 0; k < fitted_.size(); ++k) {
    const std::span<const double> own = output(b, fitted_[k]);
    const std::vector<Wide>& residuals = weighted_residuals[k];
    const Wide total = std::accumulate(residuals.begin(), residuals.end(), Wide{0});
    worst = std::max(worst, options_.intercept ? std::abs(total) : must_be_zero(own[0]));
    for (size_t j = 0; j < terms_.size(); ++j) {
      worst = std::max(worst, term_slope(j, point, factors[j], own[1 + j], residuals));
    }
  }
  const Wide y_sd = unit(targets_[0]);
  const Wide divisor = design_.family == Family::gaussian && y_sd > 0 ? y_sd : 1;
  return {static_cast<double>(worst / divisor),
          static_cast<double>(std::sqrt(squared_rounding) / divisor) + kCertificateFloor};
}

std::span<const double> Certifier::output(std::span<const double> b, size_t k) const {
  return b.subspan(k * (1 + terms_.size()), 1 + terms_.size());
}

Wide Certifier::unit(const Spread& spread) const {
  return options_.intercept ? spread.deviation : spread.root_mean_square;
}

/// No slopes, and a linear predictor about log(1e-7) below the other classes' at the mean row, or
/// without an intercept at the origin.
bool Certifier::gives_absent_classes_their_floor(std::span<const double> b) const {
  std::vector<Wide> at_mean;
  for (const size_t k : fitted_) {
    Wide& z = at_mean.emplace_back(output(b, k)[0]);
    for (size_t j = 0; options_.intercept && j < terms_.size(); ++j) {
      z += output(b, k)[1 + j] * terms_[j].mean;
    }
  }
  for (size_t k = 0; k < targets_.size(); ++k) {
    const Wide lifted = output(b, k)[0] - std::log(kAbsentClassProbability);
    const bool floored = count_nonzero(output(b, k).subspan(1)) == 0 &&
                         lifted > std::ranges::min(at_mean) - 1 &&
                         lifted < log_sum_exp(at_mean) + 1;
    if (!floored && !std::ranges::binary_search(fitted_, k)) {
      return false;
    }
  }
  return true;
}

bool Certifier::free_coefficients_sum_to_zero(const Point& point, std::span<const double> factors,
                                              std::span<const double> b) const {
  for (size_t j = options_.intercept ? 0 : 1; j <= terms_.size(); ++j) {
    if (j > 0 && point.lambda * factors[j - 1] > 0) {
      continue;
    }
    const Wide scale = j == 0 ? 1 : unit(terms_[j - 1]);
    Wide sum = 0;
    Wide size = 1;
    for (size_t k = 0; k < targets_.size(); ++k) {
      sum += scale * output(b, k)[j];
      size += scale * std::abs(output(b, k)[j]);
    }
    if (std::abs(sum) > 1e-10 * size) {
      return false;
    }
  }
  return true;
}

/// The size of the least subgradient with respect to term j, centred and of unit variance.
Wide Certifier::term_slope(size_t j, const Point& point, double factor, double coefficient,
                           std::span<const Wide> weighted_residuals) const {
  const Spread& term = terms_[j];
  if (std::ssize(design_.terms[j]) > point.degree || unit(term) == 0) {
    return must_be_zero(coefficient);
  }
  const Wide centre = options_.intercept ? term.mean : 0;
  const Wide s = options_.standardize && term.deviation > 0 ? term.deviation : 1;
  const Wide strength = Wide{point.lambda} * factor * s;
  Wide slope = strength * (1 - point.l1_ratio) * s * coefficient;
  for (size_t i = 0; i < rows_.index.size(); ++i) {
    slope += weighted_residuals[i] * (design_.columns[j][rows_.index[i]] - centre);
  }
  const Wide kink = strength * point.l1_ratio;
  return (coefficient == 0 ? std::max<Wide>(std::abs(slope) - kink, 0)
                           : std::abs(slope + (coefficient > 0 ? kink : -kink))) /
         unit(term);
}

}  // namespace glmsweep::test
