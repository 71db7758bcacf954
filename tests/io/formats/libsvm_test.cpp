#include "host/io/input/new_rows.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

class LibsvmText : public FolderTest {
 protected:
  Input read(const std::string& text) const { return read_input({.data = write("t", text)}); }
  std::string fault(const std::string& text) const {
    return refusal([&] { read(text); });
  }
};

TEST_F(LibsvmText, EveryWayOfSavingGivesTheSameNumbers) {
  for (const char* text :
       {"-1\n+1 1:0.5 3:2\n-1 2:-1e1\n", "# from scikit-learn\n-1 \n1 0:0.5 2:2\n\n-1 1:-10",
        "-1 qid:1\r\n1\tqid:1 3:2\t1:.5 # a note\r\n-1 qid:2 2:-10 \r\n"}) {
    const Input input = read(text);
    EXPECT_EQ(values_of(input.x.view), (Values{{0, 0, 0}, {0.5, 0, 2}, {0, -10, 0}})) << text;
    EXPECT_EQ(values_of(input.y.view), (Values{{-1}, {1}, {-1}})) << text;
  }
}

TEST_F(LibsvmText, AFaultNamesItsLine) {
  EXPECT_THAT(fault("1 1:2\n1 2:3 2:4\n"), HasSubstr("line 2 has the index 2 twice"));
  EXPECT_THAT(fault("1 1:2\n1 -2:3\n"), HasSubstr("line 2: \"-2:3\" is not index:value"));
  EXPECT_THAT(fault("1 1:2\n\n1 2:x\n"), HasSubstr("line 3: \"x\" is not a finite number"));
  EXPECT_THAT(fault("1,2 1:2\n"), HasSubstr("one number for the label"));
  EXPECT_THAT(fault("1 1:2\n\n1 1:nan\n"), HasSubstr("the first on line 3"));
}

TEST_F(LibsvmText, ItStaysSparseHoweverLargeItsIndices) {
  const Input input = read("1 1:2\n0 2000000:1\n");
  EXPECT_EQ(input.x.view.entries(), 2);
  EXPECT_EQ(input.x.view(1, 1'999'999), 1);
  EXPECT_EQ(input.schema.inputs.size(), 1);
  EXPECT_EQ(input.schema.feature_name(1'999'999), "V2000000");
  EXPECT_THAT(fault("1 1:2\n1 99999999999:1\n"), HasSubstr("line 2 has the index 99999999999"));
}

TEST_F(LibsvmText, ItsColumnsMayTakeAnyRole) {
  const Input input = read_input({.data = write("t", "1 1:2 2:7 3:5\n0 1:1 3:nan\n0 1:4 4:3\n"),
                                  .categorical = {"2"},
                                  .drop_na = true,
                                  .weights = "1"});
  EXPECT_EQ(values_of(input.x.view), (Values{{1, 5, 0}, {0, 0, 3}}));
  EXPECT_EQ(values_of(input.weights.view), (Values{{2}, {4}}));
}

TEST_F(LibsvmText, NewRowsKeepTheTrainingDatasIndices) {
  const Schema schema = read("1 0:1 2:1\n2 1:1\n").schema;
  const auto rows = [&](const std::string& text) {
    return read_new_rows({.data = write("new", text)}, schema, {});
  };
  EXPECT_EQ(values_of(rows("5 1:7\n").x.view), (Values{{0, 7, 0}}));
  EXPECT_THAT(rows("5 1:7 9:1\n").warnings, ::testing::ElementsAre(HasSubstr("ignored")));
  EXPECT_EQ(values_of(rows("4,7,5\n").x.view), (Values{{4, 7, 5}}));
  // Nothing says where such a table has its label.
  EXPECT_THAT(refusal([&] { rows("1,4,7,5\n"); }), HasSubstr("only its 3 features"));
}

}  // namespace
}  // namespace glmsweep::io
