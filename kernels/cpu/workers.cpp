#include "kernels/cpu/workers.hpp"

#include <omp.h>

#include <atomic>
#include <exception>
#include <vector>

namespace glmsweep::detail {
namespace {

struct Crew {
  int workers;
  std::atomic<int> idle = 0;
};

thread_local Crew* own_crew = nullptr;

}  // namespace

void run_on_workers(int workers, const std::function<void(int)>& work) {
  if (own_crew != nullptr) {
    for (int worker = 0; worker < workers; ++worker) work(worker);
    return;
  }
  Crew crew{workers};
  std::vector<std::exception_ptr> errors(workers);
#pragma omp parallel for schedule(static) num_threads(workers)
  for (int worker = 0; worker < workers; ++worker) {
    omp_set_num_threads(1);  // For a BLAS on OpenMP; it lasts until the region ends.
    own_crew = &crew;
    try {
      work(worker);
    } catch (...) {
      errors[worker] = std::current_exception();
    }
    own_crew = nullptr;
    ++crew.idle;
  }
  for (const auto& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

int workers_at_work() { return own_crew != nullptr ? own_crew->workers : 0; }

void share_with_idle_workers(Index parts, const std::function<void(Index)>& part) {
  if (parts == 1 || own_crew == nullptr || own_crew->idle == 0) {
    for (Index k = 0; k < parts; ++k) part(k);
    return;
  }
  // Idle workers wait at their region's barrier, where OpenMP hands them tasks.
#pragma omp taskloop grainsize(1) shared(part)
  for (size_t k = 0; k < static_cast<size_t>(parts); ++k) part(static_cast<Index>(k));
}

}  // namespace glmsweep::detail
