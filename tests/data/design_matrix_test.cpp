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
  const Target target(data.y(), {}, {}, warnings);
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
  for (const auto extra : {TileExtra::none, TileExtra::cache}) {
    HostMatrix seen{coordinates.size(), 101};
    TileStream(source, coordinates, extra).for_each(range, 8, [&](const Tile& tile, int) {
      std::ranges::copy(fetch(tile.values).values, &seen(0, tile.first_row));
    });
    EXPECT_LT(distance(seen, expected), 1e-15);
  }
}

}  // namespace
}  // namespace glmsweep::detail
