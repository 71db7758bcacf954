#include "host/io/formats/matrix_market.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cctype>
#include <cmath>

#include "host/io/text/cell.hpp"
#include "host/io/text/pipes.hpp"
#include "host/io/text/text_file.hpp"

namespace glmsweep::io {
namespace {

/// zlib reads a file that is not compressed as it is.
class Lines {
 public:
  explicit Lines(const FilePath& file) : file_(file), stream_(nullptr, gzclose) {
    open_input(file);
    stream_.reset(gzopen(as_regular_file(file).c_str(), "rb"));
    if (!stream_) throw std::bad_alloc();
  }

  Index number() const { return number_; }
  /// Moves to the next line, unless the file has ended or is damaged. Of a line too long for any
  /// entry, only the start is kept.
  bool advance() {
    words_.clear();
    if (gzgets(stream_.get(), line_.data(), kMaxBytes) == nullptr) return false;
    ++number_;
    std::string_view rest(line_.data());
    is_cut_ = rest.size() == kMaxBytes - 1 && !rest.ends_with('\n');
    for (int letter = 0; is_cut_ && letter != '\n' && letter != -1;) letter = gzgetc(stream_.get());
    if (number_ == 1) rest = without_byte_order_mark(rest);
    while (!rest.empty()) {
      const auto size = static_cast<size_t>(
          std::ranges::find_if(rest, [](unsigned char letter) { return letter <= ' '; }) -
          rest.begin());
      if (size > 0) words_.push_back(rest.substr(0, size));
      rest.remove_prefix(std::min(size + 1, rest.size()));
    }
    return true;
  }
  /// The same, past comments and empty lines. Throws InputError for damage.
  bool advance_to_data() {
    while (advance()) {
      if (words_.empty() || words_[0].starts_with('%')) continue;
      if (is_cut_) refuse_line("it is too long for an entry");
      return true;
    }
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (status != Z_OK) refuse(file_, "the compressed file is damaged or cut short");
    return false;
  }
  const std::vector<std::string_view>& words() const { return words_; }
  std::string lower_case(size_t k) const {
    std::string word(k < words_.size() ? words_[k] : "");
    for (char& letter : word)
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return word;
  }

  [[noreturn]] void refuse_line(std::string_view fault) const {
    refuse(file_, fmt::format("line {}: {}", number_, fault));
  }

 private:
  static constexpr int kMaxBytes = 1026;

  FilePath file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
  std::array<char, kMaxBytes> line_{};
  std::vector<std::string_view> words_;
  Index number_ = 0;
  bool is_cut_ = false;
};

bool has_banner(Lines& lines) { return lines.advance() && lines.lower_case(0) == "%%matrixmarket"; }

class MatrixMarketReader {
 public:
  explicit MatrixMarketReader(const FilePath& file) : file_(file), lines_(file) {}

  /// Nothing is allocated on the word of the sizes until the entries have borne it out.
  detail::SparseRows read(Index room) && {
    read_banner();
    read_sizes(room);
    for (Index k = 0; k < count_; ++k) {
      if (!lines_.advance_to_data()) {
        refuse(file_,
               fmt::format("the header promises {} entries, but the file has {}", count_, k));
      }
      read_entry();
    }
    if (lines_.advance_to_data())
      lines_.refuse_line(fmt::format("the header promises only {} entries", count_));
    return detail::to_sparse_rows(entries_, rows_, columns_);
  }

