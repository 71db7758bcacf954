// The C boundary: arguments are checked, and exceptions become a status and a message.
#include <array>
#include <cstdio>

#include "glmsweep/glmsweep.h"
#include "glmsweep/glmsweep.hpp"
#include "host/base/extra_names.hpp"
#include "host/base/views.hpp"
#include "host/c_api/named.hpp"

// NOLINTBEGIN(readability-identifier-naming): glmsweep.h's
struct glmsweep_dataset {
  glmsweep::Dataset data;
};
struct glmsweep_options {
  glmsweep::Options options;
};
struct glmsweep_result {
  glmsweep::detail::NamedResult named;
};
// NOLINTEND(readability-identifier-naming)

namespace glmsweep::detail {
namespace {

/// Its size is fixed, so that reporting a lack of memory allocates nothing.
thread_local std::array<char, 2048> last_error = {};

glmsweep_status fail_with(glmsweep_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Work>
glmsweep_status guarded(Work work) noexcept {
  try {
    work();
    return GLMSWEEP_OK;
  } catch (const Cancelled& error) {
    return fail_with(GLMSWEEP_CANCELLED, error.what());
  } catch (const InputError& error) {
    return fail_with(GLMSWEEP_INPUT_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail_with(GLMSWEEP_DEVICE_ERROR, "the host ran out of memory");
  } catch (const std::exception& error) {
    return fail_with(GLMSWEEP_DEVICE_ERROR, error.what());
  } catch (...) {
    return fail_with(GLMSWEEP_DEVICE_ERROR, "the progress callback threw an exception");
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(fmt::format("{} is a null pointer", name));
  return pointer;
}

/// Sets *out to make(), or to null if that throws.
template <class Handle, class Make>
glmsweep_status make_handle(Handle** out, Make make) noexcept {
  if (out != nullptr) *out = nullptr;
  return guarded([&] {
    required(out, "out");
    *out = make();
  });
}

std::span<const double> list_at(const double* values, Index count, const char* name) {
  if (count < 0) throw InputError(fmt::format("the count of {} is negative", name));
  return {count > 0 ? required(values, name) : nullptr, static_cast<size_t>(count)};
}

/// make(data) for the data in its own type, in the matrix's storage.
template <class CMatrix, class Make>
MatrixView typed_view(const CMatrix& own, const char* name, Make make) {
  if (own.storage < GLMSWEEP_HOST || own.storage > GLMSWEEP_GPU) {
    throw InputError(
        fmt::format("the storage of {} is {}, not a glmsweep_storage", name, own.storage));
  }
  const auto view = [&](const auto* data) {
    return make(data).in(static_cast<Storage>(own.storage));
  };
  if (own.element == GLMSWEEP_FLOAT32) return view(static_cast<const float*>(own.data));
  if (own.element == GLMSWEEP_FLOAT64) return view(static_cast<const double*>(own.data));
  if (own.element == GLMSWEEP_INT8) return view(static_cast<const std::int8_t*>(own.data));
  if (own.element == GLMSWEEP_UINT8) return view(static_cast<const std::uint8_t*>(own.data));
  throw InputError(
      fmt::format("the element of {} is {}, not a glmsweep_element", name, own.element));
}

MatrixView view_of(const glmsweep_matrix* matrix, const char* name) {
  const glmsweep_matrix& own = *required(matrix, name);
  return typed_view(own, name, [&](const auto* data) {
    return MatrixView(data, own.rows, own.columns, own.row_stride, own.column_stride);
  });
}

MatrixView view_of(const glmsweep_sparse_matrix* matrix, const char* name) {
  const glmsweep_sparse_matrix& own = *required(matrix, name);
  if (own.layout != GLMSWEEP_CSR && own.layout != GLMSWEEP_CSC)
    throw InputError(
        fmt::format("the layout of {} is {}, not a glmsweep_layout", name, own.layout));
  if (own.index_bytes != 4 && own.index_bytes != 8)
    throw InputError(fmt::format("the index_bytes of {} is {}, not 4 or 8", name, own.index_bytes));
  return typed_view(own, name, [&](const auto* data) {
    return compressed_view(
        own.layout == GLMSWEEP_CSR, data, index_view(own.indices, own.index_bytes),
        index_view(own.indptr, own.index_bytes), own.rows, own.columns, own.entries);
  });
}

MatrixView view_or_none(const glmsweep_matrix* matrix, const char* name) {
  return matrix != nullptr ? view_of(matrix, name) : MatrixView();
}

Dataset with_extra(const Dataset& data, const char* name, const glmsweep_matrix* values) {
  std::map<std::string_view, MatrixView RowExtras::*> members;
  for (const ExtraName& extra : kExtraNames) members[extra.name] = extra.view;
  RowExtras extras = data.extras();
  extras.*find_named(members, name, "column") = view_or_none(values, name);
  return {data.x(), data.y(), data.weights(), extras};
}

template <class CMatrix>
glmsweep_status create_dataset(const CMatrix* x, const glmsweep_matrix* y,
                               const glmsweep_matrix* weights, glmsweep_dataset** out) {
  return make_handle(out, [&] {
    return new glmsweep_dataset{
        {view_of(x, "x"), view_of(y, "y"), view_or_none(weights, "weights")}};
  });
}

Options& options_in(glmsweep_options* handle) { return required(handle, "options")->options; }
const NamedResult& result_in(const glmsweep_result* handle) {
  return required(handle, "result")->named;
}

template <class CMatrix>
glmsweep_status predict(const glmsweep_result* result, const CMatrix* x,
                        const glmsweep_matrix* offset, const glmsweep_matrix* exposure, double* out,
                        Index capacity) {
  return guarded([&] {
    const std::vector<double> values = result_in(result).model().predict(
        view_of(x, "x"), {view_or_none(offset, "offset"), view_or_none(exposure, "exposure")});
    if (std::ssize(values) > capacity) {
      throw InputError(
          fmt::format("there are {} predictions, but room for {}", values.size(), capacity));
    }
    if (!values.empty()) std::ranges::copy(values, required(out, "out"));
  });
}

}  // namespace
}  // namespace glmsweep::detail

namespace api = glmsweep::detail;

const char* glmsweep_version() { return glmsweep::version(); }
const char* glmsweep_last_error() { return api::last_error.data(); }

glmsweep_status glmsweep_dataset_create(const glmsweep_matrix* x, const glmsweep_matrix* y,
                                        const glmsweep_matrix* weights, glmsweep_dataset** out) {
  return api::create_dataset(x, y, weights, out);
}

glmsweep_status glmsweep_dataset_create_sparse(const glmsweep_sparse_matrix* x,
                                               const glmsweep_matrix* y,
                                               const glmsweep_matrix* weights,
                                               glmsweep_dataset** out) {
  return api::create_dataset(x, y, weights, out);
}

glmsweep_status glmsweep_dataset_set_column(glmsweep_dataset* dataset, const char* name,
                                            const glmsweep_matrix* values) {
  return api::guarded([&] {
    glmsweep::Dataset& data = api::required(dataset, "dataset")->data;
    data = api::with_extra(data, api::required(name, "name"), values);
  });
}

glmsweep_status glmsweep_options_create(glmsweep_options** out) {
  return api::make_handle(out, [] { return new glmsweep_options{}; });
}

void glmsweep_dataset_free(glmsweep_dataset* dataset) { delete dataset; }
void glmsweep_options_free(glmsweep_options* options) { delete options; }
void glmsweep_result_free(glmsweep_result* result) { delete result; }

glmsweep_status glmsweep_options_set_text(glmsweep_options* options, const char* name,
                                          const char* value) {
  return api::guarded([&] {
    api::set_option(api::options_in(options), api::required(name, "name"),
                    api::required(value, "value"));
  });
}

glmsweep_status glmsweep_options_set_number(glmsweep_options* options, const char* name,
                                            double value) {
  return glmsweep_options_set_list(options, name, &value, 1);
}

glmsweep_status glmsweep_options_set_list(glmsweep_options* options, const char* name,
                                          const double* values, int64_t count) {
  return api::guarded([&] {
    api::set_option(api::options_in(options), api::required(name, "name"),
                    api::list_at(values, count, "values"));
  });
}

glmsweep_status glmsweep_options_add_path(glmsweep_options* options, double l1_ratio, int degree,
                                          const double* lambdas, int64_t lambda_count,
                                          const double* penalty_factors, int64_t factor_count) {
  return api::guarded([&] {
    const auto list = api::list_at(lambdas, lambda_count, "lambdas");
    const auto factors = api::list_at(penalty_factors, factor_count, "penalty_factors");
    api::options_in(options).paths.push_back({l1_ratio,
                                              {list.begin(), list.end()},
                                              degree == 0 ? std::nullopt : std::optional(degree),
                                              {factors.begin(), factors.end()}});
  });
}

glmsweep_status glmsweep_options_set_validation(glmsweep_options* options,
                                                const glmsweep_dataset* rows) {
  return api::guarded([&] {
    api::options_in(options).validation_set =
        rows != nullptr ? std::optional(rows->data) : std::nullopt;
  });
}

glmsweep_status glmsweep_options_set_stream(glmsweep_options* options, void* stream) {
  return api::guarded([&] { api::options_in(options).stream = stream; });
}

glmsweep_status glmsweep_options_set_progress(glmsweep_options* options, glmsweep_progress callback,
                                              void* context) {
  return api::guarded([&] {
    api::options_in(options).progress = [=](const glmsweep::Progress& progress) {
      if (callback != nullptr && callback(progress.models_done, progress.models, context) != 0) {
        throw glmsweep::Cancelled();
      }
    };
  });
}

glmsweep_status glmsweep_sweep(const glmsweep_dataset* dataset, const glmsweep_options* options,
                               glmsweep_result** out) {
  return api::make_handle(out, [&] {
    const glmsweep::Dataset& data = api::required(dataset, "dataset")->data;
    return new glmsweep_result{
        api::NamedResult(options != nullptr ? sweep(data, options->options) : sweep(data))};
  });
}

glmsweep_status glmsweep_save_model(const glmsweep_result* result, const char* folder) {
  return api::guarded(
      [&] { api::result_in(result).model().save(api::required(folder, "folder")); });
}

glmsweep_status glmsweep_load_model(const char* folder, glmsweep_result** out) {
  return api::make_handle(out, [&] {
    return new glmsweep_result{
        api::NamedResult(glmsweep::Model::load(api::required(folder, "folder")))};
  });
}

glmsweep_status glmsweep_model_at(const glmsweep_result* result, int64_t point,
                                  glmsweep_result** out) {
  return api::make_handle(out, [&] {
    return new glmsweep_result{api::NamedResult(api::result_in(result).model_at(point))};
  });
}

glmsweep_status glmsweep_result_array(const glmsweep_result* result, const char* name,
                                      const double** values, int64_t* count) {
  return api::guarded([&] {
    const std::span<const double> array = api::result_in(result).array(api::required(name, "name"));
    *api::required(values, "values") = array.data();
    *api::required(count, "count") = std::ssize(array);
  });
}

glmsweep_status glmsweep_result_number(const glmsweep_result* result, const char* name,
                                       double* value) {
  return api::guarded([&] {
    *api::required(value, "value") = api::result_in(result).number(api::required(name, "name"));
  });
}

glmsweep_status glmsweep_result_text(const glmsweep_result* result, const char* name,
                                     const char** text) {
  return api::guarded([&] {
    *api::required(text, "text") = api::result_in(result).text(api::required(name, "name")).c_str();
  });
}

glmsweep_status glmsweep_predict(const glmsweep_result* result, const glmsweep_matrix* x,
                                 double* out, int64_t capacity) {
  return api::predict(result, x, nullptr, nullptr, out, capacity);
}

glmsweep_status glmsweep_predict_sparse(const glmsweep_result* result,
                                        const glmsweep_sparse_matrix* x, double* out,
                                        int64_t capacity) {
  return api::predict(result, x, nullptr, nullptr, out, capacity);
}

glmsweep_status glmsweep_predict_with_offset(const glmsweep_result* result,
                                             const glmsweep_matrix* x,
                                             const glmsweep_matrix* offset,
                                             const glmsweep_matrix* exposure, double* out,
                                             int64_t capacity) {
  return api::predict(result, x, offset, exposure, out, capacity);
}

glmsweep_status glmsweep_predict_sparse_with_offset(const glmsweep_result* result,
                                                    const glmsweep_sparse_matrix* x,
                                                    const glmsweep_matrix* offset,
                                                    const glmsweep_matrix* exposure, double* out,
                                                    int64_t capacity) {
  return api::predict(result, x, offset, exposure, out, capacity);
}
