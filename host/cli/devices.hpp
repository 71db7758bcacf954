// `glmsweep devices`: what this machine offers.
#pragma once

namespace glmsweep::cli {

void print_devices();

}  // namespace glmsweep::cli
