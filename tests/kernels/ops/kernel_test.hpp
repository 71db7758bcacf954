// What the tests of single kernels share: plain host arithmetic for the expected values, a fixture
// that launches kernels on padded matrices, and the record of which kernels have a test.
#pragma once

#include <functional>
#include <set>

#include "tests/kernels/backend_test.hpp"

namespace glmsweep::detail {

using HostTerm = std::function<double(Index)>;

HostMatrix tabulate(Index rows, Index cols, const std::function<double(Index, Index)>& entry);
/// A single column.
HostMatrix tabulate(Index rows, const HostTerm& entry);
HostMatrix filled(Index rows, Index cols, double value);
HostMatrix column_of(const HostMatrix& matrix, Index j);
void set_column(HostMatrix& matrix, Index j, const HostMatrix& column);
HostMatrix diagonal_matrix(Index size, const HostTerm& entry);
HostMatrix operator+(HostMatrix a, const HostMatrix& b);
HostMatrix operator-(const HostMatrix& a, const HostMatrix& b);
HostMatrix operator*(double factor, HostMatrix a);
double dot_product(const HostMatrix& a, const HostMatrix& b);
/// A^-1 B for a positive definite A, by Gauss-Jordan elimination.
HostMatrix left_divide(HostMatrix a, HostMatrix b);
double sum_over(Index count, const HostTerm& term);
double max_over(Index count, const HostTerm& term);

/// The point nearest 0 in gradient + lasso * (the subdifferential of |b|).
double least_subgradient(double b, double gradient, double lasso);

/// The tolerance is absolute for expected values below 1 and relative above. Infinities must be
/// equal. An expected NaN asks for NaN, which an entry of blank() holds until it is written.
::testing::AssertionResult is_close(const HostMatrix& actual, const HostMatrix& expected,
                                    double tolerance = 1e-12);
::testing::AssertionResult is_close(double actual, double expected, double tolerance = 1e-12);
#define GLMSWEEP_EXPECT_CLOSE(...) EXPECT_TRUE(is_close(__VA_ARGS__))

/// For a result that was rounded to Real once.
template <class Real>
inline constexpr double kRoundedOnce = sizeof(Real) < sizeof(double) ? 1e-7 : 1e-14;

/// A test fails if it writes to the padding of a matrix, or does not launch a kernel that it names.
class KernelTest : public BackendTest {
 public:
  /// Records that a test covers these alternatives of Kernel.
  static bool claim(const std::string& test, const std::vector<size_t>& alternatives);

 protected:
  /// A GPU's team has two warps, so a loop of this length gives some threads a second turn.
  static constexpr Index kLong = 67;

  void TearDown() override;
  void launch(const Kernel& kernel, Index items);

  /// Entries between 0.5 and 1.5.
  HostMatrix positive(Index rows, Index cols) {
    return filled(rows, cols, 1) + 0.5 * random(rows, cols);
  }
  /// Entries between -1 and 1, of which about a third are 0.
  HostMatrix sparse(Index rows, Index cols);
  std::vector<HostMatrix> several(Index count, Index rows, Index cols);

  /// These copy to the device, with NaN between the columns.
  template <class T = double>
  Batch<T> put_all(const std::vector<HostMatrix>& matrices);
  template <class T = double>
  Matrix<T> put(const HostMatrix& matrix) {
    return put_all<T>({matrix}).first;
  }
  template <class T = double>
  Matrix<T> blank(Index rows, Index cols) {
    return put<T>(filled(rows, cols, NAN));
  }
  Mats blanks(Index count, Index rows, Index cols) {
    return put_all(std::vector(count, filled(rows, cols, NAN)));
  }

  /// An array has no gaps.
  template <class T>
  T* put_array(const std::vector<T>& values) {
    return reinterpret_cast<T*>(
        arrays_.emplace_back(backend(), std::as_bytes(std::span(values))).data());
  }
  Bases empty_bases(Index count, Index size);

  template <class T>
  std::vector<T> fetch_array(const T* values, Index count) {
    return to_host(backend(), values, count);
  }

 private:
  std::set<size_t> launched_;
  std::vector<std::function<bool()>> padding_checks_;
  std::vector<Buffer<std::byte>> arrays_;
};

/// The places of some kernels in the variant.
template <class... Kernels>
std::vector<size_t> alternatives_of() {
  return {Kernel(Kernels{}).index()...};
}

}  // namespace glmsweep::detail

/// TEST_P for a KernelTest, followed by the kernels that it tests. Every kernel needs one.
#define GLMSWEEP_TEST_KERNELS(Suite, Name, ...)                            \
  [[maybe_unused]] const bool claim_of_##Suite##_##Name =                  \
      KernelTest::claim(#Suite "." #Name, alternatives_of<__VA_ARGS__>()); \
  TEST_P(Suite, Name)
