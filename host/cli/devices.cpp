#include "host/cli/devices.hpp"

#include <fmt/format.h>

#include "glmsweep/devices.hpp"

namespace glmsweep::cli {

void print_devices() {
  const Devices found = devices();
  const CpuInfo& cpu = found.cpu;
  fmt::print("cpu      {} thread{}, {}\n", cpu.threads, cpu.threads == 1 ? "" : "s", cpu.simd);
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
