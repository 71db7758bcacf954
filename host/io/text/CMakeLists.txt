target_sources(glmsweep_read PRIVATE
  cell.cpp columns.cpp recalled_options.cpp row_reader.cpp table_layout.cpp
  table_sample.cpp text_file.cpp totals.cpp unicode.cpp)
