// Counts a sweep's work and times its phases. Each report of progress is also the moment at which
// the sweep may save a checkpoint, learn that another rank has failed, or be cancelled.
#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "glmsweep/result.hpp"
#include "host/checkpoint/checkpoint.hpp"
#include "kernels/backend.hpp"

namespace glmsweep::detail {

class ProgressTracker {
 public:
  ProgressTracker(const Options& options, Collective& ranks, Result& result)
      : options_(options), ranks_(ranks), result_(result) {}

  /// Before any model is finished.
  void save_to(Checkpoint& checkpoint) { checkpoint_ = &checkpoint; }

  /// The seconds since the last lap.
  double lap() {
    const auto before = std::exchange(last_lap_, Clock::now());
    return std::chrono::duration<double>(last_lap_ - before).count();
  }

  /// Books a lap to the sweep, under the current phase.
  void book_lap() {
    auto& phases = result_.seconds.phases;
    auto phase = std::ranges::find(phases, phase_, &Phase::name);
    if (phase == phases.end()) phase = phases.insert(phase, {phase_});
    const double seconds = lap();
    phase->seconds += seconds;
    result_.seconds.sweep += seconds;
  }

  /// From now on this entered back end marks the phases for profilers.
  void mark_phases_on(Backend& backend) { backend_ = &backend; }
  /// Returns the phase that has ended. Work that is still queued counts towards the new one.
  const char* enter_phase(const char* name) {
    book_lap();
    if (backend_ != nullptr) backend_->mark_phase(name);
    return std::exchange(phase_, name);
  }

  void use_method(const std::string& name) {
    auto& methods = result_.plan.methods;
    if (std::ranges::count(methods, name) == 0) methods.push_back(name);
  }
  void count_passes(Index passes) { result_.plan.passes += passes; }
  /// Each repeat has its own fits to all rows, which Result::models counts once.
  void count_resumed(Index models) {
    result_.plan.resumed_models = std::min(result_.plan.resumed_models + models, result_.models);
  }
  void count_batch(Index models) {
    count_passes(models);
    ++result_.plan.evaluations;
  }
  void count_hessians(Index hessians) {
    count_passes(hessians);
    result_.plan.hessians += hessians;
  }

  /// How many models the solvers will finish. Progress is that count scaled to Result::models,
  /// which leaves out fits that are made twice and includes those that a closed form spares.
  void expect_models(Index models, Index resumed) {
    expected_ = models;
    done_ = counted_ += resumed;
    count_resumed(resumed);
  }
  void finish_all() { finish_models(expected_); }
  /// Progress goes on beyond Result::models through the models of the resampling.
  void expect_replicate_models(Index models) { replicate_models_ = models; }
  void report_replicate_models(Index done) {
    replicate_models_done_ = std::clamp(done, replicate_models_done_, replicate_models_);
    finish_models(0);
  }
  /// A method that takes over a path counts all of its models again. Progress waits meanwhile.
  Index counted_models() const { return counted_; }
  void count_again_from(Index counted) { counted_ = counted; }
  /// Says that the next `models` are those of a path that is solved from its largest lambda down.
  void begin_descending_path(Index models) {
    path_begin_ = counted_;
    path_models_ = models;
  }

  /// Call it with 0 too during long work: this is where a sweep is saved, and can be stopped.
  void finish_models(Index models) {
    counted_ += models;
    done_ = std::max(done_, counted_);
    checkpoint_->save_if_due();
    ranks_.heed_alarm();
    if (!options_.progress) return;
    const Index all = result_.models;
    const auto scaled = static_cast<long double>(done_) * all / expected_;
    try {
      const Index done = done_ < expected_ ? static_cast<Index>(scaled) : all;
      const double work = work_done() / static_cast<double>(expected_) * static_cast<double>(all);
      options_.progress({done + replicate_models_done_, all + replicate_models_,
                         (work + static_cast<double>(replicate_models_done_)) /
                             static_cast<double>(all + replicate_models_)});
    } catch (const Cancelled&) {
      checkpoint_->save_to_stop();
      throw;
    } catch (...) {
      checkpoint_->save();
      throw;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// In models of average cost. Down a path, a model's cost grows about in step with its place, as
  /// terms enter and the problem gets harder. So a share u of its models is u^2 of its work.
  double work_done() const {
    if (done_ >= expected_) return static_cast<double>(expected_);
    const auto of_path = static_cast<double>(std::min(done_ - path_begin_, path_models_));
    const double u = of_path > 0 ? of_path / static_cast<double>(path_models_) : 0;
    return static_cast<double>(done_) - of_path * (1 - u);
  }

  const Options& options_;
  Collective& ranks_;
  Result& result_;
  Checkpoint* checkpoint_ = nullptr;
  Backend* backend_ = nullptr;
  const char* phase_ = "plan";
  Clock::time_point last_lap_ = Clock::now();
  Index counted_ = 0;
  Index done_ = 0;
  Index expected_ = 1;
  Index path_begin_ = 0;
  Index path_models_ = 0;
  Index replicate_models_ = 0;
  Index replicate_models_done_ = 0;
};

/// Books a scope's time to a phase, less that of the phases inside it.
class PhaseScope {
 public:
  PhaseScope(ProgressTracker& tracker, const char* name)
      : tracker_(tracker), outer_(tracker.enter_phase(name)) {}
  PhaseScope(const PhaseScope&) = delete;
  PhaseScope& operator=(const PhaseScope&) = delete;
  ~PhaseScope() { tracker_.enter_phase(outer_); }

 private:
  ProgressTracker& tracker_;
  const char* outer_;
};

}  // namespace glmsweep::detail
