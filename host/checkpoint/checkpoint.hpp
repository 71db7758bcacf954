// Saves a sweep's finished parts, and gives back those of an earlier attempt. Nothing is copied
// until a save is due: each layer of the sweep then adds what it has finished since the last.
#pragma once

#include <chrono>
#include <map>

#include "host/base/archive.hpp"
#include "host/checkpoint/part_file.hpp"

namespace glmsweep::detail {

class Checkpoint {
 public:
  /// With SparseHash::as_dense it is asked only if the parts to resume are of other data: the same
  /// file may have been read as a dense matrix when they were saved.
  using Measure = std::function<Fingerprint(SparseHash)>;

  /// fingerprint() is called once: here if there are several ranks or parts to resume, and else
  /// only if there comes a save. Throws InputError if the folder cannot be written, or its parts
  /// are of another sweep.
  Checkpoint(const Checkpointing& settings, Measure fingerprint, bool writes, Collective& ranks,
             std::vector<std::string>& warnings);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint() { ranks_.on_peer_failure({}); }

  /// Calls read(archive) for each record of an earlier attempt that has this key.
  void find(const RecordKey& key, const std::function<void(Archive&)>& read) const;

  /// Says that the sweep leaves out powers of indicators. Its records then take kinds of their own,
  /// apart from those of a release that fitted such powers. find_unreduced() reads the latter.
  void mark_terms_as_reduced() { has_reduced_terms_ = true; }
  void find_unreduced(const RecordKey& key, const std::function<void(Archive&)>& read) const;

  /// While it lives, each save calls it. Those made last are called first.
  class Saver {
   public:
    Saver(Checkpoint& checkpoint, std::function<void()> add_records) : checkpoint_(checkpoint) {
      checkpoint.savers_.push_back(std::move(add_records));
    }
    Saver(const Saver&) = delete;
    Saver& operator=(const Saver&) = delete;
    ~Saver() { checkpoint_.savers_.pop_back(); }

   private:
    Checkpoint& checkpoint_;
  };
  /// For a Saver to call.
  void add(const RecordKey& key, Archive archive);

  /// A save that fails costs the sweep nothing but a warning.
  void save();
  void save_if_due();
  /// A cancelled sweep returns no warnings, so this throws DeviceError if some save has failed.
  void save_to_stop();

 private:
  using Clock = std::chrono::steady_clock;

  const Fingerprint& fingerprint();
  void check_folder() const;
  void read_parts();
  RecordKey as_stored(RecordKey key) const;
  void read_records(const RecordKey& stored, const std::function<void(Archive&)>& read) const;

  const Checkpointing& settings_;
  Measure measure_fingerprint_;
  std::optional<Fingerprint> fingerprint_;
  bool writes_;
  bool has_reduced_terms_ = false;
  Collective& ranks_;
  std::vector<std::string>& warnings_;
  std::multimap<RecordKey, RecordPlace> records_;
  /// Files that the next save removes, unless they are sound parts of this same sweep.
  std::vector<std::filesystem::path> stale_;
  std::vector<std::function<void()>> savers_;
  std::optional<PartWriter> part_;
  std::string failure_;
  Clock::time_point start_ = Clock::now();
  /// In seconds from the start.
  double next_save_;
};

}  // namespace glmsweep::detail
