// The fits to all rows are taken from the last repeat, where a target's scores become complete and
// its models are still at hand. Other models can be wanted before their point is chosen: those of
// earlier repeats for predictions, and of all batches when targets share a point. Those are stored
// if they are small, and else solved again, which gives the same bits.
#include "host/search/search.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "host/inference/inference.hpp"
#include "host/search/repeat.hpp"
#include "host/search/target_states.hpp"
#include "host/select/traces.hpp"

namespace glmsweep::detail {
namespace {

Result& with_arrays(Result& result, const Target& target) {
  result.chosen.resize(target.targets());
  result.model.coefficients.resize(target.targets() * target.outputs() *
                                   (1 + result.model.terms.size()));
  if (target.traits().is_least_squares) result.sigma2.resize(target.targets());
  return result;
}

class Search {
 public:
  Search(const SearchInput& input, KeptArrays& kept, Result& result)
      : input_(input),
        options_(input.options),
        kept_(kept),
        result_(with_arrays(result, input.target)),
        targets_(input.target.targets()),
        repeat_(std::make_unique<Repeat>(input, input.validation.partition(0), wanted())),
        batch_targets_(agree_on_grid()),
        table_(make_table(result.metric)),
        other_tables_(make_other_tables()),
        findings_(options_, input.target.of_all_ranks()),
        states_(input, table_, other_tables_, findings_, kept, result),
        status_(states_.status()) {
    const Design& design = repeat_->solver().design();
    const KeptTerms& terms = input.fitted.terms();
    result.term_scales.resize(terms.all);
    for (Index j = 0; j < terms.size(); ++j)
      result.term_scales[terms.number(j)] = design.scalings().back().sd[j];
    findings_.add_design(design, input.grid, terms, result.model.features,
                         repeat_->solver().curvatures().most);
    plan_second_visits();
  }

  void run(const std::function<void()>& afterwards) {
    input_.tracker.enter_phase("select");
    for (Index r = 0; r < result_.repeats; ++r) {
      open_repeat(r);
      kept_.add_folds(r, repeat_->problem().partition.of_all_ranks());
      findings_.add_partition(repeat_->problem(), repeat_->is_last());
      visit_batches(&TargetStatus::scored, r, &Search::score_batch);
    }
    if (options_.select_shared) {
      states_.share();
      choose(0, targets_);
    }
    for (Index taken = 0; taken < (options_.keep_predictions ? result_.repeats : 1); ++taken) {
      open_repeat(result_.repeats - 1 - taken);
      visit_batches(&TargetStatus::taken, taken, &Search::revisit_batch);
    }
    input_.tracker.finish_all();
    states_.share();
    kept_.finish();
    fill_tables();
    findings_.report(table_, result_);
    if (options_.standard_errors != StandardErrors::none) {
      open_repeat(result_.repeats - 1);
      add_standard_errors(repeat_->problem(), input_.grid, input_.fitted.terms(), result_);
    }
    repeat_.reset();
    if (afterwards) afterwards();
  }

 private:
  Index model_size() const { return input_.target.outputs() * (1 + input_.grid.back().terms); }

  Wanted wanted() const {
    return kept_.keeps_models() || options_.keep_error ||
                   needs_coefficients(options_, input_.target, input_.validation)
               ? Wanted::models
               : Wanted::scores;
  }

  ScoreTable make_table(Metric metric) const {
    return {input_.grid, targets_, metric, options_.tolerance_in_use(),
            input_.validation.pools_repeats()};
  }

  std::vector<ScoreTable> make_other_tables() const {
    std::vector<ScoreTable> tables;
    for (const Metric metric : options_.other_metrics) tables.push_back(make_table(metric));
    // The earlier repeats' models are gone when a point is chosen, so all points get their error.
    if (options_.keep_error && result_.repeats > 1 && result_.metric != Metric::error &&
        std::ranges::count(options_.other_metrics, Metric::error) == 0) {
      tables.push_back(make_table(Metric::error));
    }
    return tables;
  }

  /// Making the solver gives the grid its lambdas. Returns the most targets in a batch.
  Index agree_on_grid() {
    const Index most = std::min(repeat_->solver().batch_targets(), targets_);
    if (input_.division != Division::splits) return most;
    for (GridPath& path : input_.grid) input_.ranks.max(path.lambdas);
    return input_.ranks.least(most);
  }

  void plan_second_visits() {
    constexpr Index kDoublesPerFit = sizeof(Fit) / sizeof(double);
    constexpr Index kMaxStoredBytes = Index{1} << 31;
    const Index own = states_.end() - states_.begin();
    const bool last_waits = options_.select_shared && std::min(batch_targets_, own) < targets_;
    const Index waiting =
        (options_.keep_predictions ? result_.repeats - 1 : 0) + (last_waits ? 1 : 0);
    const Index points = count_points(input_.grid);
    const double bytes = static_cast<double>(waiting * own * repeat_->problem().splits() * points) *
                         static_cast<double>(model_size() + kDoublesPerFit) * sizeof(double);
    stores_fits_ = bytes <= static_cast<double>(
                                std::min(kMaxStoredBytes, input_.backend.tuning().batch_bytes));

    const Index each = repeat_->solved_splits() * points;
    Index resumed = 0;
    for (const TargetStatus& status : status_) resumed += status.scored * each;
    input_.tracker.expect_models(own * each * (result_.repeats + (stores_fits_ ? 0 : waiting)),
                                 resumed);
  }

