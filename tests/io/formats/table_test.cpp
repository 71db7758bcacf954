#include <fmt/format.h>

#include <random>

#include "host/io/formats/data_file.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using ::testing::ElementsAre;

class TextTable : public FolderTest {
 protected:
  TableLayout layout(const std::string& text, std::optional<bool> header = {}) const {
    return detect_layout(TextFile(write("t.csv", text)), {.header = header});
  }

  /// By default, every column but the row names.
  Values read(const std::string& text, ColumnSet columns = {},
              const TextOptions& options = {}) const {
    DataFile file(write("t.csv", text), options);
    if (columns.empty()) columns = file.value_columns();
    Table table = file.read(columns, Reading::number);
    keep_complete_rows(std::array{&table}, false);
    return values_of(table.take(columns).view);
  }

  std::string fault(const std::string& text, const ColumnSet& columns = {},
                    const TextOptions& options = {}) const {
    return refusal([&] { read(text, columns, options); });
  }
};

TEST_F(TextTable, EveryWayOfSavingGivesTheSameNumbers) {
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
           "\"a\" \"b\"\n\"12\" 1.5 -2\n\"12.1\" 30 4\n",
           "Unnamed: 0,a,b\n0,1.5,-2\n1,30,4\n",
           ",0,1\n0,1.5,-2\n1,30,4\n",
           "a;b\n1,5;-2\n30;4\n",
           "1,5;-2,0\n30,0;4,0\n",
           "1,5 -2\n30,0 4\n",
           "a\tb\n1,5\t-2\n30\t4\n",
           "a,b\n\"1,5\",-2\n30,4\n",
           "a,b\n1.5\u00a0,-2\n30,4\n",
           "Sales of the year\n\na,b\n1.5,-2\n30,4\n",
           "Sales,\nNorth,\n,\na,b\n1.5,-2\n30,4\n",
           "Sales, 2024\nNorth, east\na;b\n1,5;-2\n30,0;4\n",
           "sep=;\na;b\n1.5;-2\n30;4\n",
           "The sales table\na b\n1.5 -2\n30 4\n",
           "# a,b\n1.5,-2\n30,4\n",
           "# made today\n# a b\n1.5 -2\n30 4\n",
           "# one, two\na,b\n1.5,-2\n30,4\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read(text), (Values{{1.5, -2}, {30, 4}}));
  }
}

TEST_F(TextTable, NamesComeFromTheHeaderOrThePosition) {
  EXPECT_THAT(layout("\xEF\xBB\xBF\"a, b\", c ,\n1,2,3\n").columns.names,
              ElementsAre("a, b", "c", "V3"));
  const Columns unnamed = layout("5,3\n").columns;
  ASSERT_EQ(unnamed.size(), 2);
  EXPECT_THAT((std::vector{unnamed.name(0), unnamed.name(1)}), ElementsAre("V1", "V2"));
  EXPECT_THAT(layout("my value\n1\n2\n").columns.names, ElementsAre("my value"));
}

TEST_F(TextTable, AlignedNumbersMayHaveATabBeforeAName) {
  EXPECT_EQ(read("18.0   8  307\t\"ford torino\"\n15.0   4   97\t\"vw\"\n", {0, 2}),
            (Values{{18, 307}, {15, 97}}));
  // In these the spaces are inside the cells.
  for (const char* text :
       {"51.5 -0.1\t7\n48.9 2.4\t8\n", "1 200\tred\n3 400\tred\n", "site 7\tred\nsite 8\tred\n"})
    EXPECT_EQ(layout(text, false).separator, '\t') << text;
  DataFile unclear(write("t.csv", "1.5 2\t7\n2.5 3\t8\n"));
  EXPECT_THAT(refusal([&] { unclear.columns().require("3", "--drop"); }), HasSubstr("--separator"));
  EXPECT_THAT(refusal([&] {
                unclear.read({0, 1}, Reading::feature);
              }),
              HasSubstr("--separator space"));
}

