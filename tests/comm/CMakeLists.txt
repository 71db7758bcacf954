# Sweeps and the command on several ranks of this machine.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
add_executable(ranks_tests ranks_test.cpp)
target_link_libraries(ranks_tests PRIVATE glmsweep_test_support MPI::MPI_CXX GTest::gmock)
target_compile_options(ranks_tests PRIVATE -O0 -U_FORTIFY_SOURCE)

# Open MPI refuses root, and more ranks than cores, unless it is told.
set(settings GTEST_COLOR=no OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1)
set(launch "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG})
add_test(NAME ranks.cpu COMMAND ${launch} 3 $<TARGET_FILE:ranks_tests> --gtest_filter=*/cpu)
add_test(NAME ranks.command COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh" $<TARGET_FILE:glmsweep_cli> ${launch})
set_tests_properties(ranks.cpu ranks.command PROPERTIES
  LABELS ranks TIMEOUT 300 PROCESSORS 2 ENVIRONMENT "${settings}")

add_test(NAME ranks.cuda COMMAND ${launch} 3 $<TARGET_FILE:ranks_tests> --gtest_filter=*/cuda)
set_tests_properties(ranks.cuda PROPERTIES
  LABELS "ranks;gpu" TIMEOUT 300 SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests" ENVIRONMENT "${settings}")
if(TARGET glmsweep_cuda_emulated)
  add_dependencies(ranks_tests glmsweep_cuda_emulated)
  list(APPEND settings GLMSWEEP_CUDA_MODULE=$<TARGET_FILE:glmsweep_cuda_emulated> GLMSWEEP_REQUIRE_GPU=1)
  add_test(NAME ranks.emulated COMMAND ${launch} 3 $<TARGET_FILE:ranks_tests> --gtest_filter=*/cuda)
  set_tests_properties(ranks.emulated PROPERTIES
    LABELS "ranks;emulated" TIMEOUT 300 PROCESSORS 2 ENVIRONMENT "${settings}")
endif()
