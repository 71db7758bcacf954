// The score and the certificate of one model, straight from their definitions, in extended
// precision and in the data's own units. No code is shared with the engine or the reference solver.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "glmsweep/result.hpp"
#include "tests/support/data.hpp"

namespace glmsweep::test {

/// A recomputed value, and by how much float64 rounding could move an honest report of it.
struct Measured {
  double value = 0;
  double rounding = 0;
};

struct Spread {
  long double mean = 0;
  long double deviation = 0;
  long double root_mean_square = 0;
};

/// The rows of positive weight that `keep` accepts, with weights that sum to 1.
struct RowSet {
  RowSet(const Table& table, const std::function<bool(Index)>& keep);

  Spread spread_of(const std::vector<double>& column) const;

  std::vector<Index> index;
  std::vector<long double> weight;
  long double total_weight = 0;
};

/// The expanded terms and one target, by column.
struct Design {
  Design(const Table& table, const Model& model, Index target);

  Family family;
  /// A column for each output: a gaussian target, or the indicator of a class.
  std::vector<std::vector<double>> y;
  std::vector<std::vector<double>> columns;
  std::vector<Term> terms;
};

/// The penalty factor of each of the model's terms at this point.
std::vector<double> term_factors(const Options& options, const Model& model, const Point& point);

/// The mean squared error or log-loss of the model b, which is [outputs, 1 + terms], and was fitted
/// on these outputs.
Measured mean_score(const Design& design, const RowSet& rows, std::span<const double> b,
                    std::span<const size_t> outputs);

/// Certificates of models trained on one set of rows. The arguments must outlive it.
class Certifier {
 public:
  Certifier(const Design& design, const Options& options, const RowSet& rows);

  /// Infinite if b breaks a rule that the gradient cannot show: a coefficient that must be 0, a
  /// class without rows, or softmax coefficients that must sum to 0.
  Measured certify(const Point& point, std::span<const double> factors,
                   std::span<const double> b) const;

  std::span<const size_t> fitted() const { return fitted_; }

 private:
  std::span<const double> output(std::span<const double> b, size_t k) const;
  long double unit(const Spread& spread) const;
  bool gives_absent_classes_their_floor(std::span<const double> b) const;
  bool free_coefficients_sum_to_zero(const Point& point, std::span<const double> factors,
                                     std::span<const double> b) const;
  long double term_slope(size_t j, const Point& point, double factor, double coefficient,
                         std::span<const long double> weighted_residuals) const;

  const Design& design_;
  const Options& options_;
  const RowSet& rows_;
  std::vector<Spread> targets_;
  std::vector<Spread> terms_;
  /// The outputs that are fitted: all but the classes that have no rows.
  std::vector<size_t> fitted_;
};

}  // namespace glmsweep::test
