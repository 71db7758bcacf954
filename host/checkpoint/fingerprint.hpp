// Hashes of all that decides a sweep's result, and of nothing that only decides how it is reached.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "host/comm/collective.hpp"
#include "host/spec/validation.hpp"

namespace glmsweep::detail {

using Fingerprint = std::array<std::uint64_t, 5>;
/// What each hash covers.
inline constexpr std::array<const char*, 5> kFingerprintParts = {
    "data, weights, offsets or strata",
    "family or its parameter, class weights, intercept or standardisation",
    "grid, penalty factors, bounds, groups or bands", "validation, seed, metric or selection",
    "solver, precision, tolerance or iteration limit"};

/// XXH3, 64 bits. A zero hashes alike with either sign.
std::uint64_t hash_values(std::span<double> values, std::uint64_t seed = 0);

/// The data's hash is left 0. The grid's automatic lists are still empty.
Fingerprint fingerprint_options(const Options& options, const Target& target,
                                std::span<const GridPath> grid, Metric metric);

/// A sparse row hashes by its stored entries, or as the dense row that it stands for.
enum class SparseHash { of_entries, as_dense };

/// `room` is scratch.
std::uint64_t hash_row(const MatrixView& rows, Index row, std::uint64_t seed,
                       std::vector<double>& room, SparseHash kind = SparseHash::of_entries);

/// The sum over all ranks of a hash of each row's number and its values in these views, which start
/// at row `first`. So it depends on neither layout nor ranks.
std::uint64_t hash_rows(std::span<const MatrixView> views, Index first, int threads,
                        Collective& ranks, SparseHash kind = SparseHash::of_entries);

/// A hash as two doubles, for Collective.
inline std::vector<double> as_doubles(std::span<const std::uint64_t> hashes) {
  std::vector<double> halves;
  for (const std::uint64_t hash : hashes) {
    halves.insert(halves.end(),
                  {static_cast<double>(hash >> 32), static_cast<double>(hash << 32 >> 32)});
  }
  return halves;
}
inline std::vector<std::uint64_t> as_hashes(std::span<const double> halves) {
  std::vector<std::uint64_t> hashes;
  for (size_t k = 0; k < halves.size(); k += 2) {
    hashes.push_back(static_cast<std::uint64_t>(halves[k]) << 32 |
                     static_cast<std::uint64_t>(halves[k + 1]));
  }
  return hashes;
}

}  // namespace glmsweep::detail
