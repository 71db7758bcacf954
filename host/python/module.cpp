// glmsweep._engine; _engine.pyi describes it. A result is the files of a run folder, in memory.
#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include <chrono>
#include <numeric>

#include "glmsweep/glmsweep.hpp"
#include "host/c_api/named.hpp"
#include "host/families/parameter_names.hpp"
#include "host/families/traits.hpp"
#include "host/io/run/run_destination.hpp"
#include "host/io/run/saved_model.hpp"
#include "host/io/run_folder.hpp"
#include "host/python/arrays.hpp"

namespace glmsweep::python {
namespace {

using Words = std::vector<std::string>;
using NamedOptions = std::map<std::string, std::variant<std::string, Packed<double>>>;
using Paths =
    std::vector<std::tuple<double, std::vector<double>, std::optional<int>, std::vector<double>>>;
using Splits = std::vector<std::pair<Packed<Index>, Packed<Index>>>;
/// The names of the features, the targets, the labels and the bands. Each list may be empty.
using AllNames = std::array<Words, 4>;
/// X, y, the weights and the extras.
using Rows = std::tuple<Features, Array, std::optional<Array>, Extras>;
/// Its family and that family's parameter, the number of features, the terms unless they are just
/// the features, and the coefficients.
using ModelParts =
    std::tuple<NamedOptions, Index, std::optional<std::vector<Term>>, Packed<double>>;

Options options_of(const NamedOptions& named, const Paths& paths,
                   const std::optional<Splits>& splits) {
  Options options{.keep_traces = true, .keep_error = true};
  for (const auto& [name, value] : named) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      detail::set_option(options, name, *text);
    } else {
      detail::set_option(options, name, values_of(std::get<Packed<double>>(value)));
    }
  }
  for (const auto& [name, family] : detail::kParameterNames) {
    if (named.contains(std::string(name)) && options.family != family)
      throw InputError(fmt::format("{} is only for the family {}", name, name_of(family)));
  }
  for (const auto& path : paths) options.paths.push_back(std::make_from_tuple<Path>(path));
  if (!splits) return options;
  ListedSplits listed;
  for (const auto& [train, test] : *splits) {
    listed.splits.push_back(
        {{train.data(), train.data() + train.size()}, {test.data(), test.data() + test.size()}});
  }
  options.validation = std::move(listed);
  return options;
}

/// Of features that are each a column of numbers.
io::Schema plain_schema(const MatrixView& x, const Words& names) {
  const io::Columns columns =
      names.empty() ? io::Columns::unnamed(x.columns()) : io::Columns::from_header(names);
  io::Schema schema{{}, {}, columns.size(), columns.named};
  if (!columns.named && x.is_sparse() && columns.size() >= io::kMinJoinedColumns) {
    schema.inputs.push_back({.name = columns.name(0), .column = 0, .count = columns.size()});
  } else {
    for (Index j = 0; j < columns.size(); ++j) schema.inputs.push_back({columns.name(j), j});
  }
  return schema;
}

io::Schema schema_of(const Dataset& data, const Encoded* encoded, const Extras& extras,
                     const AllNames& names, std::optional<Family> family) {
  const auto& [features, targets, labels, bands] = names;
  io::Schema schema = encoded != nullptr ? encoded->schema : plain_schema(data.x(), features);
  schema.targets_named = !targets.empty();
  schema.is_survival = family && detail::traits_of(*family).is_survival;
  schema.band_names = bands;
  for (const auto& [name, given] : extras) schema.extras[name] = {given.first, {}};
  schema.targets.resize(data.y().columns());
  for (Index t = 0; t < data.y().columns(); ++t)
    schema.targets[t] = {
        targets.empty() ? schema.default_target_name(t) : targets.at(t), {}, labels};
  return schema;
}

/// Runs Python's signal handlers and `report`, but only ten times a second, because taking the GIL
/// may mean a wait.
auto attend_to_python(nb::handle report) {
  using Clock = std::chrono::steady_clock;
  return [report, next = Clock::now(), has_finished = false](const Progress& progress) mutable {
    const bool finishes = progress.models_done == progress.models && !has_finished;
    if (Clock::now() < next && !finishes) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!has_finished) report(progress.models_done, progress.models);
    has_finished = has_finished || finishes;
    next = Clock::now() + std::chrono::milliseconds(100);
  };
}

const Encoded* encoded_in(const Features& x) {
  return std::holds_alternative<const Encoded*>(x) ? std::get<const Encoded*>(x) : nullptr;
}

