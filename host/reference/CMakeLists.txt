# The reference solver behind --verify. It uses Eigen's own kernels, so that it checks BLAS too.

# No version is named: Eigen's package file would take "3.4" to rule out Eigen 5.
find_package(Eigen3 REQUIRED NO_MODULE)

add_library(glmsweep_reference OBJECT
  line_search.cpp
  model/linear_algebra.cpp
  model/objective.cpp
  model/problem.cpp
  proximal_gradient.cpp
  proximal_newton.cpp
  quadratic.cpp
  quasi_newton.cpp
  ridge.cpp
  row_space.cpp
  sample.cpp
  solvers.cpp
  model/split_rows.cpp
  model/survival.cpp
  model/term_options.cpp
  model/units.cpp
  verify.cpp)
target_include_directories(glmsweep_reference PUBLIC
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(glmsweep_reference PRIVATE EIGEN_DONT_PARALLELIZE)
target_link_libraries(glmsweep_reference PRIVATE glmsweep_host_limits glmsweep_sparse_rows Eigen3::Eigen OpenMP::OpenMP_CXX)
