#include "host/data/cuda_loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail {
namespace {

std::filesystem::path module_path() {
  if (const char* named = std::getenv("GLMSWEEP_CUDA_MODULE")) return named;
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&module_path), &library);
  auto path = std::filesystem::path(library.dli_fname).replace_filename("libglmsweep_cuda.so");
  if (!std::filesystem::exists(path)) {
    throw DeviceError("this glmsweep was built without CUDA");
  }
  return path;
}

const CudaModule& load() {
  const std::string path = module_path().string();
  // Never closed: CUDA's libraries do not support being unloaded.
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, "glmsweep_cuda_module");
  if (entry == nullptr) throw DeviceError(fmt::format("cannot load CUDA: {}", dlerror()));
  const CudaModule& module = *reinterpret_cast<decltype(&glmsweep_cuda_module)>(entry)();
  if (std::string_view(module.version) != GLMSWEEP_VERSION) {
    throw DeviceError(fmt::format("{} is from glmsweep {}, but this is {}", path, module.version,
                                  GLMSWEEP_VERSION));
  }
  return module;
}

}  // namespace

bool may_have_gpu() {
  return std::getenv("GLMSWEEP_CUDA_MODULE") != nullptr ||
         dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
}

const CudaModule& cuda_module() {
  static const CudaModule& module = load();
  return module;
}

}  // namespace glmsweep::detail
