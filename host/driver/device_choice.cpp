#include "host/driver/device_choice.hpp"

#include <fmt/format.h>

#include <charconv>
#include <string_view>

#include "glmsweep/errors.hpp"
#include "host/arrays/cuda_loader.hpp"
#include "host/checkpoint/fingerprint.hpp"
#include "host/solvers/method.hpp"

namespace glmsweep::detail {
namespace {

int own_gpu(const RankPlace& place) {
  return place.local_rank == 0 ? 0 : place.local_rank % std::max(cuda_module().count_gpus(), 1);
}

/// Exact in a double.
double hash_text(const std::string& text) {
  std::vector<double> letters(text.begin(), text.end());
  return static_cast<double>(hash_values(letters) >> 12);
}

int parse_device(std::string_view request, int home, const RankPlace& place) {
  if (request == "cpu") return kCpu;
  if (request == "cuda") return home != kCpu ? home : own_gpu(place);
  if (constexpr std::string_view kPrefix = "cuda:"; request.starts_with(kPrefix)) {
    int ordinal = -1;
    const char* end = request.data() + request.size();
    if (std::from_chars(request.data() + kPrefix.size(), end, ordinal).ptr == end && ordinal >= 0) {
      if (home == kCpu || home == ordinal) return ordinal;
      throw InputError(fmt::format("the device is {}, but x is on cuda:{}", request, home));
    }
  }
  throw InputError(fmt::format("the device must be auto, cpu, cuda or cuda:N, not '{}'", request));
}

DeviceChoice choose(Residency& residency, const DeviceRequest& request, const RankPlace& place) {
  // A sweep reaches about half of either device's peak rate.
  constexpr double kFlopsPerProcessor = 2e10;
  constexpr double kShareOfGpuPeak = 0.5;
  constexpr double kGpuStartSeconds = 0.6;
  const int used = request.home != kCpu ? request.home : residency.last_gpu();
  if (used != kCpu) return {used, "the data is already there"};
  const double cpu_seconds = request.flops / (kFlopsPerProcessor * request.processors);
  if (cpu_seconds < kGpuStartSeconds) return {kCpu, "too small a job to pay for starting a GPU"};
  if (!may_have_gpu()) return {kCpu, "no usable GPU: no NVIDIA driver is installed"};
  try {
    const PeakFlops peak = cuda_module().peak_flops(own_gpu(place));
    const double rate = request.precision == Precision::float32 ? peak.float32 : peak.float64;
    if (kGpuStartSeconds + request.flops / (kShareOfGpuPeak * rate) > cpu_seconds) {
      return {kCpu, fmt::format("the GPU, at {:.2g} TFLOP/s in this precision, would be no faster",
                                rate / 1e12)};
    }
    residency.open(own_gpu(place));
  } catch (const DeviceError& error) {
    return {kCpu, fmt::format("no usable GPU: {}", error.what())};
  }
  return {own_gpu(place), "large enough a job to pay for starting the GPU"};
}

}  // namespace

std::string DeviceChoice::name() const {
  return device == kCpu ? "cpu" : fmt::format("cuda:{}", device);
}

double estimate_flops(const Target& target, Solver solver, std::span<const GridPath> grid,
                      const Partition& partition, std::optional<Index> entries, double searches) {
  const Shape shape{std::ssize(partition.order), entries};
  const auto rows = static_cast<double>(shape.rows);
  const auto splits = static_cast<double>(partition.splits.size());
  const auto vectors = searches * static_cast<double>(target.targets() * target.outputs());
  const auto is_direct = [&](const GridPath& path) {
    const Method method = choose_method(target, solver, shape, path, {true, true});
    return method == Method::gram || method == Method::dual;
  };
  const auto max_terms = static_cast<double>(grid.back().terms);
  double flops = std::ranges::any_of(grid, is_direct)
                     ? static_cast<double>(shape.depth(grid.back().terms)) * max_terms *
                           (lesser(rows, max_terms) + 2 * vectors)
                     : 0;
  for (const GridPath& path : grid) {
    const auto terms = static_cast<double>(path.terms);
    const auto points = static_cast<double>(path.points);
    const double side = lesser(rows, terms);
    // A pass is two products, and an exp and a log that cost about as much as 50 more terms.
    const double pass = 4 * (static_cast<double>(shape.depth(path.terms)) * terms + 50 * rows);
    const double passes = solver != Solver::automatic ? 300
                          : entries                   ? 30
                          : target.outputs() > 1      ? 10
                                                      : 4;
    const double products = direct_cost(path, target.targets()) * vectors;
    flops += splits * (is_direct(path) ? side * (entries ? side : terms) *
                                             (lesser(points, 16.0) * side + products)
                                       : points * vectors * passes * pass);
  }
  return flops;
}

DeviceChoice open_device(Residency& residency, const DeviceRequest& request, Collective& ranks) {
  const bool is_auto = request.name == "auto";
  DeviceChoice choice =
      is_auto
          ? choose(residency, request, ranks.place())
          : DeviceChoice{parse_device(request.name, request.home, ranks.place()), "as requested"};
  if (ranks.least(choice.device) == kCpu && is_auto && choice.device != kCpu) {
    choice = {kCpu, "another rank has no use of a GPU"};
  }
  const std::string name = residency.open(choice.device).name();
  // Each rank takes every step itself, which gives the same bits only on the same hardware.
  if (!ranks.agree({hash_text(name)})) {
    throw DeviceError(
        fmt::format("all ranks need the same kind of device, but only some have {}", name));
  }
  return choice;
}

Index count_sharers(const Backend& backend, Collective& ranks) {
  const double own = hash_text(backend.serial_number());
  const Index same = std::ranges::count(ranks.all_gather({own}), own);
  return backend.tuning().reads_host_memory ? ranks.place().local_ranks : same;
}

}  // namespace glmsweep::detail
