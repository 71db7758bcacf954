#include "tests/fuzz/read_anything.hpp"

#include <cmath>

#include "glmsweep/errors.hpp"
#include "host/io/formats/npy.hpp"
#include "host/io/input/grid.hpp"
#include "host/io/input/new_rows.hpp"
#include "host/io/run/saved_model.hpp"

namespace glmsweep::io {
namespace {

template <class Read>
bool is_accepted(Read read) {
  try {
    read();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

InputRequest request_for(const FilePath& file, unsigned flags) {
  InputRequest request{.data = file, .targets = {"1"}, .drop_na = (flags & 1) != 0};
  request.array.room = Index{16} << 20;
  if ((flags & 2) != 0) request.text.header = true;
  if ((flags & 4) != 0) request.text.decimal = ',';
  if ((flags & 8) != 0) request.text.missing = {"-9", "x"};
  if ((flags & 16) != 0) request.categorical = {"2"};
  if ((flags & 32) != 0) request.drop = {"3"};
  if ((flags & 64) != 0) request.groups = file;
  if ((flags & 128) != 0) request.text.encoding = "utf-16";
  return request;
}

/// What was read must be finite, and be read alike by `predict`.
void check_input(const InputRequest& request, const Input& input) {
  const MatrixView& x = input.x.view;
  NewRows again;
  const NewRowsRequest same{.data = request.data, .text = request.text, .drop_na = true};
  const bool is_comparable = is_accepted([&] { again = read_new_rows(same, input.schema, {}); }) &&
                             again.x.view.rows() == x.rows();
  for (Index row = 0; row < x.rows(); ++row) {
    if (!std::isfinite(input.y.view(row))) throw std::logic_error("a target is not finite");
    detail::for_each_entry(x, row, [&](Index j, double value) {
      if (!std::isfinite(value)) throw std::logic_error("a feature is not finite");
      if (j < 0 || j >= x.columns()) throw std::logic_error("an index is out of range");
      if (is_comparable && again.x.view(row, j) != value) {
        throw std::logic_error("predict reads another value than fit");
      }
    });
  }
}

}  // namespace

bool read_anything(std::string_view bytes, const std::filesystem::path& scratch) {
  if (bytes.empty()) return false;
  const FilePath file = scratch / "model.json";
  std::ofstream(file, std::ios::binary) << bytes.substr(1);
  if (!std::filesystem::exists(scratch / "coef.npy")) {
    write_npy(scratch / "coef.npy", std::vector<double>(4), {1, 4});
  }
  is_accepted([&] { read_grid(file); });
  is_accepted([&] { read_saved_model(scratch).schema.feature_names(); });
  const InputRequest request = request_for(file, static_cast<unsigned char>(bytes[0]));
  return is_accepted([&] { check_input(request, read_input(request)); });
}

}  // namespace glmsweep::io
