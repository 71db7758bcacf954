#include "host/cli/terminal.hpp"

#include <fmt/format.h>

#include "glmsweep/devices.hpp"
#include "host/io/report/summary_text.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::cli {

void print_summary(std::FILE* stream, std::span<const io::SummaryLine> lines) {
  fmt::print(stream, "{}", io::format_lines(lines));
}

void print_warnings(std::span<const std::string> warnings) {
  std::fflush(stdout);  // So that the warnings come last in a log of both streams.
  fmt::print(stderr, "{}", io::format_warnings(warnings));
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
