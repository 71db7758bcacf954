// Comparing UTF-8 texts as a reader sees them, through utf8proc.
#pragma once

#include <string>
#include <string_view>

namespace glmsweep::io {

bool is_utf8(std::string_view text);

// Each of these gives a key that is the same for texts that differ only in the way that it names.
// Text that is not UTF-8 is its own key.

/// Whether an accent is part of its letter (NFC), or follows it (NFD).
std::wstring fold_accent_forms(std::string_view text);
/// That, and letter case.
std::wstring fold_case(std::string_view text);
/// Those, and spaces, invisible characters, variants such as full-width letters, and a final full
/// stop.
std::wstring fold_appearance(std::string_view text);

}  // namespace glmsweep::io
