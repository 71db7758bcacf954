# The glmsweep command.

find_package(CLI11 2.1 REQUIRED)

add_executable(glmsweep_cli
  address_limit.cpp arguments.cpp fit.cpp fit_options.cpp interruption.cpp
  launch.cpp main.cpp nearest_word.cpp predict.cpp progress.cpp terminal.cpp)
target_link_libraries(glmsweep_cli PRIVATE
  glmsweep::glmsweep glmsweep_host_limits glmsweep_io glmsweep_ranks CLI11::CLI11 fmt::fmt)
# None of this is hot, and CLI11 takes long to optimise.
target_compile_options(glmsweep_cli PRIVATE "$<$<CONFIG:Release>:-O1>")

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(glmsweep_cli PROPERTIES OUTPUT_NAME glmsweep)
set_property(TARGET glmsweep_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS glmsweep_cli RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
