// What a sweep needs of memory, and how its budget is divided, before any of it is allocated.
#pragma once

#include "host/select/metrics.hpp"

#include <string>
#include <vector>

#include "host/spec/validation.hpp"
#include "kernels/backend.hpp"

namespace glmsweep::detail {

/// The doubles in each of a Result's large arrays. Counts are doubles here, so that absurd ones do
/// not overflow.
struct KeptSizes {
  double path = 0;
  double fold_path = 0;
  double folds = 0;
  double predictions = 0;
  /// The models, over all targets, of a path that is kept by its non-zeros instead.
  double listed_path = 0;
  double listed_fold_path = 0;
};

/// What a sweep's memory depends on of x, beside its rows and terms.
struct FormOfX {
  bool was_given_sparse = false;
  /// The bytes of the copies that the host has made.
  double copies = 0;
  /// If the arithmetic is sparse: the entries on all ranks, and on this one.
  std::optional<Index> entries = {};
  Index own_entries = 0;
};

/// Solvers report the default score on their own rows, from which r2 follows. Other scores and
/// predictions come from the models' coefficients.
bool needs_coefficients(const Options& options, const Target& target,
                        const ValidationPlan& validation);

struct MemoryPlan {
  /// The most that the back end may hold, and the part that is left for tiles and batches.
  Index limit = 0;
  Index flexible = 0;
  /// Whether x has no room; see Placement.
  bool streams = false;
  Index window_bytes = 0;
};

class MemoryNeeds {
 public:
  /// `target` has all rows, of which no rank solves on more than `own_rows`.
  MemoryNeeds(const Options& options, const Target& target, std::span<const GridPath> grid,
              const ValidationPlan& validation, Index own_rows, int threads, const FormOfX& x = {});

  const KeptSizes& kept() const { return kept_; }
  /// Whether there is room planned for the folds' models.
  bool holds_folds() const { return holds_folds_; }
  /// These two throw a DeviceError with the size that is needed, and name its largest part.
  void require_host(Index free_bytes) const;
  MemoryPlan divide(Index budget, const MatrixView& x, bool is_on_cpu) const;

 private:
  /// A demand on the GPU is one that the CPU meets from the host's own copy.
  enum class Place { host, device, gpu, batches };
  struct Demand {
    Place place;
    double doubles;
    std::string what;
  };

  void add_kept(const Options& options, const Target& target, std::span<const GridPath> grid,
                const ValidationPlan& validation, bool may_list);
  void add_replicates(const Options& options, const Target& target, std::span<const GridPath> grid);
  void add_validation_set(const ValidationSet& set, std::span<const GridPath> grid);
  void add_copies(const FormOfX& x, std::span<const GridPath> grid);
  double bytes_in(Place place) const;

  int threads_;
  bool holds_folds_;
  KeptSizes kept_;
  std::vector<Demand> demands_;
};

}  // namespace glmsweep::detail
