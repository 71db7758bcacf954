// Markers for code that both g++ and nvcc compile.
#pragma once

#include <cmath>
#include <limits>

#include "glmsweep/api.hpp"

#ifdef __CUDACC__
#define GLMSWEEP_ANYWHERE __host__ __device__
#define GLMSWEEP_DEVICE __device__
#else
#define GLMSWEEP_ANYWHERE
#define GLMSWEEP_DEVICE
#endif

namespace glmsweep::detail {

// std::min and std::max are host functions, and fmin and fmax do not vectorise on x86.
template <class T>
GLMSWEEP_ANYWHERE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
GLMSWEEP_ANYWHERE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

GLMSWEEP_ANYWHERE constexpr double square(double x) { return x * x; }

GLMSWEEP_ANYWHERE constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

struct Triple {
  double first;
  double second;
  double third;
};

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace glmsweep::detail
