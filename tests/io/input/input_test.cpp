#include "host/io/input/input.hpp"

#include "host/io/formats/npy.hpp"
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
  const Input input =
      read_input({.data = table(), .targets = {"y"}, .weights = "w", .fold_ids = "6"});
  EXPECT_EQ(values_of(input.x.view), (Values{{1, 3}, {5, 7}}));
  EXPECT_EQ(values_of(input.y.view), (Values{{2}, {6}}));
  EXPECT_EQ(values_of(input.weights.view), (Values{{4}, {8}}));
  EXPECT_THAT(input.fold_ids, ElementsAre(0, -1));
  EXPECT_EQ(input.schema.inputs.at(1).name, "b");
  EXPECT_EQ(input.schema.inputs.at(1).column, 3);
  EXPECT_EQ(input.source.format, "comma-separated, header, row names in column 1");
}

TEST_F(Inputs, FeaturesKeepTheOrderGiven) {
  const Input input = read_input({.data = table(), .targets = {"3"}, .features = {"w", "2"}});
  EXPECT_EQ(values_of(input.x.view), (Values{{4, 1}, {8, 5}}));
}

TEST_F(Inputs, EveryFeatureMayBeDropped) {
  const Input input = read_input({.data = table(), .targets = {"y"}, .drop = {"a", "b", "w", "k"}});
  EXPECT_EQ(input.x.view.rows(), 2);
  EXPECT_EQ(input.x.view.columns(), 0);
}

TEST_F(Inputs, ColumnsOfAnArrayAreGivenByNumber) {
  write_npy(at("x.npy"), std::vector<double>{1, 2, 3, 4, 5, 6}, {2, 3});
  const Input middle = read_input({.data = at("x.npy"), .targets = {"2"}});
  EXPECT_EQ(values_of(middle.x.view), (Values{{1, 3}, {4, 6}}));
  EXPECT_EQ(values_of(middle.y.view), (Values{{2}, {5}}));
  const Input first = read_input({.data = at("x.npy"), .targets = {"1"}});
  EXPECT_EQ(values_of(first.x.view), (Values{{2, 3}, {5, 6}}));
  EXPECT_EQ(first.x.storage, first.y.storage);
}

TEST_F(Inputs, VectorsComeFromArraysOrText) {
  write_npy(at("flat.npy"), std::vector<double>{7, 9}, {2});
  write_npy(at("row.npy"), std::vector<double>{7, 9}, {1, 2});
  for (const FilePath& file : {at("flat.npy"), at("row.npy"), write("plain.txt", "7\n9\n"),
                               write("named.txt", "y\n7\n9"), write("r.csv", ",x\n1,7\n2,9\n")}) {
    EXPECT_EQ(values_of(read_input({.data = table(), .y = file}).y.view), (Values{{7}, {9}}))
        << file;
  }
}

TEST_F(Inputs, VectorsOfTheWrongShapeOrKindAreRefused) {
  EXPECT_THAT(fault({.data = table(), .y = write("y", "1\n2\n3\n")}),
              HasSubstr("--y has 3 rows, but its data has 2"));
  EXPECT_THAT(fault({.data = table(), .targets = {"y"}, .weights = write("v", "5,2\n3,4\n")}),
              HasSubstr("--weights takes one column, but there are 2"));
  EXPECT_THAT(fault({.data = table(), .targets = {"y"}, .fold_ids = write("k", "0\n1.5\n")}),
              HasSubstr("row 2 has 1.5"));
}

TEST_F(Inputs, SeveralTargetsKeepTheOrderGiven) {
  const Input input = read_input({.data = table(), .targets = {"w", "y"}});
  EXPECT_EQ(values_of(input.y.view), (Values{{4, 2}, {8, 6}}));
  EXPECT_EQ(values_of(input.x.view), (Values{{1, 3, 0}, {5, 7, -1}}));
  EXPECT_THAT(fault({.data = table(), .targets = {"y", "3"}}), HasSubstr("already given"));
}

