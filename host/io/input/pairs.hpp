// The value of an option that is written "NAME=NUMBER,NAME=NUMBER".
#pragma once

#include <fmt/format.h>

#include <sstream>

#include "glmsweep/errors.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {

struct PairSyntax {
  [[noreturn]] void refuse(std::string_view text, std::string_view fault) const {
    throw InputError(fmt::format("{}: {} {}", option, quote(text), fault));
  }

  /// A name may hold "=", but no comma. Throws InputError.
  std::vector<std::pair<std::string, double>> split(const std::string& text) const {
    std::vector<std::pair<std::string, double>> pairs;
    std::istringstream list(text);
    for (std::string pair; std::getline(list, pair, ',');) {
      const std::size_t equals = pair.rfind('=');
      if (equals == std::string::npos) refuse(pair, fmt::format("is neither {}", forms));
      const auto number = parse(pair.substr(equals + 1));
      if (!number) refuse(pair, fmt::format("needs {}", numbers));
      pairs.emplace_back(pair.substr(0, equals), *number);
    }
    return pairs;
  }

  std::string_view option;
  /// For messages: all that the option takes, worded to follow "neither", and what `parse` accepts.
  std::string_view forms;
  std::string_view numbers;
  std::optional<double> (*parse)(std::string_view);
};

}  // namespace glmsweep::io
