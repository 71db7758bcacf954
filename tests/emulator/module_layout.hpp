// Where a loaded program or library keeps its constants and its static variables.
#pragma once

#include "address_range.hpp"

namespace glmsweep::emulator {

struct ModuleLayout {
  AddressRange constants;  // code, literals and constant tables
  AddressRange variables;
};

ModuleLayout layout_of_module_with(Address code);

}  // namespace glmsweep::emulator
