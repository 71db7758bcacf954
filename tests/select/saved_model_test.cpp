// Saving and loading a Model, and taking one from the path.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/scratch.hpp"
#include "tests/support/sweep_test.hpp"

namespace glmsweep::test {
namespace {

auto refused_with(const std::string& words) {
  return ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(words));
}

TEST(SavedModel, OfEveryKindLoadsAndPredictsTheSameBits) {
  const Scratch scratch;
  const std::string folder = scratch.path() / "model";
  for (const Family family : {Family::gaussian, Family::binomial, Family::multinomial,
                              Family::negative_binomial, Family::cox}) {
    SCOPED_TRACE(family_name(family));
    const Table table = make_table({.family = family,
                                    .rows = 31,
                                    .features = 2,
                                    .targets = family == Family::gaussian ? 2 : 1,
                                    .signal = 0.7,
                                    .has_offset = family == Family::negative_binomial});
    const Model model =
        sweep(table.dataset(), {.family = family,
                                .degrees = {2},
                                .lambdas = {0.1},
                                .validation = NoValidation{},
                                .device = "cpu",
                                .family_parameters = {.theta = 3, .ties = Ties::breslow}})
            .model;
    model.save(folder);
    const Model loaded = Model::load(folder);
    EXPECT_EQ(loaded.classes, model.classes);
    EXPECT_EQ(loaded.kkt, model.kkt);
    EXPECT_EQ(loaded.predict(table.x_view(), table.extras()),
              model.predict(table.x_view(), table.extras()));
    if (model.classes.empty() && family != Family::gaussian) {
      EXPECT_EQ(loaded.score(table.dataset(), Metric::deviance),
                model.score(table.dataset(), Metric::deviance));
    }
  }
}

TEST(SavedModel, ComesFromAReleasedRunFolderButNeverReplacesOne) {
  const Scratch scratch;
  const std::string run = scratch.path() / "run";
  std::filesystem::copy(GLMSWEEP_TESTS_DIR "/cli/stored/format-1-numbers", run);
  Model model = Model::load(run);
  EXPECT_EQ(model.outputs(), 2);
  EXPECT_THAT([&] { model.save(run); }, refused_with("the folder of a whole run"));
  EXPECT_THAT([&] { model.save(scratch.path()); }, refused_with("the folder is not empty"));
  EXPECT_THAT([&] { Model::load(scratch.path()); }, refused_with("it has no model.json"));
  model.coefficients[1] = NAN;
  EXPECT_THAT([&] { model.save(scratch.path() / "new"); }, refused_with("not finite"));
  model.coefficients.pop_back();
  EXPECT_THAT([&] { model.save(scratch.path() / "new"); }, refused_with("coefficients for"));
}

TEST(SavedModel, AtAPointComesFromEitherFormOfThePath) {
  Result result;
  result.points.resize(2);
  result.model = {
      .features = 2, .terms = {{0}, {1}}, .classes = {}, .coefficients = {9, 9, 9, 9, 9, 9}};
  EXPECT_THAT([&] { result.model_at(1); }, refused_with("keep_path"));
  result.sparse_path = {.data = {1, 2, 3, 4}, .indices = {0, 0, 2, 1}, .indptr = {0, 1, 1, 3, 4}};
  EXPECT_THAT(result.model_at(1).coefficients, ::testing::ElementsAre(2, 0, 3, 0, 4, 0));
  result.path = {0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6};
  EXPECT_THAT(result.model_at(1).coefficients, ::testing::ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT([&] { result.model_at(2); }, refused_with("there is no point 2"));
}

}  // namespace
}  // namespace glmsweep::test
