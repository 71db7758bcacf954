// The helpers of the kernels' tests, and the check that every kernel has a test.
#include "tests/kernels/ops/kernel_test.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace glmsweep::detail {

HostMatrix tabulate(Index rows, Index cols, const std::function<double(Index, Index)>& entry) {
  HostMatrix out{rows, cols};
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) out(i, j) = entry(i, j);
  }
  return out;
}

HostMatrix tabulate(Index rows, const HostTerm& entry) {
  return tabulate(rows, 1, [&](Index i, Index) { return entry(i); });
}

HostMatrix filled(Index rows, Index cols, double value) {
  return {rows, cols, std::vector(rows * cols, value)};
}

HostMatrix column_of(const HostMatrix& matrix, Index j) {
  return tabulate(matrix.rows, [&](Index i) { return matrix(i, j); });
}

void set_column(HostMatrix& matrix, Index j, const HostMatrix& column) {
  for (Index i = 0; i < column.rows; ++i) matrix(i, j) = column(i, 0);
}

HostMatrix diagonal_matrix(Index size, const HostTerm& entry) {
  HostMatrix out{size, size};
  for (Index j = 0; j < size; ++j) out(j, j) = entry(j);
  return out;
}

HostMatrix operator+(HostMatrix a, const HostMatrix& b) {
  for (size_t k = 0; k < a.values.size(); ++k) a.values[k] += b.values.at(k);
  return a;
}

HostMatrix operator-(const HostMatrix& a, const HostMatrix& b) { return a + -1.0 * b; }

HostMatrix operator*(double factor, HostMatrix a) {
  for (double& value : a.values) value *= factor;
  return a;
}

double dot_product(const HostMatrix& a, const HostMatrix& b) {
  return sum_over(std::ssize(a.values), [&](Index k) { return a.values[k] * b.values.at(k); });
}

HostMatrix left_divide(HostMatrix a, HostMatrix b) {
  for (Index k = 0; k < a.rows; ++k) {
    const double pivot = a(k, k);
    for (Index j = k; j < a.cols; ++j) a(k, j) /= pivot;
    for (Index j = 0; j < b.cols; ++j) b(k, j) /= pivot;
    for (Index i = 0; i < a.rows; ++i) {
      if (i == k) continue;
      const double multiple = a(i, k);
      for (Index j = k; j < a.cols; ++j) a(i, j) -= multiple * a(k, j);
      for (Index j = 0; j < b.cols; ++j) b(i, j) -= multiple * b(k, j);
    }
  }
  return b;
}

double sum_over(Index count, const HostTerm& term) {
  long double sum = 0;
  for (Index k = 0; k < count; ++k) sum += term(k);
  return static_cast<double>(sum);
}

double max_over(Index count, const HostTerm& term) {
  double largest = -kInfinity;
  for (Index k = 0; k < count; ++k) {
    const double value = term(k);
    if (std::isnan(value)) return value;
    largest = std::max(largest, value);
  }
  return largest;
}

double least_subgradient(double b, double gradient, double lasso) {
  return std::clamp(0.0, gradient + (b > 0 ? lasso : -lasso), gradient + (b < 0 ? -lasso : lasso));
}

::testing::AssertionResult is_close(const HostMatrix& actual, const HostMatrix& expected,
                                    double tolerance) {
  if (actual.rows != expected.rows || actual.cols != expected.cols) {
    return ::testing::AssertionFailure() << "the shapes differ";
  }
  for (Index k = 0; k < actual.rows * actual.cols; ++k) {
    const double a = actual.values[k];
    const double e = expected.values[k];
    if (a == e || (std::isnan(a) && std::isnan(e))) continue;
    if (std::isfinite(e) && std::abs(a - e) <= tolerance * std::max(1.0, std::abs(e))) continue;
    return ::testing::AssertionFailure() << "entry (" << k % actual.rows << ", " << k / actual.rows
                                         << ") is " << a << " and should be " << e;
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult is_close(double actual, double expected, double tolerance) {
  return is_close(filled(1, 1, actual), filled(1, 1, expected), tolerance);
}

namespace {

std::map<std::string, std::vector<size_t>>& claimed_kernels() {
  static std::map<std::string, std::vector<size_t>> of_test;
  return of_test;
}

TEST(KernelList, EveryKernelHasATestOfItsOwn) {
  std::set<size_t> tested;
  for (const auto& [test, kernels] : claimed_kernels())
    tested.insert(kernels.begin(), kernels.end());
  for (size_t k = 0; k < std::variant_size_v<Kernel>; ++k) {
    EXPECT_TRUE(tested.contains(k))
        << "No GLMSWEEP_TEST_KERNELS names alternative " << k << " of Kernel, counted from 0.";
  }
}

}  // namespace

bool KernelTest::claim(const std::string& test, const std::vector<size_t>& alternatives) {
  return claimed_kernels().emplace(test, alternatives).second;
}

void KernelTest::TearDown() {
  if (IsSkipped() || HasFailure()) return;
  for (const auto& is_intact : padding_checks_) EXPECT_TRUE(is_intact()) << "Padding was written.";
  const ::testing::TestInfo& info = *::testing::UnitTest::GetInstance()->current_test_info();
  const std::string name = std::string(info.test_suite_name()) + "." + info.name();
  for (const size_t k : claimed_kernels()[name.substr(0, name.rfind('/'))]) {
    EXPECT_TRUE(launched_.contains(k)) << "Alternative " << k << " of Kernel was never launched.";
  }
}

void KernelTest::launch(const Kernel& kernel, Index items) {
  constexpr Index kWidthOfTwoWarps = 256;
  launched_.insert(kernel.index());
  backend().launch(kernel, items, kWidthOfTwoWarps);
}

HostMatrix KernelTest::sparse(Index rows, Index cols) {
  HostMatrix out = random(rows, cols);
  for (double& value : out.values) value = std::abs(value) < 0.33 ? 0 : value;
  return out;
}

std::vector<HostMatrix> KernelTest::several(Index count, Index rows, Index cols) {
  std::vector<HostMatrix> out;
  for (Index k = 0; k < count; ++k) out.push_back(random(rows, cols));
  return out;
}

template <class T>
Batch<T> KernelTest::put_all(const std::vector<HostMatrix>& matrices) {
  const Batch<T> batch = place<T>(matrices);
  padding_checks_.emplace_back([this, batch] {
    const std::vector<T> values = fetch_array(batch.first.data, batch.count * batch.stride);
    for (Index top = 0; top < std::ssize(values); top += batch.first.ld) {
      for (Index i = batch.first.rows; i < batch.first.ld; ++i) {
        if (!std::isnan(values[top + i])) return false;
      }
    }
    return true;
  });
  return batch;
}
template Mats KernelTest::put_all(const std::vector<HostMatrix>&);
template Mats32 KernelTest::put_all(const std::vector<HostMatrix>&);

Bases KernelTest::empty_bases(Index count, Index size) {
  const Index ld = 2 * size + 3;
  return {blanks(count, size, size + kBasisVectors),
          {put_array(std::vector<Index>(ld * count)), 2 * size, count, ld},
          put_array(std::vector<Index>(count))};
}

}  // namespace glmsweep::detail
