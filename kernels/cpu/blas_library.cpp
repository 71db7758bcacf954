#include "kernels/cpu/blas_library.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "kernels/cpu/blas_file.hpp"

namespace glmsweep::detail {
namespace {

constexpr const char* kCoreVariable = "OPENBLAS_CORETYPE";

/// OpenBLAS's kernel sets for x86-64, by their widest instructions.
constexpr std::array kSseCores = {"Katmai",  "Prescott", "Core2",   "Penryn",       "Dunnington",
                                  "Nehalem", "Atom",     "Opteron", "Opteron_SSE3", "Barcelona",
                                  "Bobcat",  "Nano",     "Generic", "Unknown"};
constexpr std::array kAvxCores = {"Sandybridge", "Bulldozer", "Piledriver", "Steamroller"};
constexpr std::array kAvx2Cores = {"Haswell", "Zen", "Excavator"};

/// The set that suits this processor, if `core` has narrower instructions than it does, or else
/// null. A name that is in no list belongs to a newer OpenBLAS, and is taken to be right.
const char* better_core([[maybe_unused]] const char* core) {
#ifdef __x86_64__
  const auto is_in = [&](const auto& names) {
    return std::ranges::any_of(names,
                               [&](const char* name) { return strcasecmp(name, core) == 0; });
  };
  const bool lacks_avx = is_in(kSseCores);
  const bool lacks_avx2 = lacks_avx || is_in(kAvxCores);
  const bool lacks_avx512 = lacks_avx2 || is_in(kAvx2Cores);
  __builtin_cpu_init();  // This may run before the program's constructors.
  if (lacks_avx512 && __builtin_cpu_supports("avx512vl")) return "SkylakeX";
  if (lacks_avx2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return "Haswell";
  if (lacks_avx && __builtin_cpu_supports("avx")) return "Sandybridge";
#endif
  return nullptr;
}

/// An older OpenBLAS picks its kernels by the processor's model number, and takes its oldest ones
/// for a model that it does not know. This has it pick again, by the processor's instructions. It
/// runs as the library is loaded, because no thread may be inside OpenBLAS during the change.
[[gnu::constructor]] void choose_openblas_kernels() {
  const BlasFile& file = BlasFile::loaded();
  const auto core = file.find<char*()>("openblas_get_corename");
  const auto forget = file.find<void()>("gotoblas_dynamic_quit");
  const auto choose = file.find<void()>("gotoblas_dynamic_init");
  if (core == nullptr || forget == nullptr || choose == nullptr) return;
  const char* better = better_core(core());
  if (better == nullptr || std::getenv(kCoreVariable) != nullptr) return;

  // OpenBLAS takes the name only from the environment. It is shown a copy that is never freed,
  // since setenv() could free the list while another thread reads it.
  static auto& setting = *new std::string(fmt::format("{}={}", kCoreVariable, better));
  static auto& copy = *new std::vector<char*>{setting.data()};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    copy.push_back(*entry);
  }
  copy.push_back(nullptr);
  char** const original = std::exchange(environ, copy.data());
  forget();
  choose();
  environ = original;
}

void describe_openblas(const BlasFile& file, const std::string& config, CpuInfo& info) {
  info.blas = config.substr(0, config.find(' ', config.find(' ') + 1));
  info.blas_kernels = file.find<char*()>("openblas_get_corename")();
  const char* better = better_core(info.blas_kernels.c_str());
  if (better == nullptr) return;
  info.warning = fmt::format(
      "OpenBLAS runs its {} kernels, which are slower on this processor than its {} ones; {}",
      info.blas_kernels, better,
      std::getenv(kCoreVariable) != nullptr ? fmt::format("unset {}", kCoreVariable)
                                            : "install a build that has those");
}

/// A tuned BLAS is known by one of its functions, or by a part of its file's name.
struct Vendor {
  const char* name;
  const char* function;
  const char* in_path;
};
constexpr std::array<Vendor, 6> kVendors = {{{"Intel MKL", "mkl_get_version_string", "libmkl"},
                                             {"BLIS", "bli_info_get_version_str", "blis"},
                                             {"FlexiBLAS", "flexiblas_get_version", "flexiblas"},
                                             {"Arm Performance Libraries", "armplinfo", "armpl"},
                                             {"NVPL", "nvpl_blas_get_version", "nvpl"},
                                             {"Cray LibSci", "", "libsci_"}}};

}  // namespace

void describe_blas(CpuInfo& info) {
  const BlasFile& file = BlasFile::loaded();
  std::error_code ignored;
  info.blas_file = std::filesystem::weakly_canonical(file.path(), ignored).string();
  if (const std::string config = file.openblas_config(); !config.empty()) {
    return describe_openblas(file, config, info);
  }
  for (const Vendor& vendor : kVendors) {
    if (file.find<void()>(vendor.function) != nullptr ||
        info.blas_file.find(vendor.in_path) != std::string::npos) {
      info.blas = vendor.name;
      return;
    }
  }
  info.blas = "reference or unknown BLAS";
  info.warning = fmt::format(
      "{} looks like the reference BLAS, which is many times slower than a tuned one; install "
      "OpenBLAS",
      info.blas_file);
}

}  // namespace glmsweep::detail
