// What this machine offers.
#pragma once

#include <string>
#include <vector>

#include "glmsweep/api.hpp"

namespace glmsweep {

struct CpuInfo {
  int threads = 0;
  /// The instruction set that glmsweep's own kernels chose at run time.
  std::string simd;
  /// The BLAS, its file, and the kernel set that it chose (empty if it does not say).
  std::string blas;
  std::string blas_file;
  std::string blas_kernels;
  /// Empty unless the BLAS is known to be slow here.
  std::string warning;
};

struct GpuInfo {
  /// As Options::device takes it: "cuda:0".
  std::string device;
  std::string name;
  Index memory_bytes = 0;
  /// 90 for compute capability 9.0.
  int compute_capability = 0;
};

struct Devices {
  CpuInfo cpu;
  std::vector<GpuInfo> gpus;
  /// Why `gpus` is empty.
  std::string no_gpu_reason;
};

/// Loads the CUDA back end, if there is one, to list the GPUs.
GLMSWEEP_API Devices devices();

}  // namespace glmsweep