TEST_F(TextTable, UnusedColumnsMayHoldAnything) {
  EXPECT_EQ(read("a,note,b\n1,\"x, y\",2\n3,,4\n", {2, 0}), (Values{{2, 1}, {4, 3}}));
}

TEST_F(TextTable, ATextColumnDoesNotMakeTheFirstRowAHeader) {
  EXPECT_EQ(read("5.1,3.5,setosa\n4.9,3,virginica\n", {0}), (Values{{5.1}, {4.9}}));
}

TEST_F(TextTable, AFirstRowThatCouldBeEitherIsRefusedUntilSettled) {
  for (const char* text :
       {"0,1,2\n5,7,1\n", "2019,2020,2021,2022\n5,7,1,3\n", "4,x7\n5,7\n",
        "400.5,402\n1,2\n3,1\n2,2\n0,5\n4,4\n", "colour,spam\nred,ham\nred,spam\n"}) {
    EXPECT_THAT(fault(text), HasSubstr("--header")) << text;
    EXPECT_TRUE(layout(text, true).columns.named);
    EXPECT_FALSE(layout(text, false).columns.named);
  }
}

TEST_F(TextTable, ATitleIsSkippedButDamagedDataIsNot) {
  EXPECT_EQ(read("Sales report,,\n5,7,1\n"), (Values{{5, 7, 1}}));
  EXPECT_EQ(layout("Report,,,,\nDate:,today,,,\na,b,c,d,e\n5,7,1,2,2\n").skipped_lines, 2);
  EXPECT_THAT(layout("# a b\n5 7\n").columns.names, ElementsAre("a", "b"));
  EXPECT_THAT(fault("5,7\n5,7,1\n3,2,8\n"), HasSubstr("line 2 has 3 cells"));
  EXPECT_THAT(fault("5,,\n5,7,1\n3,2,8\n"), HasSubstr("missing"));
  EXPECT_EQ(read("a 5\" disc\n1|2\n", {}, {.separator = '|', .skip = 1}), (Values{{1, 2}}));
}

TEST_F(TextTable, WordsThatRecurAreNotAHeader) {
  EXPECT_FALSE(layout("red,no\nblue,yes\nred,no\n").columns.named);
  EXPECT_TRUE(layout("colour,sold\nblue,no\nred,no\n").columns.named);
  EXPECT_THAT(layout("colour sold\nu blue no\nv red no\n").columns.names,
              ElementsAre("V1", "colour", "sold"));
}

TEST_F(TextTable, AMarkThatMaySeparateThousandsIsNeverGuessed) {
  for (const char* text : {"a;b\n1,234;5\n", "a;b\n1.234;5\n", "a,b\n\"1,234\",5\n",
                           "a;b\n1.234;0,5\n", "a;b\n1.234,5;5\n"}) {
    EXPECT_THAT(fault(text), HasSubstr("--decimal")) << text;
  }
  EXPECT_EQ(read("a;b\n1,234;0,5\n"), (Values{{1.234, 0.5}}));
  EXPECT_EQ(read("a,b\n1.234,5\n"), (Values{{1.234, 5}}));
  EXPECT_EQ(read("a;b\n1.234;1.234.567,5\n", {}, {.decimal = ','}), (Values{{1234, 1234567.5}}));
  EXPECT_EQ(read("a;b\n1,234;-12,345.5\n", {}, {.decimal = '.'}), (Values{{1234, -12345.5}}));
  EXPECT_THAT(fault("a;b\n1;1\n1.5;2\n", {}, {.decimal = ','}), HasSubstr("\"1.5\" on line 3"));
}

TEST_F(TextTable, ABadCellIsNamedWithItsLineAndColumn) {
  EXPECT_THAT(fault("a,b\r\n\r\n1,2\r\n3,oops\r\n"),
              HasSubstr("column 2 (\"b\") has 1 number, but \"oops\" on line 4"));
  EXPECT_THAT(fault("a,b\n\"x\ny\",2\nz,NA\n", {1}), HasSubstr("the first on line 4"));
  EXPECT_THAT(fault("1,NA\n3,4\n"), HasSubstr("column 2 has 1 missing value, the first on line 1"));
  EXPECT_THAT(fault("a\tb\tc\n1\t\t3\n"), HasSubstr("missing value"));
}

