// Setting an option by its name.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "host/base/names.hpp"
#include "host/c_api/named.hpp"
#include "host/families/metric_traits.hpp"

namespace glmsweep::detail {
namespace {

/// The value that a caller gave for an option. Each reader refuses a value of another kind.
class Given {
 public:
  Given(std::string_view name, std::optional<std::string_view> text, std::span<const double> values)
      : name_(name), text_(text), values_(values) {}

  std::string text() const {
    if (!text_) refuse("text");
    return std::string(*text_);
  }

  /// `names` are in the order of the enumeration.
  template <class Enum, size_t Count>
  Enum word(const std::array<const char*, Count>& names) const {
    if (const auto value = value_named<Enum>(names, text_.value_or(""))) return *value;
    refuse(fmt::format("the text {}", fmt::join(names, " or ")));
  }

  std::vector<double> list() const {
    if (text_) refuse("numbers");
    return {values_.begin(), values_.end()};
  }

  double number() const {
    if (values_.size() != 1) refuse("one number");
    return values_[0];
  }

  bool flag() const {
    if (number() != 0 && number() != 1) refuse("0 or 1");
    return number() == 1;
  }

  ClassWeights class_weights() const {
    if (text_ == "balanced") return {.balanced = true};
    if (text_ || values_.size() % 2 != 0)
      refuse("the text balanced, or pairs of a label and its weight");
    ClassWeights weights;
    for (size_t k = 0; k < values_.size(); k += 2)
      weights.of_labels.emplace_back(values_[k], values_[k + 1]);
    return weights;
  }

  template <class Whole>
  std::vector<Whole> whole_list() const {
    std::vector<Whole> numbers;
    for (const double value : list()) numbers.push_back(to_whole<Whole>(value));
    return numbers;
  }

  template <class Whole = int>
  Whole whole() const {
    return to_whole<Whole>(number());
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted) const {
    throw InputError(fmt::format("the option {} takes {}", name_, wanted));
  }

  template <class Whole>
  Whole to_whole(double value) const {
    const double most = std::min(0x1p53, static_cast<double>(std::numeric_limits<Whole>::max()));
    const double least = std::is_signed_v<Whole> ? -most : 0;
    if (!(value >= least && value <= most) || value != std::floor(value)) {
      refuse(fmt::format("whole numbers from {:.0f} to {:.0f}, not {}", least, most, value));
    }
    return static_cast<Whole>(value);
  }

