add_subdirectory(reference)
add_subdirectory(comm)
find_path(GLMSWEEP_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# An object library, so that tests can reach what the shared library hides.
add_library(glmsweep_engine OBJECT
  arrays/checks.cpp arrays/cuda_loader.cpp arrays/on_host.cpp arrays/row_extras.cpp
  checkpoint/checkpoint.cpp checkpoint/fingerprint.cpp checkpoint/part_file.cpp
  data/dataset.cpp data/dense_tiles.cpp data/design_matrix.cpp data/device_copy.cpp
  data/fitted_x.cpp data/gram_sums.cpp data/indicators.cpp data/placement.cpp data/residency.cpp
  data/risk_order.cpp data/row_sample.cpp data/sparse_lines.cpp data/sparse_matrix.cpp data/sparse_store.cpp
  data/sparse_terms.cpp
  driver/device_choice.cpp driver/devices.cpp driver/sweep.cpp
  resampling/bootstrap.cpp resampling/draws.cpp resampling/nested.cpp resampling/p_values.cpp
  resampling/permutations.cpp resampling/replicates.cpp resampling/resample_batch.cpp
  resampling/resampling.cpp resampling/stability.cpp
  search/budget.cpp search/kept.cpp search/repeat.cpp search/search.cpp search/share.cpp
  search/target_states.cpp
  select/choice.cpp select/concordance.cpp select/fixed_rows.cpp select/grid_advice.cpp
  select/held_out.cpp select/left_out.cpp select/metrics.cpp select/model.cpp
  select/predictor.cpp select/scores.cpp select/traces.cpp select/warnings.cpp
  solvers/lambda_scales.cpp solvers/leave_one_out.cpp solvers/solve.cpp
  solvers/core/design.cpp solvers/core/fits.cpp solvers/core/moments.cpp
  solvers/core/null_model.cpp solvers/core/outliers.cpp solvers/core/row_factor.cpp
  solvers/core/resample_moments.cpp
  solvers/core/saved_models.cpp solvers/core/scaling.cpp solvers/core/singular_system.cpp
  solvers/core/solved_batch.cpp solvers/core/target_batch.cpp
  solvers/dual/dual_ridge.cpp solvers/dual/row_span.cpp solvers/dual/scaled_rows.cpp
  solvers/dual/split_kernels.cpp solvers/dual/unpenalised_span.cpp
  solvers/gram/gram_solver.cpp solvers/gram/normal_equations.cpp solvers/gram/refinement.cpp
  solvers/gram/ridge_qr.cpp solvers/gram/spectral_scorer.cpp solvers/gram/split_group.cpp
  solvers/iterative/descent.cpp solvers/iterative/minimum_norm.cpp solvers/iterative/newton.cpp
  solvers/iterative/null_fit.cpp solvers/iterative/objective.cpp solvers/iterative/passes.cpp
  solvers/iterative/path_solver.cpp solvers/iterative/l1_steps.cpp
  solvers/iterative/schedule.cpp solvers/iterative/separation.cpp solvers/iterative/smooth_steps.cpp solvers/iterative/step_rule.cpp
  solvers/iterative/hessian_products.cpp solvers/iterative/low_rank.cpp
  solvers/iterative/newton_cg.cpp solvers/iterative/warm_start.cpp
  solvers/continuation/class_blocks.cpp solvers/continuation/continuation.cpp
  solvers/continuation/working_set.cpp
  solvers/lasso/admm.cpp solvers/lasso/lasso_paths.cpp solvers/lasso/lasso_sets.cpp
  solvers/lasso/split_sets.cpp
  spec/bands.cpp spec/grid.cpp spec/groups.cpp spec/listed_splits.cpp spec/partition.cpp spec/penalty.cpp spec/target.cpp
  spec/terms.cpp spec/validation.cpp spec/validation_set.cpp)
add_subdirectory(inference)
target_link_libraries(glmsweep_engine PUBLIC glmsweep_cpu glmsweep_ranks glmsweep_sparse_rows)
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
# A release raises this if a public C++ type has changed its layout, so that old programs must be
# built again and do not crash.
set_target_properties(glmsweep PROPERTIES SOVERSION 0.2)
foreach(module glmsweep_cuda glmsweep_mpi)
  if(TARGET ${module})
    add_dependencies(glmsweep ${module})
  endif()
endforeach()
include(Package)

add_subdirectory(io)
if(GLMSWEEP_COMMAND)
  add_subdirectory(cli)
endif()
if(GLMSWEEP_PYTHON)
  add_subdirectory(python)
endif()
