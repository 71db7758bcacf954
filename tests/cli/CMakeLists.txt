find_package(GTest REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
include(GoogleTest)

add_executable(cli_tests
  batch_job_test.cpp command_test.cpp example_test.cpp families_test.cpp fit_test.cpp
  kept_point_test.cpp machine_test.cpp model_space_test.cpp penalties_test.cpp pipes_test.cpp
  predict_test.cpp public_data_test.cpp recalled_layout_test.cpp
  report_test.cpp resampling_test.cpp scores_test.cpp tutorial_test.cpp usage_test.cpp)
target_link_libraries(cli_tests PRIVATE
  glmsweep_io nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
# The tests run the glmsweep that lies beside their own executable.
add_library(mismatched_cuda MODULE mismatched_cuda.cpp)
add_dependencies(cli_tests glmsweep_cli mismatched_cuda)
foreach(page example.md tutorial.md)
  configure_file("${PROJECT_SOURCE_DIR}/docs/${page}" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${page}"
    COPYONLY)
endforeach()
gtest_discover_tests(cli_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX cli. PROPERTIES LABELS cli)
