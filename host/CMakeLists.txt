add_subdirectory(reference)
add_subdirectory(mpi)
find_path(GLMSWEEP_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# An object library, so that tests can reach what the shared library hides.
add_library(glmsweep_engine OBJECT
  checkpoint/checkpoint.cpp checkpoint/fingerprint.cpp checkpoint/part_file.cpp
  data/checks.cpp data/cuda_loader.cpp data/dataset.cpp data/indicators.cpp data/on_host.cpp
  data/placement.cpp data/residency.cpp data/tile_source.cpp mpi/share.cpp
  plan/budget.cpp plan/device_choice.cpp plan/grid.cpp plan/groups.cpp plan/ladder.cpp
  plan/listed_splits.cpp plan/partition.cpp plan/target.cpp plan/terms.cpp plan/validation.cpp
  select/choice.cpp select/grid_advice.cpp select/held_out.cpp select/kept.cpp select/ledger.cpp
  select/left_out.cpp select/metrics.cpp select/model.cpp select/repeat.cpp select/scores.cpp select/search.cpp
  select/traces.cpp select/warnings.cpp
  solvers/admm.cpp solvers/descent.cpp solvers/design.cpp solvers/dual_ridge.cpp solvers/gram_solver.cpp
  solvers/gram_sums.cpp solvers/lambda_scales.cpp solvers/lasso_paths.cpp solvers/lasso_sets.cpp
  solvers/leave_one_out.cpp solvers/likelihood.cpp solvers/minimum_norm.cpp
  solvers/moments.cpp solvers/newton.cpp solvers/normal_equations.cpp solvers/null_fit.cpp
  solvers/null_model.cpp solvers/objective.cpp solvers/outliers.cpp solvers/passes.cpp
  solvers/preconditioner.cpp solvers/refinement.cpp solvers/resume.cpp solvers/ridge_qr.cpp
  solvers/row_factor.cpp solvers/saved_models.cpp solvers/scaled_rows.cpp solvers/scaling.cpp
  solvers/separation.cpp solvers/singular_system.cpp
  solvers/solve.cpp solvers/solved_batch.cpp solvers/spectral_scorer.cpp solvers/split_group.cpp
  solvers/split_kernels.cpp solvers/target_batch.cpp solvers/unpenalised_span.cpp solvers/working_set.cpp
  devices.cpp sweep.cpp)
target_link_libraries(glmsweep_engine PUBLIC glmsweep_cpu glmsweep_ranks)
target_include_directories(glmsweep_engine SYSTEM PUBLIC "${GLMSWEEP_XXHASH_INCLUDE_DIR}")
target_compile_definitions(glmsweep_engine PUBLIC XXH_INLINE_ALL)

add_library(glmsweep SHARED c_api/c_api.cpp c_api/named_options.cpp c_api/named_result.cpp)
add_library(glmsweep::glmsweep ALIAS glmsweep)
target_link_libraries(glmsweep PRIVATE glmsweep_engine glmsweep_cpu glmsweep_reference)
target_include_directories(glmsweep PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_options(glmsweep PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
target_compile_features(glmsweep PUBLIC cxx_std_20)
set_target_properties(glmsweep PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
foreach(module glmsweep_cuda glmsweep_mpi)
  if(TARGET ${module})
    add_dependencies(glmsweep ${module})
  endif()
endforeach()
include(Package)

if(GLMSWEEP_COMMAND OR GLMSWEEP_PYTHON)
  add_subdirectory(io)
endif()
if(GLMSWEEP_COMMAND)
  add_subdirectory(cli)
endif()
if(GLMSWEEP_PYTHON)
  add_subdirectory(python)
endif()
