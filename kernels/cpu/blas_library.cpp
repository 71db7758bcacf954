#include "kernels/cpu/blas_library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <mutex>
#include <string_view>

#include "kernels/cpu/lapack.hpp"
#include "kernels/cpu/simd_team.hpp"

namespace glmsweep::detail {
namespace {

/// The file behind dgemm. On Debian and in conda that is chosen at run time, not at link time.
class BlasFile {
 public:
  BlasFile() {
    Dl_info info{};
    if (dladdr(lapack::blas_address(), &info) == 0) return;
    path_ = info.dli_fname;
    handle_ = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }

  const std::filesystem::path& path() const { return path_; }

  /// Null unless the file or one that it needs has the function.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

 private:
  std::filesystem::path path_;
  void* handle_ = RTLD_DEFAULT;
};

const BlasFile& blas_file() {
  static const BlasFile file;
  return file;
}

std::mutex serial_mutex;
int serial_holders = 0;
/// The size of OpenBLAS's pool before it was made serial, or 0 if it was left alone.
int callers_threads = 0;

void set_openblas_threads(int threads) {
  blas_file().find<void(int)>("openblas_set_num_threads")(threads);
}

}  // namespace

void describe_blas(CpuInfo& info) {
  const BlasFile& file = blas_file();
  std::error_code ignored;
  info.blas_file = std::filesystem::weakly_canonical(file.path(), ignored).string();
  if (const auto config = file.find<char*()>("openblas_get_config")) {
    const std::string_view words = config();  // "OpenBLAS 0.3.21 DYNAMIC_ARCH ..."
    info.blas = words.substr(0, words.find(' ', words.find(' ') + 1));
    info.blas_kernels = file.find<char*()>("openblas_get_corename")();
    if (info.blas_kernels == "Prescott" && std::string_view(simd_name()) != "baseline") {
      info.warning =
          "OpenBLAS does not know this processor and runs its slow SSE3 kernels; upgrade it, or "
          "set OPENBLAS_CORETYPE=Haswell";
    }
  } else if (file.find<void()>("mkl_get_version_string") != nullptr) {
    info.blas = "Intel MKL";
  } else if (file.find<void()>("bli_info_get_version_str") != nullptr ||
             info.blas_file.find("blis") != std::string::npos) {
    info.blas = "BLIS";
  } else if (file.find<void()>("flexiblas_get_version") != nullptr) {
    info.blas = "FlexiBLAS";
  } else {
    info.blas = "reference or unknown BLAS";
    info.warning =
        "this looks like the reference BLAS, which is many times slower than a tuned one; install "
        "OpenBLAS";
  }
}

void hold_blas_serial() {
  const std::lock_guard lock(serial_mutex);
  if (serial_holders++ > 0) return;
  // Builds on OpenMP, of any vendor, are serial inside a parallel region already.
  constexpr int kOwnPool = 1;
  const auto threading = blas_file().find<int()>("openblas_get_parallel");
  if (threading == nullptr || threading() != kOwnPool) return;
  callers_threads = blas_file().find<int()>("openblas_get_num_threads")();
  set_openblas_threads(1);
}

void release_blas_serial() noexcept {
  const std::lock_guard lock(serial_mutex);
  if (--serial_holders == 0 && callers_threads > 0) set_openblas_threads(callers_threads);
}

}  // namespace glmsweep::detail
