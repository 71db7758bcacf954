// One save of a checkpoint, which is there whole or not at all. docs/hpc.md has the format.
#pragma once

#include <xxhash.h>

#include <cstdio>
#include <filesystem>
#include <optional>

#include "host/checkpoint/fingerprint.hpp"

namespace glmsweep::detail {

/// These numbers are in the files.
enum class RecordKind { moments = 1, models = 2, target = 3, replicates = 4 };

struct RecordKey {
  RecordKind kind;
  std::array<Index, 4> numbers;

  auto operator<=>(const RecordKey&) const = default;
};

/// Failures throw std::system_error. Without finish(), it leaves nothing behind.
class PartWriter {
 public:
  PartWriter(const std::filesystem::path& folder, const Fingerprint& fingerprint);
  PartWriter(const PartWriter&) = delete;
  PartWriter& operator=(const PartWriter&) = delete;
  ~PartWriter();

  void add(const RecordKey& key, std::span<const double> words);
  void finish();

 private:
  template <class Word>
  void write(std::span<const Word> words);
  void check(bool has_succeeded) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  XXH3_state_t checksum_{};
  std::uint64_t bytes_ = 0;
};

struct RecordPlace {
  std::vector<double> read() const;

  std::filesystem::path file;
  Index first_word;
  Index words;
};

struct PartContents {
  Fingerprint fingerprint;
  std::vector<std::pair<RecordKey, RecordPlace>> records;
};

/// Nothing if the file is cut short or damaged. Throws InputError if it is of a later format.
std::optional<PartContents> read_part(const std::filesystem::path& file);

}  // namespace glmsweep::detail
