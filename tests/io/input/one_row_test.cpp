// A file of one new row, which says little about its own layout.
#include "host/io/formats/npy.hpp"
#include "host/io/formats/npz.hpp"
#include "host/io/input/new_rows.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

class OneRow : public FolderTest {
 protected:
  void train(const std::string& text, std::vector<std::string> targets,
             std::optional<bool> header = {}) {
    schema_ = read_input({.data = write("train", text),
                          .text = {.header = header},
                          .targets = std::move(targets)})
                  .schema;
  }
  NewRows read(const FilePath& data, const FilePath& y = {}) const {
    return read_new_rows({.data = data, .y = y}, schema_, {});
  }
  void expect_row(const std::vector<std::string>& files, const std::vector<double>& row) const {
    for (const std::string& text : files) {
      SCOPED_TRACE(text);
      EXPECT_EQ(values_of(read(write("new", text)).x.view), Values{row});
    }
  }

 private:
  Schema schema_;
};

TEST_F(OneRow, NumbersAreReadInEveryLayout) {
  train("a,b,y\n5,1,15\n1,3,31\n", {"y"});
  expect_row({"1.5 2", "1.5 2 9\n", "1.5\t2\n", "1.5,2,\n", "1,5;2\n", "1,5 2 9\n", "b a\n2 1.5\n",
              "# a b\n1.5 2\n", ",a,b\n0,1.5,2\n", "\"a\" \"b\"\n\"7\" 1.5 2\n",
              "%%MatrixMarket matrix array real general\n1 2\n1.5\n2\n",
              format_npz({{1.5, 2}, {0, 1}, {0, 2}}, 2)},
             {1.5, 2});
  expect_row({"0,1\n", "0 1 2\n"}, {0, 1});
}

TEST_F(OneRow, WordsAreDataIfTheModelKnowsThem) {
  train("red,big,1\nblue,small,2\n", {"3"}, false);
  expect_row({"red,small\n", "red small\n", "red;small;4\n", "colour,size\nred,small\n"}, {1, 1});
  EXPECT_EQ(values_of(read(write("new", "red,big\nblue,small\n")).x.view),
            (Values{{1, 0}, {0, 1}}));
  train("c,s,y\nred,big,1\nblue,small,2\n", {"y"});
  expect_row({"red,small\n", "c s\n7 red small\n"}, {1, 1});
  EXPECT_THAT(refusal([&] { read(write("new", "c,s\n")); }), HasSubstr("no data"));
}

TEST_F(OneRow, ALoneFeatureIsNotCutAtItsSpaceOrComma) {
  train("city,y\nNew York,1\nLos Angeles,2\n", {"y"});
  expect_row({"New York\n", "city\nNew York\n", "New York,3\n", "city\n\"1\",New York\n"}, {1});
  train("x;y\n0,5;1\n2;3\n", {"y"});
  expect_row({"1,5\n", "x\n1,5\n", "1,5;2\n", "1.5\n", "x,y\n1.5,2\n"}, {1.5});
}

TEST_F(OneRow, AVectorIsARowUnlessTheModelHasOneFeature) {
  write_npy(at("two.npy"), std::vector{1.5, 2.0}, {2});
  write_npy(at("four.npy"), std::vector{1.5, 2.0, 7.0, 8.0}, {4});
  train("a,b,u,v\n5,1,15,0\n1,3,31,1\n", {"u", "v"});
  EXPECT_EQ(values_of(read(at("two.npy")).x.view), (Values{{1.5, 2}}));
  EXPECT_EQ(values_of(read(at("four.npy")).y.view), (Values{{7, 8}}));
  for (const FilePath& y : {at("two.npy"), write("y.txt", "1.5 2\n")})
    EXPECT_EQ(values_of(read(at("two.npy"), y).y.view), (Values{{1.5, 2}}));
  train("a,y\n5,1\n1,3\n", {"y"});
  EXPECT_EQ(values_of(read(at("two.npy")).x.view), (Values{{1.5}, {2}}));
}

TEST_F(OneRow, LibsvmMayLackItsLabelOrItsPairs) {
  train("1 1:5 3:1\n2 2:4\n", {});
  expect_row({"1 2:1.5 3:2\n", "2:1.5 3:2\n", "0 1.5 2\n"}, {0, 1.5, 2});
  expect_row({"-1\n"}, {0, 0, 0});
  EXPECT_EQ(read(write("new", "2:1.5\n")).scored_rows, 0);
  EXPECT_THAT(refusal([&] { train("1 1:5\n2:4\n", {}); }), HasSubstr("line 2 has no label"));
}

}  // namespace
}  // namespace glmsweep::io
