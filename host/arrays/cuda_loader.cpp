#include "host/arrays/cuda_loader.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "host/base/modules.hpp"

namespace glmsweep::detail {

bool may_have_gpu() {
  return std::getenv("GLMSWEEP_CUDA_MODULE") != nullptr ||
         dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
}

const CudaModule& cuda_module() {
  static const CudaModule& module = load_module<CudaModule>(
      "CUDA",
      "it needs NVIDIA's cuBLAS and cuSOLVER of one release, from a CUDA toolkit or from pip "
      "install 'glmsweep[cuda]'");
  return module;
}

}  // namespace glmsweep::detail
