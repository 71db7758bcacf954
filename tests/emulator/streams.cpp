#include "streams.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "device_memory.hpp"
#include "failure.hpp"

// What a cudaStream_t points to. It only gives each stream an address of its own.
struct CUstream_st {};  // NOLINT(readability-identifier-naming)

namespace glmsweep::emulator {
namespace {

std::vector<char> snapshot(const void* source, std::size_t size) {
  const auto* bytes = static_cast<const char*>(source);
  return {bytes, bytes + size};
}

}  // namespace

Streams& Streams::instance() {
  static auto* streams = new Streams;  // never destroyed: static objects may use a stream late
  return *streams;
}

cudaStream_t Streams::create(bool non_blocking) {
  auto* stream = new CUstream_st;
  streams_[stream].non_blocking = non_blocking;
  return stream;
}

void Streams::destroy(cudaStream_t stream) {
  if (stream == nullptr) fail("cudaStreamDestroy: the default stream cannot be destroyed");
  require_live("cudaStreamDestroy", stream);
  streams_.erase(stream);  // this does not synchronise, so its downloads never arrive
  delete stream;
}

void Streams::require_live(std::string_view name, cudaStream_t stream) const {
  if (!streams_.contains(stream)) fail("{}: not a live stream", name);
}

void Streams::submit(std::string_view name, cudaStream_t stream) {
  require_live(name, stream);
  Stream& state = streams_.at(stream);
  // Mixing the two is how a forgotten stream argument or cublasSetStream shows.
  for (const auto& [other, other_state] : streams_) {
    const bool unordered =
        (stream == nullptr && other_state.non_blocking) || (other == nullptr && state.non_blocking);
    if (unordered && other_state.completed < other_state.submitted) {
      fail("{}: work on the default stream is not ordered with a non-blocking stream's", name);
    }
  }
  for (Upload& upload : uploads_) {
    upload.set_hidden(upload.stream != stream && state.follows[upload.stream] < upload.ticket);
  }
  state.submitted = ++last_ticket_;
}

void Streams::wait(cudaStream_t stream, cudaStream_t other, Ticket ticket) {
  require_live("cudaStreamWaitEvent", stream);
  Ticket& followed = streams_.at(stream).follows[other];
  followed = std::max(followed, ticket);
}

void Streams::note_upload(cudaStream_t stream, AddressRange destination) {
  uploads_.push_back({stream, last_ticket_, destination});
}

void Streams::forget_uploads(AddressRange memory) {
  const auto is_inside = [&](const Upload& upload) { return memory.contains(upload.destination); };
  for (Upload& upload : uploads_) {
    if (is_inside(upload)) upload.set_hidden(false);
  }
  std::erase_if(uploads_, is_inside);
}

void Streams::Upload::set_hidden(bool hidden) {
  if (std::exchange(is_hidden, hidden) == hidden) return;
  std::fill_n(DeviceMemory::instance().states(destination.begin), destination.size,
              hidden ? ByteState::kUninitialised : ByteState::kInitialised);
}

template <class Predicate>
void Streams::finish_copies(cudaStream_t stream, Predicate should_finish) {
  std::deque<PendingCopy>& copies = streams_.at(stream).copies;
  for (const PendingCopy& copy : copies) {
    if (should_finish(copy)) copy.finish();
  }
  std::erase_if(copies, should_finish);
}

void Streams::complete(cudaStream_t stream, Ticket ticket) {
  if (!streams_.contains(stream)) return;  // an event may outlive its stream
  finish_copies(stream, [&](const PendingCopy& copy) { return copy.ticket <= ticket; });
  const auto has_arrived = [&](const Upload& upload) {
    return upload.stream == stream && upload.ticket <= ticket;
  };
  for (Upload& upload : uploads_) {
    if (has_arrived(upload)) upload.set_hidden(false);
  }
  std::erase_if(uploads_, has_arrived);
  Ticket& completed = streams_.at(stream).completed;
  completed = std::max(completed, ticket);
}

void Streams::watch_pinned_upload(cudaStream_t stream, const void* source, std::size_t size) {
  // The stream's earlier downloads into this buffer arrive before it is read.
  finish_copies(stream, [&](const PendingCopy& copy) {
    return copy.destination != nullptr && copy.host().overlaps({address_of(source), size});
  });
  streams_.at(stream).copies.push_back({last_ticket_, source, nullptr, snapshot(source, size)});
}

void Streams::defer_download(cudaStream_t stream, void* destination, const void* source,
                             std::size_t size) {
  // The stream's earlier uploads from this buffer are over before it is written.
  finish_copies(stream, [&](const PendingCopy& copy) {
    return copy.source != nullptr && copy.host().overlaps({address_of(destination), size});
  });
  streams_.at(stream).copies.push_back(
      {last_ticket_, nullptr, destination, snapshot(source, size)});
  std::memset(destination, kPoisonByte, size);
}

bool Streams::has_pending_copy(AddressRange host) const {
  for (const auto& [stream, state] : streams_) {
    for (const PendingCopy& copy : state.copies) {
      if (copy.host().overlaps(host)) return true;
    }
  }
  return false;
}

void Streams::PendingCopy::finish() const {
  if (destination != nullptr) {
    std::memcpy(destination, bytes.data(), bytes.size());
  } else if (std::memcmp(source, bytes.data(), bytes.size()) != 0) {
    fail("pinned memory was overwritten before its upload was synchronised");
  }
}

}  // namespace glmsweep::emulator
