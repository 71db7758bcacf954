# What every part of the engine compiles with.
add_library(glmsweep_internal INTERFACE)
target_include_directories(glmsweep_internal INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(glmsweep_internal INTERFACE GLMSWEEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(glmsweep_internal INTERFACE OpenMP::OpenMP_CXX)

# The file readers use these two too.
add_library(glmsweep_host_limits STATIC ../host/base/host_limits.cpp)
target_link_libraries(glmsweep_host_limits PRIVATE glmsweep_internal)
target_compile_definitions(glmsweep_host_limits PUBLIC GLMSWEEP_BLAS_BUFFER_MIB=${GLMSWEEP_BLAS_BUFFER_MIB})

add_library(glmsweep_sparse_rows STATIC ../host/base/sparse_rows.cpp)
target_link_libraries(glmsweep_sparse_rows PRIVATE glmsweep_internal fmt::fmt)

add_library(glmsweep_cpu OBJECT
  cpu/blas_library.cpp cpu/blas_threads.cpp cpu/cpu_backend.cpp cpu/lapack.cpp cpu/simd_team.cpp
  cpu/workers.cpp)
target_link_libraries(glmsweep_cpu PUBLIC
  glmsweep_internal glmsweep_host_limits fmt::fmt glmsweep_blas ${CMAKE_DL_LIBS})
# No flag changes a result; they let loops with selects, sqrt, exp and log vectorise. GCC's partial
# redundancy elimination would move a loop's loads into the arms of its selects.
set_source_files_properties(cpu/simd_team.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:-fno-tree-pre>")

include(CheckLibraryExists)
check_library_exists(mvec _ZGVdN4v_exp "" GLMSWEEP_HAS_LIBMVEC)
if(GLMSWEEP_HAS_LIBMVEC)
  target_compile_definitions(glmsweep_cpu PRIVATE GLMSWEEP_HAS_LIBMVEC)
  target_link_libraries(glmsweep_cpu PUBLIC mvec)
else()
  message(WARNING "glmsweep: no libmvec (x86-64 glibc 2.22), so the CPU's exp and log are scalar")
endif()

# The tests build these sources a second time, for the emulator.
set(GLMSWEEP_CUDA_SOURCES
  cuda/algebra.cpp cuda/algorithms.cu cuda/cuda_backend.cpp cuda/launch.cu cuda/memory.cpp
  cuda/transfers.cpp cuda/users_memory.cpp)
list(TRANSFORM GLMSWEEP_CUDA_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(GLMSWEEP_CUDA_SOURCES ${GLMSWEEP_CUDA_SOURCES} PARENT_SCOPE)

if(GLMSWEEP_HAS_CUDA)
  add_library(glmsweep_cuda MODULE ${GLMSWEEP_CUDA_SOURCES})
  target_link_libraries(glmsweep_cuda PRIVATE
    glmsweep_internal CUDA::cudart_static CUDA::cublas CUDA::cusolver ${CMAKE_DL_LIBS})
  target_compile_options(glmsweep_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all;-Xptxas=--warn-on-spills>")
  set_target_properties(glmsweep_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS glmsweep_cuda LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
