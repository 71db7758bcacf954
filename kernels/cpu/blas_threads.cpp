#include "kernels/cpu/blas_threads.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <limits>
#include <mutex>

#include "kernels/cpu/blas_file.hpp"
#include "kernels/cpu/host_limits.hpp"

namespace glmsweep::detail {
namespace {

/// The functions are null where the BLAS has no such thing.
struct ThreadControls {
  ThreadControls() {
    const BlasFile& file = BlasFile::loaded();
    set_mkl_threads = file.find<int(int)>("MKL_Set_Num_Threads_Local");
    const std::string config = file.openblas_config();
    is_openblas = !config.empty();
    if (!is_openblas) return;
    // A build on OpenMP is serial inside a parallel region already.
    constexpr int kOwnPool = 1;
    if (file.find<int()>("openblas_get_parallel")() == kOwnPool) {
      get_pool = file.find<int()>("openblas_get_num_threads");
      set_pool = file.find<void(int)>("openblas_set_num_threads");
    }
    // The table has max(2 MAX_THREADS, 50) buffers, and each thread of OpenBLAS's own keeps one.
    constexpr std::string_view kKey = "MAX_THREADS=";
    const size_t at = config.find(kKey);
    const int built_for = at == config.npos ? 1 : std::stoi(config.substr(at + kKey.size()));
    max_callers = std::max(2 * built_for, 50) - file.find<int()>("openblas_get_num_threads")();
  }

  bool is_openblas = false;
  int max_callers = std::numeric_limits<int>::max();
  int (*get_pool)() = nullptr;
  void (*set_pool)(int) = nullptr;
  int (*set_mkl_threads)(int) = nullptr;
};

/// Made as the library loads, when OpenBLAS's pool still has the size that it started with.
const ThreadControls kControls;  // NOLINT(bugprone-throwing-static-initialization)

std::mutex serial_mutex;
int serial_holders = 0;
int programs_pool = 0;
bool has_first_buffer = false;

std::mutex turn_mutex;
std::condition_variable turn_ended;
int blas_callers = 0;
bool is_address_limited = false;

bool can_map_buffers(int count) {
  const size_t bytes = count * kBlasBufferBytes;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

/// After this, a caller that is alone never needs more address space.
void map_first_buffer() {
  if (!can_map_buffers(1)) {
    throw DeviceError(fmt::format(
        "OpenBLAS needs {} of address space to work in, but ulimit -v or -d leaves {}; raise that",
        describe_bytes(kBlasBufferBytes),
        describe_bytes(static_cast<double>(free_address_bytes()))));
  }
  double one = 1;
  lapack::cholesky({&one, 1, 1, 1});
  has_first_buffer = true;
}

}  // namespace

void hold_blas_serial() {
  const std::lock_guard lock(serial_mutex);
  if (kControls.is_openblas && has_address_limit()) {
    if (!has_first_buffer) map_first_buffer();
    const std::lock_guard of_turns(turn_mutex);
    is_address_limited = true;
  }
  if (serial_holders++ > 0 || kControls.set_pool == nullptr) return;
  programs_pool = kControls.get_pool();
  kControls.set_pool(1);
}

void release_blas_serial() noexcept {
  const std::lock_guard lock(serial_mutex);
  if (--serial_holders == 0 && kControls.set_pool != nullptr) kControls.set_pool(programs_pool);
}

int max_blas_callers() { return kControls.max_callers; }

BlasTurn::BlasTurn() {
  // A program that links a threaded MKL gives it to this library too.
  if (kControls.set_mkl_threads != nullptr) mkl_threads_ = kControls.set_mkl_threads(1);
  // Each caller after the first may be about to map a buffer.
  const auto may_enter = [] {
    return blas_callers == 0 || (blas_callers < kControls.max_callers &&
                                 (!is_address_limited || can_map_buffers(blas_callers)));
  };
  std::unique_lock lock(turn_mutex);
  // Room also appears when memory is freed, which sends no notice.
  while (!may_enter()) turn_ended.wait_for(lock, std::chrono::milliseconds(50));
  ++blas_callers;
}

BlasTurn::~BlasTurn() {
  if (kControls.set_mkl_threads != nullptr) kControls.set_mkl_threads(mkl_threads_);
  const std::lock_guard lock(turn_mutex);
  --blas_callers;
  turn_ended.notify_one();
}

}  // namespace glmsweep::detail
