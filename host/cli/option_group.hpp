// Declaring options to CLI11, with checks whose messages name the value.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <limits>
#include <span>

#include "host/base/names.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/pipes.hpp"
#include "host/io/text/text_options.hpp"

namespace glmsweep::cli {

using Words = std::vector<std::string>;

// CLI11's own range checks let NaN through.
inline CLI::Validator number_check(const std::string& expected,
                                   const std::function<bool(double)>& accept) {
  return {[=](const std::string& text) {
            const auto number = io::parse_number(text);
            return number && accept(*number)
                       ? ""
                       : fmt::format("{} is not {}", io::quote(text), expected);
          },
          ""};
}

// Rewrites the number too, because CLI11 would read 010 as octal and refuse 1e4.
inline CLI::Validator whole_from(int least) {
  return {[=](std::string& text) {
            constexpr int kMax = std::numeric_limits<int>::max();
            const auto number = io::parse_number(text);
            if (!number || !io::is_whole(*number) || *number < least || *number > kMax) {
              return fmt::format("{} is not a whole number from {} to {}", io::quote(text), least,
                                 kMax);
            }
            text = std::to_string(static_cast<int>(*number));
            return std::string();
          },
          ""};
}

/// Rewrites a size as bytes. Units are powers of 1024 however they are spelt, as in Slurm.
inline CLI::Validator size_in_bytes() {
  return {[](std::string& text) {
            const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
            const std::string unit =
                CLI::detail::to_lower(CLI::detail::trim_copy(text.substr(digits)));
            double bytes = io::parse_number(text.substr(0, digits)).value_or(0);
            for (const std::string letter : {"", "k", "m", "g", "t"}) {
              if ((unit == letter || unit == letter + "b" || unit == letter + "ib") && bytes >= 1 &&
                  bytes < 0x1p62) {
                text = std::to_string(std::llround(bytes));
                return std::string();
              }
              bytes *= 1024;
            }
            return fmt::format("{} is not a size such as 512M or 1.5G", io::quote(text));
          },
          ""};
}

inline CLI::Validator fraction() {
  return number_check("a number between 0 and 1", [](double x) { return x > 0 && x < 1; });
}

inline CLI::Validator from_zero() {
  return number_check("a number from 0 up", [](double x) { return x >= 0; });
}

inline CLI::Validator above_zero() {
  return number_check("a number above 0", [](double x) { return x > 0; });
}

inline CLI::Validator one_of(const Words& words) {
  return {[=](const std::string& text) {
            if (std::find(words.begin(), words.end(), text) != words.end()) return std::string();
            return fmt::format("{} is not supported; use {}", io::quote(text),
                               fmt::join(words, " or "));
          },
          ""};
}

// An unset shell variable must not pass for an option that was left out.
inline CLI::Validator not_empty() {
  return {[](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, ""};
}

/// Rewrites "-" as the path of standard input, so that the readers need to know only paths.
inline CLI::Validator dash_as_input() {
  return {[](std::string& text) {
            if (text == "-") text = io::kStandardInput;
            return std::string();
          },
          ""};
}

/// Declares options under one heading of the help.
class Group {
 public:
  Group(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  template <class T>
  CLI::Option* value(const char* name, const char* type, T& variable, const char* help) {
    return finish(app_.add_option(name, variable, help), type);
  }

  /// Comma-separated. It takes one argument, so that DATA may follow it.
  template <class T>
  CLI::Option* list(const char* name, const char* type, std::vector<T>& values, const char* help) {
    return value(name, type, values, help)->delimiter(',')->allow_extra_args(false);
  }

  template <class T>
  CLI::Option* action(const char* name, const char* type, const std::function<void(const T&)>& act,
                      const char* help) {
    return finish(app_.add_option_function<T>(name, act, help), type);
  }

  /// Takes one of `words`, which are in the order of Enum.
  template <class Enum>
  void choice(const char* name, const auto& words, auto& variable, const char* help) {
    const auto set = [&](const std::string& word) {
      const Enum chosen = *value_named<Enum>(words, word);
      variable = chosen;
    };
    const std::string type = fmt::format("{}", fmt::join(words, "|"));
    action<std::string>(name, type.c_str(), set, help)
        ->check(one_of(Words(words.begin(), words.end())));
  }

  CLI::Option* path(const char* name, const char* type, io::FilePath& variable, const char* help) {
    const auto set = [&variable](const std::string& text) { variable = text; };
    return action<std::string>(name, type, set, help);
  }

  /// A file to read.
  CLI::Option* file(const char* name, io::FilePath& variable, const char* help) {
    return path(name, "FILE", variable, help)->transform(dash_as_input());
  }

  /// A text that may name a file to read.
  CLI::Option* value_or_file(const char* name, const char* type, std::string& variable,
                             const char* help) {
    return value(name, type, variable, help)->transform(dash_as_input());
  }

  /// Takes one of the `marks`, or its name.
  void character(const char* name, std::span<const io::MarkName> marks,
                 std::optional<char>& variable, const char* help) {
    Words words;
    for (const io::MarkName& own : marks) words.emplace_back(own.name);
    const auto set = [=, &variable](const std::string& text) {
      const auto found = std::ranges::find_if(marks, [&](const io::MarkName& own) {
        return text == own.name || text == std::string(1, own.mark);
      });
      if (found == marks.end()) throw CLI::ValidationError(name, one_of(words)(text));
      variable = found->mark;
    };
    action<std::string>(name, fmt::format("{}", fmt::join(words, "|")).c_str(), set, help);
  }

  /// A file that is given by its place on the command line.
  CLI::Option* positional(const char* name, io::FilePath& variable, const char* help) {
    const auto set = [&variable](const std::string& text) { variable = text; };
    return app_.add_option_function<std::string>(name, set, help)->type_name("")->required();
  }

  template <class T>
  CLI::Option* flag(const char* name, T& variable, const std::type_identity_t<T>& when_given,
                    const char* help) {
    const auto set = [&variable, when_given] { variable = when_given; };
    return app_.add_flag_callback(name, set, help)->group(heading_);
  }

 private:
  CLI::Option* finish(CLI::Option* option, const char* type) {
    return option->group(heading_)->type_name(type)->check(not_empty());
  }

  CLI::App& app_;
  std::string heading_;
};

}  // namespace glmsweep::cli
