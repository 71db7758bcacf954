cmake_minimum_required(VERSION 3.22)
project(glmsweep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Grids of regularised linear and logistic models as one batched computation")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(BuildSettings)
include(Cuda)
option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})

find_package(BLAS REQUIRED)
find_package(LAPACK REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)

add_subdirectory(kernels)
add_subdirectory(host)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
