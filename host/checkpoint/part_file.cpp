#include "host/checkpoint/part_file.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <fstream>
#include <random>

#include "glmsweep/errors.hpp"
#include "host/base/part_names.hpp"

namespace glmsweep::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;
constexpr Word kMagic = 0x54504B4353'4D4C47;  // "GLMSCKPT"
constexpr Word kFormatVersion = 1;
constexpr Index kWordBytes = sizeof(Word);
/// The kind, the key's numbers, and the count of words that follow.
using RecordHead = std::array<Index, 6>;

template <class T>
bool read_words(std::istream& in, Index first_word, std::span<T> words) {
  in.seekg(first_word * kWordBytes);
  return in.read(reinterpret_cast<char*>(words.data()), std::ssize(words) * kWordBytes).good();
}

/// Whether word `words` is the checksum of those before it.
bool has_checksum(std::istream& in, Index words) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  std::vector<Word> block(Index{1} << 16);
  for (Index first = 0; first < words; first += std::ssize(block)) {
    const auto some = std::span(block).first(std::min(std::ssize(block), words - first));
    if (!read_words(in, first, some)) return false;
    XXH3_64bits_update(&state, some.data(), some.size_bytes());
  }
  return read_words(in, words, std::span(block).first(1)) && block[0] == XXH3_64bits_digest(&state);
}

}  // namespace

PartWriter::PartWriter(const std::filesystem::path& folder, const Fingerprint& fingerprint)
    : file_(nullptr, std::fclose) {
  std::filesystem::create_directories(folder);
  std::random_device random;
  path_ = folder / fmt::format("{:08x}{:08x}{}", random(), random(), kUnfinishedExtension);
  file_.reset(std::fopen(path_.c_str(), "wbx"));
  check(file_ != nullptr);
  XXH3_64bits_reset(&checksum_);
  write<Word>(std::array{kMagic, kFormatVersion});
  write<Word>(fingerprint);
}

PartWriter::~PartWriter() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

void PartWriter::check(bool has_succeeded) const {
  if (has_succeeded) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), path_.parent_path().string());
}

template <class T>
void PartWriter::write(std::span<const T> words) {
  // Past `ulimit -f`, the write would end the program with a signal.
  rlimit limit{};
  bytes_ += words.size_bytes();
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes_ > limit.rlim_cur) {
    errno = EFBIG;
    check(false);
  }
  XXH3_64bits_update(&checksum_, words.data(), words.size_bytes());
  check(std::fwrite(words.data(), kWordBytes, words.size(), file_.get()) == words.size());
}

void PartWriter::add(const RecordKey& key, std::span<const double> words) {
  const auto& [a, b, c, d] = key.numbers;
  write<Index>(RecordHead{static_cast<Index>(key.kind), a, b, c, d, std::ssize(words)});
  write(words);
}

void PartWriter::finish() {
  write<Word>(std::array{XXH3_64bits_digest(&checksum_)});
  check(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0);
  std::filesystem::rename(path_, std::filesystem::path(path_).replace_extension(kPartExtension));
}

std::vector<double> RecordPlace::read() const {
  std::vector<double> values(words);
  std::ifstream in(file, std::ios::binary);
  if (read_words(in, first_word, std::span(values))) return values;
  throw DeviceError(fmt::format("cannot read the checkpoint's {} any more", file.string()));
}

std::optional<PartContents> read_part(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary | std::ios::ate);
  const Index end = in.tellg() / kWordBytes - 1;
  std::array<Word, 2> start{};
  PartContents contents;
  Index next = std::ssize(start) + std::ssize(contents.fingerprint);
  if (end < next || !has_checksum(in, end) || !read_words<Word>(in, 0, start) ||
      start[0] != kMagic) {
    return {};
  }
  if (start[1] > kFormatVersion) {
    throw InputError(fmt::format("{} is in format {}, from a later glmsweep than this one",
                                 file.string(), start[1]));
  }
  read_words<Word>(in, std::ssize(start), contents.fingerprint);
  for (RecordHead head{}; next < end; next += head.back()) {
    if (!read_words<Index>(in, next, head)) return {};
    next += std::ssize(head);
    if (head.back() < 0 || head.back() > end - next) return {};
    contents.records.emplace_back(
        RecordKey{static_cast<RecordKind>(head[0]), {head[1], head[2], head[3], head[4]}},
        RecordPlace{file, next, head.back()});
  }
  return contents;
}

}  // namespace glmsweep::detail