  void open_repeat(Index index) {
    if (repeat_->index() == index) return;
    const PhaseScope phase(input_.tracker, "upload");
    repeat_.reset();  // The device need not hold two solvers at once.
    repeat_ = std::make_unique<Repeat>(input_, input_.validation.partition(index), wanted());
  }

  /// Visits, in batches, this rank's targets whose `count` is `done`.
  void visit_batches(Index TargetStatus::*count, Index done, void (Search::*visit)(Index, Index)) {
    for (Index first = states_.begin(); first < states_.end(); ++first) {
      if (status_[first].*count != done) continue;
      Index end = first + 1;
      while (end < std::min(states_.end(), first + batch_targets_) && status_[end].*count == done &&
             !stored_.contains({repeat_->index(), end})) {
        ++end;
      }
      (this->*visit)(first, end - first);
      input_.tracker.finish_models(0);
    }
  }

  /// A save must not take records that are half changed.
  void open_records(Index first, Index count) {
    for (TargetStatus& status : status_.subspan(first, count)) status.awaits_save = false;
  }
  void close_records(Index first, Index count) {
    for (TargetStatus& status : status_.subspan(first, count)) status.awaits_save = true;
  }

  void score_batch(Index first, Index count) {
    SolvedBatch batch = repeat_->solve(first, count);
    open_records(first, count);
    for (const FitsBatch part : repeat_->cut(first, batch.fits)) score(part);
    if (repeat_->is_last() && (!options_.select_shared || count == targets_)) {
      choose(first, count);
      take_chosen(first, batch);
    } else if (stores_fits_ && (repeat_->is_last() || options_.keep_predictions)) {
      stored_[{repeat_->index(), first}] = std::move(batch);
    }
    close_records(first, count);
  }

  void revisit_batch(Index first, Index count) {
    auto stored = stored_.extract({repeat_->index(), first});
    const SolvedBatch batch = stored ? std::move(stored.mapped()) : repeat_->solve(first, count);
    open_records(first, std::ssize(batch.fits));
    take_chosen(first, batch);
    close_records(first, std::ssize(batch.fits));
  }

  void score(FitsBatch batch) {
    const std::vector<SplitScores> scores = repeat_->validate(batch, result_.metric);
    // The default metric matters only to a target that no split gives a score in the chosen one.
    const bool needs_losses = std::ranges::any_of(
        scores, [](const SplitScores& own) { return own.splits == 0 && own.undefined > 0; });
    const std::vector<SplitScores> losses =
        needs_losses ? repeat_->validate(batch, input_.target.traits().default_metric())
                     : std::vector<SplitScores>(batch.size());
    const std::vector<double> training =
        repeat_->is_last() ? repeat_->train_scores(batch, result_.metric) : std::vector<double>();
    for (Index k = 0; k < batch.size(); ++k) {
      const Index target = batch.first + k;
      const Fits& fits = batch.fits[k];
      table_.add_splits(target, fits, scores[k], losses[k]);
      if (repeat_->is_last()) {
        table_.add_full_fit(target, fits,
                            std::span(training).subspan(k * fits.points, fits.points));
      }
      kept_.add_models(repeat_->index(), target, fits);
      findings_.add_scores(target, scores[k]);
      findings_.add_fits(target, fits, repeat_->is_last());
      ++status_[target].scored;
    }
    for (ScoreTable& table : other_tables_) score_other(batch, table);
  }

  /// The training scores would double the work, so they are taken only where there are no others.
  void score_other(FitsBatch batch, ScoreTable& table) {
    if (result_.splits > 0) {
      const std::vector<SplitScores> scores = repeat_->validate(batch, table.metric());
      for (Index k = 0; k < batch.size(); ++k)
        table.add_splits(batch.first + k, batch.fits[k], scores[k], {});
      return;
    }
    const std::vector<double> training = repeat_->train_scores(batch, table.metric());
    for (Index k = 0; k < batch.size(); ++k) {
      table.add_full_fit(batch.first + k, batch.fits[k],
                         std::span(training).subspan(k * batch.points(), batch.points()));
    }
  }

  /// For targets whose scores are complete: all of them, if they share a point.
  void choose(Index first, Index count) {
    const Index together = options_.select_shared ? count : 1;
    for (Index begin = first; begin < first + count; begin += together) {
      const Choice choice =
          choose_point(table_.grid(), table_.criteria(begin, together), options_.selection);
      findings_.add_choice(begin, choice);
      for (Index target = begin; target < begin + together; ++target) {
        // An earlier attempt may have broken a tie the other way.
        if (std::exchange(result_.chosen[target], choice.chosen) != choice.chosen)
          status_[target].taken = 0;
      }
    }
  }

