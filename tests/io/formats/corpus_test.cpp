// The fuzzer's seeds, and the inputs on which it has found faults.
#include "tests/fuzz/read_anything.hpp"
#include "tests/io/folder_test.hpp"

namespace glmsweep::io {
namespace {

using Corpus = FolderTest;

TEST_F(Corpus, EveryInputIsReadOrRefused) {
  std::filesystem::copy(GLMSWEEP_TESTS_DIR "/fuzz/corpus", at("corpus"));
  ASSERT_FALSE(list("corpus").empty());
  for (const std::string& name : list("corpus")) {
    SCOPED_TRACE(name);
    bool is_read = false;
    EXPECT_NO_THROW(is_read = read_anything(contents("corpus/" + name), at("")));
    EXPECT_TRUE(is_read || !name.starts_with("valid"));
  }
}

}  // namespace
}  // namespace glmsweep::io
