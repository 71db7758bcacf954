// How a descent with a line search turns gradients into its next trial points. With Hessians,
// smooth_steps.cpp has the rule for ridge and l1_steps.cpp that for L1 or bounds. Without them,
// ridge keeps its rule, and L1 takes that of newton_cg.hpp.
#pragma once

#include "host/solvers/iterative/objective.hpp"

namespace glmsweep::detail {

/// A model to solve, and its column in the store.
struct Job {
  Index column;
  Index replicate;
  double lambda;
  Stencil start;
  /// Whether its start may already meet the tolerance. A float32 pass would then be wasted.
  bool may_be_converged = true;
};

enum class Steps { accelerated, quasi_newton, newton_cg };

/// Writes a matrix for each recipe to `out`.
void build_matrices(const Objective& objective, Mats hessians,
                    std::span<const FactorRecipe> recipes, Mats out);
/// Writes their Cholesky factors instead. Collinear terms make a Hessian singular, and rounding may
/// then make it indefinite, so a recipe's damping is raised until it has one.
void factorise(const Objective& objective, Mats hessians, std::span<FactorRecipe> recipes,
               Mats out);

/// Each recipe blends some Hessians and adds the ridge penalty. The resulting matrix M serves a
/// group of consecutive slots. With no recipes, M is diagonal.
class StepRule {
 public:
  /// The recipes refer to `blended`, which must outlive this.
  StepRule(const Objective& of, Mats blended, std::vector<FactorRecipe> blends);
  virtual ~StepRule() = default;

  template <class Rule>
  static std::unique_ptr<StepRule> make(const Objective& of, Mats blended,
                                        std::vector<FactorRecipe> blends) {
    return std::make_unique<Rule>(of, blended, std::move(blends));
  }

  /// Sets the next trials of the `active` slots, after JudgeStep. It also judges whether a
  /// certified model has settled.
  virtual void propose(const Iterates& iterates, const History& history, Index active) = 0;
  virtual Steps steps() const { return Steps::quasi_newton; }
  /// The work of its steps so far, in passes.
  virtual Index own_passes() const { return 0; }
  /// Call it when the Hessians have changed.
  void invalidate() { is_current_ = false; }

 protected:
  bool has_hessians() const { return !recipes.empty(); }
  /// Whether the matrices must be built anew. If so, their damping is set back to the least.
  bool take_change();

  const Objective& objective;
  Backend& backend;
  Mats hessians;
  std::vector<FactorRecipe> recipes;
  Matrices matrices;

 private:
  bool is_current_ = false;
};

/// What the solver needs to know of a rule before it makes one.
struct StepMethod {
  /// Its names in the plan.
  const char* name;
  const char* name_without_hessians;
  /// Whether a Hessian pays for a model that is not small, and whether it must then be of the whole
  /// model. If not, the classes share one of a single output's terms.
  bool (*gains_by_hessian)(const Objective& objective);
  bool couples_classes;
  /// The doubles that it holds for each recipe.
  Index (*footprint)(Index order);
  /// The most passes that a model should take with a shared Hessian before it gets its own.
  Index (*max_shared_passes)(Index rows, Index order);
  std::unique_ptr<StepRule> (*make)(const Objective&, Mats hessians, std::vector<FactorRecipe>);
  std::unique_ptr<StepRule> (*make_without_hessians)(Objective&, std::span<const Job>);
};

extern const StepMethod kSmoothSteps;
extern const StepMethod kL1Steps;

inline const StepMethod& step_method(const Objective& objective) {
  return objective.path().penalty.is_quadratic() ? kSmoothSteps : kL1Steps;
}

/// A model of up to this many coefficients has its whole Hessian at little cost.
inline constexpr Index kSmallModel = 256;

inline bool ridge_gains_by_hessian(Index rows, Index terms) {
  return terms <= std::clamp<Index>(rows, 512, 4096);
}

/// A lambda's factorisation takes order^3 / 3 flops, and saves each of the coefficient vectors that
/// share it about 20 passes.
inline bool gains_by_factorising(Index rows, Index order, Index vectors) {
  constexpr Index kAlwaysPays = 512;
  return order <= kAlwaysPays || order * order <= 240 * rows * vectors;
}

/// With L1, one team works on each Hessian, so a large one pays only on tall data.
inline bool l1_gains_by_hessian(Index rows, Index terms, Index outputs) {
  const Index size = outputs * terms;
  return size <= std::min<Index>(outputs == 1 ? 4096 : 1000, rows) &&
         size * size <= 128 * rows * outputs;
}

/// The order of the Hessians that many models share, and of a model's own; 0 if none would pay. It
/// is the size of a model, except that the classes of a large softmax share one matrix.
Index shared_hessian_order(const Objective& objective);
Index own_hessian_order(const Objective& objective);

}  // namespace glmsweep::detail
