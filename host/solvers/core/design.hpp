// One target's problem on some terms, with the statistics that every method starts from.
#pragma once

#include "host/solvers/core/null_model.hpp"
#include "host/solvers/core/outliers.hpp"

namespace glmsweep::detail {

class Design {
 public:
  /// On the first `terms` terms. With `grams`, the moments have Gram matrices of that precision.
  /// Throws InputError if the rows are not finite or the target is out of range.
  Design(const Problem& problem, Index terms, std::optional<Precision> grams = {});
  Design(const Design&) = delete;
  Design& operator=(const Design&) = delete;

  /// These two have no Gram matrices. One takes another column of y, and the other some terms,
  /// which ascend.
  Design(const Design& other, Index target);
  Design(const Design& other, std::span<const Index> kept);
  Design with_target(Index target) const { return {*this, target}; }
  Design with_terms(std::span<const Index> kept) const { return {*this, kept}; }

  const Problem& problem() const { return problem_; }
  Index terms() const { return moments_.size() - kTileExtras; }
  const Moments& moments() const { return moments_; }
  /// One for each split, the fit to all rows last.
  std::span<const Scaling> scalings() const { return scalings_; }
  std::span<const OutlyingTerm> outlying() const { return outlying_; }
  const NullModel& null_model(Index split) const { return nulls_[split]; }
  /// For multinomial: each class's share of a split's training weight.
  std::span<const double> class_shares(Index split) const {
    return std::span(class_shares_).subspan(split * problem_.outputs(), problem_.outputs());
  }

  /// Whether a multinomial split has no training rows of some class.
  bool lacks_class(Index split) const {
    return problem_.outputs() > 1 && std::ranges::count(class_shares(split), 0.0) > 0;
  }

 private:
  void measure(Index terms, std::optional<Precision> grams);

  DesignMatrix matrix_;
  Problem problem_;
  Moments moments_;
  std::vector<Scaling> scalings_;
  std::vector<OutlyingTerm> outlying_;
  std::vector<double> class_shares_;
  std::vector<NullModel> nulls_;
};

/// Designs that differ in their target or its shuffle, and share their products with the rows. With
/// S splits, replicate r is split r % S of design r / S.
class Designs {
 public:
  /// The design that is given must outlive these.
  Designs(const Design& only) : all_{&only} {}  // NOLINT(google-explicit-constructor)
  /// `count` columns of y from `first`.
  Designs(const Design& any, Index first, Index count);
  Designs with_terms(std::span<const Index> kept) const;
  /// Some of these, which must outlive the result.
  Designs part(Index first, Index count) const {
    Designs some;
    some.are_shuffles_ = are_shuffles_;
    some.all_.assign(all_.begin() + first, all_.begin() + first + count);
    return some;
  }

  Index size() const { return std::ssize(all_); }
  const Design& operator[](Index k) const { return *all_[k]; }
  /// Whether they are all shuffles of one target.
  bool are_shuffles() const { return are_shuffles_; }
  /// That of the first.
  const Problem& problem() const { return all_.front()->problem(); }

  Index replicates() const { return size() * problem().splits(); }
  Index target_of(Index replicate) const { return replicate / problem().splits(); }
  Index split_of(Index replicate) const { return replicate % problem().splits(); }
  Replicate replicate(Index number) const {
    return (*this)[target_of(number)].problem().replicate(split_of(number));
  }

 private:
  Designs() = default;
  void add(std::shared_ptr<const Design> design);

  bool are_shuffles_ = false;
  std::vector<const Design*> all_;
  std::vector<std::shared_ptr<const Design>> owned_;
};

/// Throws InputError unless the squared errors of a gaussian target with this spread fit in
/// float64.
void check_target_range(double sd);

}  // namespace glmsweep::detail
