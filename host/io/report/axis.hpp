// The axes of the report's charts.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glmsweep/result.hpp"

namespace glmsweep::io {

/// Ranges and ticks are in positions: a value itself, or its logarithm.
struct Axis {
  struct Tick {
    double position;
    std::string label;
  };

  /// Both cover the finite values. On a logarithmic axis, 0 has a place of its own at the low end.
  static Axis linear(std::string title, std::span<const double> values);
  static Axis logarithmic(std::string title, std::span<const double> values);
  /// The values 0, 1, 2, ..., with these labels.
  static Axis listed(std::string title, const std::vector<std::string>& labels);

  /// From 0 to 1 along the axis. What lies beyond it is put at its end.
  double share(double value) const;

  std::string title;
  double low = 0;
  double high = 1;
  /// They ascend.
  std::vector<Tick> ticks = {};
  bool is_logarithmic = false;
  double zero_position = 0;
};

Axis lambda_axis(std::span<const Point> points);
/// The points are in the order of Result::points.
Axis degree_axis(std::span<const Point> points);

/// An estimate for UTF-8 text, in widths of a digit. The page cannot know its reader's font.
double text_width(std::string_view text);
/// Cuts a label to that width. It keeps both ends, since the end may name a class.
std::string shorten(std::string_view text, double width);

}  // namespace glmsweep::io
