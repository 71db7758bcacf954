find_package(benchmark REQUIRED)

if(GLMSWEEP_HAS_CUDA)
  add_executable(cuda_choices cuda_choices.cpp)
  target_link_libraries(cuda_choices PRIVATE
    glmsweep_internal benchmark::benchmark_main CUDA::cudart_static CUDA::cublas CUDA::cusolver)
endif()
