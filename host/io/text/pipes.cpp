#include "host/io/text/pipes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <system_error>
#include <vector>

namespace glmsweep::io {
namespace {

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

struct PipeCopies {
  std::mutex lock;
  /// By device and inode, because one pipe may have several names.
  std::map<std::pair<dev_t, ino_t>, OpenFile> files;
  std::string why_forbidden;
};

PipeCopies& pipe_copies() {
  static PipeCopies copies;
  return copies;
}

/// The copy goes to a disk rather than to memory, so that it may be as large as any other file.
OpenFile copy_to_temporary_file(std::FILE* source, const FilePath& file) {
  constexpr std::size_t kBlockBytes = 1 << 16;
  const char* setting = std::getenv("TMPDIR");
  const std::string folder = setting != nullptr && *setting != '\0' ? setting : "/tmp";
  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            fmt::format("cannot copy {} to a temporary file in {} (TMPDIR chooses "
                                        "the folder)",
                                        file.string(), folder));
  };
  std::string name = folder + "/glmsweep-pipe-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  check(descriptor >= 0 && unlink(name.c_str()) == 0);
  OpenFile copy(fdopen(descriptor, "wb"), std::fclose);
  check(copy != nullptr);
  std::vector<char> block(kBlockBytes);
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), source))
    check(std::fwrite(block.data(), 1, size, copy.get()) == size);
  if (std::ferror(source) != 0) refuse(file, std::generic_category().message(errno));
  check(std::fflush(copy.get()) == 0);
  return copy;
}

OpenFile copy_pipe(const FilePath& file) {
  // Standard input may be a socket, which cannot be opened again by its name.
  if (file == kStandardInput) return copy_to_temporary_file(stdin, file);
  const OpenFile source(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (!source) refuse(file, std::generic_category().message(errno));
  return copy_to_temporary_file(source.get(), file);
}

}  // namespace

FilePath as_regular_file(const FilePath& file) {
  const bool is_standard_input = file == kStandardInput;
  struct stat status {};
  if ((is_standard_input ? fstat(STDIN_FILENO, &status) : stat(file.c_str(), &status)) != 0)
    refuse(file, std::generic_category().message(errno));
  // Opening standard input again would bring back the lines that a script has already taken.
  const bool is_partly_read = is_standard_input && lseek(STDIN_FILENO, 0, SEEK_CUR) > 0;
  if (S_ISREG(status.st_mode) && !is_partly_read) return file;
  if (S_ISDIR(status.st_mode) || (!S_ISFIFO(status.st_mode) && !is_standard_input))
    refuse(file, "this is a folder or a device, not a regular file or a pipe");

  PipeCopies& copies = pipe_copies();
  const std::scoped_lock lock(copies.lock);
  if (!copies.why_forbidden.empty()) refuse(file, copies.why_forbidden);
  const std::pair key(status.st_dev, status.st_ino);
  if (!copies.files.contains(key)) copies.files.emplace(key, copy_pipe(file));
  return fmt::format("/proc/self/fd/{}", fileno(copies.files.at(key).get()));
}

void forbid_pipes(std::string reason) {
  const std::scoped_lock lock(pipe_copies().lock);
  pipe_copies().why_forbidden = std::move(reason);
}

std::string short_name(const FilePath& file) {
  if (file == kStandardInput) return "standard input";
  // A shell names the pipe of <(command) like /dev/fd/63.
  const bool is_descriptor =
      file.parent_path() == "/dev/fd" || file.parent_path() == "/proc/self/fd";
  return (is_descriptor ? file : file.filename()).string();
}

}  // namespace glmsweep::io
