target_sources(glmsweep_read PRIVATE
  class_weights.cpp column_match.cpp events.cpp feature_names.cpp
  feature_values.cpp grid.cpp input.cpp new_rows.cpp roles.cpp row_values.cpp schema.cpp
  variables.cpp)
