// The files of a checkpoint folder. Whatever else it holds is the user's.
#pragma once

#include <algorithm>
#include <filesystem>
#include <vector>

namespace glmsweep::detail {

inline constexpr const char* kPartExtension = ".glmsweep-part";
/// A part has this one while it is being written.
inline constexpr const char* kUnfinishedExtension = ".glmsweep-unfinished";

/// Sorted, and with those that were never finished. None if there is no such folder.
inline std::vector<std::filesystem::path> list_parts(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> parts;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const auto extension = entry.path().extension();
    if (extension == kPartExtension || extension == kUnfinishedExtension) parts.push_back(entry);
  }
  std::ranges::sort(parts);
  return parts;
}

}  // namespace glmsweep::detail
