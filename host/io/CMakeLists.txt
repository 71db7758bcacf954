find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(ZLIB REQUIRED)
find_library(GLMSWEEP_MINIZIP minizip REQUIRED)
find_path(GLMSWEEP_MINIZIP_INCLUDE_DIR minizip/unzip.h REQUIRED)

# The readers need only the library's headers, so that the fuzzer builds without the engine.
add_library(glmsweep_read STATIC
  formats/data_file.cpp formats/levels.cpp formats/libsvm.cpp formats/matrix.cpp
  formats/matrix_market.cpp formats/npy.cpp formats/npy_header.cpp formats/npz.cpp
  formats/number_reader.cpp formats/plain_rows.cpp formats/table.cpp
  formats/text_table.cpp
  input/class_weights.cpp input/column_match.cpp input/events.cpp input/family_json.cpp
  input/feature_names.cpp input/feature_values.cpp input/grid.cpp input/input.cpp
  input/new_rows.cpp input/roles.cpp input/row_values.cpp input/schema.cpp
  run/saved_model.cpp
  text/cell.cpp text/columns.cpp text/file.cpp text/row_reader.cpp text/table_layout.cpp
  text/table_sample.cpp text/text_file.cpp)
target_include_directories(glmsweep_read PUBLIC
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(glmsweep_read PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  glmsweep_sparse_rows
  PRIVATE glmsweep_host_limits FastFloat::fast_float OpenMP::OpenMP_CXX "${GLMSWEEP_MINIZIP}"
  ZLIB::ZLIB)
target_include_directories(glmsweep_read SYSTEM PRIVATE "${GLMSWEEP_MINIZIP_INCLUDE_DIR}")

add_library(glmsweep_io STATIC
  run_folder.cpp
  report/axis.cpp report/chart.cpp report/interval_figures.cpp report/model_figures.cpp
  report/page.cpp report/resampling_figures.cpp report/resampling_summary.cpp
  report/score_figures.cpp report/solver_figures.cpp report/summary.cpp
  run/csv_files.cpp run/model_json.cpp run/resampling.cpp run/resampling_files.cpp
  run/run_destination.cpp run/run_json.cpp)
target_link_libraries(glmsweep_io PUBLIC glmsweep_read glmsweep::glmsweep)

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
