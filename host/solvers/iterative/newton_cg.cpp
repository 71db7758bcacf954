#include "host/solvers/iterative/newton_cg.hpp"

#include <algorithm>

#include "host/solvers/iterative/low_rank.hpp"

namespace glmsweep::detail {

NewtonCg::Memory::Memory(Objective& of, Index slots)
    : products(of, slots, kMaxFactors),
      state(of.problem().backend, std::vector<CgState>(slots)),
      status(of.problem().backend, std::vector(slots, CgStatus::done)),
      vectors(of.problem().backend, of.size(), slots, 3),
      residuals(of.problem().backend, aligned(of.width()), slots * of.outputs(), 3),
      going(of.problem().backend, 3 * slots),
      measured(of.problem().backend, 3 * slots) {}

NewtonCg::NewtonCg(Objective& of, std::span<const Job> jobs, CgPreconditioner* preconditioner)
    : StepRule(of, {}, {}),
      objective_(of),
      jobs_(jobs),
      own_preconditioner_(preconditioner == nullptr ? std::make_unique<LowRank>(of) : nullptr),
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

void NewtonCg::prepare(Mat points, std::span<const Index> slots, bool has_stale) {
  if (!has_stale && !preconditioner_.is_due({jobs_, slots}) &&
      std::ranges::none_of(slots, [&](Index slot) { return places_[slot] < 0; })) {
    return;
  }
  std::ranges::fill(places_, -1);
  for (Index place = 0; place < std::ssize(slots); ++place) places_[slots[place]] = place;
  const SlotList list = send(slots, memory_->measured);
  memory_->products.move_to(points, list);
  preconditioner_.prepare(memory_->products, points, list);
}

void NewtonCg::propose(const Iterates& iterates, const History& history, Index active) {
  if (!memory_) memory_.emplace(objective_, std::ssize(jobs_));
  Memory& own = *memory_;
  const Index size = objective.size();
  const CgSolves of_active{iterates,       own.state.data(), own.status.data(),
                           history.work,   own.vectors[0],   history.spare,
                           own.vectors[1], own.vectors[2],   iterates.active};
  backend.launch(StartCg{of_active}, active, size);

  std::vector<CgStatus> status;
  std::vector<Index> going = sequence(std::ssize(jobs_));
  const auto drop_done = [&] {
    status = own.status.download();
    return std::erase_if(going, [&](Index slot) { return status[slot] == CgStatus::done; }) > 0;
  };
  drop_done();
  if (!going.empty())
    prepare(iterates.point, going, std::ranges::count(status, CgStatus::stale) > 0);
  SlotList list{};
  for (bool has_changed = true; !going.empty(); has_changed = drop_done()) {
    if (has_changed) list = send(going, own.going);
    CgSolves solves = of_active;
    solves.slots = list.slots_on_device;
    const Index columns = list.size() * objective.outputs();
    const Mats32 narrow = own.residuals.all().block(0, 0, objective.width(), columns);
    const CgResiduals residuals{preconditioner_.unexplained(), narrow[0], narrow[1], narrow[2]};
    backend.launch(WeighResiduals{solves, residuals}, columns, objective.width());
    preconditioner_.apply(residuals, list);
    backend.launch(TurnCg{solves, residuals, own.products.directions(columns)}, list.size(), size);
    backend.launch(AdvanceCg{solves, own.products.multiply(list)}, list.size(), size);
    ++inner_steps_;
    objective.problem().tracker.finish_models(0);
  }
  backend.launch(FinishCg{of_active}, active, size);
}

}  // namespace glmsweep::detail
