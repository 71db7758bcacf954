#include "host/io/formats/parquet.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <system_error>

#include "glmsweep/errors.hpp"
#include "host/io/text/pipes.hpp"

namespace glmsweep::io {
namespace {

/// The decoder's process. Its standard input is the file. Its standard output is a socket that also
/// carries the requests, because a write to a pipe would kill this process if that one had ended.
class ParquetDecoder {
 public:
  ParquetDecoder(std::string program, const FilePath& file) : file_(file) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input(
        std::fopen(as_regular_file(file).c_str(), "rbe"), std::fclose);
    if (!input) refuse(file, std::generic_category().message(errno));
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot start the Parquet decoder");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    std::string option = "--decode-parquet";
    const std::array<char*, 3> arguments = {program.data(), option.data(), nullptr};
    const int error =
        posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (error == 0) return;
    close(socket_);
    refuse(file, fmt::format("cannot start the Parquet decoder {}: {}", program,
                             std::generic_category().message(error)));
  }
  ParquetDecoder(const ParquetDecoder&) = delete;
  ParquetDecoder& operator=(const ParquetDecoder&) = delete;
  ~ParquetDecoder() {
    close(socket_);
    waitpid(process_, nullptr, 0);
  }

  nlohmann::json next_message() const {
    std::int64_t size = 0;
    receive(std::span(&size, 1));
    constexpr std::int64_t kMaxBytes = std::int64_t{1} << 40;
    if (size < 0 || size > kMaxBytes) fail();
    std::string text(size, '\0');
    receive(std::span<char>(text));
    nlohmann::json message = nlohmann::json::parse(text);
    if (message.contains("error")) refuse(file_, message["error"].get<std::string>());
    return message;
  }

  FrameColumn decode(Index column, bool as_text, Index rows) const {
    const std::string request = nlohmann::json::array({column, as_text}).dump() + '\n';
    if (send(socket_, request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request)) fail();
    const nlohmann::json message = next_message();
    FrameColumn decoded{
        {}, message.at("texts"), message.at("is_categorical"), message.at("other_type")};
    if (decoded.other_type.empty()) decoded.values.resize(rows);
    receive(std::span<double>(decoded.values));
    return decoded;
  }

 private:
  template <class T>
  void receive(std::span<T> values) const {
    for (std::span<std::byte> left = std::as_writable_bytes(values); !left.empty();) {
      const ssize_t count = read(socket_, left.data(), left.size());
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) fail();
      left = left.subspan(count);
    }
  }

  [[noreturn]] void fail() const {
    throw DeviceError(fmt::format("{}: the Parquet decoder gave no answer", file_.string()));
  }

  FilePath file_;
  pid_t process_ = 0;
  int socket_ = -1;
};

}  // namespace

bool is_parquet(const FilePath& file) {
  // The fifth byte opens the first page's header. Without it, this could be a column named PAR1.
  return starts_with(file, "PAR1\x15") || file.extension() == ".parquet";
}

Frame open_parquet(const FilePath& file) {
  const char* program = std::getenv("GLMSWEEP_PARQUET_DECODER");
  if (program == nullptr || *program == '\0') {
    refuse(file,
           "this is a Parquet file, and this build of glmsweep has no decoder for it; use the "
           "command that comes with the Python wheel, or set GLMSWEEP_PARQUET_DECODER to that "
           "command's path, or save the table as CSV");
  }
  const auto decoder = std::make_shared<ParquetDecoder>(program, file);
  const nlohmann::json header = decoder->next_message();
  const Index rows = header.at("rows");
  const std::vector<std::string> names = header.at("names");
  if (rows <= 0 || names.empty()) refuse(file, "the table is empty");
  Frame frame{file, rows, frame_columns(names), [decoder, rows](Index column, bool as_text) {
                return decoder->decode(column, as_text, rows);
              }};
  // A table that was read from a CSV file has kept that file's row names under such a name.
  frame.columns.row_names = names[0].empty() || names[0] == "row.names" || names[0] == "Unnamed: 0";
  return frame;
}

}  // namespace glmsweep::io
