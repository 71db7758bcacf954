// Every type and layout of input gives the fit that row-major float64 gives.
#include <cmath>
#include <limits>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

/// A table's values in another type and layout. The gaps hold NaN, which spoils any fit that reads
/// them.
template <class T>
class Layout {
 public:
  Layout(const MatrixView& from, Index row_stride, Index column_stride)
      : storage_(from.rows() * row_stride + from.columns() * column_stride,
                 std::numeric_limits<T>::quiet_NaN()),
        shape_(from),
        row_stride_(row_stride),
        column_stride_(column_stride) {
    for (Index row = 0; row < from.rows(); ++row) {
      for (Index column = 0; column < from.columns(); ++column) {
        storage_[1 + row * row_stride + column * column_stride] = static_cast<T>(from(row, column));
      }
    }
  }

  /// It starts one element in, so it is not aligned for SIMD loads.
  MatrixView view() const {
    return {storage_.data() + 1, shape_.rows(), shape_.columns(), row_stride_, column_stride_};
  }

 private:
  std::vector<T> storage_;
  MatrixView shape_;
  Index row_stride_;
  Index column_stride_;
};

constexpr Index kViewRows = 301;
constexpr Index kFeatures = 5;

class Views : public SweepTest {
 protected:
  template <class T>
  static void check(Index row_stride, Index column_stride) {
    for (const Family family : kFamilies) {
      Table table = make_table(
          {.family = family, .rows = kViewRows, .features = kFeatures, .weighted = true});
      for (std::vector<double>* values : {&table.x, &table.y, &table.weights}) {
        for (double& value : *values) {
          value = std::round(value * 0x1p18) / 0x1p18;  // Exact in float32.
        }
      }
      const Layout<T> x(table.x_view(), row_stride, column_stride);
      const Layout<T> y(table.y, row_stride, 1);
      const Layout<T> weights(table.weights, row_stride, 1);
      Options options = tight_options(family, kViewRows);
      options.degrees = {1, 2};
      options.verify = true;
      const Result found = run(Dataset(x.view(), y.view(), weights.view()), options);
      expect_honest(table, options, found);
      EXPECT_TRUE(found.verification.value().passed);
      EXPECT_TRUE(
          same_sweep(found, run(table, options), family == Family::gaussian ? 1e-11 : kSameModel));
    }
  }
};
GLMSWEEP_TEST_ON_DEVICES(Views);

TEST_P(Views, Float32RowMajor) { check<float>(kFeatures, 1); }
TEST_P(Views, Float32ColumnMajor) { check<float>(1, kViewRows); }
TEST_P(Views, Float32StridedBothWays) { check<float>(2, 2 * kViewRows + 1); }
TEST_P(Views, Float64ColumnMajor) { check<double>(1, kViewRows); }
TEST_P(Views, Float64PaddedRows) { check<double>(kFeatures + 3, 1); }
TEST_P(Views, Float64PaddedColumns) { check<double>(1, kViewRows + 3); }
TEST_P(Views, Float64StridedBothWays) { check<double>(3 * kFeatures + 1, 3); }

template <class T>
Table table_of_counts(Family family, Index features) {
  Table table = make_table({.family = family, .rows = 41, .features = features});
  for (double& value : table.x)
    value = static_cast<T>(static_cast<int>(value) + (std::is_signed_v<T> ? 0 : 128));
  return table;
}

TEST_P(Views, BytesAreReadAsTheyAre) {
  const auto check_bytes = []<class T>(T /*kind*/, Family family, Index features) {
    const Table table = table_of_counts<T>(family, features);
    const Options options{.paths = {{0, {1}}, {1, {0.2}}}, .validation = KFold{2}, .verify = true};
    const Result expected = run(table, options);
    for (const Layout<T>& x :
         {Layout<T>(table.x_view(), features, 1), Layout<T>(table.x_view(), 1, table.rows())}) {
      const Result found = run(Dataset(x.view(), table.y), options);
      EXPECT_TRUE(found.verification.value().passed);
      EXPECT_TRUE(same_sweep(found, expected, 1e-12));
      EXPECT_EQ(predict_at(found, 1, x.view()), predict_at(found, 1, table.x_view()));
    }
  };
  check_bytes(std::int8_t{}, Family::gaussian, 259);
  check_bytes(std::uint8_t{}, Family::binomial, kFeatures);
}

TEST_P(Views, AStrideOfZeroRepeatsAValue) {
  const Table table = make_table({.features = kFeatures});
  const double weight = 3;
  const Dataset data(table.x_view(), table.y, MatrixView(&weight, table.rows(), 1, 0, 0));
  const Options options = tight_options(Family::gaussian, table.rows());
  EXPECT_TRUE(same_sweep(run(data, options), run(table, options), 1e-11));
}

}  // namespace
}  // namespace glmsweep::test
