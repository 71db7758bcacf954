target_sources(glmsweep_io PRIVATE
  axis.cpp chart.cpp confusion_figure.cpp input_summary.cpp interval_figures.cpp model_figures.cpp
  page.cpp predict_rows.cpp predictions.cpp resampling_figures.cpp resampling_summary.cpp
  residual_figures.cpp roc_figure.cpp score_figures.cpp solver_figures.cpp summary.cpp
  summary_text.cpp target_figures.cpp)
