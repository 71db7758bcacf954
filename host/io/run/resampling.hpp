// Readings of a result's resampling that the files, the summary and the report share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/io/run/run.hpp"

namespace glmsweep::io {

/// The target with the least family-wise p-value, or the first of several such.
Index most_predictable_target(const Permutations& permutations);

/// The p-value of the test that no target is predictable. With one target it is that target's own.
double overall_p_value(const Permutations& permutations);

/// Whether the term's highest frequency reaches the threshold.
bool is_stable(const Stability& stability, Index term);
Index count_stable(const Stability& stability);

/// The share of half-samples that select the term at this point.
double frequency_at(const Stability& stability, Index point, Index term);

/// Up to `most` terms, by their highest frequency and then by their frequency at Stability::point.
std::vector<Index> most_stable_terms(const Stability& stability, Index most);

/// The bootstrap's intervals in the form of Inference::rows, with no statistic or p-value. As
/// there, an intercept has a row only if the model has one.
std::vector<InferenceRow> bootstrap_rows(const Run& run);

/// The standard deviation of a row's term, by which its coefficient is standardised.
double term_scale(const Result& result, const InferenceRow& row);

/// Up to `most` rows of the first target, with the largest standardised coefficient first. The
/// intercepts are left out.
std::vector<InferenceRow> largest_rows(const Result& result, std::span<const InferenceRow> rows,
                                       Index most);

/// For display: the row's term, and with several outputs its class or target.
std::string row_label(const Run& run, const InferenceRow& row);

}  // namespace glmsweep::io
