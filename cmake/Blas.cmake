# Finds BLAS and LAPACK, as the target glmsweep_blas.

set(GLMSWEEP_SCIPY_OPENBLAS "" CACHE FILEPATH
  "The library of the scipy-openblas32 package, to use in place of the system's BLAS")

add_library(glmsweep_blas INTERFACE)
# What OpenBLAS maps for each thread that calls it.
set(GLMSWEEP_BLAS_BUFFER_MIB 128)
if(GLMSWEEP_SCIPY_OPENBLAS)
  target_link_libraries(glmsweep_blas INTERFACE "${GLMSWEEP_SCIPY_OPENBLAS}")
  target_compile_definitions(glmsweep_blas INTERFACE GLMSWEEP_BLAS_PREFIX="scipy_")
  set(GLMSWEEP_BLAS_BUFFER_MIB 32)
  return()
endif()

find_package(BLAS)
# Each BLAS call runs on one thread, so MKL's threaded layer would only add a second OpenMP runtime.
if(BLAS_LIBRARIES MATCHES "libmkl_" OR "${BLA_VENDOR}$ENV{BLA_VENDOR}" MATCHES "^Intel")
  set(BLA_VENDOR Intel10_64lp_seq)
  unset(ENV{BLA_VENDOR})
  unset(BLAS_LIBRARIES)
endif()
find_package(BLAS REQUIRED)
find_package(LAPACK REQUIRED)
# Not the imported targets, which keep the libraries of the first search.
target_link_libraries(glmsweep_blas INTERFACE ${LAPACK_LIBRARIES} ${BLAS_LIBRARIES})
target_link_options(glmsweep_blas INTERFACE ${LAPACK_LINKER_FLAGS} ${BLAS_LINKER_FLAGS})
target_compile_definitions(glmsweep_blas INTERFACE GLMSWEEP_BLAS_PREFIX="")
