// One training set in standardised form, as the reference solver sees it.
//
// The design's columns are a column of ones (with an intercept), then (term - centre) / unit for
// each term that can have a coefficient. A gaussian target is standardised likewise, and a binomial
// one is 0 or 1. With u the coefficients of those columns, the objective is
//
//     F(u) = sum_i w_i loss(y_i, a_i . u) + lambda / 2 sum_j (penalty_j u_j)^2
//
// and the certificate is the largest entry of its gradient.
#pragma once

#include <span>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"
#include "glmsweep/result.hpp"

namespace glmsweep::reference {

using Vector = std::vector<double>;

/// Stands for "no split" where a split is named: the fit to all rows.
inline constexpr Index kAllRows = -1;

/// The rows of positive weight that `split` does not hold out.
std::vector<Index> training_rows(const Dataset& data, std::span<const Index> folds, Index split);

class Problem {
 public:
  /// Takes the family, the classes and the terms up to `degree` from `model`. Rows are read from
  /// `data` on demand and never stored.
  Problem(const Dataset& data, const Options& options, const Model& model, int degree,
          std::vector<Index> rows);

  Family family() const { return family_; }
  bool has_intercept() const { return intercept_; }
  int threads() const { return threads_; }
  Index rows() const { return std::ssize(rows_); }
  Index columns() const { return std::ssize(penalty_); }
  /// s_j / unit_j for each column; 0 for the intercept.
  const Vector& penalty() const { return penalty_; }

  /// Weights sum to 1.
  double weight(Index row) const { return weights_[row]; }
  double target(Index row) const { return targets_[row]; }
  void read_row(Index row, std::span<double> columns) const;

  /// True if the likelihood has no maximum because a class has no rows.
  bool lacks_a_class() const { return lacks_a_class_; }
  /// The mean loss of the best model without terms.
  double null_loss() const;

  /// `coefficients` is [1 + all of the model's terms] in the data's own units.
  Vector to_standard_units(std::span<const double> coefficients) const;
  Vector to_data_units(const Vector& u) const;
  /// True if each coefficient without a column is exactly 0, as the objective demands.
  bool is_zero_outside_columns(std::span<const double> coefficients) const;

  /// The root mean square size of what is added up to form a residual in the data's own units,
  /// relative to the target's unit. Rounding errors in residuals are proportional to it.
  double summand_size(const Vector& u) const;
  /// The largest root mean square of a term over its unit: how much centring magnifies rounding.
  double cancellation() const;

 private:
  struct Scale {
    double centre = 0;
    double unit = 1;
    double root_mean_square = 0;
  };
  struct Column {
    Index position = 0;  // In a vector of coefficients.
    Term term;
    Scale scale;
  };

  double term_value(Index row, const Term& term) const;
  void read_weights(const MatrixView& weights);
  void read_targets(const MatrixView& y, const Model& model);
  void choose_columns(const Model& model, int degree, bool standardize);

  MatrixView x_;
  Family family_;
  bool intercept_;
  int threads_;
  Index coefficients_;
  std::vector<Index> rows_;
  Vector weights_;
  Vector targets_;
  Scale target_scale_;
  bool lacks_a_class_ = false;
  /// The intercept, if any, comes first, as the empty product.
  std::vector<Column> columns_;
  Vector penalty_;
};

}  // namespace glmsweep::reference
