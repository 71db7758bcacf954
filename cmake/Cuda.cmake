# Enables CUDA whenever nvcc is found, and sets GLMSWEEP_HAS_CUDA.

option(GLMSWEEP_CUDA "Build the CUDA back end if nvcc is found" ON)

set(GLMSWEEP_HAS_CUDA OFF)
if(GLMSWEEP_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # cuSOLVER has had its batched eigensolver since 12.6.2, whose nvcc is 12.6.77.
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE nvcc_banner)
    string(REGEX MATCH "V([0-9.]+)" nvcc_version "${nvcc_banner}")
    if(CMAKE_MATCH_1 VERSION_LESS 12.6.77)
      message(WARNING "glmsweep: the CUDA back end needs CUDA 12.6.2 or later, but "
                      "${CMAKE_CUDA_COMPILER} is ${nvcc_version}; building for the CPU only")
    else()
      set(GLMSWEEP_HAS_CUDA ON)
    endif()
  endif()
endif()

if(GLMSWEEP_HAS_CUDA)
  # "90" is machine code plus PTX, which newer cards compile when they load it.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "CUDA architectures")
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  # CMake knows nvcc's C++20 flag only from 3.25.2.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  message(STATUS "glmsweep: CUDA back end for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "glmsweep: no CUDA back end")
endif()
