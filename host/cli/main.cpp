// The entry point, and the one place where exceptions become a message and an exit status.
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string_view>

#include "glmsweep/errors.hpp"
#include "host/base/host_limits.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/interruption.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/text/pipes.hpp"

namespace glmsweep::cli {
namespace {

Command parse_on_all_ranks(int argc, const char* const* argv, detail::Collective& ranks) {
  Command command;
  ranks.run([&] {
    command = parse_arguments(argc, argv);
    if (ranks.agree({static_cast<double>(command.index())})) return;
    throw InputError("the ranks were given different commands");
  });
  return command;
}

ExitStatus dispatch(const Command& command, Launch& launch) {
  if (const auto* status = std::get_if<ExitStatus>(&command)) return *status;
  if (const auto* fit = std::get_if<FitCommand>(&command)) return run_fit(*fit, launch);
  if (const auto* predict = std::get_if<PredictCommand>(&command)) return run_predict(*predict);
  print_devices();
  return ExitStatus::done;
}

ExitStatus run(int argc, const char* const* argv) {
  Launch launch;
  const auto fail = [&](ExitStatus status, const char* message, const char* label = "error") {
    if (launch.is_first()) std::fprintf(stderr, "%s: %s\n", label, message);
    return status;
  };
  try {
    if (argc > 1 && std::string_view(argv[1]) == "fit") launch.join();
    if (launch.ranks().ranks() > 1) {
      io::forbid_pipes(
          "several ranks cannot share a pipe, as each reads its inputs for itself; save it as a "
          "file that all of them can read");
    }
    const ExitStatus status = dispatch(parse_on_all_ranks(argc, argv, launch.ranks()), launch);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return fail(ExitStatus::machine_failure, "cannot write to standard output");
  } catch (const InputError& error) {
    return fail(ExitStatus::bad_input, error.what());
  } catch (const Cancelled& stop) {
    return fail(ExitStatus::machine_failure, stop.what(), "stopped");
  } catch (const std::bad_alloc&) {
    return fail(ExitStatus::machine_failure, detail::has_address_limit()
                                                 ? "out of memory, under ulimit -v or -d"
                                                 : "out of memory");
  } catch (const std::exception& error) {
    return fail(ExitStatus::machine_failure, error.what());
  }
}

}  // namespace
}  // namespace glmsweep::cli

int main(int argc, char** argv) {
  // A write past `ulimit -f` then fails like one to a full disk, and is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  const glmsweep::cli::ExitStatus status = glmsweep::cli::run(argc, argv);
  if (status == glmsweep::cli::ExitStatus::machine_failure) glmsweep::cli::end_if_asked();
  return static_cast<int>(status);
}