nb::dict run_sweep(const Features& x, bool is_mapped, const Array& y,
                   const std::optional<Array>& weights, const Extras& extras,
                   const NamedOptions& named, const Paths& paths,
                   const std::optional<Splits>& splits, const std::optional<Rows>& validation,
                   const AllNames& names, nb::handle progress) {
  const Dataset data =
      dataset_of(is_mapped ? view_of(x).in(Storage::mapped_file) : view_of(x), y, weights, extras);
  Options options = options_of(named, paths, splits);
  const Encoded* encoded = encoded_in(x);
  Words warnings = encoded != nullptr ? encoded->warnings : Words();
  if (validation) {
    const auto& [own_x, own_y, own_weights, own_extras] = *validation;
    if (const Encoded* own = encoded_in(own_x))
      warnings.insert(warnings.end(), own->warnings.begin(), own->warnings.end());
    try {
      options.validation_set = dataset_of(view_of(own_x), own_y, own_weights, own_extras);
    } catch (const InputError& error) {
      throw InputError(fmt::format("in the validation set, {}", error.what()));
    }
  }
  const io::Schema schema = schema_of(data, encoded, extras, names, options.family);
  options.names = {names[0], names[1], names[2]};
  options.progress = attend_to_python(progress);

  const auto result = std::make_shared<Result>();
  std::vector<io::RunFile> files;
  {
    const nb::gil_scoped_release release;
    *result = sweep(data, options);
    result->warnings.insert(result->warnings.begin(), warnings.begin(), warnings.end());
    io::InputRequest request{.data = "X",
                             .y = "y",
                             .weights = weights ? "sample_weight" : "",
                             .validation = validation ? "validation" : ""};
    for (const auto& [name, given] : extras)
      request.extras[name] = given.first.empty() ? "an array" : given.first;
    const char* array = data.x().is_sparse() ? "a sparse Python array" : "a Python array";
    const io::Provenance source{.format = encoded != nullptr ? "a data frame" : array,
                                .rows = data.x().rows(),
                                .file_rows = data.x().rows()};
    files = io::run_files({request, schema, source, options, *result, 0, {}, &data});
  }
  nb::dict found;
  for (const io::RunFile& file : files) {
    found[file.name.c_str()] =
        file.shape.empty() ? nb::bytes(file.text.data(), file.text.size())
                           : to_numpy(file.values, file.shape, file.owner ? file.owner : result);
  }
  return found;
}

/// Its classes are 0, 1, 2, ... Python has checked that `extras` are those of the fit.
Model model_of(const ModelParts& parts, const RowExtras& extras) {
  const auto& [named, features, terms, coefficients] = parts;
  const Options options = options_of(named, {}, {});
  const std::span<const double> values = values_of(coefficients);
  Model model{.family = options.family.value(),
              .features = features,
              .terms = terms.value_or(std::vector<Term>()),
              .classes = {},
              .coefficients = {values.begin(), values.end()},
              .family_parameters = options.family_parameters,
              .has_offset = extras.offset.rows() > 0,
              .has_exposure = extras.exposure.rows() > 0};
  for (Index j = 0; !terms && j < features; ++j) model.terms.push_back({j});
  const detail::FamilyTraits& traits = detail::traits_of(model.family);
  model.classes.resize(traits.is_softmax ? model.outputs() : traits.max_classes);
  std::iota(model.classes.begin(), model.classes.end(), 0.0);
  return model;
}

std::vector<double> score(const ModelParts& parts, const Features& x, const Array& y,
                          const std::optional<Array>& weights, const Extras& extras,
                          const std::string& metric) {
  const Dataset data = dataset_of(view_of(x), y, weights, extras);
  const Model model = model_of(parts, data.extras());
  Options options;
  detail::set_option(options, "metric", metric);
  if (!options.other_metrics.empty()) throw InputError("score takes one metric at a time");
  const nb::gil_scoped_release release;
  return model.score(data, options.metric.value());
}

nb::object predict(const ModelParts& parts, const Features& x, const Extras& extras) {
  const RowExtras views = views_of(extras);
  const Model model = model_of(parts, views);
  const MatrixView rows = view_of(x);
  const auto found = std::make_shared<std::vector<double>>();
  {
    const nb::gil_scoped_release release;
    *found = model.predict(rows, views);
  }
  return to_numpy(*found, {rows.rows(), model.outputs()}, found);
}

void save(const io::FilePath& folder,
          const std::map<std::string, std::variant<nb::bytes, Packed<double>>>& contents) {
  std::vector<io::RunFile> files;
  for (const auto& [name, content] : contents) {
    if (const auto* text = std::get_if<nb::bytes>(&content)) {
      files.push_back({name, std::string(text->c_str(), text->size())});
      continue;
    }
    const auto& array = std::get<Packed<double>>(content);
    files.push_back(
        {name, {}, values_of(array), {array.shape_ptr(), array.shape_ptr() + array.ndim()}});
  }
  const nb::gil_scoped_release release;
  io::check_destination(folder, io::names_of(files));
  io::write_run_folder(folder, files);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
  }
}

}  // namespace
}  // namespace glmsweep::python

NB_MODULE(_engine, module) {  // NOLINT(performance-unnecessary-value-param)
  namespace nb = nanobind;
  namespace python = glmsweep::python;
  const nb::exception<glmsweep::DeviceError> device_error(module, "DeviceError",
                                                          PyExc_RuntimeError);
  nb::register_exception_translator(python::translate);
  module.attr("version") = glmsweep::version();
  nb::class_<python::Encoded>(module, "Encoded")
      .def_prop_ro("variables", &python::Encoded::variables)
      .def_prop_ro("features",
                   [](const python::Encoded& own) { return own.schema.feature_names(); })
      .def_ro("warnings", &python::Encoded::warnings);
  module.def("encode_training_rows", python::encode_training_rows);
  module.def("encode_new_rows", python::encode_new_rows);
  module.def("match_labels", python::match_labels);
  module.def("sweep", python::run_sweep, nb::arg("x"), nb::arg("is_mapped"), nb::arg("y"),
             nb::arg("weights").none(), nb::arg("extras"), nb::arg("options"), nb::arg("paths"),
             nb::arg("splits").none(), nb::arg("validation").none(), nb::arg("names"),
             nb::arg("progress"));
  module.def("predict", python::predict, nb::arg("model"), nb::arg("x"), nb::arg("extras"));
  module.def("score", python::score, nb::arg("model"), nb::arg("x"), nb::arg("y"),
             nb::arg("weights").none(), nb::arg("extras"), nb::arg("metric"));
  module.def("end_idle_threads", [] { omp_pause_resource_all(omp_pause_soft); });
  module.def("save", python::save);
  module.def("check_run",
             [](const glmsweep::io::FilePath& folder) { glmsweep::io::read_saved_model(folder); });
}
