// Newton-CG, or truncated Newton, for models too large for a Hessian. Gradients and certificates
// come from the usual passes. The conjugate gradients between them take rough products with each
// model's own Hessian, and all models of a batch share each product with the rows.
// kernels/ops/iterative/newton_cg.hpp has the formulas.
#pragma once

#include <optional>

#include "host/solvers/iterative/hessian_products.hpp"
#include "host/solvers/iterative/step_rule.hpp"

namespace glmsweep::detail {

class CgPreconditioner {
 public:
  virtual ~CgPreconditioner() = default;

  /// Whether prepare() would now use the curvature, which must then be that of the listed slots.
  virtual bool is_due(const SlotList& /*list*/) const { return false; }
  /// Called as the listed slots start a Newton step from their columns of `points`.
  virtual void prepare(HessianProducts& products, Mat points, const SlotList& list) = 0;
  /// See CgResiduals.
  virtual const double* unexplained() const { return nullptr; }
  /// If it has factors, the next apply() adds what the caller writes to these cores.
  virtual FactorCores open_cores() { return {}; }
  virtual void apply(const CgResiduals& residuals, const SlotList& list) = 0;
};

class NewtonCg final : public StepRule {
 public:
  /// Slot k is jobs[k]. All three must outlive this. With no preconditioner, it takes that of
  /// low_rank.hpp, or on a sparse matrix a diagonal one. Ridge then takes the steps of
  /// plain_cg.hpp.
  NewtonCg(Objective& of, std::span<const Job> jobs, CgPreconditioner* preconditioner = nullptr);

  void propose(const Iterates& iterates, const History& history, Index active) override;
  Steps steps() const override { return Steps::newton_cg; }
  Index own_passes() const override;
  /// The most that one model has taken.
  Index inner_steps() const { return inner_steps_; }

 private:
  /// Made at the first step, since a descent may need none.
  struct Memory {
    Memory(Objective& of, Index slots, bool is_plain);

    HessianProducts products;
    Buffer<CgState> state;
    Buffer<CgStatus> status;
    Matrices vectors;
    Matrices class_means;
    MatricesOf<float> roots;
    /// For CgResiduals, or else the two kinds of vector of PlainCg.
    MatricesOf<float> residuals;
    MatricesOf<float> of_terms;
    /// These two are for groups.
    MatricesOf<GroupLine> lines;
    MatricesOf<float> loadings;
    /// The lists of the slots that are going, and of those whose curvature was last measured.
    Buffer<Index> going;
    Buffer<Index> measured;
  };

  SlotList send(std::span<const Index> slots, Buffer<Index>& to) const;
  void prepare(CgSolves solves, std::span<const Index> slots, bool has_stale);
  void step_plainly(const CgSolves& solves, const SlotList& list);
  void step_projected(const CgSolves& solves, const SlotList& list);

  Objective& objective_;
  std::span<const Job> jobs_;
  bool is_plain_;
  std::unique_ptr<CgPreconditioner> own_preconditioner_;
  CgPreconditioner& preconditioner_;
  std::optional<Memory> memory_;
  /// Each slot's place in the last measuring of the curvature, or -1.
  std::vector<Index> places_;
  Index inner_steps_ = 0;
};

}  // namespace glmsweep::detail
