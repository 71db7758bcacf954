// A sweep from end to end: plan, open the device, solve, score, choose.
#include <fmt/format.h>

#include <new>

#include "glmsweep/glmsweep.hpp"
#include "host/arrays/checks.hpp"
#include "host/base/host_limits.hpp"
#include "host/data/indicators.hpp"
#include "host/driver/device_choice.hpp"
#include "host/inference/inference.hpp"
#include "host/reference/verify.hpp"
#include "host/resampling/resampling.hpp"
#include "host/search/search.hpp"
#include "host/spec/bands.hpp"
#include "host/spec/terms.hpp"
#include "kernels/cpu/blas_threads.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace glmsweep {
namespace detail {
namespace {

Options checked(const Options& options, Index features) {
  constexpr int kMaxThreads = 4096;
  if (!(options.tolerance_in_use() > 0 && options.tolerance_in_use() < kInfinity)) {
    throw InputError(
        fmt::format("the tolerance must be above 0, not {}", options.tolerance_in_use()));
  }
  if (options.max_iterations < 1) {
    throw InputError(
        fmt::format("max_iterations must be 1 or more, not {}", options.max_iterations));
  }
  if (options.threads < -1 || options.threads > kMaxThreads) {
    throw InputError(fmt::format("threads must be from 0 to {}, or -1 for all processors, not {}",
                                 kMaxThreads, options.threads));
  }
  if (options.memory < 0) {
    throw InputError(fmt::format("memory must be 0 or more bytes, not {}", options.memory));
  }
  Options own = with_band_paths(options, features);
  // Cox's loss ignores a shift of z, so its terms are centred as if it had an intercept.
  own.intercept |= options.family && traits_of(*options.family).is_survival;
  if (own.validation_set) own.validation = NoValidation{};
  return own;
}

class Sweep {
 public:
  Sweep(const Dataset& data, const Options& options, Collective& ranks, Result& result)
      : data_(data),
        ranks_(ranks),
        result_(result),
        tracker_(options, ranks, result),
        options_(checked(options, data.x().columns())),
        home_(is_on_gpu(data.x()) ? await_gpu_view(data.x(), "x", options.stream) : kCpu),
        share_(data, options_, ranks),
        grid_(plan_grid(options_, data.x().columns())),
        target_(share_.outcomes(), options_, result.warnings),
        fixed_rows_(options_.validation_set
                        ? std::make_unique<ValidationSet>(*options_.validation_set, target_,
                                                          data.x().columns(), options.stream)
                        : nullptr),
        validation_(options_, target_, grid_, fixed_rows_.get()),
        fingerprint_(fingerprint_options(options_, target_, grid_, validation_.metric())) {
    check_agreement();
    check_resampling(options_, target_, grid_, validation_);
    check_standard_errors(options_, target_, grid_);
    if ((options_.group_classes || !options_.feature_groups.empty()) &&
        std::ranges::none_of(grid_, &Penalty::selects_terms, &GridPath::penalty)) {
      result.warnings.emplace_back(
          "groups change only the L1 penalty, so they have no effect on ridge; for the group "
          "lasso, ask for an l1-ratio above 0");
    }
    share_.divide(grid_, target_, validation_, result.warnings);
    Collective alone;
    const Share::Rows rows = share_.solved_rows();
    fitted_.emplace(rows.data.x(), grid_.back().degree, target_.share(rows.data, rows.first),
                    ranks.least(options_.memory > 0 ? options_.memory
                                                    : free_host_bytes(ranks.place().local_ranks)),
                    share_.division() == Division::rows ? ranks : alone, ranks);
    grid_ = narrow_grid(std::move(grid_), fitted_->terms());
    describe();
    share_.check_copies(result_.plan.threads);
  }

