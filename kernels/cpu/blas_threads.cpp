#include "kernels/cpu/blas_threads.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <limits>
#include <memory>
#include <mutex>
#include <vector>

#include "host/base/host_limits.hpp"
#include "kernels/cpu/blas_file.hpp"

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
    borrow = file.find<void*(int)>("blas_memory_alloc");
    give_back = file.find<void(void*)>("blas_memory_free");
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
  /// The wheel's OpenBLAS hides these two.
  void* (*borrow)(int) = nullptr;
  void (*give_back)(void*) = nullptr;
  int (*set_mkl_threads)(int) = nullptr;
};

/// Made as the library loads, when OpenBLAS's pool still has the size that it started with.
const ThreadControls kControls;  // NOLINT(bugprone-throwing-static-initialization)

std::mutex serial_mutex;
int serial_holders = 0;
int programs_pool = 0;

std::mutex turn_mutex;
std::condition_variable turn_ended;
int blas_callers = 0;
/// Those that are known to be mapped. It stays 0 while the address space has no limit.
std::atomic<int> mapped_buffers = 0;

/// A forked child has only the thread that forked, so it must not inherit another thread's turn.
[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { std::lock(serial_mutex, turn_mutex); },
                   [] {
                     serial_mutex.unlock();
                     turn_mutex.unlock();
                   },
                   [] {
                     blas_callers = 0;
                     std::construct_at(&turn_ended);
                     serial_mutex.unlock();
                     turn_mutex.unlock();
                   });

bool can_map_buffers(int count) {
  const size_t bytes = count * kBlasBufferBytes;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

void require_one_buffer() {
  if (can_map_buffers(1)) return;
  throw DeviceError(fmt::format(
      "OpenBLAS needs {} of address space to work in, but ulimit -v or -d leaves {}; raise that",
      describe_bytes(kBlasBufferBytes), describe_bytes(static_cast<double>(free_address_bytes()))));
}

}  // namespace

void reserve_blas_buffers(int callers) {
  if (!kControls.is_openblas || !has_address_limit()) return;
  if (mapped_buffers == 0) {
    require_one_buffer();
    double one = 1;
    lapack::cholesky({&one, 1, 1, 1});
    mapped_buffers = 1;
  }
  if (kControls.borrow == nullptr) return;
  // Borrowing several at once maps them. The new ones may take a third of what is left.
  const std::lock_guard lock(turn_mutex);
  const Index affordable = mapped_buffers + free_address_bytes() / 3 / kBlasBufferBytes;
  const Index wanted = std::min<Index>(std::min(callers, kControls.max_callers), affordable);
  if (wanted <= mapped_buffers || blas_callers > 0) return;
  std::vector<void*> buffers(wanted);
  for (void*& buffer : buffers) buffer = kControls.borrow(0);
  for (void* buffer : buffers) kControls.give_back(buffer);
  mapped_buffers = static_cast<int>(wanted);
}

void hold_blas_serial() {
  const std::lock_guard lock(serial_mutex);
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
  const auto may_enter = [] {
    if (blas_callers >= kControls.max_callers) return false;
    if (mapped_buffers == 0 || blas_callers < mapped_buffers) return true;
    // Where buffers could not be mapped ahead, each further caller may be about to map one.
    return kControls.borrow == nullptr && can_map_buffers(blas_callers + 1 - mapped_buffers);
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
