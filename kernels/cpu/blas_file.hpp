// Finds functions in the BLAS that is loaded. On Debian and in conda the system chooses that
// library at run time, so its vendor is not known when glmsweep is linked.
#pragma once

#include <dlfcn.h>

#include <filesystem>
#include <string>

#include "kernels/cpu/lapack.hpp"

namespace glmsweep::detail {

class BlasFile {
 public:
  /// The file behind dgemm.
  static const BlasFile& loaded() {
    static const BlasFile file;
    return file;
  }

  const std::filesystem::path& path() const { return path_; }

  /// Null unless the file or one that it needs has the function.
  template <class Function>
  Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, (GLMSWEEP_BLAS_PREFIX + name).c_str()));
  }

  /// Such as "OpenBLAS 0.3.21 DYNAMIC_ARCH Zen MAX_THREADS=64", or empty for another BLAS.
  std::string openblas_config() const {
    const auto config = find<char*()>("openblas_get_config");
    return config != nullptr ? config() : "";
  }

 private:
  BlasFile() {
    Dl_info info{};
    if (dladdr(lapack::blas_address(), &info) == 0) return;
    path_ = info.dli_fname;
    handle_ = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }

  std::filesystem::path path_;
  void* handle_ = RTLD_DEFAULT;
};

}  // namespace glmsweep::detail
