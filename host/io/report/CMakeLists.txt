target_sources(glmsweep_io PRIVATE
  axis.cpp chart.cpp input_summary.cpp interval_figures.cpp model_figures.cpp page.cpp
  resampling_figures.cpp resampling_summary.cpp score_figures.cpp solver_figures.cpp summary.cpp
  summary_text.cpp)
