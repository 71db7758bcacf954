#include "host/io/run/kept_point.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "glmsweep/errors.hpp"
#include "host/base/batches.hpp"
#include "host/io/formats/data_file.hpp"
#include "host/io/formats/npz.hpp"

namespace glmsweep::io {
namespace {

/// The rows of cv.csv, and those of them that a request still allows.
class PointFinder {
 public:
  explicit PointFinder(const FilePath& file) {
    DataFile source(file, {.header = true, .separator = ',', .decimal = '.', .skip = 0});
    std::vector<WantedColumn> wanted;
    for (const std::string_view name : {"degree", "l1_ratio", "lambda", "kkt", "converged"}) {
      columns_[name] = source.columns().require(name, file.string());
      wanted.push_back(
          {columns_[name], name == "kkt" ? Reading::optional_number : Reading::number});
    }
    table_ = source.read(wanted);
    table_.missing.erase(columns_["kkt"]);
    if (!table_.missing.empty()) refuse(file, "the file is damaged: a point lacks a value");
  }

  Index size() const { return table_.rows(); }
  double at(Index point, std::string_view name) const {
    return table_.at(point, columns_.at(name));
  }

  std::string describe(Index point) const {
    return fmt::format("lambda {:.6g}, l1-ratio {:.6g}, degree {}", at(point, "lambda"),
                       at(point, "l1_ratio"), at(point, "degree"));
  }

  Index find(const PointRequest& request) const {
    if (request.point) {
      if (*request.point < static_cast<double>(size())) return static_cast<Index>(*request.point);
      throw InputError(fmt::format(
          "--point: the run has no point {}; its points are the rows of cv.csv, from 0 to {}",
          *request.point, size() - 1));
    }
    // Each path may have its own lambdas, so they are looked up last.
    const std::array<Axis, 3> axes = {{{"--degree", "degree", request.degree},
                                       {"--l1-ratio", "l1_ratio", request.l1_ratio},
                                       {"--lambda", "lambda", request.lambda}}};
    std::vector<Index> points = detail::sequence(size());
    for (const Axis& axis : axes) {
      if (axis.wanted) keep_matching(points, axis);
    }
    if (points.size() == 1) return points[0];
    std::vector<std::string_view> open;
    for (const Axis& axis : axes) {
      const auto differs = [&](Index point) {
        return at(point, axis.column) != at(points[0], axis.column);
      };
      if (std::ranges::any_of(points, differs)) open.push_back(axis.option);
    }
    throw InputError(
        fmt::format("{} points of the grid match, such as {} and {}; {}give --point with a row of "
                    "cv.csv, from 0",
                    points.size(), points[0], points[1],
                    open.empty() ? "" : fmt::format("add {}, or ", fmt::join(open, " and "))));
  }

 private:
  struct Axis {
    std::string_view option;
    std::string_view column;
    std::optional<double> wanted;
  };

  void keep_matching(std::vector<Index>& points, const Axis& axis) const {
    // A value may be copied from a summary, which has six digits.
    constexpr double kTolerance = 1e-5;
    const auto distance = [&](Index point) {
      return std::abs(at(point, axis.column) - *axis.wanted);
    };
    const Index nearest = std::ranges::min(points, {}, distance);
    const double value = at(nearest, axis.column);
    if (distance(nearest) > kTolerance * value) {
      throw InputError(
          fmt::format("{}: {} is not on the grid; the nearest is {:.6g}, as at --point {} ({})",
                      axis.option, *axis.wanted, value, nearest, describe(nearest)));
    }
    std::erase_if(points, [&](Index point) { return at(point, axis.column) != value; });
  }

  Table table_;
  std::map<std::string_view, Index> columns_;
};

/// The file has a row for each output of each point.
std::vector<double> read_sparse_point(const FilePath& file, Index points, Index outputs,
                                      Index width, Index point) {
  const detail::SparseRows path = read_npz(file);
  if (path.rows() != points * outputs || path.columns != width) {
    refuse(file, fmt::format("the shape is ({}, {}), but the run needs ({}, {})", path.rows(),
                             path.columns, points * outputs, width));
  }
  std::vector<double> values(outputs * width);
  for (Index output = 0; output < outputs; ++output) {
    detail::for_each_entry(path.view(), point * outputs + output, [&](Index term, double value) {
      values[output * width + term] = value;
    });
  }
  return values;
}

}  // namespace

std::string use_kept_point(const FilePath& folder, const PointRequest& request, Model& model) {
  std::error_code ignored;
  const bool is_sparse = std::filesystem::exists(folder / "path.npz", ignored);
  const FilePath file = folder / (is_sparse ? "path.npz" : "path.npy");
  if (!std::filesystem::exists(file, ignored)) {
    refuse(folder,
           "the run holds only its chosen model, as it has no path.npy or path.npz; fit it again "
           "with --keep path to use any other point");
  }
  const PointFinder grid(folder / "cv.csv");
  const Index point = grid.find(request);
  const Index outputs = model.outputs();
  const Index width = 1 + std::ssize(model.terms);
  model.coefficients = is_sparse ? read_sparse_point(file, grid.size(), outputs, width, point)
                                 : read_npy_slice(file, {grid.size(), outputs, width}, point);
  if (!std::ranges::all_of(model.coefficients, [](double value) { return std::isfinite(value); }))
    refuse(file, fmt::format("a coefficient of point {} is not finite", point));
  model.kkt = std::isnan(grid.at(point, "kkt")) ? INFINITY : grid.at(point, "kkt");
  model.converged = grid.at(point, "converged") != 0;
  return fmt::format("{} ({})", point, grid.describe(point));
}

}  // namespace glmsweep::io