  void take_chosen(Index first, const SolvedBatch& batch) {
    const std::span<const Index> chosen = result_.chosen;
    const Index count = std::ssize(batch.fits);
    if (options_.keep_predictions) {
      for (const FitsBatch part : repeat_->cut(first, batch.fits)) {
        repeat_->predict(part, chosen.subspan(part.first, part.size()),
                         kept_.predictions(repeat_->index(), input_.target));
      }
      kept_.share_predictions(repeat_->index(), input_.target, first, count,
                              repeat_->problem().collective);
    }
    for (TargetStatus& status : status_.subspan(first, count)) ++status.taken;
    if (!repeat_->is_last()) return;
    if (first == 0 && options_.keep_traces) take_traces(batch);
    if (options_.keep_error) take_error(batch.fits[0]);
    take_models(first, batch);
    for (Index k = 0; k < count; ++k) {
      const Fits& fits = batch.fits[k];
      const Fit& fit = fits.fits[std::ssize(fits.fits) - fits.points + chosen[first + k]];
      status_[first + k].kkt = fit.kkt;
      status_[first + k].converged = has_converged(fit, options_.tolerance_in_use());
      if (!result_.sigma2.empty()) result_.sigma2[first + k] = fit.train_score;
    }
  }

  void take_error(const Fits& fits) {
    const auto other = std::ranges::find(other_tables_, Metric::error, &ScoreTable::metric);
    if (result_.metric == Metric::error || other != other_tables_.end()) {
      const ScoreTable& table = result_.metric == Metric::error ? table_ : *other;
      const Point point = table.point(0, result_.chosen[0]);
      result_.error = result_.splits > 0 ? point.cv_mean : point.train_mean;
      return;
    }
    Fits chosen(fits.splits(), 1, fits.outputs, fits.width - 1, false);
    for (Index split = 0; split < fits.splits(); ++split) {
      chosen.list(split);
      chosen.set(split, 0, fits.nonzeros(split, result_.chosen[0]));
    }
    const FitsBatch batch{0, {&chosen, 1}};
    result_.error = result_.splits > 0 ? repeat_->validate(batch, Metric::error)[0].points[0].mean
                                       : repeat_->train_scores(batch, Metric::error)[0];
  }

  void take_traces(const SolvedBatch& batch) {
    const KeptTerms& terms = input_.fitted.terms();
    std::vector<double> scales;
    for (Index j = 0; j < terms.size(); ++j) scales.push_back(result_.term_scales[terms.number(j)]);
    result_.traces = trace_coefficients(batch, input_.grid, result_.chosen[0], scales);
    for (Trace& trace : result_.traces) trace.term = terms.number(trace.term);
  }

  void take_models(Index first, const SolvedBatch& batch) {
    const KeptTerms& terms = input_.fitted.terms();
    const Index count = std::ssize(batch.fits);
    std::vector<FullFit> picks;
    for (Index k = 0; k < count; ++k) picks.push_back({k, result_.chosen[first + k]});
    const Index size = input_.target.outputs() * (1 + terms.all);
    const auto out = std::span(result_.model.coefficients).subspan(first * size, count * size);
    if (terms.size() == terms.all) return batch.write_models(picks, out);
    std::vector<double> on_kept(count * model_size());
    batch.write_models(picks, on_kept);
    terms.spread(Nonzeros::of(on_kept)).scatter(out.data());
  }

  void fill_tables() {
    result_.points = table_.mean_points();
    const Index points = std::ssize(result_.points);
    result_.cv_means.resize(points * targets_);
    Model& model = result_.model;
    model.converged = std::ranges::all_of(status_, &TargetStatus::converged);
    for (Index target = 0; target < targets_; ++target) {
      model.kkt = worse_kkt(model.kkt, status_[target].kkt);
      result_.chosen_points.push_back(table_.point(target, result_.chosen[target]));
      for (Index p = 0; p < points; ++p) {
        result_.cv_means[p * targets_ + target] = table_.point(target, p).cv_mean;
      }
    }
    for (const ScoreTable& table : std::span(other_tables_).first(options_.other_metrics.size()))
      result_.other_scores.push_back(table.as_other_scores(result_.chosen, result_.splits > 0));
  }

  const SearchInput& input_;
  const Options& options_;
  KeptArrays& kept_;
  Result& result_;
  Index targets_;
  std::unique_ptr<Repeat> repeat_;
  Index batch_targets_;
  ScoreTable table_;
  /// For Options::other_metrics, and then perhaps one for Result::error.
  std::vector<ScoreTable> other_tables_;
  Findings findings_;
  TargetStates states_;
  std::span<TargetStatus> status_;

  bool stores_fits_ = false;
  /// By repeat and first target.
  std::map<std::pair<Index, Index>, SolvedBatch> stored_;
};

}  // namespace

void search_grid(const SearchInput& input, KeptArrays& kept, Result& result,
                 const std::function<void()>& afterwards) {
  Search(input, kept, result).run(afterwards);
}

}  // namespace glmsweep::detail
