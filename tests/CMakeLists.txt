find_package(GTest REQUIRED)
include(GoogleTest)

foreach(folder emulator support reference io cli)
  add_subdirectory(${folder})
endforeach()

# Whole sweeps through the public API.
add_executable(sweep_tests
  c_api/c_api_test.cpp
  checkpoint/checkpoint_test.cpp
  data/sparse_test.cpp data/views_test.cpp
  driver/agreement_test.cpp driver/host_program_test.cpp driver/large_test.cpp
  driver/memory_test.cpp driver/progress_test.cpp driver/result_test.cpp
  resampling/resampling_test.cpp resampling/statistics_test.cpp
  select/advice_test.cpp select/metrics_test.cpp select/model_test.cpp select/scores.cpp
  select/selection_test.cpp select/target_choice_test.cpp select/traces_test.cpp
  select/saved_model_test.cpp select/validation_set_test.cpp
  solvers/families_test.cpp solvers/penalties_test.cpp
  solvers/hard_columns_test.cpp solvers/hard_shapes_test.cpp solvers/hard_targets_test.cpp
  solvers/invariance_test.cpp solvers/leave_one_out_test.cpp solvers/methods_test.cpp
  solvers/optimality_test.cpp solvers/outside_answers_test.cpp solvers/precision_test.cpp
  solvers/wide_test.cpp
  solvers/continuation/continuation_test.cpp
  solvers/gram/conditioning_test.cpp solvers/gram/deferred_test.cpp solvers/gram/targets_test.cpp
  solvers/iterative/leakage_test.cpp solvers/iterative/multinomial_test.cpp
  solvers/iterative/outliers_test.cpp
  solvers/lasso/lasso_test.cpp
  spec/errors_test.cpp spec/grid_test.cpp spec/penalty_factors_test.cpp spec/validation_test.cpp
  spec/weights_test.cpp
  support/sweep_test.cpp)
target_link_libraries(sweep_tests PRIVATE
  glmsweep_test_support GTest::gmock GTest::gtest_main OpenMP::OpenMP_CXX)

# The parts of the engine that the shared library hides.
add_executable(engine_tests
  base/host_limits_test.cpp
  data/design_matrix_test.cpp data/gpu_arrays_test.cpp search/budget_test.cpp
  kernels/algebra_test.cpp kernels/backend_test.cpp kernels/blas_threads_test.cpp
  kernels/family_test.cpp kernels/team_test.cpp
  kernels/ops/core_test.cpp kernels/ops/dual_test.cpp kernels/ops/family_sums_test.cpp
  kernels/ops/gaussian_test.cpp
  kernels/ops/gram_test.cpp kernels/ops/iterative_descent_test.cpp
  kernels/ops/iterative_pass_test.cpp kernels/ops/kernel_test.cpp kernels/ops/lasso_test.cpp
  kernels/ops/newton_cg_test.cpp kernels/ops/select_test.cpp kernels/ops/sparse_test.cpp
  resampling/replicates_test.cpp
  solvers/device_limits_test.cpp
  solvers/iterative/schedule_test.cpp solvers/iterative/settling_test.cpp)
target_link_libraries(engine_tests PRIVATE
  glmsweep_engine glmsweep_cpu glmsweep_reference glmsweep_test_support GTest::gmock GTest::gtest_main)
# With the engine's objects in the program, the CUDA module is looked for beside the program.
set_target_properties(engine_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

# The test bodies take far longer to optimise, or to check for undefined behaviour, than to run.
foreach(program sweep_tests engine_tests reference_tests io_tests cli_tests)
  target_compile_options(${program} PRIVATE -O0 -U_FORTIFY_SOURCE -fno-sanitize=undefined)
  target_compile_definitions(${program} PRIVATE GLMSWEEP_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()

if(TARGET glmsweep_emulator)
  add_library(glmsweep_cuda_emulated MODULE ${GLMSWEEP_CUDA_SOURCES})
  target_link_libraries(glmsweep_cuda_emulated PRIVATE glmsweep_internal)
  glmsweep_emulate(glmsweep_cuda_emulated)
endif()

# The same executables run three times: on the CPU, on the emulated GPU, and on a real one.
foreach(program sweep_tests engine_tests)
  if(GLMSWEEP_SANITIZE)
    # Starting a process under the sanitizers takes longer than most tests.
    foreach(shard RANGE 3)
      add_test(NAME cpu.${program}.${shard} COMMAND ${program} --gtest_filter=-*/cuda)
      set_tests_properties(cpu.${program}.${shard} PROPERTIES
        LABELS cpu COST 100 ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
    endforeach()
    continue()
  endif()
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    TEST_FILTER "-*/cuda" TEST_PREFIX cpu. PROPERTIES LABELS cpu)
  if(TARGET glmsweep_cuda_emulated)
    add_dependencies(${program} glmsweep_cuda_emulated)
    foreach(shard RANGE 4)
      set(settings GLMSWEEP_CUDA_MODULE=$<TARGET_FILE:glmsweep_cuda_emulated>
        GLMSWEEP_REQUIRE_GPU=1 GTEST_TOTAL_SHARDS=5 GTEST_SHARD_INDEX=${shard})
      add_test(NAME emulated.${program}.${shard} COMMAND ${program} --gtest_filter=*/cuda)
      set_tests_properties(emulated.${program}.${shard} PROPERTIES
        LABELS emulated COST 100 ENVIRONMENT "${settings}")
    endforeach()
  endif()
  # One process for all, since starting a GPU takes longer than most tests.
  add_test(NAME gpu.${program} COMMAND ${program} --gtest_filter=*/cuda --gtest_brief=1)
  set_tests_properties(gpu.${program} PROPERTIES
    LABELS gpu SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests")
endforeach()

if(TARGET glmsweep_cuda_emulated)
  add_subdirectory(traffic)
endif()
if(TARGET _engine)
  add_subdirectory(python)
endif()
if(TARGET glmsweep_mpi)
  add_subdirectory(comm)
endif()
add_subdirectory(inference)
