#include "host/data/design_matrix.hpp"

#include "host/spec/terms.hpp"
#include "tests/kernels/backend_test.hpp"

namespace glmsweep::detail {
namespace {

using Tiles = BackendTest;
GLMSWEEP_TEST_ON_DEVICES(Tiles);

TEST_P(Tiles, CoverARangeInThePartitionsOrderWithOrWithoutTheCache) {
  const HostMatrix x = random(101, 2);
  const HostMatrix y = random(101, 1);
  const Dataset data(MatrixView::column_major(x.values.data(), 101, 2), y.values);
  std::vector<std::string> warnings;
  const Target target({data.y()}, {}, warnings);
  const Partition partition = make_partition(target, KFold{3}, 1);
  const Placement placement(backend(), data.x(), residency.place(ordinal, data.x()));
  const DesignMatrix source(backend(), placement, list_terms(2, 2), partition, target);
  ColumnScaling coordinates(5);
  coordinates.centre[3] = 0.25;
  coordinates.scale[3] = 2;

  const RowRange range{7, 98};
  HostMatrix expected{coordinates.size(), 101};
  for (Index i = range.begin; i < range.end; ++i) {
    const Index row = partition.order[i];
    const double a = x(row, 0);
    const double b = x(row, 1);
    const std::vector entries{a, b, a * a, (a * b - 0.25) * 2, b * b, 1.0, y(row, 0)};
    std::ranges::copy(entries, &expected(0, i));
  }
  for (const bool is_cached : {false, true}) {
    const auto scaled = source.scaled(coordinates);
    if (is_cached) scaled->cache(Precision::float64);
    HostMatrix seen{coordinates.size(), 101};
    scaled->for_each_block(range, 8, [&](RowBlock block) {
      std::ranges::copy(fetch(scaled->dense(block)).values, &seen(0, block.first));
    });
    EXPECT_LT(distance(seen, expected), 1e-15);

    const HostMatrix w = random(coordinates.size(), 3);
    const Mat z = place({HostMatrix{101, 3}})[0];
    source.multiply(*scaled, range, place({w})[0], z.block(range.begin, 0, range.size(), 3));
    EXPECT_LT(distance(fetch(z), expected.transposed() * w), 1e-14);

    const HostMatrix r = random(101, 3);
    const Mat on_device = place({r})[0];
    const Mat g = place({HostMatrix{coordinates.size(), 3}})[0];
    const auto add = [&](RowBlock block) {
      scaled->multiply_transposed(block, Op::plain, on_device.block(block.first, 0, block.rows, 3),
                                  1, g);
    };
    scaled->for_each_block(range, 8, add, Precision::float64, Sharing::calls);
    EXPECT_LT(distance(fetch(g), expected * r), 1e-13);
  }
}

}  // namespace
}  // namespace glmsweep::detail
