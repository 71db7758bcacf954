#include "host/search/budget.hpp"

#include "host/data/risk_scanner.hpp"

#include <fmt/format.h>

#include "host/base/host_limits.hpp"
#include "host/base/views.hpp"
#include "host/data/residency.hpp"
#include "host/data/sparse_terms.hpp"
#include "host/select/scores.hpp"
#include "host/solvers/iterative/schedule.hpp"
#include "host/solvers/method.hpp"

namespace glmsweep::detail {
namespace {

constexpr double kMebibyte = 1 << 20;
/// A thread's place in a mapped file brings its neighbourhood into the process.
constexpr double kThreadWindow = 4 * kMebibyte;

template <class Count>
double real(Count count) {
  return static_cast<double>(count);
}

/// For an error on a machine that has plenty of memory free.
const char* ulimit_note() { return has_address_limit() ? ", under ulimit -v or -d" : ""; }

std::string shape_of(const Target& target, std::span<const GridPath> grid) {
  const Index outputs = target.targets() * target.outputs();
  return fmt::format("{} terms{}", grid.back().terms + grid.back().empty_terms,
                     outputs > 1 ? fmt::format(" and {} outputs", outputs) : "");
}

/// What reading all of a mapped x brings into the process, with the pages around its gaps.
double mapped_bytes(const MatrixView& x) {
  const Index runs = x.row_stride() < x.column_stride() ? x.columns() : x.rows();
  return std::min(real(spanned_bytes(x)), real(dense_bytes(x)) + real(runs) * kThreadWindow);
}

/// The models of a path that are solved together, if there is no room for more.
double min_batch(const GridPath& path, double splits) {
  constexpr Index kUsualCoarsePoints = 16;
  const Index coarse_points = path.lambdas.empty() ? std::min(path.points, kUsualCoarsePoints)
                                                   : std::ssize(plan_schedule(path.lambdas, 2)[0]);
  return std::max(splits, real(coarse_points));
}

/// The doubles of one output of a model that is listed by its non-zeros. A lasso selects at most as
/// many terms as there are rows, and about half of that over its path.
double listed_doubles(std::span<const GridPath> grid, Index rows) {
  const auto selects_terms = [](const GridPath& path) { return path.penalty.selects_terms(); };
  return real(std::ranges::all_of(grid, selects_terms) ? std::min(grid.back().terms, rows)
                                                       : 2 * grid.back().terms);
}

}  // namespace

bool needs_coefficients(const Options& options, const Target& target,
                        const ValidationPlan& validation) {
  const auto follows = [&](Metric metric) { return follows_from_loss(metric, target); };
  return options.keep_predictions || validation.fixed_rows() != nullptr ||
         !follows(validation.metric()) || !std::ranges::all_of(options.other_metrics, follows);
}

MemoryNeeds::MemoryNeeds(const Options& options, const Target& target,
                         std::span<const GridPath> grid, const ValidationPlan& validation,
                         Index own_rows, int threads, const FormOfX& x)
    : threads_(threads),
      holds_folds_(options.keep_path || options.keep_folds || options.verify ||
                   needs_coefficients(options, target, validation)) {
  const double rows = real(target.rows());
  const double points = real(count_points(grid));
  const double terms = real(grid.back().terms);
  const double outputs = real(target.outputs());
  // The smallest batch of resamples is one of them and the fit to all rows.
  const double splits =
      std::max(real(validation.partition(0)->splits.size()), has_replicates(options) ? 2.0 : 1.0);
  const std::string shape = shape_of(target, grid);
  std::string models = fmt::format("{:.0f} models of {}", points * splits, shape);
  const std::string of_rows = fmt::format("the folds, weights and targets of {:.0f} rows", rows);

  // An iterative solve has two vectors for each model of a path, and about 40 for each that is at
  // work. Working sets and continuation have just a few points of the path at a time.
  const Index used_rows = std::ssize(validation.partition(0)->order);
  bool lists = x.entries.has_value();
  double stored = 0;
  double at_work = 0;
  for (const GridPath& path : grid) {
    // The smallest budget has no room for the matrices of a direct method.
    const Method method = choose_method(target, options.solver, {used_rows, x.entries}, path, {});
    const bool has_whole_path = method == Method::iterative;
    holds_folds_ |= method != Method::continuation || path.has_unpenalised_point() ||
                    saves_folds(target, path, options);
    lists &= method == Method::continuation && path.penalty.selects_terms() &&
             !path.has_unpenalised_point();
    const double size = outputs * real(path.terms + 8);
    stored = std::max(stored, 2 * size * splits * real(1 + (has_whole_path ? path.points : 1)));
    // Sparse rows have no scratch for each thread, and continuation can take one split at a time.
    at_work = std::max(at_work, x.entries && !has_whole_path
                                    ? 20 * size
                                    : (40 + threads) * size * min_batch(path, splits));
  }
  const double model = lists ? listed_doubles(grid, used_rows) : terms + 8;
  // Result::error is worth only a small part of the memory.
  const double for_error =
      std::min(128 * kMebibyte, options.memory > 0 ? real(options.memory) / 64 : kInfinity);
  holds_folds_ |= options.keep_error && target.traits().has_classes() &&
                  (splits - 1) * points * outputs * model * sizeof(double) <= for_error;
  if (lists) models += fmt::format(", which may each select up to {:.0f} of them", model);
  const double all_terms = terms + real(grid.back().empty_terms);
  const double of_tiles = x.entries ? 0 : 64 * threads * (terms + 8);
  demands_ = {
      {Place::host, 4 * rows, of_rows},
      {Place::device, (target.targets() > 1 ? 9 : 4) * real(own_rows), of_rows},
      // One target's models, and each split's statistics.
      {Place::host,
       (holds_folds_ ? splits : 1) * points * outputs * model +
           (x.entries ? 8 : 16) * splits * (terms + 8),
       models},
      {Place::device, (lists ? 0 : stored) + (x.entries ? 6 : 12) * splits * (terms + 8), models},
      {Place::host,
       real(target.targets()) *
           (points * (real(1 + options.other_metrics.size()) * ScoreTable::kDoublesPerEntry + 1) +
            outputs * (all_terms + 1)),
       fmt::format("the scores at {:.0f} points and the model of {}", points, shape)},
      {Place::batches, 2 * at_work + of_tiles + kMebibyte / sizeof(double), "the smallest batch"}};
  if (validation.is_closed_form()) {
    const double side = std::min(rows, terms + kTileExtras);
    demands_.push_back(
        {Place::device,
         2 * real(own_rows) * points +
             side * ((x.entries ? 0 : 2 * terms) + (8 + 4 * threads) * side),
         fmt::format("leaving out each of {:.0f} rows at {:.0f} points", rows, points)});
  }
  const ValidationSet* fixed_rows = validation.fixed_rows();
  if (fixed_rows != nullptr) add_validation_set(*fixed_rows, grid);
  if (ranks_rows(validation.metric()) || std::ranges::any_of(options.other_metrics, ranks_rows)) {
    const double ranked =
        std::max(rows, fixed_rows != nullptr ? real(fixed_rows->target().rows()) : 0);
    demands_.push_back({Place::batches, ranked * (3 * outputs + 9),
                        fmt::format("ranking {:.0f} rows for the metric", ranked)});
  }
  if (target.has_offsets() || target.has_class_weights())
    demands_.push_back({Place::device, 2 * real(own_rows), of_rows});
  if (target.traits().is_survival) {
    // The sorted times, two scanners, and each model's linear predictors on all rows.
    const double each_row = 6 + 2 * RiskScanner::kDoublesPerRow + 3 * min_batch(grid[0], splits);
    demands_.push_back(
        {Place::device, each_row * rows,
         fmt::format("Cox's loss, which needs all {:.0f} rows of each model at once", rows)});
  }
  add_copies(x, grid);
  if (has_replicates(options)) add_replicates(options, target, grid);
  add_kept(options, target, grid, validation, x.was_given_sparse);
}

void MemoryNeeds::add_validation_set(const ValidationSet& set, std::span<const GridPath> grid) {
  const MatrixView x = set.rows().x();
  const double entries = x.is_sparse() ? count_term_entries(x, grid.back().degree) : 0;
  const double each_row =
      9 + real(set.target().traits().is_survival ? 6 + RiskScanner::kDoublesPerRow : 0);
  const std::string what = fmt::format("the {} rows of the validation set", x.rows());
  demands_.insert(demands_.end(), {{Place::host, 6 * entries + 2 * real(x.rows()), what},
                                   {Place::gpu, 3 * entries, what},
                                   {Place::device, entries + each_row * real(x.rows()), what}});
}

void MemoryNeeds::add_copies(const FormOfX& x, std::span<const GridPath> grid) {
  // An entry's index and value, by row and by column, and then its two float32 values. A working
  // set, or the terms of a lower degree, may have most of the entries once more.
  const bool has_subsets = grid.size() > 1 || grid[0].penalty.selects_terms();
  const double entries = (has_subsets ? 2 : 1) * real(x.own_entries);
  const std::string what =
      x.entries ? fmt::format("the {} stored entries of x", x.own_entries) : "a dense copy of x";
  demands_.insert(demands_.end(), {{Place::host, x.copies / sizeof(double) + 3 * entries, what},
                                   {Place::gpu, 3 * entries, what},
                                   {Place::device, entries, what}});
  if (!x.entries) return;
  constexpr double kDoublesPerTerm = 8;
  const Index terms = grid.back().terms + grid.back().empty_terms;
  demands_.push_back(
      {Place::host, kDoublesPerTerm * real(terms), fmt::format("the list of {} terms", terms)});
}

void MemoryNeeds::add_replicates(const Options& options, const Target& target,
                                 std::span<const GridPath> grid) {
  // Each result is summed in one array, and then copied to its own.
  constexpr double kCopies = 2;
  const double targets = real(target.targets());
  const double points = real(count_points(grid));
  const double width = real(1 + grid.back().terms + grid.back().empty_terms);
  const double model = targets * real(target.outputs()) * width;
  const std::string shape = shape_of(target, grid);
  demands_.insert(
      demands_.end(),
      {{Place::host, kCopies * options.permutations * targets,
        fmt::format("the scores of {} permutations", options.permutations)},
       {Place::host, options.stability > 0 ? kCopies * points * width : 0,
        fmt::format("the selection frequencies of {} at {:.0f} points", shape, points)},
       {Place::host, kCopies * options.bootstrap * model,
        fmt::format("{} bootstrap models of {}", options.bootstrap, shape)},
       {Place::host,
        targets * points * ScoreTable::kDoublesPerEntry + (options.nested > 0 ? model : 0),
        fmt::format("the search of one replicate, with {}", shape)},
       {Place::host, 6 * real(target.rows()), "the rows of one replicate"},
       {Place::device, 4 * real(target.rows()), "the rows of one replicate"}});
}

void MemoryNeeds::add_kept(const Options& options, const Target& target,
                           std::span<const GridPath> grid, const ValidationPlan& validation,
                           bool may_list) {
  constexpr double kMaxDense = 0x1p25;
  const double points = real(count_points(grid));
  const double outputs = real(target.targets() * target.outputs());
  const double model = outputs * real(1 + grid.back().terms + grid.back().empty_terms);
  const double splits = real(validation.partition(0)->full_fit() * validation.repeats());
  const double repeated_rows = real(validation.repeats()) * real(target.rows());
  kept_ = {options.keep_path ? points * model : 0, options.keep_folds ? splits * points * model : 0,
           options.keep_folds ? repeated_rows : 0,
           options.keep_predictions ? repeated_rows * outputs : 0};
  const double listed = outputs * listed_doubles(grid, target.rows());
  if (may_list && listed < model) {
    const double targets = real(target.targets());
    if (kept_.path > kMaxDense) kept_.listed_path = points * targets;
    if (kept_.fold_path > kMaxDense) kept_.listed_fold_path = splits * points * targets;
  }
  if (kept_.listed_path > 0) kept_.path = 0;
  if (kept_.listed_fold_path > 0) kept_.fold_path = 0;
  if (options.verify) {
    // It samples the kept models, but is worth only a small part of the memory that is to spare.
    const double needed =
        bytes_in(Place::host) + bytes_in(Place::device) + bytes_in(Place::batches) +
        kThreadWindow * threads_ +
        sizeof(double) * (kept_.path + kept_.fold_path + repeated_rows + kept_.predictions);
    const double most =
        std::min(kMaxDense, options.memory > 0 ? (real(options.memory) - needed) / 64 : kInfinity);
    if (points * model <= most) kept_.path = points * model;
    if (splits > 0 && splits * points * model <= most) {
      kept_.fold_path = splits * points * model;
      kept_.folds = repeated_rows;
    }
  }

  const std::string shape = shape_of(target, grid);
  // A list is copied once, as it is compressed.
  const double of_listed = 2 * listed / real(target.targets());
  demands_.insert(demands_.end(),
                  {{Place::host, kept_.path + kept_.listed_path * of_listed,
                    fmt::format("keeping the path, {:.0f} models of {}", points, shape)},
                   {Place::host, kept_.fold_path + kept_.listed_fold_path * of_listed + kept_.folds,
                    fmt::format("keeping the folds, {:.0f} models of {}", splits * points, shape)},
                   {Place::host, kept_.predictions,
                    fmt::format("keeping {:.0f} predictions", kept_.predictions)}});
}

double MemoryNeeds::bytes_in(Place place) const {
  double doubles = 0;
  for (const Demand& demand : demands_) doubles += demand.place == place ? demand.doubles : 0;
  return doubles * sizeof(double);
}

void MemoryNeeds::require_host(Index free_bytes) const {
  if (bytes_in(Place::host) <= real(free_bytes)) return;
  const auto size = [](const Demand& demand) {
    return demand.place == Place::host ? demand.doubles : 0;
  };
  throw DeviceError(fmt::format(
      "the sweep would need {} of the host's memory, but {} is free{}. The largest part is for "
      "{}; use a smaller grid or fewer folds, or keep less",
      describe_bytes(bytes_in(Place::host)), describe_bytes(real(free_bytes)), ulimit_note(),
      std::ranges::max_element(demands_, {}, size)->what));
}

MemoryPlan MemoryNeeds::divide(Index budget, const MatrixView& x, bool is_on_cpu) const {
  const bool takes_room = !x.is_sparse() && (is_on_cpu ? x.storage() == Storage::mapped_file
                                                       : x.storage() != Storage::gpu);
  const double x_bytes = !takes_room ? 0 : is_on_cpu ? mapped_bytes(x) : real(uploaded_bytes(x));
  const double of_threads = is_on_cpu ? std::min(x_bytes, kThreadWindow * threads_) : 0;
  const double on_host = is_on_cpu ? bytes_in(Place::host) : 0;
  const double fixed = on_host + bytes_in(Place::device) + (is_on_cpu ? 0 : bytes_in(Place::gpu));
  const double least = fixed + bytes_in(Place::batches) + of_threads;
  if (least > real(budget)) {
    const auto size = [&](const Demand& demand) {
      return demand.place != (is_on_cpu ? Place::gpu : Place::host) ? demand.doubles : 0;
    };
    throw DeviceError(fmt::format(
        "the sweep would need at least {} of memory, but its budget is {}{}. The largest part is "
        "for {}; give it more, use a smaller grid or fewer folds, or keep less",
        describe_bytes(least), describe_bytes(real(budget)), is_on_cpu ? ulimit_note() : "",
        std::ranges::max_element(demands_, {}, size)->what));
  }

  const double spare = real(budget) - fixed;
  MemoryPlan plan;
  plan.streams =
      x_bytes > of_threads && x_bytes > std::min(0.75 * spare, spare - bytes_in(Place::batches));
  double of_x = x_bytes;
  if (plan.streams) {
    const double window = is_on_cpu ? (spare - of_threads) / 8 : real(free_host_bytes()) / 4;
    plan.window_bytes = static_cast<Index>(window);
    of_x = is_on_cpu ? 2 * window + of_threads : 0;
  }
  plan.flexible = static_cast<Index>(spare - of_x);
  plan.limit = budget - static_cast<Index>(is_on_cpu ? on_host + of_x : 0);
  return plan;
}

}  // namespace glmsweep::detail
