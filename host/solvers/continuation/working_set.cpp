#include "host/solvers/continuation/working_set.hpp"

#include <algorithm>

namespace glmsweep::detail {
namespace {

/// A set may grow by this many terms at once, or else double.
constexpr Index kMinNewTerms = 64;
/// Beyond this share of the terms, the passes that screen cost more than the set saves.
constexpr double kMaxShareOfTerms = 0.7;

GridPath in_same_place(const GridPath& path, std::span<const Index> terms) {
  GridPath small = path.with_terms(terms);
  small.first_point = path.first_point;
  return small;
}

/// Text has many terms that are multiples of each other, such as the words that only one row has.
/// A lasso needs just the one of them with the least penalty, and the others would fill the set.
std::vector<Index> find_needless_terms(const Design& design, const GridPath& path) {
  const Problem& problem = design.problem();
  if (path.penalty.has_ridge() || !path.penalty.is_elastic_net() || !problem.matrix.is_sparse() ||
      problem.collective.ranks() > 1)
    return {};
  const std::vector<Index> first_multiples = problem.matrix.first_multiples(path.terms);
  const auto weight = [&](Index j) { return design.scalings().back().lasso_weight(path, j); };
  std::vector<Index> cheapest = first_multiples;
  for (Index j = 0; j < path.terms; ++j) {
    Index& own = cheapest[first_multiples[j]];
    if (weight(j) < weight(own)) own = j;
  }
  std::vector<Index> needless = sequence(path.terms);
  std::erase_if(needless, [&](Index j) { return cheapest[first_multiples[j]] == j; });
  return needless;
}

/// Copies models' vectors between two sets of terms, by a list from WorkingSet::places(). Neither
/// matrix has gaps.
void move_entries(Backend& backend, Mat in, const Buffer<Index>& places, Mat out) {
  const Index outputs = out.rows / places.size();
  const auto blocks = [&](Mat vectors) {
    return Mat{vectors.data, vectors.rows / outputs, vectors.cols * outputs,
               vectors.rows / outputs};
  };
  backend.launch(PickRows{blocks(in), places.data(), blocks(out)}, out.cols * outputs,
                 places.size());
}

}  // namespace

WorkingSet::OnSet::OnSet(const Designs& all, const GridPath& whole, std::span<const Index> terms)
    : path(in_same_place(whole, terms)),
      objective(all.with_terms(terms), path, Reads::many,
                plan_float32_passes(all, Precision::float64)) {}

WorkingSet::Screening::Screening(Objective& whole, Index models)
    : pass(whole, models),
      points(whole.problem().backend, whole.size(), models),
      ratios(whole.problem().backend, whole.terms(), models) {}

WorkingSet::WorkingSet(const Designs& designs, const GridPath& path, Index columns)
    : designs_(designs), path_(path), backend_(designs.problem().backend), columns_(columns) {
  if (!path.penalty.selects_terms()) {
    move_to(sequence(path.terms));
    return;
  }
  whole_.emplace(designs, path, Reads::many);
  barred_ = find_needless_terms(designs[0], path);
  largest_ratios_ = Matrices(backend_, path.terms, 1);
  largest_ratios_.zero();
}

void WorkingSet::start(std::span<const double> vectors) {
  const Index width = whole_->width();
  if (!store_) {
    std::vector<bool> is_used(width);
    for (Index e = 0; e < std::ssize(vectors); ++e)
      is_used[e % width] = is_used[e % width] || vectors[e] != 0;
    std::vector<Index> terms = path_.penalty.always_selected_terms();
    for (Index j = 0; j < path_.terms; ++j) {
      if (is_used[j]) terms.push_back(j);
    }
    move_to(path_.penalty.with_whole_groups(std::move(terms)));
  }
  const Index set_width = objective().width();
  std::vector<double> on_set(std::ssize(vectors) / width * set_width);
  for (Index e = 0; e < std::ssize(vectors); ++e) {
    const Index place = places_[e % width];
    if (place >= 0) on_set[e / width * set_width + place] = vectors[e];
  }
  store_->upload_guesses(on_set);
  store_->upload_certified(on_set);
}

void WorkingSet::write(Index column, ModelId id, Fits& fits, Index target) {
  const std::vector<double> vector = store_->download_certified(column, 1);
  if (has_all_terms() && fits.holds(id.split))
    return whole_->write(vector.data(), id, fits, target);
  std::vector<double> on_set(vector.size());
  objective().write(vector.data(), id, on_set.data(), objective().width(), target);
  fits.set(id.split, path_.first_point + id.point,
           KeptTerms{fits.width - 1, terms_}.spread(Nonzeros::of(on_set)));
}

std::vector<Index> WorkingSet::places(std::span<const Index> to,
                                      std::span<const Index> from) const {
  std::vector<Index> of_term(path_.terms, kOutside);
  for (Index place = 0; place < std::ssize(from); ++place) of_term[from[place]] = place;
  std::vector<Index> all;
  for (const Index term : to) all.push_back(of_term[term]);
  all.push_back(std::ssize(from));
  return all;
}

void WorkingSet::move_to(std::vector<Index> terms) {
  if (store_ && terms == terms_) return;
  on_set_.reset();
  if (static_cast<double>(terms.size()) >= kMaxShareOfTerms * static_cast<double>(path_.terms)) {
    terms = sequence(path_.terms);
    screening_.reset();
    whole_.emplace(designs_, path_, Reads::many, plan_float32_passes(designs_, Precision::float64));
  } else {
    on_set_.emplace(designs_, path_, terms);
    whole_->set_support(terms);
  }
  Store moved(objective(), columns_);
  if (store_) {
    move_entries(backend_, store_->all(), {backend_, places(terms, terms_)}, moved.all());
  } else {
    moved.zero();
  }
  store_ = std::move(moved);
  terms_ = std::move(terms);
  places_ = places(sequence(path_.terms), terms_);
  for (const Index term : barred_) {
    if (places_[term] == kOutside) places_[term] = kBarred;
  }
  places_on_device_ = Buffer<Index>(backend_, places_);
}

void WorkingSet::change(double least, bool keeps_all) {
  if (has_all_terms()) return;
  const MatricesOf<RankedRow> ranked(backend_, path_.terms, 1);
  backend_.launch(ListRows{largest_ratios_.view(), ranked.view()}, 1, path_.terms);
  // Most terms are far from joining, and a CPU sets those aside faster than it would sort them.
  Index weak = 0;
  if (backend_.tuning().reads_host_memory) {
    weak = std::partition(ranked.data(), ranked.data() + path_.terms,
                          [&](const RankedRow& term) { return !(term.key > least); }) -
           ranked.data();
  }
  backend_.sort({ranked.data() + weak, path_.terms - weak, 1, path_.terms - weak});
  Index room = std::max(kMinNewTerms, std::ssize(terms_));
  const Index count = std::min(path_.terms, std::ssize(terms_) + room);
  const std::vector<RankedRow> strongest = ranked.download(path_.terms - count, count);

  std::vector<Index> terms = keeps_all ? terms_ : path_.penalty.always_selected_terms();
  for (auto term = strongest.rbegin(); term != strongest.rend() && term->key > least; ++term) {
    const bool is_new = places_[term->row()] < 0;
    if (is_new ? room-- > 0 : !keeps_all) terms.push_back(term->row());
  }
  move_to(path_.penalty.with_whole_groups(std::move(terms)));
  if (!keeps_all) largest_ratios_.zero();
}

std::vector<WorkingSet::Screened> WorkingSet::screen(std::span<const Job> jobs) {
  const PhaseScope phase(designs_.problem().tracker, "passes");
  std::vector<Screened> all;
  const Index each = GradientPass::footprint(*whole_) + 3 * whole_->size();
  // More models than a product needs to run at its best would only take memory.
  constexpr Index kEnoughBytes = Index{192} << 20;
  const Tuning& tuning = backend_.tuning();
  const bool is_capped = designs_.problem().matrix.is_sparse() && tuning.reads_host_memory;
  const Index most =
      batch_size(is_capped ? std::min(tuning.batch_bytes, kEnoughBytes) : tuning.batch_bytes, each,
                 std::ssize(jobs));
  if (!screening_ || screening_->points.view().cols < most) screening_.emplace(*whole_, most);
  for (const auto& [first, count] : in_batches(std::ssize(jobs), most))
    screen_batch(jobs.subspan(first, count), all);
  return all;
}

void WorkingSet::screen_batch(std::span<const Job> jobs, std::vector<Screened>& out) {
  const Index count = std::ssize(jobs);
  std::vector<Index> columns;
  for (const Job& job : jobs) columns.push_back(job.column);
  const Buffer<Index> picks(backend_, columns);
  const Matrices on_set(backend_, objective().size(), count);
  const Mat points = screening_->points.view().columns(0, count);
  backend_.launch(PickColumns<double>{store_->certified(), picks.data(), on_set.view()}, count,
                  on_set.view().rows);
  move_entries(backend_, on_set.view(), places_on_device_, points);

  const Mat ratios = screening_->ratios.view().columns(0, count);
  const std::vector<Measure> measures = measure_jobs(screening_->pass, points, jobs, ratios);
  std::vector<double> outside(count);
  if (!has_all_terms()) {
    const Buffer<double> largest(backend_, count);
    backend_.launch(LargestRatios{ratios, places_on_device_.data(), largest_ratios_.data()});
    backend_.launch(LackingTerms{ratios, places_on_device_.data(), largest.data()}, count,
                    path_.terms);
    outside = largest.download();
  }
  for (Index k = 0; k < count; ++k) out.push_back({measures[k], outside[k] > 1});
}

}  // namespace glmsweep::detail