  void run() {
    const Share::Rows rows = share_.solved_rows();
    const Target target = target_.share(rows.data, rows.first);
    if (ranks_.ranks() > 1) target.check_range();
    const MemoryNeeds needs(options_, target_, grid_, validation_, -ranks_.least(-target.rows()),
                            result_.plan.threads, form_of_x());
    needs.require_host(free_host_bytes(ranks_.place().local_ranks));
    options_.keep_error &= target_.traits().has_classes() && needs.holds_folds();
    result_.model.terms = list_terms(data_.x().columns(), grid_.back().degree);
    const MatrixView& fitted = fitted_->view();
    std::vector<Term> terms;
    if (!fitted.is_sparse()) {
      check_unused_rows(fitted, target);
      terms = without_powers_of_indicators(result_.model.terms, fitted, target, ranks_);
    }
    Checkpoint checkpoint(
        options_.checkpoint, [this](SparseHash kind) { return fingerprint(kind); },
        ranks_.rank() == 0 || share_.division() != Division::rows, ranks_, result_.warnings);
    if (fitted.is_sparse() ? fitted_->omits_powers() : terms != result_.model.terms)
      checkpoint.mark_terms_as_reduced();
    tracker_.save_to(checkpoint);
    tracker_.book_lap();

    // A dense copy lasts for this sweep alone, and so must its own copy on a GPU.
    const bool lasts = fitted.is_sparse() || (share_.holds_given_x() && !fitted_->is_copy());
    Residency& residency = Residency::of(lasts ? data_ : rows.data);
    const int device = start_device(residency);
    Backend& backend = residency.open(device);
    std::optional<KeptArrays> kept;
    {
      const BackendScope scope(backend, result_.plan.threads, options_.stream);
      tracker_.mark_phases_on(backend);
      tracker_.enter_phase("upload");
      const bool comes_home = device == kCpu && fitted.storage() == Storage::gpu;
      const OnHost copy = off_gpu(comes_home ? fitted : MatrixView(), options_.stream);
      const MatrixView& x = comes_home ? copy.view() : fitted;
      const MemoryPlan plan = plan_memory(needs, residency, device, x);
      kept.emplace(options_, target_, needs.kept(), fitted_->terms(), validation_, result_);
      const bool is_placed = !x.is_sparse() && (!plan.streams || device == kCpu);
      const Placement placement(
          backend, x, is_placed ? std::optional(residency.place(device, x)) : std::nullopt,
          plan.window_bytes);
      const std::vector<GridPath> planned =
          has_replicates(options_) ? grid_ : std::vector<GridPath>();
      const SearchInput input{backend,
                              placement,
                              target,
                              *fitted_,
                              fitted.is_sparse() ? result_.model.terms : terms,
                              grid_,
                              validation_,
                              options_,
                              tracker_,
                              checkpoint,
                              ranks_,
                              share_.division()};
      search_grid(input, *kept, result_, [&] { resample(input, planned, result_); });
      result_.plan.peak_memory = backend.meter().peak();
    }
    result_.plan.bytes_exchanged = ranks_.bytes_given();
    tracker_.book_lap();
    if (!options_.verify) return;
    verify_on_first_rank();
    result_.seconds.verify = tracker_.lap();
    kept->drop_unasked();
  }

 private:
  void check_agreement() {
    std::vector<double> own = as_doubles(fingerprint_);
    for (const bool flag : {options_.verify, options_.keep_path, options_.keep_folds,
                            options_.keep_predictions, options_.keep_traces, options_.keep_error,
                            options_.checkpoint.folder.empty(), options_.checkpoint.resume}) {
      own.push_back(flag ? 1 : 0);
    }
    for (const int count : {options_.permutations, options_.stability, options_.bootstrap,
                            options_.nested, static_cast<int>(options_.standard_errors)}) {
      own.push_back(count);
    }
    if (!ranks_.agree(own)) throw InputError("the ranks were given different options");
    if (fixed_rows_ && ranks_.ranks() > 1 &&
        !ranks_.agree(as_doubles(std::array{hash_fixed_rows()})))
      throw InputError("each rank should have the whole validation set, but theirs differ");
    // What verification keeps depends on it.
    options_.memory = ranks_.least(options_.memory);
  }

  void describe() {
    result_.metric = validation_.metric();
    result_.repeats = validation_.repeats();
    result_.splits = validation_.repeats() * validation_.splits();
    result_.models = count_points(grid_) * validation_.fits() * target_.targets();
    result_.model.family = target_.family();
    result_.model.features = data_.x().columns();
    result_.model.classes = target_.classes();
    result_.model.family_parameters = options_.family_parameters;
    // A rank that has no rows has no extras either.
    const auto is_given = [&](const MatrixView& column) {
      return ranks_.least(-column.rows()) < 0;
    };
    result_.model.has_offset = is_given(data_.extras().offset);
    result_.model.has_exposure = is_given(data_.extras().exposure);
    report_bands(options_, std::ssize(grid_), result_);
    result_.plan.is_sparse = fitted_->view().is_sparse();
    result_.plan.ranks = ranks_.ranks();
    result_.plan.division = division_name(share_.division());
    const Index replicate_models = count_replicate_models(options_, target_, grid_, validation_);
    tracker_.expect_replicate_models(replicate_models);
    const double searches =
        1 + static_cast<double>(replicate_models) / static_cast<double>(result_.models);
    flops_ = estimate_flops(target_, options_.solver, grid_, *validation_.partition(0),
                            fitted_->entries(), searches) *
             static_cast<double>(validation_.repeats()) / ranks_.ranks();
    // The ranks must cut their sums alike, or their models would drift apart.
    result_.plan.threads = static_cast<int>(ranks_.least(choose_threads()));
  }

  FormOfX form_of_x() const {
    const MatrixView& x = fitted_->view();
    return {data_.x().is_sparse(), share_.copied_bytes() + fitted_->bytes(), fitted_->entries(),
            x.is_sparse() ? count_entries(x) : 0};
  }

  int own_processors() const {
    return usable_processors({ranks_.place().core_sharers, ranks_.place().local_ranks});
  }

