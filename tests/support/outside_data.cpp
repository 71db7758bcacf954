#include "tests/support/outside_data.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

namespace glmsweep::test {
namespace {

using Json = nlohmann::json;
using Strings = std::vector<std::string>;

std::filesystem::path data_folder() {
  const char* folder = std::getenv("GLMSWEEP_DATA_DIR");
  return folder == nullptr ? "" : folder;
}

std::ifstream open_file(const std::string& name) {
  std::ifstream file(data_folder() / name);
  if (!file) {
    throw std::runtime_error("cannot read " + (data_folder() / name).string());
  }
  return file;
}

std::vector<Strings> read_cells(const std::string& name, char delimiter) {
  std::ifstream file = open_file(name);
  std::vector<Strings> lines;
  for (std::string line; std::getline(file, line);) {
    std::istringstream cells(line.substr(0, line.find('\r')));
    Strings row;
    for (std::string cell; std::getline(cells, cell, delimiter);) {
      row.push_back(cell);
    }
    if (!row.empty()) {
      lines.push_back(row);
    }
  }
  return lines;
}

double to_number(const std::string& cell) {
  if (cell == "T" || cell == "Present") {
    return 1;
  }
  return cell == "F" || cell == "Absent" ? 0 : std::stod(cell);
}

/// `lines` starts with a header. Empty `features` stands for all columns but the target.
Table to_table(const std::vector<Strings>& lines, const std::string& target,
               Strings features = {}) {
  const Strings& header = lines.front();
  if (features.empty()) {
    features = header;
    std::erase(features, target);
  }
  const auto value = [&](size_t line, const std::string& name) {
    return to_number(lines[line].at(std::ranges::find(header, name) - header.begin()));
  };
  Table table{.features = std::ssize(features)};
  for (size_t line = 1; line < lines.size(); ++line) {
    table.y.push_back(value(line, target));
    for (const std::string& feature : features) {
      table.x.push_back(value(line, feature));
    }
  }
  return table;
}

/// As R's scale(): the divisor is n - 1.
void standardize_columns(Table& table) {
  const auto rows = static_cast<double>(table.rows());
  for (Index column = 0; column < table.features; ++column) {
    double mean = 0;
    double variance = 0;
    for (Index row = 0; row < table.rows(); ++row) {
      mean += table.at(row, column) / rows;
    }
    for (Index row = 0; row < table.rows(); ++row) {
      variance += std::pow(table.at(row, column) - mean, 2) / (rows - 1);
    }
    for (Index row = 0; row < table.rows(); ++row) {
      table.at(row, column) = (table.at(row, column) - mean) / std::sqrt(variance);
    }
  }
}

/// Each coefficient must round to its printed form.
void set_printed(PublishedFit& fit, const Strings& printed) {
  for (const std::string& text : printed) {
    const auto decimals = static_cast<double>(text.size() - text.find('.') - 1);
    fit.coefficients.push_back(std::stod(text));
    fit.allowed_errors.push_back(0.5 * std::pow(10.0, -decimals));
  }
}

Json esl_table(const std::string& name) {
  return Json::parse(open_file("esl/published.json")).at(name);
}

Strings esl_features(const Json& table) {
  auto names = table.at("terms").get<Strings>();
  std::erase(names, "Intercept");
  return names;
}

GlmnetCase read_glmnet_case(const Json& entry) {
  const auto text = [&](const char* key) { return entry.at(key).get<std::string>(); };
  const bool weighted = text("weights") == "1 + row % 3";
  const auto* const family = std::ranges::find(kAllFamilies, text("family"), family_name);
  if (family == kAllFamilies.end() || text("fold_ids") != "row % 7" ||
      !(weighted || text("weights") == "none")) {
    throw std::runtime_error("glmnet/expected.json has a case of an unknown kind");
  }

  GlmnetCase expected;
  expected.name =
      text("family") + ", l1-ratio " + entry.at("l1_ratio").dump() + ", weights " + text("weights");
  expected.family = *family;
  const std::vector<Strings> lines = read_cells("glmnet/" + text("file"), ',');
  expected.table = to_table(lines, lines.front().front());
  for (Index row = 0; weighted && row < expected.table.rows(); ++row) {
    expected.table.weights.push_back(static_cast<double>(1 + row % 3));
  }
  expected.folds = cyclic_folds(expected.table.rows(), 7);
  entry.at("l1_ratio").get_to(expected.l1_ratio);
  entry.at("lambdas").get_to(expected.lambdas);
  entry.at("cv_mean").get_to(expected.cv_mean);
  entry.at("cv_se").get_to(expected.cv_se);
  entry.at("lambda_min").get_to(expected.lambda_min);
  entry.at("lambda_1se").get_to(expected.lambda_one_se);
  for (const Json& outputs : entry.at("path")) {
    for (const Json& output : outputs) {
      const auto coefficients = output.get<std::vector<double>>();
      expected.path.insert(expected.path.end(), coefficients.begin(), coefficients.end());
    }
  }
  return expected;
}

}  // namespace

bool has_outside_data() { return std::filesystem::is_directory(data_folder()); }

bool is_outside_data_required() { return std::getenv("GLMSWEEP_REQUIRE_DATA") != nullptr; }

Options PublishedFit::options() const {
  return {.family = family,
          .intercept = intercept,
          .degrees = {degree},
          .lambdas = {0},
          .validation = NoValidation{}};
}

::testing::AssertionResult PublishedFit::matches(const std::vector<double>& found) const {
  if (found.size() != coefficients.size()) {
    return ::testing::AssertionFailure() << name << " has " << found.size() << " coefficients";
  }
  for (size_t j = 0; j < found.size(); ++j) {
    if (!(std::abs(found[j] - coefficients[j]) <= allowed_errors[j])) {
      return ::testing::AssertionFailure()
             << name << ": coefficient " << j << " is " << found[j] << ", not " << coefficients[j]
             << " to within " << allowed_errors[j];
    }
  }
  return ::testing::AssertionSuccess();
}

PublishedFit nist_fit(const std::string& name) {
  const std::map<std::string, int> fewer_digits = {{"Wampler4", 8}, {"Filip", 7}, {"Wampler5", 6}};
  const int digits = fewer_digits.contains(name) ? fewer_digits.at(name) : 9;
  const Json set = Json::parse(open_file("nist/certified.json")).at(name);
  PublishedFit fit{.name = name,
                   .table = to_table(read_cells("nist/" + name + ".csv", ','), "y"),
                   .intercept = set.at("intercept").get<bool>(),
                   .degree = set.at("degree").get<int>()};
  if (!fit.intercept) {
    fit.coefficients.push_back(0);
  }
  for (const std::string& text : set.at("coefficients").get<Strings>()) {
    fit.coefficients.push_back(std::stod(text));
  }
  for (const double coefficient : fit.coefficients) {
    fit.allowed_errors.push_back(std::abs(coefficient) * std::pow(10.0, -digits));
  }
  return fit;
}

std::vector<PublishedFit> nist_fits() {
  std::vector<PublishedFit> fits;
  for (const char* name : {"Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", "Wampler1",
                           "Wampler2", "Wampler3", "Wampler4", "Wampler5"}) {
    fits.push_back(nist_fit(name));
  }
  return fits;
}

Prostate prostate() {
  const Json published = esl_table("table_3_3_least_squares");
  const std::vector<Strings> lines = read_cells("esl/prostate.data", '\t');
  Table all = to_table(lines, "lpsa", esl_features(published));
  standardize_columns(all);

  const std::vector<double> trains = to_table(lines, "train").y;
  std::vector<Index> train_rows;
  std::vector<Index> test_rows;
  for (Index row = 0; row < all.rows(); ++row) {
    (trains[row] == 1 ? train_rows : test_rows).push_back(row);
  }
  return {all.with_rows(train_rows), all.with_rows(test_rows),
          std::stod(published.at("test_error").get<std::string>())};
}

std::vector<PublishedFit> esl_fits() {
  std::vector<PublishedFit> fits = {{.name = "table_3_3_least_squares", .table = prostate().train}};
  const std::vector<Strings> heart = read_cells("esl/SAheart.data", ',');
  for (const char* name : {"table_4_2", "table_4_3"}) {
    fits.push_back({.name = name,
                    .table = to_table(heart, "chd", esl_features(esl_table(name))),
                    .family = Family::binomial});
  }
  for (PublishedFit& fit : fits) {
    set_printed(fit, esl_table(fit.name).at("coefficients").get<Strings>());
  }
  return fits;
}

PublishedFit burkardt_fit() {
  PublishedFit fit{.name = "x20",
                   .table = to_table(read_cells("burkardt/x20.csv", ','), "cirrhosis_death_rate")};
  set_printed(fit, {"-13.96310", "0.09829", "1.14838", "1.85786", "0.04817"});
  return fit;
}

Table spambase() {
  std::vector<Strings> lines = read_cells("esl/spambase.data", ',');
  Strings header;
  for (size_t column = 1; column <= lines.front().size(); ++column) {
    header.push_back(std::to_string(column));
  }
  lines.insert(lines.begin(), header);
  return to_table(lines, header.back());
}

std::vector<GlmnetCase> glmnet_cases() {
  const Json published = Json::parse(open_file("glmnet/expected.json"));
  std::vector<GlmnetCase> cases;
  for (const Json& entry : published.at("cases")) {
    cases.push_back(read_glmnet_case(entry));
  }
  return cases;
}

}  // namespace glmsweep::test
