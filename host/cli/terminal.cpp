#include "host/cli/terminal.hpp"

#include <fmt/format.h>

#include <cmath>

#include "glmsweep/devices.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::cli {

void print_summary(std::FILE* stream, std::span<const io::SummaryLine> lines) {
  for (const auto& [label, text] : lines) fmt::print(stream, "{:<12} {}\n", label, text);
}

void print_warnings(std::span<const std::string> warnings) {
  std::fflush(stdout);  // So that the warnings come last in a log of both streams.
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
}

std::vector<io::SummaryLine> list_largest(const io::Run& run) {
  constexpr size_t kMaxListed = 5;
  const bool has_ratios = run.traits().has_log_link;
  std::vector<io::SummaryLine> lines;
  for (const auto& [name, value, standardised] : io::name_traces(run)) {
    if (value == 0 || lines.size() == kMaxListed) break;
    const std::string ratio = has_ratios ? fmt::format("{:>9.4g}  ", std::exp(value)) : "";
    lines.push_back({"", fmt::format("{:>11.5g}  {}{:>12.3g}  {}", value, ratio, standardised,
                                     io::printable(name))});
  }
  if (lines.empty()) return lines;
  const io::Schema& schema = run.schema;
  lines.insert(
      lines.begin(),
      {"largest",
       fmt::format("coefficient  {}standardised  term{}", has_ratios ? "exp(coef)  " : "",
                   schema.target_count() > 1 ? ", for " + io::quote(schema.targets[0].name) : "")});
  return lines;
}

void print_devices() {
  const Devices found = devices();
  const CpuInfo& cpu = found.cpu;
  fmt::print("cpu      {}, {}\n", io::counted(cpu.threads, "thread"), cpu.simd);
  fmt::print("  BLAS   {}", cpu.blas);
  if (!cpu.blas_kernels.empty()) fmt::print(", {} kernels", cpu.blas_kernels);
  fmt::print("\n  file   {}\n", cpu.blas_file);
  for (const GpuInfo& gpu : found.gpus) {
    fmt::print("{:<8} {}, {:.1f} GiB, compute capability {}.{}\n", gpu.device, gpu.name,
               static_cast<double>(gpu.memory_bytes) / 0x1p30, gpu.compute_capability / 10,
               gpu.compute_capability % 10);
  }
  if (found.gpus.empty()) fmt::print("cuda     no GPU: {}\n", found.no_gpu_reason);
  if (!cpu.warning.empty()) fmt::print(stderr, "warning: {}\n", cpu.warning);
}

}  // namespace glmsweep::cli
