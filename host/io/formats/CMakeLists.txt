target_sources(glmsweep_read PRIVATE
  data_file.cpp frame.cpp levels.cpp libsvm.cpp matrix.cpp matrix_market.cpp npy.cpp npy_header.cpp
  npz.cpp number_reader.cpp parquet.cpp plain_rows.cpp table.cpp text_table.cpp)
