#include "kernels/cpu/workers.hpp"

#include <omp.h>

#include <atomic>
#include <exception>
#include <vector>

namespace glmsweep::detail {
namespace {

struct Crew {
  int lanes;
  std::atomic<int> idle = 0;
};

thread_local Crew* own_crew = nullptr;

}  // namespace

void run_on_lanes(int lanes, const std::function<void(int)>& work) {
  if (own_crew != nullptr) {
    for (int lane = 0; lane < lanes; ++lane) work(lane);
    return;
  }
  Crew crew{lanes};
  std::vector<std::exception_ptr> errors(lanes);
#pragma omp parallel for schedule(static) num_threads(lanes)
  for (int lane = 0; lane < lanes; ++lane) {
    omp_set_num_threads(1);  // For a BLAS on OpenMP; it lasts until the region ends.
    own_crew = &crew;
    try {
      work(lane);
    } catch (...) {
      errors[lane] = std::current_exception();
    }
    own_crew = nullptr;
    ++crew.idle;
  }
  for (const auto& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

int lanes_at_work() { return own_crew != nullptr ? own_crew->lanes : 0; }

void share_with_idle_lanes(Index parts, const std::function<void(Index)>& part) {
  if (parts == 1 || own_crew == nullptr || own_crew->idle == 0) {
    for (Index k = 0; k < parts; ++k) part(k);
    return;
  }
  // Idle lanes wait at their region's barrier, where OpenMP hands them tasks.
#pragma omp taskloop grainsize(1) shared(part)
  for (size_t k = 0; k < static_cast<size_t>(parts); ++k) part(static_cast<Index>(k));
}

}  // namespace glmsweep::detail
