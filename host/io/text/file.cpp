#include "host/io/text/file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "glmsweep/errors.hpp"
#include "host/io/text/pipes.hpp"

namespace glmsweep::io {

void refuse(const FilePath& file, std::string_view reason) {
  throw InputError(fmt::format("{}: {}", file.string(), reason));
}

std::ifstream open_input(const FilePath& file) {
  std::ifstream stream(as_regular_file(file), std::ios::binary);
  if (!stream) refuse(file, std::generic_category().message(errno));
  stream.exceptions(std::ios::badbit);  // A failed read must not pass for the end of the file.
  return stream;
}

std::size_t input_bytes(const FilePath& file) {
  return std::filesystem::file_size(as_regular_file(file));
}

bool starts_with(const FilePath& file, std::string_view bytes) {
  std::string start(bytes.size(), '\0');
  open_input(file).read(start.data(), std::ssize(start));
  return start == bytes;
}

void write_file(const FilePath& file, std::initializer_list<std::string_view> parts) {
  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(), "cannot write " + file.string());
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "wb"),
                                                               std::fclose);
  check(stream != nullptr);
  for (const std::string_view part : parts) {
    check(part.empty() || std::fwrite(part.data(), part.size(), 1, stream.get()) == 1);
  }
  // EINVAL is from a pipe or a terminal, which has no disk to wait for.
  check(std::fflush(stream.get()) == 0 && (fsync(fileno(stream.get())) == 0 || errno == EINVAL));
}

}  // namespace glmsweep::io
