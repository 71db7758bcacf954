#include "host/io/input/class_weights.hpp"

#include <set>

#include "host/io/input/pairs.hpp"

namespace glmsweep::io {
namespace {

std::optional<double> parse_class_weight(std::string_view text) {
  const auto weight = parse_number(text);
  return weight && *weight > 0 ? weight : std::nullopt;
}

/// The label as the sweep sees it.
std::optional<double> find_label(const std::string& name, const Variable& target) {
  if (target.levels.empty()) return parse_number(name);
  const std::optional<Index> place = match_levels({{.text = name}}, target)[0];
  return place ? std::optional(static_cast<double>(*place)) : std::nullopt;
}

}  // namespace

ClassWeights read_class_weights(const std::string& value, const Variable& target) {
  if (value == "balanced") return {.balanced = true};
  const PairSyntax syntax{"--class-weight", "balanced nor LABEL=WEIGHT", "a number above 0",
                          parse_class_weight};
  ClassWeights weights;
  std::set<double> seen;
  for (const auto& [name, weight] : syntax.split(value)) {
    const std::optional<double> label = find_label(name, target);
    if (!label) {
      syntax.refuse(name, "is not a label of the target, which has " +
                              (target.levels.empty() ? "numbers" : quote_some(target.levels)));
    }
    if (!seen.insert(*label).second) syntax.refuse(name, "is given twice");
    weights.of_labels.emplace_back(*label, weight);
  }
  return weights;
}

}  // namespace glmsweep::io
