#include "host/solvers/iterative/descent.hpp"

#include <algorithm>

namespace glmsweep::detail {
namespace {

enum VectorSlot : Index { kPoint, kGradient, kTrial, kDirection, kSpare, kWork, kVectors };

}  // namespace

Descent::Descent(Objective& objective, const Store& store, std::span<const Job> jobs, Steps steps,
                 double tolerance)
    : objective_(objective),
      backend_(objective.problem().backend),
      store_(store),
      steps_(steps),
      active_(sequence(std::ssize(jobs))),
      was_unsettled_(jobs.size()),
      gradient_pass_(objective, std::ssize(jobs)) {
  const Index slots = std::ssize(jobs);
  const Index size = objective.size();
  const Float32Passes float32 = objective.float32_passes();
  std::vector<ModelState> states;
  std::vector<Stencil> starts;
  for (const Job& job : jobs) {
    states.push_back({.replicate = job.replicate, .lambda = job.lambda, .column = job.column});
    starts.push_back(job.start);
    replicate_of_.push_back(job.replicate);
    const bool starts_in_float32 = float32 == Float32Passes::until_near
                                       ? !job.may_be_converged
                                       : float32 != Float32Passes::none;
    reports_.push_back({Status::moved, starts_in_float32});
  }

  state_ = Buffer<ModelState>(backend_, states);
  reports_on_device_ = Buffer<Report>(backend_, slots);
  active_on_device_ = Buffer<Index>(backend_, 2 * slots);
  vectors_ = Matrices(backend_, size, slots, kVectors);
  vectors_.zero();
  iterates_ = {.scalings = objective.scalings(),
               .state = state_.data(),
               .report = reports_on_device_.data(),
               .point = vectors_[kPoint],
               .gradient = vectors_[kGradient],
               .trial = vectors_[kTrial],
               .direction = vectors_[kDirection],
               .active = active_on_device_.data(),
               .pass = {},
               .float32_items = 0,
               .float32_passes = float32,
               .tolerance = tolerance};
  history_.work = vectors_[kWork];
  history_.spare = vectors_[kSpare];
  if (steps == Steps::quasi_newton) {
    forgotten_ = Buffer<Index>(backend_, slots);
    corrections_ = Matrices(backend_, size, kMaxPairs, 3 * slots);
    curvatures_ = Matrices(backend_, kMaxPairs, slots);
    history_.steps = corrections_.all().slice(0, slots);
    history_.changes = corrections_.all().slice(slots, slots);
    history_.images = corrections_.all().slice(2 * slots, slots);
    history_.curvatures = curvatures_.view();
  }
  const Buffer<Stencil> stencils(backend_, starts);
  backend_.launch(StartModels{iterates_, stencils.data(), store.all()}, slots, size);
  send_active();
}

Index Descent::footprint(const Problem& problem, Index terms) {
  // Newton-CG takes fewer vectors than the corrections do.
  return problem.outputs() * (terms + 1) * (kVectors + Index{3} * kMaxPairs) +
         GradientPass::footprint(problem, terms);
}

void Descent::send_active() {
  const auto is_float32 = [&](Index slot) { return reports_[slot].stays_in_float32 != 0; };
  iterates_.float32_items =
      std::stable_partition(active_.begin(), active_.end(), is_float32) - active_.begin();
  std::vector<Index> lists = active_;
  for (const Index slot : active_) lists.push_back(replicate_of_[slot]);
  active_on_device_.upload(lists);
}

void Descent::pass() {
  const Index count = std::ssize(active_);
  const Index size = objective_.size();
  iterates_.pass = gradient_pass_.run(iterates_.trial, iterates_.active, iterates_.active + count,
                                      count, iterates_.float32_items);
  if (steps_ == Steps::accelerated) {
    backend_.launch(AcceleratedStep{iterates_}, count, size);
  } else {
    backend_.launch(JudgeStep{iterates_, history_}, count, size);
  }
  reports_ = reports_on_device_.download();
  objective_.problem().tracker.finish_models(0);
}

std::vector<Index> Descent::moved() const {
  std::vector<Index> slots = active_;
  std::erase_if(slots, [&](Index slot) {
    const Status status = reports_[slot].status;
    return status != Status::moved && !(status == Status::certified && was_unsettled_[slot]);
  });
  return slots;
}

void Descent::forget(std::span<const Index> slots) {
  forgotten_.upload(slots);
  backend_.launch(ForgetSteps{state_.data(), forgotten_.data()}, std::ssize(slots), 1);
}

void Descent::step(StepRule& rule) {
  if (steps_ != Steps::accelerated) rule.propose(iterates_, history_, std::ssize(active_));
  // Newton-CG also decides the precision of the next pass.
  bool awaits_verdicts = steps_ == Steps::newton_cg;
  for (const Index slot : active_) {
    if (reports_[slot].status == Status::certified) {
      awaits_verdicts = true;
      was_unsettled_[slot] = true;
    }
  }
  if (awaits_verdicts) reports_ = reports_on_device_.download();
  const auto is_done = [&](Index slot) {
    return reports_[slot].status == Status::converged || reports_[slot].status == Status::stalled;
  };
  if (std::erase_if(active_, is_done) > 0 || iterates_.float32_items > 0) send_active();
}

void Descent::run(StepRule& rule, Index max_passes) {
  for (Index passes = 1; passes <= max_passes && !is_finished(); ++passes) {
    pass();
    const bool is_last = passes + rule.own_passes() >= max_passes;
    step(rule);
    if (is_last) return;
  }
}

std::vector<ModelState> Descent::finish() {
  backend_.launch(StoreModels{iterates_, store_.certified(), store_.guesses()}, state_.size(),
                  objective_.size());
  return state_.download();
}

std::vector<Measure> measure_jobs(GradientPass& pass, Mat points, std::span<const Job> jobs,
                                  Mat kkt_ratios) {
  const Objective& objective = pass.objective();
  Backend& backend = objective.problem().backend;
  const Index count = std::ssize(jobs);
  std::vector<Index> lists = sequence(count);
  std::vector<double> lambdas;
  for (const Job& job : jobs) {
    lists.push_back(job.replicate);
    lambdas.push_back(job.lambda);
  }
  const Buffer<Index> picks_and_replicates(backend, lists);
  const Buffer<double> lambda_of(backend, lambdas);
  const Buffer<Measure> measures(backend, count);
  const Index* replicate_of = picks_and_replicates.data() + count;
  const Mat sums = pass.run(points, picks_and_replicates.data(), replicate_of, count, 0);
  backend.launch(MeasureModels{objective.scalings(), replicate_of, lambda_of.data(), points, sums,
                               measures.data(), kkt_ratios},
                 count, objective.size());
  return measures.download();
}

void record(const Objective& objective, Index replicate, const Measure& at, Fit& fit) {
  const Scaling& scaling = objective.scaling(replicate);
  const double per_loss = objective.problem().traits().score_per_loss;
  fit.kkt = at.is_provisional ? kInfinity : at.kkt;
  fit.is_settled = has_settled(at.unsettled, objective.problem().tolerance());
  fit.train_score = per_loss * at.train_loss / scaling.train_weight;
  fit.test_score = scaling.test_weight > 0 ? per_loss * at.test_loss / scaling.test_weight : 0;
}

}  // namespace glmsweep::detail
