#include "host/io/run/run_destination.hpp"

#include <nlohmann/json.hpp>

#include "host/io/run/run.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

class Destination : public FolderTest {
 protected:
  /// Writes a run whose only array is `array`.
  void put(const std::string& out, const std::string& array) const {
    const std::vector<std::string> files = {"run.json", array};
    check_destination(at(out), files);
    replace_destination(at(out), files, [&](const FilePath& folder) {
      const nlohmann::json run = {{"format", kRunFormat}, {"files", files}};
      write_file(folder / "run.json", {run.dump()});
      write_file(folder / array, {"ours"});
    });
  }

  std::string fault(const std::string& out) const {
    return refusal([&] { check_destination(at(out), {"run.json", "path.npy"}); });
  }
};

TEST_F(Destination, MayBeNewNestedOrEmpty) {
  std::filesystem::create_directory(at("empty"));
  for (const char* out : {"new", "slash/", "a/b/c", "empty"}) {
    put(out, "path.npy");
    EXPECT_EQ(list(out), (Listing{"run.json", "path.npy"})) << out;
  }
  EXPECT_EQ(list(""), (Listing{"new", "slash", "a", "empty"}));
}

TEST_F(Destination, CheckingLeavesNothingBehind) {
  check_destination(at("a/b"), {"run.json"});
  EXPECT_EQ(list(""), Listing{});
}

TEST_F(Destination, ReplacingDropsStaleArraysAndKeepsTheUsersFiles) {
  put("run", "path.npy");
  write("run/folds.npy", "mine");
  write("run/plots/cv.png", "picture");
  put("run", "coef.npy");
  EXPECT_EQ(list("run"), (Listing{"run.json", "coef.npy", "folds.npy", "plots"}));
  EXPECT_EQ(contents("run/folds.npy"), "mine");
  EXPECT_EQ(contents("run/plots/cv.png"), "picture");
  EXPECT_EQ(list(""), Listing{"run"});
}

TEST_F(Destination, ALinkAndThePermissionsSurvive) {
  put("real", "path.npy");
  std::filesystem::permissions(at("real"), std::filesystem::perms::owner_all);
  std::filesystem::create_directory_symlink("real", at("link"));
  put("link", "coef.npy");
  EXPECT_TRUE(std::filesystem::is_symlink(at("link")));
  EXPECT_EQ(list("real"), (Listing{"run.json", "coef.npy"}));
  EXPECT_EQ(std::filesystem::status(at("real")).permissions(), std::filesystem::perms::owner_all);
}

TEST_F(Destination, AFailedWriteLeavesTheEarlierRunAlone) {
  put("run", "path.npy");
  const auto fail_halfway = [](const FilePath& folder) {
    write_file(folder / "path.npy", {"half"});
    throw std::runtime_error("disk full");
  };
  EXPECT_THROW(replace_destination(at("run"), {"path.npy"}, fail_halfway), std::runtime_error);
  EXPECT_EQ(contents("run/path.npy"), "ours");
  EXPECT_EQ(list(""), Listing{"run"});
}

TEST_F(Destination, BothSurviveIfTheFolderWasTakenDuringTheSweep) {
  const auto write_run = [&](const FilePath& folder) {
    write("run/path.npy", "mine");
    write_file(folder / "path.npy", {"ours"});
  };
  EXPECT_THROW(replace_destination(at("run"), {"path.npy"}, write_run), Error);
  EXPECT_EQ(contents("run/path.npy"), "mine");
  EXPECT_EQ(contents(*list("").begin() + "/new/path.npy"), "ours");
}

TEST_F(Destination, WhatIsNotOursIsRefused) {
  write("file", "text");
  EXPECT_THAT(fault("file"), HasSubstr("not a folder"));
  EXPECT_THAT(fault("file/run"), HasSubstr("cannot write in"));
  write("notes/todo.txt", "text");
  EXPECT_THAT(fault("notes"), HasSubstr("not a glmsweep run"));
  write("other/run.json", R"({"files": ["run.json"]})");
  EXPECT_THAT(fault("other"), HasSubstr("not a glmsweep run"));
  put("run", "coef.npy");
  write("run/path.npy", "mine");
  EXPECT_THAT(fault("run"), HasSubstr("path.npy is not part of the earlier run"));
}

}  // namespace
}  // namespace glmsweep::io