  std::string_view name_;
  std::optional<std::string_view> text_;
  std::span<const double> values_;
};

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

void set_given(Options& options, std::string_view name, const Given& given) {
  using Setter = void (*)(Options&, const Given&);
  static const std::map<std::string_view, Setter> setters = {
      {"family", [](Options& o, const Given& v) { o.family = v.word<Family>(kFamilyNames); }},
      {"tweedie_power", [](Options& o, const Given& v) { o.family_parameters.tweedie_power = v.number(); }},
      {"theta", [](Options& o, const Given& v) { o.family_parameters.theta = v.number(); }},
      {"ties", [](Options& o, const Given& v) { o.family_parameters.ties = v.word<Ties>(kTiesNames); }},
      {"class_weight", [](Options& o, const Given& v) { o.class_weights = v.class_weights(); }},
      {"intercept", [](Options& o, const Given& v) { o.intercept = v.flag(); }},
      {"standardize", [](Options& o, const Given& v) { o.standardize = v.flag(); }},
      {"penalty_factors", [](Options& o, const Given& v) { o.penalty_factors = v.list(); }},
      {"lower", [](Options& o, const Given& v) { o.lower = v.list(); }},
      {"upper", [](Options& o, const Given& v) { o.upper = v.list(); }},
      {"positive", [](Options& o, const Given& v) {
         if (v.flag()) o.lower.assign(1, 0);
         if (!v.flag() && o.lower.size() == 1 && o.lower[0] == 0) o.lower.clear();
       }},
      {"feature_groups", [](Options& o, const Given& v) { o.feature_groups = v.whole_list<Index>(); }},
      {"group_classes", [](Options& o, const Given& v) { o.group_classes = v.flag(); }},
      {"bands", [](Options& o, const Given& v) { o.bands = v.whole_list<Index>(); }},
      {"band_samples", [](Options& o, const Given& v) { o.band_samples = v.whole(); }},
      {"feature_names",
       [](Options& o, const Given& v) { o.names.features = lines_of(std::string(v.text())); }},
      {"l1_ratio", [](Options& o, const Given& v) { o.l1_ratios = v.list(); }},
      {"degree", [](Options& o, const Given& v) { o.degrees = v.whole_list<int>(); }},
      {"lambdas", [](Options& o, const Given& v) { o.lambdas = v.list(); }},
      {"n_lambdas", [](Options& o, const Given& v) { o.n_lambdas = v.whole(); }},
      {"lambda_min_ratio", [](Options& o, const Given& v) { o.lambda_min_ratio = v.number(); }},
      {"folds",
       [](Options& o, const Given& v) {
         o.validation = v.whole() == 0 ? Validation(NoValidation{}) : KFold{v.whole()};
       }},
      {"fold_ids",
       [](Options& o, const Given& v) { o.validation = FoldIds{v.whole_list<Index>()}; }},
      {"holdout", [](Options& o, const Given& v) { o.validation = Holdout{v.number()}; }},
      {"time_series_folds",
       [](Options& o, const Given& v) { o.validation = TimeSeries{v.whole()}; }},
      {"loo",
       [](Options& o, const Given& v) {
         if (v.flag()) o.validation = LeaveOneOut{};
         if (!v.flag() && std::holds_alternative<LeaveOneOut>(o.validation)) o.validation = KFold{};
       }},
      {"groups", [](Options& o, const Given& v) { o.groups = v.whole_list<Index>(); }},
      {"repeats", [](Options& o, const Given& v) { o.repeats = v.whole(); }},
      {"seed", [](Options& o, const Given& v) { o.seed = v.whole<std::uint64_t>(); }},
      {"metric", [](Options& o, const Given& v) { 
 set_metrics(o, v.text()); }},
      {"select",
       [](Options& o, const Given& v) { o.selection = v.word<Selection>(kSelectionNames); }},
      {"select_shared", [](Options& o, const Given& v) { o.select_shared = v.flag(); }},
      {"permutations", [](Options& o, const Given& v) { o.permutations = v.whole(); }},
      {"stability", [](Options& o, const Given& v) { o.stability = v.whole(); }},
      {"stability_threshold", [](Options& o, const Given& v) { o.stability_threshold = v.number(); }},
      {"bootstrap", [](Options& o, const Given& v) { o.bootstrap = v.whole(); }},
      {"nested", [](Options& o, const Given& v) { o.nested = v.whole(); }},
      {"standard_errors", [](Options& o, const Given& v) { o.standard_errors = v.word<StandardErrors>(kStandardErrorNames); }},
      {"confidence", [](Options& o, const Given& v) { o.confidence = v.number(); }},
      {"tol", [](Options& o, const Given& v) { o.tolerance = v.number(); }},
      {"max_iter", [](Options& o, const Given& v) { o.max_iterations = v.whole<Index>(); }},
      {"solver", [](Options& o, const Given& v) { o.solver = v.word<Solver>(kSolverNames); }},
      {"precision",
       [](Options& o, const Given& v) { o.precision = v.word<Precision>(kPrecisionNames); }},
      {"verify", [](Options& o, const Given& v) { o.verify = v.flag(); }},
      {"device", [](Options& o, const Given& v) { o.device = v.text(); }},
      {"threads", [](Options& o, const Given& v) { o.threads = v.whole(); }},
      {"memory", [](Options& o, const Given& v) { o.memory = v.whole<Index>(); }},
      {"mpi_own_rows", [](Options& o, const Given& v) { o.ranks = {v.whole(), false}; }},
      {"mpi_all_rows", [](Options& o, const Given& v) { o.ranks = {v.whole(), true}; }},
      {"checkpoint", [](Options& o, const Given& v) { o.checkpoint.folder = v.text(); }},
      {"checkpoint_seconds", [](Options& o, const Given& v) { o.checkpoint.seconds = v.number(); }},
      {"resume", [](Options& o, const Given& v) { o.checkpoint.resume = v.flag(); }},
      {"keep_error", [](Options& o, const Given& v) { o.keep_error = v.flag(); }},
      {"keep_path", [](Options& o, const Given& v) { o.keep_path = v.flag(); }},
      {"keep_folds", [](Options& o, const Given& v) { o.keep_folds = v.flag(); }},
      {"keep_predictions", [](Options& o, const Given& v) { o.keep_predictions = v.flag(); }}};
  find_named(setters, name, "option")(options, given);
}

}  // namespace

void set_option(Options& options, std::string_view name, std::string_view text) {
  set_given(options, name, {name, text, {}});
}

void set_option(Options& options, std::string_view name, std::span<const double> values) {
  set_given(options, name, {name, std::nullopt, values});
}

}  // namespace glmsweep::detail
