// A fixture that gives each test a scratch folder, and helpers for checking files.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "glmsweep/errors.hpp"
#include "glmsweep/view.hpp"

namespace glmsweep::io {

using ::testing::HasSubstr;
using Values = std::vector<std::vector<double>>;
using Listing = std::set<std::string>;

class FolderTest : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string name = (std::filesystem::temp_directory_path() / "glmsweep-test-XXXXXX").string();
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder_ = name;
  }

  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path at(const std::string& name) const { return folder_ / name; }

  std::filesystem::path write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories(at(name).parent_path());
    std::ofstream(at(name), std::ios::binary) << bytes;
    return at(name);
  }

  std::string contents(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(at(name), std::ios::binary).rdbuf();
    return bytes.str();
  }

  Listing list(const std::string& name) const {
    Listing names;
    for (const auto& entry : std::filesystem::directory_iterator(at(name))) {
      names.insert(entry.path().filename().string());
    }
    return names;
  }

 private:
  std::filesystem::path folder_;
};

/// The message of the InputError that `action` throws.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

inline Values values_of(const MatrixView& view) {
  Values rows;
  for (Index i = 0; i < view.rows(); ++i) {
    std::vector<double>& row = rows.emplace_back();
    for (Index j = 0; j < view.columns(); ++j) row.push_back(view(i, j));
  }
  return rows;
}

}  // namespace glmsweep::io
