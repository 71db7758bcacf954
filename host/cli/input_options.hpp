// The options about input files that `fit` and `predict` share.
#pragma once

#include <array>

#include "host/base/extra_names.hpp"
#include "host/cli/option_group.hpp"

namespace glmsweep::cli {

inline void add_text_options(CLI::App& app, io::TextOptions& text, bool& drop_na,
                             const char* drop_help) {
  Group group(app, "Missing values and text files (the layout is inferred unless given)");
  group.flag("--drop-na", drop_na, true, drop_help);
  group.list("--na", "STRINGS", text.missing, "Missing values, beside empty, NA, NaN and ?");
  group.value("--encoding", "NAME", text.encoding, "Such as cp1252 or utf-16 (UTF-8)");
  const auto set_header = [&](const std::string& word) { text.header = word == "yes"; };
  group.action<std::string>("--header", "yes|no", set_header, "Whether the first row is names")
      ->check(one_of({"yes", "no"}));
  group.character("--separator", io::kSeparatorNames, text.separator, "Between cells");
  group.character("--decimal", io::kDecimalNames, text.decimal,
                  "The other mark may then separate thousands");
  group.value("--skip", "N", text.skip, "The lines above the table")->transform(whole_from(0));
}

/// --offset, --exposure and --strata, each after `prefix`. `helps` are in that order.
inline std::vector<CLI::Option*> add_extras(
    Group& group, const std::string& prefix, detail::ByExtra<std::string>& given,
    const std::array<const char*, detail::kExtraNames.size()>& helps) {
  std::vector<CLI::Option*> options;
  for (const detail::ExtraName& extra : detail::kExtraNames) {
    const auto set = [&given, name = extra.name](const std::string& text) { given[name] = text; };
    options.push_back(group
                          .action<std::string>((prefix + extra.name).c_str(), "COLUMN|FILE", set,
                                               helps.at(options.size()))
                          ->transform(dash_as_input()));
  }
  return options;
}

inline constexpr std::array kNewExtraHelps = {"Their offset, if not in the column of the fit",
                                              "Their exposure, likewise",
                                              "Their strata, for a Cox score"};

}  // namespace glmsweep::cli
