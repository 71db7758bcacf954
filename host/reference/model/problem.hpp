// One training set in standardised form, as the reference solver sees it.
//
// The design's columns are a column of ones (with an intercept), then (term - centre) / sd for
// each term that can have a coefficient. A gaussian target is standardised likewise; a class is its
// number, from 0. With u the coefficients of those columns, [outputs, columns], the objective is
//
//     F(u) = sum_i w_i loss(y_i, u a_i) + sum_kj (l1_j |u_kj| + (ridge_j u_kj)^2 / 2)
//
// within any bounds, and the certificate is the largest entry of its least subgradient. For the
// group lasso, each group's Euclidean norm takes the place of its entries' sizes in both.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"
#include "glmsweep/result.hpp"
#include "host/base/sparse_rows.hpp"
#include "host/reference/model/families.hpp"
#include "host/reference/model/penalty.hpp"
#include "host/reference/model/split_rows.hpp"
#include "host/reference/model/survival.hpp"
#include "host/reference/model/term_options.hpp"

namespace glmsweep::reference {

inline constexpr double kAbsentClassProbability = 1e-7;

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
  Family family() const { return family_; }
  /// For a family of one output other than Cox, given the row of the design times u.
  RowLoss loss(Index row, double z) const {
    return row_loss(spec_, targets_[row], z + offset(row));
  }
  const PartialLikelihood& partial_likelihood() const { return partial_likelihood_; }
  bool has_intercept() const { return intercept_ && !traits().is_survival; }
  int threads() const { return threads_; }
  Index rows() const { return std::ssize(rows_); }
  Index columns() const { return std::ssize(columns_); }
  /// 1, or for multinomial the number of classes that have rows.
  Index outputs() const { return std::ssize(outputs_); }
  Penalty penalty(double lambda, double l1_ratio = 0) const;

  /// Weights sum to 1.
  double weight(Index row) const { return weights_[row]; }
  double target(Index row) const { return targets_[row]; }
  bool has_offsets() const { return std::ranges::count(offsets_, 0.0) < std::ssize(offsets_); }
  /// It is 0 for least squares, whose target is y less the offset.
  double offset(Index row) const { return offsets_.empty() ? 0 : offsets_[row]; }
  /// For a dense x.
  void read_row(Index row, std::span<double> columns) const;
  /// For a sparse x, the design is sparse_rows() less shifts() in every row.
  bool is_sparse() const { return x_.is_sparse(); }
  const detail::SparseRows& sparse_rows() const { return sparse_; }
  const Vector& shifts() const { return shifts_; }

  /// True if the likelihood has no maximum, because a binomial class has no rows or all counts are
  /// 0.
  bool lacks_a_class() const { return lacks_a_class_; }
  /// The mean loss of the best model without terms.
  double null_loss() const;
  /// Its mean second derivative, or 1 if that is bounded.
  double null_curvature() const { return null_.curvature; }
  /// What the certificate is divided by; see docs/model.md.
  double steepness() const { return std::max(1.0, null_.curvature / 1e4); }
  /// Where the solvers start: no terms, and for a log link the best intercept.
  Vector origin() const;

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
    TermOptions given = {};
  };

  double term_value(Index row, const Term& term) const;
  /// y on a row of the data, less any offset of least squares.
  double amount(const Dataset& data, Index row, Index target) const;
  /// Reads what goes with rows_, beside the targets. A class's weights are multiplied by its
  /// factor.
  void read_rows(const Dataset& data, const Vector& classes, const Vector& class_factors);
  void read_subjects(const Dataset& data);
  void fit_null_model();
  void scale_target(const Dataset& data, Index target);
  void find_classes(const MatrixView& y, const Vector& classes);
  /// A value of y as target() gives it. Nothing for a softmax class that is not fitted.
  std::optional<double> encode(double y, const Vector& classes) const;
  void choose_columns(const Model& model, const std::vector<TermOptions>& given, bool standardize,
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
  detail::FamilySpec spec_;
  /// Whether the terms are centred. They are for Cox too.
  bool intercept_;
  bool has_groups_;
  bool groups_classes_;
  int threads_;
  /// The shape of a model's coefficients.
  Index all_outputs_ = 1;
  Index coefficients_;
  /// Which of those outputs are fitted.
  std::vector<Index> outputs_ = {0};
  std::vector<Index> rows_;
  Vector weights_;
  Vector targets_;
  Vector offsets_;
  PartialLikelihood partial_likelihood_;
  Scale target_scale_;
  /// For a log link: the means over the rows at the best intercept.
  RowLoss null_ = {0, 0, 1};
  double null_intercept_ = 0;
  bool lacks_a_class_ = false;
  /// The intercept, if any, comes first, as the empty product.
  std::vector<Column> columns_;
  /// The design, or no rows.
  Matrix stored_;
  detail::SparseRows sparse_;
  Vector shifts_;
};

}  // namespace glmsweep::reference
