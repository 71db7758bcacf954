#include "host/solvers/iterative/newton_cg.hpp"

#include <algorithm>

#include "host/solvers/iterative/low_rank.hpp"

namespace glmsweep::detail {

namespace {

/// The factor model of low_rank.hpp with no factors. Sparse terms seldom share their rows, so
/// factors would save few steps, and cost more than a product does.
class Diagonal final : public CgPreconditioner {
 public:
  explicit Diagonal(const Objective& of) : backend_(of.problem().backend), width_(of.width()) {}

  void prepare(HessianProducts& /*products*/, Mat /*points*/, const SlotList& /*list*/) override {
    if (ones_.size() == 0) ones_ = Buffer<double>(backend_, std::vector<double>(width_, 1));
  }
  const double* unexplained() const override { return ones_.data(); }
  void apply(const CgResiduals& residuals, const SlotList& /*list*/) override {
    backend_.zero(residuals.out.data, residuals.out.ld * residuals.out.cols * Index{sizeof(float)});
  }

 private:
  Backend& backend_;
  Index width_;
  Buffer<double> ones_;
};

Index count_groups(const Objective& of) {
  const TermGroups groups = of.scalings().groups;
  return groups.count * (groups.spans_outputs ? 1 : of.outputs());
}

std::unique_ptr<CgPreconditioner> usual_preconditioner(const Objective& of) {
  if (of.problem().matrix.is_sparse()) return std::make_unique<Diagonal>(of);
  return std::make_unique<LowRank>(of);
}

}  // namespace

NewtonCg::Memory::Memory(Objective& of, Index slots, bool is_plain)
    : products(of, slots, of.problem().matrix.is_sparse() ? 0 : kMaxFactors),
      state(of.problem().backend, std::vector<CgState>(slots)),
      status(of.problem().backend, std::vector(slots, CgStatus::done)),
      vectors(of.problem().backend, of.size(), slots, 3),
      class_means(of.problem().backend, of.width(), slots),
      roots(of.problem().backend, of.size(), slots),
      residuals(of.problem().backend, aligned(of.width()), slots * of.outputs(), 3),
      of_terms(of.problem().backend, is_plain ? of.width() : 0, slots, 3),
      lines(of.problem().backend, count_groups(of), slots),
      loadings(of.problem().backend, count_groups(of), slots * kMaxFactors),
      going(of.problem().backend, 3 * slots),
      measured(of.problem().backend, 3 * slots) {}

NewtonCg::NewtonCg(Objective& of, std::span<const Job> jobs, CgPreconditioner* preconditioner)
    : StepRule(of, {}, {}),
      objective_(of),
      jobs_(jobs),
      is_plain_(of.problem().matrix.is_sparse() && of.path().penalty.is_quadratic()),
      own_preconditioner_(preconditioner == nullptr ? usual_preconditioner(of) : nullptr),
      preconditioner_(preconditioner == nullptr ? *own_preconditioner_ : *preconditioner),
      places_(jobs.size(), -1) {}

Index NewtonCg::own_passes() const {
  constexpr Index kInnerStepsAPass = 3;
  return inner_steps_ / kInnerStepsAPass;
}

SlotList NewtonCg::send(std::span<const Index> slots, Buffer<Index>& to) const {
  std::vector<Index> lists(slots.begin(), slots.end());
  for (const Index slot : slots) lists.push_back(jobs_[slot].replicate);
  for (const Index slot : slots) lists.push_back(places_[slot]);
  to.upload(lists);
  return {jobs_, slots, to.data(), to.data() + slots.size(), to.data() + 2 * slots.size()};
}

void NewtonCg::prepare(CgSolves solves, std::span<const Index> slots, bool has_stale) {
  if (!has_stale && !preconditioner_.is_due({jobs_, slots}) &&
      std::ranges::none_of(slots, [&](Index slot) { return places_[slot] < 0; })) {
    return;
  }
  std::ranges::fill(places_, -1);
  for (Index place = 0; place < std::ssize(slots); ++place) places_[slots[place]] = place;
  const SlotList list = send(slots, memory_->measured);
  memory_->products.move_to(solves.iterates.point, list);
  if (is_plain_) return;
  preconditioner_.prepare(memory_->products, solves.iterates.point, list);
  if (!solves.is_measured) return;
  solves.slots = list.slots_on_device;
  backend.launch(TakeCurvatures{solves, memory_->products.diagonals()}, list.size(),
                 objective.size());
}

void NewtonCg::step_plainly(const CgSolves& solves, const SlotList& list) {
  Memory& own = *memory_;
  const Index size = objective.size();
  const auto of_models = [&](Index k) {
    return Mat32{own.residuals[k].data, size, std::ssize(jobs_), size};
  };
  const PlainCg vectors{solves,          of_models(0),    of_models(1),   of_models(2),
                        own.of_terms[0], own.of_terms[1], own.of_terms[2]};
  backend.launch(TurnPlainCg{vectors, own.products.directions(list.size() * objective.outputs())},
                 list.size(), size);
  backend.launch(AdvancePlainCg{vectors, own.products.multiply(list)}, list.size(), size);
}

void NewtonCg::step_projected(const CgSolves& solves, const SlotList& list) {
  Memory& own = *memory_;
  const Index size = objective.size();
  const Index columns = list.size() * objective.outputs();
  const Mats32 narrow = own.residuals.all().block(0, 0, objective.width(), columns);
  const CgResiduals residuals{preconditioner_.unexplained(), narrow[0], narrow[1], narrow[2]};
  if (objective.path().penalty.has_groups()) {
    const GroupCg groups{solves, residuals, own.lines.view()};
    const FactorCores factors =
        objective.path().penalty.groups_classes ? FactorCores{} : preconditioner_.open_cores();
    backend.launch(WeighGroups{groups, factors, own.loadings.view()}, list.size(), size);
    preconditioner_.apply(residuals, list);
    backend.launch(TurnGroupCg{groups, own.products.directions(columns)}, list.size(), size);
    return backend.launch(AdvanceGroupCg{groups, own.products.multiply(list)}, list.size(), size);
  }
  backend.launch(WeighResiduals{solves, residuals}, columns, objective.width());
  preconditioner_.apply(residuals, list);
  backend.launch(TurnCg{solves, residuals, own.products.directions(columns)}, list.size(), size);
  backend.launch(AdvanceCg{solves, own.products.multiply(list)}, list.size(), size);
}

void NewtonCg::propose(const Iterates& iterates, const History& history, Index active) {
  if (!memory_) memory_.emplace(objective_, std::ssize(jobs_), is_plain_);
  Memory& own = *memory_;
  const Index size = objective.size();
  const CgSolves of_active{iterates,          own.state.data(),
                           own.status.data(), history.work,
                           own.vectors[0],    history.spare,
                           own.vectors[1],    own.vectors[2],
                           iterates.active,   own.class_means.view(),
                           own.roots.view(),  objective.problem().matrix.is_sparse() && !is_plain_,
                           is_plain_};
  backend.launch(StartCg{of_active}, active, size);

  std::vector<CgStatus> status;
  std::vector<Index> going = sequence(std::ssize(jobs_));
  const auto drop_done = [&] {
    status = own.status.download();
    return std::erase_if(going, [&](Index slot) { return status[slot] == CgStatus::done; }) > 0;
  };
  drop_done();
  if (!going.empty()) prepare(of_active, going, std::ranges::count(status, CgStatus::stale) > 0);
  SlotList list{};
  for (bool has_changed = true; !going.empty(); has_changed = drop_done()) {
    if (has_changed) list = send(going, own.going);
    CgSolves solves = of_active;
    solves.slots = list.slots_on_device;
    is_plain_ ? step_plainly(solves, list) : step_projected(solves, list);
    ++inner_steps_;
    objective.problem().tracker.finish_models(0);
  }
  backend.launch(FinishCg{of_active}, active, size);
}

}  // namespace glmsweep::detail
