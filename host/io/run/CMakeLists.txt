target_sources(glmsweep_io PRIVATE
  csv_files.cpp model_json.cpp resampling.cpp resampling_files.cpp rows_to_predict.cpp
  run_json.cpp)
