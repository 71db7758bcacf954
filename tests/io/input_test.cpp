#include "host/io/input.hpp"

#include "host/io/npy.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using ::testing::ElementsAre;

class Inputs : public FolderTest {
 protected:
  FilePath table() const { return write("t.csv", ",a,y,b,w,k\nr1,1,2,3,4,0\nr2,5,6,7,8,-1\n"); }

  static std::string fault(const InputRequest& request) {
    return refusal([&] { read_input(request); });
  }
};

TEST_F(Inputs, FeaturesAreTheColumnsWithNoOtherRole) {
  const Input input = read_input({.data = table(), .target = "y", .weights = "w", .fold_ids = "6"});
  EXPECT_EQ(values_of(input.x.view), (Values{{1, 3}, {5, 7}}));
  EXPECT_EQ(values_of(input.y.view), (Values{{2}, {6}}));
  EXPECT_EQ(values_of(input.weights.view), (Values{{4}, {8}}));
  EXPECT_THAT(input.fold_ids, ElementsAre(0, -1));
  EXPECT_EQ(input.schema.features.at(1).name, "b");
  EXPECT_EQ(input.schema.features.at(1).column, 3);
  EXPECT_EQ(input.format, "comma-separated, header, row names in column 1");
}

TEST_F(Inputs, FeaturesKeepTheOrderGiven) {
  const Input input = read_input({.data = table(), .target = "3", .features = {"w", "2"}});
  EXPECT_EQ(values_of(input.x.view), (Values{{4, 1}, {8, 5}}));
}

TEST_F(Inputs, EveryFeatureMayBeDropped) {
  const Input input = read_input({.data = table(), .target = "y", .drop = {"a", "b", "w", "k"}});
  EXPECT_EQ(input.x.view.rows(), 2);
  EXPECT_EQ(input.x.view.columns(), 0);
}

TEST_F(Inputs, ColumnsOfAnArrayAreGivenByNumber) {
  write_npy(at("x.npy"), std::vector<double>{1, 2, 3, 4, 5, 6}, {2, 3});
  const Input middle = read_input({.data = at("x.npy"), .target = "2"});
  EXPECT_EQ(values_of(middle.x.view), (Values{{1, 3}, {4, 6}}));
  EXPECT_EQ(values_of(middle.y.view), (Values{{2}, {5}}));
  const Input first = read_input({.data = at("x.npy"), .target = "1"});
  EXPECT_EQ(values_of(first.x.view), (Values{{2, 3}, {5, 6}}));
  EXPECT_EQ(first.x.storage, first.y.storage);
}

TEST_F(Inputs, VectorsComeFromArraysOrText) {
  write_npy(at("flat.npy"), std::vector<double>{7, 9}, {2});
  write_npy(at("row.npy"), std::vector<double>{7, 9}, {1, 2});
  for (const FilePath& file : {at("flat.npy"), at("row.npy"), write("plain.txt", "7\n9\n"),
                               write("named.txt", "y\n7\n9"), write("r.csv", ",x\n1,7\n2,9\n")}) {
    EXPECT_EQ(values_of(read_vector(file, 2, "--y").view), (Values{{7}, {9}})) << file;
  }
}

TEST_F(Inputs, VectorsOfTheWrongShapeOrKindAreRefused) {
  EXPECT_THAT(fault({.data = table(), .y = write("y", "1\n2\n3\n")}),
              HasSubstr("--y has 3 values, but the data has 2 rows"));
  EXPECT_THAT(fault({.data = table(), .y = write("y", "5,2\n3,4\n")}),
              HasSubstr("several targets are not supported"));
  EXPECT_THAT(fault({.data = table(), .target = "y", .fold_ids = write("k", "0\n1.5\n")}),
              HasSubstr("row 2 has 1.5"));
}

TEST_F(Inputs, UnknownColumnsAreRefusedByOption) {
  EXPECT_THAT(fault({.data = table(), .target = "z"}), HasSubstr("--target: there is no column"));
  EXPECT_THAT(fault({.data = table(), .target = "0"}), HasSubstr("from 1 to 6"));
  EXPECT_THAT(fault({.data = table(), .target = "y", .drop = {"7"}}), HasSubstr("--drop"));
  EXPECT_THAT(fault({.data = table(), .target = "y", .weights = "absent"}),
              HasSubstr("neither a column nor a file"));
}

TEST_F(Inputs, TheTargetCannotBeAFeature) {
  EXPECT_THAT(fault({.data = table(), .target = "y", .features = {"a", "y"}}),
              HasSubstr("already given in --target"));
}

TEST_F(Inputs, ANumberThatIsAnotherColumnsNameIsAmbiguous) {
  const FilePath file = write("t.csv", "0,1,2\n5,7,9\n");
  EXPECT_THAT(fault({.data = file, .header = true, .target = "2"}), HasSubstr("write V2 or V3"));
  EXPECT_EQ(read_input({.data = file, .header = true, .target = "V3"}).y.view(0), 9);
}

TEST_F(Inputs, NamesInUseMustBeDistinctAndUtf8) {
  EXPECT_THAT(fault({.data = write("t.csv", "a,a,y\n1,2,3\n"), .target = "y"}),
              HasSubstr("columns 1 and 2 are both named"));
  const FilePath latin1 = write("t.csv", "a,temp\xe9rature,y\n1,2,3\n");
  EXPECT_THAT(fault({.data = latin1, .target = "y"}), HasSubstr("column 2 is not valid UTF-8"));
  EXPECT_EQ(read_input({.data = latin1, .target = "y", .drop = {"2"}}).x.view.columns(), 1);
}

}  // namespace
}  // namespace glmsweep::io
