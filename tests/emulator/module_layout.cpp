#include "module_layout.hpp"

#include <link.h>

#include <algorithm>
#include <limits>
#include <span>

#include "failure.hpp"

namespace glmsweep::emulator {
namespace {

// Linkers place everything read-only first, ending with what is read-only once relocated.
ModuleLayout layout_of(const dl_phdr_info& module) {
  Address begin = std::numeric_limits<Address>::max();
  Address constants_end = 0;
  Address end = 0;
  for (const auto& header : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (header.p_type != PT_LOAD && header.p_type != PT_GNU_RELRO) continue;
    const AddressRange segment{module.dlpi_addr + header.p_vaddr, header.p_memsz};
    begin = std::min(begin, segment.begin);
    end = std::max(end, segment.end());
    if ((header.p_flags & PF_W) == 0) constants_end = std::max(constants_end, segment.end());
  }
  return {{begin, constants_end - begin}, {constants_end, end - constants_end}};
}

}  // namespace

ModuleLayout layout_of_module_with(Address code) {
  struct Search {
    Address code;
    ModuleLayout layout;
  } search{code, {}};
  const auto is_match = [](dl_phdr_info* module, std::size_t /*size*/, void* context) -> int {
    auto& state = *static_cast<Search*>(context);
    state.layout = layout_of(*module);
    return state.layout.constants.contains(state.code) ? 1 : 0;
  };
  if (dl_iterate_phdr(is_match, &search) == 0) fail("the kernel is not in any loaded module");
  return search.layout;
}

}  // namespace glmsweep::emulator
