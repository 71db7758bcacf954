#include "host/cli/interruption.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "host/base/part_names.hpp"

namespace glmsweep::cli {
namespace {

std::atomic<int> stop_signal = 0;

void on_signal(int number) {
  constexpr unsigned kPatienceSeconds = 3;
  if (stop_signal != 0) return end_if_asked();
  stop_signal = number;
  alarm(kPatienceSeconds);
}

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGTERM, SIGINT, SIGALRM}) {
    struct sigaction action {};
    // A shell has its background jobs ignore Ctrl-C.
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

bool is_asked_to_stop() { return stop_signal != 0; }

void end_if_asked() {
  if (stop_signal == 0) return;
  std::signal(stop_signal, SIG_DFL);
  std::raise(stop_signal);
}

io::FilePath checkpoint_folder(const io::FilePath& out) {
  const io::FilePath folder = std::filesystem::absolute(out).lexically_normal();
  return (folder.has_filename() ? folder : folder.parent_path()).string() + ".checkpoint";
}

bool has_checkpoint(const io::FilePath& out) {
  return std::ranges::any_of(
      detail::list_parts(checkpoint_folder(out)),
      [](const io::FilePath& part) { return part.extension() == detail::kPartExtension; });
}

void remove_checkpoint(const io::FilePath& out) {
  std::error_code ignored;
  const io::FilePath folder = checkpoint_folder(out);
  for (const io::FilePath& part : detail::list_parts(folder))
    std::filesystem::remove(part, ignored);
  rmdir(folder.c_str());
}

}  // namespace glmsweep::cli
