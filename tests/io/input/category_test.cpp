// Text features and labels, and missing values.
#include <cmath>

#include "host/io/formats/npy.hpp"
#include "host/io/input/input.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class Cells : public FolderTest {
 protected:
  Input read(const std::string& text, InputRequest request = {},
             const Options& options = {}) const {
    request.data = write("t.csv", text);
    if (request.y.empty()) request.targets = {"y"};
    return read_input(request, options);
  }

  std::string fault(const std::string& text, const InputRequest& request = {},
                    const Options& options = {}) const {
    return refusal([&] { read(text, request, options); });
  }

  /// Columns a and y, where a has cell(i) in row i.
  static std::string table_of(int rows, const std::function<std::string(int)>& cell) {
    std::string text = "a,y\n";
    for (int i = 0; i < rows; ++i) text += cell(i) + ',' + std::to_string(i) + '\n';
    return text;
  }
};

TEST_F(Cells, TextBecomesIndicatorsOfAllButTheFirstLevel) {
  const std::string text = "c,x,d,y\nred,5,u,1\nblue,6,v,2\ngreen,7,u,3\n";
  const Input input = read(text, {.penalty_factors = "c=2,d=0"});
  EXPECT_THAT(input.schema.feature_names(), ElementsAre("c=green", "c=red", "x", "d=v"));
  EXPECT_EQ(values_of(input.x.view), (Values{{0, 1, 5, 0}, {0, 0, 6, 1}, {1, 0, 7, 0}}));
  EXPECT_THAT(input.penalty_factors, ElementsAre(2, 2, 1, 0));
  EXPECT_THAT(read(text, {}, {.intercept = false}).schema.feature_names(),
              ElementsAre("c=blue", "c=green", "c=red", "x", "d=v"));
}

TEST_F(Cells, NumbersAreLevelsOnlyWhenAsked) {
  const Input input = read("a,y\n10,1\n9,2\n10.0,3\n2,4\n", {.categorical = {"a"}});
  EXPECT_THAT(input.schema.feature_names(), ElementsAre("a=9", "a=10"));
  EXPECT_THAT(input.warnings, ElementsAre(HasSubstr("\"10\" and \"10.0\" are one number")));
  EXPECT_EQ(values_of(input.x.view), (Values{{0, 1}, {1, 0}, {0, 1}, {0, 0}}));
  write_npy(at("x.npy"), std::vector<double>{7, 1, 3, 2}, {2, 2});
  EXPECT_EQ(
      values_of(read_input({.data = at("x.npy"), .targets = {"2"}, .categorical = {"1"}}).x.view),
      (Values{{1}, {0}}));
  EXPECT_THAT(fault("a,y\n1,2\n", {.categorical = {"y"}}), HasSubstr("give --family"));
}

TEST_F(Cells, AStrayWordIsNamedHoweverOftenItComes) {
  for (const int period : {50, 2, -3}) {
    const std::string text = table_of(50, [&](int i) {
      return (i % period == 1) == (period > 0) ? "unknown" : std::to_string(i % 7 + 10);
    });
    EXPECT_THAT(fault(text), AllOf(HasSubstr("(\"a\")"), HasSubstr("\"unknown\" on line")))
        << period;
    EXPECT_EQ(read(text, {.text = {.missing = {"unknown"}}, .drop_na = true}).x.view.columns(), 1);
    EXPECT_GT(read(text, {.categorical = {"a"}}).x.view.columns(), 5);
  }
}

TEST_F(Cells, IdentifiersAndAmountsWithUnitsAreNotCategories) {
  const auto levels = [&](int rows, int count, const std::string& prefix) {
    return fault(table_of(rows, [&](int i) { return prefix + std::to_string(i % count); }));
  };
  EXPECT_THAT(levels(8, 8, "id"), AllOf(HasSubstr("identifier"), HasSubstr("--drop a")));
  EXPECT_THAT(levels(500, 300, "id"), HasSubstr("300 different texts in 500 rows"));
  EXPECT_EQ(levels(3000, 300, "shop"), "(accepted)");
  EXPECT_EQ(levels(1000, 50, "state"), "(accepted)");
  EXPECT_THAT(levels(100, 3, "$"), HasSubstr("numbers with a unit"));
  for (const std::string suffix : {" kg", "/01/2024"}) {
    const auto cells = [&](int count) {
      return fault(table_of(200, [&](int i) { return std::to_string(1 + i % count) + suffix; }));
    };
    EXPECT_THAT(cells(25), HasSubstr("25 different dates or numbers with a unit"));
    EXPECT_EQ(cells(3), "(accepted)");
  }
}

