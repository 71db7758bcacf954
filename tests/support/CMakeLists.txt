# What the test executables share. It brings GoogleTest, but no main().

find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(glmsweep_test_support STATIC
  audit.cpp
  cases.cpp
  data.cpp
  definitions.cpp
  device_test.cpp
  host_matrix.cpp
  outside_data.cpp
  results.cpp)
target_include_directories(glmsweep_test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(glmsweep_test_support
  PUBLIC glmsweep::glmsweep GTest::gtest
  PRIVATE nlohmann_json::nlohmann_json)
