// The terms on which all replicates are being solved, with one cache of their columns. The models
// stay on the device, as vectors of just those terms.
//
// One pass over all terms then gives each its KKT ratio |g_j| / (lambda w_j), with w_j its L1
// weight. A model is certified if no ratio outside the set is above 1. The ratios also choose the
// next set.
#pragma once

#include <optional>

#include "host/solvers/iterative/descent.hpp"

namespace glmsweep::detail {

class WorkingSet {
 public:
  /// For a store of `columns` models. The first two must outlive this. If the penalty selects no
  /// terms, the set is all of them.
  WorkingSet(const Designs& designs, const GridPath& path, Index columns);

  /// These two change with the set.
  Objective& objective() { return on_set_ ? on_set_->objective : *whole_; }
  const Store& store() const { return *store_; }
  /// On all terms.
  const Objective& whole() const { return *whole_; }
  bool has_all_terms() const { return !on_set_; }

  /// Puts vectors of all terms in the first columns, and starts the set with the terms that they
  /// use.
  void start(std::span<const double> vectors);
  /// Gives a certified model to a split that holds or lists its models.
  void write(Index column, ModelId id, Fits& fits, Index target);

  struct Screened {
    Measure at;
    bool lacks_terms;
  };
  /// Measures the certified models of these jobs on all terms.
  std::vector<Screened> screen(std::span<const Job> jobs);
  /// Adds the strongest terms whose ratio has been above `least` since the last renew().
  void grow(double least) { change(least, true); }
  /// The same, and drops the terms whose ratio has not.
  void renew(double least) { change(least, false); }

 private:
  struct OnSet {
    OnSet(const Designs& all, const GridPath& whole, std::span<const Index> terms);

    GridPath path;
    Objective objective;
  };

  /// What the pass over all terms needs for a batch of models.
  struct Screening {
    Screening(Objective& whole, Index models);

    GradientPass pass;
    Matrices points;
    Matrices ratios;
  };

  void change(double least, bool keeps_all);
  /// Carries the models over. `terms` ascend.
  void move_to(std::vector<Index> terms);
  /// For each of the terms `to` and then the intercept, its place in a block of `from`, or
  /// kOutside.
  std::vector<Index> places(std::span<const Index> to, std::span<const Index> from) const;
  void screen_batch(std::span<const Job> jobs, std::vector<Screened>& out);

  const Designs& designs_;
  const GridPath& path_;
  Backend& backend_;
  Index columns_;
  std::vector<Index> terms_;
  /// The terms that never join it. They are still measured for the certificate.
  std::vector<Index> barred_;
  std::optional<Objective> whole_;
  std::optional<OnSet> on_set_;
  std::optional<Store> store_;
  std::optional<Screening> screening_;
  /// The places of all terms in the set's blocks, on the host and on the device.
  std::vector<Index> places_;
  Buffer<Index> places_on_device_;
  Matrices largest_ratios_;
};

}  // namespace glmsweep::detail
