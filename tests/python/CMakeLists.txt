find_package(Python REQUIRED COMPONENTS Interpreter)
set(pytest "${Python_EXECUTABLE}" -B -m pytest -q -p no:cacheprovider)
set(settings "PYTHONPATH=${PROJECT_BINARY_DIR}/python" GLMSWEEP=$<TARGET_FILE:glmsweep_cli>
  "GLMSWEEP_SCRIPT=${PROJECT_BINARY_DIR}/python/bin/glmsweep")

add_test(NAME python.cpu COMMAND ${pytest} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(python.cpu PROPERTIES LABELS python COST 50 ENVIRONMENT "${settings}")
if(TARGET glmsweep_cuda_emulated)
  list(APPEND settings GLMSWEEP_CUDA_MODULE=$<TARGET_FILE:glmsweep_cuda_emulated> GLMSWEEP_TEST_DEVICE=cuda)
  add_test(NAME python.emulated COMMAND ${pytest} test_answers.py test_peers.py
    test_sparse.py::test_a_wide_classifier_is_that_of_scikit_learn test_gpu_arrays.py
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(python.emulated PROPERTIES LABELS "python;emulated" ENVIRONMENT "${settings}")
endif()
