// The options and the result of a sweep, by the names that the C API gives them.
#pragma once

#include <fmt/format.h>

#include <deque>
#include <map>
#include <span>
#include <string_view>

#include "glmsweep/errors.hpp"
#include "glmsweep/result.hpp"

namespace glmsweep::detail {

/// Both throw InputError for a name that is not known, or a value of the wrong kind. The
/// sweep checks the ranges.
void set_option(Options& options, std::string_view name, std::string_view text);
void set_option(Options& options, std::string_view name, std::span<const double> values);

class NamedResult {
 public:
  explicit NamedResult(Result result);
  /// With the names that describe a model alone.
  explicit NamedResult(Model model);
  NamedResult(const NamedResult&) = delete;
  NamedResult& operator=(const NamedResult&) = delete;

  const Model& model() const { return result_.model; }
  Model model_at(Index point) const;
  /// These three throw InputError for a name that is not known.
  std::span<const double> array(std::string_view name) const;
  double number(std::string_view name) const;
  const std::string& text(std::string_view name) const;

 private:
  /// The array must be part of `result_`.
  void view(const std::string& name, const std::vector<double>& values) { arrays_[name] = values; }
  void add(const std::string& name, std::vector<double> values) {
    view(name, made_.emplace_back(std::move(values)));
  }
  void add(const std::string& name, const std::vector<Index>& values) {
    add(name, std::vector<double>(values.begin(), values.end()));
  }
  void name_model();
  void name_search();
  void name_permutations();
  void name_stability();
  void name_bootstrap();
  void name_nested();
  void name_inference();

  Result result_;
  std::deque<std::vector<double>> made_;
  std::map<std::string, std::span<const double>, std::less<>> arrays_;
  std::map<std::string_view, double> numbers_;
  std::map<std::string_view, std::string> texts_;
};

/// Looks up a name that a caller gave. Throws InputError, listing the known names.
template <class Table>
const auto& find_named(const Table& table, std::string_view name, std::string_view noun) {
  if (const auto entry = table.find(name); entry != table.end()) return entry->second;
  std::string known;
  for (const auto& entry : table) known += fmt::format(" {}", entry.first);
  throw InputError(fmt::format("there is no {} \"{}\"; there are:{}", noun, name, known));
}

}  // namespace glmsweep::detail
