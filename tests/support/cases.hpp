// Small sweeps that between them take every method, for tests of what must not change a result.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "glmsweep/result.hpp"
#include "tests/support/data.hpp"

namespace glmsweep::test {

struct Case {
  std::string name;
  Table table;
  /// With a tight tolerance.
  Options options;
};

/// With `is_brief`, fewer and smaller ones, for the emulator and the sanitizers.
std::vector<Case> every_method(bool is_brief);

/// The same grid, scores, choice, warnings and kept arrays, to what those tolerances allow.
::testing::AssertionResult same_result(const Result& found, const Result& expected);

}  // namespace glmsweep::test
