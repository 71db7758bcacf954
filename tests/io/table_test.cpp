#include "host/io/table.hpp"

#include <numeric>

#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using ::testing::ElementsAre;

class Table : public FolderTest {
 protected:
  TableLayout layout(const std::string& text, std::optional<bool> header = {}) const {
    return detect_layout(write("t.csv", text), header);
  }

  /// By default, every column but the row names.
  Values read(const std::string& text, std::vector<Index> columns = {}) const {
    const TableLayout found = layout(text);
    if (columns.empty()) {
      const Index first = found.columns.row_names ? 1 : 0;
      columns.resize(static_cast<std::size_t>(found.columns.size() - first));
      std::iota(columns.begin(), columns.end(), first);
    }
    return values_of(read_table(at("t.csv"), found, columns).view);
  }

  std::string fault(const std::string& text, const std::vector<Index>& columns = {}) const {
    return refusal([&] { read(text, columns); });
  }
};

TEST_F(Table, EveryWayOfSavingGivesTheSameNumbers) {
  for (const char* text : {
           "a,b\n1.5,-2\n30,4\n",
           "1.5,-2\n30,4",
           "a;b\n1.5;-2\n30;4\n",
           "a, in m;b, in s\n1.5;-2\n30;4\n",
           "a x\tb x\n1.5\t-2\n30\t4\n",
           "   a   b\n 1.5 \t-2 \n  30   4\n",
           "\"a x\"  \"b\"\n1.5 -2\n30 4\n",
           "a,b\r\n1.5,-2\r\n30,4\r\n",
           "a,b\r1.5,-2\r30,4\r",
           "\xEF\xBB\xBF+1.5,-2\n3e1,4.\n",
           "\"a;\",\"b\n\"\"\"\n\"1.5\",\" -2 \"\n\"30\",\"4\"\n",
           "a , b\n 1.5 , -2\n30 , 4 \n",
           "\na,b\n\n1.5,-2\n,\n30,4\n  \n",
           "a,b,\n1.5,-2,\n30,4,\n",
           "a,b\n1.5,-2,\n30,4,\n",
           "\"\",\"a\",\"b\"\n\"x\",1.5,-2\n\"y\",30,4\n",
           "\ta\tb\n1\t1.5\t-2\n2\t30\t4\n",
           "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 30 4\n",
           "Unnamed: 0,a,b\n0,1.5,-2\n1,30,4\n",
           ",0,1\n0,1.5,-2\n1,30,4\n",
       }) {
    EXPECT_EQ(read(text), (Values{{1.5, -2}, {30, 4}})) << text;
  }
}

TEST_F(Table, NamesComeFromTheHeaderOrThePosition) {
  EXPECT_THAT(layout("\xEF\xBB\xBF\"a, b\", c ,\n1,2,3\n").columns.names,
              ElementsAre("a, b", "c", "V3"));
  EXPECT_THAT(layout("5,3\n").columns.names, ElementsAre("V1", "V2"));
  EXPECT_THAT(layout("my value\n1\n2\n").columns.names, ElementsAre("my value"));
}

TEST_F(Table, UnusedColumnsMayHoldAnything) {
  EXPECT_EQ(read("a,note,b\n1,\"x, y\",2\n3,,4\n", {2, 0}), (Values{{2, 1}, {4, 3}}));
}

TEST_F(Table, ATextColumnDoesNotMakeTheFirstRowAHeader) {
  EXPECT_EQ(read("5.1,3.5,setosa\n4.9,3,virginica\n", {0}), (Values{{5.1}, {4.9}}));
}

TEST_F(Table, AFirstRowThatCouldBeEitherIsRefusedUntilSettled) {
  for (const char* text : {"0,1,2\n5,7,1\n", "2019,2020,2021,2022\n5,7,1,3\n", "4,x7\n5,7\n"}) {
    EXPECT_THAT(fault(text), HasSubstr("--header")) << text;
    EXPECT_TRUE(layout(text, true).columns.named);
    EXPECT_FALSE(layout(text, false).columns.named);
  }
}

TEST_F(Table, ATitleIsNotTakenForAHeader) {
  EXPECT_THAT(fault("Sales report,,\n5,7,1\n"), HasSubstr("looks like a title"));
  EXPECT_THAT(fault("# exported today\na,b,c\n5,7,1\n3,2,8\n"), HasSubstr("looks like a title"));
}

TEST_F(Table, ABadCellIsNamedWithItsLineAndColumn) {
  EXPECT_THAT(fault("a,b\r\n\r\n1,2\r\n3,oops\r\n"),
              HasSubstr("line 4, column 2 (\"b\"): \"oops\""));
  EXPECT_THAT(fault("a,b\n\"x\ny\",2\nz,NA\n", {1}), HasSubstr("line 4, column 2"));
  EXPECT_THAT(fault("1,NA\n3,4\n"), HasSubstr("line 1, column 2: \"NA\" is a missing value"));
  EXPECT_THAT(fault("a\tb\tc\n1\t\t3\n"), HasSubstr("missing value"));
  EXPECT_THAT(fault("a;b\n1,5;2,5\n"), HasSubstr("\"1,5\" has a comma"));
}

TEST_F(Table, OnlyAWholeFiniteNumberIsANumber) {
  for (const char* cell : {"12abc", "1 000", "0x10", "inf", "1e999", "5%", "+-1", "2024-01-02"}) {
    EXPECT_THAT(fault(std::string("a,b\n1,") + cell), HasSubstr("not a finite number")) << cell;
  }
}

TEST_F(Table, RowsOfAnotherLengthAreRefused) {
  EXPECT_THAT(fault("a,b,c\n1,2,3\n4,5\n", {0}), HasSubstr("line 3 has 2 cells"));
  EXPECT_THAT(fault("a,b\n1,2\n4,5,6\n"), HasSubstr("line 3 has 3 cells"));
  EXPECT_THAT(fault("a,b,note\n1,2,\n4,000,5,\n", {0, 1}), HasSubstr("line 3 has 4 cells"));
  EXPECT_THAT(fault("a,b\n0.5,2,3\n0.7,5,6\n"), HasSubstr("line 2 has 3 cells"));
}

TEST_F(Table, AStrayQuoteCannotSwallowRows) {
  EXPECT_THAT(fault("a,b\n1,x\n2,\"y\n3,z\n", {0}), HasSubstr("line 3 has an unclosed quote"));
  EXPECT_THAT(fault("a,b\n1,x\n2,\"y\n3,\"z\"\n", {0}), HasSubstr("line 3 has a stray"));
}

TEST_F(Table, WhatIsNoTableIsRefused) {
  EXPECT_THAT(fault("\n\n"), HasSubstr("empty"));
  EXPECT_THAT(fault("a,b\n"), HasSubstr("no data"));
  EXPECT_THAT(fault({"\xFF\xFEx\0,\0y\0", 8}), HasSubstr("UTF-16"));
  EXPECT_THAT(fault("+1 1:0.5 3:1\n-1 2:1 3:1\n"), HasSubstr("LIBSVM"));
  EXPECT_THAT(refusal([&] { detect_layout(at("absent.csv")); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal([&] { detect_layout(at("")); }), HasSubstr("not a regular file"));
}

}  // namespace
}  // namespace glmsweep::io
