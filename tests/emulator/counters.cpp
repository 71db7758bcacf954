#include "counters.hpp"

namespace glmsweep::emulator {

Counters& counters() {
  static Counters totals;
  return totals;
}

}  // namespace glmsweep::emulator
