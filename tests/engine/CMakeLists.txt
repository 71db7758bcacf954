# The parts of the engine that the shared library hides. The parent folder registers the tests.

add_executable(engine_tests
  algebra_test.cpp backend_test.cpp blas_threads_test.cpp device_limits_test.cpp family_test.cpp
  gpu_arrays_test.cpp host_limits_test.cpp ladder_test.cpp settling_test.cpp
  team_test.cpp tile_source_test.cpp)
target_link_libraries(engine_tests PRIVATE
  glmsweep_engine glmsweep_cpu glmsweep_reference glmsweep_test_support GTest::gmock GTest::gtest_main)
# With the engine's objects in the program, the CUDA module is looked for beside the program.
set_target_properties(engine_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
