#include <gtest/gtest.h>

int main(int argc, char** argv) {
  // BLAS may have started threads, which a plain fork would leave behind.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