 private:
  void read_banner() {
    if (!has_banner(lines_))
      refuse(file_, "this is not Matrix Market text, which starts with %%MatrixMarket");
    const auto require = [&](size_t k, const std::vector<std::string>& known) {
      const std::string word = lines_.lower_case(k);
      if (std::ranges::count(known, word) > 0) return word;
      lines_.refuse_line(
          fmt::format("{} is not supported; it must be one of {}", quote(word), quote_some(known)));
    };
    require(1, {"matrix"});
    is_array_ = require(2, {"coordinate", "array"}) == "array";
    is_pattern_ =
        require(3, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
    const std::string symmetry = require(4, {"general", "symmetric", "skew-symmetric"});
    mirror_ = symmetry == "general" ? 0 : symmetry == "symmetric" ? 1 : -1;
    if (is_array_ && is_pattern_) lines_.refuse_line("an array cannot be a pattern");
  }

  void require_words(size_t count, std::string_view what) const {
    if (lines_.words().size() != count) lines_.refuse_line(fmt::format("it should have {}", what));
  }

  Index whole(size_t k, std::string_view what, Index least, double most) const {
    const std::optional<double> value = parse_number(lines_.words()[k]);
    if (value && is_whole(*value) && *value >= static_cast<double>(least) && *value <= most)
      return static_cast<Index>(*value);
    lines_.refuse_line(fmt::format("{} is {}, not a whole number from {} to {:.0f}", what,
                                   quote(lines_.words()[k]), least, most));
  }

  void read_sizes(Index room) {
    constexpr double kMaxEntries = 0x1p53;
    if (!lines_.advance_to_data()) refuse(file_, "the sizes are missing");
    require_words(is_array_ ? 2 : 3,
                  is_array_ ? "the rows and columns" : "the rows, columns and entries");
    rows_ = whole(0, "the number of rows", 0, detail::kMaxSparseSide);
    columns_ = whole(1, "the number of columns", 0, detail::kMaxSparseSide);
    require_sparse_room(file_, static_cast<double>(rows_), static_cast<double>(columns_), room);
    if (mirror_ != 0 && rows_ != columns_) lines_.refuse_line("a symmetric matrix must be square");
    count_ = !is_array_     ? whole(2, "the number of entries", 0, kMaxEntries)
             : mirror_ == 0 ? rows_ * columns_
                            : rows_ * (rows_ + mirror_) / 2;
    row_ = top_of(0) - 1;
  }

  /// An array goes down each column, and a symmetric one has only its lower triangle.
  Index top_of(Index column) const { return mirror_ == 0 ? 0 : mirror_ > 0 ? column : column + 1; }

  void read_entry() {
    if (is_array_) {
      require_words(1, "one value");
      if (++row_ == rows_) row_ = top_of(++column_);
    } else {
      require_words(is_pattern_ ? 2 : 3,
                    is_pattern_ ? "a row and a column" : "a row, a column and a value");
      row_ = whole(0, "the row", 1, static_cast<double>(rows_)) - 1;
      column_ = whole(1, "the column", 1, static_cast<double>(columns_)) - 1;
    }
    const double value = is_pattern_ ? 1 : read_value(lines_.words().back());
    if (value == 0) return;
    const auto row = static_cast<detail::SparseIndex>(row_);
    const auto column = static_cast<detail::SparseIndex>(column_);
    entries_.push_back({row, column, value});
    if (mirror_ != 0 && row != column) entries_.push_back({column, row, mirror_ * value});
  }

  /// NaN for a missing value.
  double read_value(std::string_view text) const {
    static const MissingMarks marks;
    if (const auto number = parse_number(text)) return *number;
    if (marks.has(text)) return NAN;
    lines_.refuse_line(fmt::format("{} is not a finite number", quote(text)));
  }

  const FilePath& file_;
  Lines lines_;
  bool is_array_ = false;
  bool is_pattern_ = false;
  /// The factor from an entry to its mirror image, or 0 if it has none.
  int mirror_ = 0;
  Index rows_ = 0;
  Index columns_ = 0;
  Index count_ = 0;
  /// Of the last entry.
  Index row_ = 0;
  Index column_ = 0;
  std::vector<detail::Coordinate> entries_;
};

}  // namespace

bool is_matrix_market(const FilePath& file) {
  Lines lines(file);
  return has_banner(lines) || file.extension() == ".mtx";
}

detail::SparseRows read_matrix_market(const FilePath& file, Index room) {
  return MatrixMarketReader(file).read(room);
}

}  // namespace glmsweep::io
