// What the host may assume about asynchronous work. The device's side of every operation happens
// at once, in the order of the calls; the host's side of a copy waits for a synchronisation.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string_view>
#include <vector>

#include "address_range.hpp"

namespace glmsweep::emulator {

// Operations are numbered in the order of submission, across all streams.
using Ticket = std::uint64_t;

class Streams {
 public:
  static Streams& instance();

  cudaStream_t create(bool non_blocking);
  void destroy(cudaStream_t stream);
  void require_live(std::string_view name, cudaStream_t stream) const;

  // Announces an operation, which `name` describes in messages.
  void submit(std::string_view name, cudaStream_t stream);
  Ticket last_ticket() const { return last_ticket_; }
  // Finishes the stream's operations up to and including `ticket`.
  void complete(cudaStream_t stream, Ticket ticket);

  // The later operations of `stream` follow those of `other` up to `ticket`.
  void wait(cudaStream_t stream, cudaStream_t other, Ticket ticket);
  // For memory that is freed. cudaFree waits for the device, so it forgets those of all memory.
  void forget_uploads(AddressRange memory);

  // These three apply to the operation submitted last.
  // Until it waits for this upload, another stream finds `destination` uninitialised.
  void note_upload(cudaStream_t stream, AddressRange destination);
  // The device may read `source` at any time up to the synchronisation, so it must not change.
  void watch_pinned_upload(cudaStream_t stream, const void* source, std::size_t size);
  // `destination` holds poison up to the synchronisation. Needs a DeviceAccess.
  void defer_download(cudaStream_t stream, void* destination, const void* source, std::size_t size);

  bool has_pending_copy(AddressRange host) const;

 private:
  struct PendingCopy {
    Ticket ticket;
    const void* source;  // of an upload, or null
    void* destination;   // of a download, or null
    std::vector<char> bytes;

    AddressRange host() const {
      return {address_of(source != nullptr ? source : destination), bytes.size()};
    }
    void finish() const;
  };

  struct Upload {
    cudaStream_t stream;
    Ticket ticket;
    AddressRange destination;
    bool is_hidden = false;

    void set_hidden(bool hidden);
  };

  struct Stream {
    bool non_blocking = false;
    Ticket submitted = 0;
    Ticket completed = 0;
    std::deque<PendingCopy> copies;
    std::map<cudaStream_t, Ticket> follows;
  };

  template <class Predicate>
  void finish_copies(cudaStream_t stream, Predicate should_finish);

  std::map<cudaStream_t, Stream> streams_{{nullptr, {}}};  // null is the default stream
  std::vector<Upload> uploads_;
  Ticket last_ticket_ = 0;
};

}  // namespace glmsweep::emulator
