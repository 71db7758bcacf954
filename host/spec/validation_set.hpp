// The rows of Options::validation_set, on the host and checked against the training rows.
#pragma once

#include "host/arrays/row_extras.hpp"
#include "host/spec/target.hpp"

namespace glmsweep::detail {

class ValidationSet {
 public:
  /// Throws InputError unless models of `training`, with this many features, can be scored on them.
  ValidationSet(const Dataset& given, const Target& training, Index features, void* stream);

  /// The offset includes any exposure.
  Dataset rows() const { return {x_.view(), y_.view(), weights_.view(), extras_.view()}; }
  const Target& target() const { return target_; }

 private:
  OnHost x_;
  OnHost y_;
  OnHost weights_;
  ExtrasOnHost extras_;
  Target target_;
};

}  // namespace glmsweep::detail
