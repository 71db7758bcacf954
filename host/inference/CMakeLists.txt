target_sources(glmsweep_engine PRIVATE
  caveats.cpp distributions.cpp families.cpp host_matrix.cpp inference.cpp likelihood.cpp
  partial_likelihood.cpp polish.cpp sandwich.cpp standard_rows.cpp target_fit.cpp term_basis.cpp)
