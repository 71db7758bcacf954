# The library hides the reference solver's symbols, so these tests link its objects themselves.

find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(reference_tests
  reference_sweep.cpp
  solvers_test.cpp
  verify_model_space_test.cpp
  verify_test.cpp)
target_link_libraries(reference_tests PRIVATE
  glmsweep_reference glmsweep_test_support GTest::gtest_main OpenMP::OpenMP_CXX)
gtest_discover_tests(reference_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS reference)
