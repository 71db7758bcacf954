#include "host/comm/collective.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "glmsweep/errors.hpp"
#include "host/base/modules.hpp"

namespace glmsweep::detail {

const MpiModule& mpi_module() {
  static const MpiModule& module =
      load_module<MpiModule>("MPI", "it needs the MPI that glmsweep was built with");
  return module;
}

Collective::Collective(int communicator)
    : communicator_(mpi_module().open(communicator)), place_(communicator_->place()) {
  if (ranks() == 1) communicator_.reset();
}

void Collective::run(const std::function<void()>& work) {
  try {
    work();
    meet();
  } catch (const InputError& error) {
    fail(Intent::bad_input, error.what());
    throw;
  } catch (const Cancelled& error) {
    fail(Intent::cancelled, error.what());
    throw;
  } catch (const std::bad_alloc&) {
    fail(Intent::broken, "the host ran out of memory");
    throw;
  } catch (const std::exception& error) {
    fail(Intent::broken, error.what());
    throw;
  } catch (...) {
    fail(Intent::cancelled, "the progress callback threw an exception");
    throw;
  }
}

void Collective::fail(Intent kind, const char* message) {
  if (!communicator_ || is_over_) return;
  communicator_->raise_alarm();
  const std::string error = message;
  announce(kind, std::ssize(error), error);
}

std::vector<Index> Collective::announce(Intent intent, Index count, const std::string& error) {
  const std::array own = {static_cast<double>(intent), static_cast<double>(count)};
  std::vector<double> all(own.size() * ranks());
  communicator_->gather(own.data(), std::vector<Index>(ranks(), own.size()), all.data());
  std::vector<Intent> intents;
  std::vector<Index> counts;
  for (size_t k = 0; k < all.size(); k += own.size()) {
    intents.push_back(static_cast<Intent>(all[k]));
    counts.push_back(static_cast<Index>(all[k + 1]));
  }

  const auto failed = std::ranges::find_if(intents, [](Intent x) { return x > Intent::meet; });
  if (failed == intents.end()) {
    is_over_ = std::ranges::count(intents, intent) < ranks() ||
               (std::ranges::count(intents, Intent::gather) == 0 &&
                std::ranges::count(counts, count) < ranks());
    if (!is_over_) return counts;
    throw DeviceError("the ranks have fallen out of step; give all the same data and options");
  }
  is_over_ = true;
  const Index culprit = failed - intents.begin();
  std::vector<Index> lengths(ranks());
  lengths[culprit] = counts[culprit];
  std::vector<double> letters(lengths[culprit]);
  communicator_->gather(std::vector<double>(error.begin(), error.end()).data(), lengths,
                        letters.data());
  if (intent > Intent::meet) return {};

  const std::string message =
      fmt::format("rank {}: {}", culprit, std::string(letters.begin(), letters.end()));
  if (*failed == Intent::bad_input) throw InputError(message);
  if (on_peer_failure_) on_peer_failure_(*failed == Intent::cancelled);
  if (*failed == Intent::cancelled) throw Cancelled(message);
  throw DeviceError(message);
}

void Collective::meet() {
  if (communicator_) announce(Intent::meet, 0);
}

void Collective::heed_alarm() {
  if (communicator_ && communicator_->hears_alarm()) meet();
}

void Collective::reduce(std::span<double> values, Reduction reduction) {
  if (!communicator_) return;
  announce(static_cast<Intent>(reduction), std::ssize(values));
  communicator_->reduce(values, reduction);
  bytes_given_ += static_cast<Index>(values.size_bytes());
}

Index Collective::least(Index value) {
  std::array values = {static_cast<double>(value)};
  min(values);
  return communicator_ ? static_cast<Index>(values[0]) : value;
}

std::vector<double> Collective::all_gather(std::vector<double> values) {
  if (!communicator_) return values;
  const std::vector<Index> counts = announce(Intent::gather, std::ssize(values));
  std::vector<double> all(std::reduce(counts.begin(), counts.end()));
  meet();  // Some rank may have had no room.
  communicator_->gather(values.data(), counts, all.data());
  bytes_given_ += std::ssize(values) * Index{sizeof(double)};
  return all;
}

bool Collective::agree(const std::vector<double>& values) {
  const std::vector<double> all = all_gather(values);
  bool is_same = all.size() == values.size() * ranks();
  for (size_t k = 0; is_same && k < all.size(); ++k) is_same = all[k] == values[k % values.size()];
  return is_same;
}

}  // namespace glmsweep::detail
