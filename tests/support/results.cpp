#include "tests/support/results.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace glmsweep::test {
namespace {

std::vector<double> model_at(const Result& result, const std::vector<double>& models,
                             Index position) {
  const Index width = std::ssize(result.model.coefficients);
  if (position < 0 || (position + 1) * width > std::ssize(models)) {
    throw std::out_of_range("the result did not keep this model");
  }
  return {models.begin() + position * width, models.begin() + (position + 1) * width};
}

}  // namespace

std::vector<double> full_fit(const Result& result, Index point) {
  return model_at(result, result.path, point);
}

std::vector<double> fold_fit(const Result& result, Index split, Index point) {
  return model_at(result, result.fold_path, split * std::ssize(result.points) + point);
}

std::vector<double> output_of(const Result& result, const std::vector<double>& fit, Index output) {
  const Index width = 1 + std::ssize(result.model.terms);
  if (output < 0 || (output + 1) * width > std::ssize(fit)) {
    throw std::out_of_range("the model has no such output");
  }
  return {fit.begin() + output * width, fit.begin() + (output + 1) * width};
}

std::vector<double> predict_at(const Result& result, Index point, const MatrixView& x) {
  Model model = result.model;
  model.coefficients = full_fit(result, point);
  return model.predict(x);
}

Index count_nonzero(std::span<const double> values) {
  return std::ssize(values) - std::count(values.begin(), values.end(), 0.0);
}

std::string warning_with(const Result& result, const std::string& words) {
  for (const std::string& warning : result.warnings) {
    if (warning.find(words) != std::string::npos) {
      return warning;
    }
  }
  return {};
}

bool warns(const Result& result, const std::string& words) {
  return !warning_with(result, words).empty();
}

bool used_method(const Result& result, const std::string& method) {
  return std::ranges::find(result.plan.methods, method) != result.plan.methods.end();
}

::testing::AssertionResult all_close(const std::vector<double>& found,
                                     const std::vector<double>& expected, double relative) {
  if (found.size() != expected.size()) {
    return ::testing::AssertionFailure() << found.size() << " entries, not " << expected.size();
  }
  double largest = 0;
  for (const double value : expected) {
    largest = std::max(largest, std::abs(value));
  }
  for (size_t i = 0; i < found.size(); ++i) {
    if (!(std::abs(found[i] - expected[i]) <= relative * largest)) {
      return ::testing::AssertionFailure()
             << "entry " << i << " is " << found[i] << ", not " << expected[i] << ": off by "
             << std::abs(found[i] - expected[i]) / largest << " of the largest";
    }
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult same_sweep(const Result& found, const Result& expected,
                                      double relative) {
  if (found.splits != expected.splits) {
    return ::testing::AssertionFailure() << found.splits << " splits, not " << expected.splits;
  }
  std::vector<std::pair<const char*, double Point::*>> members = {
      {"lambda", &Point::lambda}, {"train_mean", &Point::train_mean}};
  if (expected.splits > 0) {
    members.emplace_back("cv_mean", &Point::cv_mean);
  }
  for (const auto& [name, member] : members) {
    if (auto same = all_close(curve(found, member), curve(expected, member), relative); !same) {
      return same << ", in " << name;
    }
  }
  for (Index point = 0; point < std::ssize(expected.points); ++point) {
    if (auto same = all_close(full_fit(found, point), full_fit(expected, point), relative); !same) {
      return same << ", at point " << point << " on all rows";
    }
    for (Index split = 0; split < expected.splits; ++split) {
      auto same =
          all_close(fold_fit(found, split, point), fold_fit(expected, split, point), relative);
      if (!same) {
        return same << ", at point " << point << " on split " << split;
      }
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace glmsweep::test
