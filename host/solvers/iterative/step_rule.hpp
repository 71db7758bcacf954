// How a quasi-Newton descent turns gradients into its next trial points. The rule depends on the
// penalty: smooth_steps.cpp has that for ridge, and l1_steps.cpp that for L1.
#pragma once

#include "host/solvers/iterative/objective.hpp"

namespace glmsweep::detail {

/// Each recipe blends some Hessians and adds the ridge penalty. The resulting matrix M serves a
/// group of consecutive slots. With no recipes, M is diagonal.
class StepRule {
 public:
  /// The recipes refer to `hessians`, which must outlive this.
  StepRule(const Objective& of, Mats hessians, std::vector<FactorRecipe> blends);
  virtual ~StepRule() = default;

  template <class Rule>
  static std::unique_ptr<StepRule> make(const Objective& of, Mats hessians,
                                        std::vector<FactorRecipe> blends) {
    return std::make_unique<Rule>(of, hessians, std::move(blends));
  }

  /// Sets the next trials of the `active` slots, after JudgeStep.
  virtual void propose(const Iterates& iterates, const History& history, Index active) = 0;
  /// Whether those steps also judge if a certified model has settled.
  virtual bool predicts_decrease() const = 0;
  /// Call it when the Hessians have changed.
  void invalidate() { is_current_ = false; }

 protected:
  bool has_hessians() const { return !recipes.empty(); }
  /// Whether the matrices must be built anew. If so, their damping is set back to the least.
  bool take_change();
  void build_matrices();

  const Objective& objective;
  Backend& backend;
  std::vector<FactorRecipe> recipes;
  Matrices matrices;

 private:
  Mats hessians_;
  Buffer<FactorRecipe> recipes_on_device_;
  bool is_current_ = false;
};

/// What the solver needs to know of a rule before it makes one.
struct StepMethod {
  /// Its name in the plan, when it has Hessians.
  const char* name;
  /// Whether a Hessian of one output's terms pays, for a model that is not small.
  bool (*gains_by_hessian)(const Objective& objective);
  /// The doubles that it holds for each recipe.
  Index (*footprint)(Index order);
  /// The most passes that a model should take with a shared Hessian before it gets its own.
  Index (*max_shared_passes)(Index rows, Index order);
  std::unique_ptr<StepRule> (*make)(const Objective&, Mats hessians, std::vector<FactorRecipe>);
};

extern const StepMethod kSmoothSteps;
extern const StepMethod kL1Steps;

inline const StepMethod& step_method(const Objective& objective) {
  return objective.path().penalty.is_quadratic() ? kSmoothSteps : kL1Steps;
}

/// The order of the Hessians that many models share, and of a model's own; 0 if none would pay. It
/// is the size of a model, except that the classes of a large softmax share one matrix.
Index shared_hessian_order(const Objective& objective);
Index own_hessian_order(const Objective& objective);

}  // namespace glmsweep::detail
