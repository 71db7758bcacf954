// The text of model.json, which saved_model.hpp reads, and of run.json.
#pragma once

#include "host/io/run/run.hpp"

namespace glmsweep::io {

inline constexpr const char* kInterceptName = "(intercept)";

/// The name of each term, as scikit-learn writes them: "age", "age^2", "age weight".
std::string term_name(const Term& term, const Schema& schema);
std::vector<std::string> term_names(const Run& run);

std::string model_json(const Run& run);

/// `files` are the names of all files of the run.
std::string run_json(const Run& run, const std::vector<std::string>& files);

}  // namespace glmsweep::io
