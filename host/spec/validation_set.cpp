#include "host/spec/validation_set.hpp"

#include <fmt/format.h>

#include "glmsweep/errors.hpp"
#include "host/arrays/checks.hpp"
#include "host/base/batches.hpp"

namespace glmsweep::detail {

ValidationSet::ValidationSet(const Dataset& given, const Target& training, Index features,
                             void* stream) try
    : x_(off_gpu(given.x(), stream)),
      y_(given.y(), "y", stream),
      weights_(given.weights(), "weights", stream),
      extras_(given.extras(), stream),
      target_(Outcomes::of(rows()), training.spec(), training.classes()) {
  if (target_.rows() == 0) throw InputError("x has no rows");
  const auto match = [](const char* name, Index own, Index wanted) {
    if (own == wanted) return;
    throw InputError(
        fmt::format("{} has {} columns, but that of the training rows has {}", name, own, wanted));
  };
  match("x", x_.view().columns(), features);
  match("y", target_.targets(), training.targets());
  if (target_.has_offsets() != training.has_offsets()) {
    throw InputError(training.has_offsets()
                         ? "there is no offset or exposure, although the training rows have one"
                         : "there is an offset or exposure, although the training rows have none");
  }
  const auto is_event = [&](Index row) {
    return target_.weight(row) > 0 && target_.kind(row) == 1;
  };
  if (target_.traits().is_survival && std::ranges::none_of(sequence(target_.rows()), is_event)) {
    throw InputError("every row is censored, but a score needs an event");
  }
  check_finite(x_.view(), "x");
} catch (const InputError& error) {
  throw InputError(fmt::format("in the validation set, {}", error.what()));
}

}  // namespace glmsweep::detail
