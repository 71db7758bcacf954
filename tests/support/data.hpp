// Seeded test data that owns its numbers.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "glmsweep/dataset.hpp"
#include "glmsweep/options.hpp"

namespace glmsweep::test {

inline constexpr std::array kFamilies = {Family::gaussian, Family::binomial};
inline constexpr std::array kAllFamilies = {Family::gaussian, Family::binomial,
                                            Family::multinomial};

inline constexpr std::array kLogLinkFamilies = {Family::poisson, Family::gamma, Family::tweedie,
                                                Family::negative_binomial, Family::cox};

const char* family_name(Family family);

/// The standard library's distributions differ between implementations; these do not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double uniform(double low = 0, double high = 1);
  double normal();
  /// From `low` to `high` inclusive.
  Index integer(Index low, Index high);
  bool coin() { return integer(0, 1) == 1; }
  std::vector<Index> permutation(Index size);

 private:
  std::mt19937_64 engine_;
};

struct Table {
  Index features = 0;
  /// [rows, features]
  std::vector<double> x = {};
  /// [rows, targets]
  std::vector<double> y = {};
  /// Empty if unweighted.
  std::vector<double> weights = {};
  /// The columns of y, of which Cox has two.
  Index targets = 1;
  /// Each is empty if there is none.
  std::vector<double> offset = {};
  std::vector<double> strata = {};

  Index rows() const { return std::ssize(y) / targets; }
  double& at(Index row, Index column) { return x[row * features + column]; }
  double at(Index row, Index column) const { return x[row * features + column]; }
  double weight(Index row) const { return weights.empty() ? 1 : weights[row]; }

  /// Views of this table, which must outlive them.
  MatrixView x_view() const { return MatrixView::row_major(x.data(), rows(), features); }
  MatrixView y_view() const { return MatrixView::row_major(y.data(), rows(), targets); }
  RowExtras extras() const;
  Dataset dataset() const;

  Table with_rows(const std::vector<Index>& kept) const;
  Table with_columns(const std::vector<Index>& kept) const;
  /// A copy with just one of the targets.
  Table with_target(Index target) const;
  /// A copy with one more column at the end, given as a function of the row.
  Table with_new_column(const std::function<double(Index)>& value) const;
};

/// A table's x as CSR, or as CSC.
struct Compressed {
  explicit Compressed(const Table& table, bool by_columns = false);
  MatrixView view() const;

  Index rows;
  Index columns;
  bool is_csc;
  std::vector<double> data;
  std::vector<std::int32_t> indices;
  std::vector<std::int32_t> indptr = {0};
};

/// The default shape fills no tile, warp or SIMD register evenly.
struct Recipe {
  Family family = Family::gaussian;
  Index rows = 301;
  Index features = 21;
  /// For multinomial only.
  Index classes = 3;
  /// For amounts only.
  Index targets = 1;
  bool weighted = false;
  /// The standard deviation of the linear predictor, roughly. Gaussian noise has 1.
  double signal = 1.5;
  std::uint64_t seed = 1;
  bool has_offset = false;
};

/// Correlated normal features with differing means and scales, and a target from the family's
/// model. Labels count from 0. Targets differ in their effects and in the strength of their signal,
/// and the first is the same however many there are. Cox has tied times and two strata.
Table make_table(const Recipe& recipe);

/// Like text: about one entry in 16 is not 0, the first features are the most frequent, and some
/// never occur. Feature 2 is like a year instead, with no zeros and a mean far from 0.
Table make_sparse_table(const Recipe& recipe);

/// `count` values from `first` to `last`, evenly spaced in the logarithm.
std::vector<double> log_spaced(double first, double last, int count);

/// Row i is in fold i % folds.
FoldIds cyclic_folds(Index rows, Index folds);

}  // namespace glmsweep::test
