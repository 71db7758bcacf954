// Different ways of writing one category.
#include "host/io/input/new_rows.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using ::testing::ElementsAre;

class Spelling : public FolderTest {
 protected:
  Input read(const std::string& text, const std::string& class_weight = "") const {
    return read_input(
        {.data = write("t.csv", text), .targets = {"y"}, .class_weight = class_weight});
  }
  NewRows read_new(const std::string& text, const Schema& schema,
                   const std::vector<double>& classes = {}) const {
    return read_new_rows({.data = write("new.csv", text)}, schema, classes);
  }
};

TEST_F(Spelling, TrueAndFalseAreOneEachInAnyLetterCase) {
  const Input input = read("a,y\nTRUE,false\nTrue,TRUE\nFALSE,TRUE\nfalse,false\n", "True=3");
  EXPECT_THAT(input.schema.feature_names(), ElementsAre("a=true"));
  EXPECT_EQ(values_of(input.x.view), (Values{{1}, {1}, {0}, {0}}));
  EXPECT_EQ(values_of(input.y.view), (Values{{0}, {1}, {1}, {0}}));
  EXPECT_THAT(input.class_weights.of_labels, ElementsAre(std::pair(1.0, 3.0)));
  EXPECT_THAT(input.warnings, ::testing::IsEmpty());
}

TEST_F(Spelling, OneStyleOfTrueIsKeptAndMatchesTheOthers) {
  const Schema schema = read("a,y\nTRUE,False\nFALSE,True\n").schema;
  EXPECT_THAT(schema.feature_names(), ElementsAre("a=TRUE"));
  EXPECT_THAT(schema.targets[0].levels, ElementsAre("False", "True"));
  const NewRows rows = read_new("a,y\ntrue,TRUE\nFalse,true\nTrue,false\n", schema, {0, 1});
  EXPECT_EQ(values_of(rows.x.view), (Values{{1}, {0}, {1}}));
  EXPECT_EQ(values_of(rows.y.view), (Values{{1}, {1}, {0}}));
}

TEST_F(Spelling, AReleasedModelWithTwoLevelsForTrueKeepsThemApart) {
  Schema schema = read("a,y\nu,1\nv,2\nw,3\n").schema;
  schema.inputs[0].levels = {"False", "True", "true"};
  EXPECT_EQ(values_of(read_new("a\ntrue\nTrue\nFALSE\n", schema).x.view),
            (Values{{0, 1}, {1, 0}, {0, 0}}));
  EXPECT_THAT(refusal([&] { read_new("a\nTRUE\n", schema); }), HasSubstr("\"TRUE\""));
}

TEST_F(Spelling, TextsThatLookAlikeGetAWarning) {
  EXPECT_THAT(read("a,y\nZ\u00fcrich,1\nZu\u0308rich,2\n").warnings, ElementsAre(HasSubstr("NFC")));
  for (const std::string other : {"Be\u200brn", "\uff22ern", "BERN."})
    EXPECT_THAT(read("a,y\nBern,1\n" + other + ",2\n").warnings,
                ElementsAre(HasSubstr("look alike")));
  EXPECT_THAT(read("a,y\nZ\u00fcrich,1\nZurich,2\n").warnings, ::testing::IsEmpty());
}

TEST_F(Spelling, NewRowsMayEncodeAccentsTheOtherWay) {
  const Schema schema = read("r\u00e9gion,y\nBern,1\nZ\u00fcrich,2\n").schema;
  EXPECT_EQ(values_of(read_new("re\u0301gion\nZu\u0308rich\nBern\n", schema).x.view),
            (Values{{1}, {0}}));
}

}  // namespace
}  // namespace glmsweep::io
