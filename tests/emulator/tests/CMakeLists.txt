# The emulator's own tests: correct programs pass, and each planted bug gets its message.

find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
include(GoogleTest)

# The plain source comes first on purpose: see sample_module.hpp.
add_library(emulator_sample_module MODULE sample_module_host.cpp sample_module.cu)
glmsweep_emulate(emulator_sample_module)

add_executable(emulator_tests
  cublas_test.cpp
  cusolver_test.cpp
  kernel_test.cu
  main.cpp
  module_test.cpp
  runtime_test.cpp
  thrust_test.cu)
glmsweep_emulate(emulator_tests)
target_link_libraries(emulator_tests PRIVATE GTest::gtest Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(emulator_tests emulator_sample_module)
target_compile_definitions(emulator_tests PRIVATE
  SAMPLE_MODULE_PATH="$<TARGET_FILE:emulator_sample_module>")
gtest_discover_tests(emulator_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS emulator)
