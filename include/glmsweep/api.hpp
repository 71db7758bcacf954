// What every public header needs: the index type and the export marker.
#pragma once

#include <cstdint>

#define GLMSWEEP_API __attribute__((visibility("default")))

namespace glmsweep {

using Index = std::int64_t;

}  // namespace glmsweep
