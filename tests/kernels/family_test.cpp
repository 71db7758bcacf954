// The pointwise step of a pass, with each device's own exp and log, against long double.
#include <cmath>

#include "tests/kernels/backend_test.hpp"

namespace glmsweep::detail {
namespace {

using Pointwise = BackendTest;
GLMSWEEP_TEST_ON_DEVICES(Pointwise);

TEST_P(Pointwise, BinomialResidualsAndLossesAreAccurateFarIntoTheTails) {
  constexpr Index kRows = 333;
  constexpr Index kChunkRows = 37;
  constexpr Index kChunks = kRows / kChunkRows;
  const Split split{100, 150, 320};
  HostMatrix z{kRows, 1};
  HostMatrix y{kRows, 1};
  HostMatrix weight{kRows, 1};
  for (Index i = 0; i < kRows; ++i) {
    z(i, 0) = std::sinh(static_cast<double>(i - 166) / 23.1);  // Up to 660.
    y(i, 0) = (z(i, 0) > 0) == (i < kChunkRows || i % 3 > 0) ? 1 : 0;
    weight(i, 0) = 1 + static_cast<double>(i % 4);
  }
  const Buffer<Index> replicate_of(backend(), std::vector<Index>{0});
  const Buffer<Replicate> replicates(
      backend(), std::vector<Replicate>{{split, place({y})[0].data, place({weight})[0].data}});
  const Predictions<double> all{
      {Family::binomial},  place({z})[0],     place({HostMatrix{1, 1}})[0],
      replicate_of.data(), replicates.data(), 0,
      kChunkRows};
  const Mats sums = place(std::vector(kChunks, HostMatrix{kLossEntries + 1, 1}));
  backend().launch(Residuals<double>{all, sums}, all.items(), all.chunk_width());

  const HostMatrix residuals = fetch(all.z);
  for (Index chunk = 0; chunk < kChunks; ++chunk) {
    double train = 0;
    double test = 0;
    for (Index i = chunk * kChunkRows; i < (chunk + 1) * kChunkRows; ++i) {
      const long double sign = 2 * y(i, 0) - 1;
      const auto loss = static_cast<double>(weight(i, 0) * std::log1p(std::exp(-sign * z(i, 0))));
      const auto residual =
          static_cast<double>(-sign * weight(i, 0) / (1 + std::exp(sign * z(i, 0))));
      const bool is_held_out = i >= 100 && i < 150;
      const bool trains = !is_held_out && i < 320;
      EXPECT_NEAR(residuals(i, 0), trains ? residual : 0, 1e-14 * std::abs(residual)) << i;
      train += trains ? loss : 0;
      test += is_held_out ? loss : 0;
    }
    const HostMatrix sum = fetch(sums[chunk]);
    EXPECT_NEAR(sum(kTrainLoss, 0), train, 1e-14 * train) << chunk;
    EXPECT_NEAR(sum(kTestLoss, 0), test, 1e-14 * test) << chunk;
  }
}

}  // namespace
}  // namespace glmsweep::detail
