#include "host/base/modules.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "glmsweep/glmsweep.hpp"

namespace glmsweep::detail {
namespace {

std::filesystem::path module_path(const std::string& name, const std::string& stem) {
  if (const char* named = std::getenv(fmt::format("GLMSWEEP_{}_MODULE", name).c_str()))
    return named;
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&version), &library);
  auto path = std::filesystem::path(library.dli_fname).replace_filename("lib" + stem + ".so");
  if (!std::filesystem::exists(path)) {
    throw DeviceError(fmt::format(
        "this glmsweep was built without {0}; build it from source where {0} is installed", name));
  }
  return path;
}

}  // namespace

const void* load_any_module(const std::string& name, const char* advice) {
  std::string stem = "glmsweep_" + name;
  std::ranges::transform(stem, stem.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::string path = module_path(name, stem).string();
  // Never closed: neither CUDA's libraries nor MPI's support being unloaded.
  // Every symbol is bound now, since one found missing at its first call would end the process.
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, (stem + "_module").c_str());
  if (entry == nullptr)
    throw DeviceError(fmt::format("cannot load {}: {}; {}", name, dlerror(), advice));
  const void* module = reinterpret_cast<const void* (*)()>(entry)();
  if (const std::string own = *static_cast<const char* const*>(module); own != version()) {
    throw DeviceError(fmt::format("{} is from glmsweep {}, but this is {}", path, own, version()));
  }
  return module;
}

}  // namespace glmsweep::detail
