# glmsweep_io: the files that glmsweep reads and writes.

find_package(nlohmann_json 3.9 REQUIRED)

add_library(glmsweep_io STATIC
  cell.cpp columns.cpp data_file.cpp file.cpp grid.cpp groups.cpp input.cpp matrix.cpp npy.cpp
  npy_header.cpp penalty_factors.cpp row_reader.cpp run_destination.cpp run_folder.cpp run_json.cpp
  run_tables.cpp table.cpp table_layout.cpp test_set.cpp)
target_include_directories(glmsweep_io PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(glmsweep_io
  PUBLIC glmsweep::glmsweep
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

find_library(GLMSWEEP_LIBCSV csv)
find_path(GLMSWEEP_LIBCSV_INCLUDE_DIR csv.h)
if(GLMSWEEP_LIBCSV AND GLMSWEEP_LIBCSV_INCLUDE_DIR)
  # A conda compiler has its own system root, and does not see a header in the machine's.
  include(CheckIncludeFileCXX)
  set(CMAKE_REQUIRED_INCLUDES "${GLMSWEEP_LIBCSV_INCLUDE_DIR}")
  check_include_file_cxx(csv.h GLMSWEEP_SEES_LIBCSV)
endif()
if(GLMSWEEP_SEES_LIBCSV)
  target_include_directories(glmsweep_io SYSTEM PRIVATE "${GLMSWEEP_LIBCSV_INCLUDE_DIR}")
  target_link_libraries(glmsweep_io PRIVATE "${GLMSWEEP_LIBCSV}")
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
  target_link_libraries(glmsweep_io PRIVATE glmsweep_libcsv)
  install(TARGETS glmsweep_libcsv LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
