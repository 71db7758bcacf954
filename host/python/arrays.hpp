// Python's arrays as the library's views, and the library's as NumPy's. Nothing is copied.
#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <tuple>
#include <utility>
#include <variant>

#include "glmsweep/glmsweep.hpp"
#include "host/base/extra_names.hpp"
#include "host/base/views.hpp"
#include "host/python/frames.hpp"

namespace glmsweep::python {

namespace nb = nanobind;

/// Anything with a buffer or DLPack, on the host or a GPU.
using Array = nb::ndarray<nb::ro>;
template <class T>
using Packed = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
/// Whether it is CSR and not CSC, then its data, indices and indptr, and its shape.
using Sparse = std::tuple<bool, Array, Array, Array, Index, Index>;
using Features = std::variant<const Encoded*, Sparse, Array>;
/// The column of X that each came from, or "", and its values.
using Extras = detail::ByExtra<std::pair<std::string, Array>>;

/// A view of the array, with no copy. A vector is one column. Throws InputError.
inline MatrixView view_of(const Array& array, const char* name) {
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
inline MatrixView view_of(const Features& x) {
  if (const auto* encoded = std::get_if<const Encoded*>(&x)) return (*encoded)->x.view;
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

inline RowExtras views_of(const Extras& extras) {
  RowExtras views;
  for (const detail::ExtraName& extra : detail::kExtraNames) {
    if (extras.contains(extra.name))
      views.*extra.view = view_of(extras.at(extra.name).second, extra.name);
  }
  return views;
}

inline Dataset dataset_of(const MatrixView& x, const Array& y, const std::optional<Array>& weights,
                          const Extras& extras) {
  return {x, view_of(y, "y"), weights ? view_of(*weights, "sample_weight") : MatrixView(),
          views_of(extras)};
}

template <class T>
std::span<const T> values_of(const Packed<T>& array) {
  return {array.data(), array.size()};
}

/// A NumPy array over `values`, with no copy, that keeps `owner` alive.
inline nb::object to_numpy(std::span<const double> values, const std::vector<Index>& shape,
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

}  // namespace glmsweep::python
