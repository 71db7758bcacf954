#include "host/io/input/penalty_factors.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <sstream>

#include "glmsweep/errors.hpp"
#include "host/io/formats/data_file.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

constexpr std::string_view kFactorsOption = "--penalty-factors";

[[noreturn]] void refuse_factor(std::string_view text, std::string_view fault) {
  throw InputError(fmt::format("{}: {} {}", kFactorsOption, quote(text), fault));
}

std::vector<double> factors_from_file(const FilePath& file) {
  DataFile source(file);
  const ColumnSet column = {source.only_column(kFactorsOption)};
  const Matrix vector = source.read(column, Reading::number).take(column);
  std::vector<double> factors;
  for (Index row = 0; row < vector.view.rows(); ++row) {
    const double factor = vector.view(row);
    if (!std::isfinite(factor) || factor < 0) {
      refuse(file, fmt::format("penalty factor {} is {}, not a number from 0 up", row + 1, factor));
    }
    factors.push_back(factor);
  }
  return factors;
}

std::vector<double> factors_from_pairs(const std::string& pairs, const Columns& columns,
                                       std::span<const Index> features) {
  std::map<Index, std::optional<double>> factor_of;
  for (const Index column : features) factor_of.emplace(column, std::nullopt);
  std::istringstream list(pairs);
  for (std::string pair; std::getline(list, pair, ',');) {
    const std::size_t equals = pair.rfind('=');
    if (equals == std::string::npos) refuse_factor(pair, "is neither a file nor COLUMN=FACTOR");
    const std::string name = pair.substr(0, equals);
    const auto entry = factor_of.find(columns.require(name, kFactorsOption));
    if (entry == factor_of.end()) refuse_factor(name, "is a column, but not a feature");
    if (entry->second) refuse_factor(name, "is given twice");
    const auto factor = parse_number(pair.substr(equals + 1));
    if (!factor || *factor < 0) refuse_factor(pair, "needs a number from 0 up");
    entry->second = factor;
  }
  std::vector<double> factors;
  for (const Index column : features) factors.push_back(factor_of[column].value_or(1));
  return factors;
}

}  // namespace

std::vector<double> read_penalty_factors(const std::string& value, const Columns& columns,
                                         std::span<const Index> features) {
  std::error_code ignored;
  return std::filesystem::exists(value, ignored) ? factors_from_file(value)
                                                 : factors_from_pairs(value, columns, features);
}

std::vector<double> spread_over_indicators(std::vector<double> factors,
                                           std::span<const Variable> inputs) {
  if (factors.size() != inputs.size()) return factors;
  std::vector<double> spread;
  for (size_t k = 0; k < inputs.size(); ++k)
    spread.insert(spread.end(), inputs[k].width(), factors[k]);
  return spread;
}

}  // namespace glmsweep::io
