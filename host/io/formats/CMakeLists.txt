target_sources(glmsweep_read PRIVATE
  data_file.cpp frame.cpp levels.cpp libsvm.cpp matrix_market.cpp npz.cpp
  number_reader.cpp parquet.cpp plain_rows.cpp table.cpp text_table.cpp)