TEST_F(Inputs, AFileOfTargetsNamesThemByItsHeaderOrByNumber) {
  const auto second_name = [&](const std::string& text) {
    const Input input = read_input({.data = table(), .y = write("y.csv", text)});
    EXPECT_EQ(values_of(input.y.view), (Values{{0, 1}, {3, 4}})) << text;
    EXPECT_FALSE(input.schema.targets.at(1).column);
    return input.schema.targets.at(1).name;
  };
  EXPECT_EQ(second_name("u,v\n0,1\n3,4\n"), "v");
  // Only the count of rows tells these two apart.
  EXPECT_EQ(second_name("0,1\n3,4\n"), "y2");
  EXPECT_EQ(second_name("0,1\n0,1\n3,4\n"), "1");
}

TEST_F(Inputs, GroupsAreNumbersOrWords) {
  const FilePath data = write("t.csv", "x,g,y\n1,oslo,2\n3,bern,4\n5,oslo,6\n");
  const auto groups = [&](const std::string& source) {
    return read_input({.data = data, .targets = {"y"}, .features = {"x"}, .groups = source}).groups;
  };
  EXPECT_THAT(groups("g"), ElementsAre(1, 0, 1));
  const Input both = read_input({.data = write("both.csv", "x,y,g\n1,2,7\n3,4,-1\n5,6,7\n"),
                                 .targets = {"y"},
                                 .fold_ids = "g",
                                 .groups = "g"});
  EXPECT_THAT(both.fold_ids, ElementsAre(7, -1, 7));
  EXPECT_THAT(both.groups, ElementsAre(1, 0, 1));
  EXPECT_THAT(groups(write("ids", "10\n-2.5\n10.0\n")), ElementsAre(1, 0, 1));
  EXPECT_THAT(groups(write("ids", "b\na\nb\n")), ElementsAre(1, 0, 1));
  EXPECT_THAT(groups(write("ids", "site\nb\na\nb\n")), ElementsAre(1, 0, 1));
  EXPECT_THAT(groups(write("ids", "site 2\nsite 1\nsite 2\n")), ElementsAre(1, 0, 1));
  EXPECT_THAT(groups(write("ids", ",0\n0,b\n1,a\n2,b\n")), ElementsAre(1, 0, 1));
  EXPECT_THAT(refusal([&] { groups(write("ids", "b\na\nb\na\n")); }), HasSubstr("has 4 rows"));
  EXPECT_THAT(refusal([&] { groups(write("ids", "p b\nq a\nr b\n")); }), HasSubstr("one column"));
  EXPECT_THAT(groups(write("ids", "1\n9007199254740992\n9007199254740993\n")),
              ElementsAre(0, 1, 2));
  write_npy(at("ids.npy"), std::vector<double>{7, 3, 7}, {3});
  EXPECT_THAT(groups(at("ids.npy")), ElementsAre(1, 0, 1));
  EXPECT_THAT(refusal([&] { groups(write("ids", "a\nNA\nb\n")); }), HasSubstr("missing value"));
  EXPECT_THAT(refusal([&] { groups(write("ids", "1\n2\n")); }), HasSubstr("--groups has 2 rows"));
}

TEST_F(Inputs, PenaltyFactorsFollowTheFeatures) {
  const auto factors = [&](const std::string& value) {
    return read_input({.data = table(),
                       .targets = {"y"},
                       .features = {"w", "b", "a"},
                       .penalty_factors = value})
        .penalty_factors;
  };
  EXPECT_THAT(factors("a=0,5=2.5"), ElementsAre(2.5, 1, 0));
  EXPECT_THAT(factors(write("f=1.txt", "3\n0\n1\n")), ElementsAre(3, 0, 1));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"absent.txt", "neither a file nor COLUMN=FACTOR"},
      {"z=1", "there is no column \"z\""},
      {"y=1", "not a feature"},
      {"a=1,2=1", "given twice"},
      {"a=low", "a number from 0 up"},
      {write("f.txt", "1\n-1\n1\n"), "penalty factor 2 is -1"}};
  for (const auto& one : cases) {
    EXPECT_THAT(refusal([&] { factors(one.first); }), HasSubstr(one.second));
  }
}

