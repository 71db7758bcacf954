# The Python package. The module targets the stable ABI, so one build serves every Python from 3.10.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

nanobind_add_module(_engine BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS
  frames.cpp module.cpp ../c_api/named_options.cpp)
target_link_libraries(_engine PRIVATE glmsweep_io OpenMP::OpenMP_CXX)

# With python/ on PYTHONPATH, the build tree is the package.
set(package "${PROJECT_BINARY_DIR}/python/glmsweep")
set_target_properties(_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/glmsweep" glmsweep/*.py* glmsweep/py.typed)
foreach(source IN LISTS sources)
  configure_file("glmsweep/${source}" "${package}/${source}" COPYONLY)
endforeach()

if(TARGET glmsweep_cli)
  # The command as the wheel has it, for the tests: a script that starts the program in the package.
  file(READ command.py script)
  string(REPLACE "#!python" "#!${Python_EXECUTABLE}" script "${script}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS command.py)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/python/bin/glmsweep" CONTENT "${script}"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
  file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/glmsweep" "${package}/glmsweep" SYMBOLIC)
endif()

if(SKBUILD)
  # A wheel holds no symbolic links.
  set_property(TARGET glmsweep PROPERTY SOVERSION)
  foreach(library _engine glmsweep glmsweep_cuda glmsweep_libcsv)
    if(TARGET ${library})
      install(TARGETS ${library} LIBRARY DESTINATION glmsweep COMPONENT python)
    endif()
  endforeach()
  if(TARGET glmsweep_cuda)
    # Where pip puts NVIDIA's libraries. Any that PyTorch has loaded already are used instead.
    set_property(TARGET glmsweep_cuda APPEND PROPERTY INSTALL_RPATH
      "$ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib")
  endif()
  if(TARGET glmsweep_cli)
    set_property(TARGET glmsweep_cli PROPERTY INSTALL_RPATH "$ORIGIN")
    install(TARGETS glmsweep_cli RUNTIME DESTINATION glmsweep COMPONENT python)
    install(PROGRAMS command.py RENAME glmsweep DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT python)
  endif()
  if(GLMSWEEP_WHEEL_LICENCES)
    install(DIRECTORY "${GLMSWEEP_WHEEL_LICENCES}/" DESTINATION glmsweep/licences COMPONENT python)
  endif()
endif()
