// Student's t and the normal distribution, against the values of scipy.stats.
#include "host/inference/distributions.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>

namespace glmsweep::detail::inference {
namespace {

TEST(WaldDistributions, TailsAndCriticalValuesEqualSciPys) {
  constexpr std::array kStatistics = {0.01, -1.5, 2.0, 30.0};
  constexpr std::array kConfidences = {0.5, 0.95, 0.999999};
  struct Known {
    std::optional<Index> degrees;
    std::array<double, 4> tails;
    std::array<double, 3> critical;
  };
  const std::array<Known, 7> all = {{
      {1,
       {0.993634014470186, 0.374334083621998, 0.295167235300867, 0.0212128048110709},
       {1, 12.7062047361747, 636619.772348751}},
      {2,
       {0.992929108958201, 0.272393124891001, 0.183503419072274, 0.00110926268195966},
       {0.816496580927726, 4.30265272974946, 999.999249985466}},
      {5,
       {0.992408018042582, 0.193903680242473, 0.101939478829858, 7.71864862049605e-07},
       {0.726686843800423, 2.57058183563631, 28.4784734628196}},
      {1000,
       {0.992023281932187, 0.133930038822086, 0.0457703464932517, 1.53746874440431e-141},
       {0.674735164607009, 1.96233908082641, 4.92228952342383}},
      {1'000'000,
       {0.992021289365548, 0.133614718236793, 0.0455005338513192, 1.20200942336641e-197},
       {0.674489995531087, 1.95996635681411, 4.89166896070473}},
      {1'000'000'000,
       {0.992021287372732, 0.133614402853415, 0.0455002641663132, 9.81541968796805e-198},
       {0.674489750441416, 1.95996398691233, 4.89163850617778}},
      {std::nullopt,
       {0.992021287370737, 0.133614402537716, 0.0455002638963584, 9.81342785429582e-198},
       {0.674489750196082, 1.95996398454005, 4.89163847569293}},
  }};
  for (const Known& known : all) {
    SCOPED_TRACE(known.degrees.value_or(0));
    // The rounding grows with the logarithm of the gamma function of the degrees.
    const double allowed = known.degrees > 1'000'000 ? 1e-8 : 1e-11;
    for (size_t k = 0; k < kStatistics.size(); ++k)
      EXPECT_NEAR(two_sided_p(kStatistics[k], known.degrees) / known.tails[k], 1, allowed);
    for (size_t k = 0; k < kConfidences.size(); ++k)
      EXPECT_NEAR(critical_value(kConfidences[k], known.degrees) / known.critical[k], 1, allowed);
  }
}

TEST(WaldDistributions, TakeAnyStatistic) {
  for (const std::optional<Index> degrees : {std::optional<Index>(), std::optional<Index>(4)}) {
    EXPECT_EQ(two_sided_p(0, degrees), 1);
    EXPECT_EQ(two_sided_p(1e300, degrees), 0);
    EXPECT_EQ(two_sided_p(-std::numeric_limits<double>::infinity(), degrees), 0);
    EXPECT_TRUE(std::isnan(two_sided_p(std::nan(""), degrees)));
  }
}

}  // namespace
}  // namespace glmsweep::detail::inference
