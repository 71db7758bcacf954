// glmsweep._engine; _engine.pyi describes it. A result is the files of a run folder, in memory.
#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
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

#include "glmsweep/glmsweep.hpp"
#include "host/base/views.hpp"
#include "host/c_api/named.hpp"
#include "host/families/traits.hpp"
#include "host/io/run/run_destination.hpp"
#include "host/io/run/saved_model.hpp"
#include "host/io/run_folder.hpp"

namespace glmsweep::python {
namespace {

namespace nb = nanobind;

/// Anything with a buffer or DLPack, on the host or a GPU.
using Array = nb::ndarray<nb::ro>;
template <class T>
using Packed = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
/// Whether it is CSR and not CSC, then its data, indices and indptr, and its shape.
using Sparse = std::tuple<bool, Array, Array, Array, Index, Index>;
using Features = std::variant<Sparse, Array>;
using Words = std::vector<std::string>;
using NamedOptions = std::map<std::string, std::variant<std::string, Packed<double>>>;
using Paths =
    std::vector<std::tuple<double, std::vector<double>, std::optional<int>, std::vector<double>>>;
using Splits = std::vector<std::pair<Packed<Index>, Packed<Index>>>;
/// The names of the features, the targets and the labels. Each list may be empty.
using AllNames = std::array<Words, 3>;

/// A view of the array, with no copy. A vector is one column. Throws InputError.
MatrixView view_of(const Array& array, const char* name) {
  if (array.ndim() != 1 && array.ndim() != 2) {
    throw InputError(fmt::format("{} has {} dimensions, not 1 or 2", name, array.ndim()));
  }
  const bool is_matrix = array.ndim() == 2;
  const bool is_on_gpu = array.device_type() == nb::device::cuda::value ||
                         array.device_type() == nb::device::cuda_managed::value;
  const auto view = [&](const auto* data) {
    return MatrixView(data, static_cast<Index>(array.shape(0)),
                      is_matrix ? static_cast<Index>(array.shape(1)) : 1, array.stride(0),
                      is_matrix ? array.stride(1) : 1)
        .in(is_on_gpu ? Storage::gpu : Storage::host);
  };
  if (array.dtype() == nb::dtype<float>()) return view(static_cast<const float*>(array.data()));
  if (array.dtype() == nb::dtype<double>()) return view(static_cast<const double*>(array.data()));
  if (array.dtype() == nb::dtype<std::int8_t>())
    return view(static_cast<const std::int8_t*>(array.data()));
  if (array.dtype() == nb::dtype<std::uint8_t>() || array.dtype() == nb::dtype<bool>()) {
    return view(static_cast<const std::uint8_t*>(array.data()));
  }
  throw InputError(fmt::format("on a GPU, {} must be float32, float64, int8, uint8 or bool", name));
}

/// The arrays of a sparse matrix are contiguous vectors on the host, of integers where they index.
MatrixView view_of(const Features& x) {
  if (const auto* dense = std::get_if<Array>(&x)) return view_of(*dense, "X");
  const auto& [is_csr, data, indices, indptr, rows, columns] = std::get<Sparse>(x);
  const Index lines = is_csr ? rows : columns;
  if (std::cmp_not_equal(indptr.size(), lines + 1) || indices.size() != data.size()) {
    throw InputError(fmt::format(
        "X is broken: its indptr has {} values for {} {}, and it has {} indices for {} values",
        indptr.size(), lines, is_csr ? "rows" : "columns", indices.size(), data.size()));
  }
  const auto integers = [](const Array& array) {
    return detail::index_view(array.data(), static_cast<Index>(array.itemsize()));
  };
  const auto make = [is_csr = is_csr, indices = integers(indices), indptr = integers(indptr),
                     rows = rows, columns = columns,
                     entries = static_cast<Index>(data.size())](const auto* values) {
    return detail::compressed_view(is_csr, values, indices, indptr, rows, columns, entries);
  };
  return detail::with_data(view_of(data, "X"), make);
}

template <class T>
std::span<const T> values_of(const Packed<T>& array) {
  return {array.data(), array.size()};
}

/// A NumPy array over `values`, with no copy, that keeps `owner` alive.
nb::object to_numpy(std::span<const double> values, const std::vector<Index>& shape,
                    std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* own) noexcept { delete static_cast<Owner*>(own); });
  const std::vector<size_t> sizes(shape.begin(), shape.end());
  // Nothing else reads them any more, so Python may write to them.
  return nb::ndarray<nb::numpy, double>(const_cast<double*>(values.data()), sizes.size(),
                                        sizes.data(), keeper)
      .cast();
}

