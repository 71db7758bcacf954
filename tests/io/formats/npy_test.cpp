#include "host/io/formats/npy.hpp"

#include <cmath>
#include <limits>

#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using namespace std::string_literals;

std::string dict(const std::string& dtype, const std::string& shape, bool fortran = false) {
  return "{'descr': '" + dtype + "', 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': (" + shape + "), }";
}

std::string npy(const std::string& header, const std::string& values, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size() + 1) +
         std::string(version == 1 ? 1 : 3, '\0') + header + '\n' + values;
}

class Npy : public FolderTest {
 protected:
  Matrix read(const std::string& bytes) const { return read_npy(write("a.npy", bytes)); }
  std::string fault(const std::string& bytes) const {
    return refusal([&] { read(bytes); });
  }
};

TEST_F(Npy, ViewsEitherOrderInPlace) {
  const Matrix c = read(npy(dict("|i1", "2, 3"), "\1\2\3\4\5\6"));
  EXPECT_EQ(values_of(c.view), (Values{{1, 2, 3}, {4, 5, 6}}));
  const Matrix fortran = read(npy(dict("|i1", "2, 3", true), "\1\2\3\4\5\6"));
  EXPECT_EQ(values_of(fortran.view), (Values{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(fortran.view.row_stride(), 1);
}

TEST_F(Npy, BytesStayBytesUntilOneMustHoldMore) {
  EXPECT_EQ(read(npy(dict("|b1", "1,"), "\1")).view.element(), Element::uint8);
  Matrix matrix = read(npy(dict("|i1", "2, 2", true), "\1\2\3\xfe"));
  matrix.set(0, 0, -128);
  EXPECT_EQ(matrix.view.element(), Element::int8);
  matrix.set(1, 0, 128);
  EXPECT_EQ(matrix.view.element(), Element::float32);
  EXPECT_EQ(values_of(matrix.view), (Values{{-128, 3}, {128, -2}}));
}

TEST_F(Npy, ReadsEveryTypeInBothByteOrders) {
  struct Case {
    std::string code;
    std::string big_endian;
    double value;
  };
  const std::vector<Case> cases = {
      {"f2", "\xc1\x00"s, -2.5},
      {"f4", "\xc0\x20\0\0"s, -2.5},
      {"f8", "\xc0\x04\0\0\0\0\0\0"s, -2.5},
      {"i1", "\xfe", -2},
      {"i2", "\xff\xfe", -2},
      {"i4", "\xff\xff\xff\xfe", -2},
      {"i8", "\xff\xff\xff\xff\xff\xff\xff\xfe", -2},
      {"u1", "\xfe", 254},
      {"u2", "\xff\xfe", 65534},
      {"u4", "\xff\xff\xff\xfe", 4294967294.0},
      {"u8", "\x80\0\0\0\0\0\0\0"s, 0x1p63},
      {"b1", "\1", 1},
  };
  for (const Case& one : cases) {
    SCOPED_TRACE(one.code);
    const std::string little_endian(one.big_endian.rbegin(), one.big_endian.rend());
    const Matrix little = read(npy(dict("<" + one.code, "1,"), little_endian));
    EXPECT_EQ(little.view(0), one.value);
    EXPECT_EQ(little.view.element() == Element::float32, one.code == "f2" || one.code == "f4");
    EXPECT_EQ(read(npy(dict(">" + one.code, "1,"), one.big_endian)).view(0), one.value);
  }
}

TEST_F(Npy, ConvertsTheExtremesOfFloat16) {
  const Matrix halves = read(npy(dict(">f2", "5,"), "\0\1\4\0\x7b\xff\xfc\0\x7e\0"s));
  EXPECT_EQ(halves.view(0), 0x1p-24);
  EXPECT_EQ(halves.view(1), 0x1p-14);
  EXPECT_EQ(halves.view(2), 65504);
  EXPECT_EQ(halves.view(3), -std::numeric_limits<double>::infinity());
  EXPECT_TRUE(std::isnan(halves.view(4)));
}

TEST_F(Npy, ConvertsALongArray) {
  std::string bytes;
  for (int i = 0; i < 20001; ++i) bytes += static_cast<char>(i % 101);
  const Matrix vector = read(npy(dict("|u1", "20001,"), bytes));
  for (int i = 0; i < 20001; ++i) ASSERT_EQ(vector.view(i), i % 101);
}

TEST_F(Npy, ReadsEveryVersionAndOtherWritersHeaders) {
  const std::string header = R"({"shape":(1L,2L),"fortran_order":False,"descr":"|u1"})";
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_EQ(values_of(read(npy(header, "\7\5", version)).view), (Values{{7, 5}}));
  }
  EXPECT_THAT(fault(npy(header, "\7\5", 4)), HasSubstr("version 4"));
}

TEST_F(Npy, ChecksTheShapeAgainstTheFileBeforeAllocating) {
  EXPECT_THAT(fault(npy(dict("<f8", "1000000, 1000000"), "")), HasSubstr("8000000000000 bytes"));
  EXPECT_THAT(fault(npy(dict("<f8", "4294967296, 4294967296"), "")), HasSubstr("the file has 0"));
  EXPECT_THAT(fault(npy(dict("|u1", "2,"), "\1\2\3")), HasSubstr("the file has 3"));
}

TEST_F(Npy, RefusesEveryTruncation) {
  const std::string whole = npy(dict("|u1", "2, 2"), "\1\2\3\4");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(fault(whole.substr(0, size)), HasSubstr("a.npy: ")) << size;
  }
}

TEST_F(Npy, RefusesWhatIsNotAMatrixOfRealNumbers) {
  EXPECT_THAT(fault("a,b\n1,2\n3,4\n"), HasSubstr("not a .npy file"));
  EXPECT_THAT(fault(npy(dict("<c16", "0,"), "")), HasSubstr("\"<c16\" is not supported"));
  EXPECT_THAT(fault(npy(dict("|O", "1,"), "")), HasSubstr("\"|O\" is not supported"));
  EXPECT_THAT(fault(npy(dict("|u1", "1, 1, 1"), "\1")), HasSubstr("3 dimensions"));
  EXPECT_THAT(fault(npy(dict("|u1", ""), "\1")), HasSubstr("0 dimensions"));
  EXPECT_THAT(fault(npy(dict("|u1", "-1, -1"), "\1")), HasSubstr("damaged"));
  EXPECT_THAT(fault(npy("{'descr': '|u1', 'shape': (1,)}", "\1")), HasSubstr("damaged"));
  EXPECT_THAT(fault(npy("{'descr': [('a', '<f8')]}", "")), HasSubstr("structured"));
}

TEST_F(Npy, WritesTheBytesThatNumpyWrites) {
  write_npy(at("a.npy"), std::vector{-2.5}, {1});
  EXPECT_EQ(contents("a.npy"),
            npy(dict("<f8", "1,") + std::string(60, ' '), "\0\0\0\0\0\0\x04\xc0"s));
}

TEST_F(Npy, AFailedWriteThrows) {
  EXPECT_THROW(write_npy(at("absent/a.npy"), std::vector{1.0}, {1}), std::system_error);
}

}  // namespace
}  // namespace glmsweep::io
