// One training set in standardised form, as the reference solver sees it.
//
// The design's columns are a column of ones (with an intercept), then (term - centre) / sd for
// each term that can have a coefficient. A gaussian target is standardised likewise; a class is its
// number, from 0. With u the coefficients of those columns, [outputs, columns], the objective is
//
//     F(u) = sum_i w_i loss(y_i, u a_i) + sum_kj (l1_j |u_kj| + (ridge_j u_kj)^2 / 2)
//
// and the certificate is the largest entry of its least subgradient.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"
#include "glmsweep/result.hpp"
#include "host/base/sparse_rows.hpp"
#include "host/reference/families.hpp"
#include "host/reference/linear_algebra.hpp"

namespace glmsweep::reference {

/// Stands for "no split" where a split is named: the fit to all rows.
inline constexpr Index kAllRows = -1;

inline constexpr double kAbsentClassProbability = 1e-7;

/// The rows of positive weight that `split` trains on. `folds` is Result::folds.
std::vector<Index> training_rows(const Dataset& data, const Validation& validation,
                                 std::span<const Index> folds, Index split);

/// The rows that `split` holds out.
std::vector<Index> held_out_rows(Index rows, std::span<const Index> folds, Index split);

/// Both have an entry for each column.
struct Penalty {
  Vector l1;
  Vector ridge;

  bool is_free(Index column) const { return l1[column] == 0 && ridge[column] == 0; }
};

class Problem {
 public:
  /// Takes the family, the classes and the terms from `model`, and the degree and the penalty
  /// factors from the path of `point`. `target` is a column of y. Rows are read from `data` on
  /// demand unless they are few enough to store. A sparse x must be that of SparseRows.
  Problem(const Dataset& data, const Options& options, const Model& model, const Point& point,
          std::vector<Index> rows, Index target = 0);

  /// The same columns on other rows, for scoring only. Rows of a class that is not fitted are left
  /// out, so there may be none.
  Problem on_rows(const Dataset& data, const Model& model, std::span<const Index> rows,
                  Index target) const;
  /// The same rows and targets with other columns, for solving only: it has no data units.
  Problem with_design(Matrix design) const;

  const detail::FamilyTraits& traits() const { return detail::traits_of(family_); }
  const Loss& loss() const { return kLosses.at(static_cast<size_t>(family_)); }
  bool has_intercept() const { return intercept_; }
  int threads() const { return threads_; }
  Index rows() const { return std::ssize(rows_); }
  Index columns() const { return std::ssize(columns_); }
  /// 1, or for multinomial the number of classes that have rows.
  Index outputs() const { return std::ssize(outputs_); }
  Penalty penalty(double lambda, double l1_ratio = 0) const;

  /// Weights sum to 1.
  double weight(Index row) const { return weights_[row]; }
  double target(Index row) const { return targets_[row]; }
  /// For a dense x.
  void read_row(Index row, std::span<double> columns) const;
  /// For a sparse x, the design is sparse_rows() less shifts() in every row.
  bool is_sparse() const { return x_.is_sparse(); }
  const detail::SparseRows& sparse_rows() const { return sparse_; }
  const Vector& shifts() const { return shifts_; }

  /// True if a binomial likelihood has no maximum because a class has no rows.
  bool lacks_a_class() const { return lacks_a_class_; }
  /// The mean loss of the best model without terms.
  double null_loss() const;

  /// `coefficients` is [1 or all of the classes, 1 + all of the model's terms] in the data's own
  /// units. Softmax intercepts are shifted to sum to 0, in either direction.
  Vector to_standard_units(std::span<const double> coefficients) const;
  Vector to_data_units(const Vector& u) const;
  /// True if each coefficient without a column is exactly 0, as the objective demands.
  bool is_zero_outside_columns(std::span<const double> coefficients) const;
  /// True if each softmax class that is not fitted has a linear predictor about log(1e-7) below
  /// the others', at the mean row (the origin, without an intercept).
  bool floors_absent_classes(std::span<const double> coefficients) const;

  /// The root mean square size of what is added up to form a residual in the data's own units,
  /// relative to the target's sd. Rounding errors in residuals are proportional to it.
  double summand_size(const Vector& u) const;
  /// The largest root mean square of a term over its sd: how much centring magnifies rounding.
  double cancellation() const;

 private:
  struct Scale {
    double centre = 0;
    double sd = 1;
    double root_mean_square = 0;
  };
  struct Column {
    Index position = 0;  // In a vector of coefficients.
    Term term;
    Scale scale;
    double penalty_scale = 0;  // s_j / sd_j
    double factor = 0;
  };

  double term_value(Index row, const Term& term) const;
  void read_weights(const MatrixView& weights);
  void scale_target(const MatrixView& y, Index target);
  void find_classes(const MatrixView& y, const Vector& classes);
  /// A value of y as target() gives it. Nothing for a softmax class that is not fitted.
  std::optional<double> encode(double y, const Vector& classes) const;
  void choose_columns(const Model& model, int degree, const Vector& factors, bool standardize,
                      const std::vector<bool>& is_indicator);
  /// Calls use(row, k, value) for each of `count` terms term(k) that is not 0 on a row of a sparse
  /// x, and end() after each row. The terms are in the order of a model's.
  template <class TermOf, class Use, class End>
  void for_each_sparse_term(Index count, TermOf term, Use use, End end) const;
  void store_rows();
  void store_sparse_rows();
  long double at_mean_row(std::span<const double> coefficients, Index output) const;

  MatrixView x_;
  Family family_;
  bool intercept_;
  int threads_;
  /// The shape of a model's coefficients.
  Index all_outputs_ = 1;
  Index coefficients_;
  /// Which of those outputs are fitted.
  std::vector<Index> outputs_ = {0};
  std::vector<Index> rows_;
  Vector weights_;
  Vector targets_;
  Scale target_scale_;
  bool lacks_a_class_ = false;
  /// The intercept, if any, comes first, as the empty product.
  std::vector<Column> columns_;
  /// The design, or no rows.
  Matrix stored_;
  detail::SparseRows sparse_;
  Vector shifts_;
};

}  // namespace glmsweep::reference
