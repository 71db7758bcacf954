// The group lasso's penalty on one group of coefficients b: lambda |w b|, where |.| is the
// Euclidean norm and w holds the entries' weights. It is smooth but for one kink, where the whole
// group is 0.
#pragma once

#include "kernels/ops/core/penalty.hpp"

namespace glmsweep::detail {

/// Group g has the entries members[starts[g]] to before members[starts[g + 1]] of an output's
/// block. Each entry is in one group, and one that has no L1 penalty is alone in it.
struct TermGroups {
  /// It is 0 if the penalty has no groups.
  Index count = 0;
  const Index* starts = nullptr;
  const Index* members = nullptr;
  /// Whether a group has those entries of all outputs. If not, each output has a group of its own.
  bool spans_outputs = false;
};

/// What a group needs to know of a model. Only entries with an sd above 0 count, and only outputs
/// with a share above 0.
struct GroupedModel {
  TermGroups groups;
  Index width;
  Index outputs;
  const double* shares;
  const double* sd;
  const double* weights;
  double lambda;

  GLMSWEEP_ANYWHERE Index size() const {
    return groups.count * (groups.spans_outputs ? 1 : outputs);
  }
};

/// One member of a team works on a group. Its functions take others of (e, j), for entry e of the
/// model's vector, which is entry j of its block.
class Group {
 public:
  GLMSWEEP_DEVICE Group(const GroupedModel& model, Index number)
      : model_(model),
        first_output_(number < model.groups.count ? 0 : number / model.groups.count),
        begin_(model.groups.members +
               model.groups.starts[number - first_output_ * model.groups.count]),
        end_(model.groups.members +
             model.groups.starts[number - first_output_ * model.groups.count + 1]) {}

  template <class F>
  GLMSWEEP_DEVICE void for_each(F f) const {
    const Index end = model_.groups.spans_outputs ? model_.outputs : first_output_ + 1;
    for (Index k = first_output_; k < end; ++k) {
      if (model_.shares[k] == 0) continue;
      for (const Index* j = begin_; j != end_; ++j) {
        if (model_.sd[*j] > 0) f(k * model_.width + *j, *j);
      }
    }
  }
  template <class F>
  GLMSWEEP_DEVICE double sum(F f) const {
    double total = 0;
    for_each([&](Index e, Index j) { total += f(e, j); });
    return total;
  }
  /// f(j) for each of its terms, whether it counts or not.
  template <class F>
  GLMSWEEP_DEVICE void for_each_term(F f) const {
    for (const Index* j = begin_; j != end_; ++j) f(*j);
  }

  GLMSWEEP_DEVICE double lambda() const { return model_.lambda; }
  GLMSWEEP_DEVICE double squared_weight(Index j) const { return square(model_.weights[j]); }
  GLMSWEEP_DEVICE bool is_smooth() const {
    return model_.lambda == 0 || (end_ - begin_ == 1 && model_.weights[*begin_] == 0);
  }
  /// |w b|
  GLMSWEEP_DEVICE double norm(const double* b) const {
    return sqrt(sum([&](Index e, Index j) { return square(model_.weights[j] * b[e]); }));
  }
  /// The penalty's change as b goes from `from` to to(e), in a form that keeps a small one's
  /// digits.
  template <class To>
  GLMSWEEP_DEVICE double change(const double* from, To to) const {
    double rise = 0;
    double after = 0;
    for_each([&](Index e, Index j) {
      rise += squared_weight(j) * (to(e) - from[e]) * (to(e) + from[e]);
      after += squared_weight(j) * square(to(e));
    });
    return rise == 0 ? 0 : model_.lambda * rise / (sqrt(after) + norm(from));
  }
  /// As TermPenalty::kkt_ratio: |gradient / w| / lambda.
  template <class Gradient>
  GLMSWEEP_DEVICE double kkt_ratio(Gradient gradient) const {
    if (is_smooth()) return 0;
    return sqrt(sum([&](Index e, Index j) { return square(gradient(e, j) / model_.weights[j]); })) /
           model_.lambda;
  }
  /// Calls use(e, j, the entry's KKT violation with its sign). At 0 that is the gradient, shrunk by
  /// as much as the penalty allows.
  template <class Gradient, class Use>
  GLMSWEEP_DEVICE void violations(const double* b, Gradient gradient, Use use) const {
    const double own = norm(b);
    const double pull = own > 0 ? model_.lambda / own : 0;
    const double kept = own > 0 || is_smooth() ? 1 : 1 - 1 / greater(kkt_ratio(gradient), 1.0);
    for_each([&](Index e, Index j) {
      use(e, j, kept * gradient(e, j) + pull * squared_weight(j) * b[e]);
    });
  }

  /// The proximal map. Calls use(e, j, step), where b + step minimises the penalty plus a quadratic
  /// with this gradient at b and these second derivatives d.
  ///
  /// With p = d b - gradient, b + step = p n / (d n + lambda w^2), where n is its own norm. So n is
  /// the root of 1 / |w p / (d n + lambda w^2)| = 1. The left side is concave in n, and linear if
  /// d / w^2 is constant, so Newton's method from 0 finds it in a step or a few.
  template <class Gradient, class Diagonal, class Use>
  GLMSWEEP_DEVICE void proximal_step(const double* b, Gradient gradient, Diagonal d,
                                     Use use) const {
    constexpr int kMaxSteps = 40;
    constexpr double kRounding = 1e-15;
    if (is_smooth())
      return for_each([&](Index e, Index j) { use(e, j, -gradient(e, j) / d(e, j)); });
    double n = 0;
    for (int steps = 0; steps < kMaxSteps; ++steps) {
      double squares = 0;
      double fall = 0;
      for_each([&](Index e, Index j) {
        const double inverse = 1 / (d(e, j) * n + model_.lambda * squared_weight(j));
        const double part = squared_weight(j) * square((d(e, j) * b[e] - gradient(e, j)) * inverse);
        squares += part;
        fall += part * d(e, j) * inverse;
      });
      if (!(squares > 1 + kRounding)) break;
      n += (sqrt(squares) - 1) * squares / fall;
    }
    for_each([&](Index e, Index j) {
      const double pull = model_.lambda * squared_weight(j);
      use(e, j, n == 0 ? -b[e] : -(gradient(e, j) * n + pull * b[e]) / (d(e, j) * n + pull));
    });
  }

 private:
  const GroupedModel& model_;
  Index first_output_;
  const Index* begin_;
  const Index* end_;
};

}  // namespace glmsweep::detail