TEST_F(Cells, LabelsSortBytewiseUnlessAllAreNumbers) {
  const Input input = read("a,y\n1,no\n2,Yes\n3,maybe\n4,no\n");
  EXPECT_THAT(input.schema.targets[0].levels, ElementsAre("Yes", "maybe", "no"));
  EXPECT_EQ(values_of(input.y.view), (Values{{2}, {0}, {1}, {2}}));
  const std::string mixed = "a,y\n1,10\n2,9\n3,other\n";
  EXPECT_THAT(fault(mixed), HasSubstr("--family multinomial"));
  EXPECT_THAT(read(mixed, {}, {.family = Family::multinomial}).schema.targets[0].levels,
              ElementsAre("10", "9", "other"));
  EXPECT_THAT(fault("a,y\n1,no\n", {}, {.family = Family::gaussian}),
              HasSubstr("not a finite number"));
}

TEST_F(Cells, WhatLooksLikeASlipGetsAWarning) {
  EXPECT_THAT(read("a,y\nÉvry,1\névry,2\n").warnings, ElementsAre(HasSubstr("look alike")));
  EXPECT_THAT(read(",a,y\nu,1,2\nv,2,3\n\"Total\",3,5\n\n").warnings,
              ElementsAre(HasSubstr("line 4")));
  const std::string numbered = table_of(12, [](int i) { return std::to_string(i + 1); });
  EXPECT_THAT(read(numbered).warnings, IsEmpty());
  EXPECT_THAT(read("row_id" + numbered.substr(1)).warnings,
              ElementsAre(HasSubstr("number the rows")));
}

TEST_F(Cells, AHeaderOfYearsIsNotTakenForARow) {
  std::string text = "site,2019,2024\n";
  for (int i = 0; i < 30; ++i) text += i % 2 == 0 ? "north,1,2\n" : "south,3,5\n";
  const auto fit = [&] { read_input({.data = write("t.csv", text), .targets = {"3"}}); };
  EXPECT_THAT(refusal(fit), HasSubstr("--header"));
}

TEST_F(Cells, MissingValuesAreCountedByColumn) {
  EXPECT_THAT(
      fault("a,b,note,y\n1,u,,1\n?,,,2\nNaN,v,,3\n", {.drop = {"note"}}),
      AllOf(HasSubstr("in 2 columns"), HasSubstr("--drop-na"),
            HasSubstr("column 1 (\"a\") has 2 missing values, the first on line 3 (\"?\")"),
            HasSubstr("column 2 (\"b\") has 1 missing value, the first on line 3 (empty)")));
  EXPECT_THAT(fault("a,y\nNA,1\n2,NA\n", {.drop_na = true}), HasSubstr("would leave no rows"));
}

TEST_F(Cells, RowsAreDroppedFromEveryFileAndTakeTheirLevelsAlong) {
  write_npy(at("w.npy"), std::vector<double>{1, 2, NAN, 4, 5, 6}, {6});
  const Input input = read("a,c\n1,p\n-999.0,gone\n3,q\n4,q\n5,p\n6,r\n",
                           {.text = {.missing = {"-999"}},
                            .y = write("y.txt", "no\nrare\nyes\nNA\nyes\nno\n"),
                            .drop_na = true,
                            .weights = at("w.npy"),
                            .groups = write("g.txt", "7\n1\n1\n1\n9\n7\n")});
  EXPECT_THAT(input.source.kept_rows, ElementsAre(0, 4, 5));
  EXPECT_THAT(input.schema.feature_names(), ElementsAre("a", "c=r"));
  EXPECT_EQ(values_of(input.x.view), (Values{{1, 0}, {5, 0}, {6, 1}}));
  EXPECT_EQ(values_of(input.y.view), (Values{{0}, {1}, {0}}));
  EXPECT_EQ(values_of(input.weights.view), (Values{{1}, {5}, {6}}));
  EXPECT_THAT(input.groups, ElementsAre(0, 1, 0));
}

}  // namespace
}  // namespace glmsweep::io
