// The few coefficients that a report draws.
#include <cmath>

#include <algorithm>

#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

class Traces : public SweepTest {
 protected:
  /// They are asked for alone, so that ridge models are not formed unless they are traced.
  void expect_parts_of_the_path(const Table& table, Options options) {
    const Result whole = run(table, options);
    options.keep_traces = true;
    options.device = device();
    const Result result = sweep(table.dataset(), options);
    const Index width = 1 + std::ssize(result.model.terms);
    ASSERT_EQ(
        std::ssize(result.traces),
        std::min<Index>(30, (width - 1) * (result.chosen.size() > 1 ? 1 : result.model.outputs())));
    double before = HUGE_VAL;
    for (const Trace& trace : result.traces) {
      const Index entry = trace.output * width + 1 + trace.term;
      const double size =
          std::abs(result.model.coefficients[entry]) * result.term_scales[trace.term];
      EXPECT_LE(size, before * (1 + 1e-9));
      before = size;
      EXPECT_LE(trace.points.size(), 41U);
      EXPECT_EQ(std::ranges::count(trace.points, result.chosen[0]), 1);
      for (size_t k = 0; k < trace.points.size(); ++k) {
        EXPECT_EQ(result.points[trace.points[k]].path, result.chosen_points[0].path);
        EXPECT_NEAR(trace.coefficients[k], full_fit(whole, trace.points[k])[entry], 1e-8);
      }
    }
  }
};
GLMSWEEP_TEST_ON_DEVICES(Traces);

TEST_P(Traces, FollowTheChosenPathWhateverTheMethod) {
  expect_parts_of_the_path(make_table({.rows = 61, .features = 5, .targets = 9}),
                           {.n_lambdas = 45, .validation = KFold{2}});
  expect_parts_of_the_path(make_table({.rows = 14, .features = 257}),
                           {.n_lambdas = 4, .validation = KFold{2}});
  expect_parts_of_the_path(make_table({.family = Family::multinomial, .rows = 61, .features = 3}),
                           {.family = Family::multinomial,
                            .paths = {{0, {9, 5}}, {0, {0.1, 0.05}}},
                            .validation = KFold{2}});
}

}  // namespace
}  // namespace glmsweep::test
