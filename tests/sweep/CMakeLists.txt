# Whole sweeps through the public API. The parent folder registers them, once for each device.

find_package(GTest REQUIRED)

add_executable(sweep_tests
  advice_test.cpp
  agreement_test.cpp
  c_api_test.cpp
  checkpoint_test.cpp
  conditioning_test.cpp
  deferred_test.cpp
  errors_test.cpp
  grid_test.cpp
  hard_columns_test.cpp
  hard_shapes_test.cpp
  hard_targets_test.cpp
  host_program_test.cpp
  invariance_test.cpp
  large_test.cpp
  lasso_test.cpp
  leakage_test.cpp
  leave_one_out_test.cpp
  memory_test.cpp
  methods_test.cpp
  metrics_test.cpp
  model_test.cpp
  multinomial_test.cpp
  optimality_test.cpp
  outliers_test.cpp
  outside_answers_test.cpp
  penalty_factors_test.cpp
  precision_test.cpp
  progress_test.cpp
  result_test.cpp
  scores.cpp
  selection_test.cpp
  sweep_test.cpp
  target_choice_test.cpp
  targets_test.cpp
  traces_test.cpp
  validation_test.cpp
  views_test.cpp
  weights_test.cpp
  wide_test.cpp)
target_link_libraries(sweep_tests PRIVATE 
  glmsweep_test_support GTest::gmock GTest::gtest_main OpenMP::OpenMP_CXX)
