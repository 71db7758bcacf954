// The back ends' linear algebra against plain loops, on odd sizes and padded strides.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/kernels/backend_test.hpp"

namespace glmsweep::detail {
namespace {

HostMatrix diagonal(const HostMatrix& values) {
  HostMatrix out{values.rows, values.rows};
  for (Index i = 0; i < values.rows; ++i) out(i, i) = values(i, 0);
  return out;
}

HostMatrix plus(HostMatrix a, const HostMatrix& b) {
  for (size_t k = 0; k < a.values.size(); ++k) a.values[k] += b.values[k];
  return a;
}

class Algebra : public BackendTest {
 protected:
  HostMatrix positive_definite(Index n) {
    const HostMatrix rows = random(n, 2 * n + 3);
    return rows * rows.transposed();
  }

  /// The largest error of a product in T, over every transposition, with and without `keep`.
  template <class T>
  double product_error(Index rows, Index depth, Index cols) {
    const HostMatrix a = random(rows, depth);
    const HostMatrix b = random(depth, cols);
    const HostMatrix c = random(rows, cols);
    const HostMatrix product = a * b;
    double worst = 0;
    for (const Op op_a : {Op::plain, Op::transposed}) {
      const Batch<T> left = place<T>({op_a == Op::plain ? a : a.transposed()});
      for (const Op op_b : {Op::plain, Op::transposed}) {
        const Batch<T> right = place<T>({op_b == Op::plain ? b : b.transposed()});
        for (const double keep : {0, 1}) {
          const Batch<T> out = place<T>({c});
          backend().multiply(op_a, left, op_b, right, keep, out);
          const double error = distance(fetch(out[0]), keep == 0 ? product : plus(product, c));
          if (std::isnan(error)) return error;
          worst = std::max(worst, error);
        }
      }
    }
    return worst;
  }

  template <class T>
  void expect_batched_products(double tolerance) {
    const std::vector a{random(4, 9), random(4, 9), random(4, 9)};
    const std::vector b{random(9, 6), random(9, 6), random(9, 6)};
    const Batch<T> out = place<T>(std::vector(3, random(4, 6)));
    backend().multiply(Op::plain, place<T>(a), Op::plain, place<T>(b), 0, out);
    for (Index k = 0; k < 3; ++k) EXPECT_LT(distance(fetch(out[k]), a[k] * b[k]), tolerance);
  }

