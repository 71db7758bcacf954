// Matrix Market and .npz. The Python tests read files that SciPy has written.
#include "host/io/formats/matrix_market.hpp"
#include "host/io/formats/npz.hpp"
#include "host/io/input/input.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

class SparseFiles : public FolderTest {
 protected:
  Values market(const std::string& text) const {
    return values_of(read_matrix_market(write("x.mtx", "%%MatrixMarket matrix " + text)).view());
  }
  std::string fault(const std::string& text) const {
    return refusal([&] { market(text); });
  }
  std::string fault_of_archive(const std::string& bytes) const {
    return refusal([&] { read_npz(write("x.npz", bytes)); });
  }

  const SparseModels rows{{1.5, -2, 4}, {2, 0, 2}, {0, 2, 2, 3}};
};

TEST_F(SparseFiles, EveryKindOfMatrixMarketIsRead) {
  EXPECT_EQ(
      market("coordinate real general\r\n% a note\r\n\r\n2 3 3\r\n2 3 1e1\r\n1 1 -.5\r\n2 3 2"),
      (Values{{-0.5, 0, 0}, {0, 0, 12}}));
  EXPECT_EQ(
      market("Coordinate Pattern Symmetric\n%" + std::string(5000, 'x') + "\n2 2 2\n2 1\n2 2\n"),
      (Values{{0, 1}, {1, 1}}));
  EXPECT_EQ(market("coordinate integer skew-symmetric\n2 2 1\n2\t1  3\n"),
            (Values{{0, -3}, {3, 0}}));
  EXPECT_EQ(market("array real general\n2 2\n1\n2\n0\n4\n"), (Values{{1, 0}, {2, 4}}));
  EXPECT_EQ(market("array real symmetric\n2 2\n1\n2\n4\n"), (Values{{1, 2}, {2, 4}}));
  EXPECT_EQ(market("array real skew-symmetric\n3 3\n1\n2\n4\n"),
            (Values{{0, -1, -2}, {1, 0, -4}, {2, 4, 0}}));
}

TEST_F(SparseFiles, MatrixMarketMayStartWithAByteOrderMark) {
  const auto file = write("a.mtx", "\xEF\xBB\xBF%%MatrixMarket matrix array real general\n1 1\n7");
  EXPECT_EQ(read_matrix_market(file, 0).view()(0, 0), 7);
}

TEST_F(SparseFiles, AFaultInMatrixMarketNamesItsLine) {
  const std::string banner = "coordinate real general\n";
  EXPECT_THAT(fault("coordinate complex general\n"), HasSubstr("\"complex\" is not supported"));
  EXPECT_THAT(fault(banner + "2 2 1\n3 1 1\n"), HasSubstr("line 3: the row is \"3\""));
  EXPECT_THAT(fault(banner + "2 2 1\n1 0 1\n"), HasSubstr("line 3: the column is \"0\""));
  EXPECT_THAT(fault(banner + "2 2 1\n1 1\n"), HasSubstr("line 3: it should have a row"));
  EXPECT_THAT(fault(banner + "2 2 1\n1 1 inf\n"), HasSubstr("line 3: \"inf\" is not a finite"));
  EXPECT_THAT(fault(banner + "2 2 1\n1 1 1\n2 2 1\n"),
              HasSubstr("line 4: the header promises only"));
  EXPECT_THAT(fault(banner + "2 2 99999999999999\n1 1 1\n"), HasSubstr("but the file has 1"));
  EXPECT_THAT(fault(banner + "2147483647 2 0\n"), HasSubstr("too many"));
}

TEST_F(SparseFiles, AnArchiveIsReadAsItWasWritten) {
  const FilePath file = write("no-extension", format_npz(rows, 3));
  ASSERT_TRUE(is_npz(file));
  EXPECT_EQ(values_of(read_npz(file).view()), (Values{{-2, 0, 1.5}, {0, 0, 0}, {0, 0, 4}}));
}

TEST_F(SparseFiles, AnArchiveThatLiesIsRefused) {
  const std::string sound = format_npz(rows, 3);
  const auto with = [&](const std::string& from, const std::string& to) {
    return std::string(sound).replace(sound.find(from), from.size(), to);
  };
  EXPECT_THAT(fault_of_archive(sound.substr(0, 300)), HasSubstr("cut short"));
  EXPECT_THAT(fault_of_archive(with("(3,), }         ", "(3000000000,), }")),
              HasSubstr("needs 24000000000 bytes of values, but the file has 24"));
  EXPECT_THAT(fault_of_archive(with("\xf8\x3f", "\xf9\x3f")), HasSubstr("checksum"));
  EXPECT_THAT(fault_of_archive(format_npz(rows, 2)), HasSubstr("in row 1: indices[0] is 2"));
  EXPECT_THAT(fault_of_archive(format_npz(rows, Index{1} << 40)), HasSubstr("too many"));
  EXPECT_THAT(fault_of_archive(format_npz({{1}, {0}, {0, 5}}, 2)), HasSubstr("broken indptr"));
}

TEST_F(SparseFiles, ANamesFileNamesTheFeatures) {
  InputRequest request{.data = write("x.npz", format_npz(rows, 3)), .y = write("y", "1\n2\n4\n")};
  const auto names = [&](const std::string& text) {
    request.feature_names = write("names", text);
    return read_input(request).schema.feature_names();
  };
  EXPECT_THAT(names("free entry\r\n10\r\nNA\r\n\r\n"),
              ::testing::ElementsAre("free entry", "10", "NA"));
  EXPECT_THAT(refusal([&] { names("a\nb\n"); }), HasSubstr("2 names, but the data has 3 features"));
  EXPECT_THAT(refusal([&] { names("a\nb\na\n"); }), HasSubstr("lines 1 and 3 are both"));
  request.drop = {"2"};
  EXPECT_THAT(names("a\nb\nc"), ::testing::ElementsAre("a", "c"));
}

TEST_F(SparseFiles, ATextColumnOfManyLevelsBecomesSparseIndicators) {
  std::string text = "shop,size,y\n";
  for (int i = 0; i < 1200; ++i) {
    const char name[] = {static_cast<char>('a' + i % 400 / 20), static_cast<char>('a' + i % 20), 0};
    text += std::string("s") + name + ",2," + std::to_string(i % 7) + '\n';
  }
  const Input input = read_input({.data = write("t.csv", text), .targets = {"y"}});
  ASSERT_TRUE(input.x.view.is_sparse());
  EXPECT_EQ(input.x.view.columns(), 400);
  EXPECT_EQ(input.x.view.entries(), 2 * 1200 - 3);
  EXPECT_EQ(input.x.view(421, 20), 1);
}

}  // namespace
}  // namespace glmsweep::io
