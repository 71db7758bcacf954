#include "host/io/text/unicode.hpp"

#include <utf8proc.h>

#include <vector>

namespace glmsweep::io {
namespace {

const utf8proc_uint8_t* utf8_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::wstring decomposed(std::string_view text, int options) {
  std::vector<utf8proc_int32_t> points(text.size());
  // It counts the code points even if they do not fit.
  const auto decompose = [&] {
    return utf8proc_decompose(utf8_bytes(text), std::ssize(text), points.data(), std::ssize(points),
                              static_cast<utf8proc_option_t>(options | UTF8PROC_DECOMPOSE));
  };
  const utf8proc_ssize_t count = text.empty() ? 0 : decompose();
  if (count < 0) return {text.begin(), text.end()};
  if (count > std::ssize(points)) {
    points.resize(count);
    decompose();
  }
  return {points.begin(), points.begin() + count};
}

}  // namespace

bool is_utf8(std::string_view text) {
  for (utf8proc_int32_t point = 0; !text.empty();) {
    const utf8proc_ssize_t size = utf8proc_iterate(utf8_bytes(text), std::ssize(text), &point);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::wstring fold_accent_forms(std::string_view text) { return decomposed(text, 0); }

std::wstring fold_case(std::string_view text) { return decomposed(text, UTF8PROC_CASEFOLD); }

std::wstring fold_appearance(std::string_view text) {
  std::wstring key = decomposed(text, UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_IGNORE);
  std::erase_if(key, [](wchar_t letter) { return letter >= 0 && letter <= L' '; });
  if (key.ends_with(L'.')) key.pop_back();
  return key;
}

}  // namespace glmsweep::io
