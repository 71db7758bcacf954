#include "host/io/text/totals.hpp"

#include <random>

#include "host/io/formats/data_file.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

class Totals : public FolderTest {
 protected:
  std::vector<std::string> warnings(const std::string& text) const {
    DataFile file(write("t.csv", text));
    return file.read(file.value_columns(), Reading::optional_number).warnings;
  }
};

TEST_F(Totals, AnUnlabelledRowOfSumsGetsAWarning) {
  const std::string rows = "id,a,b\n1,1.504,20\n2,-0.253,35\n3,4.001,12\n4,2.5,3\n";
  for (const char* last : {",7.752,70", "5,7.75,70", "all,7.8,70"})
    EXPECT_THAT(warnings(rows + last), ::testing::ElementsAre(HasSubstr("line 6, holds the sums")))
        << last;
  for (const char* last : {"", "5,3.1,70", "5,1.9,17.5"})
    EXPECT_THAT(warnings(rows + last), ::testing::IsEmpty()) << last;
}

TEST_F(Totals, ChanceSumsOfFewTermsGetNone) {
  for (const char* text : {"a,b\n1,2\n2,4\n3,6\n", "a,b\n0,1\n1,0\n0,0\n0,0\n1,1\n",
                           "a\n1\n2\n3\n6\n", "a,b\n1,-2\n2,1\n-3,1\n0,0\n"})
    EXPECT_THAT(warnings(text), ::testing::IsEmpty()) << text;
}

TEST_F(Totals, LongTablesOfEitherSignAreJudgedAlike) {
  constexpr Index kRows = 3000;
  const std::vector<Index> columns = {0, 1, 2, 3};
  std::mt19937_64 random(5);
  for (const double mean : {0.0, 5.0, -5.0}) {
    std::vector<double> cells(4 * (kRows + 1));
    for (Index k = 0; k < 4 * kRows; ++k) {
      cells[k] = mean + static_cast<double>(random() >> 11) * 0x1p-52 - 1;
      cells[4 * kRows + k % 4] += cells[k];
    }
    EXPECT_TRUE(ends_in_sums(MatrixView::row_major(cells.data(), kRows + 1, 4), columns)) << mean;
    for (Index rows = 1; rows <= kRows; rows += 37)
      EXPECT_FALSE(ends_in_sums(MatrixView::row_major(cells.data(), rows, 4), columns)) << rows;
  }
}

}  // namespace
}  // namespace glmsweep::io
