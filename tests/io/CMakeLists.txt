find_package(GTest REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
include(GoogleTest)

add_executable(io_tests
  prediction_figures_test.cpp resampling_test.cpp run_folder_test.cpp
  ../fuzz/read_anything.cpp
  formats/corpus_test.cpp formats/libsvm_test.cpp formats/npy_test.cpp formats/table_test.cpp
  formats/sparse_files_test.cpp formats/totals_test.cpp
  input/category_test.cpp input/feature_values_test.cpp input/grid_test.cpp
  input/input_test.cpp input/one_row_test.cpp input/spelling_test.cpp input/test_set_test.cpp
  run/run_destination_test.cpp)
target_link_libraries(io_tests PRIVATE
  glmsweep_io nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
gtest_discover_tests(io_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX io. PROPERTIES LABELS io)
