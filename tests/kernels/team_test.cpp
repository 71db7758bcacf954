// Teams of every size share out their loops and reductions correctly.
#include "tests/kernels/backend_test.hpp"

namespace glmsweep::detail {
namespace {

using Teams = BackendTest;
GLMSWEEP_TEST_ON_DEVICES(Teams);

TEST_P(Teams, LoopsAndSumsDoNotDependOnTheTeamSize) {
  constexpr Index kTerms = 301;
  constexpr Index kModels = 3;
  constexpr Index kChunks = 517;
  constexpr Index kSums = kLossEntries + 1;
  const std::vector gradients{random(kTerms, kModels), random(kTerms, kModels)};
  std::vector<HostMatrix> sums;
  HostMatrix expected{kTerms + kSums, kModels};
  for (Index k = 0; k < kChunks; ++k) sums.push_back(random(kSums, kModels));
  for (Index m = 0; m < kModels; ++m) {
    for (Index j = 0; j < kTerms; ++j) expected(j, m) = gradients[0](j, m) + gradients[1](j, m);
    for (const HostMatrix& sum : sums) {
      for (Index j = 0; j < kSums; ++j) expected(kTerms + (j + 1) % kSums, m) += sum(j, m);
    }
  }
  for (const Index width : {1, 300, 400, 700, 100000}) {
    const Mat out = place({random(expected.rows, kModels)})[0];
    backend().launch(CollectPass{place(gradients), place(sums), out}, kModels, width);
    EXPECT_LT(distance(fetch(out), expected), 1e-12) << width;
  }
  // With so few items, even the emulated GPU gives each team several blocks.
  for (const Index models : {1, 2}) {
    HostMatrix some = expected;
    std::fill(some.values.begin() + models * some.rows, some.values.end(), 0);
    const Mat out = place({HostMatrix{expected.rows, kModels}})[0];
    backend().launch(CollectPass{place(gradients), place(sums), out}, models, 100000);
    EXPECT_LT(distance(fetch(out), some), 1e-12) << models;
  }
}

}  // namespace
}  // namespace glmsweep::detail
