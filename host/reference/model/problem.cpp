#include "host/reference/model/problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <map>

#include "host/base/host_limits.hpp"

namespace glmsweep::reference {
namespace {

/// Weighted moments of one variable, by West's update in extended precision.
class Moments {
 public:
  void add(double value, double weight) {
    if (weight_ == 0) first_ = value;
    varies_ = varies_ || value != first_;
    const long double before = weight_;
    const long double step = static_cast<long double>(value) - first_ - offset_;
    weight_ += weight;
    const long double share = weight / weight_;
    offset_ += share * step;
    squares_ += before * share * step * step;
  }

  long double weight() const { return weight_; }
  bool varies() const { return varies_; }
  double mean() const { return static_cast<double>(first_ + offset_); }
  double deviation() const { return static_cast<double>(std::sqrt(squares_ / weight_)); }
  double root_mean_square() const { return std::hypot(mean(), deviation()); }

 private:
  long double weight_ = 0;
  long double offset_ = 0;  // The mean less first_.
  long double squares_ = 0;
  double first_ = 0;
  bool varies_ = false;
};

double one_if_zero(double value) { return value == 0 ? 1 : value; }

template <class T>
Index place_of(T value, const std::vector<T>& sorted) {
  return std::ranges::lower_bound(sorted, value) - sorted.begin();
}

/// The factor on each class's weights in training, or none.
Vector class_factors(const Dataset& data, const ClassWeights& given, const Vector& classes) {
  if (!given.balanced && given.of_labels.empty()) return {};
  Vector factors(classes.size(), 1);
  for (const auto& [label, weight] : given.of_labels) factors[place_of(label, classes)] = weight;
  if (!given.balanced) return factors;
  Vector totals(classes.size());
  for (Index row = 0; row < data.y().rows(); ++row) {
    const double weight = data.weights().rows() > 0 ? data.weights()(row) : 1;
    if (weight > 0) totals[place_of(data.y()(row), classes)] += weight;
  }
  std::ranges::transform(factors, totals, factors.begin(), std::divides());
  return factors;
}

double offset_of(const RowExtras& extras, Index row) {
  return (extras.offset.rows() > 0 ? extras.offset(row) : 0) +
         (extras.exposure.rows() > 0 ? std::log(extras.exposure(row)) : 0);
}

/// For each feature, whether it is 0 or 1 on every row of positive weight.
std::vector<bool> find_indicators(const Dataset& data) {
  std::vector<bool> is_indicator(data.x().columns(), true);
  for (Index row = 0; row < data.x().rows(); ++row) {
    if (data.weights().rows() > 0 && data.weights()(row) == 0) continue;
    detail::for_each_entry(data.x(), row, [&](Index j, double value) {
      is_indicator[j] = is_indicator[j] && (value == 0 || value == 1);
    });
  }
  return is_indicator;
}

}  // namespace

Problem::Problem(const Dataset& data, const Options& options, const Model& model,
                 const Point& point, std::vector<Index> rows, Index target)
    : x_(data.x()),
      family_(model.family),
      spec_(detail::spec_of(family_, model.family_parameters)),
      intercept_(options.intercept || traits().is_survival),
      has_groups_(!options.feature_groups.empty() || options.group_classes),
      groups_classes_(options.group_classes),
      threads_(detail::threads_for(options.threads)),
      coefficients_(1 + std::ssize(model.terms)),
      rows_(std::move(rows)) {
  read_rows(data, model.classes, class_factors(data, options.class_weights, model.classes));
  target_scale_.root_mean_square = 1;
  if (traits().has_classes()) find_classes(data.y(), model.classes);
  if (traits().standardises_target) scale_target(data, target);
  for (const Index row : rows_)
    targets_.push_back(*encode(amount(data, row, target), model.classes));
  if (traits().has_log_link) fit_null_model();
  choose_columns(model, read_term_options(options, model, point), options.standardize,
                 point.degree > 1 ? find_indicators(data) : std::vector<bool>());
  is_sparse() ? store_sparse_rows() : store_rows();
}

Problem Problem::on_rows(const Dataset& data, const Model& model, std::span<const Index> rows,
                         Index target) const {
  Problem other = *this;
  other.stored_ = {};
  other.rows_.clear();
  other.targets_.clear();
  for (const Index row : rows) {
    const std::optional<double> y = encode(amount(data, row, target), model.classes);
    if (!y) continue;
    other.rows_.push_back(row);
    other.targets_.push_back(*y);
  }
  other.read_rows(data, model.classes, {});
  if (is_sparse()) other.store_sparse_rows();
  return other;
}

Problem Problem::with_design(Matrix design) const {
  Problem other = *this;
  other.columns_.assign(design.columns(), {});
  other.stored_ = std::move(design);
  return other;
}

double Problem::amount(const Dataset& data, Index row, Index target) const {
  return data.y()(row, target) - (traits().is_least_squares ? offset_of(data.extras(), row) : 0);
}

void Problem::read_rows(const Dataset& data, const Vector& classes, const Vector& class_factors) {
  weights_.clear();
  offsets_.clear();
  for (const Index row : rows_) {
    weights_.push_back(data.weights().rows() > 0 ? data.weights()(row) : 1);
    if (!class_factors.empty()) weights_.back() *= class_factors[place_of(data.y()(row), classes)];
    if (!traits().is_least_squares) offsets_.push_back(offset_of(data.extras(), row));
  }
  const long double total = std::accumulate(weights_.begin(), weights_.end(), 0.0L);
  for (double& weight : weights_) weight = static_cast<double>(weight / total);
  if (traits().is_survival) read_subjects(data);
}

void Problem::read_subjects(const Dataset& data) {
  const MatrixView& strata = data.extras().strata;
  std::vector<Subject> subjects;
  for (Index i = 0; i < rows(); ++i) {
    const Index row = rows_[i];
    subjects.push_back(
        {strata.rows() > 0 ? strata(row) : 0, data.y()(row, 0), data.y()(row, 1) > 0, weights_[i]});
  }
  partial_likelihood_ = {std::move(subjects), spec_.parameter > 0};
}

void Problem::fit_null_model() {
  if (traits().is_survival) {
    Vector z = offsets_;
    null_.value = partial_likelihood_.evaluate(z);
    return;
  }
  lacks_a_class_ = intercept_ && std::ranges::max(targets_) == 0;
  const double mean = dot(weights_, targets_);
  if (intercept_ && mean > 0) null_intercept_ = std::log(mean) - dot(weights_, offsets_);
  // Newton's steps, each of at most 1.
  constexpr int kMaxSteps = 200;
  constexpr double kLastStep = 1e-9;
  for (int steps = 0; steps < kMaxSteps; ++steps) {
    null_ = {};
    for (Index i = 0; i < rows(); ++i) {
      const RowLoss own = loss(i, null_intercept_);
      null_ = {null_.value + weights_[i] * own.value, null_.slope + weights_[i] * own.slope,
               null_.curvature + weights_[i] * own.curvature};
    }
    const double step = std::clamp(null_.slope / null_.curvature, -1.0, 1.0);
    if (!intercept_ || lacks_a_class_ || !(std::abs(step) > kLastStep)) return;
    null_intercept_ -= step;
  }
}

Vector Problem::origin() const {
  Vector u(outputs() * columns());
  if (has_intercept()) u[0] = null_intercept_;
  return u;
}

void Problem::find_classes(const MatrixView& y, const Vector& classes) {
  std::vector<bool> has_rows(classes.size());
  for (const Index row : rows_) has_rows.at(place_of(y(row), classes)) = true;
  if (!traits().is_softmax) {
    lacks_a_class_ = intercept_ && !(has_rows.front() && has_rows.back());
    return;
  }
  all_outputs_ = std::ssize(classes);
  outputs_.clear();
  for (Index k = 0; k < all_outputs_; ++k) {
    if (has_rows[k]) outputs_.push_back(k);
  }
}

void Problem::scale_target(const Dataset& data, Index target) {
  Moments moments;
  for (Index i = 0; i < rows(); ++i) moments.add(amount(data, rows_[i], target), weights_[i]);
  target_scale_.root_mean_square = moments.root_mean_square();
  target_scale_.centre = intercept_ ? moments.mean() : 0;
  target_scale_.sd = one_if_zero(intercept_ ? moments.deviation() : moments.root_mean_square());
}

std::optional<double> Problem::encode(double y, const Vector& classes) const {
  if (!traits().has_classes()) return (y - target_scale_.centre) / target_scale_.sd;
  const Index label = place_of(y, classes);
  if (!traits().is_softmax) return static_cast<double>(label);
  if (!std::ranges::binary_search(outputs_, label)) return std::nullopt;
  return static_cast<double>(place_of(label, outputs_));
}

template <class TermOf, class Use, class End>
void Problem::for_each_sparse_term(Index count, TermOf term, Use use, End end) const {
  std::vector<Index> term_of_feature(x_.columns(), -1);
  std::vector<Index> products;
  for (Index k = 0; k < count; ++k) {
    if (term(k).size() == 1) term_of_feature[term(k)[0]] = k;
    if (term(k).size() > 1) products.push_back(k);
  }
  Vector features(x_.columns());
  for (Index i = 0; i < rows(); ++i) {
    detail::for_each_entry(x_, rows_[i], [&](Index j, double value) {
      features[j] = value;
      if (term_of_feature[j] >= 0) use(i, term_of_feature[j], value);
    });
    for (const Index k : products) {
      double product = 1;
      for (const Index feature : term(k)) product *= features[feature];
      if (product != 0) use(i, k, product);
    }
    detail::for_each_entry(x_, rows_[i], [&](Index j, double) { features[j] = 0; });
    end();
  }
}

void Problem::choose_columns(const Model& model, const std::vector<TermOptions>& given,
                             bool standardize, const std::vector<bool>& is_indicator) {
  const Index terms = std::ssize(given);
  std::vector<Moments> moments(terms);
  if (is_sparse()) {
    std::vector<Index> counts(terms);
    const auto add = [&](Index i, Index j, double value) {
      moments[j].add(value, weights_[i]);
      ++counts[j];
    };
    for_each_sparse_term(
        terms, [&](Index j) -> const Term& { return model.terms[j]; }, add, [] {});
    const long double total = std::accumulate(weights_.begin(), weights_.end(), 0.0L);
    for (Index j = 0; j < terms; ++j) {
      if (counts[j] < rows()) moments[j].add(0, static_cast<double>(total - moments[j].weight()));
    }
  } else {
    for (Index i = 0; i < rows(); ++i) {
      for (Index j = 0; j < terms; ++j) moments[j].add(term_value(i, model.terms[j]), weights_[i]);
    }
  }

  if (has_intercept()) columns_.push_back({0, {}, {.root_mean_square = 1}});
  for (Index j = 0; j < terms; ++j) {
    const Moments& term = moments[j];
    const Scale scale{.centre = intercept_ ? term.mean() : 0,
                      .sd = intercept_ ? term.deviation() : term.root_mean_square(),
                      .root_mean_square = term.root_mean_square()};
    const bool is_copy = std::ranges::any_of(model.terms[j], [&](Index feature) {
      return std::ranges::count(model.terms[j], feature) > 1 && is_indicator[feature];
    });
    if (scale.sd > 0 && !is_copy) {
      const double s = standardize && term.varies() ? term.deviation() : 1;
      columns_.push_back({1 + j, model.terms[j], scale, s / scale.sd, given[j]});
    }
  }
}

void Problem::store_rows() {
  constexpr Index kMaxStoredEntries = Index{1} << 25;
  if (rows() * columns() > kMaxStoredEntries) return;
  Matrix design(rows(), columns());
  for (Index i = 0; i < rows(); ++i) read_row(i, design.row(i));
  stored_ = std::move(design);
}

void Problem::store_sparse_rows() {
  shifts_.clear();
  for (const Column& column : columns_)
    shifts_.push_back(column.position == 0 ? -1 : column.scale.centre / column.scale.sd);
  sparse_ = {columns()};
  for_each_sparse_term(
      columns(), [&](Index j) -> const Term& { return columns_[j].term; },
      [&](Index, Index j, double value) { sparse_.add(j, value / columns_[j].scale.sd); },
      [&] { sparse_.end_row(); });
}

Penalty Problem::penalty(double lambda, double l1_ratio) const {
  Penalty penalty;
  const bool has_bounds = std::ranges::any_of(columns_, [](const Column& column) {
    return std::isfinite(column.given.lower) || std::isfinite(column.given.upper);
  });
  std::map<std::pair<Index, Index>, std::vector<Index>> groups;
  for (Index j = 0; j < columns(); ++j) {
    const Column& column = columns_[j];
    const TermOptions& given = column.given;
    // F is in units of the target's sd squared, and u in units of the target's sd.
    penalty.l1.push_back(lambda * l1_ratio * given.factor * std::sqrt(given.group_size) *
                         column.penalty_scale / target_scale_.sd);
    penalty.ridge.push_back(std::sqrt(lambda * (1 - l1_ratio)) * std::sqrt(given.factor) *
                            column.penalty_scale);
    if (has_bounds) {
      penalty.lower.push_back(given.lower * column.scale.sd / target_scale_.sd);
      penalty.upper.push_back(given.upper * column.scale.sd / target_scale_.sd);
    }
    for (Index k = 0; k < outputs() && has_groups_ && penalty.l1[j] > 0; ++k)
      groups[{given.group, groups_classes_ ? 0 : k}].push_back(k * columns() + j);
  }
  for (auto& [key, entries] : groups) penalty.groups.push_back(std::move(entries));
  return penalty;
}

double Problem::term_value(Index row, const Term& term) const {
  double product = 1;
  for (const Index feature : term) product *= x_(rows_[row], feature);
  return product;
}

void Problem::read_row(Index row, std::span<double> columns) const {
  if (stored_.rows() > 0) {
    std::ranges::copy(stored_.row(row), columns.begin());
    return;
  }
  for (size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    columns[j] = (term_value(row, column.term) - column.scale.centre) / column.scale.sd;
  }
}

double Problem::null_loss() const {
  if (traits().has_log_link) return one_if_zero(null_.value);
  if (!traits().has_classes()) return 0.5;
  Vector shares(std::max<Index>(outputs(), 2));
  for (Index i = 0; i < rows(); ++i) shares[static_cast<size_t>(targets_[i])] += weights_[i];
  double entropy = 0;
  for (const double share : shares) entropy -= share * std::log(share);
  // A share of 0 makes the entropy NaN.
  return intercept_ && entropy > 0 ? entropy : std::log(static_cast<double>(shares.size()));
}

}  // namespace glmsweep::reference
