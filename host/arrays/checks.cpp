#include "host/arrays/checks.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <fstream>
#include <sstream>

#include "glmsweep/errors.hpp"
#include "host/arrays/on_host.hpp"

namespace glmsweep::detail {
namespace {

/// Whether a mapping under the view has pages that no file holds, which drop_pages() would lose.
bool has_pages_of_its_own(const MatrixView& view) {
  const auto first = reinterpret_cast<std::uintptr_t>(view.data());
  const std::uintptr_t last = first + spanned_bytes(view);
  std::ifstream mappings("/proc/self/smaps");
  bool is_under_view = false;
  for (std::string line; std::getline(mappings, line);) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    if (std::istringstream(line) >> std::hex >> begin >> dash >> end && dash == '-') {
      if (begin >= last) break;
      is_under_view = end > first;
    } else if (is_under_view && (line.starts_with("Anonymous:") || line.starts_with("Swap:")) &&
               !line.ends_with(" 0 kB")) {
      return true;
    }
  }
  return false;
}

}  // namespace

void check_view(const MatrixView& view, const char* name) {
  if (view.rows() < 0 || view.columns() < 0 || view.row_stride() < 0 || view.column_stride() < 0) {
    throw InputError(fmt::format("{} has a negative size or stride", name));
  }
  if (view.is_sparse()) {
    if (view.entries() < 0) throw InputError(fmt::format("{} has a negative size", name));
    const bool lacks_entries = view.data() == nullptr || view.indices().data() == nullptr;
    if (view.indptr().data() != nullptr && !(lacks_entries && view.entries() > 0)) return;
    throw InputError(fmt::format("the data, indices or indptr of {} is a null pointer", name));
  }
  if (view.data() == nullptr && view.rows() > 0 && view.columns() > 0) {
    throw InputError(fmt::format("{} is a null pointer", name));
  }
  if (view.storage() == Storage::mapped_file && dense_bytes(view) > 0 &&
      has_pages_of_its_own(view)) {
    throw InputError(
        fmt::format("{} is said to be a mapped file, but has values that are in no file; give it "
                    "as host memory",
                    name));
  }
}

void check_finite(const MatrixView& view, const char* name, Index first_row,
                  const std::function<bool(Index)>& is_checked) {
  const auto check = [&](Index row, Index column, double value) {
    if (std::isfinite(value)) return;
    throw InputError(fmt::format("{} has {} at row {}, column {}", name,
                                 std::isnan(value) ? "NaN" : "an infinity", first_row + row + 1,
                                 column + 1));
  };
  for_each_block(view, [&](Index first, const MatrixView& rows) {
    for (Index i = 0; i < rows.rows(); ++i) {
      if (is_checked && !is_checked(first + i)) continue;
      for_each_entry(rows, i, [&](Index j, double value) { check(first + i, j, value); });
    }
    return true;
  });
}

}  // namespace glmsweep::detail