TEST_F(Inputs, UnknownColumnsAreRefusedByOption) {
  EXPECT_THAT(fault({.data = table(), .targets = {"z"}}),
              HasSubstr("--target: there is no column"));
  EXPECT_THAT(fault({.data = table(), .targets = {"0"}}), HasSubstr("from 1 to 6"));
  EXPECT_THAT(fault({.data = table(), .targets = {"y"}, .drop = {"7"}}), HasSubstr("--drop"));
  EXPECT_THAT(fault({.data = table(), .targets = {"y"}, .weights = "absent"}),
              HasSubstr("neither a column nor a file"));
}

TEST_F(Inputs, TheTargetCannotBeAFeature) {
  EXPECT_THAT(fault({.data = table(), .targets = {"y"}, .features = {"a", "y"}}),
              HasSubstr("already given in --target"));
}

TEST_F(Inputs, ANumberThatIsAnotherColumnsNameIsAmbiguous) {
  const FilePath file = write("t.csv", "0,1,2\n5,7,9\n");
  EXPECT_THAT(fault({.data = file, .text = {.header = true}, .targets = {"2"}}),
              HasSubstr("write V2 or V3"));
  EXPECT_EQ(read_input({.data = file, .text = {.header = true}, .targets = {"V3"}}).y.view(0), 9);
}

TEST_F(Inputs, ANameMayBeInAnotherCaseUnlessThatIsAmbiguous) {
  const FilePath file = write("t.csv", "Größe,ab,AB\n5,7,9\n");
  EXPECT_EQ(read_input({.data = file, .targets = {"GRÖßE"}}).y.view(0), 5);
  EXPECT_EQ(read_input({.data = file, .targets = {"AB"}}).y.view(0), 9);
  EXPECT_THAT(fault({.data = file, .targets = {"Ab"}}), HasSubstr("column 2 or column 3"));
}

TEST_F(Inputs, AnEncodingIsConvertedOnlyWhenItIsNamed) {
  const auto name = [&](const std::string& bytes, const std::string& encoding) {
    return read_input(
               {.data = write("t.csv", bytes), .text = {.encoding = encoding}, .targets = {"2"}})
        .schema.inputs[0]
        .name;
  };
  EXPECT_EQ(name("\x80,y\n1,2\n", "cp1252"), "€");
  EXPECT_EQ(name({"\xFF\xFE\xE9\0,\0y\0\n\0\x31\0,\0\x32\0", 16}, "utf-16"), "é");
  EXPECT_THAT(refusal([&] { name("a,y\n\xE9,2\n", "ascii"); }),
              HasSubstr("line 2 is not valid ascii"));
  EXPECT_THAT(refusal([&] { name("a,y\n\xE9,2\n", ""); }), HasSubstr("--encoding"));
}

TEST_F(Inputs, AVectorFollowsItsDatasDecimalComma) {
  const Input input =
      read_input({.data = write("t.csv", "a;b\n1,5;2\n3;4\n"), .y = write("y.csv", "7,25\n8,5\n")});
  EXPECT_EQ(values_of(input.y.view), (Values{{7.25}, {8.5}}));
}

TEST_F(Inputs, NamesInUseMustBeDistinctAndUtf8) {
  EXPECT_THAT(fault({.data = write("t.csv", "a,a,y\n1,2,3\n"), .targets = {"y"}}),
              HasSubstr("columns 1 and 2 are both named"));
  const FilePath latin1 = write("t.csv", "a,temp\xe9rature,y\n1,2,3\n");
  EXPECT_THAT(fault({.data = latin1, .targets = {"y"}}), HasSubstr("column 2 is not valid UTF-8"));
  EXPECT_EQ(read_input({.data = latin1, .targets = {"y"}, .drop = {"2"}}).x.view.columns(), 1);
}

}  // namespace
}  // namespace glmsweep::io