  int choose_threads() const {
    if (options_.threads == 0 && is_small_job(flops_)) return 1;
    const int threads = threads_for(options_.threads);
    const bool is_shared = options_.threads < 1 && ranks_.place().local_ranks > 1;
    return is_shared ? std::min(threads, own_processors()) : threads;
  }

  /// The solvers check the rows that they read. Those on a GPU are not fetched just for this.
  static void check_unused_rows(const MatrixView& x, const Target& target) {
    if (!target.has_unused_rows() || x.storage() == Storage::gpu) return;
    check_finite(x, "x", target.first_row(), [&](Index row) { return target.weight(row) == 0; });
  }

  Fingerprint fingerprint(SparseHash kind) {
    // No larger matrix can have been held dense.
    constexpr double kMaxDenseCells = 0x1p35;
    if (static_cast<double>(target_.rows()) * static_cast<double>(data_.x().columns()) >
        kMaxDenseCells)
      kind = SparseHash::of_entries;
    const auto [rows, first] = share_.own_rows();
    Fingerprint whole = fingerprint_;
    whole[0] = hash_dataset(rows, first, result_.plan.threads, ranks_, kind);
    if (fixed_rows_) whole[3] += hash_fixed_rows();
    return whole;
  }

  std::uint64_t hash_fixed_rows() const {
    Collective alone;
    return hash_dataset(fixed_rows_->rows(), 0, 1, alone);
  }

  int start_device(Residency& residency) {
    const int processors = std::min(result_.plan.threads, own_processors());
    const DeviceChoice choice = open_device(
        residency, {options_.device, flops_, options_.precision, processors, home_}, ranks_);
    if (choice.device == kCpu) {
      reserve_blas_buffers(result_.plan.threads);
      if (CpuInfo cpu = describe_cpu(); !cpu.warning.empty()) {
        result_.warnings.push_back(std::move(cpu.warning));
      }
    }
    result_.plan.device = choice.name();
    result_.plan.device_name = residency.open(choice.device).name();
    result_.plan.device_reason = choice.reason;
    result_.seconds.device_start = tracker_.lap();
    return choice.device;
  }

  MemoryPlan plan_memory(const MemoryNeeds& needs, Residency& residency, int device,
                         const MatrixView& x) {
    Backend& backend = residency.open(device);
    const Index free = backend.free_bytes(count_sharers(backend, ranks_)) + backend.meter().held();
    result_.plan.memory = options_.memory > 0 ? std::min(options_.memory, free) : free;
    const MemoryPlan plan = needs.divide(result_.plan.memory, x, device == kCpu);
    result_.plan.streams = plan.streams;
    if (plan.streams) residency.evict(device);
    if (plan.streams && device == kCpu && x.row_stride() < x.column_stride()) {
      result_.warnings.emplace_back(
          "x is a column-major file, so each column may keep megabytes of the system's cache in "
          "the "
          "process, beyond the memory budget; save it by rows, in C order");
    }
    backend.meter().set_limit(plan.limit);
    backend.plan_for(ranks_.least(plan.flexible));
    return plan;
  }

  void verify_on_first_rank() {
    Verification found;
    const auto archive = [&](Archive record) {
      record(found.models, found.objective, found.prediction, found.coefficient, found.kkt,
             found.passed, found.score);
      return record.take_words();
    };
    if (ranks_.rank() == 0) {
      const Dataset all = share_.held();
      const OnHost x = off_gpu(all.x(), options_.stream);
      found = verify({x.view(), all.y(), all.weights(), all.extras()}, options_, result_);
    }
    archive(Archive(ranks_.all_gather(archive(Archive()))));
    result_.verification = found;
  }

  const Dataset& data_;
  Collective& ranks_;
  Result& result_;
  ProgressTracker tracker_;
  Options options_;
  /// The GPU that x was given on, or kCpu.
  int home_;
  Share share_;
  /// On the kept terms, once x is fitted.
  std::vector<GridPath> grid_;
  /// Of all rows.
  Target target_;
  std::unique_ptr<const ValidationSet> fixed_rows_;
  ValidationPlan validation_;
  /// Without the data's part.
  Fingerprint fingerprint_;
  std::optional<FittedX> fitted_;
  double flops_ = 0;
};

}  // namespace
}  // namespace detail

double Options::tolerance_in_use() const {
  return tolerance.value_or(precision == Precision::float32 ? 1e-4 : 1e-6);
}

Result sweep(const Dataset& data, const Options& options) {
  try {
    const std::lock_guard one_at_a_time(detail::Residency::of(data).mutex());
    detail::Collective ranks =
        options.ranks ? detail::Collective(options.ranks->communicator) : detail::Collective();
    Result result;
    ranks.run([&] { detail::Sweep(data, options, ranks, result).run(); });
    return result;
  } catch (const std::bad_alloc&) {
    throw DeviceError("the host ran out of memory");
  }
}

const char* version() { return GLMSWEEP_VERSION; }

}  // namespace glmsweep