Options options_of(const NamedOptions& named, const Paths& paths,
                   const std::optional<Splits>& splits) {
  Options options{.keep_traces = true};
  for (const auto& [name, value] : named) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      detail::set_option(options, name, *text);
    } else {
      detail::set_option(options, name, values_of(std::get<Packed<double>>(value)));
    }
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

io::Schema schema_of(const Dataset& data, const AllNames& names) {
  const auto& [features, targets, labels] = names;
  const io::Columns columns = features.empty() ? io::Columns::unnamed(data.x().columns())
                                               : io::Columns::from_header(features);
  io::Schema schema{{}, {}, columns.size(), columns.named, !targets.empty()};
  if (!columns.named && data.x().is_sparse() && columns.size() >= io::kMinJoinedColumns) {
    schema.inputs.push_back({.name = columns.name(0), .column = 0, .count = columns.size()});
  } else {
    for (Index j = 0; j < columns.size(); ++j) schema.inputs.push_back({columns.name(j), j});
  }
  const Index count = data.y().columns();
  for (Index t = 0; t < count; ++t) {
    schema.targets.push_back({!targets.empty() ? targets.at(t)
                              : count == 1     ? "y"
                                               : fmt::format("y{}", t + 1),
                              {},
                              labels});
  }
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

nb::dict run_sweep(const Features& x, bool is_mapped, const Array& y,
                   const std::optional<Array>& weights, const NamedOptions& named,
                   const Paths& paths, const std::optional<Splits>& splits, const AllNames& names,
                   nb::handle progress) {
  const Dataset data(is_mapped ? view_of(x).in(Storage::mapped_file) : view_of(x), view_of(y, "y"),
                     weights ? view_of(*weights, "sample_weight") : MatrixView());
  const io::Schema schema = schema_of(data, names);
  Options options = options_of(named, paths, splits);
  options.names = {names[0], names[1], names[2]};
  options.progress = attend_to_python(progress);

  const auto result = std::make_shared<Result>();
  std::vector<io::RunFile> files;
  {
    const nb::gil_scoped_release release;
    *result = sweep(data, options);
    const io::InputRequest request{
        .data = "X", .y = "y", .weights = weights ? "sample_weight" : ""};
    const io::Provenance source{
        .format = data.x().is_sparse() ? "a sparse Python array" : "a Python array",
        .rows = data.x().rows(),
        .file_rows = data.x().rows()};
    files = io::run_files({request, schema, source, options, *result});
  }
  nb::dict found;
  for (const io::RunFile& file : files) {
    found[file.name.c_str()] =
        file.shape.empty() ? nb::bytes(file.text.data(), file.text.size())
                           : to_numpy(file.values, file.shape, file.owner ? file.owner : result);
  }
  return found;
}

nb::object predict(const Features& x, const std::string& family, Index features,
                   std::optional<std::vector<Term>> terms, const Packed<double>& coefficients) {
  const std::span<const double> values = values_of(coefficients);
  Model model{family_named(family).value(), features, {}, {}, {values.begin(), values.end()}};
  if (terms) model.terms = std::move(*terms);
  for (Index j = 0; !terms && j < features; ++j) model.terms.push_back({j});
  model.classes.resize(detail::traits_of(model.family).is_softmax ? model.outputs() : 0);
  const MatrixView rows = view_of(x);
  const auto found = std::make_shared<std::vector<double>>();
  {
    const nb::gil_scoped_release release;
    *found = model.predict(rows);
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
  module.def("sweep", python::run_sweep, nb::arg("x"), nb::arg("is_mapped"), nb::arg("y"),
             nb::arg("weights").none(), nb::arg("options"), nb::arg("paths"),
             nb::arg("splits").none(), nb::arg("names"), nb::arg("progress"));
  module.def("predict", python::predict, nb::arg("x"), nb::arg("family"), nb::arg("features"),
             nb::arg("terms").none(), nb::arg("coefficients"));
  module.def("end_idle_threads", [] { omp_pause_resource_all(omp_pause_soft); });
  module.def("save", python::save);
  module.def("check_run",
             [](const glmsweep::io::FilePath& folder) { glmsweep::io::read_saved_model(folder); });
}