TEST_F(TextTable, PlainAndOddLinesMixOverManyBlocks) {
  std::mt19937_64 random(3);
  for (const char separator : {',', ';'}) {
    std::string text = fmt::format("a{0}note{0}b\n", separator);
    Values expected;
    for (int row = 0; row < 30'000; ++row) {
      // The decimal mark shows only late.
      const double a = static_cast<double>(random() % 100'000) / (row < 9000 ? 1 : 64);
      expected.push_back({static_cast<double>(row), a});
      std::string cell = fmt::format("{}", a);
      if (separator == ';') std::ranges::replace(cell, '.', ',');
      const auto oddity = random() % 40;
      text += fmt::format("{1}{2}{0}{3}{0}{4}{5}", separator,
                          oddity == 0   ? "+"
                          : oddity == 1 ? " "
                                        : "",
                          cell,
                          oddity == 2   ? "\"x\n1,2,3\n1;2;3\ny\""
                          : oddity == 3 ? "\"a,;\"\"b\""
                                        : "word",
                          row,
                          oddity == 4   ? "\n\n"
                          : oddity == 5 ? "\r\n"
                                        : "\n");
    }
    EXPECT_TRUE(read(text, {2, 0}) == expected) << separator;
    const auto line = std::ranges::count(text, '\n') + 1;
    EXPECT_THAT(fault(text + fmt::format("1{0}u{0}2x\n", separator), {2}),
                HasSubstr(fmt::format("on line {} ", line)));
    EXPECT_THAT(fault(text + fmt::format("1{0}u{0}2{0}3\n", separator), {2}),
                HasSubstr("has 4 cells"));
  }
}

TEST_F(TextTable, OnlyAWholeFiniteNumberIsANumber) {
  for (const char* cell : {"12abc", "1 000", "0x10", "inf", "1e999", "5%", "+-1", "2024-01-02"}) {
    EXPECT_THAT(fault(std::string("a,b\n1,") + cell), HasSubstr("not a finite number")) << cell;
  }
}

TEST_F(TextTable, RowsOfAnotherLengthAreRefused) {
  EXPECT_THAT(fault("a,b,c\n1,2,3\n4,5\n", {0}), HasSubstr("line 3 has 2 cells"));
  EXPECT_THAT(fault("a,b\n1,2\n4,5,6\n"), HasSubstr("line 3 has 3 cells"));
  EXPECT_THAT(fault("a,b,note\n1,2,\n4,000,5,\n", {0, 1}), HasSubstr("line 3 has 4 cells"));
  EXPECT_THAT(fault("a,b\n0.5,2,3\n0.7,5,6\n"), HasSubstr("line 2 has 3 cells"));
}

TEST_F(TextTable, AStrayQuoteCannotSwallowRows) {
  EXPECT_THAT(fault("a,b\n1,x\n2,\"y\n3,z\n", {0}), HasSubstr("line 3 has an unclosed quote"));
  EXPECT_THAT(fault("a,b\n1,x\n2,\"y\n3,\"z\"\n", {0}), HasSubstr("line 3 has a stray"));
}

TEST_F(TextTable, WhatIsNoTableIsRefused) {
  EXPECT_THAT(fault("\n\n"), HasSubstr("empty"));
  EXPECT_THAT(fault("a,b\n"), HasSubstr("no data"));
  EXPECT_THAT(fault({"\xFF\xFEx\0,\0y\0", 8}), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal([&] { DataFile{at("absent.csv")}; }), HasSubstr("No such file"));
  EXPECT_THAT(refusal([&] { DataFile{at("")}; }), HasSubstr("not a regular file"));
}

}  // namespace
}  // namespace glmsweep::io
