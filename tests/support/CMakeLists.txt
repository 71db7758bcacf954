# What the test executables share. It brings GoogleTest, but no main().

find_package(GTest REQUIRED)

add_library(glmsweep_test_support STATIC
  device_test.cpp)
target_include_directories(glmsweep_test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(glmsweep_test_support PUBLIC glmsweep::glmsweep GTest::gtest GTest::gmock)
