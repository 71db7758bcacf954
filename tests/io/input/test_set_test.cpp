#include "host/io/input/new_rows.hpp"

#include <cmath>

#include "host/io/formats/npy.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

class TestFile : public FolderTest {
 protected:
  /// The features are a and b; y has two values.
  InputRequest request(const FilePath& test, const FilePath& test_y = {}) const {
    return {.data = write("train.csv", "a,y,b,w\n1,0,2,1\n3,1,4,1\n"),
            .targets = {"y"},
            .weights = "w",
            .test = test,
            .test_y = test_y};
  }

  static NewRows read(const InputRequest& request, std::optional<Family> family = {}) {
    return read_test_set(request, read_input(request), family);
  }

  std::string fault(const std::string& text, std::optional<Family> family = {}) const {
    return refusal([&] { read(request(write("test.csv", text)), family); });
  }
};

TEST_F(TestFile, IsMatchedByNameWhenBothFilesHaveNames) {
  const NewRows test = read(request(write("test.csv", "b,note,y,a\n7,text,1,5\n")));
  EXPECT_EQ(values_of(test.x.view), (Values{{5, 7}}));
  EXPECT_EQ(values_of(test.y.view), (Values{{1}}));
  EXPECT_EQ(test.weights.view.rows(), 0);
  EXPECT_EQ(read(request(write("test.csv", "w,b,y,a\n3,7,1,5\n"))).weights.view(0), 3);
}

TEST_F(TestFile, IsMatchedByPositionOtherwise) {
  const NewRows whole = read(request(write("test.csv", "5,1,7,3\n")));
  EXPECT_EQ(values_of(whole.x.view), (Values{{5, 7}}));
  EXPECT_EQ(values_of(whole.weights.view), (Values{{3}}));
  write_npy(at("x.npy"), std::vector<double>{5, 7}, {1, 2});
  const NewRows apart = read(request(at("x.npy"), write("y.csv", "label\n1\n")));
  EXPECT_EQ(values_of(apart.x.view), (Values{{5, 7}}));
  EXPECT_EQ(values_of(apart.y.view), (Values{{1}}));
}

TEST_F(TestFile, TargetsOfTheirOwnFilesAreMatchedByNameOrCount) {
  InputRequest both{.data = write("x.csv", "a\n1\n2\n"),
                    .y = write("y.csv", "u,v\n1,2\n3,5\n"),
                    .test = write("test.csv", "a\n9\n"),
                    .test_y = write("test_y.csv", "v,u\n8,6\n")};
  EXPECT_EQ(values_of(read(both).y.view), (Values{{6, 8}}));
  both.test_y = write("test_y.csv", "8\n");
  EXPECT_THAT(refusal([&] { read(both); }), HasSubstr("for each target (2), but has 1"));
  both.test_y = write("test_y.csv", "8,6\n8,6\n");
  EXPECT_THAT(refusal([&] { read(both); }), HasSubstr("--test-y has 2 rows, but its data has 1"));
}

TEST_F(TestFile, ANameInAnotherCaseNeverServesTwice) {
  const InputRequest both{.data = write("x.csv", "a,A,y\n1,2,3\n"),
                          .targets = {"y"},
                          .test = write("test.csv", "a,Y\n9,1\n")};
  EXPECT_THAT(refusal([&] { read(both); }), HasSubstr("no column \"A\""));
}

TEST_F(TestFile, IsRefusedUnlessItCanBeScored) {
  EXPECT_THAT(fault("a,y\n1,1\n"),
              HasSubstr("no column \"b\", which the model needs as a feature"));
  EXPECT_THAT(fault("a,b\n1,1\n"), HasSubstr("give --test-y"));
  EXPECT_THAT(fault("a,b,a,y\n1,1,1,1\n"), HasSubstr("columns 1 and 3 are both named"));
  EXPECT_THAT(fault("5,1,7,2,2\n"), HasSubstr("it has 5 columns"));
  EXPECT_THAT(fault("a,b,y\n1,NA,1\n"), HasSubstr("the first on line 2"));
  EXPECT_THAT(fault("a,b,y,w\n1,1,1,-1\n"), HasSubstr("the weight of row 1 is -1"));
  EXPECT_THAT(fault("a,b,y,w\n1,1,1,0\n"), HasSubstr("all weights are zero"));
  EXPECT_THAT(fault("a,b,y\n1,1,1\n1,1,2\n"), HasSubstr("row 2 has the label 2"));
  EXPECT_EQ(fault("a,b,y\n1,1,2\n", Family::gaussian), "(accepted)");
  write_npy(at("x.npy"), std::vector<double>{5, 1, NAN, 3}, {1, 4});
  EXPECT_THAT(refusal([&] { read(request(at("x.npy"))); }),
              HasSubstr("column 3 has 1 missing value"));
}

}  // namespace
}  // namespace glmsweep::io
