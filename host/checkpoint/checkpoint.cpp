#include "host/checkpoint/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <ranges>
#include <utility>

#include "host/base/part_names.hpp"

namespace glmsweep::detail {
namespace {

bool is_of_sweep(const std::filesystem::path& file, const Fingerprint& fingerprint) {
  try {
    const std::optional<PartContents> part = read_part(file);
    return part && part->fingerprint == fingerprint && file.extension() == kPartExtension;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Checkpoint::Checkpoint(const Checkpointing& settings, Measure fingerprint, bool writes,
                       Collective& ranks, std::vector<std::string>& warnings)
    : settings_(settings),
      measure_fingerprint_(std::move(fingerprint)),
      writes_(writes && !settings.folder.empty()),
      ranks_(ranks),
      warnings_(warnings),
      next_save_(settings.seconds) {
  if (!(settings.seconds >= 0)) {
    throw InputError(
        fmt::format("the seconds between checkpoints must be 0 or more, not {}", settings.seconds));
  }
  if (settings.folder.empty()) {
    if (settings.resume) throw InputError("resuming needs a checkpoint folder");
    return;
  }
  if (writes_) check_folder();
  stale_ = list_parts(settings.folder);
  if (ranks.ranks() > 1) this->fingerprint();
  if (settings.resume) read_parts();
  ranks.on_peer_failure([this](bool is_cancelled) { is_cancelled ? save_to_stop() : save(); });
}

const Fingerprint& Checkpoint::fingerprint() {
  if (!fingerprint_) fingerprint_ = measure_fingerprint_(SparseHash::of_entries);
  return *fingerprint_;
}

void Checkpoint::check_folder() const {
  std::error_code error;
  std::filesystem::path folder = std::filesystem::absolute(settings_.folder, error);
  while (folder.has_relative_path() && !std::filesystem::exists(folder, error)) {
    folder = folder.parent_path();
  }
  if (std::filesystem::is_directory(folder, error) && access(folder.c_str(), W_OK) == 0) return;
  throw InputError(
      fmt::format("checkpoints cannot go to {}: {} is not a folder that can be written",
                  settings_.folder, folder.string()));
}

void Checkpoint::read_parts() {
  std::vector<double> names;
  for (const std::filesystem::path& file : std::exchange(stale_, {})) {
    const bool is_finished = file.extension() == kPartExtension;
    const std::optional<PartContents> part = is_finished ? read_part(file) : std::nullopt;
    if (!part) {
      stale_.push_back(file);
      if (!is_finished) continue;
      warnings_.push_back(
          fmt::format("the checkpoint's {} is cut short or damaged, so its work was done again",
                      file.string()));
      continue;
    }
    if (names.empty() && part->fingerprint[0] != fingerprint()[0])
      fingerprint_ = measure_fingerprint_(SparseHash::as_dense);
    std::vector<const char*> changes;
    for (size_t k = 0; k < kFingerprintParts.size(); ++k) {
      if (part->fingerprint[k] != fingerprint()[k]) changes.push_back(kFingerprintParts[k]);
    }
    if (!changes.empty()) {
      throw InputError(fmt::format(
          "cannot resume from {}: this sweep differs from that one in its {}; give what that one "
          "had, or start afresh by not resuming",
          settings_.folder, fmt::join(changes, ", and in its ")));
    }
    records_.insert(part->records.begin(), part->records.end());
    for (const char letter : file.stem().string()) names.push_back(letter);
  }
  const std::uint64_t seen = hash_values(names);
  if (!ranks_.agree(as_doubles({&seen, 1}))) {
    throw InputError(fmt::format(
        "cannot resume: the ranks see different files in {}, which must be on a shared file system",
        settings_.folder));
  }
}

RecordKey Checkpoint::as_stored(RecordKey key) const {
  constexpr Index kReducedKinds = 16;
  if (has_reduced_terms_)
    key.kind = static_cast<RecordKind>(static_cast<Index>(key.kind) + kReducedKinds);
  return key;
}

void Checkpoint::find(const RecordKey& key, const std::function<void(Archive&)>& read) const {
  read_records(as_stored(key), read);
}

void Checkpoint::find_unreduced(const RecordKey& key,
                                const std::function<void(Archive&)>& read) const {
  if (has_reduced_terms_) read_records(key, read);
}

void Checkpoint::read_records(const RecordKey& stored,
                              const std::function<void(Archive&)>& read) const {
  for (auto [record, end] = records_.equal_range(stored); record != end; ++record) {
    Archive archive(record->second.read());
    read(archive);
  }
}

void Checkpoint::add(const RecordKey& key, Archive archive) {
  if (!part_) part_.emplace(settings_.folder, fingerprint());
  part_->add(as_stored(key), archive.take_words());
}

void Checkpoint::save() {
  // So that saving takes a small share of the time, and a long sweep leaves few files.
  constexpr double kWorkPerSave = 20;
  constexpr double kMaxShareLost = 0.01;
  if (!writes_) return;
  const auto seconds = [&] { return std::chrono::duration<double>(Clock::now() - start_).count(); };
  double began = seconds();
  try {
    const bool had_fingerprint = fingerprint_.has_value();
    for (const auto& add_records : savers_ | std::views::reverse) add_records();
    if (!part_) return;
    if (!had_fingerprint) began = seconds();
    // First, or a kill could leave the parts of two sweeps.
    for (const std::filesystem::path& file : std::exchange(stale_, {})) {
      if (!is_of_sweep(file, fingerprint())) std::filesystem::remove(file);
    }
    part_->finish();
  } catch (const std::system_error& error) {
    if (failure_.empty()) {
      failure_ = fmt::format("a checkpoint could not be saved: {}", error.what());
      warnings_.push_back(failure_);
    }
  }
  part_.reset();
  if (settings_.seconds == 0) return;
  const double now = seconds();
  next_save_ =
      now + std::max({settings_.seconds, kWorkPerSave * (now - began), kMaxShareLost * now});
}

void Checkpoint::save_to_stop() {
  save();
  if (!failure_.empty()) throw DeviceError("the sweep has stopped, and " + failure_);
}

void Checkpoint::save_if_due() {
  if (std::chrono::duration<double>(Clock::now() - start_).count() >= next_save_) save();
}

}  // namespace glmsweep::detail
