#include "host/io/run/rows_to_predict.hpp"

#include <exception>

#include "glmsweep/errors.hpp"
#include "host/base/batches.hpp"
#include "host/io/formats/matrix_market.hpp"
#include "host/io/formats/npz.hpp"
#include "host/io/formats/parquet.hpp"
#include "host/io/input/column_match.hpp"
#include "host/io/text/recalled_options.hpp"

namespace glmsweep::io {
namespace {

bool is_text_input(const FilePath& file) {
  std::error_code ignored;
  return std::filesystem::exists(file, ignored) && !std::filesystem::is_directory(file, ignored) &&
         !is_npy(file) && !is_npz(file) && !is_matrix_market(file) && !is_parquet(file);
}

/// LIBSVM text has no layout but its encoding and its title, which ends where the rows begin.
std::optional<TextOptions> recall_for_libsvm(const NewRowsRequest& request, const SavedModel& saved,
                                             std::vector<std::string>& warnings) {
  TextOptions options = recall_options(request.text, {.encoding = saved.layout.encoding}, {},
                                       std::span(&request.data, 1), {}, warnings);
  const TextFile text(request.data, options.encoding);
  // A title may be shorter than in the fit, or absent.
  constexpr Index kMaxShorterTitle = 50;
  const Index longest = request.text.skip.value_or(saved.layout.skip.value_or(0));
  std::vector<Index> titles =
      detail::sequence(request.text.skip ? 0 : std::min(longest, kMaxShorterTitle));
  titles.push_back(longest);
  for (const Index skipped : titles) {
    if (!is_libsvm(text, skipped, saved.schema.libsvm)) continue;
    options.skip = skipped;
    return options;
  }
  return std::nullopt;
}

TextOptions options_for_new_rows(const NewRowsRequest& request, const SavedModel& saved,
                                 std::vector<std::string>& warnings) {
  const bool is_text = is_text_input(request.data);
  if (is_text && saved.schema.libsvm) {
    if (auto options = recall_for_libsvm(request, saved, warnings)) return *std::move(options);
  }
  std::vector<FilePath> others = {request.y};
  for (const auto& entry : request.extras) others.emplace_back(entry.second);
  std::erase_if(others, [](const FilePath& file) { return !is_text_input(file); });
  TextOptions given = request.text;
  given.missing.insert(given.missing.end(), saved.schema.missing.begin(),
                       saved.schema.missing.end());
  return recall_options(std::move(given), saved.layout, is_text ? request.data : FilePath(), others,
                        expect_new_rows(saved.schema), warnings);
}

}  // namespace

NewRows read_rows_to_predict(const NewRowsRequest& request, const SavedModel& saved) {
  const auto read = [&](const NewRowsRequest& own) {
    return read_new_rows(own, saved.schema, saved.model.classes, saved.model.family);
  };
  std::optional<NewRowsRequest> recalled;
  std::exception_ptr fault;
  try {
    std::vector<std::string> warnings;
    NewRowsRequest own = request;
    own.text = options_for_new_rows(request, saved, warnings);
    NewRows rows = read(recalled.emplace(std::move(own)));
    rows.warnings.insert(rows.warnings.begin(), warnings.begin(), warnings.end());
    return rows;
  } catch (const InputError&) {
    if (recalled) fault = std::current_exception();
  }
  // The first rows may have misled, and the fit's options must never bar a file that needs none.
  try {
    return read(request);
  } catch (const InputError&) {
    if (fault) std::rethrow_exception(fault);
    throw;
  }
}

}  // namespace glmsweep::io
