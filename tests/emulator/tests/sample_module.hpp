// A module built as the emulated back end is, from a .cu and a .cpp file.
#pragma once

// Both files have a copy of this. If the linker kept the plain one, kernels would read unchecked.
[[gnu::noinline]] inline double element(const double* values, unsigned index) {
  return values[index];
}

extern "C" {
// Reverses 32 doubles on the device.
[[gnu::visibility("default")]] int reverse_on_device(double* values, bool with_barrier);
[[gnu::visibility("default")]] double first_on_host(const double* values);
}
