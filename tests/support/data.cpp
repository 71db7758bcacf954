#include "tests/support/data.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "host/base/names.hpp"

namespace glmsweep::test {
namespace {

/// For a family with a log link. Tweedie has zeros, and the negative binomial is overdispersed.
double draw_amount(Family family, double mean, Random& random) {
  const auto exponential = [&] { return -std::log(random.uniform()); };
  if (family != Family::poisson) mean *= (exponential() + exponential()) / 2;
  if (family == Family::gamma) return mean;
  if (family == Family::tweedie) return random.coin() ? 2 * mean : 0;
  int count = 0;
  while ((mean -= exponential()) > 0) ++count;
  return count;
}

}  // namespace

const char* family_name(Family family) { return name_of(family); }

double Random::uniform(double low, double high) {
  return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log1p(-uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Index Random::integer(Index low, Index high) {
  return low + static_cast<Index>(engine_() >> 1) % (high - low + 1);
}

std::vector<Index> Random::permutation(Index size) {
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (Index i = size - 1; i > 0; --i) {
    std::swap(order[i], order[integer(0, i)]);
  }
  return order;
}

RowExtras Table::extras() const {
  return {.offset = offset.empty() ? MatrixView() : MatrixView(offset),
          .strata = strata.empty() ? MatrixView() : MatrixView(strata)};
}

Dataset Table::dataset() const {
  return {x_view(), y_view(), weights.empty() ? MatrixView() : MatrixView(weights), extras()};
}

Table Table::with_rows(const std::vector<Index>& kept) const {
  Table table{.features = features, .targets = targets};
  for (const Index row : kept) {
    for (Index column = 0; column < features; ++column) {
      table.x.push_back(at(row, column));
    }
    table.y.insert(table.y.end(), y.begin() + row * targets, y.begin() + (row + 1) * targets);
    for (const auto column : {&Table::weights, &Table::offset, &Table::strata}) {
      if (!(this->*column).empty()) (table.*column).push_back((this->*column)[row]);
    }
  }
  return table;
}

Table Table::with_columns(const std::vector<Index>& kept) const {
  Table table{.features = std::ssize(kept),
              .y = y,
              .weights = weights,
              .targets = targets,
              .offset = offset,
              .strata = strata};
  for (Index row = 0; row < rows(); ++row) {
    for (const Index column : kept) {
      table.x.push_back(at(row, column));
    }
  }
  return table;
}

Table Table::with_target(Index target) const {
  Table table{.features = features, .x = x, .weights = weights, .offset = offset};
  for (Index row = 0; row < rows(); ++row) {
    table.y.push_back(y[row * targets + target]);
  }
  return table;
}

Table Table::with_new_column(const std::function<double(Index)>& value) const {
  Table table{.features = features + 1,
              .y = y,
              .weights = weights,
              .targets = targets,
              .offset = offset,
              .strata = strata};
  for (Index row = 0; row < rows(); ++row) {
    for (Index column = 0; column < features; ++column) {
      table.x.push_back(at(row, column));
    }
    table.x.push_back(value(row));
  }
  return table;
}

Table make_table(const Recipe& recipe) {
  constexpr double kNeighbourCorrelation = 0.4;
  const bool gaussian = recipe.family == Family::gaussian;
  const bool has_classes =
      recipe.family == Family::binomial || recipe.family == Family::multinomial;
  const Index targets = has_classes ? 1 : recipe.targets;
  const Index outputs = recipe.family == Family::multinomial ? recipe.classes : targets;
  Random random(recipe.seed);
  Random later_outputs(~recipe.seed);
  const auto draw_effect = [&](Random& source, double signal) {
    const double sign = source.coin() ? 1 : -1;
    return sign * source.uniform(0.5, 1.5) * signal /
           std::sqrt(static_cast<double>(recipe.features));
  };

  struct Feature {
    double mean;
    double scale;
    std::vector<double> effects;  // [outputs]
  };
  std::vector<Feature> features(recipe.features);
  for (Feature& feature : features) {
    feature.mean = random.uniform(-1, 1);
    feature.scale = random.uniform(0.5, 2);
    feature.effects = {draw_effect(random, recipe.signal)};
  }
  for (Index output = 1; output < outputs; ++output) {
    const double signal = recipe.signal * (gaussian ? later_outputs.uniform(0.1, 2) : 1);
    for (Feature& feature : features) {
      feature.effects.push_back(draw_effect(later_outputs, signal));
    }
  }

  Table table{.features = recipe.features, .targets = recipe.family == Family::cox ? 2 : targets};
  for (Index row = 0; row < recipe.rows; ++row) {
    std::vector<double> z(outputs);
    z[0] = 0.4;
    double latent = random.normal();
    for (const Feature& feature : features) {
      latent = kNeighbourCorrelation * latent +
               std::sqrt(1 - kNeighbourCorrelation * kNeighbourCorrelation) * random.normal();
      table.x.push_back(feature.mean + feature.scale * latent);
      for (Index output = 0; output < outputs; ++output) {
        z[output] += feature.effects[output] * latent;
      }
    }
    if (recipe.has_offset) {
      table.offset.push_back(random.uniform(-1, 0.5));
      for (double& value : z) value += table.offset.back();
    }
    if (gaussian) {
      for (Index target = 0; target < targets; ++target) {
        table.y.push_back(z[target] + (target == 0 ? random : later_outputs).normal());
      }
    } else if (recipe.family == Family::binomial) {
      table.y.push_back(static_cast<double>(random.uniform() < 1 / (1 + std::exp(-z[0]))));
    } else if (recipe.family == Family::cox) {
      table.y.push_back(std::ceil(-8 * std::log(random.uniform()) / std::exp(z[0])));
      table.y.push_back(random.uniform() < 0.7 ? 1 : 0);
      table.strata.push_back(row % 5 < 2 ? 4 : -1);
    } else if (recipe.family != Family::multinomial) {
      for (const double own : z)
        table.y.push_back(draw_amount(recipe.family, std::exp(own), random));
    } else {
      // With Gumbel noise added, each class is the largest with its softmax probability.
      for (double& value : z) {
        value -= std::log(-std::log(random.uniform()));
      }
      table.y.push_back(static_cast<double>(std::ranges::max_element(z) - z.begin()));
    }
    if (recipe.weighted) {
      table.weights.push_back(random.uniform(0.2, 3));
    }
  }
  return table;
}

Compressed::Compressed(const Table& table, bool by_columns)
    : rows(table.rows()), columns(table.features), is_csc(by_columns) {
  for (Index line = 0; line < (is_csc ? columns : rows); ++line) {
    for (std::int32_t index = 0; index < (is_csc ? rows : columns); ++index) {
      const double value = is_csc ? table.at(index, line) : table.at(line, index);
      if (value == 0) continue;
      data.push_back(value);
      indices.push_back(index);
    }
    indptr.push_back(static_cast<std::int32_t>(data.size()));
  }
}

MatrixView Compressed::view() const {
  const auto make = is_csc ? MatrixView::csc<double> : MatrixView::csr<double>;
  return make(data.data(), indices.data(), indptr.data(), rows, columns, std::ssize(data));
}

Table make_sparse_table(const Recipe& recipe) {
  Table table = make_table(recipe);
  Random random(recipe.seed + 1);
  for (Index j = 0; j < table.features; ++j) {
    const double share = j % 7 == 5 ? 0 : 0.03 + 0.4 / static_cast<double>(1 + j);
    for (Index i = 0; i < table.rows(); ++i) {
      double& value = table.at(i, j);
      value = j == 2 ? 2000 + value : random.uniform() < share ? value : 0;
    }
  }
  return table;
}

std::vector<double> log_spaced(double first, double last, int count) {
  std::vector<double> values(count, first);
  for (int i = 1; i < count; ++i) {
    values[i] = first * std::pow(last / first, static_cast<double>(i) / (count - 1));
  }
  return values;
}

FoldIds cyclic_folds(Index rows, Index folds) {
  FoldIds result;
  for (Index row = 0; row < rows; ++row) {
    result.ids.push_back(row % folds);
  }
  return result;
}

}  // namespace glmsweep::test
