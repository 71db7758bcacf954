find_package(nlohmann_json REQUIRED)

target_sources(sweep_tests PRIVATE
  awkward_models_test.cpp outside_tables_test.cpp standard_errors_test.cpp)
target_link_libraries(sweep_tests PRIVATE nlohmann_json::nlohmann_json)
target_sources(engine_tests PRIVATE distributions_test.cpp)
if(TARGET ranks_tests)
  target_sources(ranks_tests PRIVATE ranks_test.cpp)
endif()
