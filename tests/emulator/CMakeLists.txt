# The CUDA emulator: runs .cu sources on the CPU under a checker. README.md describes it.

# It needs CUDA's headers, and its instrumentation cannot be combined with AddressSanitizer's.
if(NOT GLMSWEEP_HAS_CUDA OR GLMSWEEP_SANITIZE)
  return()
endif()

# Shared, so that a test program and the module that it loads see the same device and counters.
add_library(glmsweep_emulator SHARED
  access_checker.cpp counters.cpp device_memory.cpp failure.cpp fiber.cpp grid.cpp
  module_layout.cpp planned_failure.cpp sanitizer_hooks.cpp streams.cpp
  stand_ins/cublas.cpp stand_ins/cusolver.cpp stand_ins/library_call.cpp
  stand_ins/runtime_device.cpp stand_ins/runtime_memory.cpp)
set_target_properties(glmsweep_emulator PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(glmsweep_emulator INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/.." PRIVATE .)
target_include_directories(glmsweep_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
# It runs at every load and store of a kernel, so it is optimised in every build type.
target_compile_options(glmsweep_emulator PRIVATE -O2 -fno-plt -fno-semantic-interposition
  -U_FORTIFY_SOURCE)
target_link_options(glmsweep_emulator PRIVATE
  LINKER:-Bsymbolic-functions
  LINKER:--default-symver # a real CUDA module in the same process must not bind to the stand-ins
  LINKER:-z,nodelete)     # its signal handler outlives the module that loaded it
target_link_libraries(glmsweep_emulator PRIVATE glmsweep_blas fmt::fmt)

# Makes a program or module run its CUDA code on the emulator. Call it after adding the sources.
# Source properties belong to a directory: create the target in one where nvcc has no use for them.
function(glmsweep_emulate target)
  set(emulator_dir "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  get_target_property(host_sources ${target} SOURCES)
  set(device_sources ${host_sources})
  list(FILTER device_sources INCLUDE REGEX "\\.cu$")
  list(FILTER host_sources EXCLUDE REGEX "\\.cu$")

  set(options
    -include "${emulator_dir}/device_code.hpp"
    -fsanitize=thread,bounds -fno-sanitize-recover=bounds
    --param=tsan-instrument-func-entry-exit=0 -fno-plt # for speed
    -O1 -g1 # higher levels merge and move the accesses that are to be checked
    -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -fno-lto
    -U_FORTIFY_SOURCE
    -Wno-unknown-pragmas)
  set_source_files_properties(${device_sources} TARGET_DIRECTORY ${target} PROPERTIES
    LANGUAGE CXX
    COMPILE_OPTIONS "${options}"
    INCLUDE_DIRECTORIES "${emulator_dir}/cccl_headers")
  target_include_directories(${target} PRIVATE "${emulator_dir}/nvtx_headers")
  # CUDA 13 keeps Thrust in a folder of its own.
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE thrust_dirs)
  target_include_directories(${target} SYSTEM PRIVATE ${thrust_dirs})

  # Of the copies of an inline function, the linker keeps the first: the instrumented one must lead.
  # A unity source would come before it. -Bsymbolic stops another library's copy from replacing it.
  set_property(TARGET ${target} PROPERTY UNITY_BUILD OFF)
  set_property(TARGET ${target} PROPERTY SOURCES ${device_sources} ${host_sources})
  target_link_options(${target} PRIVATE
    LINKER:-Bsymbolic LINKER:--no-undefined LINKER:--wrap=memcpy,--wrap=memmove,--wrap=memset)
  target_link_libraries(${target} PRIVATE glmsweep_emulator)
endfunction()

add_subdirectory(tests)
