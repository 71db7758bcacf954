# The files of a saved model. The library has this part too, so it needs only headers beside fmt.
find_package(nlohmann_json 3.9 REQUIRED)
add_library(glmsweep_model_files STATIC
  formats/matrix.cpp formats/npy.cpp formats/npy_header.cpp input/family_json.cpp
  run/run_destination.cpp run/saved_model.cpp text/file.cpp text/pipes.cpp text/quoting.cpp)
target_include_directories(glmsweep_model_files PUBLIC
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(glmsweep_model_files
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json glmsweep_sparse_rows
  PRIVATE glmsweep_host_limits OpenMP::OpenMP_CXX)
target_sources(glmsweep PRIVATE run/model_folder.cpp)
target_link_libraries(glmsweep PRIVATE glmsweep_model_files)
if(NOT GLMSWEEP_COMMAND AND NOT GLMSWEEP_PYTHON)
  return()
endif()

find_package(FastFloat REQUIRED)
find_package(ZLIB REQUIRED)
find_library(GLMSWEEP_MINIZIP minizip REQUIRED)
find_path(GLMSWEEP_MINIZIP_INCLUDE_DIR minizip/unzip.h REQUIRED)
find_library(GLMSWEEP_UTF8PROC utf8proc REQUIRED)
find_path(GLMSWEEP_UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)

# The readers need only the library's headers, so that the fuzzer builds without the engine.
add_library(glmsweep_read STATIC run/kept_point.cpp)
target_link_libraries(glmsweep_read PUBLIC glmsweep_model_files
  PRIVATE glmsweep_host_limits FastFloat::fast_float OpenMP::OpenMP_CXX "${GLMSWEEP_MINIZIP}"
  "${GLMSWEEP_UTF8PROC}" ZLIB::ZLIB)
target_include_directories(glmsweep_read SYSTEM PRIVATE
  "${GLMSWEEP_MINIZIP_INCLUDE_DIR}" "${GLMSWEEP_UTF8PROC_INCLUDE_DIR}")

add_library(glmsweep_io STATIC run_folder.cpp)
target_link_libraries(glmsweep_io PUBLIC glmsweep_read glmsweep::glmsweep)
foreach(folder text formats input run report)
  add_subdirectory(${folder})
endforeach()

find_library(GLMSWEEP_LIBCSV csv)
find_path(GLMSWEEP_LIBCSV_INCLUDE_DIR csv.h)
if(GLMSWEEP_LIBCSV AND GLMSWEEP_LIBCSV_INCLUDE_DIR)
  # A conda compiler has its own system root, and does not see a header in the machine's.
  include(CheckIncludeFileCXX)
  set(CMAKE_REQUIRED_INCLUDES "${GLMSWEEP_LIBCSV_INCLUDE_DIR}")
  check_include_file_cxx(csv.h GLMSWEEP_SEES_LIBCSV)
endif()
if(GLMSWEEP_SEES_LIBCSV)
  target_include_directories(glmsweep_read SYSTEM PUBLIC "${GLMSWEEP_LIBCSV_INCLUDE_DIR}")
  target_link_libraries(glmsweep_read PUBLIC "${GLMSWEEP_LIBCSV}")
else()
  # conda-forge has no libcsv. It is under the LGPL, so it stays a shared library of its own.
  include(FetchContent)
  FetchContent_Declare(libcsv
    GIT_REPOSITORY https://github.com/rgamble/libcsv.git
    GIT_TAG b1d5212831842ee5869d99bc208a21837e4037d5  # 3.0.3
    SOURCE_SUBDIR not-its-own-build)
  FetchContent_MakeAvailable(libcsv)
  add_library(glmsweep_libcsv SHARED "${libcsv_SOURCE_DIR}/libcsv.c")
  target_include_directories(glmsweep_libcsv SYSTEM PUBLIC "${libcsv_SOURCE_DIR}")
  target_link_libraries(glmsweep_read PUBLIC glmsweep_libcsv)
  install(TARGETS glmsweep_libcsv LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
