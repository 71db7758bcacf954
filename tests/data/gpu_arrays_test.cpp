// Sweeps of arrays that the caller has on the GPU.
#include <gmock/gmock.h>

#include "glmsweep/glmsweep.hpp"
#include "tests/kernels/backend_test.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/results.hpp"
#include "tests/support/scratch.hpp"

namespace glmsweep::detail {
namespace {

class GpuArrays : public BackendTest {
 protected:
  /// With a gap after each entry, of NaN.
  template <class T = double>
  MatrixView on_gpu(const MatrixView& view, bool by_column = false) {
    if (view.rows() == 0) return view;
    const Index row_stride = by_column ? 2 : 2 * view.columns();
    const Index column_stride = by_column ? 2 * view.rows() : 2;
    std::vector<T> values(2 * view.rows() * view.columns(), NAN);
    for (Index i = 0; i < view.rows(); ++i) {
      for (Index j = 0; j < view.columns(); ++j)
        values[i * row_stride + j * column_stride] = static_cast<T>(view(i, j));
    }
    return MatrixView(array_on_gpu(values), view.rows(), view.columns(), row_stride, column_stride)
        .in(Storage::gpu);
  }

  template <class T>
  const T* array_on_gpu(const std::vector<T>& values) {
    const Buffer<std::byte>& copy =
        copies_.emplace_back(backend(), std::as_bytes(std::span(values)));
    backend().synchronize();
    return reinterpret_cast<const T*>(copy.data());
  }

 private:
  std::vector<Buffer<std::byte>> copies_;
};
GLMSWEEP_TEST_ON_GPU(GpuArrays);

TEST_P(GpuArrays, MayBeSparse) {
  const test::Table table = test::make_sparse_table({.rows = 80, .features = 50});
  const test::Compressed x(table, true);
  const auto with_indices = [&](const std::int32_t* indices) {
    return MatrixView::csc(array_on_gpu(x.data), indices, array_on_gpu(x.indptr), x.rows, x.columns,
                           std::ssize(x.data))
        .in(Storage::gpu);
  };
  const MatrixView on_device = with_indices(array_on_gpu(x.indices));
  const Options options{.lambdas = {0.1}, .validation = KFold{2}};
  const Result found = sweep({on_device, table.y_view()}, options);
  EXPECT_EQ(found.plan.device, "cuda:0");
  EXPECT_TRUE(test::all_close(found.model.predict(on_device),
                              sweep(table.dataset(), options).model.predict(table.x_view()), 1e-9));
  EXPECT_THROW(sweep({with_indices(x.indices.data()), table.y_view()}, options), InputError);
}

TEST_P(GpuArrays, GiveTheResultOfHostArraysInEitherLayout) {
  bool by_column = false;
  for (auto [name, table, options] : test::every_method(is_instrumented())) {
    SCOPED_TRACE(name);
    options.verify = true;
    by_column = !by_column;
    const Dataset data(on_gpu(table.x_view(), by_column), on_gpu(table.y_view(), by_column),
                       on_gpu(table.weights),
                       {.offset = on_gpu(table.offset), .strata = on_gpu(table.strata)});
    const Result found = sweep(data, options);
    EXPECT_EQ(found.plan.device, "cuda:0");
    options.device = "cpu";
    EXPECT_TRUE(test::same_result(found, sweep(table.dataset(), options)));
    EXPECT_EQ(found.model.predict(data.x(), data.extras()),
              found.model.predict(table.x_view(), table.extras()));
    EXPECT_EQ(found.model.score(data, found.metric),
              found.model.score(table.dataset(), found.metric));
  }
}

TEST_P(GpuArrays, MayBeFloatsAndMayResumeOnTheCpu) {
  test::Table table = test::make_table({.rows = 41, .features = 3});
  for (double& value : table.x) value = static_cast<float>(value);
  const Dataset data(on_gpu<float>(table.x_view(), true), table.y);
  const test::Scratch scratch;
  Options options{
      .lambdas = {1, 0.1}, .validation = KFold{2}, .checkpoint = {scratch.path(), true, 0}};
  const Result found = sweep(data, options);
  options.device = "cpu";
  EXPECT_EQ(sweep(table.dataset(), options).plan.resumed_models, found.models);
  options.checkpoint = {};
  EXPECT_TRUE(test::same_result(found, sweep(data, options)));
}

TEST_P(GpuArrays, FaultsAreNamed) {
  test::Table table = test::make_table({.rows = 41, .features = 3});
  const auto refusal = [&](const MatrixView& x, const char* name) -> std::string {
    try {
      sweep({x, table.y}, {.device = name});
    } catch (const InputError& error) {
      return error.what();
    }
    return "(accepted)";
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(refusal(table.x_view().in(Storage::gpu), "auto"),
              HasSubstr("not in any GPU's memory"));
  EXPECT_THAT(refusal(on_gpu(table.x_view()), "cuda:1"), HasSubstr("but x is on cuda:0"));
  table.at(30, 1) = NAN;
  EXPECT_THAT(refusal(on_gpu(table.x_view()), "cuda"), HasSubstr("NaN at row 31, column 2"));
}

}  // namespace
}  // namespace glmsweep::detail