  template <class T>
  double gram_error(Op op, Index size, Index depth) {
    const HostMatrix rows = random(size, depth);
    const HostMatrix before = random(size, size);
    const Matrix<T> gram = place<T>({before})[0];
    backend().add_gram(op, place<T>({op == Op::plain ? rows : rows.transposed()})[0], gram);
    return distance(fetch(gram).lower(), plus(rows * rows.transposed(), before).lower());
  }
};
GLMSWEEP_TEST_ON_DEVICES(Algebra);

TEST_P(Algebra, ProductsAreRoughOnlyWithinTheirScopeAndInFloat32) {
  {
    const RoughProducts rough(backend());
    EXPECT_LT(product_error<float>(9, 33, 5), 3e-2);
    EXPECT_LT(product_error<double>(9, 33, 5), 1e-13);
  }
  EXPECT_LT(product_error<float>(9, 33, 5), 1e-5);
}

TEST_P(Algebra, ProductsMatchForEveryTranspositionAndDepth) {
  // The greatest depth is cut into slabs on a GPU, with a shorter last one.
  for (const Index depth : {0, 1, 37, 2999}) {
    EXPECT_LT(product_error<double>(7, depth, 5), 1e-11) << depth;
  }
}

TEST_P(Algebra, Float32ProductsKeepMoreDigitsThanTf32) {
  // TF32's errors would be about 3e-4 sqrt(depth).
  for (const Index depth : {0, 1, 37, 2999}) {
    EXPECT_LT(product_error<float>(7, depth, 5), 5e-6 * std::sqrt(depth + 1)) << depth;
  }
}

TEST_P(Algebra, TallAndWideProductsAreWholeWhenThreadsShareThem) {
  EXPECT_LT(product_error<double>(203, 401, 41), 1e-11);
  EXPECT_LT(product_error<double>(41, 401, 203), 1e-11);
}

TEST_P(Algebra, EachProductOfABatchIsItsOwn) {
  expect_batched_products<double>(1e-13);
  expect_batched_products<float>(1e-5);
}

TEST_P(Algebra, TheProductsThatDoNotFillTheThreadsAreCut) {
  std::vector<HostMatrix> a;
  std::vector<HostMatrix> b;
  for (int k = 0; k < 5; ++k) {
    a.push_back(random(203, 401));
    b.push_back(random(401, 41));
  }
  const Mats out = place(std::vector(5, random(203, 41)));
  backend().multiply(Op::plain, place(a), Op::plain, place(b), 0, out);
  for (Index k = 0; k < 5; ++k) EXPECT_LT(distance(fetch(out[k]), a[k] * b[k]), 1e-11) << k;
}

TEST_P(Algebra, GramMatricesAccumulateInTheLowerTriangle) {
  for (const auto& [size, depth] :
       {std::pair<Index, Index>{13, 2500}, {139, 1100}, {301, 500}, {1601, 3}}) {
    EXPECT_LT(gram_error<double>(Op::plain, size, depth), 1e-10) << size;
    EXPECT_LT(gram_error<double>(Op::transposed, size, depth), 1e-10) << size;
    // The diagonal is near depth / 3.
    EXPECT_LT(gram_error<float>(Op::plain, size, depth), 1e-6 * static_cast<double>(depth)) << size;
  }
}

TEST_P(Algebra, CholeskySolvesAndNamesTheMatrixThatFailed) {
  const Index n = 35;
  std::vector a{positive_definite(n), positive_definite(n), positive_definite(n)};
  a[2](20, 20) = -1;
  const Mats factors = place(a);
  const Buffer<int> failed(backend(), 3);
  backend().cholesky(factors, failed.data());
  const std::vector<int> codes = failed.download();
  EXPECT_TRUE(codes[0] == 0 && codes[1] == 0 && codes[2] != 0);

  const std::vector x{random(n, 11), random(n, 11)};
  const Mats sides = place({a[0] * x[0], a[1] * x[1]});
  backend().solve_triangular(Op::plain, factors.slice(0, 2), sides);
  backend().solve_triangular(Op::transposed, factors.slice(0, 2), sides);
  for (Index k = 0; k < 2; ++k) EXPECT_LT(distance(fetch(sides[k]), x[k]), 1e-12);
}

TEST_P(Algebra, OneLargeSystemIsFactorisedAndSolved) {
  const Index n = 261;
  HostMatrix a = positive_definite(n);
  const HostMatrix x = random(n, 70);
  const Mats factor = place({a});
  const Mats sides = place({a * x});
  const Buffer<int> failed(backend(), 2);
  backend().cholesky(factor, failed.data());
  backend().solve_triangular(Op::plain, factor, sides);
  backend().solve_triangular(Op::transposed, factor, sides);
  EXPECT_LT(distance(fetch(sides[0]), x), 1e-12);

  a(200, 200) = -1;
  backend().cholesky(place({a}), failed.data() + 1);
  const std::vector<int> codes = failed.download();
  EXPECT_TRUE(codes[0] == 0 && codes[1] != 0);
}

TEST_P(Algebra, BatchesMayBeLongerThanAGridsSecondDimension) {
  // Each matrix is one number of a row.
  HostMatrix numbers{1, 65'539};
  std::iota(numbers.values.begin(), numbers.values.end(), 1);
  const auto each_of = [](Mat row) { return Mats{row.columns(0, 1), row.cols, 1}; };
  const Mat given = place({numbers}, 0)[0];
  const Mat squares = place({numbers}, 0)[0];
  backend().multiply(Op::plain, each_of(given), Op::plain, each_of(given), 0, each_of(squares));
  const Buffer<int> failed(backend(), numbers.cols);
  backend().cholesky(each_of(squares), failed.data());
  EXPECT_EQ(distance(fetch(squares), numbers), 0);

  backend().solve_triangular(Op::plain, each_of(squares), each_of(given));
  EXPECT_LT(distance(fetch(given), {1, numbers.cols, std::vector(numbers.cols, 1.0)}), 1e-15);
  backend().eigen(each_of(squares), given.data);
  EXPECT_EQ(distance(fetch(given), numbers), 0);
}

TEST_P(Algebra, EigenvectorsRebuildTheirMatricesInAscendingOrder) {
  for (const Index n : {1, 9, 45}) {
    const std::vector a{positive_definite(n), positive_definite(n)};
    const Mats vectors = place(a, 0);
    const Mats values = place(std::vector(2, HostMatrix{n, 1}), 0);
    backend().eigen(vectors, values[0].data);
    for (Index k = 0; k < 2; ++k) {
      const HostMatrix v = fetch(vectors[k]);
      const HostMatrix d = fetch(values[k]);
      EXPECT_TRUE(std::ranges::is_sorted(d.values));
      EXPECT_LT(distance(v * diagonal(d) * v.transposed(), a[k]), 1e-11);
    }
  }
}

TEST_P(Algebra, QrKeepsTheGramMatrixOfTallAndWideInput) {
  for (const Index rows : {1, 6, 301}) {
    const HostMatrix a = random(rows, 11);
    const Mat on_device = place({a})[0];
    backend().qr(on_device);
    const HostMatrix l = fetch(on_device.top(std::min<Index>(rows, 11))).transposed().lower();
    EXPECT_LT(distance(l * l.transposed(), a.transposed() * a), 1e-11);
  }
}

TEST_P(Algebra, SingularVectorsRebuildTheirMatrixInDescendingOrder) {
  const HostMatrix a = random(19, 19);
  const Mat u = place({a})[0];
  const Mat vt = place({a})[0];
  const Mat values = place({HostMatrix{19, 1}})[0];
  backend().svd(place({a})[0], u, values.data, vt);
  const HostMatrix sigma = fetch(values);
  EXPECT_TRUE(std::ranges::is_sorted(sigma.values, std::greater{}));
  EXPECT_LT(distance(fetch(u) * diagonal(sigma) * fetch(vt), a), 1e-12);
}

}  // namespace
}  // namespace glmsweep::detail
