// The value of --class-weight.
#pragma once

#include "glmsweep/options.hpp"
#include "host/io/input/schema.hpp"

namespace glmsweep::io {

/// `value` is "balanced" or "LABEL=W,LABEL=W", with the labels as the data writes them. Throws
/// InputError. The sweep checks that a label which is a number is a class.
ClassWeights read_class_weights(const std::string& value, const Variable& target);

}  // namespace glmsweep::io
