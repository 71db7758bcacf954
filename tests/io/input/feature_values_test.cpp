#include <cmath>

#include "host/io/input/input.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using ::testing::ElementsAre;

/// The features are a, site=q, site=r and b.
class FeatureValues : public FolderTest {
 protected:
  Input read(InputRequest request) const {
    request.data = write("data.csv", "a,site,b,y\n1,p,2,3\n4,q,5,6\n7,r,8,9\n2,r,1,0\n");
    request.targets = {"y"};
    return read_input(request);
  }
  std::vector<double> lower(const std::string& value) const { return read({.lower = value}).lower; }
  Input bands(const std::string& text) const { return read({.bands = write("bands.txt", text)}); }
};

TEST_F(FeatureValues, ABoundIsOneNumberOrPairsOrAFile) {
  const double none = -HUGE_VAL;
  EXPECT_THAT(lower("-2"), ElementsAre(-2));
  EXPECT_THAT(lower("site=0,b=-Inf"), ElementsAre(none, 0, 0, none));
  EXPECT_THAT(read({.upper = "a=1"}).upper, ElementsAre(1, -none, -none, -none));
  EXPECT_THAT(lower(write("f.txt", "-inf\n0\n1\n")), ElementsAre(none, 0, 0, 1));
  EXPECT_THAT(lower(write("f.txt", "lower\n1\n2\n-inf\n4\n")), ElementsAre(1, 2, none, 4));
  write_npy(at("f.npy"), std::vector{0.1, none, 3.0}, {3});
  EXPECT_THAT(lower(at("f.npy")), ElementsAre(0.1, none, none, 3));
}

TEST_F(FeatureValues, ABadBoundIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"nan", "neither a number, a file nor COLUMN=VALUE"},
      {"a=low", "\"a=low\" needs a number"},
      {"y=0", "not a feature"},
      {"a=0,1=1", "given twice"},
      {write("word.txt", "1\nlow\n3\n"), "bound 2 is \"low\""},
      {write("gap.txt", "1\nNA\n3\n"), "line 2 has no value"}};
  for (const auto& one : cases)
    EXPECT_THAT(refusal([&] { lower(one.first); }), HasSubstr(one.second));
}

TEST_F(FeatureValues, LabelsAreNumbersOrTextForEachColumnOrFeature) {
  EXPECT_THAT(read({.feature_groups = "categories"}).feature_groups, ElementsAre(0, 1, 1, 2));
  EXPECT_THAT(bands("band\n7\n3\n7\n").bands, ElementsAre(7, 3, 3, 7));
  EXPECT_THAT(bands("1\n2\n3\n1\n").bands, ElementsAre(1, 2, 3, 1));
  const Input named = bands("sound\nsight\nsight\n");
  EXPECT_THAT(named.bands, ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(named.schema.band_names, ElementsAre("sight", "sound"));
  EXPECT_THAT(bands("band\nu\nv\nv\nu\n").bands, ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(refusal([&] { bands("w\nu\nv\nv\n"); }), HasSubstr("a header or the first label"));
  EXPECT_THAT(refusal([&] { bands("1\n2\n"); }), HasSubstr("4 features from 3 columns"));
}

}  // namespace
}  // namespace glmsweep::io
