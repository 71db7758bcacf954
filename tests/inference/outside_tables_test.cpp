// Standard errors against those of statsmodels and R, which make_answers.py stored, and of NIST.
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "host/base/names.hpp"
#include "tests/inference/tables.hpp"
#include "tests/support/outside_data.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

using OutsideTables = SweepTest;
GLMSWEEP_TEST_ON_DEVICES(OutsideTables);

nlohmann::json read_stored_answers(const std::string& path) {
  return nlohmann::json::parse(std::ifstream(path));
}

Table stored_table(const nlohmann::json& data, const nlohmann::json& answer) {
  const auto column = [&](const std::string& name) {
    return data.at(name).get<std::vector<double>>();
  };
  const auto extra = [&](const std::string& name) {
    const auto used = answer.at("with").get<std::vector<std::string>>();
    return std::ranges::count(used, name) > 0 ? column(name) : std::vector<double>();
  };
  return {.features = 3,
          .x = column("x"),
          .y = column(answer.at("family")),
          .weights = extra("weights"),
          .targets = answer.at("family") == "cox" ? 2 : 1,
          .offset = extra("offset"),
          .strata = extra("strata")};
}

Options stored_options(const nlohmann::json& answers, const nlohmann::json& answer) {
  Options options = unpenalised(
      family_named(answer.at("family").get<std::string>()).value(),
      answer.at("kind") == "classical" ? StandardErrors::classical : StandardErrors::robust);
  options.intercept = answer.value("intercept", true);
  options.family_parameters = {answer.value("tweedie_power", 1.5), answer.value("theta", 1.0),
                               answer.value("ties", "") == "breslow" ? Ties::breslow : Ties::efron};
  options.confidence = answers.at("confidence");
  if (answer.at("kind") == "clustered") {
    options.groups = answers.at("data").at("groups").get<std::vector<Index>>();
    options.validation = KFold{2};
  }
  return options;
}

void expect_stored_answer(const Result& result, const nlohmann::json& answer) {
  constexpr double kAgreement = 1e-8;
  for (const auto& [name, member] : {std::pair{"coef", &InferenceRow::coefficient},
                                     {"se", &InferenceRow::se},
                                     {"statistic", &InferenceRow::statistic},
                                     {"p", &InferenceRow::p_value},
                                     {"low", &InferenceRow::low},
                                     {"high", &InferenceRow::high}}) {
    EXPECT_TRUE(each_close(column_of(result, member), answer.at(name), kAgreement)) << name;
  }
  for (const auto& [name, member] : {std::pair{"dispersion", &Inference::dispersion},
                                     {"log_likelihood", &Inference::log_likelihood},
                                     {"aic", &Inference::aic},
                                     {"bic", &Inference::bic}}) {
    if (!answer.contains(name)) continue;
    EXPECT_TRUE(each_close(*result.inference.*member, {answer.at(name).get<double>()}, kAgreement))
        << name;
  }
}

TEST_P(OutsideTables, EqualThoseOfStatsmodelsAndR) {
  const auto answers = read_stored_answers(GLMSWEEP_TESTS_DIR "/inference/answers.json");
  ASSERT_EQ(answers.at("cases").size(), 43U);
  Index number = 0;
  for (const nlohmann::json& answer : answers.at("cases")) {
    // The three kinds of each case come together, so a slow run takes them in turn.
    if (number++ % 4 != 0 && is_instrumented()) continue;
    SCOPED_TRACE(answer.at("name").dump() + answer.at("kind").dump());
    expect_stored_answer(
        run(stored_table(answers.at("data"), answer), stored_options(answers, answer)), answer);
  }
}

TEST_P(OutsideTables, NistCertifiedStandardErrors) {
  GLMSWEEP_NEED_OUTSIDE_DATA();
  const auto sets =
      read_stored_answers(std::string(std::getenv("GLMSWEEP_DATA_DIR")) + "/nist/certified.json");
  for (const PublishedFit& fit : nist_fits()) {
    SCOPED_TRACE(fit.name);
    Options options = fit.options();
    options.standard_errors = StandardErrors::classical;
    const Result result = run(fit.table, options);
    EXPECT_TRUE(fit.matches(result.model.coefficients));

    std::vector<double> certified;
    for (const nlohmann::json& text : sets.at(fit.name).at("std_errors"))
      certified.push_back(std::stod(text.get<std::string>()));
    const bool is_exact = certified[0] == 0;
    EXPECT_EQ(warns(result, "fits y exactly"), is_exact);
    const std::vector<double> errors = column_of(result, &InferenceRow::se);
    if (is_exact) {
      EXPECT_THAT(errors, ::testing::Each(::testing::Lt(1e-8)));
    } else {
      EXPECT_TRUE(each_close(errors, certified, fit.name == "Filip" ? 1e-6 : 1e-10));
    }
  }
}

}  // namespace
}  // namespace glmsweep::test
