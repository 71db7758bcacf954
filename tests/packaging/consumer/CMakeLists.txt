cmake_minimum_required(VERSION 3.22)
project(first_sweep CXX)

find_package(glmsweep REQUIRED)
add_executable(first_sweep first_sweep.cpp)
target_link_libraries(first_sweep PRIVATE glmsweep::glmsweep)
